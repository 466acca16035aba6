"""Our search for crisp rules: NSGA-II on the conditions themselves, then Pareto local search."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evotab.rules.crisp.space import MiningProblem, Space
from evotab.rules.settings import ClassRules
from evotab.search.genes import swap_genes
from evotab.search.nsga2 import nsga2
from evotab.search.pareto import non_dominated
from evotab.search.results import Front
from evotab.search.settings import NSGA2

# The front is brought up to date after this many of its rules have been swept.
BATCH = 24
# The fractions of mutations that add a condition, and that drop one. The others shift a limit.
ADDING, DROPPING = 0.4, 0.1
# A shift has a standard deviation of 1 + (the slot's levels / this) levels.
SHIFTS_A_SLOT = 20


@dataclass(frozen=True)
class ConditionGenes:
    """A level for each slot, and never more conditions than the cap."""

    space: Space

    def sample(self, count: int, rng: Generator) -> np.ndarray:
        """One step from the rule that matches everything: long random rules match nothing."""
        rules = np.zeros((count, len(self.space.slots)), dtype=np.int64)
        slots = rng.integers(rules.shape[1], size=count)
        rules[np.arange(count), slots] = 1 + rng.integers(self.space.sizes[slots])
        return rules

    def crossover(self, mothers: np.ndarray, fathers: np.ndarray, rng: Generator) -> np.ndarray:
        return self._capped(swap_genes(mothers, fathers, "uniform", rng), rng)

    def mutate(self, genes: np.ndarray, rng: Generator) -> np.ndarray:
        """Add a condition, shift one, or drop one."""
        rows, move = np.arange(len(genes)), rng.random(len(genes))
        adding = move < ADDING
        eligible = adding[:, None] | (genes > 0)
        slots = (rng.random(genes.shape, np.float32) * eligible).argmax(axis=1)
        sizes = self.space.sizes[slots]
        shifted = genes[rows, slots] + rng.normal(0, 1 + sizes / SHIFTS_A_SLOT).round()
        kept = shifted.clip(0, sizes) * (move < 1 - DROPPING)
        mutants = genes.copy()
        mutants[rows, slots] = np.where(adding, 1 + rng.integers(sizes), kept)
        return self._capped(mutants, rng)

    def _capped(self, rules: np.ndarray, rng: Generator) -> np.ndarray:
        while len(long := np.flatnonzero(np.count_nonzero(rules, axis=1) > self.space.cap)):
            draws = 1 + rng.random((len(long), rules.shape[1]), np.float32)
            rules[long, (draws * (rules[long] > 0)).argmax(axis=1)] = 0
        return rules


def search_directly(problem: MiningProblem, settings: ClassRules, rng: Generator) -> Front:
    search = NSGA2(population=settings.population, generations=settings.generations)
    everything = np.zeros((1, len(problem.space.slots)), dtype=np.int64)
    front = nsga2(problem.objectives, ConditionGenes(problem.space), search, rng, everything)
    return _polish(problem, front, settings.sweeps, rng)


def _polish(problem: MiningProblem, front: Front, sweeps: int, rng: Generator) -> Front:
    """Try every rule one condition away from a rule of the front, until none is an improvement."""
    rules, left = front.genes, sweeps
    stems = np.zeros_like(rules[:1])
    swept: set[bytes] = set()
    while len(stems := stems[:left]):
        swept.update(stem.tobytes() for stem in stems)
        left -= len(stems)
        better = problem.improvements(rules, stems, np.zeros(len(stems), dtype=np.int64))
        rules = np.concatenate([rules, better])
        rules = rules[non_dominated(problem.objectives(rules))]
        stems = _unswept(rules[rng.permutation(len(rules))], problem.space.cap, swept)
    tried = (sweeps - left) * int(problem.space.sizes.sum())
    return Front(rules, problem.objectives(rules), front.evaluations + tried)


def _unswept(rules: np.ndarray, cap: int, swept: set[bytes]) -> np.ndarray:
    """Untried stems from the first batch that has any: rules less a condition, or short ones."""
    for start in range(0, len(rules), BATCH):
        batch = rules[start : start + BATCH]
        parents, slots = np.nonzero(batch)
        shorter = batch[parents]
        shorter[np.arange(len(shorter)), slots] = 0
        stems = np.concatenate([batch[np.count_nonzero(batch, axis=1) < cap], shorter])
        fresh = {key: stem for stem in stems if (key := stem.tobytes()) not in swept}
        if fresh:
            return np.array(list(fresh.values()))
    return rules[:0]
