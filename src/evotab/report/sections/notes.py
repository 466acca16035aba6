"""The stages' and methods' notes, and the software versions."""

from collections import ChainMap
from collections.abc import Iterator

from evotab.report.blocks import Block, Text
from evotab.report.results import StudyResults

CITED = {"tensorflow": "TensorFlow", "tensorflow-cpu": "TensorFlow", "scikit-learn": "scikit-learn"}


def blocks(results: StudyResults) -> Iterator[Block]:
    for stage, record in results.records.items():
        if stage != "prepare":
            # A stage with no methods was skipped, which belongs at the top of the report.
            yield from (Text(note, "body" if record.methods else "answer") for note in record.notes)
    lacks_model = results.study.model and "model" not in results.records
    if lacks_model and "prepare" in results.records and results.dataset.targets.empty:
        yield Text("The default network was skipped, because the study has no target.", "answer")
    said_by: dict[str, list[str]] = {}
    for method in results.methods():
        for note in method.notes:
            said_by.setdefault(note, []).append(method.label)
    for note, labels in said_by.items():
        yield Text(f"{', '.join(dict.fromkeys(labels))}: {note}")
    if results.records:
        yield Text(_software(results), "method")


def _software(results: StudyResults) -> str:
    versions = ChainMap(*(record.provenance for record in results.records.values()))
    libraries = ", ".join(
        f"{name} {versions[key]}" for key, name in CITED.items() if key in versions
    )
    return f"It ran in evotab {versions['evotab']} ({libraries}) with seed {versions['seed']}."
