"""Crisp limits at class boundaries that are too sharp for any fuzzy set."""

import numpy as np

from evotab.data.dataset import contingency_table
from evotab.rules.conditions import Limit
from evotab.rules.sample import Sample
from evotab.rules.thresholds import roundest_between

MOST_BOUNDARIES = 6
MOST_PLACES = 1000


def boundary_limits(name: str, sample: Sample, row_weights: np.ndarray) -> list[Limit]:
    """Both sides of each split of a small tree on this input alone."""
    values = np.asarray(sample.columns[name], dtype=float)
    filled = ~np.isnan(values)
    distinct, ranks = np.unique(values[filled], return_inverse=True)
    step = -(-len(distinct) // MOST_PLACES)
    counts = contingency_table(ranks // step, sample.labels[filled], row_weights[filled])
    passed = np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])
    splits: list[int] = []
    pieces = [_best_split(passed, 0, len(counts))]
    while len(splits) < MOST_BOUNDARIES and max(pieces)[0] > 1e-9:
        _, start, split, stop = pieces.pop(pieces.index(max(pieces)))
        splits.append(split)
        pieces += [_best_split(passed, start, split), _best_split(passed, split, stop)]
    above = step * np.array(sorted(splits), dtype=int)
    lower, upper = roundest_between(distinct[above - 1], distinct[above])
    return [
        *(Limit(name, threshold, lower=True) for threshold in lower.tolist()),
        *(Limit(name, threshold, lower=False) for threshold in upper.tolist()),
    ]


def _best_split(passed: np.ndarray, start: int, stop: int) -> tuple[float, int, int, int]:
    """passed: (places + 1, classes) running totals. Returns the fall in impurity, and where."""
    if stop - start < 2:
        return 0.0, start, start, stop
    left, right = passed[start + 1 : stop] - passed[start], passed[stop] - passed[start + 1 : stop]
    purity = _purity(left) + _purity(right)
    best = int(purity.argmax())
    return float(purity[best] - _purity(left[0] + right[0])), start, start + 1 + best, stop


def _purity(counts: np.ndarray) -> np.ndarray:
    return (counts**2).sum(axis=-1) / counts.sum(axis=-1)
