"""The record of a method that predicts the study's targets."""

from collections.abc import Mapping, Sequence
from typing import Any

from evotab.evaluation.record import Method, Score
from evotab.evaluation.scoring import Fit, held_out, score_fits
from evotab.stages.job import Job


def scored_method(
    job: Job,
    name: str,
    label: str | None,
    fits: Sequence[Fit],
    *,
    parameters: Mapping[str, Any] | None = None,
    scores: Sequence[Score] = (),
    curves: Mapping[str, list[float]] | None = None,
    files: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
) -> Method:
    """Save the held-out predictions and score them. The keywords add to the record."""
    predictions = job.output(f"{name}.predictions.parquet")
    held_out(job.dataset, fits).to_parquet(predictions, index=False)
    if diverged := sum(fit.diverged for fit in fits):
        notes = [*notes, f"{diverged} of {len(fits)} runs diverged; the scores leave them out."]
        scores = [*scores, Score(metric="diverged", split="train", values=[diverged])]
    return Method(
        name=name,
        label=label or name,
        parameters=dict(parameters or {}),
        scores=[*score_fits(job.dataset, fits), *scores],
        curves=dict(curves or {}),
        files={"predictions": predictions.name, **(files or {})},
        notes=list(notes),
    )
