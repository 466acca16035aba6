"""Windows' Python and the locked Windows wheels, under Wine. Run with `pytest -m wine`."""

import json
import os
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.wine

ROOT = Path(__file__).parents[2]
WINE = Path(os.environ.get("EVOTAB_WINE", ROOT / ".tools" / "wine")).absolute()
TABLE, OUT, TARGET = "试验 数据.csv", "我的 结果", "品种"
RUN = ("run", TABLE, "--target", TARGET, "--effort", "quick", "--out", OUT, "--cores", "2")
# Where Wine looks for \\server\lab.
SHARE = WINE / "prefix" / "dosdevices" / "unc" / "server" / "lab"


@pytest.fixture(scope="module", autouse=True)
def installed():
    subprocess.run(["bash", ROOT / "tests/workflow/set-up-wine.sh", WINE], check=True)
    yield
    stop_wine()


def stop_wine():
    """End every process in our own Wine folder at once, as a power cut would."""
    for action in ("--kill", "--wait"):
        subprocess.run(["wineserver", action], env=os.environ | {"WINEPREFIX": f"{WINE}/prefix"})


def start(folder, code, *arguments, **environment):
    dropped = ("PYTHONPATH", "PYTHONUTF8", "MLFLOW_TRACKING_URI")
    inherited = {name: value for name, value in os.environ.items() if name not in dropped}
    return subprocess.Popen(
        [WINE / "bin" / "python", "-c", code, *arguments],
        cwd=folder,
        env=inherited | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="cp1252",
    )


def python(folder, code, *arguments, fails=False, **environment):
    process = start(folder, code, *arguments, **environment)
    said = process.communicate(timeout=1800)[0]
    assert bool(process.returncode) == fails and "Traceback" not in said, said
    return said


MAIN = "from evotab.cli.main import main; main()"


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "实验室").mkdir()
    table = pd.read_csv(ROOT / "resources/iris.csv").rename(columns={"species": TARGET})
    table.to_csv(folder / TABLE, index=False)
    return folder


def test_a_killed_run_resumes_and_its_model_predicts(folder):
    results = folder / OUT / "results"
    run = start(folder, MAIN, *RUN)
    while len(list(results.glob("*/*/record.json"))) < 2:
        assert run.poll() is None, run.communicate()[0]
        time.sleep(0.2)
    stop_wine()
    run.communicate()
    assert not (results / "report.html").exists()
    # The second job may be redone, if the kill came before Snakemake noted its end.
    prepared = results / "table/prepare/record.json"
    kept = prepared.stat().st_mtime_ns

    said = python(folder, MAIN, *RUN)
    assert "Report:" in said and "Warning" not in said, said
    assert prepared.stat().st_mtime_ns == kept
    assert TARGET in (results / "report.html").read_text("utf-8")
    assert json.loads((results / "table/model/record.json").read_bytes())["methods"]
    assert list((folder / OUT).glob("mlruns/models/*/artifacts/*.whl"))

    python(folder, MAIN, "predict", OUT, TABLE, "--out", "预测.csv")
    predicted = pd.read_csv(folder / "预测.csv")
    assert (predicted[f"{TARGET} (predicted)"] == predicted[TARGET]).mean() > 0.9


def test_a_store_on_a_network_drive_is_written_and_follows_a_move(tmp_path):
    SHARE.parent.mkdir(parents=True, exist_ok=True)
    SHARE.unlink(missing_ok=True)
    SHARE.symlink_to(tmp_path)
    (tmp_path / "before").mkdir()
    code = r"""
import os, sys
from pathlib import Path
from evotab.tracking.store import Store

# Wine would resolve the share to the folder behind it, where Windows keeps its name.
Path.resolve = Path.absolute
os.chdir(rf"\\server\lab\{sys.argv[1]}")
store = Store(Path.cwd())
assert store.workdir.drive == r"\\server\lab"
with store.opened() as client:
    study = store.experiment(client, "study")
    client.log_text(client.create_run(study).info.run_id, sys.argv[1], "note.txt")
    runs = client.search_runs([study])
    print([Path(client.download_artifacts(r.info.run_id, "note.txt")).stat().st_size for r in runs])
"""
    assert "[6]" in python(tmp_path, code, "before")
    (tmp_path / "before").rename(tmp_path / "之后")
    assert "[6, 6]" in python(tmp_path, code, "之后")


def test_a_file_is_replaced_once_its_reader_closes_it(tmp_path):
    code = """
import os, threading
from pathlib import Path
from evotab.files import write_text

Path("other").touch()
Path("record.json").touch()
reader = open("record.json")
try:
    os.replace("other", "record.json")
except PermissionError:
    threading.Timer(1, reader.close).start()
    write_text(Path("record.json"), "new")
"""
    python(tmp_path, code)
    assert (tmp_path / "record.json").read_text() == "new"


def test_a_missing_runtime_and_an_impossible_folder_are_explained(folder):
    missing = {"WINEDLLOVERRIDES": "msvcp140_1="}
    assert "Visual C++ runtime" in python(folder, MAIN, *RUN, fails=True, **missing)
    for out, why in (("x" * 150, "too long for Windows"), ("aux", "Windows does not allow")):
        assert why in python(folder, MAIN, *RUN, "--out", out, fails=True)
        assert not (folder / out).exists()
