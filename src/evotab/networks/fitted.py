"""Fitted networks with their scaling: all that prediction needs, as plain data."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field

from evotab.data.bounds import Bounds, bounded
from evotab.data.encoding import Encoder, Scaler
from evotab.fitted import FittedModel
from evotab.networks import kernel
from evotab.networks.description import Network
from evotab.networks.warp import Warp
from evotab.storable import Floats, as_lists

VALUES_AT_ONCE = 2_000_000
SMALLEST_SCORE = 1e-7


@dataclass(frozen=True, eq=False)
class Group:
    """Networks with the same architecture."""

    network: Network
    weights: Annotated[np.ndarray, as_lists(np.float32)]
    """(networks, size)."""
    blend_weights: Annotated[Floats | None, Field(alias="shares")] = None
    """(networks, outputs): each one's weight in the prediction. Without it, all are equal.
    A network with one output may contribute to several targets."""
    input_warp: Warp | None = None
    output_warp: Warp | None = None

    def outputs(self, encoded: np.ndarray) -> np.ndarray:
        """(networks, rows, outputs)."""
        inputs = self.input_warp.apply(encoded) if self.input_warp else encoded
        outputs = kernel.outputs(self.network, self.weights, inputs)
        return self.output_warp.invert(outputs) if self.output_warp else outputs


@dataclass(frozen=True, eq=False)
class FittedNetworks(FittedModel):
    """One network or an ensemble, from a table's own columns to its targets."""

    family = "networks"
    encoder: Encoder
    scaler: Scaler | None
    """Of numeric targets. None for classes."""
    groups: list[Group]
    logits: bool = False
    """Whether the networks' outputs add up to logits, so that one softmax follows their sum."""
    class_factors: Annotated[Floats | None, Field(alias="class_shares")] = None
    bounds: list[Bounds] = field(default_factory=list)

    @property
    def cost(self) -> int:
        return sum(group.weights.size for group in self.groups)

    def blend_weights(self, group: Group) -> np.ndarray:
        """(networks, outputs): the weight of each of the group's networks in the prediction."""
        if group.blend_weights is not None:
            return group.blend_weights
        networks = sum(len(one.weights) for one in self.groups)
        return np.full((len(group.weights), group.network.outputs), 1 / networks)

    @property
    def gives_scores(self) -> bool:
        """Whether the outputs are class scores that must still be normalised to sum to 1."""
        last = {group.network.activations[-1] for group in self.groups}
        return self.scaler is None and last != {"softmax"}

    def predict(self, inputs: pd.DataFrame) -> np.ndarray:
        widest = max(len(group.weights) * group.network.outputs for group in self.groups)
        step = max(VALUES_AT_ONCE // max(widest, len(self.encoder.names)), kernel.BLOCK)
        predictions = np.zeros((len(inputs), self.blend_weights(self.groups[0]).shape[1]))
        for start in range(0, len(inputs), step):
            encoded = self.encoder.transform(inputs.iloc[start : start + step])
            for group in self.groups:
                weighted = group.outputs(encoded) * self.blend_weights(group)[:, None, :]
                predictions[start : start + step] += weighted.sum(axis=0)
        if self.scaler is not None:
            return bounded(self.scaler.inverse(predictions), self.bounds)
        if self.logits:
            predictions = np.exp(predictions - predictions.max(axis=1, keepdims=True))
        elif self.gives_scores:
            np.maximum(predictions, SMALLEST_SCORE, out=predictions)
        if self.class_factors is not None:
            predictions *= self.class_factors
        predictions /= predictions.sum(axis=1, keepdims=True)
        return predictions

    def as_weighted(self) -> Self:
        """Without the class factors, so that the predicted class is also the likeliest."""
        return replace(self, class_factors=None)
