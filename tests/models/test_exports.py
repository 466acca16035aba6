"""The MLflow model and the Keras file predict what `evotab predict` does."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from evotab.cli.run_folder import find_models
from evotab.tracking.flavour import save_mlflow_model


@pytest.mark.parametrize(
    ("study", "name"), [("numbers", "default"), ("grades", "default"), ("grades", "fuzzy-rules")]
)
def test_the_mlflow_model_takes_the_raw_table(evotab, trial_run, trials, tmp_path, study, name):
    rows = trials(20, seed=4).iloc[:, ::-1].rename(columns={"Temp": "temp "})
    rows.loc[0, "temp "], rows.loc[1, "Gas"], rows.loc[2, "Gas"] = np.nan, "He", None
    rows.loc[3, "Time"] = -999
    rows.to_csv(tmp_path / "new.csv", index=False)
    options = ["--study", study, "--model", name, "--out", tmp_path / "out.csv"]
    evotab("predict", trial_run, tmp_path / "new.csv", *options)
    # The store's module turns MLflow's telemetry off.
    import evotab.tracking.store as _  # noqa: F401, I001
    from mlflow.pyfunc import load_model

    [found] = find_models(trial_run, name, study)
    save_mlflow_model(found.folder / found.method.files["model"], tmp_path / "model")
    theirs = load_model(tmp_path / "model").predict(pd.read_csv(tmp_path / "new.csv"))
    ours = pd.read_csv(tmp_path / "out.csv").iloc[:, rows.shape[1] : -1]
    pd.testing.assert_frame_equal(theirs, ours, check_dtype=False, check_categorical=False)
    bare = rows[["temp ", "Time", "Gas", "NH3-N"]].to_numpy()
    assert load_model(tmp_path / "model").predict(bare).equals(theirs)
    endings = {file.suffix for file in (tmp_path / "model").rglob("*")}
    assert endings <= {"", ".json", ".yaml", ".txt", ".whl"}


def test_the_keras_file_loads_without_this_package(evotab, blend_run, trial_run, tmp_path):
    rows = pd.read_csv(blend_run / "blends.csv").drop(columns="Strength")[:10]
    rows.iloc[0, 1] = np.nan
    rows.to_csv(tmp_path / "new.csv", index=False)
    np.save(tmp_path / "new.npy", rows.to_numpy())
    evotab("predict", blend_run, tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    script = """
import sys
sys.modules["evotab"] = None
import keras, numpy as np
np.save("out.npy", keras.saving.load_model(sys.argv[1])(np.load("new.npy")))
"""
    file = blend_run / "results/blends/model/default.keras"
    subprocess.run([sys.executable, "-c", script, file], cwd=tmp_path, check=True)
    ours = pd.read_csv(tmp_path / "out.csv")["Strength (predicted)"]
    assert np.load(tmp_path / "out.npy")[:, 0] == pytest.approx(ours, rel=1e-4)
    assert "keras" not in find_models(trial_run, None, "numbers")[0].method.files
