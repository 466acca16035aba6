"""Which columns are not inputs unless the user says so."""

import re

import numpy as np
import pandas as pd

from evotab.data.encoding import ROUNDING_ERROR
from evotab.names import words
from evotab.reading.columns import Column
from evotab.reading.limits import MOST_LABELS
from evotab.reading.numbers import UNIT

RUN_NUMBER = "a run number"
COUNTS_UP = "it has no name of its own and counts the rows"
PREDICTION = "an earlier prediction of the target, or its residual"
IDENTIFIER = "an identifier"
FREE_TEXT = "identifiers or free text"
DATES = "dates"
CONSTANT = "the same value in every row that has one"
MARGIN = "no name and few values, like notes beside the table"
DESIGN = "a design's type of point"
EMPTY = "no values"

_IDENTIFIER = re.compile(r"(\b(id|uuid)|编号|序号|编码)$|^id\b")
_COUNTER = (
    r"(no|nr|num|number|index|idx|order|run|trial|row|exp|expt|experiment|sample|specimen|serial|test"
    r"|case|obs|observation|unnamed 0|versuch|probe|lfd|essai|ensayo|muestra|#"
    r"|(试验|实验|样品|样本|试样|试件|序)号?|番号|번호|номер)"
)
_RUN = re.compile(rf"({_COUNTER}|std|s[lr]?)( ?{_COUNTER})+|{_COUNTER}")
_ALSO_AMOUNT = re.compile(r"no|num(ber)?|index|order|test|case|obs(ervation)?|exp|probe")
# These also end the names of nitric oxide or a body mass index, so the values must count from 1.
_PERHAPS_RUN = re.compile(
    r"(\b(no|nr|index|idx|order|run|trial|row|sample|specimen)|#|号)$|^(i|s? ?n)$"
)
_UNIT_IN_NAME = re.compile(rf"(?i)[(\[/] ?{UNIT} ?[)\]]?$")
_DATE = re.compile(r"\b(date|datetime|timestamp|datum)\b|日期")
_REMARKS = re.compile(r"(notes?|remarks?|comments?|备注)")
# As spreadsheet serial numbers, as 20240131, and as seconds or milliseconds since 1970.
_DATE_RANGES = ((2e4, 7e4), (1.9e7, 2.1e7), (3e8, 4e9), (3e11, 4e12))
# The relative rounding error of single precision, which has 7 digits.
FLOAT32_ERROR = 1e-6


def reason_to_leave_out(column: Column) -> str | None:
    if column.kind == "date":
        return DATES
    values, name = column.array[~pd.isna(column.array)], words(column.name)
    count = len(pd.unique(values))
    if is_constant(values) and not column.problem:
        return CONSTANT if count else EMPTY
    if column.unnamed and len(values) < len(column.array) / 2:
        return MARGIN
    # Minitab adds these. They follow from the factors, and no experiment can set them.
    if name.replace(" ", "") in ("pttype", "centerpt"):
        return DESIGN
    if _REMARKS.fullmatch(name) and (column.kind == "text" or column.problem):
        return FREE_TEXT
    if column.kind == "text":
        return _text_reason(column, count, len(values))
    return _number_reason(column, values, name, count) if count > 1 else None


def is_run_name(name: str) -> bool:
    """Whether it reads like "Trial" or "Mix No.". The values must bear that out."""
    return bool(_RUN.fullmatch(words(name)) or _PERHAPS_RUN.search(words(name)))


def is_constant(cells: np.ndarray | pd.Categorical | pd.Series) -> bool:
    """Whether the values that are not blank differ only by floating-point error."""
    if len(pd.unique(known := cells[~pd.isna(cells)])) < 2:
        return True
    if known.dtype.kind != "f" or not (known % 1).any():
        return False
    values = np.asarray(known)
    sizes, spread = np.abs(values), np.ptp(values)
    if sizes.max() < 1e3 * ROUNDING_ERROR and spread > ROUNDING_ERROR * sizes.max():
        # A cancellation error, as in 100 - 100, is a power of two. A tiny measurement is not.
        power = np.log2(sizes[sizes > 0].min())
        return bool(abs(power - round(power)) < 1e-5)
    # Seven digits may all be measured, but then many rows would not share one round number.
    is_round = np.mean(values == float(f"{values.mean():.4g}")) > 0.25
    return bool(spread <= (FLOAT32_ERROR if is_round else ROUNDING_ERROR) * sizes.max())


def counts_rows(values: np.ndarray) -> bool:
    """From 0 or 1, in any order. A few runs may have been deleted."""
    spans = values.min() in (0, 1) and values.max() <= 1.25 * len(values)
    return bool(spans and not (values % 1).any() and len(pd.unique(values)) == len(values))


def _text_reason(column: Column, count: int, filled: int) -> str | None:
    hardly_recur = count == filled or count > max(10, filled / 2) or count > MOST_LABELS
    sentences = count > 20 and np.mean([len(text) for text in column.values.cat.categories]) > 40
    return FREE_TEXT if hardly_recur or sentences else None


def _number_reason(column: Column, values: np.ndarray, name: str, count: int) -> str | None:
    if _DATE.search(name) and any(a <= values.min() and values.max() <= b for a, b in _DATE_RANGES):
        return DATES
    if (np.floor(values) < values).any() or _UNIT_IN_NAME.search(column.name):
        return None
    if _IDENTIFIER.search(name) and count > 0.9 * len(values):
        return IDENTIFIER
    # A name alone is weak evidence, and so is a temperature that rises a degree at a time.
    if _RUN.fullmatch(name):
        in_order = np.mean(np.diff(values) == 1) >= 0.8
        if in_order or (count > 0.9 * len(values) and not _ALSO_AMOUNT.fullmatch(name)):
            return RUN_NUMBER
    if not counts_rows(values):
        return None
    if is_run_name(name):
        return RUN_NUMBER
    return COUNTS_UP if name == "x1" else None
