"""The default model on designed experiments."""

from itertools import product

import numpy as np
import pytest

from evotab import NetworkRegressor
from evotab.networks.ensemble.settings import QUICK
from evotab.networks.ensemble.surface import surface_member
from evotab.networks.ensemble.task import Task
from evotab.networks.records import Rows

GRID = np.array(list(product((-1.0, 0.0, 1.0), repeat=3)))
AWAY = np.count_nonzero(GRID, axis=1)
BOX_BEHNKEN = np.vstack([GRID[AWAY == 2], np.zeros((5, 3))])
COMPOSITE = np.vstack([GRID[AWAY == 3], 1.682 * GRID[AWAY == 1], np.zeros((3, 3))])


def hill(x):
    a, b, c = x.T
    return 80 - 4 * (a - 0.3) ** 2 - 3 * (b + 0.2) ** 2 - 2 * c**2 + a * b


def growth(x):
    return 10 * np.exp(x @ [0.6, -0.5, 0.3])


@pytest.mark.parametrize("design", [BOX_BEHNKEN, COMPOSITE], ids=["Box-Behnken", "composite"])
@pytest.mark.parametrize("truth", [hill, growth])
def test_a_designed_experiment_gives_the_true_surface(design, truth):
    rng = np.random.default_rng(0)
    y, between = truth(design) + rng.normal(0, 0.2, len(design)), rng.uniform(-1, 1, (500, 3))
    model = NetworkRegressor(effort="quick", random_state=0).fit(design, y)
    assert model.score(between, truth(between)) > 0.97


def test_repeating_every_run_does_not_make_noise_look_predictable():
    rng = np.random.default_rng(0)
    x, y = (np.tile(rng.normal(size=(12, n)), (3, 1)).astype("f4") for n in (5, 1))
    task = Task(Rows(x, y), None, [np.arange(36)], QUICK, np.arange(36) % 12)
    assert np.std(surface_member(task, rng).held_out - y) > 0.5 * y.std()
