"""What all five estimators make of columns that change type, NumPy's values and absurd inputs."""

import numpy as np
import pandas as pd
import pytest

from evotab import (
    FuzzyRuleClassifier,
    NetworkClassifier,
    NetworkRegressor,
    ParetoClustering,
    RuleMiner,
)
from evotab.errors import UserError

QUICK = {
    NetworkRegressor: {"hidden": 4},
    NetworkClassifier: {"hidden": (4, 3)},
    FuzzyRuleClassifier: {"max_rules": 4, "one_sided": True, "options": {"rounds": 3}},
    RuleMiner: {"target_class": 1, "max_conditions": 2, "options": {"generations": 3}},
    ParetoClustering: {"max_clusters": 4, "population": 6, "generations": 3},
}
each_estimator = pytest.mark.parametrize("estimator", QUICK)
FLAGS = pd.Series([True, False] * 30)
DAYS = pd.Series(pd.to_datetime(["2024-03-01", "2020-01-02"] * 30))


def table(column):
    return pd.DataFrame({"x": FLAGS * 0.1 + np.linspace(0, 1, 60), "key": column})


def fit(estimator, X, **given):
    return estimator(**{"random_state": 0} | QUICK[estimator] | given).fit(X, FLAGS.astype(int))


def answers(model, X):
    if isinstance(model, RuleMiner):
        return model.apply(X)["rule"].fillna("").to_numpy()
    return getattr(model, "predict_proba", model.predict)(X)


@each_estimator
@pytest.mark.parametrize(
    "spellings",
    [
        [FLAGS.astype("category"), FLAGS, FLAGS.astype("boolean"), 1 * FLAGS, FLAGS.astype(str)],
        [FLAGS, FLAGS.astype("category"), FLAGS.astype(object), FLAGS.astype(str), 1.0 * FLAGS],
        [FLAGS.map({True: "07", False: "2.50"}), FLAGS.map({True: 7, False: 2.5})],
        [DAYS, DAYS.dt.date, DAYS.astype(str), DAYS.astype("category"), DAYS.dt.tz_localize("UTC")],
    ],
    ids=["category", "bool", "text", "dates"],
)
def test_the_type_in_fit_decides_how_a_column_is_read(estimator, spellings):
    model = fit(estimator, table(spellings[0]))
    for column in spellings[1:]:
        assert np.array_equal(answers(model, table(column)), answers(model, table(spellings[0])))
    blanks = [answers(model, table(pd.Series([blank] * 60))) for blank in (None, np.nan, pd.NaT)]
    assert np.array_equal(blanks[0], blanks[1]) and np.array_equal(blanks[0], blanks[2])


@each_estimator
@pytest.mark.parametrize(
    ("fitted", "given"),
    [
        (FLAGS, FLAGS.map({True: "1", False: "no"})),
        (FLAGS.map({True: "yes", False: "no"}), FLAGS),
        (FLAGS, DAYS),
        (DAYS, 1 * FLAGS),
        (DAYS, DAYS.dt.strftime("%d/%m/%Y")),
        (DAYS.astype(str), DAYS),
        (DAYS - DAYS[1], DAYS),
    ],
)
def test_a_column_that_cannot_be_read_as_in_fit_is_refused(estimator, fitted, given):
    with pytest.raises(UserError, match=r'Column "key" holds .* but held \w+ in training'):
        answers(fit(estimator, table(fitted)), table(given))


@each_estimator
def test_numpy_parameters_equal_pythons_own(estimator):
    def as_numpy(value):
        if isinstance(value, dict):
            return {name: as_numpy(part) for name, part in value.items()}
        return np.array(value)[()]

    X = table(np.cos(np.arange(60)))
    model = fit(estimator, X, **as_numpy(QUICK[estimator] | {"random_state": 0}))
    assert np.array_equal(answers(model, X), answers(fit(estimator, X), X))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("estimator", "given"),
    [
        *((estimator, {}) for estimator in QUICK if estimator is not RuleMiner),
        (NetworkRegressor, {"hidden": None, "effort": "quick"}),
        (NetworkClassifier, {"hidden": None, "effort": "quick"}),
        (NetworkRegressor, {"options": {"activation": "relu", "direct": True}}),
    ],
)
def test_an_absurd_input_gets_a_finite_prediction(estimator, given):
    model = fit(estimator, table(1e-9 * np.cos(np.arange(60))), **given)
    absurd = pd.DataFrame({"x": [1e40, -1e300, 0.5, 1e308], "key": [0, 1e300, -1e40, 1e308]})
    assert np.isfinite(answers(model, absurd)).all()


@each_estimator
def test_all_take_options_and_name_a_mistake_in_them(estimator):
    with pytest.raises(UserError, match='no setting "colour"'):
        fit(estimator, table(FLAGS), options={"colour": 1})
    with pytest.raises(UserError, match="dict of settings"):
        fit(estimator, table(FLAGS), options=3)


def test_options_ask_for_one_network():
    model = fit(NetworkRegressor, table(FLAGS), hidden=None, options={"activation": "elu"})
    assert [group.network.activations for group in model.networks_.groups] == [("elu", "linear")]


@each_estimator
def test_a_seed_means_the_same_to_all_and_is_0_by_default(estimator):
    def first_draw(**given):
        return estimator(**given)._generator().random()

    assert first_draw() == np.random.default_rng(0).random()
    assert first_draw(random_state=7) == first_draw(random_state=np.random.default_rng(7))
    assert first_draw(random_state=None) != first_draw(random_state=None)
    legacy = [first_draw(random_state=np.random.RandomState(seed)) for seed in (1, 1, 2)]
    assert legacy[0] == legacy[1] != legacy[2]
