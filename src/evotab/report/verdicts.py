"""Judging a study's claims against its records."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evotab.config.claims import Claim
from evotab.errors import UserError, suggestion
from evotab.evaluation.metrics import HIGHER_IS_BETTER
from evotab.evaluation.paired import Verdict, estimate, pooled_samples, samples, verdict
from evotab.evaluation.record import Method, Score
from evotab.networks.settings import CONTROL
from evotab.report.results import StudyResults

# A fair rival differs in these alone.
START = {"name", "label", "search", "bound", "spread", "fitness_epochs", "equal_work", "seeds"}
START |= {"hidden_sizes", "path_steps"}


@dataclass(frozen=True)
class Judgement:
    """A row of claims.csv."""

    paper: str
    study: str
    claim: str
    verdict: Verdict
    metric: str
    target: str
    method: str
    value: float
    rival: str
    rival_value: float
    difference: float
    low: float
    high: float
    effect_size: float
    p_value: float
    pairs: int
    test: str


def judge_study(results: StudyResults) -> list[Judgement]:
    """Its own claims or, for a user's study that makes none, whether its searches helped."""
    study = results.study
    if study.sweep:
        return []
    if study.claims or study.paper:
        return [judgement for claim in study.claims for judgement in judge(claim, results)]
    return judge_evolution(results)


def judge_evolution(results: StudyResults) -> list[Judgement]:
    """Nobody made these claims beforehand, so each allows for all the others."""
    claims = list(_evolution_claims(results))
    return [
        judgement
        for claim in claims
        for judgement in judge(claim, results, len(claims) * results.dataset.targets.shape[1])
    ]


def _evolution_claims(results: StudyResults) -> Iterator[Claim]:
    """Each evolved start against a random one, at equal epochs and at equal work."""
    methods = {method.name: method for method in results.predictors()}
    networks = [network for network in results.study.networks if network.name in methods]
    for network in networks:
        if not network.search:
            continue
        label = methods[network.name].label
        rivals = [
            (plain.name, f"{label} beats {methods[plain.name].label} at equal epochs")
            for plain in networks
            if not plain.search
            and plain.model_dump(exclude=START) == network.model_dump(exclude=START)
        ][:1]
        rivals.append((network.name + CONTROL, f"{label} beats a random start at equal work"))
        metric = results.main_metric
        for rival, text in rivals:
            if rival in methods:
                expect = "higher" if metric in HIGHER_IS_BETTER else "lower"
                yield Claim(
                    text=text, metric=metric, method=network.name, against=(rival,), expect=expect
                )


def judge(claim: Claim, results: StudyResults, comparisons: int = 1) -> Iterator[Judgement]:
    """One judgement for each target that the claim covers."""
    # A paper's claims are about means over the splits, which is how papers report.
    values_of = samples if results.study.paper else pooled_samples
    rivals = {name: _scores(name, claim, results) for name in claim.against}
    scores = _scores(claim.method, claim, results) or {"": Score(metric=claim.metric, values=[])}
    for target, score in scores.items():
        measured = {name: found[target] for name, found in rivals.items() if target in found}
        if measured:
            sign = -1 if claim.expect == "lower" else 1
            rival = max(measured, key=lambda name: np.nan_to_num(sign * measured[name].mean))
            theirs = values_of(measured[rival])
        elif claim.threshold is not None:
            rival, theirs = "threshold", np.array([claim.threshold])
        else:
            rival, theirs = claim.against[0], np.array([math.nan])
        ours = values_of(score) if score.values else np.array([math.nan])
        if len(theirs) not in (1, len(ours)) and len(ours) > 1:
            raise UserError(
                f'Study "{results.study.name}" cannot pair {len(ours)} runs of "{claim.method}" '
                f'with {len(theirs)} of "{rival}". Give both the same number.'
            )
        ours, theirs = np.broadcast_arrays(ours, theirs)
        paired = np.isfinite(ours - theirs)
        difference = estimate(ours - theirs, score.overlap, comparisons)
        test = "corrected resampled t" if score.overlap else "paired t"
        yield Judgement(
            paper=claim.paper or results.study.paper or "",
            study=results.study.name,
            claim=claim.text,
            verdict=verdict(difference, claim.expect, claim.margin),
            metric=claim.metric,
            target=target,
            method=claim.method,
            value=estimate(ours[paired]).mean,
            rival=rival,
            rival_value=estimate(theirs[paired]).mean,
            difference=difference.mean,
            low=difference.low,
            high=difference.high,
            effect_size=difference.effect_size,
            p_value=difference.p_value,
            pairs=difference.count,
            test=test + f", Bonferroni for {comparisons}" * (comparisons > 1),
        )


def _scores(name: str, claim: Claim, results: StudyResults) -> dict[str, Score]:
    """The method's scores that the claim is about, by target. None, if every run diverged."""
    methods = results.methods(claim.stage) if claim.stage else results.methods()
    named = [method for method in methods if method.name == name]
    found = {
        score.target: score
        for method in named
        for score in method.scores
        if (score.metric, score.split) == (claim.metric, claim.split)
        and claim.target in (None, score.target)
    }
    if not found and not any(method.score("diverged", "train") for method in named):
        raise _not_measured(name, named, claim, results)
    return found


def _not_measured(name: str, named: list[Method], claim: Claim, results: StudyResults) -> UserError:
    where = f'A claim of study "{results.study.name}"'
    if not named:
        hint = suggestion(name, (method.name for method in results.methods()))
        return UserError(f'{where} names no method "{name}". {hint}')
    measured = (f"{s.split} {s.metric}" for method in named for s in method.scores)
    wanted = f"{claim.split} {claim.metric}"
    target = f' of "{claim.target}"' if claim.target else ""
    return UserError(
        f'{where} needs "{wanted}"{target}, which "{name}" lacks. {suggestion(wanted, measured)}'
    )
