"""A file's table of unparsed cells, whose columns are parsed by name."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evotab.names import Names
from evotab.reading.columns import Column, ColumnReader
from evotab.reading.formats import read_grid
from evotab.reading.grid import Grid
from evotab.reading.layout import Layout, find_layout
from evotab.reading.numbers import decimal_mark, where
from evotab.reading.settings import Reading
from evotab.reading.sideways import upright

# The file's decimal mark is detected from this many cells.
SAMPLE_CELLS = 50_000


@dataclass(frozen=True, eq=False)
class Cells:
    """Columns are parsed when asked for, so a bad cell matters only where it is used."""

    grid: Grid
    layout: Layout
    reading: Reading
    usual_decimal: str | None = None
    """The decimal mark of the training file. A comma applies unless this file contradicts it."""
    _parsed: dict[str, Column] = field(default_factory=dict, init=False, repr=False)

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
        return list(filter(None, [self.grid.encoding_note, *self.grid.notes, *self.layout.notes]))

    @property
    def units(self) -> dict[str, str]:
        """By name, of the columns that have one in a row of units."""
        return self.layout.units

    @cached_property
    def typed(self) -> pd.DataFrame:
        """The cells untouched: text, or what a workbook or Parquet file stores."""
        places, body = list(self.layout.places.values()), self.layout.body
        if self.grid.stored is not None:
            stored = self.grid.stored.iloc[body, places]
            return stored.set_axis(self.names, axis=1).reset_index(drop=True)
        table = pa.table([self.grid.raw[place] for place in places], self.names)
        return table.take(body).to_pandas()

    @cached_property
    def decimal(self) -> str | None:
        """The file's decimal mark, for a column whose own cells are ambiguous."""
        if self.reading.decimal:
            return self.reading.decimal
        count = max(5, SAMPLE_CELLS // len(self.names))
        is_text = ~self._is_number[:, :count].ravel()
        if not is_text.any():
            return None
        cells = self.grid.block(self.layout.body[:count]).filter(is_text)
        if mark := decimal_mark(cells):
            return mark
        # Semicolons separate cells where the comma is the decimal mark, and commas where it isn't.
        if self.grid.separator == ",":
            return "."
        if self.usual_decimal == ",":
            return ","
        if self.grid.separator == ";":
            return "," if where(cells, r"\d,\d").any() else self.usual_decimal
        return None

    def has(self, typed: str) -> bool:
        return bool(self._names.matches(typed))

    def find(self, typed: str) -> str:
        """The column's own name, whatever the case and spacing of what was typed."""
        hint = None if typed.isascii() else self.grid.encoding_note
        return self._names.find(typed, self.source, hint=hint)

    def column(self, typed: str) -> Column:
        """A column of the kind that the settings or its cells suggest."""
        name = self.find(typed)
        if name not in self._parsed:
            if name in self._texts:
                column = self.as_labels(name)
            else:
                column = self._reader(name).parse(self.decimal, forced=name in self._numbers)
                column = replace(column, unnamed=True) if name in self.layout.unnamed else column
            self._parsed[name] = column
        return self._parsed[name]

    def as_numbers(self, typed: str) -> Column:
        """A column that must hold numbers. Dates count as days since 1970."""
        return self._reader(self.find(typed)).parse(self.decimal, forced=True)

    def as_labels(self, typed: str, known: Sequence[str] = ()) -> Column:
        """A column as categorical text. `known` labels stay, even if they look like blanks."""
        return self._reader(self.find(typed)).labels(known)

    def as_classes(self, typed: str) -> Column:
        """As labels. Among numbers, a missing-value marker such as NA is not a class."""
        column, labels = self.column(typed), self.as_labels(typed)
        if column.kind == "text" or column.problem:
            return labels
        return replace(labels, array=labels.values.where(column.values.notna()).array)

    @cached_property
    def _names(self) -> Names:
        return Names(self.names, self.layout.parts)

    @cached_property
    def _texts(self) -> set[str]:
        return set(map(self.find, self.reading.text))

    @cached_property
    def _numbers(self) -> set[str]:
        return set(map(self.find, self.reading.numbers))

    @cached_property
    def _body(self) -> pa.Array:
        return pa.array(self.layout.body)

    @cached_property
    def _is_number(self) -> np.ndarray:
        """(the grid's columns, rows)"""
        if self.grid.is_number is None:
            return np.zeros((len(self.grid.raw), len(self.rows)), dtype=bool)
        return self.grid.is_number.take(self.layout.body, axis=1)

    def _reader(self, name: str) -> ColumnReader:
        place = self.layout.places[name]
        cells = self.grid.columns[place].take(self._body)
        if self.reading.blanks:
            blanks = pa.array([blank.strip().lower() for blank in self.reading.blanks])
            cells = cells.cast(pa.string())
            cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), blanks), None, cells)
        is_number, exact = self._is_number[place], name in self._texts
        semicolons = self.grid.separator == ";"
        return ColumnReader(
            self.source, name, cells, is_number, self.rows, self.reading, exact, semicolons
        )


def read_cells(
    path: Path | str,
    reading: Reading | None = None,
    names: Sequence[str] = (),
    usual_decimal: str | None = None,
    new_rows: bool = False,
    targets: Sequence[str] = (),
) -> Cells:
    """names: columns that the file should have, which help to find the header of a short one.

    new_rows: whether the rows are to be predicted, so that a possible summary row is kept.
    targets: further names, used only to detect whether the table is transposed.
    """
    reading = reading or Reading()
    wanted = [*names, *targets]
    # A header is given as a row number, which implies that the table is not transposed.
    sideways = False if reading.header is not None and not reading.sideways else reading.sideways
    grid = upright(read_grid(Path(path), reading, names), sideways, wanted)
    return Cells(grid, find_layout(grid, reading.header, names, new_rows), reading, usual_decimal)
