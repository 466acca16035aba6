"""Cluster the rows by each method. A class target is only a reference to score against."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.clustering.algorithms.partitions import adjusted_rand
from evotab.clustering.feature_selection import filter_features, select_features
from evotab.clustering.mock import mock_clusters
from evotab.clustering.pareto.fit import pareto_clusters
from evotab.clustering.pareto.stability import resampled_labels
from evotab.clustering.profiles import treatment
from evotab.clustering.result import ClusterResult
from evotab.clustering.sample import draw_rows
from evotab.clustering.settings import (
    ClusterMethod,
    FeatureMethod,
    FilterMethod,
    MockMethod,
    ParetoMethod,
    RivalMethod,
)
from evotab.clustering.single_objective import single_objective_clusters
from evotab.data.dataset import Dataset
from evotab.errors import UserError, suggestion
from evotab.evaluation.record import Method, Outcome, Score
from evotab.stages.cluster_files import ClusterRun, write_files
from evotab.stages.job import Job, Steps
from evotab.stages.task_groups import grouped_steps

FEWEST_ROWS = 8
# Stability and the front's reference scores are measured on at most this many rows.
SAMPLED_ROWS = 12_500


def steps(job: Job) -> Steps:
    methods, dataset = job.parse(list[ClusterMethod]), job.dataset
    if len(dataset) < FEWEST_ROWS:
        reason = f"it needs {FEWEST_ROWS} rows, and the table has {len(dataset)}"
        return Steps.skipped(f"Clustering was skipped: {reason}.")
    if (dataset.inputs.nunique() < 2).all():
        return Steps.skipped("Clustering was skipped: all rows are the same.")
    for method in methods:
        _check(method, dataset)
    sample = draw_rows(dataset.inputs, SAMPLED_ROWS, job.rng("probe"))
    sampled = dataset.inputs.iloc[sample]
    tasks: dict[tuple[str, str], list[Callable[[], Any]]] = {}
    for method in methods:
        rng = partial(job.rng, method.name)
        tasks[method.name, "runs"] = [
            partial(_run, dataset, method, rng("run", number)) for number in range(method.runs)
        ]
        if isinstance(method, ParetoMethod):
            tasks[method.name, "resamples"] = [
                partial(resampled_labels, sampled, method, rng("resample", number))
                for number in range(method.resamples)
            ]

    def gather(done: dict[tuple[str, str], list[Any]]) -> Outcome:
        records = [
            _record(job, one, done[one.name, "runs"], done.get((one.name, "resamples"), []), sample)
            for one in methods
        ]
        return Outcome(methods=records)

    return grouped_steps(tasks, gather)


def _check(method: ClusterMethod, dataset: Dataset) -> None:
    if isinstance(method, RivalMethod | FilterMethod) and not (method.clusters or dataset.classes):
        raise UserError(f'Method "{method.name}" needs the number of clusters. Give it `clusters`.')
    for name in getattr(method, "relevant", ()):
        if name not in dataset.inputs:
            hint = suggestion(name, dataset.inputs.columns)
            raise UserError(
                f'Method "{method.name}" lists "{name}" as `relevant`, but it is not an input. '
                f"{hint}"
            )


def _run(dataset: Dataset, method: ClusterMethod, rng: Generator) -> ClusterRun:
    found = _cluster(dataset.inputs, method, len(dataset.classes), rng)
    return ClusterRun(found, found.assigner.locate(dataset.inputs))


def _cluster(
    frame: pd.DataFrame, method: ClusterMethod, classes: int, rng: Generator
) -> ClusterResult:
    match method:
        case ParetoMethod():
            return pareto_clusters(frame, method, rng)
        case MockMethod():
            return mock_clusters(frame, method, rng)
        case FeatureMethod():
            return select_features(frame, method, rng)
        case FilterMethod():
            return filter_features(frame, method, method.clusters or classes, rng)
        case RivalMethod():
            return single_objective_clusters(frame, method, method.clusters or classes, rng)


def _record(
    job: Job,
    method: ClusterMethod,
    runs: list[ClusterRun],
    resampled: list[np.ndarray],
    sample: np.ndarray,
) -> Method:
    dataset, first = job.dataset, runs[0]
    measured = [_measure(dataset, method, one, sample) for one in runs]
    values = {metric: [one[metric] for one in measured] for metric in measured[0]}
    if resampled:
        labels = first.found.assigner.partitions[0, first.located[sample]]
        values["stability"] = [adjusted_rand(labels, again) for again in resampled]
    notes = treatment(dataset.inputs, first.found.assigner.space)
    if isinstance(method, ParetoMethod):
        notes += first.found.notes(method.max_clusters)
    if len(dataset) > method.max_rows:
        notes.append(
            f"The search ran on {method.max_rows:,} random rows of {len(dataset):,}, and on any "
            "small group of rows far from them. Each other row was given the cluster of its "
            "nearest searched row."
        )
    if len(dataset) > SAMPLED_ROWS and resampled:
        notes.append(f"Stability was measured within {SAMPLED_ROWS:,} random rows.")
    scores = [Score(metric=name, split="all", values=each) for name, each in values.items()]
    files = write_files(job, method, first, resampled, sample)
    return Method.of(method, scores=scores, files=files, notes=notes)


def _measure(
    dataset: Dataset, method: ClusterMethod, one: ClusterRun, sample: np.ndarray
) -> dict[str, float]:
    assigner, selection = one.found.assigner, one.found.selection
    measured = {"clusters": float(assigner.clusters[0])}
    if dataset.classes:
        measured["ari"] = adjusted_rand(assigner.partitions[0, one.located], dataset.y)
        if isinstance(method, ParetoMethod | MockMethod):
            others = assigner.partitions[1:, one.located[sample]]
            indices = [adjusted_rand(labels, dataset.y[sample]) for labels in others]
            measured["best_ari"] = max([measured["ari"], *indices])
    if selection:
        measured["features"] = len(selection.columns)
        if relevant := set(getattr(method, "relevant", ())):
            hits = len(relevant.intersection(selection.columns))
            measured["feature_precision"] = hits / len(selection.columns)
            measured["feature_f1"] = 2 * hits / (len(relevant) + len(selection.columns))
    return measured
