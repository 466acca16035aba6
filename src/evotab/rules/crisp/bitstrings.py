"""Class rules as bit strings (de la Iglesia, Philpott, Bagnall and Rayward-Smith 2003)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from evotab.rules.crisp.space import MiningProblem, Space
from evotab.rules.settings import GaRules, Nsga2Rules
from evotab.search.ga import ga
from evotab.search.genes import BitGenes
from evotab.search.nsga2 import nsga2
from evotab.search.results import Front
from evotab.search.settings import GA, NSGA2


@dataclass(frozen=True)
class Encoding:
    """A Gray-coded number for each limit, and a bit for each category. Zeros match every row."""

    space: Space

    @cached_property
    def _widths(self) -> np.ndarray:
        return np.array([int(size).bit_length() for size in self.space.sizes])

    @cached_property
    def _place_values(self) -> np.ndarray:
        """(bits, slots)"""
        slot = np.repeat(np.arange(len(self._widths)), self._widths)
        power = np.cumsum(self._widths)[slot] - 1 - np.arange(len(slot))
        values = np.zeros((len(slot), len(self._widths)), dtype=np.float32)
        values[np.arange(len(slot)), slot] = 2.0**power
        return values

    @cached_property
    def _levels(self) -> np.ndarray:
        """(slots, codes) what each code of each slot stands for."""
        numbers = np.arange(2 ** self._widths.max())
        levels = np.zeros((len(self._widths), len(numbers)), dtype=np.int64)
        for row, slot, width in zip(levels, self.space.slots, self._widths, strict=True):
            used = numbers[: 2**width]
            if slot.others:
                row[used] = used % (len(slot) + 1)
            else:
                row[used ^ (used >> 1)] = used * (len(slot) + 1) >> width
        return levels

    @property
    def genome(self) -> BitGenes:
        return BitGenes(int(self._widths.sum()))

    def decode(self, bits: np.ndarray) -> np.ndarray:
        codes = (bits.astype(np.float32) @ self._place_values).astype(np.intp)
        return self._levels[np.arange(len(self._levels)), codes]

    def excess(self, bits: np.ndarray) -> np.ndarray:
        """Conditions beyond the cap."""
        return np.maximum(np.count_nonzero(self.decode(bits), axis=1) - self.space.cap, 0)

    def start(self, count: int, rng: Generator) -> np.ndarray:
        """The rule that matches everything, and mutated copies. Random strings match nothing."""
        everything = np.zeros((count, self.genome.length), dtype=bool)
        return np.concatenate([everything[:1], self.genome.mutate(everything[1:], rng)])


def search_by_nsga2(problem: MiningProblem, settings: Nsga2Rules, rng: Generator) -> Front:
    """Confidence and coverage as two objectives. The result is the last generation's front."""
    encoding = Encoding(problem.space)
    front = nsga2(
        lambda bits: problem.objectives(encoding.decode(bits)),
        encoding.genome,
        NSGA2(population=settings.population, generations=settings.generations, archive=False),
        rng,
        encoding.start(settings.population, rng),
        encoding.excess,
    )
    return replace(front, genes=encoding.decode(front.genes))


def lambdas(count: int) -> np.ndarray:
    """Values of λ whose break-even confidences, 1/λ, lie evenly between 0 and 1."""
    return 1 / np.linspace(0, 1, count + 2)[1:-1]


def search_by_ga(problem: MiningProblem, settings: GaRules, rng: Generator) -> Front:
    """The best rule for each λ. Unlike those of a true front, they may dominate one another."""
    encoding = Encoding(problem.space)
    search = GA(population=settings.population, generations=settings.generations)
    best, evaluations = [], 0
    for weight in lambdas(settings.lambdas):

        def loss(bits: np.ndarray, weight: float = weight) -> np.ndarray:
            hits, matched = problem.counts(encoding.decode(bits))
            return np.where(hits > 0, matched - weight * hits, np.inf)

        start = encoding.start(settings.population, rng)
        optimum = ga(loss, encoding.genome, search, rng, start, encoding.excess)
        best.append(optimum.genes if not optimum.violation else start[0])
        evaluations += optimum.evaluations
    rules = encoding.decode(np.array(best))
    objectives, distinct = np.unique(problem.objectives(rules), axis=0, return_index=True)
    return Front(rules[distinct], objectives, evaluations)
