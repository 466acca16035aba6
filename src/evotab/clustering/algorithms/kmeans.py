"""k-means."""

import numpy as np
from numba import njit
from numpy.random import Generator

STEPS = 20
# A step that lowers the error by less than this fraction is the last.
TOLERANCE = 1e-4


def kmeans(points: np.ndarray, clusters: int, rng: Generator, starts: int = 1) -> np.ndarray:
    """The labels of the tightest of several runs, each from k-means++ seeds."""
    # Converted here, the points need no copy in any of the runs.
    points = np.asfortranarray(points, np.float32)
    runs = [_run(points, kmeans_seeds(points, clusters, rng), STEPS) for _ in range(starts)]
    return min(runs, key=lambda run: run[1])[0]


def lloyd(points: np.ndarray, centres: np.ndarray, steps: int = STEPS) -> np.ndarray:
    """The labels that k-means reaches from these centres."""
    return _run(points, np.array(centres, np.float32, order="C"), steps)[0]


def kmeans_seeds(points: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """(count, dimensions) by k-means++: points that lie far from each other."""
    centres = np.empty((count, points.shape[1]), np.float32)
    labels, gaps = np.zeros(len(points), np.int64), np.full(len(points), np.inf, np.float32)
    _seed(np.ascontiguousarray(points.T, np.float32), rng.random(count), centres, labels, gaps)
    return centres


def _run(points: np.ndarray, centres: np.ndarray, steps: int) -> tuple[np.ndarray, float]:
    """The labels and their sum of squares. The centres move."""
    labels, counted = np.zeros(len(points), np.int64), np.full(len(points), len(centres))
    # The last row holds the points that no cluster has counted yet.
    sizes, sums = np.zeros(len(centres) + 1), np.zeros((len(centres) + 1, points.shape[1]))
    axes = np.ascontiguousarray(points.T, np.float32)
    return labels, _lloyd(axes, centres, steps, labels, counted, sizes, sums)


@njit(cache=True, nogil=True)
def _assign(
    axes: np.ndarray, centres: np.ndarray, cluster: int, labels: np.ndarray, gaps: np.ndarray
) -> None:
    """Assign to this cluster each point that is nearer to it than `gaps` (squared distances)."""
    squares = np.empty(len(gaps), np.float32)
    for point in range(len(gaps)):
        squares[point] = 0
    for dimension in range(len(axes)):
        axis, value = axes[dimension], centres[cluster, dimension]
        for point in range(len(gaps)):
            gap = axis[point] - value
            squares[point] += gap * gap
    for point in range(len(gaps)):
        labels[point] = cluster if squares[point] < gaps[point] else labels[point]
        gaps[point] = min(squares[point], gaps[point])


@njit(cache=True, nogil=True)
def _seed(
    axes: np.ndarray, draws: np.ndarray, centres: np.ndarray, labels: np.ndarray, gaps: np.ndarray
) -> None:
    """A point becomes the next centre with a probability proportional to its squared distance."""
    for cluster in range(len(draws)):
        chosen = int(draws[cluster] * len(gaps))
        if cluster:
            left = 0.0
            for point in range(len(gaps)):
                left += gaps[point]
            left *= draws[cluster]
            for chosen in range(len(gaps)):
                left -= gaps[chosen]
                if left < 0:
                    break
        for dimension in range(len(axes)):
            centres[cluster, dimension] = axes[dimension, chosen]
        _assign(axes, centres, cluster, labels, gaps)


@njit(cache=True, nogil=True)
def _lloyd(
    axes: np.ndarray,
    centres: np.ndarray,
    steps: int,
    labels: np.ndarray,
    counted: np.ndarray,
    sizes: np.ndarray,
    sums: np.ndarray,
) -> float:
    """Only a point that leaves the cluster in which it is `counted` changes the sizes and sums."""
    gaps, error = np.empty(len(labels), np.float32), np.inf
    for _ in range(steps):
        for point in range(len(labels)):
            gaps[point] = np.inf
        for cluster in range(len(centres)):
            _assign(axes, centres, cluster, labels, gaps)
        before, error = error, 0.0
        for point in range(len(labels)):
            error += gaps[point]
            old, new = counted[point], labels[point]
            if old != new:
                counted[point] = new
                sizes[old] -= 1
                sizes[new] += 1
                for dimension in range(len(axes)):
                    sums[old, dimension] -= axes[dimension, point]
                    sums[new, dimension] += axes[dimension, point]
        if error >= before * (1 - TOLERANCE):
            break
        for cluster in range(len(centres)):
            if sizes[cluster]:
                for dimension in range(len(axes)):
                    centres[cluster, dimension] = sums[cluster, dimension] / sizes[cluster]
    return error
