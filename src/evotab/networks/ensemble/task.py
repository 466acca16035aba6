"""What every kind of member is given, and what it hands back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evotab.networks.ensemble.settings import EnsembleSettings
from evotab.networks.fitted import Group
from evotab.networks.records import Rows
from evotab.networks.warp import Warp


@dataclass(frozen=True, eq=False)
class Task:
    """One standardised target, or the classes, on rows in a random order."""

    rows: Rows
    warp: Warp | None
    """Of the inputs."""
    folds: list[np.ndarray]
    """Rows to hold out in turn. A large table has one such fold, and a tiny one may have none."""
    settings: EnsembleSettings

    @property
    def inputs(self) -> int:
        return self.rows.inputs.shape[1]

    @property
    def outputs(self) -> int:
        return self.rows.targets.shape[1]

    @property
    def classes(self) -> bool:
        return self.outputs > 1

    @cached_property
    def warped(self) -> np.ndarray:
        """(rows, inputs)."""
        return self.warp.apply(self.rows.inputs).astype("f4") if self.warp else self.rows.inputs

    def outside(self, fold: np.ndarray) -> np.ndarray:
        """The rows that are not in the fold."""
        return np.delete(np.arange(len(self.rows)), fold)


@dataclass(frozen=True, eq=False)
class Member:
    """Networks whose outputs, times their shares, add up to one prediction or one set of logits."""

    groups: list[Group]
    held_out: np.ndarray
    """(rows of all folds, outputs): each fold as predicted before its rows were fitted."""
    relevance: np.ndarray | None = None
    """(inputs,): how strongly it responds to each warped input."""
