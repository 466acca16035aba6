"""A table split into inputs and targets: what every method is fitted on."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from evotab.data.bounds import Bounds, infer_bounds
from evotab.data.groups import Groups
from evotab.files import replacing, write_text

FILES = ("dataset.parquet", "dataset.json", "groups.npz")
# One class with more than this many times the rows of another makes the classes skewed.
SKEW = 10
FITTING_ROUNDS = 20


def is_skewed(labels: np.ndarray) -> bool:
    """labels: (rows,) class numbers."""
    counts = np.unique(labels, return_counts=True)[1]
    return bool(counts.max() > SKEW * counts.min())


def class_weights(labels: np.ndarray) -> np.ndarray:
    """(rows,) sample weights with mean 1 that give every class the same total weight."""
    counts = np.bincount(labels)
    return len(labels) / (np.count_nonzero(counts) * counts[labels])


def class_frequencies(labels: np.ndarray, classes: int) -> np.ndarray:
    """(classes,) that sum to 1. A class with no row counts as half a row, so it stays possible."""
    counts = np.bincount(labels, minlength=classes).clip(0.5)
    return counts / counts.sum()


def contingency_table(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """How many rows have each pair of numbers. All three are (rows,), and the numbers from 0."""
    shape = int(first.max()) + 1, int(second.max()) + 1
    cells = first.astype(np.int64) * shape[1] + second
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)


def rate_factors(probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(classes,) factors on probabilities: (rows, classes) that bring their means to the rates.

    weights: (rows,) under which the labels have their real rates. Bayes' rule is exact only for
    a perfect model, so it is followed by proportional fitting.
    """
    factors = rates = np.bincount(labels, weights, probabilities.shape[1]) / weights.sum()
    for _ in range(FITTING_ROUNDS):
        means = (weights / (probabilities @ factors)) @ probabilities / weights.sum()
        factors = rates / means
    return factors / factors.sum()


@dataclass(frozen=True, eq=False)
class Dataset:
    inputs: pd.DataFrame
    """Columns of float64, or categorical ones of text. Blanks are NaN."""
    targets: pd.DataFrame
    """Numeric columns, or one of class labels as text, or none. It has no blanks."""
    rows: np.ndarray
    """(rows,) each row's number as the user sees it in its file."""
    classes: list[str] = field(default_factory=list)
    balanced: bool = False
    """Whether the classes are skewed, so that methods fit and choose by a balanced measure."""
    groups: Groups | None = None
    """Without them, every row is independent."""
    given_bounds: dict[str, Bounds] = field(default_factory=dict)
    """By target, where the user has set or lifted them."""
    target_units: dict[str, str] = field(default_factory=dict)
    """By target, from a row of units or the cells themselves."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def y(self) -> np.ndarray:
        """(rows, targets) of floats, or (rows,) of positions in `classes`."""
        if self.classes:
            places = {label: place for place, label in enumerate(self.classes)}
            labels = self.targets.to_numpy()[:, 0]
            return np.array([places.get(label, -1) for label in labels], dtype=np.int64)
        return np.array(self.targets, dtype=float, order="C")

    @cached_property
    def units(self) -> np.ndarray:
        """(rows,) numbers from 0, equal for rows that are not independent of each other."""
        return self.groups.units if self.groups else np.arange(len(self))

    @cached_property
    def bounds(self) -> list[Bounds]:
        """The bounds of each numeric target, for a model of all rows."""
        return self.bounds_from(np.arange(len(self)))

    def bounds_from(self, train: np.ndarray) -> list[Bounds]:
        """The bounds of each numeric target: the user's, or else inferred from those rows."""
        found = []
        for place, name in enumerate([] if self.classes else self.targets):
            label = f"{name} ({self.target_units.get(name, '')})"
            given = self.given_bounds.get(name)
            low, high = given or infer_bounds(label, self.y[train, place])
            found.append((low, high))
        return found

    def save(self, folder: Path) -> None:
        """Write the files that `FILES` names."""
        table = pd.concat([self.inputs, self.targets], axis=1).set_axis(self.rows)
        with replacing(folder / FILES[0]) as draft:
            table.to_parquet(draft, index=True)
        fields = ("classes", "balanced", "given_bounds", "target_units")
        roles = {"targets": list(self.targets)} | {name: getattr(self, name) for name in fields}
        write_text(folder / FILES[1], json.dumps(roles))
        with replacing(folder / FILES[2]) as draft:
            np.savez_compressed(draft, **vars(self.groups or Groups.none(len(self))))

    @classmethod
    def open(cls, folder: Path) -> Self:
        table = pd.read_parquet(folder / FILES[0])
        roles = json.loads((folder / FILES[1]).read_bytes())
        rows = table.index.to_numpy()
        table = table.reset_index(drop=True)
        targets = roles.pop("targets")
        if (folder / FILES[2]).is_file():
            with np.load(folder / FILES[2]) as kept:
                roles["groups"] = Groups(kept["units"], kept["replicates"], bool(kept["designed"]))
        return cls(table.drop(columns=targets), table[targets], rows, **roles)
