"""How the table was read and split."""

from collections.abc import Iterator

import pandas as pd

from evotab.report.blocks import Block, Table, Text
from evotab.report.results import StudyResults


def blocks(results: StudyResults) -> Iterator[Block]:
    if not results.has_table:
        return
    facts, dataset = results.table_facts, results.dataset
    sheet = f', sheet "{facts.sheet}",' if facts.sheet else ""
    outputs = ", ".join(dataset.targets)
    goal = f"; the target{'s are' if dataset.targets.shape[1] > 1 else ' is'} {outputs}"
    classes = f" ({len(dataset.classes)} classes)" if dataset.classes else ""
    size = f"{len(dataset):,} rows and {dataset.inputs.shape[1]:,} inputs"
    described = f"The table {facts.file}{sheet} gives {size}{goal if outputs else ''}{classes}."
    yield Text(described)
    # These may quote cells.
    yield from (Text(warning, "warning", shows_rows=True) for warning in facts.data_warnings)
    yield from (Text(note, shows_rows=True) for note in results.records["prepare"].notes)
    if not results.study.paper:
        columns = pd.DataFrame(facts.columns).rename(columns=str.capitalize)
        columns = columns.loc[:, (columns != "").any()]
        yield Table("columns", "The columns", "How each was read and used.", columns)
    yield Text(described, "method")
    if results.predictors():
        yield Text(
            f"Methods were compared on the same splits: {facts.splits.rstrip('.')}. Imputation, "
            "scaling, fitness and model selection used only the training rows.",
            "method",
        )
