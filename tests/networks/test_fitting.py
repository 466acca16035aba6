"""Whole fits, the faults that users of other tools report, and the bounds on cost."""

import gc
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from evotab.data.dataset import Dataset
from evotab.data.splits import inner_split
from evotab.errors import UserError
from evotab.networks import budget, kernel
from evotab.networks.equal_work import control_of, spend
from evotab.networks.fitting import Batch, fit, start
from evotab.networks.paths import descent_path, loss_surface
from evotab.networks.problem import TrainingProblem, describe
from evotab.networks.settings import NetworkMethod, Training

SEARCHES = [
    {"kind": "ga", "population": 12, "generations": 15},
    {"kind": "ga", "population": 12, "generations": 15, "bits": 10, "selection": "roulette"},
    {"kind": "pso", "population": 12, "generations": 15, "chaotic_start": True},
]
ADAM = {"optimiser": "adam", "epochs": 50}


def rng(seed=0):
    return np.random.default_rng(seed)


def method(**settings):
    return NetworkMethod(**{"name": "net", "hidden": 3, **settings})


def numbers(rows=80, inputs=2, outputs=1, offset=0.0, scale=1.0):
    x = rng().uniform(-1, 1, (rows, inputs))
    y = np.sin(2 * x[:, :1] + np.arange(outputs)) + rng(1).normal(0, 0.03, (rows, outputs))
    frames = pd.DataFrame(x).add_prefix("x"), pd.DataFrame(offset + scale * y).add_prefix("y")
    dataset = Dataset(*frames, np.arange(rows))
    return dataset, inner_split(dataset, dataset.rows, rng())


def r2(fitted, dataset):
    return 1 - np.mean((fitted.predict(dataset.inputs) - dataset.y) ** 2) / dataset.y.var()


def test_the_branched_network_has_148_parameters_and_separate_branches():
    branched = method(hidden=4, branches=(4, 8, 6), activation="prelu", output_activation="prelu")
    network = describe(branched, 2, 3, classes=False)
    assert network.parameters == 148
    weights = network.expand(rng().uniform(0.1, 1, (1, 148))).repeat(2, axis=0)
    weights[1, network.layers[1].biases][4:12] += 1
    before, after = kernel.outputs(network, weights, np.ones((1, 2)))[:, 0]
    assert (before != after).tolist() == [False, True, False]


@pytest.mark.parametrize("search", SEARCHES)
def test_a_search_returns_the_best_it_saw_and_its_curve_is_the_error(search):
    problem = TrainingProblem.pose(method(search=search, bound=0.5), *numbers())
    found, rows = start(problem, rng()), problem.rows(problem.fitting)
    outputs = kernel.outputs(problem.network, found.weights[None], rows.inputs)[0]
    assert np.mean((outputs - rows.targets) ** 2) == pytest.approx(found.best_curve.min(), 1e-4)
    assert (np.diff(found.best_curve) <= 0).all()
    assert found.best_curve[-1] < found.best_curve[0] < found.mean_curve[0]
    assert np.abs(found.weights).max() <= 0.5
    assert (found.evaluations, found.work) == (180, 180 * len(rows))


def test_a_search_stops_at_its_error_goal():
    problem = TrainingProblem.pose(method(search={"kind": "pso", "goal": 0.2}), *numbers())
    found = start(problem, rng())
    assert found.best_curve[-1] <= 0.2 < found.best_curve[-2]
    assert found.evaluations == 50 * len(found.best_curve) < 5000


def test_fitness_after_some_epochs_is_that_of_the_trained_individual():
    search = {"kind": "ga", "population": 4, "generations": 3}
    problem = TrainingProblem.pose(method(search=search, fitness_epochs=5, train=ADAM), *numbers())
    found, batch = start(problem, rng()), Batch.of([problem])
    losses = batch.train(found.weights[None], [rng()]).losses[0]
    assert losses[5] == pytest.approx(found.best_curve[-1], 1e-4)
    assert found.work == 12 * len(batch.rows[0]) * (5 * 3 + 1)


def test_individuals_that_diverge_do_not_poison_the_population():
    wild = {"optimiser": "descent", "rate": 0.15}
    chosen = method(activation="linear", search=SEARCHES[0], bound=2, fitness_epochs=20, train=wild)
    problem = TrainingProblem.pose(chosen, *numbers())
    sample = rng().uniform(-2, 2, (12, problem.network.size))
    assert 0 < Batch.of([problem] * 12).train(sample, [rng()] * 12).diverged.sum() < 12
    found = start(problem, rng())
    assert np.isfinite(found.weights).all() and found.best_curve[-1] < 0.2


def test_a_fit_that_diverges_says_so():
    with pytest.raises(UserError, match="diverged"):
        fit(method(train={"optimiser": "descent", "rate": 100}), *numbers(), rng())


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(("inputs", "outputs"), [(1, 1), (1, 3), (4, 1)])
def test_one_input_or_one_output(search, inputs, outputs):
    dataset, split = numbers(inputs=inputs, outputs=outputs)
    fitted, _ = fit(method(search=search), dataset, split, rng())
    assert r2(fitted, dataset) > 0.95


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (-5e4, 1e3), (0, 1e-9)])
@pytest.mark.parametrize("last", [None, "sigmoid", "prelu"])
def test_targets_of_any_size_are_learnt(offset, scale, last):
    dataset, split = numbers(offset=offset, scale=scale)
    chosen = method(output_activation=last, search=SEARCHES[0])
    assert r2(fit(chosen, dataset, split, rng())[0], dataset) > 0.95


