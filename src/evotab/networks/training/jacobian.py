"""A network's loss near its present weights, as a linear least-squares problem (Gauss-Newton).

Rows are independent, so TensorFlow need only differentiate by each layer's sums: a weight's
derivative is that of its unit's sum times its own input. This is a hundred times cheaper than
asking for the Jacobian outright.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import softmax

from evotab.networks.description import Network
from evotab.networks.records import Rows
from evotab.networks.training.backend import tf
from evotab.networks.training.forward import forward

BLOCK_ENTRIES = 2_000_000
"""A Jacobian is built this many entries at a time, so memory does not grow with the rows."""


@dataclass(frozen=True)
class Linearised:
    """After a step, the rows' summed loss is |residuals - step · jacobian|² plus a constant."""

    directions: np.ndarray
    """(directions, outputs, rows): how a row's residuals change with its values, which are the
    outputs or, under cross-entropy, the logits."""
    residuals: np.ndarray
    """(directions, rows)."""
    by_sums: list[np.ndarray]
    """For each layer, (outputs, units, rows): the values' derivatives by that layer's sums."""
    by_slopes: list[np.ndarray]
    """The same by its PReLU slopes, of which a layer may have none."""
    layer_inputs: list[np.ndarray]
    """For each layer, (fan_in, rows)."""

    def jacobian(self, network: Network) -> np.ndarray:
        """(size, directions, rows)."""
        mix = self.directions
        count, _, rows = mix.shape
        jacobian = np.empty((network.size, count, rows), dtype=np.float32)
        for layer, by_sums, by_slopes, inputs in zip(
            network.layers, self.by_sums, self.by_slopes, self.layer_inputs, strict=True
        ):
            jacobian[layer.biases] = mixed = np.einsum("dor,our->udr", mix, by_sums)
            matrix = jacobian[layer.matrix].reshape(layer.units, layer.fan_in, count, rows)
            np.multiply(mixed[:, None], inputs[:, None], out=matrix)
            if layer.activation == "prelu":
                jacobian[layer.slopes] = np.einsum("dor,our->udr", mix, by_slopes)
        if network.direct:
            direct = jacobian[network.direct_path].reshape(layer.units, -1, count, rows)
            np.multiply(mixed[:, None], self.layer_inputs[0][:, None], out=direct)
        return jacobian


def normal_equations(
    network: Network, weights: np.ndarray, rows: Rows
) -> tuple[np.ndarray, np.ndarray]:
    """JᵀJ (size, size) and Jᵀr (size,) of the summed loss, where row weights average 1."""
    curvature, descent = np.zeros((network.size, network.size)), np.zeros(network.size)
    for block in linearise(network, weights, rows):
        jacobian = block.jacobian(network).reshape(network.size, -1)
        curvature += jacobian @ jacobian.T
        descent += jacobian @ block.residuals.ravel()
    return curvature, descent


def linearise(network: Network, weights: np.ndarray, rows: Rows) -> Iterator[Linearised]:
    """Block by block of rows, in their order. weights: (size,)."""
    length = max(BLOCK_ENTRIES // (network.size * network.outputs), 256)
    counts = rows.shares * len(rows)
    for start in range(0, len(rows), length):
        block = slice(start, start + length)
        values, *parts = tf.nest.map_structure(
            np.asarray,
            _derivatives(network)(_tensor(weights), _tensor(rows.inputs[block].T)),
        )
        targets = rows.targets[block].T
        if network.loss == "cross-entropy":
            targets = targets * network.output_weights[:, None]
            totals = targets.sum(axis=0)
            directions, residuals = _softmax_terms(values, targets / np.maximum(totals, 1e-30))
            roots = np.sqrt(counts[block] * totals / 2)[None]
        else:
            directions, residuals = np.eye(len(values))[:, :, None], targets - values
            roots = np.sqrt(network.output_weights[:, None] * counts[block])
        yield Linearised(
            (directions * roots[:, None]).astype(np.float32),
            (residuals * roots).astype(np.float32),
            *parts,
        )


def _softmax_terms(logits: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Directions and residuals of a softmax, one fewer than there are classes.

    It is read as a chain of two-way choices: this class, or one of those after it.
    """
    classes = len(logits)
    chances = softmax(logits.astype(float), axis=0) + 1e-15
    remaining = chances[::-1].cumsum(axis=0)[::-1]
    reached = targets[::-1].cumsum(axis=0)[::-1]
    chosen = chances[:-1] / remaining[:-1]
    roots = np.sqrt(chosen * remaining[1:])
    later = np.tri(classes, classes - 1, -1).T[:, :, None] * chances / remaining[1:, None]
    directions = (np.eye(classes - 1, classes)[:, :, None] - later) * roots[:, None]
    return directions, (targets[:-1] - reached[:-1] * chosen) / roots


def _tensor(values: np.ndarray) -> tf.Tensor:
    return tf.constant(np.ascontiguousarray(values, dtype=np.float32))


@lru_cache(maxsize=128)
def _derivatives(network: Network) -> Callable:
    """One plain graph for any number of rows: XLA would compile again for each."""

    def derivatives(weights: tf.Tensor, inputs: tf.Tensor) -> tuple:
        # One copy of the network for each output gives all their derivatives in one pass.
        copies = tf.tile(weights[None], (network.outputs, 1))
        with tf.GradientTape() as tape:
            tape.watch(copies)
            passed = forward(network, copies, inputs[None])
            values = passed.preactivations[-1] if network.loss != "mse" else passed.outputs
            own = values * tf.eye(network.outputs)[:, :, None]
        by_sums, by_units = tape.gradient(
            own,
            (passed.preactivations, [*passed.layer_inputs[1:], passed.outputs]),
            unconnected_gradients="zero",
        )
        by_slopes = [
            by_unit * tf.minimum(sums, 0) if layer.activation == "prelu" else tf.zeros(0)
            for layer, by_unit, sums in zip(
                network.layers, by_units, passed.preactivations, strict=True
            )
        ]
        return values[0], by_sums, by_slopes, [part[0] for part in passed.layer_inputs]

    return tf.function(derivatives, autograph=False).get_concrete_function(
        tf.TensorSpec((network.size,)), tf.TensorSpec((network.inputs, None))
    )
