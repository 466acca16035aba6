"""The standard baselines, and networks that are trained from random weights."""

from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from evotab.data.splits import Split
from evotab.evaluation.budget import baseline_notes
from evotab.evaluation.quadratic import Quadratic, why_skipped
from evotab.evaluation.record import Method, Outcome
from evotab.evaluation.scoring import Fit
from evotab.evaluation.settings import LABELS, Baseline
from evotab.networks.fitting import Batch
from evotab.networks.paths import descent_path
from evotab.networks.problem import TrainingProblem
from evotab.networks.records import Trained
from evotab.networks.settings import NetworkMethod
from evotab.settings import Settings
from evotab.stages.job import Job, Steps
from evotab.stages.method_files import csv_file, with_predictions
from evotab.stages.network_runs import (
    NetworkRun,
    Slot,
    all_blocks,
    blocks,
    scored_network,
    slots,
    train_block,
    with_test_rows,
)
from evotab.stages.saving import saved_files
from evotab.stages.task_groups import grouped_steps

RUNS_PER_SIZE = 10

Tasks = dict[str, list[Callable[[], list]]]
"""The tasks of each method. Each task returns a list."""


class Baselines(Settings):
    baselines: tuple[Baseline, ...] = ()
    networks: tuple[NetworkMethod, ...] = ()


def steps(job: Job) -> Steps:
    settings = job.parse(Baselines)
    reason = why_skipped(job.dataset) if "quadratic" in settings.baselines else None
    applicable = [name for name in settings.baselines if name != "quadratic" or not reason]
    tasks: Tasks = {}
    for method in settings.networks:
        tasks |= _network_tasks(job, method)
    for name in applicable:
        tasks |= _baseline_tasks(job, name)

    def gather(done: dict[str, list[list]]) -> Outcome:
        results = {name: list(chain(*lists)) for name, lists in done.items()}
        methods = [_baseline_record(job, name, results[name]) for name in applicable]
        for method in settings.networks:
            files = _save_sizes(job, method, results) | _save_path(job, method, results)
            methods.append(scored_network(job, method, results[method.name], files))
        return Outcome(methods=methods, notes=[reason] if reason else [])

    return grouped_steps(tasks, gather)


def _baseline_tasks(job: Job, name: Baseline) -> Tasks:
    # Only this needs scikit-learn, which is slow to import.
    from evotab.evaluation.baselines import fit_baseline

    def predict(split: Split) -> list[Fit]:
        return [fit_baseline(name, job.dataset, split, job.rng(name, split.number))]

    return {name: [partial(predict, split) for split in job.splits]}


def _baseline_record(job: Job, name: Baseline, fits: list[Fit]) -> Method:
    notes = baseline_notes(name, job.dataset, job.splits)
    files = {}
    if name == "quadratic" and job.save_models:
        files = saved_files(job, name, Quadratic.fit(job.dataset, job.whole.train), fits)
    return with_predictions(
        job, Method(name=name, label=LABELS[name], files=files, notes=notes), fits
    )


def _network_tasks(job: Job, method: NetworkMethod) -> Tasks:
    def training(one: NetworkMethod, batches: list[list[Slot]]) -> Tasks:
        return {one.name: [partial(_from_random_weights, job, one, block) for block in batches]}

    tasks = training(method, all_blocks(job, method))
    for variant in _size_variants(method).values():
        if variant is not method:
            tasks |= training(variant, blocks(job, variant, slots(job, variant)[:RUNS_PER_SIZE]))
    if method.path_steps:
        tasks[f"{method.name}/path"] = [partial(_descent_path, job, method)]
    return tasks


def _from_random_weights(job: Job, method: NetworkMethod, block: list[Slot]) -> list[NetworkRun]:
    def fit(batch: Batch, _: list[Slot], rngs: list[np.random.Generator]) -> Trained:
        weights = [batch.network.random_weights(1, rng, method.spread) for rng in rngs]
        return batch.train(np.concatenate(weights), rngs)

    return train_block(job, method, block, fit)


def _size_variants(method: NetworkMethod) -> dict[int, NetworkMethod]:
    """The method for each width of the first hidden layer, with validation rows held out."""
    training = method.train
    if training and not method.validates:
        training = training.model_copy(update={"stopping": "checkpoint"})

    def variant(units: int) -> NetworkMethod:
        hidden = (units, *method.hidden[1:])
        # At the method's own width, its runs are reused.
        if (hidden, training) == (method.hidden, method.train):
            return method
        name = f"{method.name}/{units}"
        return method.model_copy(update={"name": name, "hidden": hidden, "train": training})

    return {units: variant(units) for units in sorted(method.hidden_sizes)}


def _save_sizes(job: Job, method: NetworkMethod, results: dict[str, list]) -> dict[str, str]:
    rows = [
        {
            "units": units,
            "split": run.slot.split.number,
            "training": run.values["loss"],
            "validation": run.values.get("validation_loss", np.nan),
            "scale": run.fitted.scaler.scale[0] if run.fitted.scaler else np.nan,
            "note": " ".join(run.notes),
        }
        for units, variant in _size_variants(method).items()
        for run in with_test_rows(results[variant.name])[:RUNS_PER_SIZE]
    ]
    return csv_file(job, method.name, "sizes", pd.DataFrame(rows)) if rows else {}


def _descent_path(job: Job, method: NetworkMethod) -> list[np.ndarray]:
    """All paths share one seed, so that methods with the same network start at one point."""
    problem = TrainingProblem.pose(method, job.dataset, job.splits[0])
    return [descent_path(problem, job.rng("descent path"))]


def _save_path(job: Job, method: NetworkMethod, results: dict[str, list]) -> dict[str, str]:
    if not method.path_steps:
        return {}
    path = job.output(f"{method.name}.path.npy")
    np.save(path, results[f"{method.name}/path"][0])
    return {"path": path.name}
