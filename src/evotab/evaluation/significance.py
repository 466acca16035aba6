"""The quadratic response surface through all rows: its equation, and the tests of its terms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from evotab.evaluation.quadratic import Design
from evotab.tables.dataset import Dataset
from evotab.tables.replicates import equal_rows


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


def surfaces(dataset: Dataset) -> list[Surface]:
    design = Design.of(dataset.inputs)
    matrix = design.matrix(dataset.inputs)
    kept = _independent(matrix)
    terms, matrix = [design.terms[place] for place in kept], matrix[:, kept]
    names = [design.name(term) for term in terms]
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
        p = 2 * special.stdtr(freedom, -abs(t))
        tests = pd.DataFrame({"coded": coded, "standard error": error, "t": t, "p": p}, names)
        plain = design.uncoded(dict(zip(terms, coded, strict=True)))
        units = pd.Series({design.name(one): plain[one] for one in design.terms if one in plain})
        lack_of_fit_p = None
        if 0 < repeats < freedom and pure > 1e-12 * total:
            lack_of_fit_p = _f_test(residual - pure, freedom - repeats, pure, repeats)
        return Surface(
            target=target,
            coefficients=units.to_frame("coefficient").join(tests).reset_index(names="term"),
            aliased=aliased,
            r2=1 - residual / total,
            adjusted_r2=1 - (residual / freedom) / (total / (rows - 1)),
            freedom=freedom,
            p=_f_test(total - residual, len(terms) - 1, residual, freedom),
            lack_of_fit_p=lack_of_fit_p,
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
