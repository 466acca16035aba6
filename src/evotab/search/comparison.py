"""The treatments of objectives, side by side on a problem whose front is known."""

from itertools import product
from math import comb

import numpy as np
from numpy.random import Generator

from evotab.search.nsga2 import nsga2
from evotab.search.pareto import hypervolume, thin
from evotab.search.problems import BenchmarkProblem
from evotab.search.settings import NSGA2, Comparison, Lexicographic, Pareto, Scalarised, Treatment

# The hypervolume's reference point, a little beyond the true front so that its ends count.
REFERENCE = 1.1
# A weight of 0 would leave a search little reason to approach the front.
LEAST_WEIGHT = 0.01


def offer(
    problem: BenchmarkProblem, kind: str, settings: Comparison, rng: Generator
) -> tuple[np.ndarray, int]:
    """The objectives of the solutions that a treatment offers, and the evaluations it made."""
    treatments = preferences(kind, np.ptp(problem.true_front(), axis=0), settings.solutions)
    generations = settings.generations * settings.solutions // len(treatments)
    searches = [
        NSGA2(population=settings.population, generations=generations, treatment=treatment)
        for treatment in treatments
    ]
    fronts = [nsga2(problem.fitness, problem.genome, search, rng) for search in searches]
    found = np.concatenate([front.objectives for front in fronts])
    # More points cover a front better whatever their source, so all offer the same number.
    return found[thin(found, settings.solutions)], sum(front.evaluations for front in fronts)


def preferences(kind: str, spans: np.ndarray, count: int) -> list[Treatment]:
    """One treatment for each search. Weights and tolerances use the true front's extent."""
    if kind == "scalarised":
        weights = np.maximum(_even_weights(len(spans), count), LEAST_WEIGHT) / spans
        return [Scalarised(weights=tuple(row)) for row in weights]
    if kind == "lexicographic":
        # With two objectives, tolerances of one order of priority reach the whole front.
        turns = range(1 if len(spans) == 2 else len(spans))
        orders = [np.roll(np.arange(len(spans)), turn) for turn in turns]
        treatments: list[Treatment] = []
        for index, fraction in enumerate(np.linspace(0, 1, count)):
            order = orders[index % len(orders)]
            priority, tolerance = tuple((order + 1).tolist()), fraction * spans[order[0]]
            treatments.append(Lexicographic(priority=priority, tolerance=tolerance))
        return treatments
    return [Pareto()]


def _even_weights(objectives: int, count: int) -> np.ndarray:
    """That many points of the coarsest lattice on the simplex that has enough."""
    steps = next(n for n in range(1, count) if comb(n + objectives - 1, n) >= count)
    cells = product(range(steps + 1), repeat=objectives - 1)
    lattice = np.array([(*cell, steps - sum(cell)) for cell in cells if sum(cell) <= steps])
    return lattice[thin(lattice, count)] / steps


def quality(found: np.ndarray, true_front: np.ndarray) -> dict[str, float]:
    """How well the solutions cover the true front, with each objective scaled to [0, 1] on it."""
    low, spans = true_front.min(axis=0), np.ptp(true_front, axis=0)
    found, true_front = (found - low) / spans, (true_front - low) / spans
    reference = np.full(len(spans), REFERENCE)
    gaps = np.linalg.norm(true_front[:, None] - found, axis=2).min(axis=1)
    return {
        "hypervolume": hypervolume(found, reference) / hypervolume(true_front, reference),
        "igd": float(gaps.mean()),
        "largest_gap": float(gaps.max()),
    }
