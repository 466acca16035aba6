"""From every method's predictions to its scores, in one way for all."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.evaluation.metrics import class_metrics, confusion, recalls, regression_metrics
from evotab.evaluation.record import Score

Measures = dict[tuple[str, str, str], float]
"""A value for each (metric, side, target)."""


@dataclass(frozen=True)
class Fit:
    """What one method, fitted on one split with one seed, predicts for every row of the table."""

    split: Split
    predictions: np.ndarray
    """(rows, targets) in the targets' units, or (rows, classes) of probabilities."""
    seed: int = 0
    labels: np.ndarray | None = None
    """(rows,) class numbers, for a method that does not always pick the likeliest class."""

    @property
    def diverged(self) -> bool:
        return not np.isfinite(self.predictions).all()

    def classes(self, rows: np.ndarray) -> np.ndarray:
        return self.predictions[rows].argmax(axis=1) if self.labels is None else self.labels[rows]


def score_fits(dataset: Dataset, fits: Sequence[Fit]) -> list[Score]:
    """Score each repeat on its pooled rows, and each split alone. Diverged fits are left out."""
    scores, overlap = [], _overlap([fit.split for fit in fits])
    for side in ("train", "test"):
        repeats = _measure_by(lambda split: split.repeat, dataset, fits, side)
        # Refits that are tested on the same rows are not independent, so they count as one split.
        splits = _measure_by(lambda split: split.test.tobytes(), dataset, fits, side)
        scores += [
            Score(
                metric=metric,
                target=target,
                split=side,
                values=values,
                by_split=splits[metric, target],
                overlap=overlap,
            )
            for (metric, target), values in repeats.items()
            if not (metric == "mape" and has_zero(dataset, target))
        ]
    return scores


def split_scores(measured: Sequence[Measures], splits: Sequence[Split]) -> list[Score]:
    """Scores from each fit's measures and its split. Means skip the fits that have no value."""
    table = pd.DataFrame(list(measured), dtype=float)
    by_repeat = table.groupby(np.array([split.repeat for split in splits])).mean()
    by_split = table.groupby(np.array([split.number for split in splits])).mean()
    return [
        Score(
            metric=metric,
            target=target,
            split=side,
            values=values.tolist(),
            by_split=by_split[metric, side, target].tolist(),
            overlap=_overlap(splits),
        )
        for (metric, side, target), values in by_repeat.items()
    ]


def _overlap(splits: Sequence[Split]) -> float:
    return float(np.mean([len(split.test) / len(split.train) for split in splits]))


def has_zero(dataset: Dataset, target: str) -> bool:
    return bool((dataset.targets[target] == 0).any())


def _measure_by(
    group_of: Callable[[Split], Hashable], dataset: Dataset, fits: Sequence[Fit], side: str
) -> dict[tuple[str, str], list[float]]:
    """One value per group of splits, averaged over the seeds."""
    groups: dict[Hashable, dict[int, list[Fit]]] = {group_of(fit.split): {} for fit in fits}
    for fit in fits:
        if not fit.diverged:
            groups[group_of(fit.split)].setdefault(fit.seed, []).append(fit)
    values: dict[tuple[str, str], list[float]] = defaultdict(lambda: [np.nan] * len(groups))
    for place, seeds in enumerate(groups.values()):
        measured = [_measure(dataset, pooled, side) for pooled in seeds.values()]
        for key in measured[0] if measured else ():
            values[key][place] = float(np.mean([one[key] for one in measured]))
    return values


def _measure(dataset: Dataset, fits: list[Fit], side: str) -> dict[tuple[str, str], float]:
    """A value for each (metric, target)."""
    scored = [(fit, getattr(fit.split, side)) for fit in fits]
    true = np.concatenate([dataset.y[rows] for _, rows in scored])
    predictions = np.concatenate([fit.predictions[rows] for fit, rows in scored], dtype=float)
    if not dataset.classes:
        return {
            (metric, target): value
            for column, target in enumerate(dataset.targets)
            for metric, value in regression_metrics(true[:, column], predictions[:, column]).items()
        }
    target = dataset.targets.columns[0]
    predicted = np.concatenate([fit.classes(rows) for fit, rows in scored])
    recall = recalls(confusion(true, predicted, len(dataset.classes)))
    return {
        **{(name, target): v for name, v in class_metrics(true, predicted, predictions).items()},
        **{("recall", f"{target}: {c}"): v for c, v in zip(dataset.classes, recall, strict=True)},
    }


def held_out(dataset: Dataset, fits: Sequence[Fit]) -> pd.DataFrame:
    """Every held-out prediction, under names that no user's column can collide with."""
    rows = np.concatenate([fit.split.test for fit in fits])
    sizes = [len(fit.split.test) for fit in fits]
    predictions = np.concatenate([fit.predictions[fit.split.test] for fit in fits], dtype=float)
    columns = {
        "row": dataset.rows[rows],
        "repeat": np.repeat([fit.split.repeat for fit in fits], sizes),
        "split": np.repeat([fit.split.number for fit in fits], sizes),
        "seed": np.repeat([fit.seed for fit in fits], sizes),
    }
    for column, target in enumerate(dataset.targets):
        columns[f"{target} (true)"] = dataset.targets[target].to_numpy()[rows]
        columns[f"{target} (predicted)"] = predictions[:, column]
    if dataset.classes:
        labels = np.array(dataset.classes, dtype=object)
        predicted = labels[np.concatenate([fit.classes(fit.split.test) for fit in fits])]
        predicted[np.repeat([fit.diverged for fit in fits], sizes)] = None
        columns[f"{target} (predicted)"] = predicted
        for column, label in enumerate(dataset.classes):
            columns[f"{label} (probability)"] = predictions[:, column]
    return pd.DataFrame(columns)
