"""Levenberg-Marquardt (Hagan & Menhaj 1994), with the defaults of MATLAB's trainlm."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evotab.networks import kernel
from evotab.networks.algebra import cholesky
from evotab.networks.description import Network
from evotab.networks.records import BACKWARD, Rows, Trained
from evotab.networks.settings import Training
from evotab.networks.training.jacobian import normal_equations

LEAST_DAMPING, MOST_DAMPING = 1e-9, 1e10


@dataclass
class Damping:
    """Moves between Gauss-Newton steps, when it is small, and short steps down the gradient."""

    value: float = 1e-3
    rise: float = 10.0
    fall: float = 10.0
    trials: int = 0

    def step(
        self,
        weights: np.ndarray,
        curvature: np.ndarray,
        descent: np.ndarray,
        penalties: np.ndarray,
        loss: Callable[[np.ndarray], float],
    ) -> np.ndarray | None:
        """Weights with a lower loss + Σ penalty · weight², or None if no step finds any."""
        present = loss(weights) + penalties @ weights**2
        descent = descent - penalties * weights
        while self.value <= MOST_DAMPING:
            if factor := cholesky(curvature, penalties + self.value):
                self.trials += 1
                moved = weights + factor.solve(descent)
                if loss(moved) + penalties @ moved**2 < present:
                    self.value = max(self.value / self.fall, LEAST_DAMPING)
                    return moved
            self.value *= self.rise
        return None


def summed_loss(network: Network, rows: Rows) -> Callable[[np.ndarray], float]:
    """The function from weights (size,) to the loss whose normal equations are solved."""
    mean_loss = kernel.fitness(network, rows)
    return lambda weights: len(rows) * mean_loss(weights[None])[0]


def levenberg_marquardt(
    network: Network,
    start: np.ndarray,
    rows: Rows,
    validation: Rows | None,
    mask: np.ndarray,
    settings: Training,
) -> Trained:
    """start, mask: (size,). With validation rows, it keeps the weights that did best on them."""
    total = summed_loss(network, rows)
    check = kernel.fitness(network, validation) if validation else lambda _: np.array([np.nan])

    def expand(free: np.ndarray) -> np.ndarray:
        weights = np.zeros(network.size, dtype=np.float32)
        weights[mask] = free
        return weights

    def loss(free: np.ndarray) -> float:
        return total(expand(free))

    free = kept = start[mask].astype(float)
    penalties = settings.penalty / 2 * network.connections[mask]
    losses, checks = [loss(free) / len(rows)], [check(start[None])[0]]
    damping, best, jacobians = Damping(), 0, 0
    for epoch in range(1, settings.epochs + 1):
        if not losses[-1] > settings.goal:
            break
        (curvature,), (descent,) = normal_equations(network, expand(free)[None], [rows])
        jacobians += 1
        # With no penalty, the least damping would be lost in float32.
        curvature = curvature[mask][:, mask].astype(float)
        moved = damping.step(free, curvature, descent[mask], penalties, loss)
        if moved is None:
            break
        free = moved
        losses.append(loss(free) / len(rows))
        checks.append(check(expand(free)[None])[0])
        if not validation or checks[-1] < checks[best]:
            kept, best = free, epoch
        elif epoch - best >= settings.waits:
            break
    work = len(rows) * (jacobians * network.outputs * (BACKWARD + len(free) // 2) + damping.trials)
    work += len(checks) * len(validation or ())
    weights = expand(kept) * (1 if np.isfinite(losses[0]) else np.nan)
    return Trained(weights[None], np.array([losses]), np.array([checks]), np.array([work]))
