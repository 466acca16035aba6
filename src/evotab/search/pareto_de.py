"""Pareto differential evolution with local learning (Abbass's memetic algorithm)."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from evotab.search.breeding import Fitness, evaluate
from evotab.search.nsga2 import survival_order
from evotab.search.pareto import dominates, non_dominated
from evotab.search.results import Front
from evotab.search.settings import Pareto, ParetoDE

PARENTS = 3


def pareto_de(
    fitness: Fitness,
    start: np.ndarray,
    settings: ParetoDE,
    rng: Generator,
    learn: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> Front:
    """start: (population, genes), unbounded. What `learn` makes of an individual is inherited."""
    genes = learn(start)
    objectives = evaluate(fitness, genes)
    evaluations = len(genes)
    for _ in range(settings.generations - 1):
        order, leaders = survival_order(objectives, np.zeros(len(genes)), Pareto())
        # Only the front breeds, joined by the next best while it is too small.
        living = order[: max(leaders, PARENTS)]
        genes, objectives = genes[living], objectives[living]
        trios = rng.random((settings.population, len(genes))).argsort(axis=1)[:, :PARENTS].T
        children = learn(_children(genes[trios], settings, rng))
        scores = evaluate(fitness, children)
        evaluations += len(children)
        if settings.entry == "dominating":
            enters = dominates(scores, objectives[trios[0]])
            children, scores = children[enters], scores[enters]
        genes, objectives = np.concatenate((genes, children)), np.concatenate((objectives, scores))
    front = non_dominated(objectives)
    return Front(genes[front], objectives[front], evaluations)


def _children(parents: np.ndarray, settings: ParetoDE, rng: Generator) -> np.ndarray:
    """p₁ + N(0, 1)(p₂ − p₃) in the genes that cross over. parents: (3, children, genes)."""
    main, second, third = parents
    count, length = main.shape
    crossover = rng.random(main.shape) < settings.crossover
    crossover[np.arange(count), rng.integers(length, size=count)] = True
    mutated = rng.random(main.shape) < settings.mutation
    scale, noise = rng.standard_normal((2, count, length))
    return (main + crossover * scale * (second - third) + mutated * noise).astype(main.dtype)
