"""Judging a study's claims against its records."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evotab.config.claims import Claim
from evotab.errors import UserError, suggestion
from evotab.evaluation.metrics import HIGHER_IS_BETTER
from evotab.evaluation.paired import Verdict, estimate, pooled_samples, samples, verdict
from evotab.evaluation.record import Score
from evotab.networks.settings import CONTROL
from evotab.report.results import StudyResults

# A network with a random start is a fair comparison only if it differs in no other settings.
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
    """Test the study's claims. If a user's study has none, test whether its searches helped."""
    study = results.study
    if study.sweep:
        return []
    if study.claims or study.paper:
        return [judgement for claim in study.claims for judgement in judge(claim, results)]
    return judge_evolution(results)


def judge_evolution(results: StudyResults) -> list[Judgement]:
    """These claims were not chosen in advance, so they are corrected for multiple comparisons."""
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
    """The method's scores that the claim is about, by target. Empty if every run diverged."""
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
        # `check_config` cannot foresee a wrong target, or a stage that skips a table.
        wanted = f"{name}: {claim.split} {claim.metric} {claim.target or ''}".strip()
        measured = (
            f"{method.name}: {score.split} {score.metric} {score.target * bool(claim.target)}"
            for method in named or results.methods()
            for score in method.scores
        )
        raise UserError(
            f'A claim of study "{results.study.name}" needs "{wanted}", which was not measured. '
            f"{suggestion(wanted, map(str.strip, measured))}"
        )
    return found
