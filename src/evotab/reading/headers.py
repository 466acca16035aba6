"""Finding the column names among a file's first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from statistics import median

import numpy as np

from evotab.names import folded
from evotab.reading.dates import DATE
from evotab.reading.grid import Merge
from evotab.reading.numbers import BLANKS, UNIT

# A number, however badly typed: 1,234.5, <0.5, 0.12(2), 45%.
_NUMBER = r"[<>≤≥~≈(]?\s*[-+−]?[$€£¥]?\s*[.,]?\d[\d\W]*(e[-+]?\d+)?|[-+]?inf(inity)?|#\S+[!?]"
_VALUE = re.compile(f"{_NUMBER}|{DATE}")
_UNIT = re.compile(rf"[(\[].*[)\]]|units?|单位|[-—–/:=]+|{UNIT}", re.IGNORECASE)
# What laboratories write for a measurement that gave no number.
_NO_RESULT = re.compile(r"(?i)n\.? ?d\.?|b\.?d\.?l\.?|<? ?lo[dq]|trace|not \w+ed|未检出|未测")
WORD, BLANK, VALUE = -1, 0, 1


def _kind(cell: str) -> int:
    key = folded(cell)
    if _VALUE.fullmatch(key):
        return VALUE
    return BLANK if key in BLANKS or _is_no_result(cell) else WORD


def _is_no_result(cell: str) -> bool:
    """Nd is neodymium."""
    return cell != "Nd" and bool(_NO_RESULT.fullmatch(cell))


def is_value(cell: str) -> bool:
    return _kind(cell) == VALUE


def is_word(cell: str) -> bool:
    return _kind(cell) == WORD


@dataclass(frozen=True)
class Header:
    start: int
    """The position in the grid from which on rows are data."""
    rows: list[int] = field(default_factory=list)
    """The positions of the rows of names: none, one or two."""
    parts: list[list[str]] = field(default_factory=list)
    """For each column, the pieces of its name."""
    units: int | None = None
    """The position of a row of units."""


@dataclass(frozen=True)
class TopRows:
    """The first rows that are not empty, trimmed, by their position in the grid."""

    cells: dict[int, list[str]]
    merges: Sequence[Merge] = ()
    spaced: bool = False
    """Whether spaces separate the cells, so that a title is split into cells too."""

    @cached_property
    def data(self) -> list[list[str]]:
        """The lower half of the rows, which is assumed to be mostly data."""
        return list(self.cells.values())[len(self.cells) // 2 :]

    @cached_property
    def numeric(self) -> list[int]:
        """The columns of numbers or dates."""
        return np.flatnonzero(self._kinds.sum(axis=0) > 0).tolist()

    @cached_property
    def usual_values(self) -> float:
        """How many numbers or dates a row of data has."""
        return float(np.median(np.sum(self._kinds[:, self.numeric] == VALUE, axis=1)))

    @cached_property
    def _kinds(self) -> np.ndarray:
        """(rows of `data`, columns)"""
        return np.array([list(map(_kind, row)) for row in self.data])

    @cached_property
    def width(self) -> float:
        return median(sum(map(bool, row)) for row in self.data)

    def values(self, row: list[str]) -> int:
        return sum(is_value(row[place]) for place in self.numeric)

    def words(self, row: list[str]) -> int:
        """How many words the row has in numeric columns."""
        return sum(is_word(row[place]) for place in self.numeric)

    def filled(self, position: int) -> set[int]:
        return {place for place, cell in enumerate(self.cells.get(position, ())) if cell}

    def recurring(self, position: int) -> int:
        """How many of a row's words come again below, as a category does and a name does not."""
        row = self.cells[position]
        below = [other for at, other in self.cells.items() if at > position and other != row]
        return sum(
            is_word(cell) and any(other[place] == cell for other in below)
            for place, cell in enumerate(row)
        )


def find_header(top: TopRows, row: int | None = None, expected: Sequence[str] = ()) -> Header:
    """row: the header's number in the file, if the user gave it. expected: names to look for."""
    if row == 0:
        return Header(start=0)
    if row is not None:
        return _header_at(top, row - 1, alone=True)
    wanted = set(map(folded, expected))
    for position, cells in top.cells.items() if wanted else ():
        if wanted <= set(map(folded, cells)):
            return _header_at(top, position)
    full = next(at for at in top.cells if len(top.filled(at)) > top.width / 2)
    if not top.numeric:
        unnamed = top.recurring(full) == len(top.filled(full)) > 1
        return Header(start=full) if unnamed else _header_at(top, full)
    first = next(
        (
            at
            for at, row in top.cells.items()
            if top.values(row) > max(top.usual_values / 2, top.words(row))
        ),
        max(top.cells) + 1,
    )
    for position in reversed([at for at in top.cells if at < first]):
        if _holds_names(top, position):
            return _header_at(top, position)
    if first in top.cells and _numbers_are_names(top, first):
        return _header_at(top, first)
    return Header(start=min(first, full))


