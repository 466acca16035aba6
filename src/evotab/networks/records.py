"""What goes into the fitting of networks, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

BACKWARD = 3
"""The work of a forward and a backward pass over a row, where a forward pass counts 1."""


@dataclass(frozen=True)
class Rows:
    """Encoded and scaled rows."""

    inputs: np.ndarray
    """(rows, inputs)."""
    targets: np.ndarray
    """(rows, outputs). Classes are one-hot."""
    weights: np.ndarray | None = None
    """(rows,): sample weights in the loss. None if all are equal."""

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: np.ndarray | slice) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        return Rows(self.inputs[rows], self.targets[rows], weights)

    @property
    def normalised_weights(self) -> np.ndarray:
        """(rows,): the weights, scaled to add up to 1."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        return weights / weights.sum()


def stack(tables: Sequence[Rows], length: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Several tables in one shape, rows last, padded to at least `length` with rows of no weight.

    Returns inputs (tables, inputs, rows), targets (tables, outputs, rows), weights (tables, rows).
    """
    length = max(length, *map(len, tables))
    inputs = np.zeros((len(tables), tables[0].inputs.shape[1], length), dtype=np.float32)
    targets = np.zeros((len(tables), tables[0].targets.shape[1], length), dtype=np.float32)
    weights = np.zeros((len(tables), length), dtype=np.float32)
    for place, rows in enumerate(tables):
        inputs[place, :, : len(rows)] = rows.inputs.T
        targets[place, :, : len(rows)] = rows.targets.T
        weights[place, : len(rows)] = rows.normalised_weights
    return inputs, targets, weights


@dataclass(frozen=True)
class Trained:
    """A batch of networks after training."""

    weights: np.ndarray
    """(networks, size). The row of a network that diverged is NaN."""
    losses: np.ndarray
    """(networks, epochs + 1): the training loss, from the start on; NaN once it has stopped."""
    validation_losses: np.ndarray
    """The same on the validation rows, or all NaN without them."""
    work: np.ndarray
    """(networks,): row passes."""

    @property
    def diverged(self) -> np.ndarray:
        return ~np.isfinite(self.weights).all(axis=1)

    @property
    def epochs(self) -> np.ndarray:
        """(networks,): how long each was trained."""
        return np.maximum(np.isfinite(self.losses).sum(axis=1) - 1, 0)

    @property
    def kept_epochs(self) -> np.ndarray:
        """(networks,): the epoch after which each had the weights that it kept."""
        validated = np.isfinite(self.validation_losses[:, 0])
        best = np.nan_to_num(self.validation_losses, nan=np.inf).argmin(axis=1)
        return np.where(validated, best, self.epochs)

    def at_kept(self, curves: np.ndarray) -> np.ndarray:
        """(networks,): `losses` or `validation_losses` at the kept weights; NaN if diverged."""
        return np.where(self.diverged, np.nan, curves[np.arange(len(curves)), self.kept_epochs])

    def __getitem__(self, networks: slice) -> "Trained":
        return Trained(
            self.weights[networks],
            self.losses[networks],
            self.validation_losses[networks],
            self.work[networks],
        )

    @classmethod
    def join(cls, batches: Sequence["Trained"]) -> Self:
        return cls(
            np.concatenate([batch.weights for batch in batches]),
            pad_curves([curve for batch in batches for curve in batch.losses]),
            pad_curves([curve for batch in batches for curve in batch.validation_losses]),
            np.concatenate([batch.work for batch in batches]),
        )


def pad_curves(curves: Sequence[np.ndarray]) -> np.ndarray:
    """(curves, steps), with NaN after the end of the shorter ones."""
    padded = np.full((len(curves), max(map(len, curves))), np.nan, dtype=np.float32)
    for row, curve in zip(padded, curves, strict=True):
        row[: len(curve)] = curve
    return padded
