"""A file's raw cells, before the header is found or any value is parsed."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# The first and the last cell of a merged range, each as (row, column) from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]

BATCH_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Grid:
    """Position 0 is row 1 of the file, as a spreadsheet would show it."""

    source: str
    """The file, as messages name it."""
    raw: list[pa.Array]
    """Columns of one length: text, or numbers where the format types a whole column."""
    stored: pd.DataFrame | None = None
    """The same cells with the types that a workbook or Parquet file gives them."""
    is_number: np.ndarray | None = None
    """(columns, rows) the cells that such a file stores as numbers."""
    names: list[str] | None = None
    """Where the format itself names the columns."""
    sheet: str | None = None
    merges: list[Merge] = field(default_factory=list)
    separator: str | None = None
    lengths: np.ndarray | None = None
    """(rows,) how many cells each line of a text file has."""
    encoding_note: str | None = None
    """Set if the encoding was guessed. It is also shown when a column's name is not found."""
    notes: list[str] = field(default_factory=list)

    @cached_property
    def columns(self) -> list[pa.Array]:
        """Trimmed, with null for an empty cell."""
        columns = list(self.raw)
        text = [place for place, cells in enumerate(columns) if cells.type == pa.string()]
        height = len(columns[0])
        # Many columns at once, since on a wide table the calls would cost more than the work.
        step = BATCH_CELLS // (height + 1) + 1
        for batch in (text[start : start + step] for start in range(0, len(text), step)):
            cells = pc.utf8_trim_whitespace(pa.concat_arrays([columns[place] for place in batch]))
            cells = pc.if_else(pc.equal(cells, ""), None, cells)
            for count, place in enumerate(batch):
                columns[place] = cells.slice(count * height, height)
        return columns

    @cached_property
    def filled(self) -> np.ndarray:
        """(columns, rows)"""
        return np.array([cells.is_valid().to_numpy(False) for cells in self.columns])

    def text(self, place: int, positions: np.ndarray | pa.Array) -> pa.Array:
        """One column's trimmed cells in those rows, with "" for an empty one."""
        return self.columns[place].take(positions).cast(pa.string()).fill_null("")

    def block(self, positions: np.ndarray) -> pa.Array:
        """The cells of those rows as `text` gives them, one column after another."""
        rows = pa.record_batch(self.columns, [""] * len(self.columns)).take(positions)
        text = pa.string()
        cells = [cells if cells.type == text else cells.cast(text) for cells in rows.columns]
        return pa.concat_arrays(cells).fill_null("")

    def rows(self, positions: np.ndarray) -> dict[int, list[str]]:
        """The cells of a few rows, by each row's position."""
        cells = self.block(positions).to_pylist()
        return {at: cells[row :: len(positions)] for row, at in enumerate(positions.tolist())}
