"""Partitions, as (points,) cluster numbers from 0, and their agreement."""

import numpy as np

from evotab.clustering.neighbours import nearest


def renumber(labels: np.ndarray) -> np.ndarray:
    """The largest cluster becomes 0, and so on. Equal partitions get equal numbers."""
    sizes = np.bincount(labels)
    first = np.full(len(sizes), len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return np.lexsort((first, -sizes)).argsort()[labels]


def count(labels: np.ndarray) -> int:
    return int(labels.max()) + 1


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


def contingency(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How many points each cluster of the first shares with each of the second."""
    shape = (count(first), count(second))
    cells = first.astype(np.int64) * shape[1] + second
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """Hubert and Arabie's index: 1 for equal partitions, about 0 for unrelated ones."""
    shared = np.unique(first.astype(np.int64) * count(second) + second, return_counts=True)[1]
    sizes = (shared, np.bincount(first), np.bincount(second), np.array([len(first)]))
    return float(rand_from_pairs(*(np.sum(size * (size - 1.0)) for size in sizes)))


def rand_from_pairs(
    both: np.ndarray, first: np.ndarray, second: np.ndarray, total: np.ndarray | float
) -> np.ndarray:
    """From the pairs that are together in both partitions, in each, and the number of all pairs."""
    expected = first * second / np.maximum(total, 1)
    room = (first + second) / 2 - expected
    return np.where(room > 1e-9, (both - expected) / np.maximum(room, 1e-9), 1.0)
