"""Reading a table as people save it."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evotab.reading.cells import Cells, read_cells
from evotab.reading.dates import iso_dates
from evotab.reading.settings import Reading


def read_table(path: Path | str, sheet: str | None = None, **settings: Any) -> pd.DataFrame:
    """The table in a text file, a workbook or a Parquet file, as the workflow reads it.

    Columns hold numbers or text, with NaN for blanks. Dates become text such as 2024-01-31.
    The keywords are the fields of `Reading`, such as `decimal=","` or `text=["batch"]`.
    A bad cell in a column of numbers raises `UserError`, which is a `ValueError`.
    Rows that were set aside and a guessed encoding are logged as warnings by the logger `evotab`.
    """
    cells = read_cells(path, Reading.from_arguments({"sheet": sheet, **settings}, "read_table"))
    for note in cells.notes:
        logging.getLogger("evotab").warning(note)
    return pd.DataFrame({name: _plain(cells, name) for name in cells.names})


def _plain(cells: Cells, name: str) -> pd.Series | np.ndarray:
    column = cells.column(name)
    if column.kind == "text":
        return column.values.astype("str")
    if column.kind == "date":
        # Dates that cannot be read for certain stay as they were typed.
        if column.problem:
            return cells.as_labels(name).values.astype("str")
        return iso_dates(column.array)
    values = column.checked().array
    whole = (np.floor(values) == values).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if whole else values
