import numpy as np
import pytest

from evotab.search.pareto import non_dominated
from evotab.search.pareto_de import pareto_de
from evotab.search.settings import ParetoDE


def two_bowls(genes):
    """Its front is the line between the bottoms, where √f₁ + √f₂ is their distance, 2."""
    return np.column_stack([np.square(genes - bottom).sum(axis=1) for bottom in (0, 1)])


def solve(fitness=two_bowls, learn=np.asarray, **settings):
    rng = np.random.default_rng(0)
    return pareto_de(fitness, rng.normal(size=(25, 4)), ParetoDE(**settings), rng, learn)


@pytest.mark.parametrize("entry", ["undominated", "dominating"])
def test_reaches_the_known_front(entry):
    front = solve(generations=300, crossover=0.5, mutation=0.1, entry=entry)
    assert np.median(np.sqrt(front.objectives).sum(axis=1)) == pytest.approx(2, abs=0.05)


def test_returns_the_front_of_all_it_evaluated_and_skips_failures():
    seen = []

    def fitness(genes):
        seen.append(np.where(genes[:, :1] < 0, np.nan, two_bowls(genes)))
        return seen[-1]

    front = solve(fitness, generations=10)
    everything = np.concatenate(seen)
    assert front.evaluations == len(everything) == 250
    assert np.array_equal(front.objectives, everything[non_dominated(everything)])


def test_under_abbasss_rule_every_solution_improves_on_a_founder():
    first = two_bowls(np.random.default_rng(0).normal(size=(25, 4)))
    founders = first[non_dominated(first)]
    assert len(founders) >= 3
    front = solve(generations=30, entry="dominating")
    assert (front.objectives[:, None] <= founders).all(axis=2).any(axis=1).all()


def test_what_is_learned_is_inherited():
    front = solve(learn=lambda genes: genes.mean(axis=1, keepdims=True).repeat(4, axis=1))
    assert not np.ptp(front.genes, axis=1).any()
    assert np.array_equal(two_bowls(front.genes), front.objectives)
