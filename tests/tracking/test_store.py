"""What the store assumes of MLflow's tables and paths. Run it before raising the bound."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from evotab.tracking.store import LOCAL_ARTIFACTS, Store, artifact_location


@pytest.fixture(autouse=True)
def no_server(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


def test_no_table_names_the_old_folder_after_a_move(tmp_path, monkeypatch):
    old, note = tmp_path / "before-the-move", tmp_path / "note.txt"
    old.mkdir()
    note.write_text("kept")
    with Store(old).opened() as client:
        experiment = Store(old).experiment(client, "study")
        run = client.create_run(experiment).info.run_id
        client.log_artifact(run, str(note))
        model = client.create_logged_model(experiment, "model", run).model_id
        client.log_model_artifact(model, str(note))
        client.create_registered_model("chosen")
        with monkeypatch.context() as patch:
            patch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
            client.create_model_version("chosen", f"models:/{model}", model_id=model)
        client.delete_experiment(Store(old).experiment(client, "deleted"))
        client.create_experiment("elsewhere", "s3://bucket/mlruns")
    # The database is copied, since Windows cannot move one that MLflow still has open.
    new = tmp_path / "新 folder"
    new.mkdir()
    (old / "mlruns").rename(new / "mlruns")
    (new / "mlflow.db").write_bytes((old / "mlflow.db").read_bytes())

    with Store(new).opened() as client:
        assert Path(client.download_artifacts(run, "note.txt", str(new))).read_text() == "kept"
        assert client.get_logged_model(model).artifact_location.startswith(new.as_uri())
        assert client.get_experiment_by_name("elsewhere").artifact_location == "s3://bucket/mlruns"
    with closing(sqlite3.connect(new / "mlflow.db")) as database:
        assert [row for row in database.iterdump() if old.name in row] == []


def test_a_kill_while_the_store_is_created_leaves_none_that_is_broken(tmp_path):
    killed = """
import os, pathlib, sqlalchemy
from evotab.tracking.store import Store

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if "CREATE TABLE logged_models" in statement:
        os._exit(9)

with Store(pathlib.Path()).opened():
    pass
"""
    assert subprocess.run([sys.executable, "-c", killed], cwd=tmp_path).returncode == 9
    with Store(tmp_path).opened() as client:
        assert [found.name for found in client.search_experiments()] == ["Default"]


@pytest.mark.parametrize(
    ("folder", "location"),
    [
        (r"C:\lab\my run", "file:///C:/lab/my%20run/mlruns"),
        (r"\\server\lab\试验", r"\\server\lab\试验\mlruns"),
    ],
)
def test_mlflow_takes_the_location_of_a_windows_folder(tmp_path, folder, location):
    assert artifact_location(PureWindowsPath(folder)) == location
    assert LOCAL_ARTIFACTS.fullmatch(location)
    with Store(tmp_path).opened() as client:
        client.create_experiment("study", location)
