"""Workbooks as grids."""

import datetime as dt
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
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
from evotab.names import Names, quoted
from evotab.reading.grid import Grid, Merge
from evotab.reading.limits import FEWEST_ROWS
from evotab.reading.strays import ods_cells, refuse_strays, xlsx_cells


def read_workbook(path: Path, wanted: str | None) -> Grid:
    try:
        _check_ods(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _choose_sheet(book, wanted, path)
            others = [name for name in book.sheet_names if name != sheet.name]
    except PasswordError:
        raise UserError(f"{path.name} has a password. Save a copy without one.") from None
    except (CalamineError, BadZipFile, ParseError, KeyError, zlib.error) as error:
        raise UserError(
            f"{path.name} cannot be read as a workbook ({error}). Save it again as .xlsx."
        ) from None
    source = f'{path.name} (sheet "{sheet.name}")' if others else path.name
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    columns = list(map(list, zip(*rows, strict=True)))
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
    return replace(grid_of(source, columns), sheet=sheet.name, merges=merges, notes=notes)


def grid_of(source: str, cells: list[list[Any]]) -> Grid:
    """cells: by column, each of its own type, with "" for an empty one."""
    columns = [list(map(_as_shown, column)) for column in cells]
    return Grid(
        source,
        [pa.array(list(map(str, column)), pa.string()) for column in columns],
        stored=pd.DataFrame(dict(enumerate(columns)), dtype=object),
        is_number=np.array([[type(cell) in (int, float) for cell in cells] for cells in columns]),
    )


def _holds(path: Path, member: str) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return member in archive.namelist()


def _check_ods(path: Path) -> None:
    """Check for stray cells first, because opening an .ods file loads all its sheets."""
    if _holds(path, "content.xml"):
        with ZipFile(path) as archive, archive.open("content.xml") as content:
            for name, cells in ods_cells(content):
                refuse_strays(f'{path.name} (sheet "{name}")', cells)


def _load(book: CalamineWorkbook, name: str, path: Path) -> CalamineSheet:
    source = f'{path.name} (sheet "{name}")'
    if _holds(path, "content.xml"):
        # The reader knows no merged cells of OpenDocument, and refuses to be asked for them.
        return book.get_sheet_by_name(name, load_merged_cells=False)
    if _holds(path, "xl/workbook.xml"):
        with ZipFile(path) as archive:
            refuse_strays(source, xlsx_cells(archive, name))
        return book.get_sheet_by_name(name, load_merged_cells=True)
    # An .xls sheet is small enough to be loaded first.
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    if sheet.start:
        rows, left = enumerate(sheet.iter_rows()), sheet.start[1]
        cells = ((y, x) for y, row in rows for x, cell in enumerate(row, left) if cell != "")
        refuse_strays(source, cells)
    return sheet


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, path: Path) -> CalamineSheet:
    """The first visible sheet that looks like data or, failing that, the largest."""
    if wanted:
        return _load(book, Names(book.sheet_names).find(wanted, path.name, "sheet"), path)
    sheets = []
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = _load(book, about.name, path)
            cells = [cell for row in sheet.to_python(nrows=50) for cell in row if cell != ""]
            numbers = sum(not isinstance(cell, str) for cell in cells)
            shorter, longer = sorted((sheet.height, sheet.width))
            if (
                longer > FEWEST_ROWS
                and shorter > 1 + (sheet.height < sheet.width)
                and numbers > len(cells) / 4
            ):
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
