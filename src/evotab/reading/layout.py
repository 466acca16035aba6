"""Where the table lies in a grid: its names, its columns and its rows of data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from evotab.errors import UserError
from evotab.names import quoted, rows_named
from evotab.reading.footers import find_footer
from evotab.reading.grid import Grid
from evotab.reading.headers import Header, TopRows, find_header, is_word
from evotab.reading.subtotals import find_subtotals

# The header is looked for in TOP_ROWS rows, or fewer if they hold over TOP_CELLS cells.
TOP_ROWS, TOP_CELLS = 400, 20_000
_NO_UNIT = re.compile(r"[-—–/:=]*|units?|单位", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Layout:
    places: dict[str, int]
    """Each column's position in the grid, by its name."""
    parts: dict[str, list[str]]
    """The pieces of names that were joined from two rows."""
    body: np.ndarray
    """The positions of the rows of data."""
    notes: list[str]
    unnamed: set[str] = field(default_factory=set)
    """The columns that have no name, although the file has a header."""
    units: dict[str, str] = field(default_factory=dict)
    """By name, from a row of units."""


def find_layout(
    grid: Grid, header_row: int | None, expected: Sequence[str], new_rows: bool = False
) -> Layout:
    if not grid.raw or (grid.names is None and not grid.filled.any()):
        raise UserError(f"{grid.source} is empty.")
    filled = grid.filled
    body = np.flatnonzero(filled.any(axis=0))
    if grid.names is not None:
        header = Header(0, parts=[[name.strip()] if name.strip() else [] for name in grid.names])
        notes: list[str] = []
    else:
        header, body, notes = _trim(grid, body, header_row, expected, new_rows)
    if not len(body):
        raise UserError(f"{grid.source} has column names but no rows of data.")
    parts = header.parts or [[] for _ in grid.columns]
    # A name in the upper of two rows may belong to a title over an empty margin.
    named = filled[:, header.rows[-1]] if len(header.rows) == 2 else list(map(bool, parts))
    used = [place for place, name in enumerate(named) if name or filled[place, body].any()]
    wanted = [" ".join(parts[place]) or f"x{number}" for number, place in enumerate(used, start=1)]
    names = _numbered(wanted)
    if renamed := [name for name, first in zip(names, wanted, strict=True) if name != first]:
        notes.append(f"Columns with the same name were numbered: {quoted(renamed)}.")
    places = dict(zip(names, used, strict=True))
    joined = {name: parts[place] for name, place in places.items() if len(parts[place]) > 1}
    unnamed = {name for name, place in places.items() if header.rows and not parts[place]}
    return Layout(places, joined, body, notes, unnamed, _units(grid, header, places))


def _units(grid: Grid, header: Header, places: dict[str, int]) -> dict[str, str]:
    """Without their brackets. A dash or the row's own label is no unit."""
    if header.units is None:
        return {}
    row = grid.rows(np.array([header.units]))[header.units]
    units = {name: re.sub(r"^[(\[](.*)[)\]]$", r"\1", row[place]) for name, place in places.items()}
    return {name: unit for name, unit in units.items() if not _NO_UNIT.fullmatch(unit)}


