"""Search for a network's size and shape, on each split."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evotab.data.dataset import Dataset, class_weights
from evotab.data.splits import Split
from evotab.errors import UserError
from evotab.evaluation.record import Method, Outcome
from evotab.evaluation.scoring import Fit, split_scores
from evotab.networks.fitted import FittedNetworks
from evotab.networks.structure.architecture import evolve_architecture
from evotab.networks.structure.mpann import mpann
from evotab.networks.structure.settings import ArchitectureSearch, Mpann, StructureMethod
from evotab.stages.job import Job, Steps
from evotab.stages.method_files import csv_file, with_predictions
from evotab.stages.network_runs import fit_of, mean_curve
from evotab.stages.saving import saved_files
from evotab.stages.task_groups import grouped_steps


@dataclass(frozen=True)
class StructureRun:
    """What one search found on one split."""

    fitted: FittedNetworks
    fit: Fit
    table: list[dict[str, Any]]
    """Its rows of the method's CSV file."""
    curves: dict[str, np.ndarray]
    notes: list[str]


def steps(job: Job) -> Steps:
    methods = job.parse(list[StructureMethod])
    dataset, splits = job.dataset, [*job.splits, job.whole] if job.save_models else job.splits
    if not all(len(split.validation) and len(split.fitting) for split in splits):
        return Steps.skipped("The search for a network size was skipped: it needs validation rows.")

    def work(method: StructureMethod, split: Split) -> StructureRun:
        rng = job.rng(method.name, split.number)
        if isinstance(method, Mpann):
            return _sizes(method, dataset, split, rng)
        return _architecture(method, dataset, split, rng)

    tasks = {one.name: [partial(work, one, split) for split in splits] for one in methods}
    return grouped_steps(
        tasks, lambda found: Outcome(methods=[_record(job, m, found[m.name]) for m in methods])
    )


def _sizes(method: Mpann, dataset: Dataset, split: Split, rng: np.random.Generator) -> StructureRun:
    sizes = mpann(method, dataset, split, rng)
    sides = {"train": split.fitting, "validation": split.validation, "test": split.test}
    table = []
    for place, fitted in enumerate(sizes.networks):
        fit = fit_of(fitted, dataset, split)
        errors = {side: _error(dataset, fit, rows) for side, rows in sides.items()}
        table.append({"units": sizes.units[place], **errors, "chosen": place == sizes.chosen})
    chosen = sizes.networks[sizes.chosen]
    return StructureRun(chosen, fit_of(chosen, dataset, split), table, {}, sizes.notes)


def _error(dataset: Dataset, fit: Fit, rows: np.ndarray) -> float:
    """The error rate, or the RMSE. Several targets are each divided by their deviation."""
    if not len(rows):
        return np.nan
    true = dataset.y[rows]
    if dataset.classes:
        weights = class_weights(true) if dataset.balanced else None
        return float(np.average(fit.classes(rows) != true, weights=weights))
    spread = dataset.y.std(axis=0) if true.shape[1] > 1 else np.ones(1)
    errors = (fit.predictions[rows] - true) / np.where(spread, spread, 1)
    return float(np.sqrt(np.square(errors).mean()))


def _architecture(
    method: ArchitectureSearch, dataset: Dataset, split: Split, rng: np.random.Generator
) -> StructureRun:
    winner = evolve_architecture(method, dataset, split, rng)
    row = {
        "layers": winner.design.layers,
        "optimiser": winner.design.optimiser,
        "rate": winner.design.rate,
        "fitness": winner.search.error,
        "designs_trained": winner.trained,
    }
    curves = {"best_fitness": winner.search.best_curve, "mean_fitness": winner.search.mean_curve}
    fit = fit_of(winner.fitted, dataset, split)
    return StructureRun(winner.fitted, fit, [row], curves, winner.notes)


def _record(job: Job, method: StructureMethod, found: list[StructureRun]) -> Method:
    scored = found[: len(job.splits)]
    fits = [one.fit for one in scored]
    if all(fit.diverged for fit in fits):
        raise UserError(f'Every network of "{method.name}" diverged. Lower its learning rates.')

    role = "sizes" if isinstance(method, Mpann) else "designs"
    names = [*(split.number for split in job.splits), "all rows"]
    rows = [
        {"split": name, **row} for name, one in zip(names, found, strict=False) for row in one.table
    ]
    files = csv_file(job, method.name, role, pd.DataFrame(rows))
    if job.save_models and not found[-1].fit.diverged:
        files |= saved_files(job, method.name, found[-1].fitted, fits)

    units = [sum(one.fitted.groups[0].network.widths[:-1]) for one in scored]
    record = Method.of(
        method,
        scores=split_scores([{("hidden_units", "train", ""): n} for n in units], job.splits),
        curves={name: mean_curve([one.curves[name] for one in scored]) for name in found[0].curves},
        files=files,
        notes=list(dict.fromkeys(note for one in found for note in one.notes)),
    )
    return with_predictions(job, record, fits)
