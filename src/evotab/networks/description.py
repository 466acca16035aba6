"""The architecture of a network, and the position of each weight in its flat vector."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Layer:
    """One dense layer. The slices are its places in the flat vector."""

    fan_in: int
    units: int
    activation: str
    matrix: slice
    """(units, fan_in), row by row."""
    biases: slice
    slopes: slice
    """One a unit for PReLU, and empty for any other activation."""


@dataclass(frozen=True)
class Network:
    """A stack of dense layers, and the loss by which it is fitted.

    Its weights are one vector of `size` entries, so many networks are a matrix with one a row.
    An entry that a mask leaves out is zero there.
    """

    inputs: int
    widths: tuple[int, ...]
    """The units of every layer, the output layer last."""
    activations: tuple[str, ...]
    """One a layer. Only the last may be softmax."""
    direct: bool = False
    """Whether the inputs also feed the output layer directly."""
    branches: tuple[int, ...] = ()
    """If given, how many units of the last hidden layer feed each output, and no other."""
    loss: str = "mse"
    """mse, or cross-entropy for a softmax output."""
    loss_weights: tuple[float, ...] = ()
    """The weight of each output's loss. See `output_weights` for the default."""

    @property
    def outputs(self) -> int:
        return self.widths[-1]

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        layers, place, fan_in = [], 0, self.inputs
        for units, activation in zip(self.widths, self.activations, strict=True):
            matrix = slice(place, place + units * fan_in)
            biases = slice(matrix.stop, matrix.stop + units)
            slopes = slice(biases.stop, biases.stop + units * (activation == "prelu"))
            layers.append(Layer(fan_in, units, activation, matrix, biases, slopes))
            place, fan_in = slopes.stop, units
        return tuple(layers)

    @property
    def direct_path(self) -> slice:
        """Where the (outputs, inputs) matrix of the direct path lies: last, or nowhere."""
        start = self.layers[-1].slopes.stop
        return slice(start, start + self.direct * self.outputs * self.inputs)

    @cached_property
    def size(self) -> int:
        """The length of the flat vector, masked entries included."""
        return self.direct_path.stop

    @cached_property
    def mask(self) -> np.ndarray:
        """(size,): which entries are parameters."""
        mask = np.ones(self.size, dtype=bool)
        if self.branches:
            blocks = np.eye(self.outputs, dtype=bool).repeat(self.branches, axis=1)
            mask[self.layers[-1].matrix] = blocks.ravel()
        return mask

    @cached_property
    def parameters(self) -> int:
        return int(self.mask.sum())

    @cached_property
    def connections(self) -> np.ndarray:
        """(size,): which entries connect two units. Only these get a weight penalty."""
        connections = self.mask.copy()
        for layer in self.layers:
            connections[layer.biases.start : layer.slopes.stop] = False
        return connections

    @cached_property
    def output_weights(self) -> np.ndarray:
        """(outputs,): squared errors are averaged over the outputs, cross-entropy is summed."""
        default = 1 / self.outputs if self.loss == "mse" else 1.0
        return np.array(self.loss_weights or [default] * self.outputs, dtype=np.float32)

    def expand(self, genes: np.ndarray) -> np.ndarray:
        """(networks, parameters) -> (networks, size)."""
        if self.parameters == self.size:
            return genes
        weights = np.zeros((len(genes), self.size), dtype=np.float32)
        weights[:, self.mask] = genes
        return weights

    def unit_masks(self, *used: np.ndarray) -> np.ndarray:
        """(networks, size) masks that keep only some hidden units.

        used: for each hidden layer, (networks, units) of booleans.
        """
        masks = np.tile(self.mask, (len(used[0]), 1))
        for layer, following, on in zip(self.layers[:-1], self.layers[1:], used, strict=True):
            masks[:, layer.matrix] &= on.repeat(layer.fan_in, axis=1)
            masks[:, layer.biases] &= on
            if layer.activation == "prelu":
                masks[:, layer.slopes] &= on
            masks[:, following.matrix] &= np.tile(on, following.units)
        return masks

    def random_weights(self, count: int, rng: Any, spread: float | None = None) -> np.ndarray:
        """(count, size): normal weights, of deviation 1/√fan-in unless `spread` is given.

        Biases, slopes and the direct path start at zero.
        """
        weights = np.zeros((count, self.size), dtype=np.float32)
        for layer in self.layers:
            drawn = rng.standard_normal((count, layer.fan_in, layer.units)).transpose(0, 2, 1)
            deviation = spread or max(layer.fan_in, 1) ** -0.5
            weights[:, layer.matrix] = deviation * drawn.reshape(count, -1)
        return weights * self.mask
