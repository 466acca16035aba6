"""Intervals, given predictions whose errors are known."""

import numpy as np
import pandas as pd
import pytest

from evotab.data.dataset import Dataset
from evotab.data.groups import Groups
from evotab.errors import UserError
from evotab.networks.intervals import Intervals, conformal_quantile

NOISES = {
    "even": lambda x, mean, e: mean + 0.3 * e,
    "proportional": lambda x, mean, e: mean * np.exp(0.3 * e - 0.045),
    "set by an input": lambda x, mean, e: mean + 0.2 * np.exp(0.6 * x[:, 2]) * e,
}


def draw(rows, noise, rng):
    x = rng.normal(size=(rows, 3))
    mean = np.exp(0.7 * x[:, 0] + 0.4 * x[:, 1])
    y = NOISES[noise](x, mean, rng.normal(size=rows))
    return Dataset(pd.DataFrame(x).add_prefix("x"), pd.DataFrame({"y": y}), np.arange(rows)), mean


def fitted(dataset, mean):
    return Intervals.fit(dataset, dataset.rows, mean[:, None], 0.9)


def inside(intervals, dataset, mean):
    half = intervals.half_widths(dataset.inputs, mean[:, None])[:, 0]
    return np.abs(dataset.y[:, 0] - mean) <= half


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("noise", NOISES)
def test_every_fifth_of_the_rows_is_covered(noise, seed):
    rng = np.random.default_rng(seed)
    intervals, (new, mean) = fitted(*draw(400, noise, rng)), draw(5000, noise, rng)
    held = inside(intervals, new, mean)
    for order in (mean.argsort(), new.inputs["x2"].argsort()):
        covered = held[order].reshape(5, -1).mean(axis=1)
        assert 0.82 <= covered.min() <= covered.max() <= 0.97


@pytest.mark.parametrize("seed", range(3))
def test_values_that_lie_on_a_bound_do_not_shrink_the_intervals_of_others(seed):
    def censored(rows):
        x = rng.normal(size=(rows, 3))
        signal = 3 * x[:, 0] + x[:, 1]
        y = pd.DataFrame({"y": (signal + rng.normal(size=rows)).clip(0)})
        return Dataset(pd.DataFrame(x).add_prefix("x"), y, np.arange(rows)), signal.clip(0)

    rng = np.random.default_rng(seed)
    intervals, (new, mean) = fitted(*censored(400)), censored(5000)
    covered = inside(intervals, new, mean)[mean.argsort()].reshape(5, -1).mean(axis=1)
    assert covered.min() >= 0.82 and covered[3:].max() <= 0.97


def test_a_target_with_only_the_values_of_its_bounds_has_intervals():
    dataset, mean = draw(40, "even", np.random.default_rng(0))
    dataset.targets["y"] = (mean > 1).astype(float)
    assert inside(fitted(dataset, mean.clip(0, 1)), dataset, mean.clip(0, 1)).mean() >= 0.85


@pytest.mark.parametrize("rows", [15, 40])
def test_a_small_table_keeps_its_coverage(rows):
    rng = np.random.default_rng(0)
    tables = [(draw(rows, "even", rng), draw(100, "even", rng)) for _ in range(100)]
    assert 0.88 < np.mean([inside(fitted(*old), *new) for old, new in tables]) < 0.95


def test_the_width_grows_away_from_the_table():
    dataset, mean = draw(300, "even", np.random.default_rng(0))
    dataset.inputs["x2"] = dataset.inputs["x2"] / 10 + np.resize([-5, 5], 300)
    rows = pd.DataFrame({"x0": 0.0, "x1": 0.0, "x2": [5, 15, 30, 1e6]})
    widths = fitted(dataset, mean).half_widths(rows, np.ones((4, 1)))[:, 0]
    assert (widths[1:] > 1.5 * widths[:-1]).all()


def test_copies_of_a_row_are_no_further_evidence():
    rng = np.random.default_rng(0)
    once, copied = [], []
    for _ in range(30):
        dataset, mean = draw(20, "even", rng)
        rows = np.repeat(dataset.rows, 4)
        frames = dataset.inputs.iloc[rows], dataset.targets.iloc[rows]
        many = Dataset(*frames, np.arange(80), groups=Groups(rows, rows))
        once.append(fitted(dataset, mean).widths[0].typical)
        copied.append(fitted(many, mean[rows]).widths[0].typical)
    assert np.mean(copied) == pytest.approx(np.mean(once), rel=0.08)


def test_perfect_predictions_and_stored_intervals():
    dataset, mean = draw(30, "even", np.random.default_rng(0))
    intervals = Intervals.from_dict(fitted(dataset, dataset.y[:, 0]).to_dict())
    assert intervals.half_widths(dataset.inputs, dataset.y).max() < 1e-6
    with pytest.raises(UserError, match="between 0 and 1"):
        Intervals.fit(dataset, dataset.rows, mean[:, None], 90)


@pytest.mark.parametrize("rows", [15, 40, 300])
def test_the_quantile_covers_its_fraction_of_new_errors(rows):
    old, new = (np.abs(np.random.default_rng(n).standard_t(4, (n, 3000))) for n in (rows, 50))
    assert np.mean(new <= conformal_quantile(old, 0.9, rows)) == pytest.approx(0.9, abs=0.012)
