"""Training, validation and test rows.

Rows are never split one by one, but in *units* that stay together: the rows of one of the
table's groups, or those of one moment.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from evotab.data.dataset import Dataset
from evotab.data.settings import Splitting
from evotab.files import replacing

FILE = "splits.npz"
_FITTING, _VALIDATION, _TEST = 1, 2, 3


@dataclass(frozen=True, eq=False)
class Split:
    """Sorted positions in the table."""

    train: np.ndarray
    test: np.ndarray
    validation: np.ndarray
    """A part of `train`, held out by the same rule as `test`."""
    number: int = 0
    repeat: int = 0

    @cached_property
    def fitting(self) -> np.ndarray:
        """The training rows that are not validation rows."""
        return np.setdiff1d(self.train, self.validation, assume_unique=True)


@dataclass(frozen=True, eq=False)
class Splitter:
    """Holds rows out by one rule."""

    units: np.ndarray
    """(rows,) equal for rows that stay together."""
    labels: np.ndarray | None = None
    """(rows,) class numbers, to stratify by."""
    in_order: bool = False
    """Whether units are numbered by time, so that the latest are held out."""

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(dataset.units, dataset.y if dataset.classes else None)

    def hold_out(self, rows: np.ndarray, size: float, rng: np.random.Generator) -> np.ndarray:
        """size: a fraction of the rows. At least one unit of several, and never a whole class."""
        unit_of, sizes, strata = self._units_of(rows)
        if len(sizes) < 2:
            return rows[:0]
        order = np.arange(len(sizes))[::-1] if self.in_order else rng.permutation(len(sizes))
        shuffled = pd.Series(sizes[order], order)
        by_class = shuffled.groupby(strata[order])
        passed, total = by_class.cumsum(), by_class.transform("sum")
        position = ((passed - shuffled / 2) / total).where(passed < total, np.inf)
        held = position.index[position < size] if position.min() < size else [position.idxmin()]
        return rows[np.isin(unit_of, held)]

    def folds(self, rows: np.ndarray, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Assign each unit to the fold with the fewest rows of its class. No fold is empty."""
        unit_of, sizes, strata = self._units_of(rows)
        shuffled = rng.permutation(len(sizes))
        fold_of = np.empty(len(sizes), dtype=int)
        totals = [0] * count
        for stratum in np.unique(strata):
            of_class = [0] * count
            members = shuffled[strata[shuffled] == stratum]
            for unit, size in zip(members.tolist(), sizes[members].tolist(), strict=True):
                fold = min(zip(of_class, totals, range(count), strict=True))[2]
                fold_of[unit] = fold
                of_class[fold] += size
                totals[fold] += size
        return [rows[fold_of[unit_of] == fold] for fold in range(min(count, len(sizes)))]

    def each_unit(self, rows: np.ndarray) -> list[np.ndarray]:
        """Folds that leave one unit out at a time."""
        return [rows[self.units[rows] == unit] for unit in np.unique(self.units[rows])]

    def later_blocks(self, rows: np.ndarray, count: int) -> list[np.ndarray]:
        """The later half of the units, cut into blocks in their order."""
        unit_of, sizes, _ = self._units_of(rows)
        later = np.arange(len(sizes) // 2, len(sizes))
        blocks = np.array_split(later, min(count, len(later)))
        return [rows[np.isin(unit_of, block)] for block in blocks]

    def _units_of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's unit, and each unit's size and stratum: the rarest class in it."""
        _, unit_of, sizes = np.unique(self.units[rows], return_inverse=True, return_counts=True)
        strata = np.zeros(len(sizes), dtype=int)
        if self.labels is not None and not self.in_order:
            rarity = np.argsort(np.argsort(-np.bincount(self.labels[rows]), kind="stable"))
            np.maximum.at(strata, unit_of, rarity[self.labels[rows]])
        return unit_of, sizes, strata


def inner_split(dataset: Dataset, rows: np.ndarray, rng: np.random.Generator) -> Split:
    """Those rows as training rows, some of them for validation."""
    return Split(rows, rows[:0], Splitter.of(dataset).hold_out(rows, Splitting().validation, rng))


def save_splits(splits: list[Split], folder: Path) -> None:
    """The last split trains on every row."""
    sides = np.zeros((len(splits), len(splits[-1].train)), dtype=np.int8)
    for side, split in zip(sides, splits, strict=True):
        side[split.train] = _FITTING
        side[split.validation] = _VALIDATION
        side[split.test] = _TEST
    with replacing(folder / FILE) as draft:
        np.savez_compressed(draft, sides=sides, repeats=[split.repeat for split in splits])


def open_splits(folder: Path) -> list[Split]:
    """The splits that all methods share, and then one that trains on every row."""
    with np.load(folder / FILE) as stored:
        sides, repeats = stored["sides"], stored["repeats"]
    return [
        Split(
            train=np.flatnonzero((side == _FITTING) | (side == _VALIDATION)),
            test=np.flatnonzero(side == _TEST),
            validation=np.flatnonzero(side == _VALIDATION),
            number=number,
            repeat=int(repeats[number]),
        )
        for number, side in enumerate(sides)
    ]