def _holds_names(top: TopRows, position: int) -> bool:
    row, above = top.cells[position], top.cells.get(position - 1)
    words = top.words(row)
    if not words or words < top.values(row):
        return False
    if len(top.filled(position) | top.filled(position - 1)) <= top.width / 2:
        return False
    if above and len(top.filled(position - 1)) >= len(top.filled(position)):
        # Under a full row of names, this may be units, or data with a word for a number.
        if _is_units(row):
            return False
        is_data = words == 1 or top.values(row) or top.recurring(position)
        return not (top.words(above) and (is_data or _is_unmeasured(top, row, above)))
    return True


def _is_unmeasured(top: TopRows, row: list[str], above: list[str]) -> bool:
    """A data row with words such as ND: its words repeat, while those of the row above differ."""

    def all_differ(cells: list[str]) -> bool:
        names = {cells[place] for place in top.numeric if not _is_no_result(cells[place])}
        return len(names - {""}) == len(top.numeric)

    labelled = sum(map(is_word, row)) > top.words(row)
    return labelled and all_differ(above) and not all_differ(row)


def _numbers_are_names(top: TopRows, position: int) -> bool:
    """Such as wavelengths or years: next to a word, or sorted while the data rows are not."""

    def ordered(row: list[str]) -> bool:
        numbers = [float(cell) for cell in row if re.fullmatch(r"-?\d+(\.\d+)?", cell)]
        steps = [round(after - before, 9) for before, after in pairwise(numbers)]
        even = len(steps) >= 3 and len(set(steps)) == 1
        return (even or len(steps) >= 8) and (min(steps) > 0 or max(steps) < 0)

    row = top.cells[position]
    return bool(top.words(row)) or (ordered(row) and not ordered(top.data[-1]))


def _is_units(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    return units > len(cells) / 2 and not any(map(is_value, cells))


def _header_at(top: TopRows, position: int, alone: bool = False) -> Header:
    """The header whose last row of names is at `position`. alone: never join the row above."""
    names = top.cells[position]
    below = top.cells.get(position + 1)
    # A size such as M or L looks like a unit too, but it recurs or stands among text.
    has_units = (
        below
        and _is_units(below)
        and not top.recurring(position + 1)
        and any(below[place] for place in top.numeric)
    )
    units = position + 1 if has_units else None
    start = (units or position) + 1
    if not alone and _holds_groups(top, position - 1):
        groups = _fill_groups(top, position - 1)
        pairs = zip(groups, names, top.cells[position - 1], strict=True)
        parts = [_pieces(group, name) if name or own else [] for group, name, own in pairs]
        return Header(start, [position - 1, position], parts, units)
    counts = Counter(names)
    if below and units and (max(counts[name] for name in names if name) > 1 or _gaps(names, below)):
        # Here the units are what tells the columns apart.
        pairs = zip(_fill_groups(top, position), below, names, strict=True)
        parts = [_pieces(name, unit) if unit or own else [] for name, unit, own in pairs]
        return Header(start, [position, units], parts)
    return Header(start, [position], [_pieces(name) for name in names], units)


def _gaps(names: list[str], units: list[str]) -> bool:
    """Whether some unit has no name above it."""
    return any(is_word(unit) and not name for name, unit in zip(names[1:], units[1:], strict=True))


def _pieces(*cells: str) -> list[str]:
    return list(dict.fromkeys(" ".join(cell.split()) for cell in cells if cell))


def _holds_groups(top: TopRows, position: int) -> bool:
    """Whether the row above the names is a part of them, and not a title."""
    groups, named = sorted(top.filled(position)), top.filled(position + 1)
    if not groups or top.spaced or top.cells[position][groups[0]].startswith("#"):
        return False
    if len(groups) == 1 and groups[0] <= min(named):
        return False
    names = [name for name in top.cells[position + 1] if name]
    if len(set(names)) < len(names) or not named.issuperset(groups):
        return True
    if top.cells[position][groups[0]].endswith((":", "：")):
        return False
    merged = any(first == position for (first, _), _ in top.merges)
    # Cells side by side at the left edge are more likely a label and its value.
    at_left = groups == sorted(named)[: len(groups)]
    return merged or not at_left or len(groups) == len(named) > 2


def _fill_groups(top: TopRows, position: int) -> list[str]:
    """Each group's name over all its columns: those merged with it, or up to the next name."""
    row = top.cells[position]
    spans = [(left, right) for (first, left), (_, right) in top.merges if first == position]
    if not any(left < right for left, right in spans):
        sources = accumulate((place if cell else 0 for place, cell in enumerate(row)), max)
        return [row[place] for place in sources]
    owner = {place: left for left, right in spans for place in range(left, right + 1)}
    return [row[owner.get(place, place)] for place in range(len(row))]
