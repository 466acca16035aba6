"""A saved model as an MLflow model: it takes the raw table, and holds no pickle."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evotab.errors import UserError
from evotab.models.new_rows import frame_cells, read_inputs
from evotab.models.prediction import predictions
from evotab.models.saved import SavedModel, open_model
from evotab.tracking.wheel import prediction_wheel, requirements


def save_mlflow_model(model_file: Path, folder: Path) -> None:
    """Write a folder that `mlflow.pyfunc.load_model` opens, and `mlflow models serve` serves."""
    import mlflow.pyfunc

    # Left alone, MLflow copies in the pyproject.toml and uv.lock of whatever folder we run in.
    os.environ["MLFLOW_UV_AUTO_DETECT"] = "false"
    name, wheel = prediction_wheel(__name__)
    # It has no signature: MLflow would refuse whole numbers, blanks and respelled names by it.
    mlflow.pyfunc.save_model(
        folder,
        loader_module=__name__,
        data_path=model_file,
        pip_requirements=[*requirements(), f"./{name}"],
    )
    (folder / name).write_bytes(wheel)


@dataclass(frozen=True)
class TableModel:
    model: SavedModel

    def predict(self, table: Any, params: Any = None) -> pd.DataFrame:
        """The columns that `evotab predict` adds, less its warnings."""
        frame = pd.DataFrame(table)
        if isinstance(frame.columns, pd.RangeIndex):
            names = [column.name for column in self.model.inputs]
            if frame.shape[1] != len(names):
                raise UserError(f"Give a table with named columns, or {len(names)} inputs a row.")
            frame = frame.set_axis(names, axis=1)
        inputs = read_inputs(frame_cells(frame, self.model.read_options), self.model.inputs)
        return predictions(self.model, inputs).set_axis(frame.index)


def _load_pyfunc(data_path: str) -> TableModel:
    """MLflow calls this by name, from every model that was ever logged: it must stay here."""
    return TableModel(open_model(Path(data_path)))
