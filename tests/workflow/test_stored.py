"""stored/ holds whole runs, of every stage, as releases wrote them. They must always open."""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

RUNS = sorted(Path(__file__).with_name("stored").glob("*.tar.xz"))


@pytest.fixture(scope="module", params=RUNS, ids=lambda run: run.name)
def stored(request, empty_folder):
    folder = empty_folder("stored")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder.path, filter="data")
    return folder


def test_its_models_predict_what_they_did_and_can_be_optimized(stored):
    stored.evotab("predict", ".", "trials.csv", "--study", "numbers", "--out", "now.csv")
    now, then = (pd.read_csv(stored.path / name) for name in ("now.csv", "predicted.csv"))
    pd.testing.assert_frame_equal(now[list(then)], then, rtol=1e-4)
    stored.evotab("optimize", ".", "--study", "numbers", "--maximize", "Yield", "--out", "best.csv")
    best = pd.read_csv(stored.path / "best.csv")
    assert best["Yield (predicted)"][0] > then["Yield (predicted)"].quantile(0.9)


def test_its_metrics_pass_its_check(stored):
    assert " ok" in stored.evotab("check")


def test_it_is_logged_and_every_figure_and_table_is_made_again(stored):
    assert "Logged 17 stages" in stored.evotab("track")
    runs = [run for run in stored.mlflow()[1] if run.data.tags["stage"] == "figures"]
    assert len(runs) == 3
    for run in runs:
        shutil.rmtree(stored.path / "again", ignore_errors=True)
        stored.evotab("figures", run.info.run_id, "--out", "again")
        drawn = stored.record(f"{run.data.tags['study']}/figures")["files"]
        assert set(drawn) <= {file.name for file in (stored.path / "again").iterdir()}
