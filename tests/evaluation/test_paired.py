import numpy as np
import pytest
from scipy import stats

from evotab.evaluation.paired import estimate, verdict


def test_independent_runs_get_the_plain_t_test():
    values = np.random.default_rng(0).normal(0.3, 1, 20)
    ours, theirs = estimate(values), stats.ttest_1samp(values, 0)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs.confidence_interval()))
    assert ours.p_value == pytest.approx(theirs.pvalue)


@pytest.mark.parametrize("values", [[2, 2, 2], [1] * 2000, 1 + np.arange(500) * 1e-9])
def test_a_p_value_is_never_zero(values):
    assert 0 < estimate(values).p_value <= 0.25


def test_overlapping_splits_give_few_false_verdicts():
    """Two methods that are equally good on average, compared on 30 splits of 100 rows."""
    rng = np.random.default_rng(0)
    false = {0.0: 0, 0.25: 0}
    for _ in range(300):
        advantage = rng.normal(size=100)
        differences = np.concatenate([rng.permutation(advantage).reshape(5, 20) for _ in range(6)])
        for overlap in false:
            found = verdict(estimate(differences.mean(axis=1), overlap), "higher")
            false[overlap] += found != "inconclusive"
    assert false[0.25] / 300 < 0.1 < 0.3 < false[0.0] / 300


@pytest.mark.parametrize(
    ("differences", "expect", "margin", "expected"),
    [
        ([1, 1.1, 0.9], "higher", 0, "reproduced"),
        ([1, 1.1, 0.9], "lower", 0, "contradicted"),
        ([1, 1.1, 0.9], "lower", 2, "reproduced"),
        ([1, -1, 0.5], "higher", 0, "inconclusive"),
        ([0, 0, 0], "higher", 0, "inconclusive"),
        ([0, 0, 0], "equal", 0, "reproduced"),
        ([2, 2, 2], "equal", 0.5, "contradicted"),
        ([5], "higher", 0, "inconclusive"),
        ([np.nan, np.nan], "equal", 1, "inconclusive"),
    ],
)
def test_a_verdict_needs_the_whole_interval(differences, expect, margin, expected):
    assert verdict(estimate(differences), expect, margin) == expected
