"""Joining points by links: connected components, and what is measured on them.

They share a file because a cached kernel misses a change to one that it calls in another.
"""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def _root(parent: np.ndarray, point: int) -> int:
    while parent[point] != point:
        parent[point] = parent[parent[point]]
        point = parent[point]
    return point


@njit(cache=True, nogil=True)
def components(size: int, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """(size,) the component of each point, numbered by first appearance."""
    parent = np.empty(size, np.int64)
    for point in range(size):
        parent[point] = point
    for link in range(len(tails)):
        first, second = _root(parent, tails[link]), _root(parent, heads[link])
        parent[max(first, second)] = min(first, second)
    labels, found = np.empty(size, np.int64), 0
    for point in range(size):
        if parent[point] == point:
            labels[point] = found
            found += 1
        else:
            labels[point] = labels[parent[point]]
    return labels


def flood(
    tails: np.ndarray, heads: np.ndarray, levels: np.ndarray, floors: np.ndarray
) -> np.ndarray:
    """Watershed: points lie at heights `floors`, and links, sorted by level, join their basins.

    For each link: the lesser depth, volume and size of the two basins. The size is 0 if the link
    joined nothing new.
    """
    basins = np.array([np.ones(len(floors)), floors, floors])
    lesser = np.zeros((len(tails), 3))
    _flood(tails, heads, levels, np.arange(len(floors)), basins, lesser)
    return lesser


@njit(cache=True, nogil=True)
def _flood(
    tails: np.ndarray,
    heads: np.ndarray,
    levels: np.ndarray,
    parent: np.ndarray,
    basins: np.ndarray,
    lesser: np.ndarray,
) -> None:
    sizes, bottoms, totals = basins[0], basins[1], basins[2]
    for link in range(len(tails)):
        a, b, level = _root(parent, tails[link]), _root(parent, heads[link]), levels[link]
        if a != b:
            lesser[link, 0] = level - max(bottoms[a], bottoms[b])
            lesser[link, 1] = min(sizes[a] * level - totals[a], sizes[b] * level - totals[b])
            lesser[link, 2] = min(sizes[a], sizes[b])
            parent[b] = a
            sizes[a] += sizes[b]
            totals[a] += totals[b]
            bottoms[a] = min(bottoms[a], bottoms[b])


@njit(cache=True, nogil=True)
def link_objectives(
    tails: np.ndarray,
    heads: np.ndarray,
    sizes: np.ndarray,
    centres: np.ndarray,
    pairs: np.ndarray,
    penalties: np.ndarray,
    squared: bool,
) -> np.ndarray:
    """(genomes, 3): the spread about the clusters' centres, connectivity, and the cluster count.

    Each genome links the units `tails` to its row of `heads`. A unit is a point or a fixed group,
    with a size and a centre. Separating the units in a row of `pairs` costs that row's penalty.
    """
    units, dimensions = centres.shape
    objectives = np.empty((len(heads), 3))
    members, means = np.empty(units), np.empty((units, dimensions))
    for genome in range(len(heads)):
        labels = components(units, tails, heads[genome])
        clusters = 0
        for unit in range(units):
            clusters = max(clusters, labels[unit] + 1)
        for cluster in range(clusters):
            members[cluster] = 0
            for axis in range(dimensions):
                means[cluster, axis] = 0
        for unit in range(units):
            members[labels[unit]] += sizes[unit]
        for unit in range(units):
            weight = sizes[unit] / members[labels[unit]]
            for axis in range(dimensions):
                means[labels[unit], axis] += weight * centres[unit, axis]
        spread, connectivity = 0.0, 0.0
        for unit in range(units):
            square = 0.0
            for axis in range(dimensions):
                gap = centres[unit, axis] - means[labels[unit], axis]
                square += gap * gap
            spread += sizes[unit] * (square if squared else np.sqrt(square))
        for pair in range(len(pairs)):
            connectivity += penalties[pair] * (labels[pairs[pair, 0]] != labels[pairs[pair, 1]])
        objectives[genome, 0], objectives[genome, 1] = spread, connectivity
        objectives[genome, 2] = clusters
    return objectives
