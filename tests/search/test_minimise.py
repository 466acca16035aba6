from typing import get_args

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from evotab.search.breeding import roulette, tournament
from evotab.search.ga import ga
from evotab.search.genes import BitGenes, RealGenes
from evotab.search.minimise import minimise
from evotab.search.minimisers.pso import _two_uniforms, kent_map, schedule
from evotab.search.settings import GA, PSO, Search

SEARCHES = {
    **{kind().kind: kind() for kind in get_args(get_args(Search)[0])},
    "roulette": GA(selection="roulette", mixing="one-point", mutation=0.3),
    "sbx": GA(mixing="sbx", elite=0),
    "binary": GA(bits=10, mutation=0.03),
    "improved": PSO(chaotic_start=True, falling_inertia=True, moving_pulls=True),
}
every_search = pytest.mark.parametrize("settings", SEARCHES.values(), ids=SEARCHES)


def bowl(genes):
    return np.square(genes - 0.3).sum(axis=1)


def search(fitness, settings, genes=4, seed=0, start=None, kind=float):
    bound = np.ones(genes, dtype=kind)
    return minimise(fitness, -bound, bound, settings, np.random.default_rng(seed), start)


class Watched:
    def __init__(self, fitness):
        self.fitness, self.genes, self.errors = fitness, [], []

    def __call__(self, genes):
        self.genes.append(genes)
        self.errors.append(self.fitness(genes))
        return self.errors[-1]


@every_search
def test_describes_itself_for_the_report(settings):
    assert f"({settings.population} " in settings.description


@every_search
@pytest.mark.parametrize("genes", [1, 4])
def test_finds_the_bottom_of_a_bowl(settings, genes):
    assert search(bowl, settings, genes).genes == pytest.approx(0.3, abs=0.06)


@every_search
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("plateaus", [False, True])
def test_returns_the_best_individual_ever_seen(settings, seed, plateaus):
    def rugged(genes):
        errors = np.sin(37 * genes).sum(axis=1) + bowl(genes)
        return np.ceil(errors) if plateaus else errors

    watched = Watched(rugged)
    found = search(watched, settings, seed=seed)
    best_so_far = np.minimum.accumulate(np.min(watched.errors, axis=1))
    assert found.error == best_so_far[-1] == rugged(found.genes[None])[0]
    assert np.array_equal(found.best_curve, best_so_far)
    assert (found.mean_curve >= found.best_curve - 1e-12).all()


@every_search
def test_a_needle_among_ties_is_never_lost(settings):
    needle = np.ones(4)
    found = search(lambda genes: 1.0 - (genes == needle).all(axis=1), settings, start=needle)
    assert found.error == 0
    assert np.array_equal(found.genes, needle)


@every_search
@pytest.mark.parametrize(("population", "generations"), [(2, 1), (3, 2), (17, 9)])
def test_counts_its_evaluations_and_keeps_to_the_bounds(settings, population, generations):
    watched = Watched(lambda genes: genes.sum(axis=1))
    sized = settings.model_copy(update={"population": population, "generations": generations})
    found = search(watched, sized, start=np.full(4, 7.0))
    seen = np.concatenate(watched.genes)
    assert found.evaluations == len(seen) == population * generations
    assert len(found.best_curve) == len(found.mean_curve) == generations
    assert np.abs(seen).max() <= 1


@every_search
def test_stops_at_the_goal(settings):
    watched = Watched(bowl)
    found = search(watched, settings.model_copy(update={"goal": 0.02}))
    assert found.best_curve[-1] <= 0.02 < found.best_curve[-2]
    assert found.evaluations == sum(map(len, watched.genes))


@every_search
def test_a_seed_fixes_the_result_and_no_file_is_left(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, again, other = (search(bowl, settings, 20, seed) for seed in (1, 1, 2))
    assert np.array_equal(first.population, again.population)
    assert not np.array_equal(first.genes, other.genes)
    assert not list(tmp_path.iterdir())


@every_search
@pytest.mark.parametrize("poison", [np.nan, np.inf, -np.inf])
def test_failed_evaluations_count_as_worst(settings, poison):
    found = search(lambda genes: np.where(genes[:, 0] < 0, poison, bowl(genes)), settings)
    assert found.error < 0.01
    assert np.isfinite(found.mean_curve).all()


@every_search
def test_a_search_in_which_everything_fails_says_so(settings):
    found = search(lambda genes: np.full(len(genes), np.nan), settings)
    assert found.error == np.inf
    assert np.isnan(found.mean_curve).all()


@every_search
def test_float32_bounds_give_float32_genes(settings):
    watched = Watched(bowl)
    search(watched, settings, start=np.zeros(4), kind=np.float32)
    assert {genes.dtype.name for genes in watched.genes} == {"float32"}


def test_binary_genes_lie_on_their_grid():
    watched = Watched(bowl)
    search(watched, GA(bits=3))
    assert np.unique(watched.genes) == pytest.approx(np.linspace(-1, 1, 8))


def test_a_fitness_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match="for 50 individuals"):
        search(lambda genes: genes.sum(), PSO())


