"""Saving a method that was refitted on all rows, with what its held-out rows say of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evotab.evaluation.metrics import confusion, recalls, regression_metrics
from evotab.evaluation.scoring import Fit
from evotab.models.columns import Target
from evotab.models.saved import save_model
from evotab.models.settings import LEVEL
from evotab.stages.job import Job
from evotab.tables.dataset import Dataset


def saved_files(
    job: Job, name: str, fitted: Any, fits: Sequence[Fit] = (), level: float = LEVEL
) -> dict[str, str]:
    """Save `fitted`, and return its entry for `Method.files`. `fits` are the method's scored fits."""
    path = job.output(f"{name}.model.json")
    if finished := [fit for fit in fits if not fit.diverged]:
        save_model(path, fitted, job.dataset, _judged_targets(job.dataset, finished, level), level)
    else:
        save_model(path, fitted, job.dataset)
    return {"model": path.name}


def _judged_targets(dataset: Dataset, fits: Sequence[Fit], level: float) -> list[Target]:
    true = np.concatenate([dataset.y[fit.split.test] for fit in fits])
    if dataset.classes:
        predicted = np.concatenate([fit.classes(fit.split.test) for fit in fits])
        recall = recalls(confusion(true, predicted, len(dataset.classes)))
        chance = 1 / len(dataset.classes)
        skill = (np.nanmean(recall) - chance) / (1 - chance)
        return [Target(name=dataset.targets.columns[0], classes=dataset.classes, skill=skill)]
    predicted = np.concatenate([fit.predictions[fit.split.test] for fit in fits], dtype=float)
    margins = np.quantile(np.abs(true - predicted), level, axis=0)
    r2 = [regression_metrics(*pair)["r2"] for pair in zip(true.T, predicted.T, strict=True)]
    return [
        Target(name=name, skill=skill if np.isfinite(skill) else None, margin=margin)
        for name, skill, margin in zip(dataset.targets, r2, margins, strict=True)
    ]
