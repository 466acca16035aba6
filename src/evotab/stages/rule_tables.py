"""What the crisp and the fuzzy half of the rules stage both write."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evotab.evaluation.record import Score
from evotab.stages.job import Job
from evotab.tables.splits import Split
from evotab.tables.writing import write_table

Measured = dict[tuple[str, str, str], float]
"""A value for each (metric, side, target)."""


def date_columns(job: Job) -> set[str]:
    """They hold days since 1970, which a rule must word as dates."""
    columns = job.record_of("prepare").facts["columns"]
    return {column["name"] for column in columns if column["kind"] == "date"}


def split_scores(measured: Sequence[Measured], splits: Sequence[Split]) -> list[Score]:
    """A run is a repeat, and its value is the mean over those of its splits that gave one."""
    table = pd.DataFrame(list(measured), dtype=float)
    by_repeat = table.groupby(np.array([split.repeat for split in splits])).mean()
    overlap = float(np.mean([len(split.test) / len(split.train) for split in splits]))
    return [
        Score(
            metric=metric,
            split=side,
            target=target,
            values=by_repeat[metric, side, target].tolist(),
            by_split=values.tolist(),
            overlap=overlap,
        )
        for (metric, side, target), values in table.items()
        if values.notna().any()
    ]


def table_files(job: Job, name: str, role: str, table: pd.DataFrame) -> dict[str, str]:
    """Write a table for the report to read, and a copy for people."""
    exact, plain = (job.output(f"{name}.{role}.{ending}") for ending in ("parquet", "csv"))
    table.to_parquet(exact, index=False)
    write_table(table, plain)
    return {role: exact.name, f"{role}_csv": plain.name}
