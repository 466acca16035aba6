"""The default network's prediction intervals."""

from collections.abc import Iterator

import pandas as pd

from evotab.models.settings import ModelSettings
from evotab.report.blocks import Block, Table, Text
from evotab.report.results import StudyResults


def blocks(results: StudyResults) -> Iterator[Block]:
    if not results.methods("model") or results.dataset.classes:
        return
    record = results.records["model"]
    margins, level = record.facts["margins"], ModelSettings.model_validate(record.parameters).level
    yield Text(
        f"A {100 * level:g}% prediction interval is the prediction plus or minus that quantile of "
        "the absolute held-out residuals.",
        role="method",
    )
    yield Table(
        name="intervals",
        title=f"{100 * level:g}% prediction intervals of the default network",
        caption="In each target's own units. They hold on average over rows like those of the "
        "table, and are too narrow outside its range.",
        data=pd.DataFrame({"Target": list(margins), "Prediction ±": list(margins.values())}),
    )
