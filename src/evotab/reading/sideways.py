"""Transposed tables, with a row for each variable and a column for each observation."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evotab.errors import UserError
from evotab.names import folded, rows_named
from evotab.reading.footers import column_numbers
from evotab.reading.grid import Grid
from evotab.reading.headers import is_value, is_word
from evotab.reading.limits import FEWEST_ROWS, MOST_COLUMNS, check_size

# The numbers' orders of magnitude are estimated from this many rows and columns.
SAMPLE = 50


def upright(grid: Grid, sideways: bool | None, wanted: Sequence[str]) -> Grid:
    """The grid with a row for each observation. wanted: names that its columns should have."""
    if sideways is False or grid.names is not None or not grid.raw:
        return grid
    counts = grid.filled.sum(axis=0)
    # A lone cell is a title or a footnote.
    rows = np.flatnonzero(counts > 1)
    if not len(rows) or not (sideways or _lies_sideways(grid, rows, wanted)):
        return grid
    check_size(grid.source, len(grid.raw), len(rows))
    if grid.separator == " " and len(short := rows[counts[rows] < np.median(counts[rows])]):
        raise UserError(f"{grid.source}, row {short[0] + 1} lacks cells. Put NA in an empty one.")
    notes = [
        "The table lies sideways, so its columns were read as rows. "
        "If that is wrong, set `sideways: false` (--upright)."
    ]
    if len(lone := np.flatnonzero(counts == 1)):
        notes.append(f"Set aside before it was turned: {rows_named(lone + 1)}.")
    cells = pa.concat_arrays([cells.take(rows) for cells in grid.raw])
    starts = np.arange(len(grid.raw)) * len(rows)
    return replace(
        grid,
        source=f"{grid.source} (turned: row 2 is column B)",
        raw=[cells.take(starts + row) for row in range(len(rows))],
        stored=None if grid.stored is None else grid.stored.iloc[rows].T,
        is_number=None if grid.is_number is None else grid.is_number[:, rows].T,
        merges=[],
        lengths=None,
        notes=[*grid.notes, *notes],
    )


def variables_are_rows(values: np.ndarray, source: str) -> bool:
    """For numbers with no names above them. values: (rows, columns), no higher than wide."""
    if _differ_in_scale(values.T):
        return False
    if _differ_in_scale(values) or len(values) < FEWEST_ROWS <= values.shape[1]:
        return True
    raise UserError(
        f"{source} could have an observation in each row or in each column. Set `sideways` to "
        "false (--upright) for rows, or true (--sideways) for columns."
    )


def _lies_sideways(grid: Grid, rows: np.ndarray, wanted: Sequence[str]) -> bool:
    if len(rows) > MOST_COLUMNS:
        return False
    first, *others = np.flatnonzero(grid.filled[:, rows].any(axis=1)).tolist()
    labels = grid.text(first, rows).to_pylist()
    if not all(map(is_word, filter(None, labels[1:]))) or not any(labels[1:]):
        return False
    top = grid.rows(rows[:FEWEST_ROWS])
    # The top left cell is a name in both orientations.
    if names := set(map(folded, wanted)) - {folded(labels[0])}:
        if any(names & set(map(folded, row[first + 1 :])) for row in top.values()):
            return False
        if names <= set(map(folded, labels)):
            return True
    if len(others) < max(FEWEST_ROWS, len(rows)) or len(set(labels)) < len(labels):
        return False
    # Labels such as S1, S2 and S3 name samples.
    if _are_numbered(labels[1:]):
        return False
    heads = [top[rows[0]][place] for place in others if top[rows[0]][place]]
    values = np.column_stack(
        [column_numbers(grid, place, rows[:SAMPLE]) for place in others[-SAMPLE:]]
    )
    if _are_data(heads):
        return variables_are_rows(values, grid.source)
    return (_count_from_one(heads) or len(rows) <= FEWEST_ROWS) and _differ_in_scale(values[1:])


def _are_numbered(labels: Sequence[str]) -> bool:
    return len(labels) > 1 and len({re.sub(r"\d+", "0", label) for label in labels}) == 1


def _count_from_one(heads: Sequence[str]) -> bool:
    """As 1, 2, 3 or as Run 1, Run 2, Run 3."""
    if not _are_numbered(heads[-FEWEST_ROWS:]):
        return False
    return re.sub(r"\D", "", heads[-1]).lstrip("0") in (str(len(heads)), str(len(heads) - 1))


def _are_data(heads: Sequence[str]) -> bool:
    """Names differ from each other, and those that are numbers, such as years, are in order."""
    if 2 * len(set(heads)) < len(heads):
        return True
    if 2 * sum(map(is_value, heads)) <= len(heads):
        return False
    steps = np.diff([float(head) for head in heads if re.fullmatch(r"-?\d+(\.\d+)?", head)])
    return not ((steps > 0).all() or (steps < 0).all())


def _differ_in_scale(values: np.ndarray) -> bool:
    """Whether orders of magnitude vary mostly between rows, as they do between variables."""
    values = values[:SAMPLE, :SAMPLE]
    sizes = np.ma.log(np.abs(np.ma.masked_invalid(values)))
    within = sizes.var(axis=1, ddof=1).mean()
    return bool(np.ma.filled(2 * within < sizes.var(), False))