def _trim(
    grid: Grid, rows: np.ndarray, header_row: int | None, expected: Sequence[str], new_rows: bool
) -> tuple[Header, np.ndarray, list[str]]:
    """Take the header and whatever else is not data from the rows that are not empty."""
    if header_row and header_row - 1 not in rows:
        raise UserError(f"{grid.source}: row {header_row} is empty, so it cannot be the header.")
    count = int(np.clip(TOP_CELLS // len(grid.columns), 12, TOP_ROWS))
    first = rows[rows >= (header_row or 1) - 1][:count]
    top = TopRows(grid.rows(first), grid.merges, spaced=grid.separator == " ")
    header = find_header(top, header_row, expected)
    body = rows[rows >= header.start]
    titles = rows[rows < (header.rows or [header.start])[0]]
    repeats = _repeated_header(grid, top, header, body)
    lone = body[grid.filled.sum(axis=0)[body] == 1] if top.width > 1 else body[:0]
    comments = lone[pc.starts_with(grid.text(0, lone), "# ").to_numpy(False)]
    comments = np.union1d(comments, _margin_notes(grid, header, body))
    body = np.setdiff1d(body, np.concatenate([repeats, comments]), assume_unique=True)
    footer = find_footer(grid, top, body, new_rows)
    body = np.setdiff1d(body, [*footer.summaries, *footer.remarks], assume_unique=True)
    subtotals = find_subtotals(grid, top, body, new_rows)
    body = np.setdiff1d(body, subtotals, assume_unique=True)
    asides: dict[str, np.ndarray | list[int]] = {
        "a title": titles,
        "units": [header.units] if header.units else [],
        "a repeat of the header": repeats,
        "a summary of the rows above": footer.summaries,
        "a total or mean of other rows": subtotals,
        "a remark": [*comments, *footer.remarks],
    }
    notes = [
        f"Set aside as {what}: {rows_named(np.sort(positions) + 1)}."
        for what, positions in asides.items()
        if len(positions)
    ]
    notes += footer.notes
    if len(header.rows) == 2:
        notes.append(f"The names were joined from {rows_named(np.add(header.rows, 1))}.")
    if not header.rows and header_row is None:
        notes.append(
            "No row holds names, so the columns are x1, x2, … "
            "If one does, give its number as `header` (--header)."
        )
    if grid.lengths is not None and len(body):
        header = _align(grid, grid.lengths, header, body, notes)
    return header, body, notes


def _margin_notes(grid: Grid, header: Header, body: np.ndarray) -> np.ndarray:
    """The rows that have cells only in columns with no name and few values."""
    if not header.rows or all(header.parts):
        return body[:0]
    filled = grid.filled[:, body]
    inside = np.array(list(map(bool, header.parts))) | (2 * filled.sum(axis=1) >= len(body))
    return body[~filled[inside].any(axis=0)]


def _repeated_header(grid: Grid, top: TopRows, header: Header, body: np.ndarray) -> np.ndarray:
    """Rows that repeat the header, as when two exports were pasted together."""
    if not header.rows:
        return body[:0]
    for place, name in enumerate(top.cells[header.rows[-1]]):
        if name and len(body):
            body = body[pc.equal(grid.text(place, body), name).to_numpy(False)]
    return body


def _align(
    grid: Grid, lengths: np.ndarray, header: Header, body: np.ndarray, notes: list[str]
) -> Header:
    """Refuse lines whose cells cannot be matched with the names."""
    width = lengths[header.rows].max() if header.rows else int(np.median(lengths[body]))
    overflow = grid.filled[width:, body].any(axis=0)
    if header.rows and overflow.all() and (lengths[body] == width + 1).all():
        # R writes no name over its row names, which it quotes or counts from 1.
        first = grid.text(0, body)
        counted = first.to_pylist() == [str(number + 1) for number in range(len(body))]
        if counted or (pc.count_distinct(first).as_py() == len(body) and is_word(str(first[0]))):
            return replace(header, parts=[[], *header.parts[:-1]])
    short = lengths[body] < max(
        (i + 1 for i, name in enumerate(header.parts) if name), default=width
    )
    spaced = grid.separator == " "
    if len(wrong := body[overflow | (short & spaced)]):
        fix = (
            "Put quotes around a cell or name that holds the separator, and NA in an empty cell."
            if spaced
            else "Quote a cell that holds the separator, or give the names' row as `header` "
            "(--header)."
        )
        raise UserError(
            f"{grid.source}, row {wrong[0] + 1} has {lengths[wrong[0]]} cells where the table has "
            f"{width} columns. {fix}"
        )
    if short.any():
        notes.append(
            f"Cells are missing at the end of {rows_named(body[short] + 1)}: read as blanks."
        )
    return header


def _numbered(names: list[str]) -> list[str]:
    """A second "T" becomes "T (2)"."""
    taken, counts, numbered = set(names), dict.fromkeys(names, 0), []
    for name in names:
        counts[name] += 1
        if counts[name] > 1:
            while f"{name} ({counts[name]})" in taken:
                counts[name] += 1
            name = f"{name} ({counts[name]})"
        numbered.append(name)
    return numbered
