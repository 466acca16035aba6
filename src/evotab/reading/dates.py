"""Dates as people write them, held as days since 1970."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evotab.reading.numbers import normalised, where

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(?:[ t,]+\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|[-+]\d\d:?\d\d)?)?"
_YEAR_FIRST = r"[12]\d{3}(?:[-/.年]\d\d?[-/.月]\d\d?日?|[-/]\d\d|年\d\d?月)"
_YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.][12]\d{3}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d"
_IN_WORDS = rf"(?:\d\d?\.?[- ]?{_MONTH}|{_MONTH}(?: \d\d?)?),?[- ]?(?:\d\d){{1,2}}"
DATE = f"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_IN_WORDS}){_TIME}"
EPOCH = pd.Timestamp(0, unit="ms", tz="UTC")


def look_like_dates(cells: pa.Array) -> np.ndarray:
    return where(normalised(cells), f"^{DATE}$")


def parse_dates(cells: pa.Array, day_first: bool | None) -> np.ndarray | None:
    """NaN where a cell is no date. None if day and month could be either way round."""
    cells = pc.if_else(look_like_dates(cells), normalised(cells), "")
    for pattern, plain in (
        (r"^(\d{4})[/.年](\d+)[/.月](\d+)日?", r"\1-\2-\3"),
        (r"^(\d{4})年(\d+)月$", r"\1-\2-01"),
        (r"^(\d\d?[/.]\d\d?[/.])([0-6]\d)\b", r"\120\2"),
        (r"^(\d\d?[/.]\d\d?[/.])([7-9]\d)\b", r"\119\2"),
    ):
        cells = pc.replace_substring_regex(cells, pattern, plain)
    year_last = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
    if not where(cells, year_last).any():
        return _days(cells)
    by_day = _days(pc.replace_substring_regex(cells, year_last, r"\3-\2-\1"))
    by_month = _days(pc.replace_substring_regex(cells, year_last, r"\3-\1-\2"))
    if day_first is None:
        failures = np.isnan(by_day).sum(), np.isnan(by_month).sum()
        dotted = where(cells, r"^\d\d?\.\d").any()
        same = np.array_equal(by_day, by_month, equal_nan=True)
        if failures[0] == failures[1] and not dotted and not same:
            return None
        day_first = failures[0] <= failures[1]
    return by_day if day_first else by_month


def _days(cells: pa.Array) -> np.ndarray:
    text = pc.utf8_upper(cells).to_pandas()
    # Only cells with words go to the slow parser, which would also swap a day and a month.
    worded = where(cells, rf"{_MONTH}|[ap]m$|utc$") & ~where(cells, r"^\d{4}-(?:1[3-9]|[23]\d)")
    days = np.full(len(cells), np.nan)
    for chosen, spelling in ((~worded, "ISO8601"), (worded, "mixed")):
        moments = pd.to_datetime(text[chosen], format=spelling, errors="coerce", utc=True)
        days[chosen] = (moments - EPOCH) / pd.Timedelta(days=1)
    return days


def iso_dates(days: np.ndarray) -> pd.Series:
    """As 2024-01-31, with the time of day if any cell has one."""
    return pd.Series(pd.to_datetime(np.round(days * 86_400_000), unit="ms")).astype("str")
