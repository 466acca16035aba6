"""The whole ensemble, on tables of every shape."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.datasets import make_blobs
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.networks.ensemble import fit, folds
from evotab.networks.ensemble.fit import ensemble_notes, fit_ensemble
from evotab.networks.ensemble.settings import QUICK, EnsembleSettings
from evotab.networks.export import to_keras
from evotab.networks.fitted import FittedNetworks

TINY = EnsembleSettings(folds=3, steps=12, units=128)


def table(x, y):
    classes = sorted(set(y.astype(str).tolist())) if y.dtype.kind == "i" else []
    targets = pd.DataFrame(y.astype(str) if classes else y)
    return Dataset(pd.DataFrame(x).add_prefix("x"), targets, np.arange(len(y)), classes)


def fitted(dataset, rows, settings=TINY):
    every = np.arange(len(dataset))
    split = Split(every[:rows], every[rows:], every[:0])
    return fit_ensemble(dataset, split, settings, np.random.default_rng(0))


def formula(count):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.lognormal(0, 0.6, count), rng.uniform(size=(count, 2))])
    return x, np.sqrt(x[:, 0]) * np.exp(3 * x[:, 1]) * rng.lognormal(0, 0.03, count)


def test_it_beats_a_forest_on_a_skewed_formula():
    x, y = formula(600)
    dataset = table(x, y)
    ours = fitted(dataset, 100, QUICK).predict(dataset.inputs[100:])[:, 0]
    forest = RandomForestRegressor(random_state=0).fit(x[:100], y[:100]).predict(x[100:])
    assert np.std(ours - y[100:]) < 0.6 * np.std(forest - y[100:])


def test_rows_outside_training_play_no_part():
    x, y = formula(80)
    spoilt_x, spoilt_y = x.copy(), y.copy()
    spoilt_x[60:], spoilt_y[60:] = 1e6, -1e6
    assert fitted(table(x, y), 60).to_dict() == fitted(table(spoilt_x, spoilt_y), 60).to_dict()


@pytest.mark.parametrize("classes", [False, True])
def test_json_and_keras_predict_the_same(classes):
    x, y = formula(120)
    dataset = table(x, np.digitize(y, [3, 8]) if classes else np.column_stack([y, x[:, 2]]))
    model = fitted(dataset, 80)
    predicted = model.predict(dataset.inputs)
    stored = FittedNetworks.from_dict(json.loads(json.dumps(model.to_dict())))
    np.testing.assert_array_equal(stored.predict(dataset.inputs), predicted)
    np.testing.assert_allclose(to_keras(model)(x), predicted, rtol=1e-3, atol=1e-4)
    if not classes:
        assert r2_score(dataset.y, predicted, multioutput="raw_values").min() > 0.95


def test_balanced_classes_get_their_true_probabilities_in_every_form():
    rng = np.random.default_rng(0)
    y = (rng.random(4000) < 0.05).astype(int)
    x = rng.normal(size=(4000, 2)) + np.outer(y, [1.5, 0])
    dataset = replace(table(x, y), balanced=True)
    model = fitted(dataset, 2000)
    predicted = model.predict(dataset.inputs)
    evidence = 1.5 * x[:, 0] - 1.5**2 / 2
    assert np.abs(predicted[:, 1] - expit(evidence + logit(0.05))).mean() < 0.015
    assert np.mean(model.choose(predicted) == (evidence > 0)) > 0.93
    stored = FittedNetworks.from_dict(json.loads(json.dumps(model.to_dict())))
    np.testing.assert_array_equal(stored.predict(dataset.inputs), predicted)
    np.testing.assert_allclose(to_keras(model)(x), predicted, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("rows", [2, 3, 16])
@pytest.mark.parametrize("flaw", ["constant inputs", "constant target", "huge units", "lone class"])
def test_degenerate_tables_give_sound_predictions(rows, flaw):
    x, y = formula(rows)
    x, y = {
        "constant inputs": (np.ones_like(x), y),
        "constant target": (x, np.full(rows, 7.0)),
        "huge units": (x * 1e150, y * 1e-150),
        "lone class": (x, (np.arange(rows) == 0).astype(int)),
    }[flaw]
    dataset = table(x, y)
    predicted = fitted(dataset, rows).predict(dataset.inputs)
    margin = np.ptp(y) + 1e-3 * y.max()
    assert y.min() - margin <= predicted.min() <= predicted.max() <= y.max() + margin


def test_a_few_useful_inputs_are_found_among_thousands():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 2000))
    dataset = table(x, 3 * x[:, 5] - 2 * x[:, 1999] + 0.5 * rng.normal(size=300))
    predicted = fitted(dataset, 100).predict(dataset.inputs[100:])
    assert r2_score(dataset.y[100:], predicted) > 0.9


def test_many_classes():
    dataset = table(*make_blobs(1000, 8, centers=100, random_state=0))
    predicted = fitted(dataset, 700, QUICK).predict(dataset.inputs[700:])
    assert np.mean(predicted.argmax(axis=1) == dataset.y[700:]) > 0.9


def test_a_large_table_is_sampled_says_so_and_gains_a_larger_network(monkeypatch):
    monkeypatch.setattr(folds, "MOST_ROWS", 3000)
    monkeypatch.setattr(fit, "LEAST_WEIGHT", 0)
    dataset = table(*formula(4000))
    model = fitted(dataset, 3500)
    assert r2_score(dataset.y[3500:], model.predict(dataset.inputs[3500:])) > 0.99
    assert max(group.network.size for group in model.groups) > 5000
    assert "3,000" in ensemble_notes(dataset, 3500)[0]
    assert not ensemble_notes(dataset, 3000)


def test_a_small_table_with_no_noise_is_fitted_closely():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3))
    dataset = table(x, np.tanh(x @ rng.normal(0, 0.6, (3, 4)) + 0.3) @ rng.normal(size=4))
    predicted = fitted(dataset, 70, EnsembleSettings(folds=3)).predict(dataset.inputs[70:])
    assert r2_score(dataset.y[70:], predicted) > 0.999
