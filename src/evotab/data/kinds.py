"""What a column held when an estimator was fitted, which decides how it is read from then on."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype, is_object_dtype

from evotab.data.encoding import as_categories
from evotab.errors import UserError

Values = Literal["numbers", "text", "dates", "durations"]
TRUTHS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Kind:
    values: Values
    """True and False are numbers."""
    categories: tuple[str, ...] | None = None
    """For text, and for any other values in a column of type `category`."""

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        values = _values_of(_uncoded(column))
        if values == "text" or isinstance(column.dtype, pd.CategoricalDtype):
            return cls(values, tuple(as_categories(column).cat.categories))
        return cls(values)

    def read(self, column: pd.Series) -> pd.Series:
        """As categorical text, or as floats: days since 1970 for dates, seconds for durations."""
        cells = _uncoded(column)
        given = _values_of(cells)
        if self.categories is not None:
            return self._categorical(cells, given)
        if cells.isna().all():
            return pd.Series(np.nan, column.index)
        if given == "text":
            return self._parsed(cells)
        if given != self.values:
            raise self._mismatch(cells)
        return _floats(cells, given)

    def _categorical(self, cells: pd.Series, given: Values) -> pd.Series:
        text, known = as_categories(cells), set(self.categories or ())
        unseen = [label for label in text.cat.categories if label not in known]
        if not unseen or given == self.values == "text":
            return text
        # True, 1, 1.0 and "01" are one value, in whichever type it arrives.
        numbers = {label: _number(label) for label in known}
        counts = Counter(numbers.values())
        labels: dict[float | None, str] = {
            n: label for label, n in numbers.items() if n is not None and counts[n] == 1
        }
        same = {label: labels.get(_number(label), label) for label in unseen}
        comparable = given == self.values or (given == "numbers" and labels)
        text = as_categories(text.astype(object).replace(same))
        if not comparable and known.isdisjoint(text.cat.categories):
            raise self._mismatch(cells)
        return text

    def _parsed(self, cells: pd.Series) -> pd.Series:
        text = as_categories(cells).astype(object)
        if self.values == "numbers":
            parsed = text.map(_number, na_action="ignore").astype(float)
        elif self.values == "dates":
            # In any other format, the order of day and month is ambiguous.
            parsed = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        else:
            raise self._mismatch(cells)
        if (unread := parsed.isna() & cells.notna()).any():
            raise self._mismatch(cells[unread])
        return _floats(parsed, self.values)

    def _mismatch(self, cells: pd.Series) -> UserError:
        held = self.values if self.categories is None else "categories"
        return UserError(
            f'Column "{cells.name}" holds {_values_of(cells)} such as "{cells.dropna().iloc[0]}", '
            f"but held {held} in training. Give it the type that it had in `fit`."
        )


NUMBERS = Kind("numbers")


def _uncoded(column: pd.Series) -> pd.Series:
    return column.astype(object) if isinstance(column.dtype, pd.CategoricalDtype) else column


def _values_of(cells: pd.Series) -> Values:
    if is_object_dtype(cells):
        inferred = infer_dtype(cells).removesuffix("64")
        if inferred in ("date", "datetime"):
            return "dates"
        if inferred == "timedelta":
            return "durations"
        is_text = inferred in ("period", "interval", "time") or any(
            isinstance(v, str) for v in cells
        )
        return "text" if is_text else "numbers"
    if cells.dtype.kind in "Mm":
        return "dates" if cells.dtype.kind == "M" else "durations"
    return "numbers" if is_numeric_dtype(cells) else "text"


def _floats(cells: pd.Series, values: Values) -> pd.Series:
    if values == "dates":
        return (pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    if values == "durations":
        return pd.to_timedelta(cells).dt.total_seconds()
    return (cells.where(cells.notna(), np.nan) if is_object_dtype(cells) else cells).astype(float)


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return TRUTHS.get(text.strip().casefold())
