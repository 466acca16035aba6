"""The input and the result of fitting any member of the ensemble."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evotab.networks.description import Network
from evotab.networks.ensemble.settings import EnsembleSettings
from evotab.networks.fitted import Group
from evotab.networks.records import Rows
from evotab.networks.warp import Warp


@dataclass(frozen=True, eq=False)
class Task:
    """One standardised target, or the classes. The rows are shuffled, so any head is a sample."""

    rows: Rows
    warp: Warp | None
    """Of the inputs."""
    folds: list[np.ndarray]
    """Rows to hold out in turn. A large table has only one such fold."""
    settings: EnsembleSettings
    units: np.ndarray
    """(rows,) equal for rows that are not independent."""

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

    def network(self, inputs: int, hidden: tuple[int, ...], activation: str) -> Network:
        """One with the output layer and the loss that this task needs."""
        last, loss = ("softmax", "cross-entropy") if self.classes else ("linear", "mse")
        activations = (*[activation] * len(hidden), last)
        return Network(inputs, (*hidden, self.outputs), activations, loss=loss)

    def outside(self, fold: np.ndarray) -> np.ndarray:
        """The rows that are not in the fold."""
        return np.delete(np.arange(len(self.rows)), fold)


def before_softmax(network: Network) -> Network:
    """The same network with logits for outputs, since members are added up as logits."""
    return replace(network, activations=(*network.activations[:-1], "linear"), loss="mse")


@dataclass(frozen=True, eq=False)
class Member:
    """Networks whose weighted outputs add up to one prediction or one set of logits."""

    groups: list[Group]
    held_out: np.ndarray
    """(rows of all folds, outputs): each fold as predicted before its rows were fitted."""
    relevance: np.ndarray | None = None
    """(inputs,): its sensitivity to each warped input. None unless it uses all inputs."""

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """(rows, outputs), from encoded inputs."""
        parts = [g.outputs(inputs) * np.asarray(g.blend_weights)[:, None] for g in self.groups]
        return np.concatenate(parts).sum(axis=0)
