"""From a table of numbers, text and blanks to the points that are clustered."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from evotab.data.encoding import Encoder, Scaler
from evotab.storable import Floats, as_lists

MOST_DIMENSIONS = 16
BLOCK_CELLS = 2_000_000
# Beyond this many widths of a column's middle 99%, a value is clipped before scaling.
FENCE = 1.0


@dataclass(frozen=True, eq=False)
class Space:
    """point = ((encoded columns, clipped) - centre) * weights, on the principal axes if wide."""

    encoder: Encoder
    axes: Floats | None
    """(columns in use, dimensions)"""
    low: Floats
    high: Floats
    centre: Floats
    weights: Floats
    """(encoded columns,) 0 for one that is left out."""
    flags: Annotated[np.ndarray, as_lists(bool)]
    """(encoded columns,) which stand for a category, or hold only two values."""

    @classmethod
    def fit(cls, frame: pd.DataFrame, standardise: bool = True) -> Self:
        encoder = Encoder.fit(frame)
        matrix = encoder.transform(frame)
        low, high = _fences(matrix)
        matrix = matrix.clip(low, high)
        scaler = Scaler.fit(matrix)
        standard, varies = scaler.transform(matrix), np.ptp(matrix, axis=0) > 0
        weights = varies / scaler.scale
        sources = np.array(encoder.sources)
        numeric = np.isin(sources, encoder.numeric)
        ends = (matrix == matrix.min(axis=0)) | (matrix == matrix.max(axis=0))
        flags = varies & (~numeric | ends.all(axis=0))
        if not standardise:
            weights[numeric] = encoder.scaler.scale
            weights *= varies
        elif flags.any():
            # A change of category then counts for √2 deviations at most.
            full = np.where(numeric, np.sqrt(2), 1)
            full /= np.where(varies, np.ptp(matrix, axis=0), np.inf)
            weights[flags] = (full * _association(standard, sources, flags))[flags]
            if not weights.any():
                weights = full
        used = ((matrix - scaler.centre) * weights)[:, weights > 0]
        axes = principal_axes(used, MOST_DIMENSIONS) if used.shape[1] > MOST_DIMENSIONS else None
        return cls(encoder, axes, low, high, scaler.centre, weights, flags)

    def columns(self, frame: pd.DataFrame) -> np.ndarray:
        """(rows, columns in use), weighted. A blank is the median, or the frequencies."""
        matrix = self.encoder.transform(frame).clip(self.low, self.high)
        return ((matrix - self.centre) * self.weights)[:, self.weights > 0]

    def project(self, columns: np.ndarray) -> np.ndarray:
        return columns if self.axes is None else columns @ self.axes

    def points(self, frame: pd.DataFrame) -> np.ndarray:
        """(rows, dimensions). Without principal axes, blanks stay NaN unless they fill the row."""
        points = self.project(self.columns(frame))
        if self.axes is None:
            blank = self.blanks(frame)
            points[blank & ~blank.all(axis=1, keepdims=True)] = np.nan
        return points

    def blocks(self, frame: pd.DataFrame) -> Iterator[np.ndarray]:
        """The points of a table of any length, a few rows at a time."""
        rows = max(BLOCK_CELLS // len(self.weights), 1)
        for start in range(0, len(frame), rows):
            yield self.points(frame.iloc[start : start + rows])

    def blanks(self, frame: pd.DataFrame) -> np.ndarray:
        """(rows, columns in use) booleans."""
        return frame[self.sources].isna().to_numpy(dtype=bool)

    @property
    def sources(self) -> list[str]:
        """The input column of each column in use."""
        return [self.encoder.sources[place] for place in np.flatnonzero(self.weights)]

    @property
    def inputs(self) -> list[str]:
        """The input columns in use, each once."""
        return list(dict.fromkeys(self.sources))


def principal_axes(centred: np.ndarray, count: int) -> np.ndarray:
    """(columns, at most count), the widest first, from the smaller of the two Gram matrices."""
    tall = len(centred) >= centred.shape[1]
    gram = centred.T @ centred if tall else centred @ centred.T
    variances, axes = eigh(gram, subset_by_index=(max(len(gram) - count, 0), len(gram) - 1))
    axes = axes[:, variances >= 1e-12 * variances[-1]][:, ::-1]
    if not tall:
        axes = centred.T @ axes
    largest = axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]
    return axes * np.sign(largest) / np.maximum(np.linalg.norm(axes, axis=0), 1e-300)


def _fences(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Clipping bounds, so that one outlier does not dominate the scale of its column."""
    ordered = np.sort(matrix, axis=0)
    skipped = min(max(1, len(matrix) // 200), (len(matrix) - 1) // 4)
    low, high = ordered[skipped], ordered[-1 - skipped]
    margin = FENCE * np.where(high > low, high - low, ordered[-1] - ordered[0])
    return low - margin, high + margin


def _association(standard: np.ndarray, sources: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """For each flagged column, its source's strongest correlation with another source.

    Any category separates the rows perfectly, which alone is no evidence of clusters. So it is
    weighted by this correlation, or by 0 if the correlation is not significant.
    """
    rows, columns = standard.shape
    chance = min(np.sqrt((2 * np.log(flags.sum() * columns) + 4) / rows), 0.8)
    strengths = np.zeros(columns)
    for source in np.unique(sources[flags]):
        own = sources == source
        strength = np.abs(standard[:, own].T @ standard / rows)[:, ~own].max(initial=0)
        strengths[own] = strength if strength > chance else 0
    return strengths
