"""A file's cells before anything is made of them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

# The first and the last cell of a merged range, each as (row, column) from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]


@dataclass(frozen=True, eq=False)
class Grid:
    """Position 0 is row 1 of the file, as a spreadsheet would show it."""

    source: str
    """The file, as messages name it."""
    columns: list[pa.ChunkedArray]
    """Text without nulls, all of one length."""
    stored: pd.DataFrame | None = None
    """The same cells with the types that a workbook or Parquet file gives them."""
    names: list[str] | None = None
    """Where the format itself names the columns."""
    sheet: str | None = None
    merges: list[Merge] = field(default_factory=list)
    separator: str | None = None
    lengths: np.ndarray | None = None
    """(rows,) how many cells each line of a text file has."""
    notes: list[str] = field(default_factory=list)
