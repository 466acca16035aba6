"""From a method and one split of a table to a network and the scaled rows that fit it."""

import threading
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evotab.data.dataset import Dataset, class_weights
from evotab.data.encoding import Encoder, Scaler
from evotab.data.splits import Split
from evotab.errors import UserError
from evotab.networks.description import Network
from evotab.networks.fitted import FittedNetworks, Group
from evotab.networks.records import Rows
from evotab.networks.settings import NetworkMethod
from evotab.networks.weighting import at_real_rates, sample_positions

# A sigmoid can reach this range, and it avoids 0, where a ReLU has no gradient.
BOUNDED_OUTPUT_RANGE = (0.1, 0.9)

# Fitting an encoder copies the table, so threads take turns: memory then doesn't grow with cores.
_copying = threading.Lock()


def describe(method: NetworkMethod, inputs: int, outputs: int, classes: bool) -> Network:
    """The method's network for a table of that shape."""
    for setting in ("branches", "loss_weights"):
        if (given := len(getattr(method, setting))) not in (0, outputs):
            raise UserError(
                f'The network "{method.name}" has {given} `{setting}`, but needs one for each '
                f"of the table's {outputs} {'classes' if classes else 'targets'}."
            )
    last = method.output_activation or ("softmax" if classes else "linear")
    loss = method.loss or ("cross-entropy" if last == "softmax" else "mse")
    if loss == "cross-entropy" and last != "softmax":
        raise UserError(
            f'The network "{method.name}" can use cross-entropy only for classes, and with no '
            "`output_activation`. Set `loss: mse`."
        )
    hidden = (*method.hidden, sum(method.branches)) if method.branches else method.hidden
    return Network(
        inputs=inputs,
        widths=(*hidden, outputs),
        activations=(*[method.activation] * len(hidden), last),
        direct=method.direct and bool(hidden),
        branches=method.branches,
        loss=loss,
        loss_weights=method.loss_weights,
    )


def _inputs(dataset: Dataset, positions: np.ndarray) -> pd.DataFrame:
    """The inputs of those rows, without a copy if they are the whole table."""
    whole = np.array_equal(positions, np.arange(len(dataset)))
    return dataset.inputs if whole else dataset.inputs.take(positions)


@dataclass(frozen=True, eq=False)
class TrainingProblem:
    """One method on one split. It never reads a test row."""

    method: NetworkMethod
    dataset: Dataset
    split: Split
    encoder: Encoder
    scaler: Scaler | None
    network: Network

    @classmethod
    def pose(cls, method: NetworkMethod, dataset: Dataset, split: Split) -> Self:
        with _copying:
            encoder = Encoder.fit(_inputs(dataset, split.train), method.input_range)
        outputs = len(dataset.classes) or dataset.y.shape[1]
        network = describe(method, len(encoder.names), outputs, bool(dataset.classes))
        span = None if network.activations[-1] == "linear" else BOUNDED_OUTPUT_RANGE
        span = method.target_range or span
        scaler = None if dataset.classes else Scaler.fit(dataset.y[split.train], span)
        return cls(method, dataset, split, encoder, scaler, network)

    @property
    def validates(self) -> bool:
        return self.method.validates and len(self.split.validation) > 0

    @property
    def fitting(self) -> np.ndarray:
        """The positions of the rows that the weights are fitted to."""
        return self.split.fitting if self.validates else self.split.train

    def rows(self, positions: np.ndarray, most: int | None = None) -> Rows:
        """Those rows of the table, or a sample of them that all methods share."""
        if most is not None and len(positions) > most:
            rng = np.random.default_rng(self.split.number)
            positions = np.sort(sample_positions(self.dataset, positions, most, rng))
        inputs = self.encoder.transform(_inputs(self.dataset, positions), np.float32)
        y = self.dataset.y[positions]
        if self.scaler is not None:
            return Rows(inputs, self.scaler.transform(y).astype(np.float32))
        one_hot = np.eye(self.network.outputs, dtype=np.float32)[y]
        return Rows(inputs, one_hot, class_weights(y) if self.dataset.balanced else None)

    def tables(self, most: int) -> tuple[Rows, Rows | None]:
        """At most that many rows to fit, and the validation rows if they are held back."""
        validation = self.rows(self.split.validation, most) if self.validates else None
        return self.rows(self.fitting, most), validation

    def fitted(self, weights: np.ndarray) -> FittedNetworks:
        """weights: (size,)."""
        groups = [Group(self.network, weights[None])]
        bounds = self.dataset.bounds_from(self.split.train)
        fitted = FittedNetworks(self.encoder, self.scaler, groups, bounds=bounds)
        return at_real_rates(fitted, self.dataset, self.split.train)
