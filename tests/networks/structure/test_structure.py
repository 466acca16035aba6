from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.errors import UserError
from evotab.networks.structure.architecture import Architecture, decode, evolve_architecture
from evotab.networks.structure.mpann import good_enough, mpann
from evotab.networks.structure.settings import ArchitectureSearch, Mpann

ROWS = np.arange(200)
SPLIT = Split(ROWS[:160], ROWS[160:], ROWS[120:160])
X = pd.DataFrame(np.random.default_rng(0).uniform(-2, 2, (200, 2)), columns=["a", "b"])
NOISE = np.random.default_rng(1).normal(0, 0.05, 200)
TWO_UNITS = Dataset(X, pd.DataFrame({"y": np.tanh(2 * X.a) - np.tanh(2 * X.b - 1) + NOISE}), ROWS)
STRIPE = Dataset(X, pd.DataFrame({"y": np.where(X.a.abs() < 1, "in", "out")}), ROWS, ["in", "out"])

SIZES = Mpann(name="m", hidden=5, search={"population": 8, "generations": 3}, tolerance=0.3)
DESIGNS = ArchitectureSearch(
    name="a",
    layers=1,
    widths=(1, 4),
    activations=("tanh",),
    optimisers=("levenberg-marquardt",),
    search={"population": 8, "generations": 4},
)


def rng():
    return np.random.default_rng(0)


def squared_error(fitted, rows):
    return np.square(fitted.predict(X) - TWO_UNITS.y)[rows].mean()


def test_mpann_finds_how_many_units_made_the_data():
    sizes = mpann(SIZES, TWO_UNITS, SPLIT, rng())
    assert sizes.units[sizes.chosen] == 2
    assert squared_error(sizes.networks[sizes.chosen], SPLIT.test) < 2 * 0.05**2
    assert [one.groups[0].network.widths[0] for one in sizes.networks] == sizes.units
    assert (np.diff(sizes.units) > 0).all()
    assert (np.diff([squared_error(one, SPLIT.fitting) for one in sizes.networks]) < 0).all()


def test_mpann_sees_that_one_unit_cannot_cut_out_a_stripe():
    sizes = mpann(SIZES, STRIPE, SPLIT, rng())
    hits = [(one.predict(X).argmax(axis=1) == STRIPE.y)[160:].mean() for one in sizes.networks]
    assert hits[0] < 0.9 <= hits[sizes.chosen]


def test_good_enough_is_the_first_within_the_tolerance():
    losses = np.array([np.nan, 3, 1.04, 1, 2])
    assert [good_enough(losses, tolerance) for tolerance in (0, 0.05, 2)] == [3, 2, 1]


def test_a_part_of_a_nested_setting_keeps_the_methods_own_defaults():
    assert Mpann(name="m", train={"optimiser": "adam"}).train.epochs == SIZES.train.epochs
    assert (DESIGNS.search.selection, DESIGNS.search.mixing) == ("roulette", "one-point")


def test_genes_spell_layers_and_an_optimiser():
    method = ArchitectureSearch(name="a", layers=3, optimisers=("adam", "rmsprop"))
    genes = np.array([1, 2, 1, 0, 1, 1, 1, 0, 0, 1, 0])
    assert decode(genes, method) == Architecture((16, 4), ("relu", "tanh"), "rmsprop", 0.01)


def test_the_winner_is_the_network_that_earned_the_best_fitness():
    winner = evolve_architecture(DESIGNS, TWO_UNITS, SPLIT, rng())
    assert winner.design.widths == winner.fitted.groups[0].network.widths[:-1] == (4,)
    assert winner.trained == 3
    scaled = squared_error(winner.fitted, SPLIT.validation) / TWO_UNITS.y[SPLIT.train].var()
    assert winner.search.error == pytest.approx(scaled, rel=0.02)


def test_a_masked_layer_and_accuracy_as_the_objective():
    method = DESIGNS.model_copy(update={"objective": "accuracy", "widths": (2, 6)})
    winner = evolve_architecture(method, STRIPE, SPLIT, rng())
    wrong = winner.fitted.predict(X).argmax(axis=1) != STRIPE.y
    assert winner.search.error == pytest.approx(wrong[SPLIT.validation].mean())
    assert winner.search.error < 0.1
    with pytest.raises(UserError, match="objective: loss"):
        evolve_architecture(method, TWO_UNITS, SPLIT, rng())


def test_a_design_that_diverges_never_wins():
    method = DESIGNS.model_copy(update={"optimisers": ("descent",), "rates": (1e4, 0.1)})
    winner = evolve_architecture(method, TWO_UNITS, SPLIT, rng())
    assert winner.design.rate == 0.1
    assert np.isfinite(winner.search.mean_curve).all()


@pytest.mark.parametrize(
    "fit",
    [
        lambda data: [one.to_dict() for one in mpann(SIZES, data, SPLIT, rng()).networks],
        lambda data: mpann(SIZES, data, SPLIT, rng()).chosen,
        lambda data: evolve_architecture(DESIGNS, data, SPLIT, rng()).fitted.to_dict(),
    ],
)
def test_test_rows_change_nothing(fit):
    inputs, targets = X.copy(), TWO_UNITS.targets.copy()
    inputs.iloc[SPLIT.test], targets.iloc[SPLIT.test] = 99.0, -99.0
    assert fit(TWO_UNITS) == fit(replace(TWO_UNITS, inputs=inputs, targets=targets))
