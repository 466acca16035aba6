"""Whether a formula holds in a table up to rounding, and whether that is significant."""

from math import comb, log

import numpy as np
import pandas as pd

from evotab.experiments.optimize.formulas import Columns
from evotab.experiments.optimize.ties.relation import Relation

SIGNIFICANCE_LEVEL = 0.01
"""The accepted probability of finding a tie among independent inputs."""
LARGEST_ERROR = 0.1
"""As a fraction of a column's range. A larger residual is never accepted as rounding."""
FEWEST_DIGITS, MOST_DIGITS = 3, 12
DESIGN_LEVELS = 3


def last_digits(values: np.ndarray) -> np.ndarray:
    """The size of each value's last digit, given fixed decimals or significant digits."""
    # A column that was once float32 has no more digits than that holds.
    narrow = values.astype(np.float32)
    typed = narrow if np.array_equal(narrow, values, equal_nan=True) else values
    written = [
        np.format_float_scientific(value, MOST_DIGITS - 1, trim="-").partition("e")
        for value in np.unique(np.abs(typed[np.isfinite(values) & (values != 0)])[:1000])
    ]
    digits = np.array([len(mantissa.rstrip("0").replace(".", "")) for mantissa, _, _ in written])
    decimals = np.max(digits - 1 - [int(exponent) for _, _, exponent in written], initial=0)
    significant = np.floor(np.log10(np.abs(values))) + 1 - digits.max(initial=FEWEST_DIGITS)
    return 10.0 ** np.fmax(-decimals, significant)


def residuals(relation: Relation, columns: Columns) -> np.ndarray:
    """(rows,) how far the column lies from the formula. NaN for a blank or a division by 0."""
    gaps = np.abs(columns[relation.column] - relation.value(columns))
    return np.where(np.isfinite(gaps), gaps, np.nan)


def holds(relation: Relation, columns: Columns, units: Columns) -> bool:
    """Whether an error of 1 in the last digit of each cell explains every residual."""
    own = {name: columns[name] for name in relation.names}
    value, allowed = relation.value(own), units[relation.column]
    for name in relation.sources:
        allowed = allowed + np.abs(relation.value(own | {name: own[name] + units[name]}) - value)
    values, gaps = own[relation.column], residuals(relation, own)
    allowed = np.fmin(allowed, LARGEST_ERROR * (np.nanmax(values) - np.nanmin(values)))
    return not (gaps > allowed).any() and not np.isnan(gaps).all()


def beats_chance(relation: Relation, columns: Columns, runs: np.ndarray, inputs: int) -> bool:
    """Whether so good a fit is rare among all formulas of its size, over that many inputs.

    runs: (rows,) whether each row is the first with its inputs.
    """
    gaps = residuals(relation, columns)
    rows = pd.DataFrame({name: columns[name] for name in relation.names})[runs & ~np.isnan(gaps)]
    if relation.is_linear:
        repeats_count = not relation.fitted_numbers or len(relation.sources) == 1
    else:
        repeats_count = not relation.fitted_numbers and rows.nunique().iloc[0] > DESIGN_LEVELS
    # Fitted numbers can pass through a few points however often those recur, and a fractional
    # design makes one factor the product of others.
    if not repeats_count:
        rows = rows.drop_duplicates()
    values = rows[relation.column].to_numpy()
    ordered, reach = np.sort(values), 2 * np.nanmax(gaps)
    # For each row, the fraction of rows whose value would have fitted it as well.
    alike = ordered.searchsorted(values + reach, "right") - ordered.searchsorted(values - reach)
    surprises = np.sort(np.log(len(values) / alike))
    evidence = surprises[: max(len(values) - relation.fitted_numbers, 0)].sum()
    formulas = inputs * comb(inputs - 1, len(relation.sources))
    if not relation.is_linear:
        formulas *= 2 ** (len(relation.top) + len(relation.bottom))
    return bool(evidence > log(formulas) - log(SIGNIFICANCE_LEVEL))
