"""PESA-II and ELSA."""

import itertools

import numpy as np
import pytest

from evotab.search.elsa import elsa, intake
from evotab.search.genes import BitGenes, RealGenes
from evotab.search.pareto import dominates
from evotab.search.pesa2 import pesa2, select
from evotab.search.settings import ELSA, PESA2

SEARCHES = [
    lambda *problem, rng: pesa2(*problem, PESA2(generations=299), rng),
    lambda *problem, rng: elsa(*problem, ELSA(evaluations=3000), rng),
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("search", SEARCHES)
def test_they_find_the_front_of_a_knapsack(search, seed):
    rng = np.random.default_rng(seed)
    weights, values = rng.dirichlet(np.ones(8), 2)
    scored = []

    def fitness(genes):
        scored.append(len(genes))
        return np.column_stack((genes @ weights, 1 - genes @ values)).round(9)

    front = search(fitness, BitGenes(8), rng=rng)
    assert front.evaluations == sum(scored) == 3000
    every = fitness(np.array(list(itertools.product([False, True], repeat=8))))
    true = every[~dominates(every[:, None], every).any(axis=0)]
    assert len(set(map(tuple, true)) & set(map(tuple, front.objectives))) >= 0.9 * len(true)
    assert np.array_equal(fitness(front.genes), front.objectives)


@pytest.mark.parametrize("search", SEARCHES)
def test_a_fitness_that_always_fails_gives_an_empty_front(search):
    front = search(
        lambda g: np.full((len(g), 2), np.nan), BitGenes(4), rng=np.random.default_rng(0)
    )
    assert len(front.genes) == 0


def test_a_full_archive_stays_spread_over_the_front():
    def line(genes):
        return np.column_stack((genes[:, 0], 1 - genes[:, 0]))

    rng = np.random.default_rng(0)
    start = np.append(rng.uniform(0, 0.01, 500), np.linspace(0.15, 1, 9))[:, None]
    genome = RealGenes(np.zeros(1), np.ones(1))
    front = pesa2(line, genome, PESA2(archive=15, generations=0), rng, start)
    assert (len(front.genes), (front.genes > 0.1).sum()) == (15, 9)


def test_selection_favours_the_sparse_cell():
    parents = select(np.array([4] * 9 + [7]), 5000, np.random.default_rng(0))
    # It wins unless both entrants are the crowded cell.
    assert (parents == 9).mean() == pytest.approx(0.75, abs=0.02)


def test_agents_share_the_energy_of_their_bins_in_turn():
    settings, values = ELSA(), np.random.default_rng(0).random((60, 2))
    bins = np.tile(np.arange(1, 11) / 55 * 100 * 0.2 / 2, (2, 1))
    expected = np.zeros(60)
    for (agent, objective), value in np.ndenumerate(values):
        taken = min(value, bins[objective, int(10 * value)])
        bins[objective, int(10 * value)] -= taken
        expected[agent] += taken
    assert intake(values, settings) == pytest.approx(expected)
