"""Fronts and their measures. objectives: (solutions, objectives), all minimised."""

from collections.abc import Sequence

import moocore
import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from evotab.search.results import Front


def non_dominated(objectives: np.ndarray) -> np.ndarray:
    """The rows of the front, by rising first objective: finite ones, and the first of equals."""
    rows = np.flatnonzero(np.isfinite(objectives).all(axis=1))
    if len(rows) > 1 and objectives.shape[1] > 1:
        rows = rows[moocore.is_nondominated(objectives[rows], keep_weakly=True)]
    elif len(rows) > 1:
        rows = rows[[objectives[rows].argmin()]]
    rows = rows[originals(objectives[rows]) == np.arange(len(rows))]
    return rows[np.lexsort(objectives[rows].T[::-1])]


def dominates(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row by row: is the first nowhere worse than the second, and somewhere better?"""
    return np.logical_and((first <= second).all(axis=-1), (first < second).any(axis=-1))


def originals(objectives: np.ndarray) -> np.ndarray:
    """For each row, the first that equals it."""
    return _originals(np.ascontiguousarray(objectives, dtype=float), np.lexsort(objectives.T))


def ranks(objectives: np.ndarray) -> np.ndarray:
    """0 for the front, 1 for the front of the rest, and so on. The objectives are finite."""
    if objectives.shape[1] == 1:
        return np.unique(objectives[:, 0], return_inverse=True)[1]
    return moocore.pareto_rank(objectives).astype(np.intp)


def crowding(objectives: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Deb's distance between each point's neighbours of the same rank; infinite at the ends."""
    columns = np.ascontiguousarray(objectives.T, dtype=float)
    return _crowding(columns, columns.argsort(axis=1, kind="stable"), levels)


class Archive:
    """Every non-dominated point that was added. Filtering waits until it is worth a pass."""

    BATCH = 2048

    def __init__(self) -> None:
        self._genes: list[np.ndarray] = []
        self._objectives: list[np.ndarray] = []
        self._waiting = 0

    def add(self, genes: np.ndarray, objectives: np.ndarray) -> None:
        self._genes.append(genes)
        self._objectives.append(objectives)
        self._waiting += len(genes)
        if self._waiting > max(self.BATCH, len(self._genes[0])):
            self._filter()

    def front(self, evaluations: int, history: Sequence[np.ndarray] = ()) -> Front:
        self._filter()
        return Front(self._genes[0], self._objectives[0], evaluations, tuple(history))

    def _filter(self) -> None:
        objectives = np.concatenate(self._objectives)
        rows = non_dominated(objectives)
        self._genes, self._objectives = [np.concatenate(self._genes)[rows]], [objectives[rows]]
        self._waiting = 0


def hypervolume(objectives: np.ndarray, reference: ArrayLike) -> float:
    """The volume that the points dominate, up to the reference point."""
    inside = objectives[(np.isfinite(objectives) & (objectives < np.array(reference))).all(axis=1)]
    return float(moocore.hypervolume(inside, ref=reference)) if len(inside) else 0.0


def hypervolume_curve(
    history: Sequence[np.ndarray], reference: ArrayLike, points: int = 50
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `points` generations, counted from 1, and the hypervolume of all seen by each."""
    generations = np.unique(np.linspace(len(history), 1, points).round().astype(int))
    seen, volumes, done = history[0][:0], [], 0
    for generation in generations:
        seen = np.concatenate([seen, *history[done:generation]])
        seen, done = seen[non_dominated(seen)], generation
        volumes.append(hypervolume(seen, reference))
    return generations, np.array(volumes)


def spacing(objectives: np.ndarray) -> float:
    """Schott's deviation of the distances to the nearest neighbour: 0 for an even front."""
    from scipy.spatial import KDTree  # Slow to import, and most searches never need it.

    if len(objectives) < 2:
        return 0.0
    return float(KDTree(objectives).query(objectives, k=2, p=1)[0][:, 1].std(ddof=1))


def normalise(objectives: np.ndarray) -> np.ndarray:
    """Each objective from 0 at its best to 1 at its worst."""
    spans = np.ptp(objectives, axis=0)
    return (objectives - objectives.min(axis=0)) / np.where(spans > 0, spans, 1)


def knee(objectives: np.ndarray) -> int:
    """The best compromise: the least sum of normalised objectives, then the most even one."""
    scaled = normalise(objectives)
    return int(np.lexsort((scaled.max(axis=1), scaled.sum(axis=1).round(12)))[0])


def thin(objectives: np.ndarray, count: int) -> np.ndarray:
    """At most `count` rows that span the front: its ends, then always the farthest point."""
    if len(objectives) <= count:
        return np.arange(len(objectives))
    scaled = normalise(objectives)
    ends = list(dict.fromkeys(scaled.argmin(axis=0)))
    gaps, chosen = np.full(len(scaled), np.inf), []
    for step in range(count):
        row = ends[step] if step < len(ends) else gaps.argmax()
        gaps = np.minimum(gaps, np.square(scaled - scaled[row]).sum(axis=1))
        gaps[row] = -1
        chosen.append(row)
    return np.sort(np.array(chosen, dtype=np.intp))


@njit(cache=True, nogil=True)
def _originals(objectives: np.ndarray, order: np.ndarray) -> np.ndarray:
    first = np.arange(len(order))
    for place in range(1, len(order)):
        same = True
        for column in range(objectives.shape[1]):
            same &= objectives[order[place], column] == objectives[order[place - 1], column]
        if same:
            first[order[place]] = first[order[place - 1]]
    return first


@njit(cache=True, nogil=True)
def _crowding(columns: np.ndarray, orders: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """columns, orders: (objectives, points). Walks all the ranks at once, in sorted order."""
    count = len(levels)
    distances, spans = np.zeros(count), np.zeros(count)
    for objective in range(len(columns)):
        values = columns[objective]
        first, last = np.full(count, -1), np.full(count, -1)
        for point in orders[objective]:
            if first[levels[point]] < 0:
                first[levels[point]] = point
            spans[levels[point]] = values[point] - values[first[levels[point]]]
        for point in orders[objective]:
            level = levels[point]
            if last[level] >= 0 and spans[level] > 0:
                gap = (values[point] - values[last[level]]) / spans[level]
                distances[point] += gap
                distances[last[level]] += gap
            last[level] = point
        for level in range(count):
            if first[level] >= 0:
                distances[first[level]] = distances[last[level]] = np.inf
    return distances
