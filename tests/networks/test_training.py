"""The batched trainer, against Keras, a published figure and its own promises."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_moons

from evotab.networks import kernel
from evotab.networks.description import Network
from evotab.networks.export import dense_layers, keras
from evotab.networks.fitting import train
from evotab.networks.records import Rows
from evotab.networks.settings import Training

NETWORK = Network(3, (4, 2), ("tanh", "linear"), loss_weights=(1.0, 3.0))
COUNT = 5


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 3))
    return Rows(x, np.sin(x[:, :2]) + rng.normal(0, 0.3, (rows, 2)))


def starts():
    return NETWORK.random_weights(COUNT, np.random.default_rng(1))


def rngs():
    return [np.random.default_rng(seed) for seed in range(COUNT)]


def test_the_published_losses_of_the_two_class_tutorial():
    x, y = make_moons(200, noise=0.20, random_state=0)
    rows, network = Rows(x, np.eye(2)[y]), Network(2, (3, 2), ("tanh", "softmax"))
    network = replace(network, loss="cross-entropy")
    weights = network.random_weights(1, np.random.RandomState(0)).repeat(2, axis=0)
    # A step of 0.01 on the sum over 200 rows is a step of 2 on their mean.
    recipes = [Training(optimiser="descent", rate=2, penalty=0.01, epochs=n) for n in (1, 1001)]
    ended = train(network, weights, rows, recipes, np.random.default_rng(0)).weights
    penalty = 0.01 / 2 * (ended[:, network.connections] ** 2).sum(axis=1) / 200
    losses = kernel.errors(network, ended, rows) + penalty
    assert losses == pytest.approx([0.432387, 0.068947], abs=1e-6)


def by_keras(optimiser, weights, batches, x):
    inputs = keras.Input((3,))
    model = keras.Model(inputs, dense_layers(NETWORK, weights, inputs))
    weighting = np.float32(NETWORK.loss_weights)
    model.compile(optimiser, lambda y, out: keras.ops.sum(weighting * (y - out) ** 2, axis=-1))
    for rows in batches:
        model.train_on_batch(rows.inputs, rows.targets)
    return model(x)


def test_optimisers_mixed_in_one_batch_equal_those_of_keras():
    peers = {
        "descent": keras.optimizers.SGD(0.01),
        "momentum": keras.optimizers.SGD(0.01, momentum=0.9),
        "adam": keras.optimizers.Adam(0.01, epsilon=1e-8),
        "rmsprop": keras.optimizers.RMSprop(0.01, epsilon=1e-16),
        "adagrad": keras.optimizers.Adagrad(0.01, initial_accumulator_value=0, epsilon=1e-16),
    }
    rows, recipes = table(40), [Training(optimiser=name, epochs=12) for name in peers]
    trained = train(NETWORK, starts(), rows, recipes, rngs())
    ours = kernel.outputs(NETWORK, trained.weights, rows.inputs)
    for peer, weights, outputs in zip(peers.values(), starts(), ours, strict=True):
        assert np.allclose(by_keras(peer, weights, [rows] * 12, rows.inputs), outputs, atol=1e-4)


def test_mini_batches_of_a_padded_table_equal_those_of_keras():
    tables = [table(size) for size in (13, 40, 40, 40, 40)]
    trained = train(
        NETWORK, starts(), tables, Training(optimiser="adam", epochs=3, batch=4), rngs()
    )
    rng, rows = rngs()[0], tables[0]
    orders = [rng.permutation(13) for _ in range(3)]
    batches = [rows[order[at : at + 4]] for order in orders for at in range(0, 13, 4)]
    expected = by_keras(
        keras.optimizers.Adam(0.01, epsilon=1e-8), starts()[0], batches, rows.inputs
    )
    assert np.allclose(
        kernel.outputs(NETWORK, trained.weights, rows.inputs)[0], expected, atol=1e-4
    )
    assert trained.work.tolist() == [3 * 3 * 13, *[3 * 3 * 40] * 4]


def test_a_row_of_weight_two_counts_as_two_rows():
    rows = table(35)
    weighted = replace(rows, weights=np.where(np.arange(35) < 5, 2.0, 1.0))
    tables = [weighted, rows[np.arange(40) % 35], rows, rows, rows]
    recipe = Training(optimiser="descent", epochs=50)
    ended = train(NETWORK, starts()[[0] * COUNT], tables, recipe, rngs()).weights
    assert np.allclose(ended[0], ended[1], atol=1e-6)
    assert not np.allclose(ended[0], ended[2], atol=1e-3)


def test_a_masked_network_trains_as_the_narrower_one():
    masks = NETWORK.unit_masks(np.arange(4) < np.array([2, 4, 1, 3, 4])[:, None])
    recipe, rows = Training(optimiser="adam", epochs=30), table(40)
    ended = train(NETWORK, starts(), rows, recipe, rngs(), masks=masks).weights
    narrow = replace(NETWORK, widths=(2, 2))
    alone = train(narrow, starts()[:1, masks[0]], rows, recipe, rngs()[0]).weights
    assert not ended[~masks].any()
    assert np.allclose(ended[0, masks[0]], alone[0], atol=1e-5)


@pytest.mark.parametrize("stopping", ["early", "checkpoint"])
def test_the_weights_with_the_best_validation_loss_are_kept(stopping):
    recipe = Training(optimiser="adam", rate=0.1, epochs=600, stopping=stopping, patience=10)
    trained = train(NETWORK, starts(), table(12), recipe, rngs(), validation=table(30, seed=1))
    curves = trained.validation_losses
    kept = kernel.errors(NETWORK, trained.weights, table(30, seed=1))
    assert np.allclose(kept, np.nanmin(curves, axis=1), rtol=1e-4)
    ends = np.isfinite(curves).sum(axis=1) - 1
    assert (ends == (np.nanargmin(curves, axis=1) + 10 if stopping == "early" else 600)).all()


def test_training_stops_at_its_goal():
    recipe = Training(optimiser="adam", epochs=2000, goal=1.0)
    for curve in train(NETWORK, starts(), table(40), recipe, rngs()).losses:
        *before, last = curve[np.isfinite(curve)]
        assert last <= 1.0 < min(before)


def test_the_adaptive_rate_follows_the_sign_of_the_change():
    line = Network(1, (1,), ("linear",))
    rows = Rows(np.array([[-1.0], [1.0]]), np.zeros((2, 1)))  # so the loss is w² + b²
    recipe = Training(optimiser="adaptive", rate=1.6, epochs=30, rate_factor=1.25, speed_up_after=2)
    weight, rate, falls, expected = 1.0, 1.6, 0, [1.0]
    while len(expected) <= 30:
        moved = weight - rate * 2 * weight
        falls = falls + 1 if moved**2 < weight**2 else 0
        rate *= {0: 1 / 1.25, 1: 1, 2: 1.25}[falls]
        falls %= 2
        if moved**2 > 1.04 * weight**2:
            expected += [weight**2] * 2  # undone, and the gradient taken again
        else:
            weight = moved
            expected.append(weight**2)
    trained = train(line, np.array([[1.0, 0.0]]), rows, recipe, rngs()[0])
    assert np.allclose(trained.losses[0], expected[:31], rtol=1e-3, atol=0)


def test_a_diverging_network_is_marked_and_harms_no_other():
    calm = Training(optimiser="descent", epochs=200)
    wild = [Training(optimiser="descent", rate=50, epochs=epochs) for epochs in (200, 3)]
    alone = train(NETWORK, starts(), table(40), calm, rngs())
    mixed = train(NETWORK, starts(), table(40), [*wild, calm, calm, calm], rngs())
    assert mixed.diverged.tolist() == [True, True, False, False, False]
    assert np.array_equal(mixed.weights[2:], alone.weights[2:])


def test_threads_change_no_result():
    def run(_):
        recipe = Training(optimiser="adam", epochs=20, batch=8)
        return train(NETWORK, starts(), table(40), recipe, rngs()).weights

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(run, range(4)))
    assert all(np.array_equal(result, run(0)) for result in results)
