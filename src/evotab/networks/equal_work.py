"""The control for a search: training from random weights, with the work that the search used."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from evotab.networks.fitting import Batch, train
from evotab.networks.records import BACKWARD, Trained, pad_curves
from evotab.networks.settings import MARQUARDT, NetworkMethod, Training

RATE_FACTORS = (0.3, 1, 3, 10, 30)
TRIAL_FRACTION = 0.05
"""The fraction of the work that is spent on trying each rate."""
SLOWINGS = (1, 0.3, 0.1)
"""A short trial favours a high rate, so after an early stop the work goes on at a lower one."""


def control_of(method: NetworkMethod) -> NetworkMethod:
    """The same network and optimiser, with early stopping. Adam, if the method trains none."""
    training = method.train or Training(optimiser="adam")
    return method.model_copy(
        update={
            "name": method.control,
            "label": f"BP (equal work to {method.label or method.name})",
            "search": None,
            "fitness_epochs": 0,
            "train": training.model_copy(update={"stopping": "early", "steps": None}),
        }
    )


def spend(
    batch: Batch, budgets: np.ndarray, rngs: Sequence[Generator], spread: float | None = None
) -> Trained:
    """Train one network on each problem, within its budget of row passes.

    Rates and restarts are chosen on the validation rows. No test row is used.
    """
    if batch.training.optimiser == MARQUARDT:
        return Trained.join(
            [_restarts(batch, place, budgets[place], rng, spread) for place, rng in enumerate(rngs)]
        )
    weights = np.concatenate([batch.network.random_weights(1, rng, spread) for rng in rngs])
    return _at_the_best_rate(batch, weights, budgets, rngs)


def _restarts(
    batch: Batch, place: int, budget: float, rng: Generator, spread: float | None
) -> Trained:
    """Levenberg-Marquardt has no rate and stops early, so spend the work on restarts."""
    rows, validation = batch.rows[place], batch.validation and batch.validation[place]
    tries: list[Trained] = []
    spent, steps, epochs = 0.0, 0, batch.training.epochs
    while epochs > 0:
        training = batch.training.model_copy(update={"epochs": epochs})
        weights = batch.network.random_weights(1, rng, spread)
        tries.append(train(batch.network, weights, rows, training, rng, validation or None))
        spent += max(tries[-1].work[0], len(rows))
        steps += max(tries[-1].epochs[0], 1)
        epochs = min(epochs, int((budget - spent) * steps / spent))
    best = min(tries, key=lambda one: _merit(one)[0])
    return replace(best, work=np.array([spent]))


def _at_the_best_rate(
    batch: Batch, weights: np.ndarray, budgets: np.ndarray, rngs: Sequence[Generator]
) -> Trained:
    """Try each rate briefly, then go on from the best trial with all the work that is left."""
    held = [len(rows) for rows in batch.validation or ()] or 0
    epoch = BACKWARD * np.array([len(rows) for rows in batch.rows]) + held

    def run(start: np.ndarray, factors: np.ndarray, work: np.ndarray) -> Trained:
        settings = [
            batch.training.model_copy(update={"rate": batch.training.rate * factor, "epochs": n})
            for factor, n in zip(factors, np.maximum(work // epoch, 0).astype(int), strict=True)
        ]
        return batch.train(start, rngs, settings)

    trials = [run(weights, np.full(len(rngs), f), TRIAL_FRACTION * budgets) for f in RATE_FACTORS]
    choices = np.argmin([_merit(trial) for trial in trials], axis=0)
    best = Trained.join([trials[choice][at : at + 1] for at, choice in enumerate(choices)])
    best = replace(best, work=np.sum([trial.work for trial in trials], axis=0))
    for slowing in SLOWINGS:
        factors = slowing * np.take(RATE_FACTORS, choices)
        best = _continued(best, run(best.weights, factors, budgets - best.work))
    return best


def _continued(first: Trained, second: Trained) -> Trained:
    """Join two consecutive runs. If the second diverged, keep the first."""

    def whole(before: np.ndarray, after: np.ndarray) -> np.ndarray:
        parts = zip(before, first.kept_epochs, after, second.diverged, strict=True)
        return pad_curves(
            [head if lost else np.r_[head[:end], tail] for head, end, tail, lost in parts]
        )

    return Trained(
        np.where(second.diverged[:, None], first.weights, second.weights),
        whole(first.losses, second.losses),
        whole(first.validation_losses, second.validation_losses),
        first.work + second.work,
    )


def _merit(trained: Trained) -> np.ndarray:
    """(networks,): the validation loss or, on a table too small for one, the training loss."""
    validation, fitting = map(trained.at_kept, (trained.validation_losses, trained.losses))
    return np.nan_to_num(np.where(np.isnan(validation), fitting, validation), nan=np.inf)
