"""The forward pass of many networks at once, in any float type, with rows as the last axis."""

from typing import NamedTuple

from evotab.networks.description import Layer, Network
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
    places = [p for layer in network.layers for p in (layer.matrix, layer.biases, layer.slopes)]
    # One split has one cheap gradient, where each slice's would be as long as the whole vector.
    *parts, direct = tf.split(
        weights, [place.stop - place.start for place in (*places, network.direct_path)], axis=1
    )
    layer_inputs, preactivations, values = [], [], inputs
    for index, layer in enumerate(network.layers):
        matrix, biases, slopes = parts[3 * index : 3 * index + 3]
        sums = tf.reshape(matrix, (-1, layer.units, layer.fan_in)) @ values + biases[:, :, None]
        if network.direct and layer is network.layers[-1]:
            sums += tf.reshape(direct, (-1, network.outputs, network.inputs)) @ inputs
        layer_inputs.append(values)
        preactivations.append(sums)
        values = _activate(layer, sums, slopes)
    return Pass(layer_inputs, preactivations, values)


def _activate(layer: Layer, sums: tf.Tensor, slopes: tf.Tensor) -> tf.Tensor:
    if layer.activation == "linear":
        return sums
    if layer.activation == "prelu":
        return tf.where(sums > 0, sums, slopes[:, :, None] * sums)
    if layer.activation == "softmax":
        return tf.exp(_log_softmax(sums))
    return getattr(tf.nn, layer.activation)(sums)


def _log_softmax(sums: tf.Tensor) -> tf.Tensor:
    # TensorFlow's own would move the classes to the last axis and back.
    shifted = sums - tf.stop_gradient(tf.reduce_max(sums, axis=1, keepdims=True))
    return shifted - tf.math.log(tf.reduce_sum(tf.exp(shifted), axis=1, keepdims=True))


def mean_loss(network: Network, passed: Pass, targets: tf.Tensor, shares: tf.Tensor) -> tf.Tensor:
    """(networks,). targets: (networks or 1, outputs, rows); shares: (networks or 1, rows)."""
    if network.loss == "cross-entropy":
        losses = -targets * _log_softmax(passed.preactivations[-1])
    else:
        losses = tf.square(passed.outputs - targets)
    output_weights = tf.constant(network.output_weights[:, None], dtype=losses.dtype)
    return tf.reduce_sum(losses * output_weights * shares[:, None, :], axis=(1, 2))
