import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evotab.rules.conditions import number
from evotab.rules.thresholds import limits, roundest


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.123, 0.191, 0.16), (95, 130, 100), (-3.2, 7, 0), (1.52101, 1.52109, 1.52105), (4, 4, 4)],
)
def test_the_number_of_fewest_digits_is_chosen(low, high, expected):
    assert roundest(np.array([low], float), np.array([high], float)) == [expected]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=20))
def test_printed_thresholds_part_every_pair_of_neighbours(values):
    distinct = np.unique(values)
    lower, upper = limits(np.array(values), 255)
    remaining = list(range(len(distinct) - 1, 0, -1))
    assert [(distinct >= float(number(t))).sum() for t in lower] == remaining
    assert [(distinct <= float(number(t))).sum() for t in upper] == remaining


def test_thresholds_match_the_same_rows_in_single_precision():
    single = (np.arange(40) / 10).astype(np.float32)
    double = single.astype(float)
    lower, upper = limits(double, 255)
    assert all(((single >= t) == (double >= t)).all() for t in lower.tolist())
    assert all(((single <= t) == (double <= t)).all() for t in upper.tolist())


def test_many_values_get_short_thresholds_near_quantiles():
    values = np.random.default_rng(0).normal(50, 10, 5000)
    lower, _ = limits(values, 9)
    assert [(values < t).mean() for t in lower] == pytest.approx(np.arange(1, 10) / 10, abs=0.03)
    assert (lower % 1 == 0).all()


def test_a_value_that_fills_most_of_a_column_can_be_set_apart():
    values = np.append(np.zeros(900), np.arange(1.0, 101))
    lower, upper = limits(values, 5)
    assert (values >= lower[0]).sum() == 100
    assert (values <= upper[-1]).sum() == 900
