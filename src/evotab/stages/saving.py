"""Saving a method that was refitted on all rows, with its held-out skill and intervals."""

from collections.abc import Sequence

import numpy as np

from evotab.data.dataset import Dataset
from evotab.evaluation.facts import TableFacts
from evotab.evaluation.metrics import confusion, recalls, regression_metrics
from evotab.evaluation.scoring import Fit
from evotab.fitted import FittedModel
from evotab.models.columns import ReadOptions, Target
from evotab.models.saved import save_model
from evotab.models.settings import LEVEL
from evotab.networks.intervals import Intervals
from evotab.stages.job import Job


def saved_files(
    job: Job, name: str, fitted: FittedModel, fits: Sequence[Fit] = (), level: float = LEVEL
) -> dict[str, str]:
    """Save `fitted`, and return its entry for `Method.files`. fits: those that were scored."""
    path, prepare = job.output(f"{name}.model.json"), job.record_of("prepare")
    table = TableFacts.of(prepare)
    found = {"decimal": table.decimal, "units": table.units}
    options = ReadOptions.model_validate(prepare.parameters["table"] | found)
    targets, intervals = _held_out_results(job.dataset, fits, level)
    save_model(path, fitted, job.dataset, targets, level, options, intervals)
    return {"model": path.name}


def _held_out_results(
    dataset: Dataset, fits: Sequence[Fit], level: float
) -> tuple[list[Target], Intervals | None]:
    """The targets with their skill, and the intervals, both estimated on held-out rows."""
    if not (fits := [fit for fit in fits if not fit.diverged]):
        return [Target(name=name, classes=dataset.classes) for name in dataset.targets], None
    rows = np.concatenate([fit.split.test for fit in fits])
    true = dataset.y[rows]
    if dataset.classes:
        predicted = np.concatenate([fit.classes(fit.split.test) for fit in fits])
        recall = recalls(confusion(true, predicted, len(dataset.classes)))
        chance = 1 / len(dataset.classes)
        skill = (np.nanmean(recall) - chance) / (1 - chance)
        return [Target(name=dataset.targets.columns[0], classes=dataset.classes, skill=skill)], None
    predicted = np.concatenate([fit.predictions[fit.split.test] for fit in fits], dtype=float)
    intervals = Intervals.fit(dataset, rows, predicted, level)
    r2 = [regression_metrics(*pair)["r2"] for pair in zip(true.T, predicted.T, strict=True)]
    targets = [
        Target(
            name=name,
            skill=skill if np.isfinite(skill) else None,
            margin=width.typical,
            seen=(values.min(), values.max()),
        )
        for (name, values), skill, width in zip(
            dataset.targets.items(), r2, intervals.widths, strict=True
        )
    ]
    return targets, intervals
