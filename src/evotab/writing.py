"""Writing a table so that a spreadsheet shows its values unchanged."""

import csv
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from evotab.errors import UserError
from evotab.files import replacing

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t", ".xlsx": None}
SHEET_ROWS, SHEET_COLUMNS = 1_048_575, 16_384
BATCH_CELLS = 1_000_000
# Text that a spreadsheet would compute. A signed number or a lone dash is harmless.
FORMULA = r"^[=@].|^[+-].*[(!|]"


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    """Write CSV, tab-separated text or Excel by the path's suffix. The write is atomic."""
    path = Path(path)
    if separator := SEPARATORS[checked_ending(path)]:
        _write_text(frame, path, separator)
    else:
        _write_workbook(frame, path)


def checked_ending(path: Path) -> str:
    if (ending := path.suffix.lower()) not in SEPARATORS:
        raise UserError(f"Cannot write {path}: end its name in .csv, .tsv or .xlsx.")
    return ending


def _write_text(frame: pd.DataFrame, path: Path, separator: str) -> None:
    step = max(BATCH_CELLS // max(frame.shape[1], 1), 1)
    # Without the byte-order mark, Excel reads the file in the computer's own code page.
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator="\n")
        writer.writerow(_as_plain_text(frame.columns.to_numpy(dtype=object, copy=True)))
        for start in range(0, len(frame), step):
            writer.writerows(_plain_rows(frame.iloc[start : start + step]))


def _plain_rows(frame: pd.DataFrame) -> list[list[object]]:
    """All text is searched at once, since one search per column takes seconds on a wide table."""
    cells = frame.to_numpy(dtype=object, copy=True)
    text = np.array([not is_numeric_dtype(dtype) for dtype in frame.dtypes], dtype=bool)
    cells[:, text] = _as_plain_text(cells[:, text].ravel()).reshape(len(frame), -1)
    cells[pd.isna(cells)] = None
    return cells.tolist()


def _as_plain_text(cells: np.ndarray) -> np.ndarray:
    """A leading apostrophe is the only way to mark a CSV cell as text and not a formula."""
    for place in np.flatnonzero(pd.Series(cells, dtype="str").str.contains(FORMULA)):
        cells[place] = f"'{cells[place]}"
    return cells


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    if len(frame) > SHEET_ROWS or frame.shape[1] > SHEET_COLUMNS:
        raise UserError(
            f"Cannot write {path}: the table is too large for Excel. Write a .csv file."
        )
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        pd.ExcelWriter(file, engine="xlsxwriter") as writer,
    ):
        sheet = writer.book.add_worksheet("Sheet1")
        # Left alone, the writer makes formulas and links of text that looks like them.
        sheet.add_write_handler(
            str,
            lambda sheet, row, column, text, *style: (
                sheet.write_string(row, column, text) if text else 0
            ),
        )
        storable = frame.copy(deep=False)
        for place, (_, column) in enumerate(frame.items()):
            if _beyond_excel(column):
                storable.isetitem(place, column.astype("str"))
        storable.to_excel(writer, sheet_name="Sheet1", index=False, freeze_panes=(1, 0))


def _beyond_excel(column: pd.Series) -> bool:
    """Excel knows no time zones and no dates before 1900, and keeps 15 digits of a number."""
    if column.dtype.kind == "M":
        zone = getattr(getattr(column.dtype, "pyarrow_dtype", column.dtype), "tz", None)
        return zone is not None or bool((column.dt.year < 1900).any())
    exact = column.dtype.kind in "iu" or column.dtype.type is Decimal
    return exact and bool((column.astype(float).abs() >= 1e15).any())
