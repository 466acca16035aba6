"""What the network stages share: grouping runs into blocks, training and recording them."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.evaluation.record import Method
from evotab.evaluation.scoring import Fit, split_scores
from evotab.files import write_text
from evotab.fitted import FittedModel
from evotab.networks.budget import VALUES_IN_MEMORY
from evotab.networks.fitted import FittedNetworks
from evotab.networks.fitting import Batch
from evotab.networks.problem import TrainingProblem
from evotab.networks.records import Trained, pad_curves
from evotab.networks.settings import MARQUARDT, NetworkMethod
from evotab.stages.job import Job
from evotab.stages.method_files import csv_file, with_predictions
from evotab.stages.saving import saved_files

LARGEST_BLOCK = 32


@dataclass(frozen=True)
class Slot:
    """The split and the seed of one network to fit."""

    split: Split
    seed: int

    @property
    def key(self) -> str:
        return f"{self.split.number}-{self.seed}"


@dataclass(frozen=True)
class NetworkRun:
    """One fitted network."""

    method: str
    slot: Slot
    fitted: FittedNetworks
    values: dict[str, float]
    """Metrics of the fit itself, such as its work."""
    curves: dict[str, np.ndarray] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def weights(self) -> np.ndarray:
        return self.fitted.groups[0].weights[0]

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.weights).all())


def slots(job: Job, method: NetworkMethod) -> list[Slot]:
    return [Slot(split, seed) for split in job.splits for seed in range(method.seeds)]


def final_slots(job: Job) -> list[Slot]:
    """The network that is fitted on all rows and saved, if any."""
    return [Slot(job.whole, 0)] if job.save_models else []


def blocks(job: Job, method: NetworkMethod, wanted: list[Slot]) -> list[list[Slot]]:
    """Group the runs that are trained together.

    Gradient descent is faster when networks are trained in one batch. Levenberg-Marquardt is not.
    """
    size = int(np.clip(VALUES_IN_MEMORY // (4 * job.dataset.inputs.size), 1, LARGEST_BLOCK))
    if method.train and method.train.optimiser == MARQUARDT:
        size = 1
    return [wanted[first : first + size] for first in range(0, len(wanted), size)]


def all_blocks(job: Job, method: NetworkMethod) -> list[list[Slot]]:
    """The saved network has a block of its own, so that saving it changes no score."""
    return blocks(job, method, slots(job, method)) + blocks(job, method, final_slots(job))


def train_block(
    job: Job,
    method: NetworkMethod,
    block: Sequence[Slot],
    fit: Callable[[Batch, list[Slot], list[np.random.Generator]], Trained],
) -> list[NetworkRun]:
    """Fit the block in one batch per network shape. Text columns can change it between splits."""
    alike = defaultdict(list)
    for slot in block:
        problem = TrainingProblem.pose(method, job.dataset, slot.split)
        alike[problem.network, problem.validates].append((slot, problem))
    runs = {}
    for pairs in alike.values():
        chosen, batch = [slot for slot, _ in pairs], Batch.of([problem for _, problem in pairs])
        trained = fit(batch, chosen, [job.rng(method.name, s.key, "train") for s in chosen])
        for place, (slot, problem) in enumerate(pairs):
            one = trained[place : place + 1]
            values, curves = _measured(one)
            fitted = problem.fitted(one.weights[0])
            runs[slot.key] = NetworkRun(method.name, slot, fitted, values, curves, batch.notes)
    return [runs[slot.key] for slot in block]


def _measured(one: Trained) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    values = {"loss": one.at_kept(one.losses)[0], "epochs": one.epochs[0], "work": one.work[0]}
    curves = {"training_loss": one.losses[0, : one.epochs[0] + 1]}
    if np.isfinite(one.validation_losses[0, 0]):
        values["validation_loss"] = one.at_kept(one.validation_losses)[0]
        curves["validation_loss"] = one.validation_losses[0, : one.epochs[0] + 1]
    if one.diverged[0]:
        values["epochs"] = np.nan
    return values, curves


def with_test_rows(runs: Sequence[NetworkRun]) -> list[NetworkRun]:
    return [run for run in runs if len(run.slot.split.test)]


def fitting_record(
    method: NetworkMethod, runs: Sequence[NetworkRun], files: dict[str, str]
) -> Method:
    """The record of the fitting itself: its metrics, such as work, and its mean curves."""
    runs, curves = with_test_rows(runs), defaultdict(list)
    for run in runs:
        for name, curve in run.curves.items() if run.is_finite else ():
            curves[name].append(curve)
    measured = [{(name, "train", ""): value for name, value in run.values.items()} for run in runs]
    return Method.of(
        method,
        parameters=method.model_dump(mode="json", exclude={"name", "label"}),
        scores=split_scores(measured, [run.slot.split for run in runs]),
        curves={name: mean_curve(own) for name, own in curves.items()},
        files=files,
        notes=runs[0].notes,
    )


def mean_curve(curves: list[np.ndarray]) -> list[float]:
    """A run that stopped early keeps its last value. Infinite values are left out."""
    table = pd.DataFrame(pad_curves(curves).T, dtype=float).replace(np.inf, np.nan)
    return table.ffill().mean(axis=1).tolist()


def fit_of(fitted: FittedModel, dataset: Dataset, split: Split, seed: int = 0) -> Fit:
    """What a model that was fitted on that split predicts for every row."""
    predictions = fitted.predict(dataset.inputs)
    if not dataset.classes:
        return Fit(split, predictions, seed)
    # Single precision saves memory: all fits are kept until scoring, and classes can be many.
    return Fit(split, predictions.astype(np.float32), seed, fitted.choose(predictions))


def scored_network(
    job: Job, method: NetworkMethod, runs: Sequence[NetworkRun], files: dict[str, str] | None = None
) -> Method:
    """Predict with every run, score the method, and save its networks."""
    record = fitting_record(method, runs, files or {})
    fits = [
        fit_of(run.fitted, job.dataset, run.slot.split, run.slot.seed)
        for run in with_test_rows(runs)
    ]
    if runs[0].is_finite:
        record.files.update(_first_run(job, runs[0]))
    for final in runs[len(fits) :]:
        if final.is_finite:
            record.files.update(saved_files(job, method.name, final.fitted, fits))
            record.files.update(keras_file(job, method.name, final.fitted) if method.train else {})
        else:
            record.notes.append("The fit on all rows diverged, so no model was saved.")
    return with_predictions(job, record, fits)


def keras_file(job: Job, name: str, fitted: FittedNetworks) -> dict[str, str]:
    """Also save the network as a plain Keras model, if all its inputs are numbers."""
    if fitted.encoder.categories:
        return {}
    # Only this needs Keras, which is slow to import.
    from evotab.networks.export import save_keras

    save_keras(fitted, path := job.output(f"{name}.keras"))
    return {"keras": path.name}


def _first_run(job: Job, run: NetworkRun) -> dict[str, str]:
    """The network of the first split and its own curves, which figures show as an example."""
    network = job.output(f"{run.method}.network.json")
    write_text(network, json.dumps(run.fitted.to_dict()))
    return {"network": network.name} | csv_file(
        job, run.method, "history", pd.DataFrame(run.curves)
    )
