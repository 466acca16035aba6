"""Which bounds a target's values make plain, and the user's own."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evotab.data.bounds import bounds_fault, infer_bounds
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
        ("Yield (%)", lambda rng: 100 * rng.beta(5, 1, 60), (0, 100)),
        ("0", lambda rng: 100 - rng.exponential(8, 200), (0, 100)),
        ("去除率", lambda rng: 100 * rng.beta(0.6, 0.6, 60), (0, 100)),
        ("Purity", lambda rng: rng.beta(5, 1, 60), (0, 1)),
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


SHAPES = {
    "flat up to 99": np.linspace(40, 99, 60),
    "flat up to 0.99": np.linspace(0.1, 0.99, 60),
    "flat down to 0.5": np.linspace(0.5, 30, 60),
    "crowding up to 100": 99.8 - 60 * np.linspace(0, 1, 60) ** 3,
    "crowding down to 0": 0.2 + 60 * np.linspace(0, 1, 60) ** 3,
    "crowding at both": 100 / (1 + np.exp(np.linspace(-6, 6, 60))),
}


@pytest.mark.parametrize(
    ("shape", "bounds", "names"),
    [
        ("flat up to 99", (None, None), ["Yield strength (ksi)", "Yield strength", "Hardness HRB"]),
        ("flat up to 99", (None, None), ["Yield (bu/acre)", "Swelling (%)", "EL (%)", "心率"]),
        ("flat up to 99", (0, 100), ["Yield", "yield_pct", "Yield/%", "Removal rate of COD (%)"]),
        ("flat up to 99", (0, 100), ["Yield at 80 °C (%)", "Yield at 80°C", "得率（％）"]),
        ("flat up to 0.99", (None, None), ["Yield (g)"]),
        ("flat up to 0.99", (0, 1), ["Conversion (-)"]),
        ("crowding up to 100", (None, None), ["Stress at 5% offset (MPa)", "Elongation (%)"]),
        ("crowding up to 100", (0, 100), ["y", "Survival (%)"]),
        ("flat down to 0.5", (None, None), ["Air T (C)", "T_out", "Tg", "Profit"]),
        ("flat down to 0.5", (0, None), ["Strength (MPa)", "Ammonia [mg/L]"]),
        ("crowding down to 0", (None, None), ["Air T (C)", "air_temp", "AirTemp", "Outlet ℃"]),
        ("crowding down to 0", (None, None), ["Tmin", "Dew point", "Inlet (deg F)", "出口温度"]),
        ("crowding down to 0", (0, None), ["Tempering loss", "Constraint violations"]),
        ("crowding down to 0", (0, None), ["Strength at high temp", "Strain rate"]),
        ("crowding at both", (0, 100), ["y"]),
    ],
)
def test_whole_words_and_units_decide_where_the_values_alone_do_not(shape, bounds, names):
    found = {name: infer_bounds(name, SHAPES[shape]) for name in names}
    assert found == dict.fromkeys(names, bounds)


@pytest.mark.parametrize("sigma", [0.5, 0.7, 1])
def test_a_clearly_skewed_positive_target_has_a_floor(sigma):
    draws = np.random.default_rng(0).lognormal(0, sigma, (100, 80))
    assert np.mean([infer_bounds("y", values) == (0, None) for values in draws]) >= 0.9


def test_one_value_near_a_bound_does_not_show_it():
    assert infer_bounds("Conversion (%)", np.r_[np.linspace(54, 92, 19), 98]) == (None, None)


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
    assert predicted(bounds={"Wear": [-1, 80]}).min() == -1


def test_test_rows_have_no_say_in_the_bounds():
    y = pd.DataFrame({"y": [*np.linspace(0, 3, 50) ** 4, -5]})
    dataset = Dataset(y, y, np.arange(51))
    assert (dataset.bounds_from(np.arange(50)), dataset.bounds) == ([(0, None)], [(None, None)])


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"x": [0, 1]}, "not a numeric target"),
        ({"Wear": [5, 1]}, "below 1"),
        ({"Wear": [0, 1]}, "from 0 to 81, and are not between 0 and 1 in 33 of 50 rows"),
        ({"Wear": [None, 75]}, "in 1 of 50 rows"),
        ({"Wear": [2, None]}, "in 20 of 50 rows"),
    ],
)
def test_bad_bounds_are_refused(run, bounds, message):
    with pytest.raises(UserError, match=message):
        run(bounds=bounds)


def test_a_few_measurements_may_slightly_pass_a_bound():
    assert bounds_fault((0, 100), np.r_[np.linspace(15, 99.8, 30), 100.4, 101.5, -0.2]) is None


@pytest.mark.parametrize(("unit", "bounds"), [("%", (0, 100)), (" kg", (None, None))])
def test_a_unit_in_the_cells_counts_like_one_in_the_name(tmp_path, unit, bounds):
    values, path = [f"{value:.1f}{unit}" for value in np.linspace(20, 99, 40)], tmp_path / "r.csv"
    pd.DataFrame({"x": np.sin(range(40)), "Yield": values}).to_csv(path, index=False)
    dataset = prepare(TableSettings(file=str(path), targets="Yield"), Splitting()).dataset
    assert dataset.bounds == [bounds]
