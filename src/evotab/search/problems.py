"""Test problems with known fronts: Zitzler, Deb and Thiele's, and DTLZ2."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from evotab.search.genes import RealGenes
from evotab.search.pareto import non_dominated

# On a coarse grid, a solution between two points would seem further off than one at an end.
FINE_GRID = 250_000


@dataclass(frozen=True)
class BenchmarkProblem:
    """Every gene lies in [0, 1]. The first objectives − 1 of them choose a place on the front."""

    fitness: Callable[[np.ndarray], np.ndarray]
    genes: int
    objectives: int
    optimum: float
    """The value of all the other genes on the front."""
    shape: str

    @property
    def genome(self) -> RealGenes:
        return RealGenes(np.zeros(self.genes), np.ones(self.genes))

    def true_front(self, points: int = 2500) -> np.ndarray:
        """The non-dominated ones of about that many points on a grid."""
        free = self.objectives - 1
        grid = np.meshgrid(*[np.linspace(0, 1, round(points ** (1 / free)))] * free)
        genes = np.full((grid[0].size, self.genes), self.optimum)
        genes[:, :free] = np.column_stack([axis.ravel() for axis in grid])
        objectives = self.fitness(genes)
        return objectives[non_dominated(objectives)]

    def distance_to_front(self, found: np.ndarray) -> float:
        """The mean over found: (solutions, objectives), each scaled to the front's extent."""
        tree, spans = self._fine_front
        return float(tree.query(found / spans)[0].mean())

    @cached_property
    def _fine_front(self) -> tuple[KDTree, np.ndarray]:
        front = self.true_front(FINE_GRID)
        spans = np.ptp(front, axis=0)
        return KDTree(front / spans), spans


def _zdt(shape: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Callable:
    def fitness(genes: np.ndarray) -> np.ndarray:
        first, distance = genes[:, 0], 1 + 9 * genes[:, 1:].mean(axis=1)
        return np.column_stack((first, distance * shape(first, first / distance)))

    return fitness


def _broken(first: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    return 1 - np.sqrt(ratio) - ratio * np.sin(10 * np.pi * first)


def _dtlz2(genes: np.ndarray) -> np.ndarray:
    radius = 1 + np.square(genes[:, 2:] - 0.5).sum(axis=1, keepdims=True)
    up, around = genes[:, :2].T * (np.pi / 2)
    flat = np.cos(up)
    return radius * np.column_stack((flat * np.cos(around), flat * np.sin(around), np.sin(up)))


PROBLEMS = {
    "zdt1": BenchmarkProblem(_zdt(lambda _, ratio: 1 - np.sqrt(ratio)), 30, 2, 0.0, "convex"),
    "zdt2": BenchmarkProblem(_zdt(lambda _, ratio: 1 - ratio**2), 30, 2, 0.0, "concave"),
    "zdt3": BenchmarkProblem(_zdt(_broken), 30, 2, 0.0, "broken"),
    "dtlz2": BenchmarkProblem(_dtlz2, 12, 3, 0.5, "concave"),
}
