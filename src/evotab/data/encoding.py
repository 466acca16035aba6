"""Imputation, scaling and one-hot encoding, fitted on the training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike
from pandas.api.types import is_numeric_dtype

from evotab.errors import UserError
from evotab.reading.labels import spelled
from evotab.storable import Floats, Storable

Span = tuple[float, float]

MOST_CATEGORIES = 100
POOLED = "(other)"
ROUNDING_ERROR = 1e-12
"""A relative difference below this is floating-point error."""
FARTHEST = 1e12
"""Scaled values are clipped to this, so that a network's sums stay finite in float32."""


def as_categories(column: pd.Series) -> pd.Series:
    """Any column as categorical text."""
    labels, codes = _coded(column)
    categorical = pd.Categorical.from_codes(codes, pd.Index(labels, dtype="str"))
    return pd.Series(categorical, column.index, name=column.name)


def _coded(column: pd.Series) -> tuple[list[str], np.ndarray]:
    """The values that occur, as sorted text, and each row's place among them. A blank's is -1."""
    codes, values = pd.factorize(column.array)
    spellings = np.array([spelled(value) for value in values.tolist()], dtype=object)
    labels, places = np.unique(spellings, return_inverse=True)
    return labels.tolist(), np.append(places, -1)[codes]


@dataclass(frozen=True, eq=False)
class Scaler:
    """scaled = (values - centre) / scale, for each column."""

    centre: Floats
    scale: Floats

    @classmethod
    def fit(cls, values: np.ndarray, span: Span | None = None) -> Self:
        """values: (rows, columns). To mean 0 and deviation 1, or to the span (low, high)."""
        values = np.asarray(values, dtype=float)
        low, high = values.min(axis=0), values.max(axis=0)
        varies = high - low > ROUNDING_ERROR * np.abs(high)
        width = np.where(varies, high - low, 1.0)
        if span is not None:
            scale = width / (span[1] - span[0])
            return cls(low - span[0] * scale, scale)
        # Squares of the values themselves could overflow or vanish.
        unit = (values - low) / width
        scale = np.where(varies, width * unit.std(axis=0), 1.0)
        return cls(low + width * unit.mean(axis=0), scale)

    def transform(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre) / self.scale

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.scale + self.centre


@dataclass(frozen=True)
class OneHot:
    """The 0/1 columns of one text column."""

    kept: list[str]
    pooled: list[str]
    """Rare categories. They share one last column, with any that training never saw."""
    shares: list[float]
    """Each column's frequency in the training rows. A blank is imputed with these."""

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
        labels, codes = _coded(column)
        counts = np.bincount(codes[codes >= 0], minlength=len(labels))
        by_count = np.argsort(-counts, kind="stable")
        # 1% of the rows, within bounds that suit the smallest and the largest tables.
        enough = np.clip(len(column) // 100, 2, 10)
        common = min(int((counts >= enough).sum()), MOST_CATEGORIES)
        kept, rare = np.sort(by_count[:common]), by_count[common:]
        sizes = [*counts[kept], counts[rare].sum()] if len(rare) or not common else counts[kept]
        frequencies = [float(size / max(counts.sum(), 1)) for size in sizes]
        return cls([labels[i] for i in kept], [labels[i] for i in rare], frequencies)

    @property
    def labels(self) -> list[str]:
        return [*self.kept, POOLED][: len(self.shares)]

    def transform(self, column: pd.Series) -> np.ndarray:
        labels, codes = _coded(column)
        places = {label: place for place, label in enumerate(self.kept)}
        position = [places.get(label, len(places)) for label in labels]
        # The last row serves blanks, whose code is -1, and unseen categories where none is pooled.
        lookup = np.vstack([np.eye(len(self.shares)), self.shares])
        return lookup[np.array([*position, -1])[codes]]


@dataclass(frozen=True, eq=False)
class Encoder(Storable):
    """Numbers are imputed by their median and scaled. Text becomes 0/1 columns, unscaled."""

    columns: list[str]
    medians: Floats
    """(numeric columns,)"""
    scaler: Scaler
    """Of the numeric columns."""
    categories: dict[str, OneHot]

    @classmethod
    def fit(cls, frame: pd.DataFrame, span: Span | None = None) -> Self:
        """frame: training rows only. Numbers are standardised, or scaled to the span."""
        text = [name for name, dtype in frame.dtypes.items() if not is_numeric_dtype(dtype)]
        values = (frame.drop(columns=text) if text else frame).to_numpy(dtype=float, copy=True)
        values[:, np.isnan(values).all(axis=0)] = 0.0
        median = np.nanmedian if np.isnan(values).any() else np.median
        medians = median(values, axis=0) if values.size else np.zeros(0)
        np.copyto(values, medians, where=np.isnan(values))
        categories = {name: OneHot.fit(frame[name]) for name in text}
        return cls(list(frame.columns), medians, Scaler.fit(values, span), categories)

    @cached_property
    def numeric(self) -> list[str]:
        """The input columns that hold numbers."""
        return [name for name in self.columns if name not in self.categories]

    @cached_property
    def sources(self) -> list[str]:
        """The input column of each output column."""
        return [column for column, _ in self._outputs]

    @cached_property
    def names(self) -> list[str]:
        """Of the output columns, such as "depth" and "facing = north"."""
        return [name if label is None else f"{name} = {label}" for name, label in self._outputs]

    @cached_property
    def _outputs(self) -> list[tuple[str, str | None]]:
        return [
            (name, label)
            for name in self.columns
            for label in (self.categories[name].labels if name in self.categories else [None])
        ]

    def transform(self, frame: pd.DataFrame, dtype: DTypeLike = float) -> np.ndarray:
        """(rows, len(names)). Columns are found by name."""
        try:
            numbers = frame if frame.columns.tolist() == self.numeric else frame[self.numeric]
            values = numbers.to_numpy(dtype=float, copy=True)
        except ValueError as error:
            raise UserError(f"A column that held numbers in training holds text: {error}") from None
        np.copyto(values, self.medians, where=np.isnan(values))
        with np.errstate(over="ignore"):
            values -= self.scaler.centre
            values /= self.scaler.scale
        values.clip(-FARTHEST, FARTHEST, out=values)
        if not self.categories:
            return np.ascontiguousarray(values, dtype=dtype)
        matrix = np.empty((len(frame), len(self.names)), dtype=dtype)
        matrix[:, [label is None for _, label in self._outputs]] = values
        ends = {name: end for end, name in enumerate(self.sources, start=1)}
        for name, one_hot in self.categories.items():
            end = ends[name]
            matrix[:, end - len(one_hot.shares) : end] = one_hot.transform(frame[name])
        return matrix
