"""The model file: versioned JSON around any family's fitted record."""

import json
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evotab.data.bounds import bounded
from evotab.data.dataset import Dataset
from evotab.errors import UserError
from evotab.files import write_text
from evotab.models.columns import Habits, Input, Plain, RealRows, Target
from evotab.networks.intervals import Intervals

FORMAT = 1

# A file names its family, never a class: opening one runs no code but these. The keys are part
# of the format. A record is `Storable`, and has either `predict` or `apply`.
FAMILIES = {
    "clusters": "evotab.clustering.assigner.Assigner",
    "networks": "evotab.networks.fitted.FittedNetworks",
    "quadratic": "evotab.evaluation.quadratic.Quadratic",
    "class-rules": "evotab.rules.crisp.fitted.ClassRuleSet",
    "fuzzy-rules": "evotab.rules.fuzzy.fitted.FuzzyRuleSet",
}


class SavedModel(Plain):
    format: int = FORMAT
    family: str
    inputs: list[Input]
    targets: list[Target]
    level: float | None = None
    """The share of new rows that the prediction intervals should cover."""
    intervals: dict[str, Any] | None = None
    """`Intervals`, as plain data. Without them, every row gets its target's margin."""
    rows: RealRows = RealRows()
    habits: Habits = Habits()
    parameters: dict[str, Any]
    """The fitted record, as plain data."""

    @cached_property
    def fitted(self) -> Any:
        module, _, name = FAMILIES[self.family].rpartition(".")
        return getattr(import_module(module), name).from_dict(self.parameters)

    @property
    def predicts(self) -> bool:
        """Whether it gives values or probabilities, and not columns of its own."""
        return not hasattr(self.fitted, "apply")

    @cached_property
    def fitted_intervals(self) -> Intervals | None:
        return Intervals.from_dict(self.intervals) if self.intervals else None

    def interval(
        self, inputs: pd.DataFrame, predicted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The lower and the upper ends, each (rows, targets) like `predicted`, if it has any."""
        margins = [target.margin for target in self.targets]
        if self.level is None or None in margins:
            return None
        intervals = self.fitted_intervals
        half = intervals.half_widths(inputs, predicted) if intervals else np.array(margins)
        bounds = getattr(self.fitted, "bounds", [])
        return bounded(predicted - half, bounds), bounded(predicted + half, bounds)


def save_model(
    path: Path,
    fitted: Any,
    dataset: Dataset,
    targets: list[Target],
    level: float,
    habits: Habits,
    intervals: Intervals | None = None,
) -> None:
    """Save a record that was fitted on all of `dataset`."""
    families = {home: family for family, home in FAMILIES.items()}
    model = SavedModel(
        family=families[f"{type(fitted).__module__}.{type(fitted).__name__}"],
        inputs=[Input.of(column) for _, column in dataset.inputs.items()],
        targets=targets,
        level=level,
        intervals=intervals.to_dict() if intervals else None,
        habits=habits,
        rows=RealRows() if hasattr(fitted, "apply") else RealRows.of(dataset.inputs, dataset.rows),
        parameters=fitted.to_dict(),
    )
    write_text(path, json.dumps(model.model_dump(), ensure_ascii=False, separators=(",", ":")))


def open_model(path: Path) -> SavedModel:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT or data["family"] not in FAMILIES:
            raise UserError(
                f"{path} was saved by a later version of evotab. Upgrade evotab to use it."
            )
        model = SavedModel.model_validate(data)
        _ = model.fitted, model.fitted_intervals
    except UserError:
        raise
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise UserError(
            f"{path} is damaged, or is not an evotab model. Run the study again to replace it."
        ) from error
    return model
