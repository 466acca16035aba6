"""A logged model at a colleague's, who has MLflow but not evotab."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pandas as pd
import psutil
import pytest

from evotab.tracking.flavour import save_mlflow_model

FROZEN = Path(__file__).parents[1] / "models" / "format-1"
MODELS = sorted(FROZEN.glob("*.model.json"))
PREDICT_ALL = """
import sys
from pathlib import Path
import evotab.tracking.flavour as flavour, pandas as pd

assert Path(flavour.__file__).is_relative_to(sys.prefix)
for file in map(Path, sys.argv[2:]):
    flavour._load_pyfunc(file).predict(pd.read_csv(sys.argv[1])).to_json(file.name)
"""
# All that evotab 0.2.0 wrote about how to load a model.
OLD_MLMODEL = """\
flavors:
  python_function:
    code: null
    data: data/network.model.json
    env: {conda: conda.yaml, virtualenv: python_env.yaml}
    loader_module: evotab.tracking.flavour
    python_version: 3.11.7
    streamable: false
mlflow_version: 3.19.0
"""


def assert_as_frozen(predicted, name):
    frozen = pd.read_json(FROZEN / name.replace("model", "predicted"), dtype=False)
    options = {"check_dtype": False, "check_categorical": False, "rtol": 1e-4, "atol": 1e-5}
    pd.testing.assert_frame_equal(predicted, frozen, **options)


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def colleague(tmp_path):
    """Environment variables by which uv and this Python are found, but none of our code."""
    uv = os.environ.get("UV") or shutil.which("uv")
    folders = [Path(uv).parent, Path(sys.executable).parent, os.environ["PATH"]]
    kept = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "UV_PYTHON")}
    return kept | {"PATH": os.pathsep.join(map(str, folders)), "MLFLOW_ENV_ROOT": str(tmp_path)}


def test_a_model_is_served_from_a_fresh_environment_that_suits_every_family(tmp_path, colleague):
    model, log = tmp_path / "model", tmp_path / "server.log"
    save_mlflow_model(FROZEN / "network.model.json", model)
    [wheel] = model.glob("*.whl")
    assert wheel.stat().st_size < 200_000
    requirements = (model / "requirements.txt").read_text().split()
    assert [line for line in requirements if "evotab" in line] == [f"./{wheel.name}"]

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", model, "-p", str(port)]
    with log.open("w") as out:
        server = psutil.Popen(
            [*command, "--env-manager", "uv"], env=colleague, cwd=tmp_path, stdout=out, stderr=out
        )
    try:
        while not answers(port):
            assert server.poll() is None, log.read_text()
            time.sleep(0.5)
        rows, kind = (FROZEN / "rows.csv").read_bytes(), {"Content-Type": "text/csv"}
        request = Request(f"http://127.0.0.1:{port}/invocations", rows, kind)
        with build_opener(ProxyHandler({})).open(request, timeout=300) as answer:
            assert_as_frozen(pd.DataFrame(json.load(answer)["predictions"]), "network.model.json")
    finally:
        if server.poll() is None:
            for process in (*server.children(recursive=True), server):
                process.kill()
        server.wait()

    [built] = tmp_path.glob("mlflow-*")
    assert not list(built.glob("**/site-packages/tensorflow"))
    python = shutil.which("python", path=built / ("Scripts" if os.name == "nt" else "bin"))
    command = [python, "-c", PREDICT_ALL, FROZEN / "rows.csv", *MODELS]
    subprocess.run(command, env=colleague, cwd=tmp_path, check=True)
    for file in MODELS:
        assert_as_frozen(pd.read_json(tmp_path / file.name, dtype=False), file.name)


def test_a_model_that_an_earlier_version_logged_still_loads(tmp_path):
    from mlflow.pyfunc import load_model

    (tmp_path / "data").mkdir()
    shutil.copy(FROZEN / "network.model.json", tmp_path / "data")
    (tmp_path / "MLmodel").write_text(OLD_MLMODEL)
    (tmp_path / "requirements.txt").write_text("mlflow==3.19.0\nevotab==0.2.0")
    predicted = load_model(tmp_path).predict(pd.read_csv(FROZEN / "rows.csv"))
    assert_as_frozen(predicted, "network.model.json")
