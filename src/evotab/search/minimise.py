"""One entry to every search over bounded numbers."""

from dataclasses import replace
from typing import assert_never

import numpy as np
from numpy.random import Generator

from evotab.search.breeding import Fitness
from evotab.search.ga import ga
from evotab.search.genes import BitGenes, RealGenes
from evotab.search.pso import pso
from evotab.search.results import Optimum
from evotab.search.settings import GA, PSO, Search

MUTATION = 0.05


def minimise(
    fitness: Fitness,
    low: np.ndarray,
    high: np.ndarray,
    settings: Search,
    rng: Generator,
    start: np.ndarray | None = None,
) -> Optimum:
    """low, high: (genes,). The fitness is given float32 if both are, and otherwise float64."""
    box = RealGenes(low, high)
    if start is not None:
        start = box.clip(np.atleast_2d(start))
    match settings:
        case PSO():
            return pso(fitness, box, settings, rng, start)
        case GA(bits=int(bits)):
            return _binary_ga(fitness, box, bits, settings, rng, start)
        case GA():
            usual = MUTATION if len(box.low) * MUTATION > 1 else None
            mutation = usual if settings.mutation is None else settings.mutation
            genome = replace(box, mutation=mutation, mixing=settings.mixing or "blend")
            return ga(fitness, genome, settings, rng, start)
        case _:
            assert_never(settings)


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
        shares = (start - box.low) / np.where(box.high > box.low, box.high - box.low, 1)
        start = (np.rint(shares * top).astype(int)[..., None] & digits > 0).reshape(len(start), -1)
    genome = BitGenes(len(box.low) * bits, settings.mutation, settings.mixing or "one-point")
    found = ga(lambda strings: fitness(decode(strings)), genome, settings, rng, start)
    population = decode(found.population)
    return replace(found, genes=population[0], population=population)
