"""The path that training takes, and the loss on the plane in which several paths lie."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from evotab.networks import kernel
from evotab.networks.budget import fitness_rows
from evotab.networks.fitting import start, train
from evotab.networks.problem import TrainingProblem

GRID = 60


def descent_path(problem: TrainingProblem, rng: np.random.Generator) -> np.ndarray:
    """(steps + 1, size): the weights at the start and after each step."""
    training, steps = problem.method.train, problem.method.path_steps
    assert training is not None
    first = start(problem, rng).weights[None]
    # Train copies of one network on the same batches. Copy n stops after n steps.
    trainings = [
        training.model_copy(update={"steps": n, "epochs": steps, "goal": 0, "stopping": "none"})
        for n in range(1, steps + 1)
    ]
    rows = problem.rows(problem.fitting, fitness_rows(problem.network))
    rngs = [deepcopy(rng) for _ in trainings]
    return np.vstack(
        [first, train(problem.network, first.repeat(steps, axis=0), rows, trainings, rngs).weights]
    )


@dataclass(frozen=True)
class Surface:
    across: np.ndarray
    up: np.ndarray
    losses: np.ndarray
    """(up, across)."""
    paths: list[np.ndarray]
    """Each (steps + 1, 2), projected onto the plane."""
    explained: float
    """The fraction of the paths' variance that lies in the plane."""


def loss_surface(problem: TrainingProblem, paths: Sequence[np.ndarray]) -> Surface:
    """On the plane of the first two principal components of the paths."""
    points = np.concatenate(paths)
    points = points[np.isfinite(points).all(axis=1)]
    centre = points.mean(axis=0)
    _, spreads, directions = np.linalg.svd(points - centre, full_matrices=False)
    plane = np.zeros((2, len(centre)))
    plane[: len(directions)] = directions[:2]
    flat = (points - centre) @ plane.T
    margin = 0.15 * np.ptp(flat, axis=0).max() or 1.0
    across, up = np.linspace(flat.min(axis=0) - margin, flat.max(axis=0) + margin, GRID).T
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    rows = problem.rows(problem.fitting, fitness_rows(problem.network))
    losses = kernel.errors(problem.network, centre + grid @ plane, rows).reshape(GRID, GRID)
    explained = np.sum(spreads[:2] ** 2) / (np.sum(spreads**2) or 1.0)
    return Surface(across, up, losses, [(path - centre) @ plane.T for path in paths], explained)
