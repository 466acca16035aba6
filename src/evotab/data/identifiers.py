"""Columns that tell which specimen a row was measured on."""

import re

import numpy as np
import pandas as pd

from evotab.names import words

_ID = r"(\b(id|uuid)|编号|编码)$|^id\b"
_NUMBERED = r"( (id|no|nr|num|number|code|name|label))?$"
_SPECIMEN = re.compile(
    r"^(specimen|sample|subject|patient|participant|individual|animal|mouse|rat|coupon|试样|试件|样品"
    rf"|样本|患者|受试者)(编?号)?{_NUMBERED}"
)
_IDENTIFIER = re.compile(rf"{_ID}|^(batch|lot|plot|core|person|批次|批号){_NUMBERED}")
# With fewer values, a column may as well be a factor: a few catalysts, or a few batches.
FEWEST_SPECIMENS, FEWEST_IDENTIFIERS = 5, 11
CONSTANT_WITHIN = 0.1
"""An input is a property of the specimens if its variance within them is below this fraction."""


def recurring_identifiers(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """By column, (rows,) a number that the rows of one specimen share."""
    numbers, found = table.select_dtypes("number"), {}
    for name in table:
        label, is_text = words(str(name)), name not in numbers
        specimen = _SPECIMEN.search(label)
        named = specimen or _IDENTIFIER.search(label)
        if not (named or is_text):
            continue
        codes, values = pd.factorize(table[name])
        fewest = FEWEST_SPECIMENS if specimen else FEWEST_IDENTIFIERS
        if not fewest <= len(values) < np.sum(codes >= 0):
            continue
        codes[codes < 0] = len(values) + np.arange(np.sum(codes < 0))
        if named:
            is_id = is_text or _are_numbered(np.asarray(values), bool(re.search(_ID, label)))
        else:
            is_id = len(values) ** 2 >= len(table) and _determines_most(codes, numbers)
        if is_id:
            found[name] = codes
    return found


def variance_within(values: pd.DataFrame, sets: np.ndarray) -> np.ndarray:
    """(columns,) the variance among the rows of a set, as a fraction of that among all rows."""
    by_set = values.groupby(sets)
    squares = ((values - by_set.transform("mean")) ** 2).sum()
    freedom = (by_set.count() - 1).clip(lower=0).sum()
    return (squares / freedom / values.var()).to_numpy(dtype=float)


def _are_numbered(values: np.ndarray, called_id: bool) -> bool:
    """Whether they are serial numbers. A "batch" of 64 is a size, an "ID" of 12.5 a diameter."""
    whole = not (values % 1).any()
    return bool(whole and (called_id or np.ptp(values) < 2 * len(values)))


def _determines_most(codes: np.ndarray, numbers: pd.DataFrame) -> bool:
    if len(codes) - codes.max() - 1 < FEWEST_SPECIMENS:
        return False
    fixed = np.sum(variance_within(numbers, codes) < CONSTANT_WITHIN)
    return bool(fixed >= max(2, numbers.shape[1] / 2))
