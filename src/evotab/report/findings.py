"""Sentences that several sections use."""

from evotab.data.dataset import Dataset
from evotab.data.encoding import POOLED, Encoder
from evotab.evaluation.evidence import Evidence
from evotab.names import counted, joined
from evotab.report.downloads import in_full
from evotab.report.results import StudyResults


def too_few_rows(evidence: Evidence) -> str:
    """The start of a sentence. The caller adds what could not be tested."""
    rows = counted(evidence.rows, "held-out row")
    if evidence.units < evidence.rows:
        rows += f" in {counted(evidence.units, 'independent group')}"
    return f"with {rows}, there is too little to test"


def bounds_note(dataset: Dataset, targets: list[str]) -> str:
    """How to clip a printed model's predictions to the targets' bounds. Empty if there are none."""
    said = ""
    for target, bounds in zip(dataset.targets, dataset.bounds, strict=False):
        for side, bound in zip(("below", "above"), bounds, strict=True):
            if target in targets and bound is not None:
                said += f" Any {target} {side} {in_full(bound)} is predicted as {in_full(bound)}."
    return said


def encoding_note(encoder: Encoder, results: StudyResults) -> str:
    """How a printed model encodes dates, categories and blanks. Empty if the table has none."""
    dates = sorted(results.table_facts.dates.intersection(encoder.numeric))
    said = "".join(f" {name} is in days since 1970-01-01." for name in dates)
    if encoder.categories:
        said += ' An input such as "column = category" is 1 if that is true, and otherwise 0.'
        if any(one.pooled for one in encoder.categories.values()):
            said += f" {POOLED} is any category that is too rare to have an input of its own."
    imputed = dict(zip(encoder.numeric, map(in_full, encoder.medians), strict=True))
    for name, one in encoder.categories.items():
        pairs = zip(one.labels, one.shares, strict=True)
        imputed[name] = joined([f"{frequency:.9g} of {label}" for label, frequency in pairs])
    blanks = results.dataset.inputs.isna().any()
    for name in blanks.index[blanks]:
        said += f" A blank {name} counts as {imputed[name]}."
    return said
