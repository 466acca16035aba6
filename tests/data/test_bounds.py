"""Which bounds a target's values make plain, and the user's own."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evotab.data.bounds import infer_bounds
from evotab.data.dataset import Dataset
from evotab.data.preparation import prepare
from evotab.data.settings import Splitting, TableSettings
from evotab.data.splits import Split
from evotab.errors import UserError
from evotab.evaluation.baselines import fit_baseline

CONCRETE = pd.read_csv(Path(__file__).parents[2] / "resources" / "concrete.csv")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "draw", "bounds"),
    [
        ("Impurity", lambda rng: rng.exponential(2, 40), (0, None)),
        ("strength", lambda rng: CONCRETE["strength"].to_numpy(), (0, None)),
        ("Slump", lambda rng: rng.normal(15, 10, 100).clip(0), (0, None)),
        ("Yield (%)", lambda rng: 100 * rng.beta(5, 1, 60), (None, 100)),
        ("0", lambda rng: 100 - rng.exponential(8, 200), (None, 100)),
        ("去除率", lambda rng: 100 * rng.beta(0.6, 0.6, 60), (0, 100)),
        ("Purity", lambda rng: rng.beta(5, 1, 60), (None, 1)),
        ("Elongation (%)", lambda rng: rng.uniform(40, 99.9, 200), (None, None)),
        ("Swelling (%)", lambda rng: rng.uniform(60, 140, 200), (None, None)),
        ("Humidity (%)", lambda rng: rng.normal(55, 10, 200), (None, None)),
        ("Hardness", lambda rng: rng.uniform(40, 99.9, 200), (None, None)),
        ("Outlet (°C)", lambda rng: rng.uniform(0.1, 30, 200), (None, None)),
        ("T", lambda rng: np.abs(rng.normal(15, 5, 400)), (None, None)),
        ("T", lambda rng: rng.uniform(4, 30, 400), (None, None)),
        ("Change", lambda rng: rng.exponential(2, 100) - 0.2, (None, None)),
    ],
)
def test_bounds_are_inferred_only_where_values_crowd_against_them(name, draw, bounds, seed):
    assert infer_bounds(name, draw(np.random.default_rng(seed))) == bounds


@pytest.fixture
def run(tmp_path):
    x = np.linspace(0, 3, 50)
    pd.DataFrame({"x": x, "Wear": x**4}).to_csv(path := tmp_path / "wear.csv", index=False)
    return lambda **table: prepare(
        TableSettings(file=str(path), targets="Wear", **table), Splitting()
    )


@pytest.mark.parametrize("baseline", ["linear", "quadratic"])
def test_bounds_are_told_and_kept_and_can_be_set_or_lifted(run, baseline, tmp_path):
    def predicted(**table):
        run(**table).dataset.save(tmp_path)
        dataset, rows = Dataset.open(tmp_path), np.arange(50)
        split = Split(rows, rows[:0], rows[:0])
        return fit_baseline(baseline, dataset, split, np.random.default_rng(0)).predictions

    assert any('"Wear" are kept at or above 0' in note for note in run().notes)
    assert predicted().min() == 0
    assert predicted(bounds={"wear": [None, None]}).min() < -1
    assert np.ptp(predicted(bounds={"Wear": [1, 20]})) == 19


def test_test_rows_have_no_say_in_the_bounds():
    y = pd.DataFrame({"y": [*np.linspace(0, 3, 50) ** 4, -5]})
    dataset = Dataset(y, y, np.arange(51))
    assert (dataset.bounds_from(np.arange(50)), dataset.bounds) == ([(0, None)], [(None, None)])


@pytest.mark.parametrize(
    ("bounds", "message"), [({"x": [0, 1]}, "not a numeric target"), ({"Wear": [5, 1]}, "below 1")]
)
def test_bad_bounds_are_refused(run, bounds, message):
    with pytest.raises(UserError, match=message):
        run(bounds=bounds)


def test_a_per_cent_sign_in_the_cells_makes_a_percentage(tmp_path):
    values = [f"{value:.1f}%" for value in np.linspace(20, 99, 40)]
    pd.DataFrame({"x": np.sin(range(40)), "R": values}).to_csv(tmp_path / "r.csv", index=False)
    dataset = prepare(TableSettings(file=str(tmp_path / "r.csv"), targets="R"), Splitting()).dataset
    assert dataset.bounds == [(None, 100)]
