"""Reading rows for a saved model, whatever the order and spelling of their columns."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa

from evotab.errors import UserError, suggestion
from evotab.models.columns import Input, ReadOptions
from evotab.names import listed, quoted
from evotab.reading.cells import Cells
from evotab.reading.columns import frame_of
from evotab.reading.layout import Layout
from evotab.reading.parquet import typed_grid
from evotab.reading.settings import Reading

THOUSANDS = r"\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*"


def with_saved_options(reading: Reading, options: ReadOptions) -> Reading:
    """Add the training table's options. If -999 was a blank there, it is one in new rows."""
    blanks = (*reading.blanks, *options.blanks)
    return reading.model_copy(update={"blanks": blanks, "day_first": options.day_first})


def check_units(cells: Cells, options: ReadOptions) -> None:
    """Refuse a row of units that differs from the table's."""
    given = {name: cells.units.get(cells.find(name)) for name in options.units if cells.has(name)}
    wrong = [
        f'"{name}" is in {unit}, not {options.units[name]}'
        for name, unit in given.items()
        if unit and _plain(unit) != _plain(options.units[name])
    ]
    if wrong:
        raise UserError(
            f"{cells.source} has other units than the model's table: {listed(wrong)}. "
            "Convert the values, and write the units as the table did."
        )


def _plain(unit: str) -> str:
    """Normalise a unit: ℃ is °C, and (mg / l) is mg/L. Case is kept, as mPa is not MPa."""
    return re.sub(r"[\s()\[\]]", "", normalize("NFKC", unit)).replace("L", "l")


def dotted_columns(cells: Cells, numeric: Sequence[str]) -> list[str]:
    """The columns of a text file in which 1.200 is read as 1200 but could also mean 1.2."""
    if cells.grid.stored is not None or cells.decimal != ",":
        return []

    def is_dotted(column: pd.Series) -> bool:
        marked = column[column.str.contains("[.,]")]
        return len(marked) > 0 and bool(marked.str.fullmatch(THOUSANDS).all())

    return [name for name in numeric if is_dotted(cells.typed[name])]


def read_inputs(cells: Cells, columns: Sequence[Input]) -> pd.DataFrame:
    """The input columns, with the names and types that the model was fitted on."""
    return inputs_and_notes(cells, columns)[0]


def inputs_and_notes(cells: Cells, columns: Sequence[Input]) -> tuple[pd.DataFrame, list[str]]:
    """`read_inputs`, and a note for each column whose cells had units that were dropped."""
    if missing := [column.name for column in columns if not cells.has(column.name)]:
        claimed = {cells.find(column.name) for column in columns if cells.has(column.name)}
        hint = suggestion(missing[0], [name for name in cells.names if name not in claimed])
        if not hint.endswith("?"):
            hint = "Add it; its cells may be blank."
        if cells.grid.encoding_note and not all(map(str.isascii, missing)):
            hint += f" {cells.grid.encoding_note}"
        raise UserError(
            f"{cells.source} has no column {quoted(missing)}, which the model needs. {hint}"
        )
    read = {
        column.name: cells.as_numbers(column.name)
        if column.categories is None
        else cells.as_labels(column.name, column.categories)
        for column in columns
    }
    notes = [column.note for column in read.values() if column.note and column.kind == "number"]
    return frame_of(read), notes


def with_numbers(cells: Cells, numeric: Sequence[str]) -> pd.DataFrame:
    """The cells as the user typed them, with the `numeric` columns converted to numbers."""
    typed = cells.typed.copy(deep=False)
    for name in numeric:
        column = cells.as_numbers(name)
        # A column with a note has a unit, which its numbers would lose.
        if column.kind == "number" and not column.note:
            typed[name] = column.values.astype(object).fillna(typed[name].astype(object))
    return typed


def frame_cells(frame: pd.DataFrame, options: ReadOptions) -> Cells:
    """Wrap a DataFrame so that it is read like a file. Empty rows are kept."""
    plain = frame.apply(lambda column: column.astype("str") if column.dtype == object else column)
    names = [str(name).strip() for name in frame.columns]
    table = pa.table([pa.array(column) for _, column in plain.items()], names=names)
    places = {name: place for place, name in enumerate(names)}
    layout = Layout(places, parts={}, body=np.arange(len(frame)), notes=[])
    grid = typed_grid("The table", table)
    return Cells(grid, layout, with_saved_options(Reading(), options), options.decimal)
