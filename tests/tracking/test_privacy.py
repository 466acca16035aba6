"""MLflow is told to send nothing out before it loads, on every path."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SNIPPETS = [
    block
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md"))
    for block in re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    if "import mlflow" in block
]
# It ends the process just before MLflow would load.
WATCH = """
import os, sys

def watch(event, arguments):
    if event == "import" and arguments[0].partition(".")[0] == "mlflow":
        names = "MLFLOW_DISABLE_TELEMETRY", "MLFLOW_MODEL_CATALOG_URI"
        print(list(map(os.environ.get, names)), flush=True)
        os._exit(0)

sys.addaudithook(watch)
"""
MODULES = [f"import evotab.tracking.{name}" for name in ("track", "redraw", "server")]


@pytest.mark.parametrize("code", [*MODULES, *SNIPPETS], ids=lambda code: code.split("\n")[0])
def test_telemetry_is_off_before_mlflow_loads(code):
    environment = {name: value for name, value in os.environ.items() if "MLFLOW" not in name}
    said = subprocess.check_output([sys.executable, "-c", WATCH + code], env=environment, text=True)
    assert said.strip() == "['true', '']"
