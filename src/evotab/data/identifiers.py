"""Columns that tell which specimen a row was measured on."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evotab.data.roles import is_run_name
from evotab.names import words

_ID = re.compile(r"(\b(id|uuid)|编号|编码)$|^id\b")
_NUMBERED = r"( (id|no|nr|num|number|code|name|label))?$"
_SUBJECT = re.compile(
    rf"^(subject|patient|participant|individual|animal|mouse|rat|患者|受试者)(编?号)?{_NUMBERED}"
)
# Such a column may also hold materials: PLA, ABS and nylon.
_SAMPLE = re.compile(rf"^(specimen|sample|coupon|试样|试件|样品|样本)(编?号)?{_NUMBERED}")
_BATCH = re.compile(rf"^(batch|lot|plot|core|person|批次|批号){_NUMBERED}")
# With fewer values, a column may as well be a factor: a few catalysts, or a few batches.
FEWEST_SPECIMENS, FEWEST_IDENTIFIERS = 5, 11
CONSTANT_WITHIN = 0.1
"""An input is a property of the specimens if its variance within them is below this fraction."""
JUMP = 0.5
"""It jumps if its variance between successive specimens is above this fraction."""
MOST_ROWS, MOST_COLUMNS = 1_000, 50
"""That are compared to tell whether a column fixes the others."""


@dataclass(frozen=True, eq=False)
class Identifier:
    specimens: np.ndarray
    """(rows,) a number that the rows of one specimen share."""
    certain: bool
    """Whether it is only a label. If not, it may be a real input too, such as a diameter."""


def recurring_identifiers(table: pd.DataFrame) -> dict[str, Identifier]:
    """By column. It takes less evidence to group by a column than to leave it out."""
    numbers, found = table.select_dtypes("number"), {}
    others = numbers.iloc[:, :: numbers.shape[1] // MOST_COLUMNS + 1]
    measured = others.to_numpy(dtype=float)
    spread = others.iloc[:: len(table) // MOST_ROWS + 1].std().replace(0, np.nan).to_numpy()
    for name, column in table.items():
        label, is_text = words(str(name)), name not in numbers
        if not is_text and (column.to_numpy(dtype=float)[:MOST_ROWS] % 1 > 0).any():
            continue
        subject, called_id = bool(_SUBJECT.search(label)), bool(_ID.search(label))
        specimen = subject or bool(_SAMPLE.search(label))
        named = specimen or called_id or bool(_BATCH.search(label))
        codes, values = pd.factorize(column, sort=not is_text)
        count, many = len(values), len(values) >= FEWEST_IDENTIFIERS
        recurs = (many or specimen) and FEWEST_SPECIMENS <= count < np.sum(codes >= 0)
        if not recurs or not (named or count**2 >= len(table)):
            continue
        codes[codes < 0] = count + np.arange(np.sum(codes < 0))
        within, between = _differences(codes, measured, spread)[:, others.columns != name]
        fixed, serial = within < CONSTANT_WITHIN, _are_serial(values, is_text)
        fixes = bool(fixed.sum() >= max(2, len(fixed) / 2))
        if is_text:
            groups = fixes or subject or (named and (serial or many))
            certain = fixes or (many and (serial or subject))
        else:
            # A density follows its temperature smoothly. From mix 7 to mix 8, the inputs jump.
            fixes &= bool((between[fixed] > JUMP).any()) and 2 * count <= len(table)
            groups = called_id or named + serial + fixes >= 2
            certain = (specimen and many) or (fixes and (named or is_run_name(label)))
        if groups:
            found[str(name)] = Identifier(codes, certain)
    return found


def variance_within(values: pd.DataFrame, sets: np.ndarray) -> np.ndarray:
    """(columns,) the variance among the rows of a set, as a fraction of that among all rows."""
    by_set = values.groupby(sets)
    squares = ((values - by_set.transform("mean")) ** 2).sum()
    freedom = (by_set.count() - 1).clip(lower=0).sum()
    return (squares / freedom / values.var()).to_numpy(dtype=float)


def _are_serial(values: pd.Index, is_text: bool) -> bool:
    """Labels with digits, or whole numbers with few gaps. A "batch" of 64 is a size."""
    if is_text:
        return all(re.search(r"\d", str(value)) for value in values)
    numbers = values.to_numpy(dtype=float)
    return bool(not (numbers % 1).any() and np.ptp(numbers) < 2 * len(numbers))


def _differences(codes: np.ndarray, measured: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """(2, columns) the variance between rows of one code, and of successive codes, or NaN.

    measured: (rows, columns). The variances are fractions of the squares of spread: (columns,).
    """
    enough = max(FEWEST_IDENTIFIERS, MOST_ROWS * (codes.max() + 1) // len(codes))
    rows = np.flatnonzero(codes < enough)
    # Shuffled, since successive rows of a series agree whatever their code.
    rows = np.random.default_rng(0).choice(rows, min(len(rows), MOST_ROWS), replace=False)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    halves, same = np.diff(measured[rows] / spread, axis=0) ** 2 / 2, np.diff(codes[rows]) == 0
    pairs = np.array([same, ~same], dtype=float)
    counts = pairs @ np.isfinite(halves)
    return pairs @ np.nan_to_num(halves) / np.where(counts >= FEWEST_SPECIMENS - 1, counts, np.nan)
