"""One column's cells as numbers, dates or labels."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_uppercase
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evotab.errors import UserError
from evotab.names import listed, rows_named, words
from evotab.reading import numbers
from evotab.reading.dates import look_like_dates, parse_dates
from evotab.reading.labels import parse_labels
from evotab.reading.settings import Reading

Kind = Literal["number", "text", "date"]

DATE_SAMPLE = 200
# Up to this many different cells such as <30 and >50, with no plain number, are categories.
MOST_RANGES = 10
_AMBIGUOUS_MARK = (
    "could have a decimal mark or a thousands mark. "
    'Correct the cell, or set `decimal` (--decimal) to "," or ".".'
)
_UNAMBIGUOUS = re.compile(r"^-?0[.,]|\d{4}|[.,]\d\d?$")
# A steel grade such as 304L, whose L does not mean litres.
_LETTERED = r"^\d+[A-Za-z]$"
_GRADE_NAME = re.compile(r"\b(grade|steel|alloy|material|type|model|class|code)$|[牌型钢]号|钢种")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    array: np.ndarray | pd.Categorical
    """(rows,) floats (for dates, days since 1970) or text. NaN for a blank or a bad cell."""
    problem: str | None = None
    """The error to raise if the column is used."""
    note: str | None = None
    unnamed: bool = False
    unit: str = ""
    """The sign that its cells carried, such as %."""

    @cached_property
    def values(self) -> pd.Series:
        return pd.Series(self.array, name=self.name)

    def checked(self) -> Self:
        if self.problem:
            raise UserError(self.problem)
        return self


def frame_of(columns: Mapping[str, Column]) -> pd.DataFrame:
    """The columns side by side, if none has a bad cell."""
    return pd.DataFrame({name: column.checked().array for name, column in columns.items()})


@dataclass(frozen=True, eq=False)
class ColumnReader:
    source: str
    name: str
    cells: pa.Array
    """(rows,) trimmed text or the format's own numbers, with null for an empty cell."""
    is_number: np.ndarray
    """(rows,) the cells stored as numbers, to which no decimal mark applies."""
    rows: np.ndarray
    """(rows,) each row's number as the user sees it."""
    reading: Reading
    exact: bool
    """Whether spellings of one label stay apart."""
    semicolons: bool
    """Whether semicolons separate the cells, as in countries where a point marks thousands."""

    @cached_property
    def text(self) -> pa.Array:
        return self.cells.cast(pa.string()).fill_null("")

    def labels(self, known: Sequence[str] = ()) -> Column:
        encoded = self.text.dictionary_encode()
        spellings, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        labels, respelled = parse_labels(spellings, codes, known, self.exact)
        pairs = listed(f'"{old}" as "{new}"' for old, new in respelled.items())
        note = (
            f'Read in "{self.name}": {pairs}. '
            "To keep them apart, list it under `text` in the config."
        )
        return Column(self.name, "text", labels, note=note if respelled else None)

    def parse(self, decimal: str | None, forced: bool) -> Column:
        """As numbers or dates if most cells are, or if `forced`. Otherwise as labels.

        decimal: the file's mark, for a column whose own cells are ambiguous.
        """
        if (values := self._bare_numbers(decimal)) is not None:
            # Searching every cell is slow, and usually one of the first shows the mark.
            clear = any(_UNAMBIGUOUS.search(str(cell)) for cell in self.cells[:20].to_pylist())
            problem = None if clear else self._mark_problem(values, decimal)
            column = Column(self.name, "number", values, problem)
        elif not forced and self._are_words():
            column = self.labels()
        else:
            column = self._dates() or self._written_numbers(decimal, forced)
        if column.kind == "number" and not forced and (code := self._code(column.array)):
            note = (
                f'"{self.name}" holds codes such as {code}. '
                "If they are amounts, list it under `numbers` in the config."
            )
            return replace(self.labels(), note=note)
        return column

    def _bare_numbers(self, decimal: str | None) -> np.ndarray | None:
        if decimal != "," or not self.is_number.any():
            return numbers.bare_numbers(self.cells, decimal or ".")
        # Among decimal commas, a point that was typed as text may mark thousands.
        values = numbers.bare_numbers(self.cells, ".")
        return values if values is not None and (self.is_number | np.isnan(values)).all() else None

    def _are_words(self) -> bool:
        """A quick test: a column without any digit holds neither numbers nor dates."""
        spellings = self.text.unique()
        return not numbers.where(spellings, r"\pN").any() and not numbers.is_blank(spellings).all()

    def _code(self, values: np.ndarray) -> str | None:
        """A cell that shows whole numbers to be codes: 007, 304L, or more digits than a float's."""
        if (np.floor(values) < values).any() or self.is_number.all():
            return None
        spellings = self.text.filter(~self.is_number).unique()
        pattern = r"^(0\d+|\d{17,}|\d+ ?[A-Z])$"
        if not (codes := spellings.filter(numbers.where(spellings, pattern)).to_pylist()):
            return None
        if padded := [code for code in codes if code.isdigit()]:
            return padded[0]
        # A letter is no unit if the same numbers occur repeatedly both with and without it.
        stems = Counter(cell.rstrip(ascii_uppercase) for cell in self.text.unique().to_pylist())
        with_variants = np.mean([stems[code[:-1]] > 1 for code in codes])
        recur = pc.sum(pc.is_in(self.text, pa.array(codes))).as_py() > 1
        grades = (with_variants >= 0.5 and recur) or _GRADE_NAME.search(words(self.name))
        return codes[0] if grades else None

    def _mark_problem(self, values: np.ndarray, decimal: str | None) -> str | None:
        if self.reading.decimal or self.is_number.all():
            return None
        typed = pc.if_else(self.is_number, "", self.text)
        ambiguous = numbers.ambiguous_marks(typed, values, self.semicolons and decimal is None)
        return self._problem(ambiguous, _AMBIGUOUS_MARK)

    def _dates(self) -> Column | None:
        sample = self.text.filter(self.cells.is_valid())[:DATE_SAMPLE]
        if look_like_dates(sample).sum() <= np.sum(~numbers.is_blank(sample)) / 2:
            return None
        encoded = self.text.dictionary_encode()
        days = parse_dates(encoded.dictionary, self.reading.day_first)
        if days is None:
            values, bad = np.full(len(self.rows), np.nan), look_like_dates(self.text)
            complaint = (
                "could have the day or the month first. "
                "Write dates as 2024-01-31, or set `day_first` in the config."
            )
        else:
            codes = encoded.indices.to_numpy()
            values = days[codes]
            bad = (np.isnan(days) & ~numbers.is_blank(encoded.dictionary))[codes]
            complaint = "is not a date. Write it as 2024-01-31, or empty the cell."
        return Column(self.name, "date", values, self._problem(bad, complaint))

    def _written_numbers(self, decimal: str | None, forced: bool) -> Column:
        values = pc.if_else(self.is_number & self.cells.is_valid().to_numpy(False), self.text, None)
        values = values.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
        written = ~np.isfinite(values)
        read = numbers.parse_numbers(self.text.filter(written), decimal, bool(self.reading.decimal))
        values[written] = read.values
        if read.unit == "%" and (~written & (np.abs(values) <= 1) & (values != 0)).any():
            # A workbook stores 45% as 0.45.
            values[written] /= 100
        bad, meant = np.zeros(len(values), dtype=bool), np.isfinite(values)
        bad[written] = read.bad
        meant[written] |= read.attempted
        none_read = bool(np.isnan(values).all()) and not read.undecided
        if not forced and bad.any() and self._are_labels(meant, bad & ~meant, none_read):
            return self.labels()
        if read.undecided:
            problem = self._problem(bad & meant, _AMBIGUOUS_MARK)
        else:
            problem = (
                self._letter_problem(values, read.unit)
                or self._problem(bad, self._complaint(read, bad, forced))
                or self._mark_problem(values, decimal)
            )
        note = f'"{self.name}" was read without its "{read.unit}" sign.' if read.unit else None
        return Column(self.name, "number", values, problem, note, unit=read.unit or "")

    def _letter_problem(self, values: np.ndarray, unit: str) -> str | None:
        """A letter on only some whole numbers may be a code. A 0 without it does not count."""
        if (
            len(unit) != 1
            or (values % 1 > 0).any()
            or not numbers.where(self.text, r"^[1-9]\d*$").any()
        ):
            return None
        return self._problem(
            numbers.where(self.text, _LETTERED),
            "could be a code, or a number with a unit. Write the unit in every cell or in none, "
            "or list the column under `text` in the config.",
        )

    def _complaint(self, read: numbers.Numbers, bad: np.ndarray, forced: bool) -> str:
        """About the first bad cell."""
        first = self.text.filter(bad)[:1]
        if read.other_unit[read.bad][:1].any():
            return f"is not in {read.unit}, as other cells are. Convert the column to one unit."
        if numbers.where(first, numbers.NONE).any():
            return "could mean 0 or no value. Write 0, or list it under `blanks` (--blank)."
        complaint = (
            "cannot be read as a number like the rest. Correct or empty the cell, "
            "or list it under `blanks` (--blank)."
        )
        if not forced:
            complaint += (
                " Or leave the column out with `ignore` (--ignore), or list it under `text` "
                "in the config if it holds categories."
            )
        return complaint

    def _are_labels(self, meant: np.ndarray, others: np.ndarray, none_read: bool) -> bool:
        """meant, others: (rows,) the cells that were meant as numbers, and the other bad ones."""
        different_meant, different_words = (
            pc.count_distinct(self.text.filter(side)).as_py() for side in (meant, others)
        )
        if meant.sum() <= others.sum() and different_meant <= max(different_words, 2):
            return True
        ranges = none_read and different_meant + different_words <= MOST_RANGES
        return ranges and not numbers.where(self.text, r"[(±]").any()

    def _problem(self, bad: np.ndarray, complaint: str) -> str | None:
        if not bad.any():
            return None
        first, *others = self.rows[bad]
        cell = self.text[int(bad.argmax())].as_py()[:60]
        also = f" See also {rows_named(others)}." if others else ""
        return f'{self.source}, row {first}, column "{self.name}": "{cell}" {complaint}{also}'
