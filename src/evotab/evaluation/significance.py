"""The quadratic response surface through all rows: its equation, and the tests of its terms."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from evotab.data.dataset import Dataset
from evotab.data.encoding import Scaler
from evotab.data.replicates import equal_rows
from evotab.evaluation.evidence import SIGNIFICANCE
from evotab.evaluation.paired import SMALLEST_P
from evotab.evaluation.quadratic import DesignMatrix, Term

# Rounding the coefficients moves no prediction by more than this × the target's deviation.
PRINTING_ERROR = 1e-6


@dataclass(frozen=True)
class Surface:
    """One target's surface through all rows."""

    target: str
    coefficients: pd.DataFrame
    """One row per term: its coefficient in the user's units, and the test of its coded one."""
    aliased: list[str]
    """Terms that are linear combinations of earlier terms on these rows."""
    r2: float
    adjusted_r2: float
    freedom: int
    """The degrees of freedom of the error against which the terms are tested."""
    by_unit: bool
    """Whether the error is that of the units' means, as errors within a unit are correlated."""
    p: float
    """Of the F test against a constant."""
    lack_of_fit_p: float | None
    """Of the F test against the scatter of repeated runs, where there are any."""

    @property
    def equation(self) -> str:
        intercept, *others = self.coefficients["coefficient"]
        terms = [
            f" {'-' if value < 0 else '+'} {abs(value)} × {name}"
            for value, name in zip(others, self.coefficients["term"][1:], strict=True)
        ]
        return f"{self.target} = {intercept}{''.join(terms)}"


def surfaces(dataset: Dataset) -> list[Surface]:
    full = DesignMatrix.of(dataset.inputs)
    design = full.estimable(dataset.inputs)
    terms, matrix = design.terms, design.matrix(dataset.inputs)
    names = [design.name(term) for term in terms]
    aliased = [design.name(term) for term in full.terms if term not in terms]
    solver = np.linalg.pinv(matrix)
    rows, spare = len(dataset), len(dataset) - len(terms)
    runs = equal_rows(dataset.inputs)
    repeats = rows - (runs.max() + 1)
    # The terms use up the units' degrees of freedom as far as they differ between units.
    used = np.sum(_means(matrix, dataset.units) * solver.T)
    spare_units = int(dataset.units.max() + 1 - used + 1e-6)

    def surface(target: str, y: np.ndarray) -> Surface:
        coded = solver @ y
        errors = y - matrix @ coded
        residual, total = np.sum(errors**2), np.sum((y - y.mean()) ** 2)
        between = np.sum(_means(errors, dataset.units) ** 2)
        by_unit = 0 < spare_units < spare and (
            _f_test(between, spare_units, residual - between, spare - spare_units) < SIGNIFICANCE
        )
        noise, freedom = (between, spare_units) if by_unit else (residual, spare)
        error = np.sqrt(noise / freedom * np.sum(solver**2, axis=1))
        with np.errstate(divide="ignore", invalid="ignore"):
            t = coded / error
        p = np.maximum(2 * special.stdtr(freedom, -abs(t)), SMALLEST_P)
        columns = {"coded": _rounded(coded, matrix, y), "standard error": error, "t": t, "p": p}
        tests = pd.DataFrame(columns, names)
        uncoded = design.uncoded(dict(zip(terms, coded, strict=True)))
        plain = _in_own_units(full, uncoded, dataset, y)
        pure = np.sum((y - _means(y, runs)) ** 2)
        lack_of_fit_p = None
        if 0 < repeats < spare and pure > 1e-12 * total:
            lack_of_fit_p = _f_test(residual - pure, spare - repeats, pure, repeats)
        return Surface(
            target=target,
            coefficients=plain.to_frame("coefficient").join(tests).reset_index(names="term"),
            aliased=aliased,
            r2=1 - residual / total,
            adjusted_r2=1 - (residual / spare) / (total / (rows - 1)),
            freedom=freedom,
            by_unit=by_unit,
            p=_f_test(total - residual, len(terms) - 1, noise, freedom),
            lack_of_fit_p=lack_of_fit_p,
        )

    return [surface(target, y) for target, y in zip(dataset.targets, dataset.y.T, strict=True)]


def _means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each row replaced by the mean of its group."""
    return pd.DataFrame(values).groupby(groups).transform("mean").to_numpy().reshape(values.shape)


def _in_own_units(
    design: DesignMatrix, plain: dict[Term, float], dataset: Dataset, y: np.ndarray
) -> pd.Series:
    """The uncoded coefficients by their terms' names, as they are printed."""
    count = len(design.encoder.numeric)
    unscaled = replace(design.encoder, scaler=Scaler(np.zeros(count), np.ones(count)))
    terms = [term for term in design.terms if term in plain]
    matrix = DesignMatrix(unscaled, terms).matrix(dataset.inputs)
    values = _rounded(np.array([plain[term] for term in terms]), matrix, y)
    return pd.Series(values, [design.name(term) for term in terms])


def _rounded(coefficients: np.ndarray, matrix: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Round to the fewest digits that keep the predictions. Terms that cancel need many."""
    for digits in range(6, 17):
        rounded = np.array([float(f"{value:.{digits}g}") for value in coefficients])
        if np.max(np.abs(matrix) @ np.abs(rounded - coefficients)) <= PRINTING_ERROR * y.std():
            break
    return rounded


def _f_test(explained: float, terms: int, residual: float, freedom: int) -> float:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.float64(max(explained, 0)) / terms / (max(residual, 0) / freedom)
    return float(np.maximum(special.fdtrc(terms, freedom, ratio), SMALLEST_P))
