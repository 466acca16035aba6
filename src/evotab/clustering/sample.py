"""The rows that are searched, as points. Nothing here depends on the order of the table's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from pandas.api.types import is_numeric_dtype

from evotab.clustering.algorithms.neighbours import nearest
from evotab.clustering.algorithms.partitions import renumber
from evotab.clustering.assigner import Assigner
from evotab.clustering.space import Space

# A blank is taken from one of this many similar rows.
DONORS = 10
# Two categories are blurred until they lie this many deviations apart. They then leave hardly a
# dip in density, unless other columns part the same rows.
CATEGORY_GAP = 2.6
# This few distinct rows, with three copies each on average, are piles and need no search.
FEW_KINDS = 12


def row_ranks(frame: pd.DataFrame) -> np.ndarray:
    """(rows,) each row's place among the distinct rows, sorted by their values."""
    ranks = np.zeros(len(frame), np.int64)
    for _, column in frame.items():
        values = column if is_numeric_dtype(column) else column.astype("str")
        codes, levels = pd.factorize(values, sort=True)
        ranks = np.unique(ranks * (len(levels) + 1) + codes + 1, return_inverse=True)[1]
        if ranks.max() == len(frame) - 1:
            break
    return ranks


def draw_rows(frame: pd.DataFrame, most: int, rng: Generator) -> np.ndarray:
    """Up to that many rows, in random order: the same ones however the table is sorted."""
    return row_ranks(frame).argsort(kind="stable")[rng.permutation(len(frame))[:most]]


@dataclass(frozen=True, eq=False)
class Sample:
    space: Space
    distinct: np.ndarray
    """(distinct rows, dimensions), with blanks filled."""
    points: np.ndarray
    """(points, dimensions) to cluster, in random order, with ties spread apart."""
    stand_in: np.ndarray
    """(distinct rows,) the point whose cluster each takes."""
    kinds: np.ndarray
    """(sampled rows,) which of the distinct rows each is."""
    piled: bool
    """Whether the rows are copies of so few that each of those is a cluster."""
    unit: float
    """What a distance of 1 between points stands for, if the columns were not standardised."""

    @classmethod
    def of(cls, frame: pd.DataFrame, most: int, rng: Generator, standardise: bool = True) -> Self:
        frame = frame.iloc[draw_rows(frame, most, rng)]
        space = Space.fit(frame, standardise)
        if not space.weights.any():
            nothing, kinds = np.zeros((1, 0)), np.zeros(len(frame), np.int64)
            return cls(space, nothing, nothing, kinds[:1], kinds, True, 1.0)
        # Raw values may not suit single precision. A power of two mends that without rounding.
        unit = 1.0 if standardise else 2 ** np.round(np.log2(space.weights.max()))
        space = replace(space, weights=space.weights / unit)
        kinds = pd.factorize(row_ranks(frame[space.inputs]))[0]
        first = np.unique(kinds, return_index=True)[1]
        columns, own = space.columns(frame), np.arange(len(first))
        distinct = space.points(frame.iloc[first])
        distinct = fill_blanks(distinct, space.project(columns[first]), rng)
        if len(first) <= min(FEW_KINDS, len(frame) / 3):
            return cls(space, distinct, distinct, own, kinds, True, unit)

        rounding = space.project(rounding_noise(columns, space, rng))
        points = _spread_ties(distinct, kinds, rounding, rng)
        stand_in = nearest(distinct, points, 1)[0][:, 0]
        return cls(space, distinct, points, stand_in, kinds, False, unit)

    def assigner(self, partitions: Sequence[np.ndarray]) -> Assigner:
        """partitions: of the points. The clusters are numbered by their rows, the most first."""
        labels = np.zeros((len(partitions), len(self.distinct)), np.uint8)
        for row, partition in zip(labels, partitions, strict=True):
            row[self.kinds] = renumber(partition[self.stand_in[self.kinds]])
        return Assigner(self.space, self.distinct.astype(np.float32), labels)


def _spread_ties(
    distinct: np.ndarray, kinds: np.ndarray, rounding: np.ndarray, rng: Generator
) -> np.ndarray:
    """The points that stand for the rows. kinds: (rows,). rounding: (rows, dimensions) noise."""
    gaps = nearest(distinct[:200], distinct, 6)[1]
    if np.sqrt(np.square(rounding).sum(axis=1).mean()) > np.median(gaps[:, 1]) / 4:
        # Values are so coarse that equal rows are to be expected, and each of them counts.
        return distinct[kinds] + rounding
    # Equal rows count once, unless they form a pile that could be a cluster.
    first, copies = np.unique(kinds, return_index=True, return_counts=True)[1:]
    is_pile = copies >= max(5, len(kinds) // 100, 5 * np.median(copies))
    piles = distinct.repeat(np.where(is_pile, copies - 1, 0), axis=0)
    piles += rng.normal(0, np.median(gaps[:, -1]) / np.sqrt(piles.shape[1]), piles.shape)
    return rng.permutation(np.vstack((distinct + rounding[first], piles)))


def fill_blanks(points: np.ndarray, medians: np.ndarray, rng: Generator) -> np.ndarray:
    """Take each blank from one of the rows that are most alike in the known columns.

    `medians` has the blanks at their columns' middle, where they would line up as false clusters.
    """
    blank = np.isnan(points)
    filled = medians.copy()
    complete = ~blank.any(axis=1)
    for axis in np.flatnonzero(blank.any(axis=0) & ~blank.all(axis=0)):
        takers = blank[:, axis]
        donors = medians[complete if complete.mean() > 0.3 else ~takers]
        alike = nearest(points[takers], donors, min(DONORS, len(donors) // 10 + 1))[0]
        chosen = alike[np.arange(len(alike)), rng.integers(alike.shape[1], size=len(alike))]
        filled[takers, axis] = donors[chosen, axis]
    return filled


def rounding_noise(columns: np.ndarray, space: Space, rng: Generator) -> np.ndarray:
    """What rounding may have removed. Without it, each level of a rating is a peak of density."""
    noise, flags, sources = np.zeros(columns.shape), space.flags[space.weights > 0], space.sources
    for place, column in enumerate(columns.T):
        levels, counts = np.unique(column, return_counts=True)
        if flags[place]:
            # A change of text moves two columns.
            gap = np.ptp(levels) * np.sqrt(2 if sources[place] in space.encoder.categories else 1)
            noise[:, place] = rng.normal(0, gap / CATEGORY_GAP, len(column))
        elif 1 < len(levels) <= len(column) / 2:
            # The step between the common levels, whatever odd values lie among them.
            common = counts >= min(max(2, counts.mean() / 4), np.sort(counts)[-2])
            step = np.median(np.diff(levels[common]))
            noise[:, place] = step * rng.uniform(-0.5, 0.5, len(column))
    return noise
