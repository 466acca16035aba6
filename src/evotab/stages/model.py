"""The default network: scored on the shared splits, refitted on all rows, saved and explained."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.evaluation.evidence import Contrast, permutation_test
from evotab.evaluation.facts import ModelFacts
from evotab.evaluation.record import Method, Outcome
from evotab.evaluation.skill import target_contrasts
from evotab.models.columns import Input
from evotab.models.importance import (
    MOST_INPUTS,
    Shuffled,
    affordable_rows,
    importance,
    shuffle_inputs,
)
from evotab.models.responses import POINTS, response
from evotab.models.settings import DEFAULT_MODEL, ModelSettings
from evotab.networks.ensemble.fit import ensemble_notes, fit_ensemble
from evotab.networks.fitted import FittedNetworks
from evotab.stages.job import Job, Steps
from evotab.stages.method_files import parquet_file, with_predictions
from evotab.stages.network_runs import fit_of, keras_file
from evotab.stages.saving import saved_files

LABEL = "Default network"
MOST_TARGETS, MOST_CURVES = 6, 6
MOST_BACKGROUND, LEAST_BACKGROUND = 100, 5


def steps(job: Job) -> Steps:
    settings, dataset = job.parse(ModelSettings), job.dataset

    def work(split: Split) -> Any:
        rng = job.rng(DEFAULT_MODEL, split.number)
        fitted = fit_ensemble(dataset, split, settings.ensemble, rng)
        if not len(split.test):
            return fitted
        shuffled = shuffle_inputs(fitted, dataset, split, settings.shuffles, rng)
        return fit_of(fitted, dataset, split), shuffled

    tasks = [partial(work, split) for split in (job.whole, *job.splits)]
    return Steps(tasks, partial(_gather, job, settings))


def _gather(job: Job, settings: ModelSettings, results: list[Any]) -> Outcome:
    dataset, (fitted, *scored) = job.dataset, results
    fits, measured = zip(*scored, strict=True)
    ranking = _importance_table(dataset, measured)
    size = np.clip(affordable_rows(fitted) // POINTS**2, LEAST_BACKGROUND, MOST_BACKGROUND)
    background = dataset.inputs.iloc[job.rng("background").permutation(len(dataset))[:size]]
    responses = pd.concat(_responses(fitted, dataset, ranking, background), ignore_index=True)
    files = parquet_file(job, DEFAULT_MODEL, "importance", ranking)
    files |= parquet_file(job, DEFAULT_MODEL, "responses", responses)
    if job.save_models:
        files |= saved_files(job, DEFAULT_MODEL, fitted, fits, settings.level)
        files |= keras_file(job, DEFAULT_MODEL, fitted)
    parameters, notes = settings.model_dump(mode="json"), ensemble_notes(dataset, len(dataset))
    method = Method(
        name=DEFAULT_MODEL, label=LABEL, parameters=parameters, files=files, notes=notes
    )
    facts = ModelFacts(
        networks=sum(len(group.weights) for group in fitted.groups),
        shuffles=min(one.shuffles for one in measured),
        importance_limits=list(_importance_limits(job, measured)),
        background=len(background),
    )
    return Outcome(methods=[with_predictions(job, method, fits)], facts=facts)


def _importance_table(dataset: Dataset, measured: Sequence[Shuffled]) -> pd.DataFrame:
    """For each target, the most important input first."""
    rows, contrasts = [], []
    for place in sorted({place for one in measured for place in one.loss_without}):
        name, (rises, errors) = dataset.inputs.columns[place], importance(dataset, measured, place)
        rows += [
            (target, name, *own)
            for target, *own in zip(dataset.targets, rises, errors, strict=True)
        ]
        contrasts += _contrasts(dataset, measured, place)
    table = pd.DataFrame(rows, columns=["target", "input", "rise", "error"])
    table["p"] = permutation_test(contrasts, dataset.units).p_values
    by_target = table.groupby("target", sort=False)
    return pd.concat(
        own.sort_values("rise", ascending=False, kind="stable") for _, own in by_target
    )


def _contrasts(dataset: Dataset, measured: Sequence[Shuffled], place: int) -> list[Contrast]:
    """For each target, compare the predictions with and without that input shuffled."""
    rows = np.concatenate([one.rows for one in measured])
    without = np.concatenate([one.predicted_without.get(place, one.predicted) for one in measured])
    predicted = np.concatenate([one.predicted for one in measured])
    return target_contrasts(dataset, rows, without, predicted)


def _importance_limits(job: Job, measured: Sequence[Shuffled]) -> Iterator[str]:
    if (inputs := job.dataset.inputs.shape[1]) > MOST_INPUTS:
        yield (
            f"Of the {inputs:,} inputs, each split tested only {MOST_INPUTS}: those that, each "
            "alone, best explain a target on the training rows."
        )
    if any(len(one.rows) < len(s.test) for one, s in zip(measured, job.splits, strict=True)):
        yield f"It used a sample of {len(measured[0].rows):,} held-out rows of each split."


def _responses(
    fitted: FittedNetworks, dataset: Dataset, ranking: pd.DataFrame, background: pd.DataFrame
) -> Iterator[pd.DataFrame]:
    """A curve for each of a target's main inputs, and a surface over the first two numeric ones.

    A curve has no `second` input, and a text input has a `category` in place of an `x`.
    """
    for place, target in enumerate(dataset.targets.columns[:MOST_TARGETS]):
        names = ranking["input"][ranking["target"] == target][:MOST_CURVES]
        main = [Input.of(dataset.inputs[name]) for name in names]
        pair = [column for column in main if column.low < column.high][:2]
        outputs = dict(enumerate(dataset.classes)) or {place: target}
        curves, surfaces = [[column] for column in main], [pair] if len(pair) == 2 else []
        for moved in curves + surfaces:
            grid, means = response(fitted, background, moved)
            first, is_text = grid.iloc[:, 0], moved[0].categories is not None
            where = {
                "first": moved[0].name,
                "second": moved[1].name if len(moved) == 2 else None,
                "category": first if is_text else None,
                "x": np.nan if is_text else first,
                "y": grid.iloc[:, 1] if len(moved) == 2 else np.nan,
            }
            for column, output in outputs.items():
                yield pd.DataFrame(
                    {"target": target, "output": output, **where, "response": means[:, column]}
                )
