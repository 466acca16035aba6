"""What the clusters stage writes for one method."""

import numpy as np
import pandas as pd

from evotab.clustering.pareto.stability import recovery
from evotab.clustering.profiles import map_of, profile
from evotab.clustering.result import ClusterResult
from evotab.clustering.settings import ClusterMethod, ParetoMethod
from evotab.evaluation.facts import TableFacts
from evotab.rules.describe import describe_rows
from evotab.stages.job import Job
from evotab.stages.saving import saved_files
from evotab.stages.table_files import parquet_file
from evotab.writing import write_table

MAPPED_ROWS = 4000


def write_files(
    job: Job,
    method: ClusterMethod,
    found: ClusterResult,
    located: np.ndarray,
    resampled: list[np.ndarray],
    probe: np.ndarray,
) -> dict[str, str]:
    """located: (rows,) references. probe: rows in random order, which `resampled` labels."""
    dataset = job.dataset
    offered = [0, *found.alternatives(getattr(method, "alternatives", 0))]
    assigner = found.assigner.keeping(offered)
    labelled = assigner.columns(located)
    labels = assigner.partitions[0, located].astype(np.int64)
    path = job.output(f"{method.name}.labels.csv")
    write_table(pd.concat([pd.Series(dataset.rows, name="row"), labelled], axis=1), path)

    mapped = probe[:MAPPED_ROWS]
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
        tables["summary"] = _summary(job, method.name, labels, resampled, probe)
    files = {"labels": path.name}
    for role, table in tables.items():
        if table is not None:
            files |= parquet_file(job, method.name, role, table)
    return files | (saved_files(job, method.name, assigner) if job.save_models else {})


def _summary(
    job: Job, name: str, labels: np.ndarray, resampled: list[np.ndarray], probe: np.ndarray
) -> pd.DataFrame:
    """A row a cluster: its size, how well it comes back, and a rule that describes it."""
    sizes = np.bincount(labels)
    summary = pd.DataFrame({"cluster": np.arange(1, len(sizes) + 1), "rows": sizes})
    frame, probed = job.dataset.inputs.iloc[probe].reset_index(drop=True), labels[probe]
    if resampled:
        overlaps = np.mean([recovery(probed, again) for again in resampled], axis=0)
        summary["stability"] = pd.Series(overlaps)
    if len(present := np.unique(probed)) > 1:
        dates = TableFacts.of(job.record_of("prepare")).dates
        rules = [
            describe_rows(frame, probed == one, job.rng(name, "rule", one), dates)
            for one in present
        ]
        summary = summary.join(pd.DataFrame(rules, present).rename(columns={"sentence": "rule"}))
    return summary[summary["rows"] > 0]
