"""The steps that population searches share. Parents come sorted, the best first."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from evotab.search.genes import Genome

Fitness = Callable[[np.ndarray], np.ndarray]
"""(population, genes) -> (population,) or (population, objectives), all minimised."""
Violation = Callable[[np.ndarray], np.ndarray]
"""(population, genes) -> (population,): how far each breaks the constraints, or 0.

A search calls it right after the fitness and on the same genes, so the two can share work.
"""


def evaluate(fitness: Fitness, genes: np.ndarray) -> np.ndarray:
    """Each individual's fitness. Whatever is not finite becomes infinity, the worst."""
    values = np.asarray(fitness(genes), dtype=float)
    if values.shape[:1] != genes.shape[:1]:
        raise ValueError(f"The fitness has shape {values.shape} for {len(genes)} individuals.")
    return np.where(np.isfinite(values), values, np.inf)


def violations(violation: Violation | None, genes: np.ndarray) -> np.ndarray:
    """How far each individual breaks the constraints."""
    if violation is None:
        return np.zeros(len(genes))
    return np.maximum(evaluate(violation, genes), 0)


def with_start(drawn: np.ndarray, start: np.ndarray | None) -> np.ndarray:
    """A random first generation, with the caller's own individuals in its first rows."""
    if start is not None:
        given = np.atleast_2d(start)[: len(drawn)]
        drawn[: len(given)] = given
    return drawn


def tournament(population: int, entrants: int, rng: Generator) -> np.ndarray:
    """(2, population) places of parents, each the best of some drawn at random."""
    return (rng.random((entrants, 2, population)).min(axis=0) * population).astype(np.intp)


def roulette(population: int, rng: Generator) -> np.ndarray:
    """(2, population) places of parents. Slots follow rank, so the errors' scale is irrelevant."""
    wheel = np.arange(population, 0, -1).cumsum()
    return wheel.searchsorted(rng.random((2, population)) * wheel[-1], side="right")


def breed(
    genes: np.ndarray, parents: np.ndarray, genome: Genome, crossover: float, rng: Generator
) -> np.ndarray:
    """One child for each pair of places in parents: (2, children)."""
    children = genes[parents[0]]
    # The pairs are in random order, so the first ones are a random sample of them.
    if mated := rng.binomial(len(children), crossover):
        children[:mated] = genome.crossover(children[:mated], genes[parents[1, :mated]], rng)
    return genome.mutate(children, rng)
