"""What the clusters stage writes for one method."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evotab.clustering.pareto.stability import recovery
from evotab.clustering.profiles import map_of, profile
from evotab.clustering.result import ClusterResult
from evotab.clustering.settings import ClusterMethod, ParetoMethod
from evotab.evaluation.facts import TableFacts
from evotab.rules.describe import describe_rows
from evotab.stages.job import Job
from evotab.stages.method_files import parquet_file
from evotab.stages.saving import saved_files
from evotab.writing import write_table

MAPPED_ROWS = 4000


@dataclass(frozen=True, eq=False)
class ClusterRun:
    found: ClusterResult
    located: np.ndarray
    """(rows,) for each row, the position of its nearest reference point."""


def write_files(
    job: Job, method: ClusterMethod, run: ClusterRun, resampled: list, sample: np.ndarray
) -> dict[str, str]:
    """sample: row positions in random order. resampled: those rows' labels from each resample."""
    dataset, found, located = job.dataset, run.found, run.located
    offered = [0, *found.alternatives(getattr(method, "alternatives", 0))]
    assigner = found.assigner.keeping(offered)
    labelled = assigner.columns(located)
    labels = assigner.partitions[0, located].astype(np.int64)
    path = job.output(f"{method.name}.labels.csv")
    write_table(pd.concat([pd.Series(dataset.rows, name="row"), labelled], axis=1), path)

    mapped = sample[:MAPPED_ROWS]
    places, axes = map_of(dataset.inputs.iloc[mapped], assigner.space)
    chart = labelled.iloc[mapped].assign(**dict(zip("xy", places.T, strict=False)))
    if dataset.classes:
        chart["reference"] = dataset.y[mapped] + 1
    chart.attrs["axes"] = axes
    tables = {
        "map": chart,
        "front": found.front.assign(offered=pd.Series(labelled.columns, offered)),
        "controls": found.controls,
    }
    if selection := found.selection:
        tables["subsets"] = selection.front
        names = dataset.inputs.columns
        usage = pd.DataFrame({"selected": names.isin(selection.columns)}, names)
        tables["columns"] = usage.assign(share=selection.frequencies).reset_index(names="column")
    if isinstance(method, ParetoMethod):
        tables["profile"] = profile(dataset.inputs, labels)
        tables["summary"] = _summary(job, method.name, labels, resampled, sample)
    files = {"labels": path.name}
    for role, table in tables.items():
        if table is not None:
            files |= parquet_file(job, method.name, role, table)
    return files | (saved_files(job, method.name, assigner) if job.save_models else {})


def _summary(
    job: Job, name: str, labels: np.ndarray, resampled: list[np.ndarray], sample: np.ndarray
) -> pd.DataFrame:
    """One row per cluster: its size, its stability, and a rule that describes it."""
    sizes = np.bincount(labels)
    summary = pd.DataFrame({"cluster": np.arange(1, len(sizes) + 1), "rows": sizes})
    frame, sampled = job.dataset.inputs.iloc[sample].reset_index(drop=True), labels[sample]
    if resampled:
        overlaps = np.mean([recovery(sampled, again) for again in resampled], axis=0)
        summary["stability"] = pd.Series(overlaps)
    if len(present := np.unique(sampled)) > 1:
        dates = TableFacts.of(job.record_of("prepare")).dates
        rules = [
            describe_rows(frame, sampled == one, job.rng(name, "rule", one), dates)
            for one in present
        ]
        summary = summary.join(pd.DataFrame(rules, present).rename(columns={"sentence": "rule"}))
    return summary[summary["rows"] > 0]
