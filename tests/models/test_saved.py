"""Files in format-1/ were saved by releases. They must always predict what they did."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from evotab.errors import UserError
from evotab.fitted import FittedModel, Labeller
from evotab.models.new_rows import read_inputs
from evotab.models.prediction import predictions
from evotab.models.saved import FORMAT, family_class, open_model
from evotab.reading.cells import read_cells

FROZEN = Path(__file__).with_name("format-1")
FILES = sorted(FROZEN.glob("*.model.json"))


def test_every_family_has_a_frozen_file():
    frozen = {type(open_model(file).fitted) for file in FILES}
    defined = {*FittedModel.__subclasses__(), *Labeller.__subclasses__()} - {Labeller}
    assert frozen == {one for one in defined if one.__module__.startswith("evotab.")}
    assert frozen == {family_class(one.family) for one in frozen}


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_a_file_is_written_back_with_every_key_and_value(file):
    def within(old, new):
        if isinstance(old, dict):
            return all(key in new and within(value, new[key]) for key, value in old.items())
        if isinstance(old, list):
            return len(old) == len(new) and all(map(within, old, new))
        return old == new

    assert within(json.loads(file.read_bytes()), open_model(file).model_dump(by_alias=True))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_an_old_file_predicts_what_it_did(file):
    model = open_model(file)
    now = predictions(model, read_inputs(read_cells(FROZEN / "rows.csv"), model.inputs))
    then = pd.read_json(file.with_name(file.name.replace("model", "predicted")), dtype=False)
    options = {"check_dtype": False, "check_categorical": False, "rtol": 1e-4, "atol": 1e-5}
    pd.testing.assert_frame_equal(now, then, **options)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda data: json.dumps(data | {"format": FORMAT + 1, "inputs": 0}), "later version"),
        (lambda data: json.dumps({"format": FORMAT + 1}), "later version"),
        (lambda data: json.dumps(data | {"family": "forests"}), "later version"),
        (lambda data: json.dumps(data | {"parameters": {}}), "damaged"),
        (lambda data: json.dumps(data | {"inputs": 3}), "damaged"),
        (lambda data: json.dumps(data)[:-20], "damaged"),
        (lambda data: "[]", "damaged"),
        (lambda data: "", "damaged"),
    ],
)
def test_a_later_or_broken_file_gets_a_plain_message(tmp_path, change, said):
    (tmp_path / "m.json").write_text(change(json.loads(FILES[0].read_bytes())))
    with pytest.raises(UserError, match=rf"m\.json .*{said}"):
        open_model(tmp_path / "m.json")


def test_a_family_loads_only_the_libraries_that_it_uses():
    script = """
import pathlib, sys
from evotab.models.saved import open_model
for name in sys.argv[1:]:
    open_model(pathlib.Path(name))
    print(*sorted({"numba", "scipy.linalg", "sklearn", "tensorflow"} & set(sys.modules)), sep=",")
"""
    names = ("quadratic", "class-rules", "fuzzy-rules", "network")
    command = [sys.executable, "-c", script, *(FROZEN / f"{name}.model.json" for name in names)]
    said = subprocess.run(command, capture_output=True, text=True)
    assert said.stdout.splitlines() == ["", "", "", "numba"], said.stderr
