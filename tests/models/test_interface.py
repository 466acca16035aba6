"""Every family of fitted model, used only through `FittedModel`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.experiments.optimize.question import Question
from evotab.experiments.optimize.suggestions import suggest
from evotab.models.importance import importance, shuffle_inputs
from evotab.models.new_rows import read_inputs
from evotab.models.prediction import output_names, predicted_column, predictions
from evotab.models.responses import response
from evotab.models.saved import open_model
from evotab.reading.cells import read_cells
from evotab.rules.conditions import Limit
from evotab.rules.fuzzy.fitted import FuzzyRule, FuzzyRuleSet

FOLDER = Path(__file__).with_name("format-1")
DESCRIBING = ["band-rules", "class-rules", "clusters"]
CLASSIFYING = ["ensemble-classes", "fuzzy-rules", "rare-fuzzy-rules", "rare-network"]
PREDICTING = [*CLASSIFYING, "ensemble-numbers", "network", "quadratic"]


def opened(name):
    """The saved model, and 60 rows drawn from the ranges of its inputs."""
    model, rng = open_model(FOLDER / f"{name}.model.json"), np.random.default_rng(0)
    if name == "clusters":
        # Its chosen partition has one cluster, which no input could change.
        largest = model.fitted.keeping([model.fitted.clusters.argmax()])
        model = model.model_copy(update={"fitted": largest})
    columns = {
        one.name: rng.choice(one.categories, 60)
        if one.categories
        else rng.uniform(one.low, one.high, 60)
        for one in model.inputs
    }
    return model, pd.DataFrame(columns)


def test_no_frozen_model_is_left_out():
    names = [file.name.removesuffix(".model.json") for file in FOLDER.glob("*.model.json")]
    assert sorted(names) == sorted(PREDICTING + DESCRIBING)


@pytest.mark.parametrize("name", PREDICTING + DESCRIBING)
def test_it_predicts_each_row_alone_as_among_others_and_after_storing(name):
    model, _ = opened(name)
    fitted, inputs = model.fitted, read_inputs(read_cells(FOLDER / "rows.csv"), model.inputs)
    outputs = fitted.predict(inputs)
    assert outputs.ndim == 2 and len(outputs) == len(inputs) and np.isfinite(outputs).all()
    assert fitted.predict(inputs[-1:]) == pytest.approx(outputs[-1:], rel=1e-5)
    assert np.array_equal(fitted.from_dict(fitted.to_dict()).predict(inputs), outputs)
    reordered = inputs.assign(other="text").iloc[:, ::-1]
    assert np.array_equal(fitted.predict(reordered), outputs)
    assert fitted.predicts_targets == (name in PREDICTING)


@pytest.mark.parametrize("name", PREDICTING + DESCRIBING)
def test_a_response_curve_is_the_mean_prediction_with_the_input_set(name):
    model, inputs = opened(name)
    spans = []
    for column in model.inputs:
        grid, means = response(model.fitted, inputs, [column])
        by_hand = model.fitted.predict(inputs.assign(**grid.iloc[-1])).mean(axis=0)
        assert means[-1] == pytest.approx(by_hand)
        spans.append(np.ptp(means, axis=0).max())
    assert max(spans) > 0.01


@pytest.mark.parametrize("name", CLASSIFYING)
def test_the_chosen_class_is_the_one_that_users_get(name):
    model, inputs = opened(name)
    (target,), probabilities = model.targets, model.fitted.predict(inputs)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    chosen = np.take(target.classes, model.fitted.choose(probabilities)).tolist()
    assert chosen == predictions(model, inputs)[predicted_column(target.name)].tolist()


def test_a_class_without_training_rows_is_never_chosen():
    rules = (FuzzyRule((Limit("x", 0, lower=True),), 2, 0.5),)
    fitted = FuzzyRuleSet("y", ("absent", "common", "rare"), rules, 1, priors=(0, 0.99, 0.01))
    assert fitted.choose(fitted.predict(pd.DataFrame({"x": [-1.0, 1.0]}))).tolist() == [1, 2]


@pytest.mark.parametrize("name", DESCRIBING)
def test_the_outputs_of_a_description_mark_what_its_labels_say(name):
    model, inputs = opened(name)
    outputs, labels = model.fitted.predict(inputs), model.fitted.apply(inputs)
    if name == "clusters":
        expected = labels["cluster"].to_numpy()[:, None] == 1 + np.arange(outputs.shape[1])
    else:
        expected = np.array([labels.eq(str(rule)).any(axis=1) for rule in model.fitted.rules]).T
    assert expected.any() and np.array_equal(outputs, expected)


@pytest.mark.parametrize("name", PREDICTING)
def test_an_input_that_it_ignores_has_no_importance_and_another_has_some(name):
    model, inputs = opened(name)
    names, rows = [target.name for target in model.targets], np.arange(len(inputs))
    targets = predictions(model, inputs)[list(map(predicted_column, names))].set_axis(names, axis=1)
    dataset = Dataset(inputs.assign(idle=rows / 2), targets, rows, model.targets[0].classes)
    split, rng = Split(rows[:0], rows, rows[:0]), np.random.default_rng(1)
    shuffled = [shuffle_inputs(model.fitted, dataset, split, 3, rng)]
    *used, idle = (importance(dataset, shuffled, at)[0][0] for at in range(inputs.shape[1] + 1))
    assert idle == 0 < max(used)


@pytest.mark.parametrize("name", PREDICTING)
def test_optimize_does_as_well_as_the_best_known_row(name):
    model, inputs = opened(name)
    question = Question(maximize=[output_names(model)[0]])
    best = suggest([model], inputs, question, np.random.default_rng(0)).table[list(inputs)]
    known = model.fitted.predict(inputs)[:, 0]
    assert model.fitted.predict(best)[0, 0] >= known.max() - 0.02 * np.ptp(known)
