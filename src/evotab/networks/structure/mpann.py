"""MPANN (Abbass 2001): an individual is a network's weights, then a switch for each hidden unit."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.networks import kernel
from evotab.networks.budget import affordable, fitness_rows
from evotab.networks.fitted import FittedNetworks
from evotab.networks.fitting import train
from evotab.networks.problem import TrainingProblem
from evotab.networks.settings import NetworkMethod
from evotab.networks.structure.settings import Mpann
from evotab.search.pareto_de import pareto_de


@dataclass(frozen=True)
class Sizes:
    """The front, the smallest network first."""

    networks: list[FittedNetworks]
    """Without the units that are switched off."""
    units: list[int]
    chosen: int
    """The place of the smallest that is good enough on the validation rows."""
    notes: list[str]


def mpann(method: Mpann, dataset: Dataset, split: Split, rng: Generator) -> Sizes:
    widest = NetworkMethod(
        name=method.name,
        hidden=(method.hidden,),
        activation=method.activation,
        output_activation=method.output_activation,
    )
    problem = TrainingProblem.pose(widest, dataset, split)
    network, size = problem.network, problem.network.size
    plan = affordable(method.train, network, min(len(split.fitting), fitness_rows(network)))
    rows = problem.rows(split.fitting, min(plan.rows, fitness_rows(network)))
    losses = kernel.fitness(network, rows)

    def masks(genes: np.ndarray) -> np.ndarray:
        return network.unit_masks(genes[:, size:] > 0)

    def learn(genes: np.ndarray) -> np.ndarray:
        weights, switches = genes[:, :size], genes[:, size:]
        on = switches >= 0.5
        on[np.arange(len(on)), switches.argmax(axis=1)] = True
        used = network.unit_masks(on)
        trained = train(network, weights, rows, plan.training, rng, masks=used).weights
        # A unit that is off keeps its weights for a descendant, and so does a child that diverged.
        return np.hstack((np.where(used & np.isfinite(trained), trained, weights), on))

    def fitness(genes: np.ndarray) -> np.ndarray:
        weights = genes[:, :size] * masks(genes)
        return np.column_stack((genes[:, size:].sum(axis=1), losses(weights)))

    count = method.search.population
    # The first generation has all sizes equally often. Random switches would favour the middle.
    switches = np.arange(method.hidden) < np.linspace(1, method.hidden, count).round()[:, None]
    start = np.hstack((network.random_weights(count, rng), switches))
    front = pareto_de(fitness, start, method.search, rng, learn)

    weights, used = front.genes[:, :size], masks(front.genes)
    # Squared error for classes too, because one confident mistake can dominate cross-entropy.
    squared = replace(network, loss="mse")
    checks = kernel.errors(squared, weights * used, problem.rows(split.validation))
    units = front.objectives[:, 0].astype(int).tolist()
    networks = [
        replace(problem, network=replace(network, widths=(width, network.outputs))).fitted(one[on])
        for width, one, on in zip(units, weights, used, strict=True)
    ]
    notes = list(plan.notes)
    if fitness_rows(network) <= plan.rows and len(rows) < len(split.fitting):
        notes.append(f"The search used a random sample of {len(rows):,} of the training rows.")
    return Sizes(networks, units, good_enough(checks, method.tolerance), notes)


def good_enough(losses: np.ndarray, tolerance: float) -> int:
    """The index of the first loss that exceeds the least by at most that fraction."""
    return int(np.argmax(losses <= np.nanmin(losses) * (1 + tolerance)))
