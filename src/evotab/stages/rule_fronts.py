"""Crisp class rules in the rules stage: mining one split, and recording a method."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.evaluation.evidence import Contrast, permutation_test
from evotab.evaluation.record import Method
from evotab.evaluation.scoring import Measures, split_scores
from evotab.rules.conditions import Columns, columns_of, compatibility, take_rows
from evotab.rules.crisp.comparison import compare_front, measure_spread
from evotab.rules.crisp.goals import Goal
from evotab.rules.crisp.mining import RuleFront, front_hypervolume, mine, recommended_set
from evotab.rules.measures import held_out
from evotab.rules.settings import BitStringSettings, CrispMethod, CrispSettings, RuleMethod
from evotab.stages.job import Job
from evotab.stages.method_files import parquet_and_csv, parquet_file
from evotab.stages.saving import saved_files

# With very many classes or targets, fewer splits are mined: about this many fronts in all.
MOST_FRONTS = 200
# Training confidence is too optimistic, so it is smoothed with this many rows at the class's rate.
PRIOR_ROWS = 10


@dataclass(frozen=True)
class MinedSplit:
    split: Split
    fronts: list[RuleFront]
    tested: list[pd.DataFrame]
    """Each front's confidence, coverage and lift on the held-out rows."""
    checks: list[pd.DataFrame]
    """For each front's recommended rule, its prediction for each held-out row."""


def affordable_splits(dataset: Dataset, method: RuleMethod, splits: list[Split]) -> list[Split]:
    if not isinstance(method, CrispSettings) or method.target_class is not None:
        return splits
    goals = len(dataset.classes) or 2 * dataset.targets.shape[1]
    return splits[: max(MOST_FRONTS // goals, 1)]


def mine_split(
    job: Job, method: CrispMethod, split: Split, columns: Columns, dates: set[str]
) -> MinedSplit:
    targets = columns_of(job.dataset.targets)
    train = take_rows(columns, split.train), take_rows(targets, split.train)
    test = take_rows(columns, split.test), take_rows(targets, split.test)
    fronts = mine(*train, method, job.rng(method.name, split.number), dates)
    checks = [_check(front, train, test).assign(row=split.test) for front in fronts]
    return MinedSplit(split, fronts, [front.measure(*test) for front in fronts], checks)


def _check(
    front: RuleFront, train: tuple[Columns, Columns], test: tuple[Columns, Columns]
) -> pd.DataFrame:
    """Use the rule as a predictor: a row gets the class's rate among matched or unmatched rows."""
    (matched, wanted), (tried, true) = (
        (compatibility(front.chosen.conditions, inputs), front.goal.condition.membership(targets))
        for inputs, targets in (train, test)
    )
    usual = wanted.mean()
    inside, outside = (
        (wanted[side].sum() + PRIOR_ROWS * usual) / (side.sum() + PRIOR_ROWS)
        for side in (matched, ~matched)
    )
    shift = np.where(tried, inside, outside) - usual
    return pd.DataFrame({"matched": tried, "true": true, "residual": true - usual, "shift": shift})


def _evidence(dataset: Dataset, runs: Sequence[MinedSplit]) -> pd.DataFrame:
    """One row per class: the scores of its recommended rules on the held-out rows of all splits."""
    checks = defaultdict(list)
    for run in runs:
        for front, check in zip(run.fronts, run.checks, strict=True):
            checks[front.goal.target, front.goal.label].append(check)
    pooled = {goal: pd.concat(tables) for goal, tables in checks.items()}
    contrasts = [
        Contrast(one["row"].to_numpy(), one[["residual"]].to_numpy(), one[["shift"]].to_numpy())
        for one in pooled.values()
    ]
    evidence = permutation_test(contrasts, dataset.units)
    table = pd.DataFrame(
        {
            "target": target,
            "class": label,
            "confidence": one["true"][one["matched"]].mean(),
            "coverage": one["matched"][one["true"]].mean(),
            "rate": one["true"].mean(),
        }
        for (target, label), one in pooled.items()
    )
    table.attrs = asdict(evidence)
    return table.assign(p=evidence.p_values)


def crisp_method(
    job: Job,
    method: CrispMethod,
    runs: Sequence[MinedSplit],
    shown: MinedSplit,
    enumerated: Sequence[MinedSplit],
) -> Method:
    """enumerated: the study's enumerated fronts, if it has any."""
    true_fronts = {(run.split.number, f.goal): f for run in enumerated for f in run.fronts}
    measured = [_measure(run, method, true_fronts) for run in runs]
    notes = list(dict.fromkeys(note for front in shown.fronts for note in front.notes))
    if len(runs) < len(job.splits):
        notes.append(
            "Because there are many classes or targets, the scores come from the first "
            f"{len(runs)} of the {len(job.splits)} splits."
        )
    files = {}
    if shown.fronts:
        tables = [
            front.table().join(held_out(tested))
            for front, tested in zip(shown.fronts, shown.tested, strict=True)
        ]
        files = parquet_and_csv(job, method.name, "front", pd.concat(tables, ignore_index=True))
        if any(run.fronts for run in runs):
            files |= parquet_file(job, method.name, "evidence", _evidence(job.dataset, runs))
        if job.save_models:
            files |= saved_files(job, method.name, recommended_set(shown.fronts))
    else:
        notes.append("No rule was found: the target is the same in all training rows.")
    scores = [
        score for score in split_scores(measured, [run.split for run in runs]) if score.finite
    ]
    volumes = [front.curve for run in runs for front in run.fronts if len(front.curve)]
    curves = {"hypervolume": np.mean(volumes, axis=0).tolist()} if volumes else {}
    return Method.of(method, scores=scores, curves=curves, files=files, notes=notes)


def _measure(
    run: MinedSplit, method: CrispMethod, true_fronts: dict[tuple[int, Goal], RuleFront]
) -> Measures:
    measured: Measures = {}
    for front, tested in zip(run.fronts, run.tested, strict=True):
        target = f"{front.goal.target}: {front.goal.label}"
        for side, figures in (("train", front.figures), ("test", tested)):
            if figures["coverage"].notna().any():
                measured["hypervolume", side, target] = front_hypervolume(figures)
            for metric in ("confidence", "coverage", "lift"):
                measured[metric, side, target] = figures[metric].iloc[front.recommended]
        if len(run.split.test) == 1:
            # On one row, these say nothing about the rules.
            measured.pop(("hypervolume", "test", target), None)
            del measured["lift", "test", target]
        extra = {}
        if isinstance(method, BitStringSettings):
            extra = {"evaluations": front.evaluations, **measure_spread(front.figures)}
        if true := true_fronts.get((run.split.number, front.goal)):
            extra |= compare_front(front.figures, true.figures)
        measured |= {(metric, "train", target): value for metric, value in extra.items()}
    return measured
