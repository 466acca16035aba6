"""The rows that are searched, as points. Nothing here depends on the order of the table's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from pandas.api.types import is_numeric_dtype

from evotab.clustering.algorithms.islands import FEWEST_MEMBERS, GAP, islands
from evotab.clustering.algorithms.neighbours import Graph, nearest
from evotab.clustering.algorithms.partitions import renumber
from evotab.clustering.assigner import Assigner
from evotab.clustering.imputation import fill_blanks, rounding_noise
from evotab.clustering.space import Space
from evotab.data.replicates import are_measured, duplicates_by_chance, replicate_sets

# Up to this many distinct rows are each a cluster, if each has many copies.
FEW_DISTINCT = 12
# More nearly equal rows than this are a tight cluster, and not a specimen's replicates.
MOST_REPLICATES = 10
# If chance gives a row fewer duplicates than this, rows that repeat are replicates.
CHANCE_DUPLICATES = 0.1
# Small distant groups are looked for in the REMOTE_ROWS rows farthest from LANDMARKS random rows.
REMOTE_ROWS, LANDMARKS = 1000, 200


def row_ranks(frame: pd.DataFrame) -> np.ndarray:
    """(rows,) each row's rank among the distinct rows, sorted by their values."""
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
    """(points, dimensions) to cluster, in random order, with jitter on tied values."""
    point_of: np.ndarray
    """(distinct rows,) the index of the point that represents each."""
    inverse: np.ndarray
    """(sampled rows,) which of the distinct rows each is."""
    few_distinct: bool
    """Whether the table is copies of a few distinct rows, each of which is a cluster."""
    unit: float
    """What a distance of 1 between points stands for, if the columns were not standardised."""

    @classmethod
    def of(cls, frame: pd.DataFrame, most: int, rng: Generator, standardise: bool = True) -> Self:
        table, order = frame, draw_rows(frame, len(frame), rng)
        frame = table.iloc[order[:most]]
        space = Space.fit(frame, standardise)
        if not space.weights.any():
            nothing, inverse = np.zeros((1, 0)), np.zeros(len(frame), np.int64)
            return cls(space, nothing, nothing, inverse[:1], inverse, True, 1.0)
        # Raw values may overflow float32. Dividing by a power of two avoids that without rounding.
        unit = 1.0 if standardise else 2 ** np.round(np.log2(space.weights.max()))
        space = replace(space, weights=space.weights / unit)
        if len(table) > most:
            frame = table.iloc[order[_with_rare_groups(table, order, most, space)]]
        frame = frame[~space.blanks(frame).all(axis=1)]
        inverse = pd.factorize(row_ranks(frame[space.inputs]))[0]
        first = np.unique(inverse, return_index=True)[1]
        columns = space.columns(frame)
        filled = fill_blanks(columns, space.blanks(frame), rng)
        whole = space.project(filled[first])
        # Before PCA a new row's blanks become medians, so the reference rows' blanks do too.
        distinct = whole if space.axes is None else space.project(columns[first])
        if len(first) <= min(FEW_DISTINCT, len(frame) / max(3, len(first))):
            return cls(space, distinct, whole, np.arange(len(first)), inverse, True, unit)

        rounding = space.project(rounding_noise(filled, space, rng))
        specimens = _specimens(frame[space.inputs], inverse)
        replicated = _repeats_measurements(frame[space.inputs], specimens)
        points = _spread_ties(space.project(filled), specimens, replicated, rounding, rng)
        point_of = nearest(whole, points, 1)[0][:, 0]
        return cls(space, distinct, points, point_of, inverse, False, unit)

    def assigner(self, partitions: Sequence[np.ndarray]) -> Assigner:
        """partitions: of the points. The clusters are numbered by size, the largest first."""
        labels = np.zeros((len(partitions), len(self.distinct)), np.uint8)
        for row, partition in zip(labels, partitions, strict=True):
            row[self.inverse] = renumber(partition[self.point_of[self.inverse]])
        return Assigner(self.space, self.distinct.astype(np.float32), labels)


def _with_rare_groups(
    table: pd.DataFrame, order: np.ndarray, most: int, space: Space
) -> np.ndarray:
    """Positions in `order`: the first `most`, and isolated groups that such a sample misses."""
    usual = space.project(space.columns(table.iloc[order[:LANDMARKS]]))
    radii = [nearest(points, usual, 4)[1][:, -1] for points in space.blocks(table)]
    remote = np.argsort(-np.concatenate(radii)[order], kind="stable")[: min(REMOTE_ROWS, most // 2)]
    places = np.union1d(np.arange(min(REMOTE_ROWS, len(order))), remote)
    labels = islands(Graph.of(space.project(space.columns(table.iloc[order[places]]))))
    in_sample = np.bincount(labels, ~np.isin(places, remote)) > 0
    return np.union1d(np.arange(most), places[~in_sample[labels]])


def _specimens(frame: pd.DataFrame, inverse: np.ndarray) -> np.ndarray:
    """(rows,) a number that equal rows share, and so do a specimen's nearly equal replicates."""
    sets = replicate_sets(frame)
    sizes = np.bincount(sets)[sets]
    if (usual := np.median(sizes)) > MOST_REPLICATES:
        return inverse
    # A few specimens may lie so close that they make one set.
    is_replicate = sizes <= max(MOST_REPLICATES, 3 * usual)
    return pd.factorize(np.where(is_replicate, -1 - sets, inverse))[0]


def _repeats_measurements(frame: pd.DataFrame, specimens: np.ndarray) -> bool:
    """Whether some rows agree in columns so finely measured that chance cannot explain it."""
    first = np.unique(specimens, return_index=True)[1]
    if len(first) == len(frame):
        return False
    numbers = frame.iloc[first].select_dtypes("number")
    return duplicates_by_chance(numbers.loc[:, are_measured(numbers)]) < CHANCE_DUPLICATES


def _spread_ties(
    rows: np.ndarray, specimens: np.ndarray, replicated: bool, rounding: np.ndarray, rng: Generator
) -> np.ndarray:
    """The points to cluster. rows, rounding: (rows, dimensions)."""
    first, copies = np.unique(specimens, return_index=True, return_counts=True)[1:]
    distinct = rows[first]
    gaps = nearest(distinct[:200], distinct, 6)[1]
    coarse = np.sqrt(np.square(rounding).sum(axis=1).mean()) > np.median(gaps[:, 1]) / 4
    if coarse and not replicated:
        # Values are so coarse that equal rows are to be expected, and each of them counts.
        return rows + rounding
    # A specimen counts once, unless it has many copies (a pile) and lies far from other rows.
    is_pile = copies >= max(5, len(rows) // 100, 5 * np.median(copies))
    if 0 < copies[is_pile].sum() < len(rows) / 2:
        beside, distances = (found[:, 1] for found in nearest(distinct[is_pile], distinct, 2))
        radii = nearest(distinct[beside], distinct, FEWEST_MEMBERS)[1][:, -1]
        is_pile[is_pile] = distances > GAP * radii
    piles = distinct.repeat(np.where(is_pile, copies - 1, 0), axis=0)
    piles += rng.normal(0, np.median(gaps[:, -1]) / np.sqrt(piles.shape[1]), piles.shape)
    return rng.permutation(np.vstack((distinct + rounding[first], piles)))
