"""The results of a stage: the contents of record.json."""

import math
import statistics
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SerializeAsAny

from evotab.files import checksum, write_text
from evotab.settings import Named

RECORD = "record.json"

# JSON has no NaN: it is written as null, and read back here.
Number = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Score(Stored):
    """One metric of one method. NaN marks a run that gave no value, as when it diverged."""

    metric: str
    values: list[Number]
    """One per run (a repeat of the splits, a seed or a generated table), in run order."""
    target: str = ""
    split: str = "test"
    """The rows that were scored: train, test or all."""
    by_split: list[Number] = []
    """One per split, averaged over seeds, for paired tests. Empty if runs are independent."""
    overlap: float = 0.0
    """The ratio of test rows to training rows, for the corrected resampled t-test."""

    @property
    def finite(self) -> list[float]:
        return [value for value in self.values if math.isfinite(value)]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.finite) if self.finite else math.nan

    @property
    def std(self) -> float:
        return statistics.stdev(self.finite) if len(self.finite) > 1 else 0.0


class Method(Stored):
    """One method of a stage: a child run in MLflow."""

    name: str
    label: str
    parameters: dict[str, Any] = {}
    scores: list[Score] = []
    curves: dict[str, list[Number]] = {}
    """Values by step, such as the best error by generation."""
    files: dict[str, str] = {}
    """Files in the stage's folder by what they hold, such as "predictions" or "model"."""
    notes: list[str] = []
    """Sentences for the reader: a subsample, a run that diverged, a class with no rule."""

    @classmethod
    def of(cls, settings: Named, **fields: Any) -> Self:
        """A record with the name, the label and, by default, the parameters of those settings."""
        fields.setdefault("parameters", settings.model_dump(mode="json"))
        return cls(name=settings.name, label=settings.label or settings.name, **fields)

    def score(self, metric: str, split: str = "test", target: str | None = None) -> Score | None:
        """That score, for the first target if none is named."""
        for score in self.scores:
            if (score.metric, score.split) == (metric, split) and target in (None, score.target):
                return score
        return None

    def mean(self, metric: str, split: str = "test", target: str | None = None) -> float:
        """That score's mean, or NaN if the method lacks it."""
        score = self.score(metric, split, target)
        return score.mean if score else math.nan


class Facts(Stored):
    """Small values for later stages and the report. facts.py has a subclass for each stage.

    An opened record keeps them as they were stored, until `of` gives them their stage's type.
    """

    model_config = ConfigDict(extra="allow", validate_by_name=True, serialize_by_alias=True)

    @classmethod
    def of(cls, outcome: "Outcome") -> Self:
        return cls.model_validate(outcome.facts.model_dump())


class Outcome(Stored):
    """What a stage returns."""

    methods: list[Method] = []
    notes: list[str] = []
    """Sentences for the reader, such as why the stage was skipped."""
    facts: SerializeAsAny[Facts] = Field(default_factory=Facts)


class Record(Outcome):
    """It is written last, so a folder without it is incomplete."""

    format: int = 1
    study: str
    stage: str
    fingerprint: str = ""
    """A hash of all that the results depend on: settings, data, code, libraries, earlier stages."""
    parameters: Any
    provenance: dict[str, str]
    """Code version, table checksum, seed and library versions."""
    files: dict[str, str]
    """The checksum of every file that the stage wrote."""

    def save(self, folder: Path) -> None:
        write_text(folder / RECORD, self.model_dump_json())

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / RECORD).read_bytes())


def record_hash(folder: Path) -> str:
    return checksum(folder / RECORD)
