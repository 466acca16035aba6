import itertools

import numpy as np
import pytest

from evotab.errors import UserError
from evotab.search.comparison import offer, preferences, quality
from evotab.search.genes import BitGenes, RealGenes
from evotab.search.nsga2 import nsga2
from evotab.search.pareto import hypervolume, hypervolume_curve, non_dominated
from evotab.search.problems import PROBLEMS
from evotab.search.settings import NSGA2, Comparison, Lexicographic, Pareto, Scalarised

ZDT1 = PROBLEMS["zdt1"]
TREATMENTS = [Pareto(), Scalarised(), Lexicographic()]


def solve(problem, seed=0, **settings):
    return nsga2(problem.fitness, problem.genome, NSGA2(**settings), np.random.default_rng(seed))


# The volume that each true front dominates up to 1.1, by integration.
VOLUMES = {"zdt1": 0.21 + 2 / 3, "zdt2": 0.21 + 1 / 3, "dtlz2": 1.1**3 - np.pi / 6}


@pytest.mark.parametrize(("name", "volume"), VOLUMES.items())
def test_reaches_the_known_front(name, volume):
    problem = PROBLEMS[name]
    reference = [1.1] * problem.objectives
    assert hypervolume(problem.true_front(), reference) == pytest.approx(volume, rel=0.02)
    assert 0.97 * volume < hypervolume(solve(problem).objectives, reference) < volume


def test_zdt3s_front_has_five_pieces():
    assert (np.diff(PROBLEMS["zdt3"].true_front()[:, 0]) > 0.01).sum() == 4


def test_solves_a_small_knapsack_as_brute_force_does():
    rng = np.random.default_rng(0)
    items = rng.integers(1, 30, (10, 2)) * (1.0, -1.0)
    everything = np.array(list(itertools.product((0, 1), repeat=10))) @ items
    front = nsga2(lambda bits: bits @ items, BitGenes(10), NSGA2(generations=100), rng)
    assert np.array_equal(front.objectives, everything[non_dominated(everything)])


@pytest.mark.parametrize("seed", range(3))
def test_the_archive_is_the_front_of_everything_evaluated(seed):
    seen = []

    def fitness(genes):
        seen.append(np.where(genes[:, 1:2] > 0.8, np.nan, ZDT1.fitness(genes)))
        return seen[-1]

    settings = NSGA2(population=7, generations=60)
    front = nsga2(fitness, ZDT1.genome, settings, np.random.default_rng(seed))
    everything = np.concatenate(seen)
    assert front.evaluations == len(everything) == 420
    assert np.array_equal(front.objectives, everything[non_dominated(everything)])
    assert np.array_equal(ZDT1.fitness(front.genes), front.objectives)
    generations, volumes = hypervolume_curve(front.history, (2, 9), points=7)
    assert generations[[0, -1]].tolist() == [1, 60]
    expected = [hypervolume(everything[: 7 * generation], (2, 9)) for generation in generations]
    assert volumes == pytest.approx(expected)


def test_without_an_archive_the_front_fits_the_population():
    assert len(solve(ZDT1, population=10, archive=False).genes) == 10


@pytest.mark.parametrize("treatment", TREATMENTS)
def test_a_seed_fixes_the_result(treatment):
    runs = [solve(ZDT1, seed, generations=5, treatment=treatment).genes for seed in (1, 1, 2)]
    assert np.array_equal(runs[0], runs[1])
    assert not np.array_equal(runs[0], runs[2])


def test_a_constraint_cuts_the_front_even_from_an_infeasible_start():
    front = nsga2(
        lambda x: np.column_stack((x**2, (x - 2) ** 2)),
        RealGenes(np.array([-500.0]), np.array([500.0])),
        NSGA2(),
        np.random.default_rng(0),
        violation=lambda x: np.abs(x[:, 0] - 1.5) - 0.25,
    )
    assert 1.25 <= front.genes.min() < 1.26
    assert 1.74 < front.genes.max() <= 1.75


@pytest.mark.parametrize("treatment", TREATMENTS)
def test_the_front_is_empty_if_nothing_is_feasible_or_finite(treatment):
    rest = ZDT1.genome, NSGA2(generations=3, treatment=treatment), np.random.default_rng(0)
    assert nsga2(ZDT1.fitness, *rest, violation=lambda x: 1 + x[:, 0]).genes.shape == (0, 30)
    assert nsga2(lambda x: x[:, :2] * np.nan, *rest).objectives.shape == (0, 2)


@pytest.mark.parametrize("treatment", TREATMENTS)
def test_one_objective_gives_one_solution(treatment):
    settings = NSGA2(generations=30, treatment=treatment)
    front = nsga2(lambda bits: bits.sum(axis=1), BitGenes(12), settings, np.random.default_rng(0))
    assert front.objectives.tolist() == [[0]]


@pytest.mark.parametrize(
    ("name", "treatment", "expected"),
    [
        ("zdt1", Scalarised(), (0.25, 0.5)),
        ("zdt1", Scalarised(weights=(1, 0)), (0, 1)),
        ("zdt2", Scalarised(weights=(1, 0.9)), (0, 1)),
        ("zdt1", Lexicographic(tolerance=0), (0, 1)),
        ("zdt1", Lexicographic(tolerance=0.36), (0.36, 0.4)),
        ("zdt2", Lexicographic(tolerance=0.5), (0.5, 0.75)),
        ("zdt1", Lexicographic(priority=(2, 1), tolerance=0.5), (0.25, 0.5)),
    ],
)
def test_a_preference_finds_the_point_that_calculus_gives(name, treatment, expected):
    front = solve(PROBLEMS[name], generations=300, treatment=treatment)
    assert front.objectives == pytest.approx(np.array([expected]), abs=0.03)


@pytest.mark.parametrize("treatment", [Scalarised(weights=(1,)), Lexicographic(priority=(1, 3))])
def test_a_preference_must_suit_the_objectives(treatment):
    with pytest.raises(UserError, match="treatment"):
        solve(ZDT1, treatment=treatment)


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("solutions", [2, 7])
def test_every_treatment_gets_the_same_evaluations(name, solutions):
    settings = Comparison(solutions=solutions, population=6, generations=4)
    for kind in settings.treatments:
        found, spent = offer(PROBLEMS[name], kind, settings, np.random.default_rng(0))
        assert spent == solutions * 24
        assert 1 <= len(found) <= solutions


def test_weights_are_even_in_the_fronts_own_scale():
    weights = [one.weights for one in preferences("scalarised", np.array([1, 2]), 3)]
    assert weights == [(0.01, 0.5), (0.5, 0.25), (1, 0.005)]


def test_quality_of_the_ends_of_a_straight_front():
    along = np.linspace(0, 1, 2001)
    truth = np.column_stack((along, 10 * (1 - along)))
    expected = {
        "hypervolume": 0.21 / 0.71,
        "igd": 2**0.5 / 4,
        "largest_gap": 2**0.5 / 2,
    }
    assert quality(truth[[0, -1]], truth) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("radius", [1, 1.01, 1.2])
def test_the_distance_to_a_spherical_front_is_as_short_in_its_middle_as_at_its_ends(radius):
    inside = np.random.default_rng(0).random((50, 3))
    for directions in (np.eye(3), inside / np.linalg.norm(inside, axis=1, keepdims=True)):
        distance = PROBLEMS["dtlz2"].distance_to_front(radius * directions)
        assert distance == pytest.approx(radius - 1, rel=0.02, abs=0.0015)
