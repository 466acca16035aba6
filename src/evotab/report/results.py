"""A study's finished stages, as the report's sections read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from evotab.config.study import Study
from evotab.data.dataset import Dataset
from evotab.data.splits import Split, open_splits
from evotab.evaluation.facts import FigureFacts, PageItem, TableFacts
from evotab.evaluation.record import Method, Record
from evotab.evaluation.skill import Skill


@dataclass(frozen=True)
class StudyResults:
    study: Study
    folder: Path
    records: dict[str, Record]
    """By stage, in the order of the pipeline. A stage that the study lacks is absent."""
    variants: tuple[Self, ...] = ()
    """The variants of a sweep. The sweep itself has no stages."""

    @classmethod
    def open(cls, study: Study, results: Path, sources: Sequence[str]) -> Self:
        """sources: the folders of finished jobs, as STUDY/STAGE, of this study and others."""

        def of(name: str, variants: tuple[Self, ...] = ()) -> Self:
            own = [Path(source) for source in sources if Path(source).parent.name == name]
            records = {source.name: Record.open(results / source) for source in own}
            return cls(study.model_copy(update={"name": name}), results / name, records, variants)

        return of(study.name, tuple(of(name) for name in study.variants))

    @property
    def has_table(self) -> bool:
        return "prepare" in self.records

    @cached_property
    def table_facts(self) -> TableFacts:
        return TableFacts.of(self.records["prepare"])

    @cached_property
    def page_items(self) -> list[PageItem]:
        return FigureFacts.of(self.records["figures"]).items if "figures" in self.records else []

    @property
    def main_metric(self) -> str:
        """The metric by which predictors are ranked. It follows from the table alone."""
        if not self.dataset.classes:
            return "rmse"
        return "balanced_accuracy" if self.dataset.balanced else "accuracy"

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset.open(self.folder / "prepare")

    @cached_property
    def splits(self) -> list[Split]:
        return open_splits(self.folder / "prepare")[:-1]

    @property
    def first_split(self) -> Split:
        return self.splits[0]

    @cached_property
    def skill(self) -> Skill:
        """The tests of all predictors that have scores. At least one must have them."""
        tables = {
            method.name: self.table(method, "predictions")
            for method in self.predictors()
            if method.name != "guess" and method.score(self.main_metric)
        }
        return Skill.of(self.dataset, self.splits, tables)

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

    def table(self, method: Method, role: str) -> pd.DataFrame:
        """One of a method's Parquet or CSV files."""
        file = self.file(method, role)
        return pd.read_parquet(file) if file.suffix == ".parquet" else pd.read_csv(file)

    def predictors(self) -> list[Method]:
        """The methods that predicted the targets of held-out rows."""
        return [method for method in self.methods() if "predictions" in method.files]

    def first_predictions(self, method: Method) -> pd.DataFrame:
        """Each held-out row once, in the table's order, from the first run that did not diverge."""
        table = self.table(method, "predictions")
        table = table[table[f"{self.dataset.targets.columns[0]} (predicted)"].notna()]
        table = table[~np.isinf(table.select_dtypes("number")).any(axis=1)]
        run = table[["repeat", "seed"]]
        return table[(run == run.iloc[0]).all(axis=1)].sort_values("row", kind="stable")


def means_of(
    methods: Sequence[Method], columns: Mapping[str, tuple[str, ...]], heading: str = "Method"
) -> pd.DataFrame:
    """One row per method. columns: for each heading, a metric, a split and optionally a target."""
    return pd.DataFrame(
        {heading: method.label, **{name: method.mean(*key) for name, key in columns.items()}}
        for method in methods
    )
