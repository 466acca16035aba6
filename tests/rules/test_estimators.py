import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from evotab import FuzzyRuleClassifier, RuleMiner
from evotab.errors import UserError

pytestmark = pytest.mark.filterwarnings("ignore:No rule recognises")
QUICK = [
    RuleMiner(options={"generations": 2, "sweeps": 50}, random_state=0),
    FuzzyRuleClassifier(options={"rounds": 2}, random_state=0),
]
each_estimator = pytest.mark.parametrize("estimator", QUICK, ids=["crisp", "fuzzy"])


@each_estimator
def test_scikit_learns_conventions(estimator):
    outcomes = check_estimator(estimator, on_skip=None, on_fail=None)
    assert [one["check_name"] for one in outcomes if one["status"] == "failed"] == []


@each_estimator
def test_a_pipeline_in_a_grid_search(estimator):
    X, y = load_iris(return_X_y=True)
    order = np.random.default_rng(0).permutation(150)
    pipeline = make_pipeline(StandardScaler(), estimator)
    grid = {f"{pipeline.steps[-1][0]}__max_conditions": [1, 3]}
    assert GridSearchCV(pipeline, grid, cv=3).fit(X[order], y[order]).best_score_ > 0.85


@each_estimator
def test_rules_are_found_beyond_a_hundred_inputs(estimator):
    X = np.random.default_rng(0).normal(size=(120, 600))
    model = clone(estimator).fit(X, X[:, 555] > 0.3)
    assert model.rules_["rule"].str.contains("x555").any()
    assert "200 of 600 inputs" in model.notes_[0]


@each_estimator
def test_a_seed_fixes_the_rules(estimator):
    X, y = load_iris(return_X_y=True)
    pd.testing.assert_frame_equal(*(clone(estimator).fit(X, y).rules_ for _ in range(2)))


@pytest.mark.parametrize(
    "estimator",
    [
        *QUICK,
        RuleMiner(method="nsga2-rules", options={"generations": 2}),
        RuleMiner(method="ga-rules", options={"generations": 2}),
        FuzzyRuleClassifier(method="fuzzy-selection", options={"generations": 2}),
    ],
)
@pytest.mark.parametrize("value", [1.0, np.nan, "same"])
def test_inputs_that_say_nothing_give_the_commonest_class(estimator, value):
    X, y = pd.DataFrame({"a": [value] * 30}), ["few"] * 10 + ["many"] * 20
    assert set(clone(estimator).fit(X, y).apply(X)["class"]) == {"many"}


@each_estimator
def test_text_where_numbers_were_learnt_is_refused_by_name(estimator):
    model = clone(estimator).fit(pd.DataFrame({"dose": np.arange(30.0)}), np.arange(30) > 14)
    with pytest.raises(UserError, match='"dose" holds text'):
        model.apply(pd.DataFrame({"dose": ["a lot"]}))


@pytest.mark.parametrize("estimator", [RuleMiner, FuzzyRuleClassifier])
@pytest.mark.parametrize("dtype", ["boolean", object])
def test_labels_keep_their_type_whatever_holds_them(estimator, dtype):
    X = np.arange(40.0)[:, None]
    model = estimator(random_state=0).fit(X, pd.Series(X[:, 0] > 19, name="late").astype(dtype))
    assert model.classes_.dtype == bool
    assert model.rules_["rule"].str.contains("late is (?:True|False)").all()


@pytest.mark.parametrize(
    ("model", "y", "said"),
    [
        (RuleMiner(), [1, "a"], "mixes kinds"),
        (FuzzyRuleClassifier(), [1.5, "a"], "mixes kinds"),
        (RuleMiner(["a", "b"]), ["a", "b"], "is one class"),
        (RuleMiner(options=3), ["a", "b"], "dict of settings"),
        (RuleMiner(method=["ga-rules"]), ["a", "b"], "has no method"),
        (FuzzyRuleClassifier(balanced="no"), ["a", "b"], "True or False"),
    ],
)
def test_arguments_of_the_wrong_kind_are_named(model, y, said):
    with pytest.raises(UserError, match=said):
        model.fit(np.arange(20.0)[:, None], pd.Series(y * 10))