def test_the_ga_meets_a_constraint_at_the_known_optimum():
    found = ga(
        lambda genes: np.square(genes).sum(axis=1),
        RealGenes(np.full(2, -2.0), np.full(2, 2.0)),
        GA(population=60, generations=150),
        np.random.default_rng(0),
        violation=lambda genes: 2 - genes.sum(axis=1),
    )
    assert found.violation == 0
    assert found.error == pytest.approx(2, abs=0.03)


def test_an_impossible_constraint_is_reported_and_is_not_the_goal():
    found = ga(
        lambda bits: bits.sum(axis=1),
        BitGenes(8),
        GA(goal=100),
        np.random.default_rng(0),
        violation=lambda bits: 10 - bits.sum(axis=1),
    )
    assert (found.violation, len(found.best_curve)) == (2, 50)


def test_selection_follows_its_distribution():
    rng = np.random.default_rng(0)
    wheel = np.bincount(np.ravel([roulette(4, rng) for _ in range(3000)]))
    pairs = np.bincount(np.ravel([tournament(4, 2, rng) for _ in range(3000)]))
    assert wheel / wheel.sum() == pytest.approx(np.array([4, 3, 2, 1]) / 10, abs=0.01)
    assert pairs / pairs.sum() == pytest.approx(np.array([7, 5, 3, 1]) / 16, abs=0.01)


def test_the_swarm_follows_the_textbook_update():
    settings = PSO(population=5, generations=6, falling_inertia=True, moving_pulls=True)
    watched = Watched(bowl)
    search(watched, settings, genes=3)

    rng = np.random.default_rng(0)
    x = rng.random((5, 3)) * 2 - 1
    seeds = rng.integers(2**64, size=6, dtype=np.uint64)
    v, p = np.zeros_like(x), x.copy()
    for step, seen in enumerate(watched.genes):
        assert seen == pytest.approx(x, abs=1e-6)
        p = np.where((bowl(x) < bowl(p))[:, None], x, p)
        r1, r2 = np.array([_two_uniforms(seeds[step], i) for i in range(15)]).T.reshape(2, 5, 3)
        inertia, c1, c2 = 0.9 - 0.1 * step, 2.5 - 0.4 * step, 0.5 + 0.4 * step
        v = inertia * v + c1 * r1 * (p - x) + c2 * r2 * (p[bowl(p).argmin()] - x)
        v = np.clip(v, -0.4, 0.4)
        x = np.clip(x + v, -1, 1)


def test_the_swarms_random_numbers_are_uniform_and_independent():
    draws = np.array([_two_uniforms(np.uint64(5), index) for index in range(20_000)])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.01
    lagged = np.column_stack((draws[1:], draws[:-1]))
    assert np.corrcoef(lagged.T) == pytest.approx(np.eye(4), abs=0.03)


def test_each_change_to_the_swarm_has_its_own_switch():
    def moving(**switches):
        return (np.ptp(schedule(PSO(**switches)), axis=0) > 0).tolist()

    assert moving() == moving(chaotic_start=True) == [False, False, False]
    assert moving(falling_inertia=True) == [True, False, False]
    assert moving(moving_pulls=True) == [False, True, True]


@pytest.mark.parametrize("zeta", [0.25, 0.5, 0.7])
def test_the_kent_map_follows_its_formula_and_never_collapses(zeta):
    z = kent_map((500, 20), zeta, np.random.default_rng(0))
    assert z[1] == pytest.approx([x / zeta if x <= zeta else (1 - x) / (1 - zeta) for x in z[0]])
    assert ((z > 0) & (z < 1)).all()
    assert z[-100:].mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("build", [lambda: PSO(zeta=0.5), lambda: GA(bits=8, mixing="blend")])
def test_settings_that_cannot_work_are_refused(build):
    with pytest.raises(ValidationError):
        build()
