"""ELSA (Menczer, Degeratu and Street): agents that compete only for the energy in their bins."""

import numpy as np
from numpy.random import Generator

from evotab.search.breeding import Fitness, breed, evaluate
from evotab.search.genes import Genome
from evotab.search.pareto import Archive
from evotab.search.results import Front
from evotab.search.settings import ELSA


def elsa(fitness: Fitness, genome: Genome, settings: ELSA, rng: Generator) -> Front:
    """The objectives are minimised and lie in [0, 1]. The front is that of all that was scored."""
    archive, evaluations = Archive(), 0
    agents, energy = genome.sample(0, rng), np.zeros(0)
    while evaluations < settings.evaluations:
        if len(agents):
            parents = np.stack((np.arange(len(agents)), rng.permutation(len(agents))))
            children = breed(agents, parents, genome, settings.crossover, rng)
        else:
            agents = children = genome.sample(settings.population, rng)
            energy = np.full(len(agents), settings.threshold / 2)
        left = settings.evaluations - evaluations
        agents, children, energy = agents[:left], children[:left], energy[:left]
        objectives = evaluate(fitness, children)
        archive.add(children, objectives)
        evaluations += len(children)

        energy = energy + intake(1 - objectives.clip(0, 1), settings) - settings.cost
        alive, fertile = energy > 0, energy > settings.threshold
        energy[fertile] /= 2
        # Shuffle, because earlier agents take their energy first.
        order = rng.permutation(alive.sum() + fertile.sum())
        agents = np.concatenate((agents[alive], children[fertile]))[order]
        energy = np.concatenate((energy[alive], energy[fertile]))[order]
    return archive.front(evaluations)


def intake(values: np.ndarray, settings: ELSA) -> np.ndarray:
    """values: (agents, objectives), 1 the best. In turn, each takes up to its value from its bins.

    The bins are refilled in proportion to their value, with enough in all for `population` agents.
    """
    worth = np.arange(1, settings.bins + 1)
    supply = settings.population * settings.cost / values.shape[1] * worth / worth.sum()
    bins = np.minimum(values * settings.bins, settings.bins - 1).astype(np.intp)
    wanted = np.where(bins[:, :, None] == np.arange(settings.bins), values[:, :, None], 0)
    taken_before = wanted.cumsum(axis=0) - wanted
    return np.clip(supply - taken_before, 0, wanted).sum(axis=(1, 2))
