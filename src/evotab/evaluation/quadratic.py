"""The full quadratic response surface, by least squares on inputs coded from -1 to 1.

Numbers get linear terms, squares and products of pairs. Categories shift the surface.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from evotab.tables.dataset import Dataset
from evotab.tables.encoding import Encoder
from evotab.tables.splits import Split, equal_rows

MOST_ROWS, MOST_INPUTS = 5_000, 12

Term = tuple[int, ...]
"""The encoded columns that are multiplied: none for the intercept."""


@dataclass(frozen=True)
class Design:
    encoder: Encoder
    terms: list[Term]

    @classmethod
    def of(cls, inputs: pd.DataFrame) -> Self:
        encoder = Encoder.fit(inputs, span=(-1, 1))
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


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The surfaces as a model that predicts, and that can be saved."""

    design: Design
    coefficients: np.ndarray
    """(terms, targets), of the coded inputs."""

    @classmethod
    def fit(cls, dataset: Dataset, train: np.ndarray) -> Self:
        inputs, y = dataset.inputs.iloc[train], dataset.y[train]
        design = Design.of(inputs)
        matrix = design.matrix(inputs)
        # Centring spares the intercept from shrinking where the rows leave the surface open.
        centre, mean = matrix.mean(axis=0), y.mean(axis=0)
        coefficients = np.linalg.lstsq(matrix - centre, y - mean, rcond=1e-9)[0]
        coefficients[0] += mean - centre @ coefficients
        return cls(design, coefficients)

    def predict(self, inputs: pd.DataFrame) -> np.ndarray:
        """(rows, targets)"""
        return self.design.matrix(inputs) @ self.coefficients

    def to_dict(self) -> dict[str, Any]:
        return {
            "encoder": self.design.encoder.to_dict(),
            "terms": [list(term) for term in self.design.terms],
            "coefficients": self.coefficients.tolist(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        design = Design(Encoder.from_dict(stored["encoder"]), list(map(tuple, stored["terms"])))
        return cls(design, np.array(stored["coefficients"], dtype=float))


@dataclass(frozen=True)
class Surface:
    """One target's surface through all rows."""

    target: str
    coefficients: pd.DataFrame
    """A row a term: its coefficient in the user's units, and the test of its coded one."""
    aliased: list[str]
    """Terms that these rows cannot tell from earlier ones."""
    r2: float
    adjusted_r2: float
    freedom: int
    """The residuals' degrees of freedom."""
    p: float
    """Of the F test against a constant."""
    lack_of_fit_p: float | None
    """Of the F test against the scatter of repeated runs, where there are any."""

    @property
    def equation(self) -> str:
        intercept, *others = self.coefficients["coefficient"]
        # Terms in the user's units cancel each other, so they need more digits than they deserve.
        terms = [
            f" {'-' if value < 0 else '+'} {abs(value):.8g} × {name}"
            for value, name in zip(others, self.coefficients["term"][1:], strict=True)
        ]
        return f"{self.target} = {intercept:.8g}{''.join(terms)}"


def why_skipped(dataset: Dataset) -> str | None:
    rows, inputs = dataset.inputs.shape
    if dataset.classes:
        reason = "it fits numbers, and the target holds classes"
    elif rows > MOST_ROWS or inputs > MOST_INPUTS:
        reason = f"it is for tables of up to {MOST_ROWS:,} rows and {MOST_INPUTS} inputs"
    elif (terms := len(Design.of(dataset.inputs).terms)) >= rows:
        reason = f"its {terms} terms need more than the table's {rows} rows"
    else:
        return None
    return f"No quadratic response surface was fitted: {reason}."


def notes(dataset: Dataset, splits: list[Split]) -> list[str]:
    terms = len(Design.of(dataset.inputs).terms)
    fewest = min(len(split.train) for split in splits)
    if fewest > terms:
        return []
    return [
        f"The surface has {terms} terms and a split has only {fewest} training rows. Of the "
        "surfaces through those rows, the one with the smallest coefficients was tested."
    ]


def surfaces(dataset: Dataset) -> list[Surface]:
    design = Design.of(dataset.inputs)
    matrix = design.matrix(dataset.inputs)
    kept = _independent(matrix)
    terms, matrix = [design.terms[place] for place in kept], matrix[:, kept]
    aliased = [design.name(term) for term in design.terms if term not in terms]
    solver = np.linalg.pinv(matrix)
    rows, freedom = len(dataset), len(dataset) - len(terms)
    runs = equal_rows(dataset.inputs)
    repeats = rows - (runs.max() + 1)

    def surface(target: str, y: np.ndarray) -> Surface:
        coded = solver @ y
        residual, total = np.sum((y - matrix @ coded) ** 2), np.sum((y - y.mean()) ** 2)
        pure = np.sum((y - pd.Series(y).groupby(runs).transform("mean").to_numpy()) ** 2)
        error = np.sqrt(residual / freedom * np.sum(solver**2, axis=1))
        with np.errstate(divide="ignore", invalid="ignore"):
            t = coded / error
        plain = design.uncoded(dict(zip(terms, coded, strict=True)))
        tests = pd.DataFrame(
            {
                "coded": coded,
                "standard error": error,
                "t": t,
                "p": 2 * special.stdtr(freedom, -abs(t)),
            },
            index=[design.name(term) for term in terms],
        )
        units = pd.Series(
            {design.name(term): plain[term] for term in design.terms if term in plain}
        )
        return Surface(
            target=target,
            coefficients=units.to_frame("coefficient").join(tests).reset_index(names="term"),
            aliased=aliased,
            r2=1 - residual / total,
            adjusted_r2=1 - (residual / freedom) / (total / (rows - 1)),
            freedom=freedom,
            p=_f_test(total - residual, len(terms) - 1, residual, freedom),
            lack_of_fit_p=_f_test(residual - pure, freedom - repeats, pure, repeats)
            if 0 < repeats < freedom and pure > 1e-12 * total
            else None,
        )

    return [surface(target, y) for target, y in zip(dataset.targets, dataset.y.T, strict=True)]


def _independent(matrix: np.ndarray) -> list[int]:
    """The columns that are no combination of earlier ones."""
    basis, kept = matrix[:, :0], []
    for place, column in enumerate(matrix.T):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > 1e-7 * np.sqrt(len(column)):
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            kept.append(place)
    return kept


def _f_test(explained: float, terms: int, residual: float, freedom: int) -> float:
    if residual == 0:
        return 0.0
    return float(special.fdtrc(terms, freedom, max(explained, 0) / terms / (residual / freedom)))
