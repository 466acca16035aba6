"""Which columns are not inputs unless the user says so."""

import re

import numpy as np
import pandas as pd

from evotab.tables.columns import Column
from evotab.tables.limits import MOST_LABELS
from evotab.tables.names import words

RUN_NUMBER = "a run number"
COUNTS_UP = "it counts up with the rows, like a run number"
IDENTIFIER = "an identifier"
FREE_TEXT = "identifiers or free text"
DATES = "dates"
CONSTANT = "the same value in every row that has one"
MARGIN = "no name and few values, like notes beside the table"
DESIGN = "a design's type of point"
EMPTY = "no values"

_IDENTIFIER = re.compile(r"(\b(id|uuid)|编号|序号|编码)$|^id\b")
# These also name nitric oxide or a count, so the values must look the part too.
_RUN = re.compile(
    r"(\b(no|nr|index|idx|order|run|trial|row|exp|experiment|sample|specimen|serial)|#|号)$"
    r"|^((run|trial|row|exp|experiment|test|sample|specimen|serial|case) (number|num))$"
    r"|^unnamed 0$"
)
_DATE = re.compile(r"\b(date|datetime|timestamp|datum)\b|日期")
_REMARKS = re.compile(r"(notes?|remarks?|comments?|备注)")
# As spreadsheet serial numbers, as 20240131, and as seconds or milliseconds since 1970.
_DATE_RANGES = ((2e4, 7e4), (1.9e7, 2.1e7), (3e8, 4e9), (3e11, 4e12))


def reason_to_leave_out(column: Column) -> str | None:
    if column.kind == "date":
        return DATES
    values, name = column.array[~pd.isna(column.array)], words(column.name)
    count = len(pd.unique(values))
    if count < 2 and not column.problem:
        return CONSTANT if count else EMPTY
    if column.unnamed and len(values) < len(column.array) / 2:
        return MARGIN
    # Minitab adds these. They follow from the factors, and no experiment can set them.
    if name.replace(" ", "") in ("pttype", "centerpt"):
        return DESIGN
    if _REMARKS.fullmatch(name) and (column.kind == "text" or column.problem):
        return FREE_TEXT
    if column.kind == "text":
        return _text_reason(column, name, count, len(values))
    return _number_reason(values, name, count) if count > 1 else None


def _text_reason(column: Column, name: str, count: int, filled: int) -> str | None:
    if _IDENTIFIER.search(name) and count > 10:
        return IDENTIFIER
    hardly_recur = count == filled or count > max(10, filled / 2) or count > MOST_LABELS
    sentences = count > 20 and np.mean([len(text) for text in column.values.cat.categories]) > 40
    return FREE_TEXT if hardly_recur or sentences else None


def _number_reason(values: np.ndarray, name: str, count: int) -> str | None:
    if _DATE.search(name) and any(a <= values.min() and values.max() <= b for a, b in _DATE_RANGES):
        return DATES
    if (np.floor(values) < values).any():
        return None
    all_differ = count == len(values)
    if _IDENTIFIER.search(name) and (all_differ or count > 10):
        return IDENTIFIER
    steps = np.diff(values)
    # A few runs may have been deleted, or the count may start again with each batch.
    counts_up = np.mean(steps == 1) >= 0.8 or (all_differ and np.mean(steps == -1) >= 0.8)
    if _RUN.search(name) and (counts_up or (count > 0.9 * len(values) and name != "no")):
        return RUN_NUMBER
    shuffled = values.min() in (0, 1) and np.ptp(values) == count - 1
    return COUNTS_UP if all_differ and (counts_up or shuffled) else None
