"""Where the table lies in a grid: its names, its columns and its rows of data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evotab.errors import UserError
from evotab.tables.grid import Grid
from evotab.tables.headers import Head, Header, find_header, is_value, is_word
from evotab.tables.limits import FEWEST_ROWS
from evotab.tables.names import folded, quoted, rows_named

HEAD_ROWS, HEAD_CELLS, TAIL_ROWS = 400, 20_000, 30

_SUMMARY = re.compile(
    r"(grand |sub|overall )?(totals?|sum|means?|averages?|avg|median|std|st\.? ?dev|std\.? dev"
    r"|standard deviation|summe|gesamt|mittelwert|durchschnitt|moyenne|promedio|итого|среднее)"
    r"( values?|\W+(sd|se|sem|std)| ?\(.*\))?\W*"
    r"|(合 ?计|合計|总 ?计|總計|总和|小计|汇总|平均[值数]?|均值|标准偏?差|합계|평균"
    r"|均值 ?\d|主次顺序|因素主次|主次因素|[最较]?[优佳](水平|组合|方案))\W*"
)
# These could also be a name or a category, so they count only in a column of numbers or beside
# one of the above. K1 to K5 and R are the range analysis under an orthogonal design.
_STATISTIC = re.compile(
    r"(min(imum)?|max(imum)?|count|n|s\.?d|se|sem|cv|rsd|range|var(iance)?|k[1-5]|r"
    r"|最[大小]值|极差|方差|中位数)\W*"
)
# These are no category's name, so they count also to the right of a row's numbers.
_TOTAL = re.compile(r"((grand )?total|sum|mean|合 ?计|总 ?计|平均值)\W*")
_REMARK = re.compile(r"[*#†`]|(notes?|source|remarks?|注|备注|来源)\b")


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
    """The columns that a header passes over."""


def find_layout(grid: Grid, header_row: int | None, expected: Sequence[str]) -> Layout:
    if not grid.columns:
        raise UserError(f"{grid.source} is empty.")
    filled = np.array(
        [pc.not_equal(pc.utf8_trim_whitespace(cells), "").to_numpy() for cells in grid.columns]
    )
    body = np.flatnonzero(filled.any(axis=0))
    if grid.names is not None:
        header = Header(0, parts=[[name.strip()] if name.strip() else [] for name in grid.names])
        notes: list[str] = []
    elif not len(body):
        raise UserError(f"{grid.source} is empty.")
    else:
        header, body, notes = _trim(grid, filled, body, header_row, expected)
    if not len(body):
        raise UserError(f"{grid.source} has column names but no rows of data.")
    parts = header.parts or [[] for _ in grid.columns]
    # A name in the upper of two rows may belong to a title over an empty margin.
    named = filled[:, header.rows[-1]] if len(header.rows) == 2 else list(map(bool, parts))
    used = [place for place in range(len(parts)) if named[place] or filled[place, body].any()]
    wanted = [" ".join(parts[place]) or f"x{number}" for number, place in enumerate(used, start=1)]
    names = _numbered(wanted)
    if renamed := [name for name, first in zip(names, wanted, strict=True) if name != first]:
        notes.append(f"Columns with the same name were numbered: {quoted(renamed)}.")
    places = dict(zip(names, used, strict=True))
    joined = {name: parts[place] for name, place in places.items() if len(parts[place]) > 1}
    unnamed = {name for name, place in places.items() if header.rows and not parts[place]}
    return Layout(places, joined, body, notes, unnamed)


def _trim(
    grid: Grid,
    filled: np.ndarray,
    rows: np.ndarray,
    header_row: int | None,
    expected: Sequence[str],
) -> tuple[Header, np.ndarray, list[str]]:
    """Take the header and whatever else is not data from the rows that are not empty."""
    if header_row and header_row - 1 not in rows:
        raise UserError(f"{grid.source}: row {header_row} is empty, so it cannot be the header.")
    count = int(np.clip(HEAD_CELLS // len(grid.columns), 12, HEAD_ROWS))
    first = rows[rows >= (header_row or 1) - 1][:count]
    head = Head(_cells(grid, first), grid.merges, spaced=grid.separator == " ")
    header = find_header(head, header_row, expected)
    body = rows[rows >= header.start]
    titles = rows[rows < (header.rows or [header.start])[0]]
    repeats = _repeated_header(grid, head, header, body)
    lone = body[filled[:, body].sum(axis=0) == 1] if head.width > 1 else body[:0]
    comments = lone[pc.starts_with(grid.columns[0].take(lone), "# ").to_numpy()]
    body = np.setdiff1d(body, np.concatenate([repeats, comments]), assume_unique=True)
    summaries, remarks = _foot(grid, head, body)
    body = body[: len(body) - len(summaries) - len(remarks)]
    asides: dict[str, np.ndarray | list[int]] = {
        "a title": titles,
        "units": [header.units] if header.units else [],
        "a repeat of the header": repeats,
        "a summary of the rows above": summaries,
        "a remark": [*comments, *remarks],
    }
    notes = [
        f"Set aside as {what}: {rows_named(np.sort(positions) + 1)}."
        for what, positions in asides.items()
        if len(positions)
    ]
    if len(header.rows) == 2:
        notes.append(f"The names were joined from {rows_named(np.add(header.rows, 1))}.")
    if not header.rows and header_row is None:
        notes.append(
            "No row holds names, so the columns are x1, x2, … "
            "If one does, give its number as `header` (--header)."
        )
    if grid.lengths is not None and len(body):
        header = _align(grid, grid.lengths, header, body, filled, notes)
    return header, body, notes


def _cells(grid: Grid, positions: np.ndarray) -> dict[int, list[str]]:
    picks = pa.array(positions - positions[0])
    extent = positions[-1] - positions[0] + 1
    columns = [cells.slice(positions[0], extent).take(picks).to_pylist() for cells in grid.columns]
    rows = ([cell.strip() for cell in row] for row in zip(*columns, strict=True))
    return dict(zip(positions.tolist(), rows, strict=True))


def _repeated_header(grid: Grid, head: Head, header: Header, body: np.ndarray) -> np.ndarray:
    """As where two exports were pasted together."""
    if not header.rows:
        return body[:0]
    for place, name in enumerate(head.cells[header.rows[-1]]):
        if name and len(body):
            cells = pc.utf8_trim_whitespace(grid.columns[place].take(body))
            body = body[pc.equal(cells, name).to_numpy()]
    return body


def _foot(grid: Grid, head: Head, body: np.ndarray) -> tuple[list[int], list[int]]:
    """The closing rows that are summaries, and those that are remarks."""
    summaries: list[int] = []
    remarks: list[int] = []
    if len(body) < 2:
        return summaries, remarks
    tail = _cells(grid, body[1:][-TAIL_ROWS:])
    gaps = body[1:][np.diff(body) > 1]
    # In a file with an empty line after every row, a gap sets nothing apart.
    apart = gaps[-1] if 0 < len(gaps) < len(body) / 2 else np.inf
    unsure: list[int] = []
    for position, row in reversed(tail.items()):
        labels = [(place, folded(cell)) for place, cell in enumerate(row) if cell]
        totals = (pair for pair in labels if _TOTAL.fullmatch(pair[1]) and len(body) > FEWEST_ROWS)
        place, label = next(totals, labels[0]) if is_value(labels[0][1]) else labels[0]
        if not is_value(label) and (_SUMMARY.fullmatch(label) or _STATISTIC.fullmatch(label)):
            if pc.sum(pc.equal(grid.columns[place], row[place])).as_py() not in (0, 1):
                break
            unsure.append(position)
            if _SUMMARY.fullmatch(label) or place in head.numeric or summaries:
                summaries, unsure = summaries + unsure, []
        elif not unsure and is_word(label) and _is_remark(head, row, place, position >= apart):
            remarks.append(position)
        else:
            break
    return summaries, remarks


def _is_remark(head: Head, row: list[str], place: int, set_apart: bool) -> bool:
    """place: that of the row's first cell, which is a word."""
    label = folded(row[place])
    if sum(map(bool, row)) == 1:
        # A short name among others is a row whose values are yet to come.
        named = place not in head.numeric and re.fullmatch(r"[\w-]{1,12}", label, re.ASCII)
        return head.width > 1 and (set_apart or head.spaced or not named)
    # Split at its blanks, a remark may have a number among its words.
    wordy = head.values(row) <= len(head.numeric) / 2 if head.spaced else not head.values(row)
    return bool(head.numeric and wordy and (set_apart or _REMARK.match(label)))


def _align(
    grid: Grid,
    lengths: np.ndarray,
    header: Header,
    body: np.ndarray,
    filled: np.ndarray,
    notes: list[str],
) -> Header:
    """Refuse lines whose cells cannot be matched with the names."""
    width = lengths[header.rows].max() if header.rows else int(np.median(lengths[body]))
    spilt = filled[width:, body].any(axis=0)
    if header.rows and spilt.all() and (lengths[body] == width + 1).all():
        # R writes no name over its row names, which it quotes or counts from 1.
        first = grid.columns[0].take(body)
        counted = first.to_pylist() == [str(number + 1) for number in range(len(body))]
        if counted or (pc.count_distinct(first).as_py() == len(body) and is_word(str(first[0]))):
            return replace(header, parts=[[], *header.parts[:-1]])
    short = lengths[body] < max(
        (i + 1 for i, name in enumerate(header.parts) if name), default=width
    )
    spaced = grid.separator == " "
    if len(wrong := body[spilt | (short & spaced)]):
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
