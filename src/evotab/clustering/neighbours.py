"""Nearest neighbours and the spanning tree, by brute force and with no table of all pairs.

The clustering works on a sample of bounded size, so this is as quick in 16 dimensions as in 2.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

NEIGHBOURS = 15
TINY = 1e-7


def nearest(queries: np.ndarray, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """(queries, count) indices into `points`, and distances. A query's NaNs are left out."""
    indices, squares = _nearest(
        np.ascontiguousarray(queries, np.float32),
        np.ascontiguousarray(points.T, np.float32),
        min(count, len(points)),
    )
    return indices, np.sqrt(squares, dtype=float)


@dataclass(frozen=True, eq=False)
class Graph:
    """At least two points, their nearest neighbours and their minimum spanning tree."""

    points: np.ndarray
    """(points, dimensions)"""
    neighbours: np.ndarray
    """(points, neighbours), the nearest first."""
    distances: np.ndarray
    parent: np.ndarray
    """(points,) the tree links each point to this one. Point 0, the root, links to itself."""
    length: np.ndarray
    """(points,) of that link."""

    @classmethod
    def of(cls, points: np.ndarray, count: int = NEIGHBOURS) -> Self:
        indices, distances = nearest(points, points, count + 1)
        # Among equal points, a point need not come first in its own list.
        own = indices == np.arange(len(points))[:, None]
        own[~own.any(axis=1), 0] = True
        shape = (len(points), -1)
        parent, squares = _spanning_tree(np.array(points.T, np.float32, order="C"))
        distances = np.maximum(distances[~own].reshape(shape), TINY)
        length = np.maximum(np.sqrt(squares, dtype=float), TINY)
        return cls(points, indices[~own].reshape(shape), distances, parent, length)

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def local(self) -> int:
        """How many neighbours measure density. In a small table, 15 would span the clusters."""
        return int(np.clip(np.sqrt(len(self)) - 1, 1, self.neighbours.shape[1]))

    @cached_property
    def edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Both ends and the log length of the tree's links, and then of the neighbours'."""
        own = np.arange(len(self))
        return (
            np.concatenate((own[1:], own.repeat(self.local))),
            np.concatenate((self.parent[1:], self.neighbours[:, : self.local].ravel())),
            np.log(np.concatenate((self.length[1:], self.distances[:, : self.local].ravel()))),
        )

    @cached_property
    def sparsity(self) -> np.ndarray:
        """(points,) the log radius that holds a point's neighbours: high where density is low."""
        return self.smooth(np.log(self.distances[:, self.local - 1]))

    def smooth(self, values: np.ndarray) -> np.ndarray:
        return (values + 2 * values[self.neighbours[:, : self.local]].mean(axis=1)) / 3


@njit(cache=True, nogil=True)
def _square_distances(query: np.ndarray, axes: np.ndarray, count: int, squares: np.ndarray) -> None:
    """To the first `count` points. axes: (dimensions, points), so that the loop vectorises."""
    for point in range(count):
        squares[point] = 0
    for dimension in range(len(query)):
        value, axis = query[dimension], axes[dimension]
        if not np.isnan(value):
            for point in range(count):
                gap = axis[point] - value
                squares[point] += gap * gap


@njit(cache=True, nogil=True)
def _nearest(queries: np.ndarray, axes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    size = axes.shape[1]
    indices = np.zeros((len(queries), count), np.int64)
    found = np.full((len(queries), count), np.inf, np.float32)
    squares = np.empty(size, np.float32)
    for query in range(len(queries)):
        _square_distances(queries[query], axes, size, squares)
        bound = found[query, count - 1]
        for point in range(size):
            if squares[point] < bound:
                place = count - 1
                while place and found[query, place - 1] > squares[point]:
                    found[query, place] = found[query, place - 1]
                    indices[query, place] = indices[query, place - 1]
                    place -= 1
                found[query, place], indices[query, place] = squares[point], point
                bound = found[query, count - 1]
    return indices, found


@njit(cache=True, nogil=True)
def _spanning_tree(axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Prim's algorithm. Points still outside the tree are kept at the front of `axes`."""
    size = axes.shape[1]
    names, links = np.arange(size), np.zeros(size, np.int64)
    gaps, squares = np.full(size, np.inf, np.float32), np.empty(size, np.float32)
    parent, length = np.zeros(size, np.int64), np.zeros(size, np.float32)
    newest, place = np.empty(len(axes), np.float32), 0
    for left in range(size - 1, 0, -1):
        joined = names[place]
        for dimension in range(len(axes)):
            newest[dimension] = axes[dimension, place]
            axes[dimension, place] = axes[dimension, left]
        names[place], links[place], gaps[place] = names[left], links[left], gaps[left]
        _square_distances(newest, axes, left, squares)
        place, least = 0, np.inf
        for point in range(left):
            if squares[point] < gaps[point]:
                gaps[point], links[point] = squares[point], joined
            if gaps[point] < least:
                place, least = point, gaps[point]
        parent[names[place]], length[names[place]] = links[place], gaps[place]
    return parent, length
