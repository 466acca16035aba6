"""A method's tables, as files of its stage. Each function returns entries for `Method.files`."""

import pandas as pd

from evotab.stages.job import Job
from evotab.writing import write_table


def parquet_file(job: Job, name: str, role: str, table: pd.DataFrame) -> dict[str, str]:
    table.to_parquet(path := job.output(f"{name}.{role}.parquet"), index=False)
    return {role: path.name}


def csv_file(job: Job, name: str, role: str, table: pd.DataFrame) -> dict[str, str]:
    """For a table that holds no text of the user's."""
    table.to_csv(path := job.output(f"{name}.{role}.csv"), index=False, lineterminator="\n")
    return {role: path.name}


def parquet_and_csv(job: Job, name: str, role: str, table: pd.DataFrame) -> dict[str, str]:
    """One for the report to read, and a copy for people."""
    files = parquet_file(job, name, role, table)
    write_table(table, path := job.output(f"{name}.{role}.csv"))
    return files | {f"{role}_csv": path.name}
