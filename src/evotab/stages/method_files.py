"""Writing a method's tables and predictions, and listing them in `Method.files`."""

from collections.abc import Sequence

import pandas as pd

from evotab.evaluation.record import Method, Score
from evotab.evaluation.scoring import Fit, held_out, score_fits
from evotab.stages.job import Job
from evotab.writing import write_table


def parquet_file(job: Job, name: str, role: str, table: pd.DataFrame) -> dict[str, str]:
    table.to_parquet(path := job.output(f"{name}.{role}.parquet"), index=False)
    return {role: path.name}


def csv_file(job: Job, name: str, role: str, table: pd.DataFrame) -> dict[str, str]:
    """Only for tables without the user's text, since nothing is escaped for spreadsheets."""
    table.to_csv(path := job.output(f"{name}.{role}.csv"), index=False, lineterminator="\n")
    return {role: path.name}


def parquet_and_csv(job: Job, name: str, role: str, table: pd.DataFrame) -> dict[str, str]:
    """One for the report to read, and a copy for people."""
    files = parquet_file(job, name, role, table)
    write_table(table, path := job.output(f"{name}.{role}.csv"))
    return files | {f"{role}_csv": path.name}


def with_predictions(job: Job, method: Method, fits: Sequence[Fit]) -> Method:
    """Save the held-out predictions, and add them and their scores to the record."""
    files = parquet_file(job, method.name, "predictions", held_out(job.dataset, fits))
    scores, notes = [*score_fits(job.dataset, fits), *method.scores], list(method.notes)
    if diverged := sum(fit.diverged for fit in fits):
        notes.append(f"{diverged} of {len(fits)} runs diverged; the scores leave them out.")
        scores.append(Score(metric="diverged", split="train", values=[diverged]))
    return method.model_copy(
        update={"scores": scores, "files": files | method.files, "notes": notes}
    )
