"""The forward pass of many networks at once, in any float type, with rows as the last axis."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from evotab.networks.description import Network
from evotab.networks.training.backend import tf


class Pass(NamedTuple):
    layer_inputs: list[tf.Tensor]
    """For each layer, (networks, fan_in, rows)."""
    preactivations: list[tf.Tensor]
    """For each layer, (networks, units, rows). The last includes the direct path."""
    outputs: tf.Tensor
    """(networks, outputs, rows)."""


def forward(network: Network, weights: tf.Tensor, inputs: tf.Tensor) -> Pass:
    """weights: (networks, size); inputs: (networks or 1, inputs, rows)."""
    return propagate(network.activations, network.direct, part_sizes(network), weights, inputs)


def part_sizes(network: Network) -> list[int]:
    """Of each layer's matrix, biases and slopes, and then of the direct path."""
    places = [p for layer in network.layers for p in (layer.matrix, layer.biases, layer.slopes)]
    return [place.stop - place.start for place in (*places, network.direct_path)]


def propagate(
    activations: Sequence[str], direct: bool, sizes: Any, weights: tf.Tensor, inputs: tf.Tensor
) -> Pass:
    """`sizes`, from `part_sizes`, may be a tensor, so that one graph serves every width."""
    # One split has one cheap gradient, where each slice's would be as long as the whole vector.
    *parts, direct_path = tf.split(weights, sizes, axis=1)
    layer_inputs, preactivations, values = [], [], inputs
    for index, activation in enumerate(activations):
        matrix, biases, slopes = parts[3 * index : 3 * index + 3]
        units = sizes[3 * index + 1]
        sums = _product(matrix, units, values) + biases[:, :, None]
        if direct and index == len(activations) - 1:
            sums += _product(direct_path, units, inputs)
        layer_inputs.append(values)
        preactivations.append(sums)
        values = _activate(activation, sums, slopes)
    return Pass(layer_inputs, preactivations, values)


def _product(matrix: tf.Tensor, units: Any, values: tf.Tensor) -> tf.Tensor:
    """matrix: (networks, units × fan_in); values: (networks or 1, fan_in, rows)."""
    return tf.reshape(matrix, (tf.shape(matrix)[0], units, -1)) @ values


def _activate(activation: str, sums: tf.Tensor, slopes: tf.Tensor) -> tf.Tensor:
    if activation == "linear":
        return sums
    if activation == "prelu":
        return tf.where(sums > 0, sums, slopes[:, :, None] * sums)
    if activation == "softmax":
        return tf.exp(_log_softmax(sums))
    return getattr(tf.nn, activation)(sums)


def _log_softmax(sums: tf.Tensor) -> tf.Tensor:
    # TensorFlow's own would move the classes to the last axis and back.
    shifted = sums - tf.stop_gradient(tf.reduce_max(sums, axis=1, keepdims=True))
    return shifted - tf.math.log(tf.reduce_sum(tf.exp(shifted), axis=1, keepdims=True))


def mean_loss(
    network: Network, passed: Pass, targets: tf.Tensor, row_weights: tf.Tensor
) -> tf.Tensor:
    """(networks,), from targets: (networks or 1, outputs, rows) and weights that sum to 1."""
    if network.loss == "cross-entropy":
        losses = -targets * _log_softmax(passed.preactivations[-1])
    else:
        losses = tf.square(passed.outputs - targets)
    output_weights = tf.constant(network.output_weights[:, None], dtype=losses.dtype)
    return tf.reduce_sum(losses * output_weights * row_weights[:, None, :], axis=(1, 2))
