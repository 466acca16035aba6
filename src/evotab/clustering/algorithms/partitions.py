"""Partitions, as (points,) cluster numbers from 0: their clusters, and their agreement."""

import numpy as np
from numba import njit

from evotab.clustering.algorithms.neighbours import nearest
from evotab.data.dataset import contingency_table


def renumber(labels: np.ndarray) -> np.ndarray:
    """The largest cluster becomes 0, and so on. Equal partitions get equal numbers."""
    sizes = np.bincount(labels)
    first = np.full(len(sizes), len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return np.lexsort((first, -sizes)).argsort()[labels]


def count(labels: np.ndarray) -> int:
    return int(labels.max()) + 1


def fingerprint(labels: np.ndarray) -> bytes:
    """A key for a renumbered partition of at most 256 clusters."""
    return labels.astype(np.uint8).tobytes()


def disjoint_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Greedy matching: the indices of the pairs that share no cluster with an earlier match."""
    taken: set[int] = set()
    places = []
    for place, pair in enumerate(zip(first.tolist(), second.tolist(), strict=True)):
        if taken.isdisjoint(pair):
            taken.update(pair)
            places.append(place)
    return np.array(places, np.int64)


def cluster_sums(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(points, columns) -> (clusters, columns)"""
    sums = np.zeros((count(labels), values.shape[1]))
    _add_rows(np.ascontiguousarray(values, float), labels.astype(np.int64, copy=False), sums)
    return sums


def cluster_means(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(clusters, dimensions). An empty cluster's mean is 0."""
    return cluster_sums(points, labels) / np.maximum(np.bincount(labels), 1)[:, None]


def fewest_members(points: int) -> int:
    """Fewer points than this are outliers and not a cluster."""
    return 2 if points < 12 else int(np.clip(points // 100, 3, 10))


def absorb_outliers(labels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each point of a cluster that is too small joins the nearest point of a larger one."""
    stray = np.bincount(labels)[labels] < fewest_members(len(labels))
    if stray.all():
        return np.zeros(len(labels), np.int64)
    if stray.any():
        labels = labels.copy()
        labels[stray] = labels[~stray][nearest(points[stray], points[~stray], 1)[0][:, 0]]
    return renumber(labels)


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """Hubert and Arabie's index: 1 for equal partitions, about 0 for unrelated ones."""
    shared = contingency_table(first, second)
    sizes = (shared, shared.sum(axis=1), shared.sum(axis=0), shared.sum())
    return float(rand_from_pairs(*(np.sum(size * (size - 1.0)) for size in sizes)))


def rand_from_pairs(
    both: np.ndarray, first: np.ndarray, second: np.ndarray, total: np.ndarray | float
) -> np.ndarray:
    """From the pairs that are together in both partitions, in each, and the number of all pairs."""
    expected = first * second / np.maximum(total, 1)
    room = (first + second) / 2 - expected
    return np.where(room > 1e-9, (both - expected) / np.maximum(room, 1e-9), 1.0)


@njit(cache=True, nogil=True)
def _add_rows(values: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    for point in range(len(labels)):
        cluster = labels[point]
        for column in range(values.shape[1]):
            sums[cluster, column] += values[point, column]
