"""The kernel, TensorFlow and the exported Keras model compute the same networks."""

import json
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from evotab.data.encoding import Encoder, Scaler
from evotab.errors import UserError
from evotab.networks import kernel
from evotab.networks.description import Network
from evotab.networks.export import keras, save_keras, to_keras
from evotab.networks.fitted import FittedNetworks, Group
from evotab.networks.records import Rows, stack
from evotab.networks.settings import Activation
from evotab.networks.training.backend import tf
from evotab.networks.training.forward import forward, mean_loss
from evotab.networks.warp import Warp

ACTIVATIONS = get_args(Activation)


def random_network(rng, inputs, outputs, classes):
    hidden = rng.integers(1, 10, rng.integers(0, 4)).tolist()
    branches = tuple(rng.integers(1, 4, outputs).tolist()) if rng.random() < 0.3 else ()
    widths = (*hidden, *([sum(branches)] if branches else []), outputs)
    activations = rng.choice(ACTIVATIONS, len(widths)).tolist()
    return Network(
        inputs,
        widths,
        (*activations[:-1], "softmax" if classes else activations[-1]),
        direct=bool(rng.random() < 0.4),
        branches=branches,
        loss="cross-entropy" if classes and rng.random() < 0.6 else "mse",
        loss_weights=tuple(rng.uniform(0.5, 2, outputs)) if rng.random() < 0.5 else (),
    )


def any_weights(network, count, rng):
    return network.expand(rng.uniform(-1, 1, (count, network.parameters)).astype(np.float32))


@pytest.mark.parametrize("seed", range(40))
def test_kernel_equals_tensorflow(seed):
    rng = np.random.default_rng(seed)
    inputs, outputs, count = rng.integers(1, 10), rng.integers(1, 5), rng.integers(1, 300)
    network = random_network(rng, int(inputs), int(outputs), classes=seed % 2)
    weights = any_weights(network, 3, rng)
    y = (
        np.eye(outputs)[rng.integers(outputs, size=count)]
        if seed % 2
        else rng.random((count, outputs))
    )
    rows = Rows(rng.normal(size=(count, inputs)), y, rng.random(count))
    x, targets, row_weights = (tf.constant(part, tf.float64) for part in stack([rows]))
    passed = forward(network, tf.constant(weights, tf.float64), x)
    expected = passed.outputs.numpy().transpose(0, 2, 1)
    assert np.allclose(kernel.outputs(network, weights, rows.inputs), expected, 1e-4, 1e-5)
    losses = mean_loss(network, passed, targets, row_weights)
    assert np.allclose(kernel.errors(network, weights, rows), losses, 1e-4, 1e-6)


@pytest.mark.parametrize("activation", [*ACTIVATIONS, "softmax"])
def test_activation_over_its_whole_range(activation):
    network = Network(1, (2,), (activation,))
    weights = np.array([[1, -0.5, 0, 0, 0.3, -2][: network.size]], dtype=np.float32)
    x = np.concatenate([np.linspace(-20, 20, 2001), [-1e30, -1e4, 1e-20, 1e4, 1e30]])[:, None]
    expected = forward(network, tf.constant(weights, tf.float64), tf.constant(x.T[None])).outputs
    assert np.allclose(kernel.outputs(network, weights, x)[0], expected[0].numpy().T, 1e-5, 2e-6)
    assert np.isnan(kernel.outputs(network, weights, np.array([[np.nan]]))).all()


def random_ensemble(seed):
    rng = np.random.default_rng(seed)
    classes, outputs = seed % 2, int(rng.integers(2, 4))
    frame = pd.DataFrame(rng.normal([1e9, 0, 5], [1, 1e-6, 100], (40, 3)), columns=list("abc"))
    frame.iloc[3, 1] = np.nan
    networks = [random_network(rng, 3, outputs, classes and seed != 1) for _ in range(2)]
    groups = [Group(network, any_weights(network, 2, rng)) for network in networks]
    if seed == 2:
        warps = [Warp(*rng.uniform(0.5, 1, (4, n)), -np.ones(n), np.ones(n)) for n in (3, 1)]
        single = random_network(rng, 3, 1, False)
        groups.append(Group(single, any_weights(single, 2, rng), rng.random((2, outputs)), *warps))
    scaler = None if classes else Scaler.fit(rng.normal(1000, 3, (40, outputs)))
    return FittedNetworks(Encoder.fit(frame), scaler, groups), frame


@pytest.mark.parametrize("seed", range(8))
def test_keras_takes_raw_inputs_to_the_same_raw_targets(seed):
    fitted, frame = random_ensemble(seed)
    assert np.allclose(to_keras(fitted)(frame.to_numpy()), fitted.predict(frame), 1e-7, 2e-4)


def test_saved_forms_predict_the_same(tmp_path):
    fitted, frame = random_ensemble(2)
    again = FittedNetworks.from_dict(json.loads(json.dumps(fitted.to_dict())))
    assert np.array_equal(again.predict(frame), fitted.predict(frame))
    save_keras(fitted, tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras", safe_mode=True)
    assert all(type(step).__module__.startswith("keras.") for step in loaded.operations)
    assert np.allclose(loaded(frame.to_numpy()), fitted.predict(frame), 1e-7, 2e-4)


def test_keras_refuses_text_inputs():
    encoder = Encoder.fit(pd.DataFrame({"site": pd.Categorical(list("aabb"))}))
    network = Network(2, (2,), ("softmax",))
    fitted = FittedNetworks(encoder, None, [Group(network, np.zeros((1, network.size)))])
    with pytest.raises(UserError, match="site"):
        to_keras(fitted)


def test_wrong_shapes_never_reach_the_kernel():
    network = Network(2, (1,), ("linear",))
    with pytest.raises(ValueError, match="3 weights and 2 inputs"):
        kernel.outputs(network, np.zeros((1, 3)), np.zeros((5, 9)))


def test_any_array_of_weights_uses_the_one_compiled_kernel():
    network = Network(2, (1,), ("linear",))
    frozen = np.ones((2, 3), dtype=np.float32)
    frozen.flags.writeable = False
    for weights in (frozen, np.ones((3, 2)).T, np.ones((2, 6), dtype=np.float32)[:, ::2]):
        assert (kernel.outputs(network, weights, np.ones((1, 2))) == 3).all()
    assert len(kernel._outputs.signatures) == 1
