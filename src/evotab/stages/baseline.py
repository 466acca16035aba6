"""The usual models, and networks that are trained from random weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from evotab.evaluation.baselines import baseline_notes, fit_baseline, why_skipped
from evotab.evaluation.quadratic import Quadratic
from evotab.evaluation.record import Method, Outcome
from evotab.evaluation.scoring import Fit
from evotab.evaluation.settings import LABELS, Baseline
from evotab.files import write_text
from evotab.networks.fitting import Batch
from evotab.networks.paths import descent_path
from evotab.networks.problem import Problem
from evotab.networks.records import Trained
from evotab.networks.settings import NetworkMethod
from evotab.settings import Settings
from evotab.stages.job import Job
from evotab.stages.network_runs import (
    Run,
    Slot,
    all_blocks,
    blocks,
    runs_of,
    scored_network,
    slots,
    train_block,
)
from evotab.stages.saving import saved_files
from evotab.stages.scored import scored_method
from evotab.tables.splits import Split

RUNS_A_SIZE = 10


class Baselines(Settings):
    baselines: tuple[Baseline, ...] = ()
    networks: tuple[NetworkMethod, ...] = ()


@dataclass(frozen=True)
class Predicted:
    baseline: Baseline
    fit: Fit


@dataclass(frozen=True)
class DescentPath:
    method: str
    weights: np.ndarray


def run(job: Job) -> Outcome:
    settings = job.parse(Baselines)
    skipped = {name: why_skipped(name, job.dataset) for name in settings.baselines}
    usual = [name for name, reason in skipped.items() if reason is None]
    tasks: list[Callable[[], list]] = [
        *(task for method in settings.networks for task in _network_tasks(job, method)),
        *(partial(_predict, job, name, split) for name in usual for split in job.splits),
    ]
    results = list(chain.from_iterable(job.map(lambda task: task(), tasks)))
    methods = [_usual_method(job, name, results) for name in usual]
    for method in settings.networks:
        files = _save_sizes(job, method, results) | _save_path(job, method, results)
        methods.append(scored_network(job, method, runs_of(method.name, results), files))
    return Outcome(methods=methods, notes=[reason for reason in skipped.values() if reason])


def _predict(job: Job, name: Baseline, split: Split) -> list[Predicted]:
    predictions = fit_baseline(name, job.dataset, split, job.rng(name, split.number))
    precision = np.float32 if job.dataset.classes else float
    return [Predicted(name, Fit(split, predictions.astype(precision)))]


def _usual_method(job: Job, name: Baseline, results: list) -> Method:
    fits = [one.fit for one in results if isinstance(one, Predicted) and one.baseline == name]
    notes = baseline_notes(name, job.dataset, job.splits)
    files = {}
    if name == "quadratic" and job.save_models:
        files = saved_files(job, name, Quadratic.fit(job.dataset, job.whole.train), fits)
    return scored_method(job, name, LABELS[name], fits, files=files, notes=notes)


def _network_tasks(job: Job, method: NetworkMethod) -> Iterator[Callable[[], list]]:
    for block in all_blocks(job, method):
        yield partial(_from_random_weights, job, method, block)
    for variant in _size_variants(method).values():
        for block in blocks(job, variant, slots(job, variant)[:RUNS_A_SIZE]):
            yield partial(_from_random_weights, job, variant, block)
    if method.path_steps:
        yield partial(_trace, job, method)


def _from_random_weights(job: Job, method: NetworkMethod, block: list[Slot]) -> list[Run]:
    def fit(batch: Batch, _: list[Slot], rngs: list[np.random.Generator]) -> Trained:
        weights = [batch.network.random_weights(1, rng, method.spread) for rng in rngs]
        return batch.train(np.concatenate(weights), rngs)

    return train_block(job, method, block, fit)


def _size_variants(method: NetworkMethod) -> dict[int, NetworkMethod]:
    """By the width of the first hidden layer. Each holds the validation rows back."""
    training = method.train
    if training and not method.validates:
        training = training.model_copy(update={"stopping": "checkpoint"})
    return {
        units: method.model_copy(
            update={
                "name": f"{method.name}/{units}",
                "hidden": (units, *method.hidden[1:]),
                "train": training,
            }
        )
        for units in sorted(method.hidden_sizes)
    }


def _save_sizes(job: Job, method: NetworkMethod, results: list) -> dict[str, str]:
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
        for run in runs_of(variant.name, results)
    ]
    if not rows:
        return {}
    path = job.output(f"{method.name}.sizes.csv")
    write_text(path, pd.DataFrame(rows).to_csv(index=False, lineterminator="\n"))
    return {"sizes": path.name}


def _trace(job: Job, method: NetworkMethod) -> list[DescentPath]:
    """Every method's path has the same seed, so that those of one network start together."""
    problem = Problem.pose(method, job.dataset, job.splits[0])
    return [DescentPath(method.name, descent_path(problem, job.rng("descent path")))]


def _save_path(job: Job, method: NetworkMethod, results: list) -> dict[str, str]:
    for one in results:
        if isinstance(one, DescentPath) and one.method == method.name:
            path = job.output(f"{method.name}.path.npy")
            np.save(path, one.weights)
            return {"path": path.name}
    return {}
