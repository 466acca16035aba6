"""The estimators on replicates, on groups and on bounded targets."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from evotab import FuzzyRuleClassifier, NetworkClassifier, NetworkRegressor
from evotab.errors import UserError
from evotab.networks.export import to_keras

CASES, INPUTS = Path(__file__).parents[1] / "cases", list("ABCD")


def regressor(**parameters):
    return NetworkRegressor(effort="quick", random_state=0, **parameters)


def case(name):
    return (pd.read_csv(CASES / f"replicates-{name}{ending}.csv") for ending in ("", "-new"))


@pytest.mark.parametrize("parameters", [{}, {"hidden": 10}])
def test_intervals_from_replicated_noise_hold_new_specimens(parameters):
    table, new = case("noise")
    model = regressor(interval=0.9, **parameters).fit(table[INPUTS], table["Y"])
    assert len(set(model.groups_)) == 40
    assert 0.82 < new["Y"].between(*model.predict_interval(new[INPUTS])).mean() < 0.98


def test_replicates_do_as_well_as_their_means():
    table, new = case("signal")
    means = table.groupby("Sample ID", sort=False).mean()
    scores = [
        regressor().fit(t[INPUTS], t["Y"]).score(new[INPUTS], new["Y"]) for t in (table, means)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.02)


def loaded(count, loads, rng):
    """Four inputs and an error belong to the specimen, and a fifth input to the row."""
    own = np.repeat(np.arange(count), loads)
    x = np.column_stack([rng.normal(size=(count, 4))[own], rng.normal(size=len(own))])
    noise = 2 * rng.normal(size=count)[own] + 0.3 * rng.normal(size=len(own))
    return x, x @ [2, 1, 0, 0, 1.5] + noise, own


def test_a_specimens_own_error_is_not_learnt():
    rng = np.random.default_rng(0)
    (x, y, own), (new, true, _) = loaded(40, 5, rng), loaded(2000, 1, rng)
    model = regressor(interval=0.9).fit(x, y, groups=[f"S{n}" for n in own])
    assert model.score(new, true) > LinearRegression().fit(x, y).score(new, true) - 0.05
    low, high = model.predict_interval(new)
    assert 0.82 < np.mean((low <= true) & (true <= high)) < 0.98


def test_a_class_of_the_specimen_is_not_overtrusted():
    rng = np.random.default_rng(0)
    (x, _, own), new = loaded(40, 5, rng), loaded(500, 1, rng)[0]
    model = NetworkClassifier(effort="quick", random_state=0).fit(x, own % 2, groups=own)
    assert model.predict_proba(new).max(axis=1).mean() < 0.7


@pytest.mark.parametrize(
    ("groups", "message"), [([1, 2], "each of the 10"), ([None] * 10, "blank")]
)
def test_bad_groups_are_refused(groups, message):
    with pytest.raises(UserError, match=message):
        regressor().fit(np.eye(10), np.arange(10), groups)


@pytest.mark.parametrize("parameters", [{}, {"hidden": ()}])
def test_predictions_intervals_and_keras_keep_to_the_bounds(parameters):
    rng = np.random.default_rng(0)
    x, far = rng.uniform(-4, 4, (120, 1)), np.linspace(-9, 9, 50)[:, None]
    y = pd.DataFrame(
        {"Yield (%)": 100 / (1 + np.exp(rng.normal(-1.5 * x[:, 0], 0.5))), "T": x[:, 0]}
    )
    model = regressor(interval=0.9, **parameters).fit(x, y)
    assert model.bounds_ == [(0, 100), (None, None)]
    low, high = model.predict_interval(far)
    assert (low[:, 0].min(), high[:, 0].max()) == (0, 100)
    assert (low <= model.predict(far)).all() and (model.predict(far) <= high).all()
    np.testing.assert_allclose(to_keras(model.networks_)(far), model.predict(far), atol=0.01)


def test_bounds_can_be_set_or_lifted():
    x = np.linspace(0, 3, 50)[:, None]

    def predicted(bounds):
        return regressor(hidden=(), bounds=bounds).fit(x, x[:, 0] ** 4).predict(x)

    assert predicted(None).min() < predicted("auto").min() == 0
    assert predicted((-1, 80)).min() == -1
    for bad in ("none", (1, 2, 3), (5, 1), (0, 1)):
        with pytest.raises(UserError, match="`bounds`"):
            predicted(bad)


def test_naming_levenberg_marquardt_gives_one_network():
    x, y, _ = loaded(30, 1, np.random.default_rng(0))
    models = [
        NetworkRegressor(train="levenberg-marquardt", random_state=seed).fit(x, y)
        for seed in (0, np.int64(0))
    ]
    assert [len(group.weights) for group in models[0].networks_.groups] == [1]
    np.testing.assert_array_equal(*(model.predict(x) for model in models))


def test_fuzzy_rules_count_a_specimen_once():
    table = next(case("signal"))
    table["Y"] = table.groupby("Sample ID")["Y"].transform("mean") > table["Y"].median()
    rules = [
        FuzzyRuleClassifier(random_state=0).fit(t[INPUTS], t["Y"], t["Sample ID"]).rules_["rule"]
        for t in (table, table.drop_duplicates("Sample ID"))
    ]
    assert rules[0].tolist() == rules[1].tolist()


def test_rounding_dust_in_a_constant_input_is_not_magnified():
    x, y, _ = loaded(60, 1, np.random.default_rng(0))
    x[:, 3] = 100 + x[:, 3] * 3e-14
    model = regressor().fit(x, y)
    assert np.abs(model.predict(x - [0, 0, 0, 0.1, 0]) - model.predict(x)).max() < 0.1 * y.std()
