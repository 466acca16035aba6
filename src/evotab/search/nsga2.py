"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan), over any genome."""

import numpy as np
from numpy.random import Generator

from evotab.search.breeding import (
    Fitness,
    Violation,
    breed,
    evaluate,
    tournament,
    violations,
    with_start,
)
from evotab.search.genes import Genome
from evotab.search.pareto import Archive, originals
from evotab.search.results import Front
from evotab.search.settings import NSGA2, Pareto, Treatment
from evotab.search.treatments import best_first


def nsga2(
    fitness: Fitness,
    genome: Genome,
    settings: NSGA2,
    rng: Generator,
    start: np.ndarray | None = None,
    violation: Violation | None = None,
) -> Front:
    """Parents and children compete for places; the sorted survivors breed by tournament."""
    size = settings.population
    keep_all = settings.archive and isinstance(settings.treatment, Pareto)
    archive, history = Archive(), []
    genes = with_start(genome.sample(size, rng), start)
    objectives, excess = evaluate(fitness, genes).reshape(size, -1), violations(violation, genes)
    while True:
        order, leaders = survival_order(objectives, excess, settings.treatment)
        new = order[:leaders][order[:leaders] < size]
        history.append(objectives[new])
        if keep_all:
            archive.add(genes[new], history[-1])
        order = order[:size]
        genes, objectives, excess = genes[order], objectives[order], excess[order]
        if len(history) == settings.generations:
            break
        children = breed(genes, tournament(size, 2, rng), genome, settings.crossover, rng)
        # Children come first and so win ties, which lets the search drift across plateaus.
        genes = np.concatenate((children, genes))
        objectives = np.concatenate((evaluate(fitness, children).reshape(size, -1), objectives))
        excess = np.concatenate((violations(violation, children), excess))
    archive.add(genes[:leaders], objectives[:leaders])
    return archive.front(size * len(history), history)


def survival_order(
    objectives: np.ndarray, excess: np.ndarray, treatment: Treatment
) -> tuple[np.ndarray, int]:
    """The rows, the best first, and how many of the first are solutions.

    After the ranked rows come their copies, those of solutions first: ranked with the rest, they
    would fill a population of discrete genes. Then come the rows that break the constraints, the
    lesser violation first, and last those whose evaluation failed.
    """
    setback = excess
    if not np.isfinite(objectives).all():
        setback = np.where(np.isfinite(objectives).all(axis=1), excess, np.inf)
    sound = np.flatnonzero(setback == 0)
    unsound = setback.argsort(kind="stable")[len(sound) :]
    if not len(sound):
        return unsound, 0
    firsts = sound[originals(objectives[sound])]
    ranked, copied = sound[firsts == sound], firsts != sound
    order, leaders = best_first(objectives[ranked], treatment)
    merit = np.empty(len(objectives), dtype=np.intp)
    merit[ranked[order]] = np.maximum(np.arange(len(order)), leaders - 1)
    copies = sound[copied][merit[firsts[copied]].argsort(kind="stable")]
    return np.concatenate((ranked[order], copies, unsound)), leaders
