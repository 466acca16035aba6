"""Second-order training, against finite differences, SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge

from evotab.networks import kernel
from evotab.networks.description import Network
from evotab.networks.fitting import train
from evotab.networks.records import Rows
from evotab.networks.settings import Training
from evotab.networks.training import jacobian
from evotab.networks.training.evidence import Estimate, relevance, train_by_evidence
from evotab.networks.training.jacobian import normal_equations
from evotab.networks.training.marquardt import summed_loss

LINE = Network(3, (1,), ("linear",))
LOGISTIC = Network(3, (3,), ("softmax",), loss="cross-entropy")
CURVE = Network(3, (6, 1), ("tanh", "linear"))


def random_rows(network, count, rng):
    outputs = network.outputs
    if network.activations[-1] == "softmax":
        targets = np.eye(outputs)[rng.integers(outputs, size=count)]
    else:
        targets = rng.normal(size=(count, outputs))
    return Rows(rng.normal(size=(count, network.inputs)), targets, rng.uniform(0.2, 2, count))


def curve_rows(count, noise, rng):
    """The third input is useless."""
    x = rng.uniform(-1.7, 1.7, (count, 3))
    y = np.sin(1.5 * x[:, 0]) + 0.4 * x[:, 0] * x[:, 1]
    return Rows(x, (y + noise * rng.normal(size=count))[:, None])


@pytest.mark.parametrize(
    "network",
    [
        Network(3, (4, 2), ("tanh", "linear"), direct=True, loss_weights=(1.0, 3.0)),
        Network(3, (3, 3, 2), ("prelu", "silu", "prelu")),
        Network(3, (4, 3), ("sigmoid", "softmax")),
        Network(3, (4, 3), ("tanh", "softmax"), loss="cross-entropy", loss_weights=(1.0, 2.0, 0.5)),
    ],
)
def test_the_descent_is_minus_half_the_gradient(network):
    rng = np.random.default_rng(0)
    rows, weights = random_rows(network, 30, rng), rng.uniform(-1, 1, network.size)
    loss = summed_loss(network, rows)
    slopes = (approx_fprime(weights, loss, 2e-3) + approx_fprime(weights, loss, -2e-3)) / 2
    _, (descent,) = normal_equations(network, weights[None], [rows])
    np.testing.assert_allclose(descent, -slopes / 2, atol=0.02, rtol=0.02)


def test_the_curvature_of_a_softmax_is_its_hessian_in_any_size_of_block(monkeypatch):
    rng = np.random.default_rng(0)
    rows, weights = random_rows(LOGISTIC, 700, rng), rng.normal(size=LOGISTIC.size)
    chances = softmax(rows.inputs @ weights[:9].reshape(3, 3).T + weights[9:], axis=1)
    expected = sum(
        count * np.kron(np.diag(p) - np.outer(p, p), np.outer(x, x)) / 2
        for x, p, count in zip(rows.inputs, chances, rows.normalised_weights * 700, strict=True)
    )
    for entries in (1, 10**6):
        monkeypatch.setattr(jacobian, "BLOCK_ENTRIES", entries)
        (curvature,), _ = normal_equations(LOGISTIC, weights[None], [rows])
        np.testing.assert_allclose(curvature[:9, :9], expected, atol=1e-3)


@pytest.mark.parametrize("network", [LOGISTIC, Network(3, (4, 2), ("prelu", "linear"), True)])
def test_networks_that_share_a_call_keep_their_own_equations(network, monkeypatch):
    monkeypatch.setattr(jacobian, "BLOCK_ENTRIES", 1)
    rng = np.random.default_rng(0)
    tables = [random_rows(network, count, rng) for count in (40, 600, 257)]
    weights = rng.normal(size=(3, network.size))
    together = normal_equations(network, weights, tables)
    for place, rows in enumerate(tables):
        alone = normal_equations(network, weights[[place]], [rows])
        for shared, own in zip(together, alone, strict=True):
            np.testing.assert_allclose(shared[place], own[0], rtol=1e-4, atol=1e-3)


def test_a_linear_network_ends_at_ridge_regression():
    rng = np.random.default_rng(0)
    rows = random_rows(LINE, 50, rng)
    found = train(LINE, LINE.random_weights(1, rng), rows, Training(penalty=6.0), rng).weights[0]
    ridge = Ridge(alpha=3.0).fit(rows.inputs, rows.targets[:, 0], rows.normalised_weights * 50)
    np.testing.assert_allclose(found, [*ridge.coef_, ridge.intercept_], atol=1e-3)


def test_a_softmax_ends_at_logistic_regression():
    rng = np.random.default_rng(0)
    rows = random_rows(LOGISTIC, 80, rng)
    found = train(LOGISTIC, LOGISTIC.random_weights(1, rng), rows, Training(penalty=2.0), rng)
    peer = LogisticRegression(C=0.5, tol=1e-8)
    peer.fit(rows.inputs, rows.targets.argmax(axis=1), rows.normalised_weights * 80)
    chances = kernel.outputs(LOGISTIC, found.weights, rows.inputs)[0]
    np.testing.assert_allclose(chances, peer.predict_proba(rows.inputs), atol=2e-3)


def test_validation_stops_training_and_keeps_its_best_weights():
    rng = np.random.default_rng(0)
    rows, validation = curve_rows(30, 0.5, rng), curve_rows(30, 0.5, rng)
    masks = CURVE.unit_masks(np.arange(6) < np.array([[6], [4]]))
    found = train(CURVE, CURVE.random_weights(2, rng), rows, Training(), rng, validation, masks)
    assert not found.weights[~masks].any()
    for weights, curve in zip(found.weights, found.validation_losses, strict=True):
        assert np.isfinite(curve).sum() == np.nanargmin(curve) + 1 + 6
        assert kernel.errors(CURVE, weights[None], validation)[0] == pytest.approx(np.nanmin(curve))
    assert np.nanmax(np.diff(found.losses)) < 0


def test_the_evidence_of_one_input_agrees_with_bayesian_ridge():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(200, 1))
    x -= x.mean()
    y = 0.2 * x + rng.normal(size=(200, 1))
    start = Estimate.draw(Network(1, (1,), ("linear",)), rng)
    (estimate,) = train_by_evidence([start], [Rows(x, y)], 60)
    peer = BayesianRidge().fit(x, y[:, 0])
    assert estimate.weights[0] == pytest.approx(peer.coef_[0], rel=0.02)
    assert estimate.noise == pytest.approx(1 / peer.alpha_, rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_the_evidence_finds_the_noise_and_the_useless_input(seed):
    rng = np.random.default_rng(seed)
    rows = curve_rows(200, 0.1, rng)
    (estimate,) = train_by_evidence([Estimate.draw(CURVE, rng)], [rows], 60)
    slopes = relevance(estimate, rows)
    assert estimate.noise**0.5 == pytest.approx(0.1, rel=0.25)
    assert slopes[2] < 0.1 * slopes[1]


def test_robust_training_shrugs_off_slips():
    rng = np.random.default_rng(0)
    rows, clean = curve_rows(200, 0.05, rng), curve_rows(200, 0, rng)
    rows.targets[:3] += 8
    start = Estimate.draw(CURVE, rng)
    (plain,), (robust,) = (train_by_evidence([start], [rows], 45, flag) for flag in (False, True))
    errors = kernel.errors(CURVE, np.array([plain.weights, robust.weights]), clean)
    assert errors[1] < errors[0] / 2
