"""k-means."""

import numpy as np
from numba import njit
from numpy.random import Generator

STEPS = 20


def cluster_means(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(clusters, dimensions). An empty cluster's mean is 0."""
    sizes = np.maximum(np.bincount(labels), 1)
    return np.column_stack([np.bincount(labels, axis) for axis in points.T]) / sizes[:, None]


def kmeans(points: np.ndarray, clusters: int, rng: Generator, starts: int = 1) -> np.ndarray:
    """The labels of the tightest of several runs, each from k-means++ seeds."""
    axes = np.ascontiguousarray(points.T, np.float32)
    runs = [_lloyd(axes, _seeds(axes, rng.random(clusters)), STEPS) for _ in range(starts)]
    return min(runs, key=lambda run: run[1])[0]


def lloyd(points: np.ndarray, centres: np.ndarray, steps: int = STEPS) -> np.ndarray:
    """The labels that k-means reaches from these centres."""
    axes = np.ascontiguousarray(points.T, np.float32)
    return _lloyd(axes, np.array(centres, np.float32, order="C"), steps)[0]


def scattered(points: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """k-means++ seeds: points that lie far from each other."""
    return _seeds(np.ascontiguousarray(points.T, np.float32), rng.random(count))


@njit(cache=True, nogil=True)
def _claim(
    axes: np.ndarray, centres: np.ndarray, cluster: int, labels: np.ndarray, gaps: np.ndarray
) -> None:
    """Give the cluster every point that is nearer to its centre than the point's square gap."""
    squares = np.zeros(len(gaps), np.float32)
    for dimension in range(len(axes)):
        axis, value = axes[dimension], centres[cluster, dimension]
        for point in range(len(gaps)):
            gap = axis[point] - value
            squares[point] += gap * gap
    for point in range(len(gaps)):
        labels[point] = cluster if squares[point] < gaps[point] else labels[point]
        gaps[point] = min(squares[point], gaps[point])


@njit(cache=True, nogil=True)
def _seeds(axes: np.ndarray, draws: np.ndarray) -> np.ndarray:
    size = axes.shape[1]
    centres = np.zeros((len(draws), len(axes)), np.float32)
    labels, gaps = np.zeros(size, np.int64), np.full(size, np.inf, np.float32)
    for cluster in range(len(draws)):
        chosen = int(draws[cluster] * size)
        if cluster:
            left = 0.0
            for point in range(size):
                left += gaps[point]
            left *= draws[cluster]
            for chosen in range(size):
                left -= gaps[chosen]
                if left < 0:
                    break
        for dimension in range(len(axes)):
            centres[cluster, dimension] = axes[dimension, chosen]
        _claim(axes, centres, cluster, labels, gaps)
    return centres


@njit(cache=True, nogil=True)
def _lloyd(axes: np.ndarray, centres: np.ndarray, steps: int) -> tuple[np.ndarray, float]:
    size, error = axes.shape[1], np.inf
    labels, counted = np.zeros(size, np.int64), np.full(size, len(centres))
    # The last row holds the points that no cluster has counted yet.
    sizes, sums = np.zeros(len(centres) + 1), np.zeros((len(centres) + 1, len(axes)))
    for _ in range(steps):
        gaps = np.full(size, np.inf, np.float32)
        for cluster in range(len(centres)):
            _claim(axes, centres, cluster, labels, gaps)
        before, error = error, 0.0
        for point in range(size):
            error += gaps[point]
            old, new = counted[point], labels[point]
            if old != new:
                counted[point] = new
                sizes[old] -= 1
                sizes[new] += 1
                for dimension in range(len(axes)):
                    sums[old, dimension] -= axes[dimension, point]
                    sums[new, dimension] += axes[dimension, point]
        if error >= before * (1 - 1e-4):
            break
        for cluster in range(len(centres)):
            if sizes[cluster]:
                for dimension in range(len(axes)):
                    centres[cluster, dimension] = sums[cluster, dimension] / sizes[cluster]
    return labels, error
