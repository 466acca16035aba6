"""Fitting a network is two calls: `start` finds its first weights, and `train` improves them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.errors import UserError
from evotab.networks import kernel
from evotab.networks.budget import VALUES_IN_MEMORY, affordable, fitness_rows, values_a_row
from evotab.networks.description import Network
from evotab.networks.fitted import FittedNetworks
from evotab.networks.problem import TrainingProblem
from evotab.networks.records import Rows, Trained
from evotab.networks.settings import MARQUARDT, NetworkMethod, Training
from evotab.search.minimise import minimise

One = TypeVar("One")

DIVERGED = 100
"""Training that ends at this many times its first loss has diverged, even if the loss is finite."""
SMALL_LOSS = 0.1
"""A first loss counts as at least this, since noise alone can multiply a tiny one."""


@dataclass(frozen=True)
class Start:
    """The initial weights, and the history and work of the search that found them."""

    weights: np.ndarray
    """(size,). NaN if no individual of a search had a finite loss."""
    best_curve: np.ndarray = field(default_factory=lambda: np.zeros(0))
    mean_curve: np.ndarray = field(default_factory=lambda: np.zeros(0))
    evaluations: int = 0
    work: int = 0
    """Row passes."""
    notes: tuple[str, ...] = ()


def start(problem: TrainingProblem, rng: Generator) -> Start:
    """The best individual of the method's search, or random weights if it has none."""
    method, network = problem.method, problem.network
    if method.search is None:
        return Start(network.random_weights(1, rng, method.spread)[0])
    rows = problem.rows(problem.fitting, fitness_rows(network))
    losses, work = kernel.fitness(network, rows), 0

    def fitness(genes: np.ndarray) -> np.ndarray:
        nonlocal work
        weights = network.expand(genes)
        if method.fitness_epochs and method.train:
            training = affordable(method.train, network, len(rows)).training
            brief = training.model_copy(update={"epochs": method.fitness_epochs})
            trained = train(network, weights, rows, brief, rng)
            weights, work = trained.weights, work + int(trained.work.sum())
        work += len(genes) * len(rows)
        return losses(weights)

    bound = np.full(network.parameters, method.weight_bound(network.inputs), dtype=np.float32)
    best = minimise(fitness, -bound, bound, method.search, rng)
    weights = network.expand(best.genes[None])[0] * (1 if np.isfinite(best.error) else np.nan)
    sampled = f"The search measured fitness on a random sample of {len(rows):,} training rows."
    notes = (sampled,) if len(rows) < len(problem.fitting) else ()
    return Start(weights, best.best_curve, best.mean_curve, best.evaluations, work, notes)


def train(
    network: Network,
    weights: np.ndarray,
    rows: Rows | Sequence[Rows],
    settings: Training | Sequence[Training],
    rng: Generator | Sequence[Generator],
    validation: Rows | Sequence[Rows] | None = None,
    masks: np.ndarray | None = None,
) -> Trained:
    """Train networks together. weights, masks: (networks, size).

    Rows, settings and generators are given once for all, or one for each network. First-order
    optimisers may be mixed, with one batch size. With validation rows, each network ends at
    its best weights on them.
    """
    count = len(weights)
    masks = np.broadcast_to(network.mask if masks is None else masks & network.mask, weights.shape)
    weights, tables, trainings = weights * masks, _each(rows, count), _each(settings, count)
    held, rngs = None if validation is None else _each(validation, count), _each(rng, count)
    # Imported here, because a search or a prediction does not need TensorFlow.
    if trainings[0].optimiser == MARQUARDT:
        from evotab.networks.training.marquardt import levenberg_marquardt

        checks = [None] * count if held is None else held
        each = zip(weights, tables, checks, masks, strict=True)
        batches = [levenberg_marquardt(network, *one, trainings[0]) for one in each]
    else:
        from evotab.networks.training.descent import descend

        step = max(VALUES_IN_MEMORY // (max(map(len, tables)) * values_a_row(network)), 1)
        batches = [
            descend(
                network, weights[p], tables[p], held and held[p], masks[p], trainings[p], rngs[p]
            )
            for p in (slice(first, first + step) for first in range(0, count, step))
        ]
    trained = Trained.join(batches)
    limits = DIVERGED * np.maximum(trained.losses[:, 0], SMALL_LOSS)
    sound = trained.losses[np.arange(count), trained.epochs] <= limits
    return replace(trained, weights=np.where(sound[:, None], trained.weights, np.float32(np.nan)))


def _each(given: One | Sequence[One], count: int) -> list[One]:
    return list(given) if isinstance(given, Sequence) else [given] * count


@dataclass(frozen=True)
class Batch:
    """Problems with the same method and architecture, to be trained in one batch."""

    network: Network
    training: Training
    rows: list[Rows]
    validation: list[Rows] | None
    notes: tuple[str, ...]

    @classmethod
    def of(cls, problems: Sequence[TrainingProblem]) -> Self:
        method, network = problems[0].method, problems[0].network
        assert method.train is not None
        plan = affordable(method.train, network, max(len(one.fitting) for one in problems))
        tables = [problem.tables(plan.rows) for problem in problems]
        validation = [held for _, held in tables if held] or None
        return cls(network, plan.training, [rows for rows, _ in tables], validation, plan.notes)

    def train(
        self,
        weights: np.ndarray,
        rngs: Sequence[Generator],
        settings: Sequence[Training] | None = None,
    ) -> Trained:
        """One network on each problem, from weights: (problems, size)."""
        training = settings or self.training
        return train(self.network, weights, self.rows, training, rngs, self.validation)


def fit(
    method: NetworkMethod, dataset: Dataset, split: Split, rng: Generator
) -> tuple[FittedNetworks, Start]:
    """`start` and then `train`, for one network on the split's training rows."""
    problem = TrainingProblem.pose(method, dataset, split)
    begun = start(problem, rng)
    weights = begun.weights
    if method.train is not None:
        # LAPACK rounds differently on several threads.
        with threadpool_limits(1):
            weights = Batch.of([problem]).train(weights[None], [rng]).weights[0]
    if not np.isfinite(weights).all():
        raise UserError("Training diverged. Lower the learning rate.")
    return problem.fitted(weights), begun
