"""The record of a method that predicts the study's targets."""

from collections.abc import Sequence

from evotab.evaluation.record import Method, Score
from evotab.evaluation.scoring import Fit, held_out, score_fits
from evotab.stages.job import Job
from evotab.stages.table_files import parquet_file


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
