"""What a saved model remembers of the table that it was fitted on."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

LARGEST_CODED_LEVEL = 3
MOST_KEPT_CELLS = 100_000


class Plain(BaseModel):
    """A part of the model file. A field that is added later needs a default."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, defer_build=True, validate_by_name=True
    )


class Input(Plain):
    """One input column: numbers with their range, or text with its categories."""

    name: str
    low: float = 0.0
    high: float = 0.0
    whole: bool = False
    categories: list[str] | None = None
    """The most frequent first. None for a column of numbers."""

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        name, values = str(column.name), column.dropna()
        if not pd.api.types.is_numeric_dtype(column):
            counts = values.astype(str).value_counts()
            return cls(name=name, categories=list(counts.index))
        if values.empty:
            return cls(name=name)
        low, high = float(values.min()), float(values.max())
        # A designed experiment's -1, 0, 1 stand for points on a continuous scale.
        coded = low < 0 < high and max(-low, high) <= LARGEST_CODED_LEVEL
        return cls(name=name, low=low, high=high, whole=not coded and bool((values % 1 == 0).all()))


def as_matrix(frame: pd.DataFrame, categories: Mapping[str, list[str] | None]) -> np.ndarray:
    """(rows, columns) as numbers. Text becomes the index of its category, or -1 if unknown."""
    chosen = frame[list(categories)]
    for name, labels in categories.items():
        if labels is not None:
            chosen[name] = pd.Index(labels).get_indexer(chosen[name])
    return chosen.to_numpy(dtype=float)


class Target(Plain):
    """One target column, and how well the model predicted rows that it had not seen."""

    name: str
    classes: list[str] = []
    """In the order of the model's probabilities. Empty for numbers."""
    skill: float | None = None
    """R², or balanced accuracy rescaled likewise: 0 is no better than a guess, 1 is perfect."""
    margin: float | None = None
    """Half the width of a typical row's prediction interval."""
    seen: tuple[float, float] | None = None
    """The least and the greatest measured value."""


class ReadOptions(Plain):
    """How the training table was read. New rows are read in the same way."""

    blanks: tuple[str, ...] = ()
    day_first: bool | None = None
    decimal: str | None = None
    """The table's decimal mark, for new rows that don't show their own."""
    units: dict[str, str] = {}
    """By column, from the table's row of units."""


class RealRows(Plain):
    """The table's distinct rows of inputs or, for a large table, an evenly spaced sample."""

    numbers: list[int] = []
    """The row numbers, as the user sees them in the file."""
    columns: dict[str, list[float | str | None]] = {}
    complete: bool = False

    @classmethod
    def of(cls, inputs: pd.DataFrame, numbers: np.ndarray) -> Self:
        distinct = inputs.set_axis(numbers).drop_duplicates()
        most = max(MOST_KEPT_CELLS // inputs.shape[1], 100)
        kept = distinct.iloc[np.linspace(0, len(distinct) - 1, min(most, len(distinct))).round()]
        return cls(
            numbers=kept.index.tolist(),
            columns=kept.astype(object).where(kept.notna(), None).to_dict("list"),
            complete=len(kept) == len(distinct),
        )

    def frame(self, inputs: list[Input]) -> pd.DataFrame:
        columns = {
            column.name: np.array(self.columns[column.name], dtype=float)
            if column.categories is None
            else pd.array(self.columns[column.name], dtype="str")
            for column in inputs
        }
        return pd.DataFrame(columns, index=self.numbers)
