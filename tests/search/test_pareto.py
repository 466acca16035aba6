import itertools

import numpy as np
import pytest

from evotab.search import pareto


def brute_front(points):
    sound = {tuple(point) for point in points if np.isfinite(point).all()}
    return sorted(p for p in sound if not any(q != p and all(np.less_equal(q, p)) for q in sound))


@pytest.mark.parametrize("objectives", [1, 2, 3, 4])
@pytest.mark.parametrize("seed", range(8))
def test_fronts_and_ranks_agree_with_brute_force(objectives, seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(5, size=(rng.integers(1, 60), objectives)).astype(float)
    levels = pareto.ranks(points)
    for level in range(levels.max() + 1):
        assert sorted(set(map(tuple, points[levels == level]))) == brute_front(
            points[levels >= level]
        )
    points[rng.random(points.shape) < 0.1] = np.nan
    assert list(map(tuple, points[pareto.non_dominated(points)])) == brute_front(points)


def test_an_archive_holds_the_front_of_all_that_it_was_given():
    rng = np.random.default_rng(0)
    points = rng.integers(30, size=(6000, 2)).astype(float)
    points[:, 1] += 30 - points[:, 0]
    archive = pareto.Archive()
    for rows in np.split(np.arange(6000), 60):
        archive.add(rows[:, None], points[rows])
    front = archive.front(6000)
    assert list(map(tuple, front.objectives)) == brute_front(points)
    assert np.array_equal(points[front.genes[:, 0]], front.objectives)


@pytest.mark.parametrize("seed", range(5))
def test_crowding_agrees_with_debs_definition(seed):
    points = np.random.default_rng(seed).random((80, 3))
    levels, expected = pareto.ranks(points), np.zeros(80)
    for level, column in itertools.product(set(levels), points.T):
        rows = sorted(np.flatnonzero(levels == level), key=column.__getitem__)
        expected[[rows[0], rows[-1]]] = np.inf
        for before, row, after in zip(rows, rows[1:], rows[2:], strict=False):
            expected[row] += (column[after] - column[before]) / np.ptp(column[rows])
    assert pareto.crowding(points, levels) == pytest.approx(expected)


def test_hypervolume_counts_the_dominated_cells():
    points = np.random.default_rng(0).integers(8, size=(12, 3)).astype(float)
    cells = itertools.product(range(6), repeat=3)
    expected = sum((points <= cell).all(axis=1).any() for cell in cells)
    assert pareto.hypervolume(points, (6, 6, 6)) == expected > 0
    assert pareto.hypervolume(points[:0], (6, 6, 6)) == 0


def test_spacing_is_schotts():
    even = np.array([[0, 3], [1, 2], [2, 1], [3, 0]])
    assert pareto.spacing(even) == 0
    assert pareto.spacing(even[[0, 1, 3]]) == pytest.approx(np.std([2, 2, 4], ddof=1))


def test_the_knee_is_the_bend_whatever_the_units():
    front = np.array([[0, 10], [0.5, 6], [1, 1], [6, 0.5], [10, 0]])
    assert pareto.knee(front) == pareto.knee(front * (1e6, 1)) == 2
    assert pareto.knee(front[:1]) == 0


def test_thinning_keeps_the_ends_and_spreads_the_rest():
    along = np.linspace(0, 1, 101)
    assert pareto.thin(np.column_stack((along, 1 - along)), 5).tolist() == [0, 25, 50, 75, 100]
    assert len(set(pareto.thin(np.zeros((9, 2)), 4))) == 4