def test_a_seed_fixes_the_result_and_no_file_is_left(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, again, other = (
        fit(method(search=SEARCHES[2]), *numbers(), rng(seed))[0].to_dict() for seed in (1, 1, 2)
    )
    assert first == again != other
    assert not list(tmp_path.iterdir())


def test_memory_does_not_grow_with_calls_to_predict():
    dataset, split = numbers()
    fitted, _ = fit(method(search=SEARCHES[0], train=None), dataset, split, rng())
    tracemalloc.start()
    held = []
    for _ in range(3):
        for rows in range(1, 80):
            # A new frame, since pandas keeps up to 500 dead references to each one's views.
            fitted.predict(pd.DataFrame(np.ones((rows, 2)), columns=["x0", "x1"]))
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[2] - held[1] < 30_000


def test_loss_weights_favour_their_output():
    dataset, split = numbers(outputs=3)

    def errors(weights):
        fitted, _ = fit(method(hidden=1, loss_weights=weights), dataset, split, rng())
        return np.mean((fitted.predict(dataset.inputs) - dataset.y) ** 2, axis=0)

    first, last = errors((100, 1, 1)), errors((1, 1, 100))
    assert first[0] < last[0] and last[2] < first[2]


@pytest.mark.parametrize(
    "training", [{}, {"optimiser": "descent", "rate": 0.001, "patience": 9999}]
)
def test_the_control_spends_its_budget_and_does_no_worse_than_one_plain_run(training):
    chosen = method(search=SEARCHES[0], train=training)
    batch = Batch.of([TrainingProblem.pose(control_of(chosen), *numbers())] * 3)
    budgets = np.array([4e5, 4e5, 8e5])
    control = spend(batch, budgets, rng().spawn(3))
    assert np.allclose(control.work, budgets, rtol=0.15)
    rngs = rng().spawn(3)
    plain = batch.train(np.vstack([batch.network.random_weights(1, one) for one in rngs]), rngs)
    reached = kernel.errors(batch.network, control.weights, batch.validation[0])
    assert np.allclose(reached, control.at_kept(control.validation_losses), rtol=1e-3)
    assert (reached <= plain.at_kept(plain.validation_losses) * 1.001).all()
    assert reached.mean() < plain.at_kept(plain.validation_losses).mean()


def test_a_path_is_that_of_plain_descent_and_lies_on_its_surface():
    training = {"optimiser": "descent", "rate": 0.1, "stopping": "none"}
    problem = TrainingProblem.pose(
        method(hidden=(), path_steps=6, train=training), *numbers(inputs=1)
    )
    path, rows = descent_path(problem, rng()), problem.rows(problem.fitting)
    design = np.c_[rows.inputs, np.ones(len(rows))]
    gradients = 2 * (path @ design.T - rows.targets.T) @ design / len(rows)
    assert np.allclose(path[1:], (path - 0.1 * gradients)[:-1], atol=1e-5)
    surface = loss_surface(problem, [path])
    across, up = surface.paths[0][-1]
    nearest = surface.losses[abs(surface.up - up).argmin(), abs(surface.across - across).argmin()]
    assert nearest == pytest.approx(kernel.errors(problem.network, path[-1:], rows)[0], rel=0.1)


@pytest.mark.parametrize(
    ("rows", "inputs", "outputs", "optimiser", "note"),
    [
        (1000, 10, 1, "levenberg-marquardt", ""),
        (1_000_000, 10, 1, "levenberg-marquardt", "sample"),
        (100, 2000, 1, "adam", "Adam"),
        (5000, 10, 200, "adam", "Adam"),
    ],
)
def test_a_large_problem_gets_a_cheaper_recipe_and_a_note(rows, inputs, outputs, optimiser, note):
    network = describe(method(hidden=10), inputs, outputs, classes=outputs > 1)
    recipe = budget.affordable(Training(), network, rows)
    assert recipe.training.optimiser == optimiser
    assert note in " ".join(recipe.notes) and bool(note) == bool(recipe.notes)


def test_a_sample_of_skewed_classes_keeps_the_rare_one():
    labels = pd.DataFrame({"y": np.where(np.arange(5000) < 10, "rare", "usual")})
    inputs = pd.DataFrame({"x": rng().normal(size=5000)})
    dataset = Dataset(inputs, labels, np.arange(5000), ["rare", "usual"], balanced=True)
    problem = TrainingProblem.pose(method(), dataset, inner_split(dataset, dataset.rows, rng()))
    rows = problem.rows(np.arange(5000), 200)
    assert rows.targets.sum(axis=0).tolist() == [10, 190]
    assert rows.normalised_weights @ rows.targets == pytest.approx([0.5, 0.5])


def test_only_what_the_search_uses_is_handed_to_it():
    def searched(**settings):
        return method(search=SEARCHES[0], **settings).for_search()

    assert searched() == searched(label="Other", train=ADAM | {"rate": 0.5}, equal_work=False)
    assert searched() != searched(train={"stopping": "none"}) != searched(train=None)
    assert searched(fitness_epochs=1) != searched(fitness_epochs=1, train=ADAM)


@pytest.mark.parametrize(
    "settings",
    [
        {"name": "ga-equal-work"},
        {"train": None},
        {"train": {"rate": 0.5}},
        {"fitness_epochs": 1},
        {"input_range": (1, 0)},
    ],
)
def test_settings_that_would_be_ignored_or_meaningless_are_refused(settings):
    with pytest.raises(ValidationError):
        method(**settings)


@pytest.mark.parametrize(
    "settings", [{"branches": (2, 2)}, {"loss_weights": (1, 1)}, {"loss": "cross-entropy"}]
)
def test_settings_that_do_not_suit_the_table_are_named(settings):
    with pytest.raises(UserError, match=next(iter(settings))):
        TrainingProblem.pose(method(**settings), *numbers())
