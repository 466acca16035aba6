"""How the table was read and split, and what every stage has to say of its work."""

from collections.abc import Iterator

import pandas as pd

from evotab.report.blocks import Block, Table, Text
from evotab.report.results import StudyResults

CITED = {"tensorflow": "TensorFlow", "tensorflow-cpu": "TensorFlow", "scikit-learn": "scikit-learn"}


def blocks(results: StudyResults) -> Iterator[Block]:
    facts = results.facts
    if not facts:
        return
    dataset = results.dataset
    sheet = f', sheet "{facts["sheet"]}",' if facts.get("sheet") else ""
    outputs = ", ".join(dataset.targets)
    goal = f"; the target{'s are' if dataset.targets.shape[1] > 1 else ' is'} {outputs}"
    classes = f" ({len(dataset.classes)} classes)" if dataset.classes else ""
    size = f"{len(dataset):,} rows and {dataset.inputs.shape[1]:,} inputs"
    described = f"The table {facts['file']}{sheet} gives {size}{goal if outputs else ''}{classes}."
    yield Text(described)
    yield from (Text(doubt, "doubt") for doubt in facts["doubts"])
    for stage, record in results.records.items():
        # A stage with no methods was skipped, which the reader should hear at once.
        role = "body" if stage == "prepare" or record.methods else "answer"
        yield from (Text(note, role) for note in record.notes if note not in facts["doubts"])
    yield from _method_notes(results)
    if not results.study.paper:
        columns = pd.DataFrame(facts["columns"]).rename(columns=str.capitalize)
        columns = columns.loc[:, (columns != "").any()]
        yield Table("columns", "The columns", "How each was read and used.", columns)
    yield Text(described, "method")
    if results.predictors():
        yield Text(
            f"Methods were compared on the same splits: {facts['splits'].rstrip('.')}. Imputing, "
            "scaling, fitness and model choice saw training rows only.",
            "method",
        )
    yield Text(_software(results), "method")


def _method_notes(results: StudyResults) -> Iterator[Text]:
    said_by: dict[str, list[str]] = {}
    for method in results.methods():
        for note in method.notes:
            said_by.setdefault(note, []).append(method.label)
    for note, labels in said_by.items():
        yield Text(f"{', '.join(dict.fromkeys(labels))}: {note}")


def _software(results: StudyResults) -> str:
    versions = results.records["prepare"].provenance
    libraries = ", ".join(
        f"{name} {versions[key]}" for key, name in CITED.items() if key in versions
    )
    return f"It ran in evotab {versions['evotab']} ({libraries}) with seed {versions['seed']}."
