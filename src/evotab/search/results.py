"""What a search returns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Optimum:
    """The best individual that a search saw."""

    genes: np.ndarray
    error: float
    """Infinite if no individual had a finite one."""
    best_curve: np.ndarray
    """(generations,) the error of the best individual so far."""
    mean_curve: np.ndarray
    """(generations,) the mean of each generation's finite errors, or NaN if it had none."""
    evaluations: int
    population: np.ndarray
    """(population, genes) the last generation, or each particle's best place; the best first."""
    violation: float = 0.0
    """Above 0 if no individual met the constraints."""


@dataclass(frozen=True)
class Front:
    """Solutions of which none dominates another, by rising first objective.

    It is empty if no individual met the constraints with finite objectives.
    """

    genes: np.ndarray
    """(solutions, genes)"""
    objectives: np.ndarray
    """(solutions, objectives), no two rows alike."""
    evaluations: int
    history: tuple[np.ndarray, ...] = ()
    """For each generation, the objectives of its new leaders: see `pareto.hypervolume_curve`."""


def finite_means(errors: Sequence[np.ndarray]) -> np.ndarray:
    """The mean of each generation's finite errors."""
    table = np.array(errors)
    finite = np.isfinite(table)
    with np.errstate(invalid="ignore", over="ignore"):
        return table.sum(axis=1, where=finite) / finite.sum(axis=1)
