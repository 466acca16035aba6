"""The full quadratic response surface, by least squares on coded inputs.

Numbers get linear terms, squares and products of pairs. Categories shift the surface.
Coding puts ±1 at a design's factorial points, and otherwise at the ends of an input's range.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import Self

import numpy as np
import pandas as pd

from evotab.data.bounds import Bounds, bounded
from evotab.data.dataset import Dataset
from evotab.data.encoding import Encoder, Scaler
from evotab.data.splits import Split
from evotab.fitted import FittedModel
from evotab.storable import Floats

MOST_ROWS, MOST_INPUTS = 5_000, 12

Term = tuple[int, ...]
"""The encoded columns that are multiplied: none for the intercept."""


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    encoder: Encoder
    terms: list[Term]

    @classmethod
    def of(cls, inputs: pd.DataFrame) -> Self:
        encoder = Encoder.fit(inputs, span=(-1, 1))
        if encoder.numeric:
            encoder = replace(encoder, scaler=_coding(inputs[encoder.numeric], encoder.scaler))
        sources = encoder.sources
        numbers = [sources.index(name) for name in encoder.numeric]
        # Each text column's first category is the one that the intercept describes.
        shifts = [place for place in range(1, len(sources)) if sources[place] == sources[place - 1]]
        squares = [(place, place) for place in numbers if inputs[sources[place]].nunique() > 2]
        linear = [(place,) for place in sorted(numbers + shifts)]
        return cls(encoder, [(), *linear, *combinations(numbers, 2), *squares])

    def matrix(self, inputs: pd.DataFrame) -> np.ndarray:
        """(rows, terms)"""
        coded = self.encoder.transform(inputs)
        return np.column_stack([coded[:, list(term)].prod(axis=1) for term in self.terms])

    def estimable(self, inputs: pd.DataFrame) -> "DesignMatrix":
        """Drop each term that, on these rows, is a linear combination of earlier ones."""
        matrix = self.matrix(inputs)
        basis, kept = matrix[:, :0], []
        for term, column in zip(self.terms, matrix.T, strict=True):
            rest = column - basis @ (basis.T @ column)
            rest -= basis @ (basis.T @ rest)
            if np.linalg.norm(rest) > 1e-7 * np.sqrt(len(column)):
                basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
                kept.append(term)
        return DesignMatrix(self.encoder, kept)

    def name(self, term: Term) -> str:
        names = [self.encoder.names[place] for place in term]
        # Brackets set off names such as "NH3-N" from the equation's own signs.
        names = [name if name.isidentifier() else f"[{name}]" for name in names]
        if len(term) == 2 and term[0] == term[1]:
            return f"{names[0]}²"
        return " × ".join(names) or "intercept"

    def uncoded(self, coded: dict[Term, float]) -> dict[Term, float]:
        """The same polynomial in the inputs' own units."""
        centre, scale = np.zeros(len(self.encoder.names)), np.ones(len(self.encoder.names))
        numbers = [self.encoder.sources.index(name) for name in self.encoder.numeric]
        centre[numbers], scale[numbers] = self.encoder.scaler.centre, self.encoder.scaler.scale
        plain: dict[Term, float] = defaultdict(float)
        for term, coefficient in coded.items():
            # Each factor is x / scale - centre / scale: multiply them out.
            factors = [[((i,), 1 / scale[i]), ((), -centre[i] / scale[i])] for i in term]
            for picks in product(*factors):
                part = tuple(place for places, _ in picks for place in places)
                plain[part] += coefficient * float(np.prod([weight for _, weight in picks]))
        return dict(plain)


def _coding(numbers: pd.DataFrame, by_range: Scaler) -> Scaler:
    """Factorial runs are those with no input at its centre. In them, a factor has two levels."""
    middle = numbers.median()
    at_centre = numbers.eq(middle) & (numbers.nunique() > 2)
    centre, scale = by_range.centre.copy(), by_range.scale.copy()
    for place, (name, column) in enumerate(numbers[~at_centre.any(axis=1)].items()):
        levels, runs = np.unique(column.dropna(), return_counts=True)
        if len(levels) == 2 and runs.min() > 1 and levels[0] < middle[name] < levels[1]:
            centre[place], scale[place] = levels.mean(), np.ptp(levels) / 2
    return Scaler(centre, scale)


@dataclass(frozen=True, eq=False)
class Quadratic(DesignMatrix, FittedModel):
    """A fitted surface for each target."""

    family = "quadratic"
    coefficients: Floats
    """(terms, targets), of the coded inputs."""
    bounds: list[Bounds] = field(default_factory=list)

    @classmethod
    def fit(cls, dataset: Dataset, train: np.ndarray) -> Self:
        inputs, y = dataset.inputs.iloc[train], dataset.y[train]
        design = DesignMatrix.of(inputs)
        if len(train) == len(dataset):
            # The saved model must equal the printed equation, also between the rows.
            design = design.estimable(inputs)
        matrix = design.matrix(inputs)
        # If the fit is underdetermined, centring keeps the intercept from shrinking.
        centre, mean = matrix.mean(axis=0), y.mean(axis=0)
        coefficients = np.linalg.lstsq(matrix - centre, y - mean, rcond=1e-9)[0]
        coefficients[0] += mean - centre @ coefficients
        return cls(design.encoder, design.terms, coefficients, dataset.bounds_from(train))

    def predict(self, inputs: pd.DataFrame) -> np.ndarray:
        return bounded(self.matrix(inputs) @ self.coefficients, self.bounds)


def why_skipped(dataset: Dataset) -> str | None:
    rows, inputs = dataset.inputs.shape
    if dataset.classes:
        reason = "it fits numbers, and the target holds classes"
    elif rows > MOST_ROWS or inputs > MOST_INPUTS:
        reason = f"it is for tables of up to {MOST_ROWS:,} rows and {MOST_INPUTS} inputs"
    elif (terms := len(DesignMatrix.of(dataset.inputs).terms)) >= rows:
        reason = f"its {terms} terms need more than the table's {rows} rows"
    else:
        return None
    return f"No quadratic response surface was fitted: {reason}."


def notes(dataset: Dataset, splits: list[Split]) -> list[str]:
    terms = len(DesignMatrix.of(dataset.inputs).terms)
    fewest = min(len(split.train) for split in splits)
    if fewest > terms:
        return []
    return [
        f"The surface has {terms} terms and a split has only {fewest} training rows. Of the "
        "surfaces through those rows, the one with the smallest coefficients was tested."
    ]
