"""The genetic algorithm over bounded numbers, as real genes or as binary ones."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from evotab.search.breeding import Fitness
from evotab.search.ga import ga
from evotab.search.genes import BitGenes, RealGenes
from evotab.search.results import Optimum
from evotab.search.settings import GA

# The chance that a real gene mutates, where that makes more than one in a child.
MUTATION = 0.05


def search(
    fitness: Fitness, box: RealGenes, settings: GA, rng: Generator, start: np.ndarray | None
) -> Optimum:
    if settings.bits:
        return _binary_ga(fitness, box, settings.bits, settings, rng, start)
    usual = MUTATION if len(box.low) * MUTATION > 1 else None
    mutation = usual if settings.mutation is None else settings.mutation
    genome = replace(box, mutation=mutation, mixing=settings.mixing or "blend")
    return ga(fitness, genome, settings, rng, start)


def _binary_ga(
    fitness: Fitness,
    box: RealGenes,
    bits: int,
    settings: GA,
    rng: Generator,
    start: np.ndarray | None,
) -> Optimum:
    """The GA over a grid of 2^bits levels a number, both bounds among them."""
    digits, top = 2 ** np.arange(bits)[::-1], 2**bits - 1
    worth = digits.astype(np.float32)

    def decode(strings: np.ndarray) -> np.ndarray:
        levels = strings.reshape(-1, bits).astype(np.float32) @ worth
        return box.scale(levels.reshape(len(strings), -1).astype(float) / top)

    if start is not None:
        fractions = (start - box.low) / np.where(box.high > box.low, box.high - box.low, 1)
        levels = np.rint(fractions * top).astype(int)
        start = (levels[..., None] & digits > 0).reshape(len(start), -1)
    genome = BitGenes(len(box.low) * bits, settings.mutation, settings.mixing or "one-point")
    found = ga(lambda strings: fitness(decode(strings)), genome, settings, rng, start)
    population = decode(found.population)
    return replace(found, genes=population[0], population=population)
