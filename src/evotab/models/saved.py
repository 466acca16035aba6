"""The model file: versioned JSON around any fitted model."""

import json
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, InstanceOf, PlainSerializer

from evotab.data.bounds import bounded
from evotab.data.dataset import Dataset
from evotab.errors import UserError
from evotab.evaluation.quadratic import Quadratic
from evotab.files import write_text
from evotab.fitted import FittedModel, Labeller
from evotab.models.columns import Input, Plain, ReadOptions, RealRows, Target
from evotab.networks.intervals import Intervals
from evotab.rules.crisp.fitted import ClassRuleSet
from evotab.rules.fuzzy.fitted import FuzzyRuleSet

FORMAT = 1


def family_class(family: str) -> type[FittedModel] | None:
    """A file names its family and never a class, so it cannot make evotab run other code.

    The first two load Numba, which is slow, so they are imported only when needed.
    """
    if family == "networks":
        from evotab.networks.fitted import FittedNetworks

        return FittedNetworks
    if family == "clusters":
        from evotab.clustering.assigner import Assigner

        return Assigner
    others: list[type[FittedModel]] = [Quadratic, ClassRuleSet, FuzzyRuleSet]
    return next((one for one in others if one.family == family), None)


class SavedModel(Plain):
    format: int = FORMAT
    family: str
    inputs: list[Input]
    targets: list[Target]
    level: float | None = None
    """The fraction of new rows that the prediction intervals should cover."""
    intervals: Intervals | None = None
    """Without them, every row gets its target's margin."""
    rows: RealRows = RealRows()
    read_options: Annotated[ReadOptions, Field(alias="habits")] = ReadOptions()
    fitted: Annotated[
        InstanceOf[FittedModel], PlainSerializer(FittedModel.to_dict), Field(alias="parameters")
    ]

    def interval(
        self, inputs: pd.DataFrame, predicted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The lower and upper ends, each (rows, targets), or None if it has no intervals."""
        margins = [target.margin for target in self.targets]
        if self.level is None or None in margins:
            return None
        intervals, bounds = self.intervals, list(self.fitted.bounds)
        half = intervals.half_widths(inputs, predicted) if intervals else np.array(margins)
        return bounded(predicted - half, bounds), bounded(predicted + half, bounds)


def save_model(
    path: Path,
    fitted: FittedModel,
    dataset: Dataset,
    targets: list[Target],
    level: float,
    read_options: ReadOptions,
    intervals: Intervals | None = None,
) -> None:
    """Save a model that was fitted on all of `dataset`."""
    # The rows show `optimize` what has been tried. Rules and clusters are saved without them.
    rows = RealRows() if isinstance(fitted, Labeller) else RealRows.of(dataset.inputs, dataset.rows)
    model = SavedModel(
        family=fitted.family,
        inputs=[Input.of(column) for _, column in dataset.inputs.items()],
        targets=targets,
        level=level,
        intervals=intervals,
        read_options=read_options,
        rows=rows,
        fitted=fitted,
    )
    stored = model.model_dump(by_alias=True)
    write_text(path, json.dumps(stored, ensure_ascii=False, separators=(",", ":")))


def open_model(path: Path) -> SavedModel:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT or not (family := family_class(data["family"])):
            raise UserError(
                f"{path} was saved by a later version of evotab. Upgrade evotab to use it."
            )
        data["parameters"] = family.from_dict(data["parameters"])
        return SavedModel.model_validate(data)
    except UserError:
        raise
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise UserError(
            f"{path} is damaged, or is not an evotab model. Run the study again to replace it."
        ) from error
