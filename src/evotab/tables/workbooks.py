"""Workbooks and Parquet files as grids."""

import datetime as dt
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.api.types import is_numeric_dtype
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from evotab.errors import UserError
from evotab.tables.grid import Grid, Merge
from evotab.tables.limits import FEWEST_ROWS, check_size
from evotab.tables.names import Names, quoted


def read_workbook(path: Path, wanted: str | None) -> Grid:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _choose_sheet(book, wanted, path)
            others = [name for name in book.sheet_names if name != sheet.name]
    except PasswordError:
        raise UserError(f"{path.name} has a password. Save a copy without one.") from None
    except CalamineError as error:
        raise UserError(
            f"{path.name} cannot be read as a workbook ({error}). Save it again as .xlsx."
        ) from None
    source = f'{path.name} (sheet "{sheet.name}")' if others else path.name
    check_size(source, sheet.total_height + 1, sheet.total_width + 1)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    columns = [[_as_shown(cell) for cell in column] for column in zip(*rows, strict=True)]
    merges = _merges(sheet)
    for (top, left), (bottom, right) in merges:
        if left == right < len(columns):
            # A value merged down several rows belongs to each of them.
            for row in range(top + 1, min(bottom + 1, len(rows))):
                columns[left][row] = columns[left][top]
    notes = []
    if others and not wanted:
        notes.append(
            f'Sheet "{sheet.name}" was read, not {quoted(others)}. `sheet` (--sheet) picks another.'
        )
    return Grid(
        source,
        [pa.array(list(map(str, column)), pa.string()) for column in columns],
        stored=pd.DataFrame(dict(enumerate(columns)), dtype=object),
        is_number=np.array([[type(cell) in (int, float) for cell in cells] for cells in columns]),
        sheet=sheet.name,
        merges=merges,
        notes=notes,
    )


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, path: Path) -> CalamineSheet:
    """The first visible sheet that looks like data or, failing that, the largest."""
    if wanted:
        name = Names(book.sheet_names).find(wanted, path.name, "sheet")
        return book.get_sheet_by_name(name, load_merged_cells=True)
    sheets = []
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
            cells = [cell for row in sheet.to_python(nrows=50) for cell in row if cell != ""]
            numbers = sum(not isinstance(cell, str) for cell in cells)
            if sheet.height > FEWEST_ROWS and sheet.width > 1 and numbers > len(cells) / 4:
                return sheet
            sheets.append(sheet)
    if not sheets:
        raise UserError(f"{path.name} has no visible sheet of cells. Name a `sheet` (--sheet).")
    return max(sheets, key=lambda sheet: sheet.height * sheet.width)


def _merges(sheet: CalamineSheet) -> list[Merge]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


def _as_shown(cell: Any) -> Any:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, dt.datetime) and cell.time() == dt.time():
        return cell.date()
    return cell


def read_parquet(path: Path) -> Grid:
    try:
        with path.open("rb") as handle, pq.ParquetFile(handle) as file:
            check_size(path.name, file.metadata.num_rows, len(file.schema_arrow))
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"{path.name} cannot be read as Parquet ({error}). Save it again."
        ) from None
    # pandas stores an unnamed index under such a name.
    table = table.select(
        [i for i, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    )
    return typed_grid(path.name, table)


def typed_grid(source: str, table: pa.Table) -> Grid:
    stored = {place: pd.arrays.ArrowExtensionArray(cells) for place, cells in enumerate(table)}
    numeric = [is_numeric_dtype(cells) and cells.dtype.kind != "b" for cells in stored.values()]
    return Grid(
        source,
        [_as_text_or_numbers(cells.combine_chunks()) for cells in table],
        stored=pd.DataFrame(stored),
        is_number=np.broadcast_to(np.array(numeric)[:, None], (len(numeric), len(table))),
        names=table.column_names,
    )


def _as_text_or_numbers(cells: pa.Array) -> pa.Array:
    """A shorter float goes through text, so that its 0.1 does not become 0.10000000149."""
    kinds = pa.types
    if kinds.is_float64(cells.type) or kinds.is_integer(cells.type):
        return cells
    if kinds.is_nested(cells.type) or kinds.is_binary(cells.type) or kinds.is_boolean(cells.type):
        shown = [None if cell is None else str(cell) for cell in cells.to_pylist()]
        return pa.array(shown, pa.string())
    return cells.cast(pa.string())
