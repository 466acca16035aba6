"""Writing a table that opens in a spreadsheet as it was meant."""

from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from evotab.errors import UserError
from evotab.files import replacing

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
SHEET_ROWS, SHEET_COLUMNS = 1_048_575, 16_384
# Text that a spreadsheet would compute. A signed number or a lone dash is harmless.
FORMULA = r"^[=@].|^[+-].*[(!|]"


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    """Write CSV, tab-separated text or Excel by the path's ending, whole or not at all."""
    path = Path(path)
    ending = path.suffix.lower()
    if ending == ".xlsx":
        _write_workbook(frame, path)
    elif ending in SEPARATORS:
        _write_text(frame, path, SEPARATORS[ending])
    else:
        raise UserError(f"Cannot write {path}: end its name in .csv, .tsv or .xlsx.")


def _write_text(frame: pd.DataFrame, path: Path, separator: str) -> None:
    safe = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if not is_numeric_dtype(dtype):
            safe.isetitem(place, _as_plain_text(frame.iloc[:, place]))
    header = _as_plain_text(pd.Series(frame.columns)).tolist()
    with replacing(path) as draft:
        # Without the byte-order mark, Excel reads the file in the computer's own code page.
        safe.to_csv(
            draft,
            sep=separator,
            header=header,
            index=False,
            encoding="utf-8-sig",
            lineterminator="\n",
        )


def _as_plain_text(column: pd.Series) -> pd.Series:
    """A leading apostrophe is the one way in which CSV can say that a cell is no formula."""
    text = column.astype("str")
    return text.mask(text.str.contains(FORMULA), "'" + text)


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
        frame.to_excel(writer, sheet_name="Sheet1", index=False, freeze_panes=(1, 0))
