"""Nearest neighbours and the minimum spanning tree, with no table of all pairs.

Distances are taken from one point to many at once, which stays quick in 16 dimensions, where a
KD-tree prunes next to nothing.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

NEIGHBOURS = 15
# Equal points count as this far apart, so that the log of every distance is finite.
TINY = 1e-7
BLOCK_POINTS = 256


def nearest(queries: np.ndarray, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """(queries, count) indices into `points`, and distances. A query's NaNs are left out.

    Of points that are equally near, the earlier comes first.
    """
    queries, order = np.ascontiguousarray(queries, np.float32), points[:, 0].argsort()
    axes = np.ascontiguousarray(points.take(order, axis=0).T, np.float32)
    homes = axes[0, BLOCK_POINTS::BLOCK_POINTS].searchsorted(queries[:, 0]) * BLOCK_POINTS
    shape = (len(queries), min(count, len(points)))
    indices, squares = np.zeros(shape, np.int64), np.full(shape, np.inf, np.float32)
    _nearest(queries, homes, axes, order, indices, squares)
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
        parent, squares = np.zeros(len(points), np.int64), np.zeros(len(points), np.float32)
        _spanning_tree(np.array(points.T, np.float32, order="C"), parent, squares)
        distances = np.maximum(distances[~own].reshape(shape), TINY)
        length = np.maximum(np.sqrt(squares, dtype=float), TINY)
        return cls(points, indices[~own].reshape(shape), distances, parent, length)

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def neighbourhood(self) -> int:
        """How many neighbours measure density. In a small table, 15 would span the clusters."""
        return int(np.clip(np.sqrt(len(self)) - 1, 1, self.neighbours.shape[1]))

    @cached_property
    def edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Both ends and the log length of the tree's links, and then of the neighbours'."""
        own, near = np.arange(len(self)), self.neighbourhood
        return (
            np.concatenate((own[1:], own.repeat(near))),
            np.concatenate((self.parent[1:], self.neighbours[:, :near].ravel())),
            np.log(np.concatenate((self.length[1:], self.distances[:, :near].ravel()))),
        )

    @cached_property
    def sparsity(self) -> np.ndarray:
        """(points,) the log radius that holds a point's neighbours: high where density is low."""
        return self.smooth(np.log(self.distances[:, self.neighbourhood - 1]))

    def smooth(self, values: np.ndarray) -> np.ndarray:
        """(points,) each value, drawn toward the mean of its neighbours'."""
        return (values + 2 * values[self.neighbours[:, : self.neighbourhood]].mean(axis=1)) / 3


@njit(cache=True, nogil=True)
def _square_distances(query: np.ndarray, axes: np.ndarray, start: int, squares: np.ndarray) -> None:
    """Fill `squares`, for the points from `start` on. axes: (dimensions, points), to vectorise."""
    for point in range(len(squares)):
        squares[point] = 0
    for dimension in range(len(query)):
        value, axis = query[dimension], axes[dimension, start:]
        if not np.isnan(value):
            for point in range(len(squares)):
                gap = axis[point] - value
                squares[point] += gap * gap


@njit(cache=True, nogil=True)
def _nearest(
    queries: np.ndarray,
    homes: np.ndarray,
    axes: np.ndarray,
    names: np.ndarray,
    indices: np.ndarray,
    found: np.ndarray,
) -> None:
    """The points are sorted along the first axis. A query starts at its own block (`homes`),
    and scans both ways until the distance on that axis alone is too large."""
    size, last = len(names), found.shape[1] - 1
    scratch = np.empty(BLOCK_POINTS, np.float32)
    for row in range(len(queries)):
        query, best, named = queries[row], found[row], indices[row]
        for step in (BLOCK_POINTS, -BLOCK_POINTS):
            for start in range(homes[row] + min(step, 0), size if step > 0 else -1, step):
                squares, bound = scratch[: size - start], best[last]
                gap = axes[0, start if step > 0 else start + len(squares) - 1] - query[0]
                if gap * step > 0 and gap * gap > bound:
                    break
                _square_distances(query, axes, start, squares)
                # Most blocks hold nothing nearer, and this loop vectorises where the next cannot.
                any_nearer = False
                for point in range(len(squares)):
                    any_nearer |= squares[point] <= bound
                for point in range(len(squares) if any_nearer else 0):
                    if squares[point] <= bound:
                        _insert(squares[point], names[start + point], best, named)
                        bound = best[last]


@njit(cache=True, nogil=True)
def _insert(square: float, name: int, squares: np.ndarray, names: np.ndarray) -> None:
    """Into a list that is sorted by square and then by name. The last drops out."""
    for place in range(len(squares) - 1, -1, -1):
        if squares[place] < square or (squares[place] == square and names[place] <= name):
            break
        if place + 1 < len(squares):
            squares[place + 1], names[place + 1] = squares[place], names[place]
        squares[place], names[place] = square, name


@njit(cache=True, nogil=True)
def _spanning_tree(axes: np.ndarray, parent: np.ndarray, length: np.ndarray) -> None:
    """Prim's algorithm. Points still outside the tree are kept at the front of `axes`."""
    size = axes.shape[1]
    names, links = np.empty(size, np.int64), np.empty(size, np.int64)
    gaps, squares = np.empty(size, np.float32), np.empty(size, np.float32)
    for point in range(size):
        names[point], links[point], gaps[point] = point, 0, np.inf
    newest, place = np.empty(len(axes), np.float32), 0
    for left in range(size - 1, 0, -1):
        joined = names[place]
        for dimension in range(len(axes)):
            newest[dimension] = axes[dimension, place]
            axes[dimension, place] = axes[dimension, left]
        names[place], links[place], gaps[place] = names[left], links[left], gaps[left]
        _square_distances(newest, axes, np.int64(0), squares[:left])
        place, least = 0, np.inf
        for point in range(left):
            if squares[point] < gaps[point]:
                gaps[point], links[point] = squares[point], joined
            if gaps[point] < least:
                place, least = point, gaps[point]
        parent[names[place]], length[names[place]] = links[place], gaps[place]
