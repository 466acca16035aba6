"""Li's GA over a network's layers and its optimiser.

Unlike the DEvol library, which Li's code follows, it scores on validation rows and keeps its elite.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.errors import UserError
from evotab.networks import kernel
from evotab.networks.budget import affordable, fitness_rows
from evotab.networks.description import Network
from evotab.networks.fitted import FittedNetworks
from evotab.networks.fitting import train
from evotab.networks.problem import TrainingProblem
from evotab.networks.records import Rows
from evotab.networks.settings import MARQUARDT, NetworkMethod, Optimiser, Training
from evotab.networks.structure.settings import ArchitectureSearch
from evotab.search.ga import ga
from evotab.search.genes import ChoiceGenes
from evotab.search.results import Optimum


@dataclass(frozen=True)
class Architecture:
    """The architecture that an individual's genes encode."""

    widths: tuple[int, ...]
    activations: tuple[str, ...]
    optimiser: Optimiser
    rate: float | None

    @property
    def layers(self) -> str:
        pairs = zip(self.widths, self.activations, strict=True)
        return ", ".join(f"{width} {activation}" for width, activation in pairs) or "none"


@dataclass(frozen=True)
class Trial:
    """A design after training."""

    network: Network
    weights: np.ndarray
    """(size,), NaN if training diverged."""
    error: float
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Winner:
    design: Architecture
    fitted: FittedNetworks
    search: Optimum
    trained: int
    """How many different designs were trained."""
    notes: list[str]


def genome(method: ArchitectureSearch) -> ChoiceGenes:
    layer = (2, len(method.widths), len(method.activations))
    choices = np.array((*layer * method.layers, len(method.optimisers), len(method.rates)))
    return ChoiceGenes(choices, method.search.mutation, method.search.mixing)


def decode(genes: np.ndarray, method: ArchitectureSearch) -> Architecture:
    layers = [(width, kind) for on, width, kind in genes[:-2].reshape(-1, 3) if on]
    optimiser = method.optimisers[genes[-2]]
    return Architecture(
        widths=tuple(method.widths[width] for width, _ in layers),
        activations=tuple(method.activations[kind] for _, kind in layers),
        optimiser=optimiser,
        rate=None if optimiser == MARQUARDT else method.rates[genes[-1]],
    )


def evolve_architecture(
    method: ArchitectureSearch, dataset: Dataset, split: Split, rng: Generator
) -> Winner:
    if method.objective == "accuracy" and not dataset.classes:
        raise UserError(
            f'"{method.name}" has `objective: accuracy`, but the target is a number. '
            "Set `objective: loss`."
        )
    largest = NetworkMethod(name=method.name, hidden=(max(method.widths),) * method.layers)
    problem = TrainingProblem.pose(largest, dataset, split)
    most = fitness_rows(problem.network)
    rows, validation = problem.rows(split.fitting, most), problem.rows(split.validation, most)
    notes = []
    if len(rows) < len(split.fitting):
        notes.append(f"The search used a random sample of {len(rows):,} of the training rows.")
    # Each design is trained once, so the winner's weights are those that gave its fitness.
    tried: dict[Architecture, Trial] = {}

    def error_of(design: Architecture) -> float:
        if design not in tried:
            tried[design] = _try(design, method, problem.network, rows, validation, rng)
        return tried[design].error

    def fitness(population: np.ndarray) -> np.ndarray:
        return np.array([error_of(decode(genes, method)) for genes in population])

    best = ga(fitness, genome(method), method.search, rng)
    design = decode(best.genes, method)
    trial = tried[design]
    fitted = replace(problem, network=trial.network).fitted(trial.weights)
    return Winner(design, fitted, best, len(tried), [*notes, *trial.notes])


def _try(
    design: Architecture,
    method: ArchitectureSearch,
    largest: Network,
    rows: Rows,
    validation: Rows,
    rng: Generator,
) -> Trial:
    activations = (*design.activations, largest.activations[-1])
    network = replace(largest, widths=(*design.widths, largest.outputs), activations=activations)
    # Each shape is compiled once, so all widths train as the widest with some units masked.
    widest = max(method.widths)
    wide = replace(network, widths=(*[widest] * len(design.widths), largest.outputs))
    used = [np.arange(widest)[None] < width for width in design.widths]
    mask = wide.unit_masks(*used) if used else wide.mask[None]
    weights = np.zeros(mask.shape, dtype=np.float32)
    weights[mask] = network.random_weights(1, rng)[0]

    steps = {} if design.rate is None else {"rate": design.rate, "batch": method.batch}
    training = Training(optimiser=design.optimiser, epochs=method.epochs, **steps)
    plan = affordable(training, wide, len(rows))
    if plan.rows < len(rows):
        rows = rows[rng.permutation(len(rows))[: plan.rows]]
    kept = train(wide, weights, rows, plan.training, rng, validation, mask).weights[mask]
    return Trial(network, kept, _error(network, kept, validation, method.objective), plan.notes)


def _error(network: Network, weights: np.ndarray, rows: Rows, objective: str) -> float:
    if not np.isfinite(weights).all():
        return np.nan
    if objective == "loss":
        return float(kernel.errors(network, weights[None], rows)[0])
    predicted = kernel.outputs(network, weights[None], rows.inputs)[0].argmax(axis=1)
    return float(rows.normalised_weights @ (predicted != rows.targets.argmax(axis=1)))
