"""Networks' losses near their present weights, as linear least-squares problems (Gauss-Newton).

Rows are independent, so TensorFlow need only differentiate by each layer's sums: a weight's
derivative is that of its unit's sum times its own input. This is a hundred times cheaper than
asking for the Jacobian outright. A call of TensorFlow then costs more than a small network's
arithmetic, so several networks share one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import softmax

from evotab.networks.description import Network
from evotab.networks.records import Rows, stack
from evotab.networks.training.backend import Program, tf
from evotab.networks.training.forward import part_sizes, propagate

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
    """The same by the slopes, for each layer that is a PReLU."""
    layer_inputs: list[np.ndarray]
    """For each layer, (fan_in, rows)."""

    def jacobian(self, network: Network) -> np.ndarray:
        """(size, directions, rows)."""
        mix, by_slopes = self.directions, iter(self.by_slopes)
        count, _, rows = mix.shape
        jacobian = np.empty((network.size, count, rows), dtype=np.float32)
        for layer, by_sums, inputs in zip(
            network.layers, self.by_sums, self.layer_inputs, strict=True
        ):
            jacobian[layer.biases] = mixed = np.einsum("dor,our->udr", mix, by_sums)
            matrix = jacobian[layer.matrix].reshape(layer.units, layer.fan_in, count, rows)
            np.multiply(mixed[:, None], inputs[:, None], out=matrix)
            if layer.activation == "prelu":
                jacobian[layer.slopes] = np.einsum("dor,our->udr", mix, next(by_slopes))
        if network.direct:
            direct = jacobian[network.direct_path].reshape(layer.units, -1, count, rows)
            np.multiply(mixed[:, None], self.layer_inputs[0][:, None], out=direct)
        return jacobian


def normal_equations(
    network: Network, weights: np.ndarray, tables: Sequence[Rows]
) -> tuple[np.ndarray, np.ndarray]:
    """JᵀJ (networks, size, size) and Jᵀr (networks, size), in float32.

    weights: (networks, size); tables: one a network. The loss is summed over a table's rows,
    whose weights average 1.
    """
    curvatures = np.zeros((*weights.shape, network.size), dtype=np.float32)
    descents = np.zeros(weights.shape, dtype=np.float32)
    for place, block in linearise(network, weights, tables):
        jacobian = block.jacobian(network).reshape(network.size, -1)
        curvatures[place] += jacobian @ jacobian.T
        descents[place] += jacobian @ block.residuals.ravel()
    return curvatures, descents


def linearise(
    network: Network, weights: np.ndarray, tables: Sequence[Rows]
) -> Iterator[tuple[int, Linearised]]:
    """Block by block of rows, each with its network's place in weights: (networks, size)."""
    length = max(BLOCK_ENTRIES // (network.size * network.outputs), 256)
    inputs, targets, _ = stack(tables)
    longest = max(map(len, tables))
    counts = np.zeros((len(tables), longest))
    for count, rows in zip(counts, tables, strict=True):
        count[: len(rows)] = rows.normalised_weights * len(rows)
    derivatives = _derivatives(network.activations, network.direct, network.loss)
    sizes = np.array(part_sizes(network), dtype=np.int32)
    for start in range(0, longest, length):
        block = slice(start, start + length)
        values, by_sums, by_slopes, hidden = derivatives(sizes, weights, inputs[:, :, block])
        for place in range(len(tables)):
            first = place * network.outputs
            copies = slice(first, first + network.outputs)
            linearised = Linearised(
                *_least_squares(
                    network, values[first], targets[place, :, block], counts[place, block]
                ),
                [layer[copies] for layer in by_sums],
                [layer[copies] for layer in by_slopes],
                [inputs[place, :, block], *(layer[first] for layer in hidden)],
            )
            yield place, linearised


def _least_squares(
    network: Network, values: np.ndarray, targets: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Directions and residuals, from values and targets (outputs, rows) and the rows' weights."""
    if network.loss == "cross-entropy":
        targets = targets * network.output_weights[:, None]
        totals = targets.sum(axis=0)
        directions, residuals = _softmax_terms(values, targets / np.maximum(totals, 1e-30))
        roots = np.sqrt(counts * totals / 2)[None]
    else:
        directions, residuals = np.eye(len(values))[:, :, None], targets - values
        roots = np.sqrt(network.output_weights[:, None] * counts)
    return (directions * roots[:, None]).astype(np.float32), (residuals * roots).astype(np.float32)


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


@cache
def _derivatives(activations: tuple[str, ...], direct: bool, loss: str) -> Program:
    """One plain graph for any widths, networks and rows: XLA would compile again for each.

    It gives arrays (networks × outputs, units, rows): the values, and lists of their derivatives by
    sums and by slopes, and of the hidden layers' outputs.
    """

    def derivatives(sizes: tf.Tensor, weights: tf.Tensor, inputs: tf.Tensor) -> tuple:
        outputs = sizes[3 * len(activations) - 2]
        # One copy of a network for each output gives all their derivatives in one pass.
        numbers = tf.range(tf.shape(weights)[0] * outputs)
        originals, own_outputs = numbers // outputs, numbers % outputs
        copies, inputs = tf.gather(weights, originals), tf.gather(inputs, originals)
        passed = propagate(activations, direct, sizes, copies, inputs)
        values = passed.preactivations[-1] if loss != "mse" else passed.outputs
        own = values * tf.one_hot(own_outputs, outputs)[:, :, None]
        units = [*passed.layer_inputs[1:], passed.outputs]
        gradients = tf.gradients(own, passed.preactivations + units, unconnected_gradients="zero")
        by_sums, by_units = gradients[: len(units)], gradients[len(units) :]
        by_slopes = [
            by_unit * tf.minimum(sums, 0)
            for activation, by_unit, sums in zip(
                activations, by_units, passed.preactivations, strict=True
            )
            if activation == "prelu"
        ]
        return values, by_sums, by_slopes, passed.layer_inputs[1:]

    sizes = tf.TensorSpec((3 * len(activations) + 1,), tf.int32)
    return Program(derivatives, sizes, tf.TensorSpec((None, None)), tf.TensorSpec((None,) * 3))
