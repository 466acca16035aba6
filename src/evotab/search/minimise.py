"""One entry to every search over bounded numbers."""

from importlib import import_module

import numpy as np
from numpy.random import Generator

from evotab.search.breeding import Fitness
from evotab.search.genes import RealGenes
from evotab.search.results import Optimum
from evotab.search.settings import Search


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
    minimiser = import_module(f"evotab.search.minimisers.{settings.kind}")
    return minimiser.search(fitness, box, settings, rng, start)
