"""Typed facts read and write the keys that an earlier release stored."""

import json
import tarfile
from pathlib import Path

import pytest

from evotab.evaluation import facts
from evotab.evaluation.record import Record

STORED = Path(__file__).parents[1] / "workflow/stored/run-0.2.0.tar.xz"
TYPES = {
    "classes/prepare": facts.TableFacts,
    "classes/rules": facts.RuleFacts,
    "numbers/model": facts.ModelFacts,
    "plant/objectives": facts.ObjectiveFacts,
    "plant/control": facts.ControlFacts,
    "numbers/figures": facts.FigureFacts,
    "report": facts.ReportFacts,
}


@pytest.mark.parametrize(("folder", "kind"), TYPES.items())
def test_stored_facts_are_read_whole_and_written_under_the_same_keys(folder, kind):
    with tarfile.open(STORED) as archive:
        name = next(n for n in archive.getnames() if n.endswith(f"results/{folder}/record.json"))
        text = archive.extractfile(name).read()
    record = Record.model_validate_json(text)
    typed = Record(**dict(record) | {"facts": kind.of(record)})
    written = json.loads(typed.model_dump_json(exclude_unset=True))
    assert written["facts"] == json.loads(text)["facts"]


def test_a_data_warning_is_read_under_its_earlier_name():
    assert facts.PageItem(kind="doubt", heading="The data").kind == "warning"
