"""The networks as scikit-learn estimators."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from evotab import NetworkClassifier, NetworkRegressor
from evotab.errors import UserError
from evotab.networks.ensemble.settings import EnsembleSettings
from evotab.networks.settings import Training
from evotab.search.settings import GA

TINY = EnsembleSettings(folds=2, steps=6, units=64)
IRIS = load_iris(return_X_y=True)


@pytest.mark.parametrize("kind", [NetworkRegressor, NetworkClassifier])
def test_scikit_learns_checks(kind):
    results = check_estimator(kind(effort=TINY), on_skip=None, on_fail=None)
    assert not [
        (one["check_name"], one["exception"]) for one in results if one["status"] == "failed"
    ]


def test_text_blanks_unseen_categories_and_two_targets():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"depth": rng.normal(size=150), "tool": rng.choice(["a", "b"], 150)})
    y = pd.DataFrame({"u": frame.depth + 3 * (frame.tool == "a"), "v": 1000 - 50 * frame.depth})
    frame.loc[:1, "depth"], frame.loc[2, "tool"] = np.nan, None
    model = NetworkRegressor(effort="quick", random_state=0).fit(frame, y)
    new = pd.DataFrame({"depth": [1.0, 0.0, np.nan], "tool": ["a", "b", "c"]})
    predicted = model.predict(new)
    assert (np.abs(predicted[:2] - [[4, 950], [0, 1000]]) < [0.3, 10]).all()
    assert np.isfinite(predicted).all()


def test_a_search_alone_counts_its_evaluations_and_needs_no_tensorflow():
    script = """
import sys
from sklearn.datasets import load_iris
from evotab import NetworkClassifier
X, y = load_iris(return_X_y=True)
model = NetworkClassifier(
    hidden=(10,), search="pso", population=50, generations=100, train=None, random_state=0
).fit(X, y)
assert model.n_evaluations_ == 5000 and model.score(X, y) > 0.9
assert "tensorflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_papers_recipe():
    model = NetworkClassifier(
        4,
        search=GA(population=10, bits=8),
        generations=7,
        train=Training(epochs=30),
        options={"activation": "sigmoid", "loss": "mse"},
        random_state=0,
    ).fit(*IRIS)
    network = model.networks_.groups[0].network
    assert (network.widths, network.activations[0], network.loss) == ((4, 3), "sigmoid", "mse")
    assert model.n_evaluations_ == 70 and model.score(*IRIS) > 0.9


def test_a_grid_search_over_a_pipeline_prefers_a_hidden_layer_for_a_curve():
    x = np.random.default_rng(0).uniform(-2, 2, (90, 1))
    pipeline = make_pipeline(StandardScaler(), NetworkRegressor(random_state=0))
    grid = GridSearchCV(pipeline, {"networkregressor__hidden": [(), (4,)]}, cv=3)
    assert grid.fit(x, x[:, 0] ** 2).best_params_ == {"networkregressor__hidden": (4,)}


def test_intervals_cover_new_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2400, 2))
    y = x[:, 0] + rng.normal(size=2400)
    model = NetworkRegressor(effort=TINY, interval=0.9, random_state=0).fit(x[:400], y[:400])
    low, high = model.predict_interval(x[400:])
    assert 0.87 < np.mean((low < y[400:]) & (y[400:] < high)) < 0.94
    with pytest.raises(UserError, match="interval=0.9"):  # noqa: RUF043
        model.set_params(interval=None).fit(x[:20], y[:20]).predict_interval(x)


@pytest.mark.parametrize("options", [{"effort": TINY}, {"hidden": 2}])
def test_a_rare_class_is_neither_ignored_nor_overstated(options):
    rng = np.random.default_rng(0)
    rare = np.arange(22_400) % 200 == 0
    x, y = rng.normal(size=(len(rare), 2)) + 1.6 * rare[:, None], np.where(rare, "fault", "fine")
    model = NetworkClassifier(random_state=0, **options).fit(x[:2400], y[:2400])
    assert balanced_accuracy_score(y[2400:], model.predict(x[2400:])) > 0.75
    assert model.predict_proba(x[2400:])[:, 0].mean() == pytest.approx(1 / 200, rel=0.4)


@pytest.mark.parametrize(
    ("counts", "balanced"), [((100, 10), False), ((101, 10), True), ((100, 90, 2), False)]
)
def test_classes_are_balanced_only_where_one_swamps_all_the_rest(counts, balanced):
    y = np.repeat(np.arange(len(counts)), counts)
    model = NetworkClassifier(search="pso", generations=2, train=None).fit(y[:, None], y)
    assert model.balanced_ is balanced


@pytest.mark.parametrize("interval", [90, "0.9", True])
def test_a_bad_interval_is_refused_before_any_fit(interval):
    model = NetworkRegressor(interval=interval)
    with pytest.raises(UserError, match="between 0 and 1"):
        model.fit(*IRIS)
    assert not hasattr(model, "networks_")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effort": "quik"}, 'Did you mean "quick"'),
        ({"search": "swarm"}, "pso"),
        ({"search": 3}, "search"),
        ({"population": 10}, "need `search"),
        ({"train": None}, "give `search`, `train` or both"),
        ({"hidden": (0,)}, "hidden"),
        ({"balanced": "yes"}, "balanced"),
    ],
)
def test_bad_parameters_are_explained(options, message):
    with pytest.raises(UserError, match=message):
        NetworkClassifier(**options).fit(*IRIS)


@pytest.mark.parametrize("estimator", [NetworkClassifier, NetworkRegressor])
def test_inputs_and_targets_of_different_lengths_are_refused(estimator):
    with pytest.raises(UserError, match="X has 6 rows and y has 4"):
        estimator().fit(np.eye(6), [0, 1, 0, 1])
