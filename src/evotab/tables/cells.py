"""A file's table as it was typed, and each of its columns as numbers, dates or labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_numeric_dtype, is_object_dtype

from evotab.errors import UserError
from evotab.tables import numbers
from evotab.tables.dates import look_like_dates, parse_dates
from evotab.tables.formats import read_grid
from evotab.tables.grid import Grid
from evotab.tables.labels import parse_labels
from evotab.tables.layout import Layout, find_layout
from evotab.tables.names import find_name, listed, matches, rows_named
from evotab.tables.settings import Reading

Kind = Literal["number", "text", "date"]

SAMPLE_CELLS = 50_000
# So few different cells such as <30 and >50, with no plain number, are the names of ranges.
MOST_RANGES = 10


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: pd.Series
    """Floats (for dates, days since 1970) or categorical text. NaN for a blank or a bad cell."""
    problem: str | None = None
    """What to tell the user, should the column be needed."""
    note: str | None = None
    unnamed: bool = False

    def checked(self) -> pd.Series:
        if self.problem:
            raise UserError(self.problem)
        return self.values


@dataclass(frozen=True, eq=False)
class Cells:
    """Columns are parsed when asked for, so a bad cell matters only where it is used."""

    grid: Grid
    layout: Layout
    reading: Reading

    @property
    def source(self) -> str:
        return self.grid.source

    @cached_property
    def names(self) -> list[str]:
        return list(self.layout.places)

    @cached_property
    def rows(self) -> np.ndarray:
        """(rows,) each row's number as the user sees it in the file."""
        return self.layout.body + 1

    @property
    def notes(self) -> list[str]:
        return [*self.grid.notes, *self.layout.notes]

    @property
    def typed(self) -> pd.DataFrame:
        """The cells untouched: text, or what a workbook or Parquet file stores."""
        places, body = self.layout.places, self.layout.body
        if self.grid.stored is not None:
            stored = self.grid.stored.iloc[body, list(places.values())]
            return stored.set_axis(self.names, axis=1).reset_index(drop=True)
        return pa.table({n: self.grid.columns[i].take(body) for n, i in places.items()}).to_pandas()

    def has(self, typed: str) -> bool:
        return typed in self.layout.places or bool(matches(typed, self.names, self.layout.parts))

    def find(self, typed: str) -> str:
        """The column's own name, whatever the case and spacing of what was typed."""
        if typed in self.layout.places:
            return typed
        return find_name(typed, self.names, self.source, parts=self.layout.parts)

    def numbers(self, typed: str) -> pd.Series:
        """A column that must hold numbers. Dates count as days since 1970."""
        return self.as_numbers(self.find(typed)).checked()

    def labels(self, typed: str, known: Sequence[str] = ()) -> pd.Series:
        """A column as categorical text. `known` labels stay, even if they look like blanks."""
        return self.as_labels(self.find(typed), known).values

    def column(self, typed: str) -> Column:
        """A column of the kind that the settings or its cells suggest."""
        name = self.find(typed)
        if name in self._texts:
            return self.as_labels(name)
        column = self._measured(name, forced=name in self._numbers)
        return replace(column, unnamed=name in self.layout.unnamed)

    def as_numbers(self, name: str) -> Column:
        return self._measured(name, forced=True)

    def as_classes(self, name: str) -> Column:
        """As labels. Among numbers, whatever stands for no number is no class either."""
        column, labels = self.column(name), self.as_labels(name)
        if column.kind == "text" or column.problem:
            return labels
        return replace(labels, values=labels.values.where(column.values.notna()))

    def as_labels(self, name: str, known: Sequence[str] = ()) -> Column:
        encoded = self._text(name).dictionary_encode()
        spellings, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        labels, respelled = parse_labels(spellings, codes, known, exact=name in self._texts)
        pairs = listed(f'"{old}" as "{new}"' for old, new in respelled.items())
        note = f'Read in "{name}": {pairs}. To keep them apart, list it under `text` in the config.'
        return Column(name, "text", pd.Series(labels, name=name), note=note if respelled else None)

    @cached_property
    def _texts(self) -> set[str]:
        return set(map(self.find, self.reading.text))

    @cached_property
    def _numbers(self) -> set[str]:
        return set(map(self.find, self.reading.numbers))

    def _text(self, name: str) -> pa.Array:
        cells = self.grid.columns[self.layout.places[name]].combine_chunks()
        cells = pc.utf8_trim_whitespace(cells.take(self.layout.body))
        if self.reading.blanks:
            blanks = pa.array([blank.strip().lower() for blank in self.reading.blanks])
            cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), blanks), "", cells)
        return cells

    def _stored_as_number(self, name: str, count: int | None = None) -> np.ndarray:
        """Which of the first rows the file itself holds as numbers, whose point is a point."""
        body = self.layout.body[:count]
        if self.grid.stored is None:
            return np.zeros(len(body), dtype=bool)
        stored = self.grid.stored[self.layout.places[name]]
        if not is_object_dtype(stored):
            return np.full(len(body), is_numeric_dtype(stored) and stored.dtype.kind != "b")
        return np.array([type(cell) in (int, float) for cell in stored.to_numpy()[body]])

    @cached_property
    def _decimal(self) -> str | None:
        """The file's decimal mark, for a column that does not settle its own."""
        if self.reading.decimal:
            return self.reading.decimal
        count = max(5, SAMPLE_CELLS // len(self.names))
        body = self.layout.body[:count]
        sample = [
            self.grid.columns[place][: body[-1] + 1].take(
                body[~self._stored_as_number(name, count)]
            )
            for name, place in self.layout.places.items()
        ]
        cells = pa.concat_arrays([part.combine_chunks() for part in sample])
        if mark := numbers.decimal_mark(cells):
            return mark
        # Semicolons separate cells where the comma is the decimal mark, and commas where it isn't.
        if self.grid.separator == ";":
            return "," if numbers.where(cells, r"\d,\d").any() else "."
        return "." if self.grid.separator == "," else None

    def _measured(self, name: str, forced: bool) -> Column:
        """As numbers or dates if most cells are, or if `forced`. Otherwise as labels."""
        cells = self._text(name)
        stored = self._stored_as_number(name)
        values = numbers.plain_numbers(cells, "." if stored.any() else self._decimal or ".")
        if values is not None and stored.any() and self._decimal == ",":
            values = values if (stored | np.isnan(values)).all() else None
        if values is not None:
            column = Column(name, "number", pd.Series(values, name=name))
        else:
            column = self._dates(name, cells) or self._written_numbers(name, cells, stored, forced)
        if column.kind == "number" and not forced and self._are_codes(cells, column, stored):
            note = (
                f'"{name}" holds codes such as 007. '
                "If they are amounts, list it under `numbers` in the config."
            )
            return replace(self.as_labels(name), note=note)
        return column

    @staticmethod
    def _are_codes(cells: pa.Array, column: Column, stored: np.ndarray) -> bool:
        """Whole numbers with leading zeros, or with more digits than a float holds."""
        if (column.values.to_numpy() % 1 > 0).any():
            return False
        return bool((numbers.where(cells, r"^(0\d+|\d{17,})$") & ~stored).any())

    def _dates(self, name: str, cells: pa.Array) -> Column | None:
        sample = cells.filter(pc.not_equal(cells, ""))[:200]
        if (
            look_like_dates(sample).sum()
            <= np.sum(~numbers.is_blank(numbers.normalised(sample))) / 2
        ):
            return None
        encoded = cells.dictionary_encode()
        days = parse_dates(encoded.dictionary, self.reading.day_first)
        if days is None:
            values, bad = np.full(len(cells), np.nan), look_like_dates(cells)
            complaint = (
                "could have the day or the month first. "
                "Write dates as 2024-01-31, or set `day_first` in the config."
            )
        else:
            values = days[encoded.indices.to_numpy()]
            bad = np.isnan(values) & ~numbers.is_blank(numbers.normalised(cells))
            complaint = "is not a date. Write it as 2024-01-31, or empty the cell."
        problem = self._problem(name, cells, bad, complaint)
        return Column(name, "date", pd.Series(values, name=name), problem)

    def _written_numbers(
        self, name: str, cells: pa.Array, stored: np.ndarray, forced: bool
    ) -> Column:
        values = pc.if_else(stored & pc.not_equal(cells, "").to_numpy(False), cells, None)
        values = values.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
        written = ~np.isfinite(values)
        read = numbers.parse_numbers(
            cells.filter(written), self._decimal, bool(self.reading.decimal)
        )
        values[written] = read.values
        bad, meant = np.zeros(len(cells), dtype=bool), np.isfinite(values)
        if read.unit == "%" and (~written & (np.abs(values) <= 1) & (values != 0)).any():
            # A workbook stores 45% as 0.45.
            values[written] /= 100
        bad[written] = read.bad
        meant[written] |= read.attempted
        if not forced and bad.any():
            kinds = [
                pc.count_distinct(cells.filter(side)).as_py() for side in (meant, bad & ~meant)
            ]
            mostly = meant.sum() > np.sum(bad & ~meant) or kinds[0] > max(kinds[1], 2)
            ranges = np.isnan(values).all() and sum(kinds) <= MOST_RANGES and not read.undecided
            if not mostly or (ranges and not numbers.where(cells, r"[(±]").any()):
                return self.as_labels(name)
        if read.undecided:
            bad &= meant
            complaint = (
                "could have a decimal comma or a thousands comma. "
                'Set `decimal` (--decimal) to "," or ".".'
            )
        else:
            complaint = (
                "cannot be read as a number like the rest. Correct or empty the cell, "
                "or list it under `blanks` (--blank)."
            )
            if not forced:
                complaint += (
                    " Or leave the column out with `ignore` (--ignore), or list it under `text` "
                    "in the config if it holds categories."
                )
        note = f'"{name}" was read without its "{read.unit}" sign.' if read.unit else None
        problem = self._problem(name, cells, bad, complaint)
        return Column(name, "number", pd.Series(values, name=name), problem, note)

    def _problem(self, name: str, cells: pa.Array, bad: np.ndarray, complaint: str) -> str | None:
        if not bad.any():
            return None
        first, *others = self.rows[bad]
        cell = cells[int(bad.argmax())].as_py()[:60]
        also = f" See also {rows_named(others)}." if others else ""
        return f'{self.source}, row {first}, column "{name}": "{cell}" {complaint}{also}'


def read_cells(
    path: Path | str, reading: Reading | None = None, names: Sequence[str] = ()
) -> Cells:
    """names: columns that the file should have, which help to find the header of a short one."""
    reading = reading or Reading()
    grid = read_grid(Path(path), reading)
    return Cells(grid, find_layout(grid, reading.header, names), reading)
