"""The permutation test, on predictions whose worth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.evaluation import evidence
from evotab.evaluation.evidence import Contrast, permutation_test
from evotab.evaluation.scoring import Fit, held_out
from evotab.evaluation.skill import Skill


def contrast(true, predicted):
    residual, shift = (np.asarray(one - true.mean(), float)[:, None] for one in (true, predicted))
    return Contrast(np.arange(len(true)), residual, shift)


def left_out(x, y):
    """What a line predicts for each row from the others."""
    design = np.c_[np.ones(len(y)), x]
    hat = design @ np.linalg.pinv(design)
    return y - (y - hat @ y) / (1 - np.diag(hat))


def test_a_rule_at_its_true_rates_gets_fishers_exact_p():
    matched = np.arange(30) < 8
    true = np.isin(np.arange(30), [0, 1, 2, 3, 4, 10, 11, 12, 13]).astype(float)
    found = permutation_test([contrast(true, np.where(matched, 5 / 8, 4 / 22))], np.arange(30))
    exact = stats.fisher_exact([[5, 3], [4, 18]], "greater").pvalue
    assert found.p_values[0] == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize(("slope", "low", "high"), [(0, 0, 0.06), (1.5, 0.9, 1)])
def test_the_best_of_ten_lines_on_twenty_rows(slope, low, high, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_SHUFFLES", 199)
    rng, claimed = np.random.default_rng(0), []
    for _ in range(100):
        x = rng.normal(size=(10, 20))
        y = slope * x[0] + rng.normal(size=20)
        found = permutation_test([contrast(y, left_out(one, y)) for one in x], np.arange(20))
        claimed.append(min(found.p_values) < 0.05)
    assert low <= np.mean(claimed) <= high


def test_copies_of_a_row_are_no_further_evidence():
    x, noise = np.random.default_rng(1).normal(size=(2, 12))
    y, units = 0.5 * x + noise, np.arange(12).repeat(10)
    predicted = np.polyval(np.polyfit(x, y, 1), x)
    once = permutation_test([contrast(y, predicted)], np.arange(12))
    copies = [contrast(y[units], predicted[units])]
    assert permutation_test(copies, units).p_values == once.p_values
    assert permutation_test(copies, np.arange(120)).p_values[0] < once.p_values[0] / 10


@pytest.mark.parametrize(("groups", "is_found"), [(2, False), (6, True)])
def test_a_signal_within_groups_needs_enough_groups(groups, is_found):
    x, noise = np.random.default_rng(0).normal(size=(2, 30 * groups))
    found = permutation_test([contrast(x + noise / 3, x)], np.arange(groups).repeat(30))
    assert (found.p_values[0] < 0.05) == is_found
    assert is_found or found.is_scant


@pytest.mark.parametrize(("fewer_errors", "is_better"), [(1, False), (40, True)])
def test_a_lead_of_one_row_in_a_thousand_is_no_lead(fewer_errors, is_better):
    y = np.arange(1100) % 2
    targets = pd.DataFrame({"y": np.array(["a", "b"])[y]})
    # A test table numbers its rows afresh.
    rows = np.r_[np.arange(100), np.arange(1000)]
    dataset = Dataset(pd.DataFrame(index=targets.index), targets, rows, ["a", "b"])
    split = Split(np.arange(100), np.arange(100, 1100), np.arange(0))

    def predictions(wrong):
        labels = np.where(np.arange(1100) < 100 + wrong, 1 - y, y)
        return held_out(dataset, [Fit(split, 0.1 + 0.8 * np.eye(2)[labels])])

    tables = {"first": predictions(100 - fewer_errors), "second": predictions(100)}
    skill = Skill.of(dataset, [split], tables)
    assert skill.beats_guess("first", "y") and skill.beats_guess("second", "y")
    assert skill.beats("first", "second", "y") == is_better
    assert not skill.beats("second", "first", "y")
