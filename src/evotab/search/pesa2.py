"""PESA-II (Corne, Jerram, Knowles and Oates): an archive that breeds from its sparse regions."""

import numpy as np
from numpy.random import Generator

from evotab.search.breeding import Fitness, breed, evaluate
from evotab.search.genes import Genome
from evotab.search.pareto import non_dominated, normalise
from evotab.search.results import Front
from evotab.search.settings import PESA2


def pesa2(
    fitness: Fitness,
    genome: Genome,
    settings: PESA2,
    rng: Generator,
    start: np.ndarray | None = None,
) -> Front:
    """`start`, of any size, replaces the random first population."""
    genes = genome.sample(settings.population, rng) if start is None else start
    objectives, evaluations = evaluate(fitness, genes), len(genes)
    for generation in range(settings.generations + 1):
        kept = non_dominated(objectives)
        if len(kept) > settings.archive:
            kept = kept[_least_crowded(cells(objectives[kept], settings.grid), settings, rng)]
        genes, objectives = genes[kept], objectives[kept]
        if generation == settings.generations:
            break
        if len(genes):
            parents = select(cells(objectives, settings.grid), settings.population, rng)
            children = breed(genes, parents, genome, settings.crossover, rng)
        else:
            children = genome.sample(settings.population, rng)
        genes = np.concatenate((genes, children))
        objectives = np.concatenate((objectives, evaluate(fitness, children)))
        evaluations += len(children)
    return Front(genes, objectives, evaluations)


def cells(objectives: np.ndarray, grid: int) -> np.ndarray:
    """Each solution's cell, in a grid that spans the archive."""
    places = np.minimum(normalise(objectives) * grid, grid - 1).astype(np.int64)
    return places @ grid ** np.arange(objectives.shape[1])


def select(cell: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """(2, count) parents: the sparser of two occupied cells, and then any of its solutions."""
    order = cell.argsort(kind="stable")
    _, starts, sizes = np.unique(cell[order], return_index=True, return_counts=True)
    draws = rng.random((3, 2, count))
    first, second = (draws[:2] * len(sizes)).astype(np.intp)
    winners = np.where(sizes[first] <= sizes[second], first, second)
    return order[starts[winners] + (draws[2] * sizes[winners]).astype(np.intp)]


def _least_crowded(cell: np.ndarray, settings: PESA2, rng: Generator) -> np.ndarray:
    """What is left when solutions leave the fullest cell, at random, until the archive fits."""
    order = np.lexsort((rng.random(len(cell)), cell))
    place_in_cell = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    return np.sort(order[np.lexsort((rng.random(len(cell)), place_in_cell))[: settings.archive]])
