"""A generational genetic algorithm with elitism."""

import math

import numpy as np
from numpy.random import Generator

from evotab.search.breeding import (
    Fitness,
    Violation,
    breed,
    evaluate,
    roulette,
    tournament,
    violations,
    with_start,
)
from evotab.search.genes import Genome
from evotab.search.results import Optimum, finite_means
from evotab.search.settings import GA

ENTRANTS = 3


def ga(
    fitness: Fitness,
    genome: Genome,
    settings: GA,
    rng: Generator,
    start: np.ndarray | None = None,
    violation: Violation | None = None,
) -> Optimum:
    """Minimise. The lesser violation wins, and between equal ones the lesser error (Deb).

    The genome owns its operators: `minimisers.ga` builds one from the settings.
    """
    size = settings.population
    elite = min(max(1, math.ceil(settings.elite * size)), size - 1)
    genes = with_start(genome.sample(size, rng), start)
    errors, excess = evaluate(fitness, genes).reshape(size), violations(violation, genes)
    history = []
    while True:
        # The sort is stable and the elite come first, so a tie never replaces the best.
        order = np.lexsort((errors, excess, errors == np.inf))[:size]
        genes, errors, excess = genes[order], errors[order], excess[order]
        history.append(errors)
        at_goal = settings.goal is not None and errors[0] <= settings.goal and not excess[0]
        if at_goal or len(history) == settings.generations:
            break
        if settings.selection == "roulette":
            parents = roulette(size, rng)
        else:
            parents = tournament(size, ENTRANTS, rng)
        children = breed(genes, parents, genome, settings.crossover, rng)
        genes = np.concatenate((genes[:elite], children))
        errors = np.concatenate((errors[:elite], evaluate(fitness, children).reshape(size)))
        excess = np.concatenate((excess[:elite], violations(violation, children)))
    return Optimum(
        genes=genes[0],
        error=float(errors[0]),
        best_curve=np.array([generation[0] for generation in history]),
        mean_curve=finite_means(history),
        evaluations=size * len(history),
        population=genes,
        violation=float(excess[0]),
    )
