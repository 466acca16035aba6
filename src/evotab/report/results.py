"""A study's finished stages, as the report's sections read them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from evotab.evaluation.record import Method, Record

if TYPE_CHECKING:
    from evotab.config.study import Study
    from evotab.tables.dataset import Dataset


@dataclass(frozen=True)
class StudyResults:
    study: "Study"
    folder: Path
    records: dict[str, Record]
    """By stage, in the order of the pipeline. A stage that the study lacks is absent."""

    @cached_property
    def dataset(self) -> "Dataset":
        from evotab.tables.dataset import Dataset

        return Dataset.open(self.folder / "prepare")

    def methods(self, *stages: str) -> list[Method]:
        """The methods of those stages, or of all."""
        chosen = [stage for stage in stages or self.records if stage in self.records]
        return [method for stage in chosen for method in self.records[stage].methods]

    def file(self, method: Method, role: str) -> Path:
        """One of a method's files."""
        stage = next(
            stage
            for stage, record in self.records.items()
            if any(method is other for other in record.methods)
        )
        return self.folder / stage / method.files[role]

    def predictors(self) -> list[Method]:
        """The methods that predicted the targets of held-out rows."""
        return [method for method in self.methods() if "predictions" in method.files]

    def predictions(self, method: Method) -> pd.DataFrame:
        return pd.read_parquet(self.file(method, "predictions"))
