"""Fitted networks as a model of stock Keras layers, which loads without this package."""

from pathlib import Path
from typing import Any

import numpy as np

# First, so that TensorFlow loads quietly and not through Keras.
from evotab.networks.training import backend  # noqa: F401

# isort: split
import keras

from evotab.data.bounds import ends
from evotab.data.encoding import FARTHEST
from evotab.errors import UserError
from evotab.files import replacing
from evotab.networks.description import Network
from evotab.networks.fitted import SMALLEST_SCORE, FittedNetworks

ops = keras.ops


def to_keras(fitted: FittedNetworks) -> Any:
    """A model from raw numeric inputs, in the order of `fitted.encoder.columns`, to raw targets
    or class probabilities. Blanks (NaN) are filled as in training."""
    encoder = fitted.encoder
    if encoder.categories:
        text = next(iter(encoder.categories))
        raise UserError(f'A Keras model takes numeric inputs only, and "{text}" holds text.')
    # Scaling is done in float64, where a column such as 1e9 ± 1 keeps its digits.
    raw = keras.Input((len(encoder.columns),), dtype="float64", name="inputs")
    filled = ops.where(ops.isnan(raw), encoder.medians, raw)
    encoded = (filled - encoder.scaler.centre) / encoder.scaler.scale
    encoded = ops.clip(encoded, -FARTHEST, FARTHEST)
    parts = []
    for group in fitted.groups:
        inputs = group.input_warp.apply(encoded, ops) if group.input_warp else encoded
        inputs = ops.cast(inputs, "float32")
        for weights, blend_weights in zip(group.weights, fitted.blend_weights(group), strict=True):
            outputs = ops.cast(dense_layers(group.network, weights, inputs), "float64")
            outputs = group.output_warp.invert(outputs, ops) if group.output_warp else outputs
            parts.append(outputs * blend_weights)
    total = ops.sum(ops.stack(parts, axis=1), axis=1)
    if fitted.scaler is not None:
        total = total * fitted.scaler.scale + fitted.scaler.centre
        for keep, end in zip((ops.maximum, ops.minimum), ends(fitted.bounds), strict=True):
            # A Keras file is JSON, which has no infinity.
            total = keep(total, np.nan_to_num(end)) if np.isfinite(end).any() else total
        return keras.Model(raw, total)
    if fitted.logits:
        total = ops.softmax(total)
    elif fitted.gives_scores:
        total = ops.maximum(total, SMALLEST_SCORE)
    if fitted.class_factors is not None:
        total = total * fitted.class_factors
    return keras.Model(raw, total / ops.sum(total, axis=1, keepdims=True))


def save_keras(fitted: FittedNetworks, path: Path) -> None:
    """path: ends in .keras."""
    with replacing(path) as draft:
        to_keras(fitted).save(draft)


def dense_layers(network: Network, weights: np.ndarray, inputs: Any) -> Any:
    """The outputs of one network, weights: (size,), for a Keras tensor of scaled inputs."""
    values = inputs
    for layer in network.layers:
        matrix = weights[layer.matrix].reshape(layer.units, layer.fan_in)
        values = _applied(keras.layers.Dense(layer.units), values, matrix.T, weights[layer.biases])
        if network.direct and layer is network.layers[-1]:
            direct = weights[network.direct_path].reshape(network.outputs, network.inputs)
            values += _applied(keras.layers.Dense(layer.units, use_bias=False), inputs, direct.T)
        if layer.activation == "prelu":
            values = _applied(keras.layers.PReLU(), values, weights[layer.slopes])
        elif layer.activation != "linear":
            values = keras.layers.Activation(layer.activation)(values)
    return values


def _applied(layer: Any, inputs: Any, *weights: np.ndarray) -> Any:
    outputs = layer(inputs)
    layer.set_weights(weights)
    return outputs
