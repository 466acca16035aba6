"""The one sampler of rows, against the probabilities that it should have."""

import numpy as np
import pytest

from evotab.data.sampling import sample_rows

LABELS = np.repeat([0, 1, 3], [970, 28, 2])


def test_the_first_row_is_drawn_in_proportion_to_its_weight():
    rng, weights = np.random.default_rng(0), np.array([1.0, 3, 6])
    firsts = [sample_rows(weights, 2, rng)[0] for _ in range(4000)]
    assert np.bincount(firsts) / 4000 == pytest.approx(weights / 10, abs=0.025)


@pytest.mark.parametrize("seed", range(5))
def test_each_class_gets_its_quota_or_all_its_rows(seed):
    rows = sample_rows(np.ones(1000), 50, np.random.default_rng(seed), (LABELS, np.full(4, 10)))
    counts = np.bincount(LABELS[rows])
    assert len(set(rows)) == len(rows) == 50
    assert 10 <= counts[1] < 16 and counts[3] == 2


def test_quotas_are_kept_even_beyond_the_limit():
    rows = sample_rows(np.ones(1000), 2, np.random.default_rng(0), (LABELS, np.ones(4)))
    assert sorted(LABELS[rows]) == [0, 1, 3]
