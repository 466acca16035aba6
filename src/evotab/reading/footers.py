"""The totals, statistics and remarks that stand under a table's last row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from evotab.names import folded
from evotab.reading.grid import Grid
from evotab.reading.headers import TopRows, is_value, is_word
from evotab.reading.limits import FEWEST_ROWS
from evotab.reading.numbers import bare_numbers, parse_numbers

TAIL_ROWS = 30

SUMMARY_WORDS = (
    r"(?:sub-?)?totals?|sum|means?|averages?|avg|(?:zwischen)?summe|gesamt|mittelwert|durchschnitt"
    r"|moyenne|promedio|итого|среднее|合 ?计|合計|总 ?计|總計|总和|小计|小計|汇总|平均[值数]?|均值"
    r"|합계|소계|평균"
)
_SUMMARY = re.compile(
    rf"(grand |overall )?({SUMMARY_WORDS}|median|st\.? ?dev|std\.? dev|standard deviation"
    r"|标准偏?差|均值 ?\d|主次顺序|因素主次|主次因素|[最较]?[优佳](水平|组合|方案))"
    r"( values?|\W+(sd|se|sem|std)| ?\(.*\))?\W*"
)
# These could also be a name or a category, so they count only in a column of numbers or beside
# one of the above. K1 to K5 and R are the range analysis under an orthogonal design.
_STATISTIC = re.compile(
    r"(min(imum)?|max(imum)?|count|n|s\.?d|std|se|sem|cv|rsd|range|var(iance)?|k[1-5]|r"
    r"|最[大小]值|极差|方差|中位数)\W*"
)
# No category has such a name, so these also count to the right of a row's numbers.
_TOTAL = re.compile(r"((grand )?total|sum|mean|合 ?计|总 ?计|平均值)\W*")
# These are also a grade between poor and good, so alone they count only if the numbers agree.
_GRADE = re.compile(r"average|moyenne|durchschnitt|promedio|среднее")
_REMARK = re.compile(r"[*#†`]|(notes?|source|remarks?|注|备注|来源)\b")


@dataclass(frozen=True)
class Footer:
    """Positions in the grid, the lowest row first."""

    summaries: list[int] = field(default_factory=list)
    remarks: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_footer(grid: Grid, top: TopRows, body: np.ndarray, new_rows: bool) -> Footer:
    """body: the positions of the rows under the header that are not empty."""
    footer = Footer()
    gaps = body[1:][np.diff(body) > 1]
    # In a file with an empty line after every row, a gap does not mark a footer.
    apart = gaps[-1] if 0 < len(gaps) < len(body) / 2 else np.inf
    unsure: list[int] = []
    for position, row in _upwards(grid, body[1:][-TAIL_ROWS:]):
        above = body[body < position]
        place, label = _label(row, anywhere=len(body) > FEWEST_ROWS)
        if names_a_summary(label):
            if pc.sum(pc.equal(grid.columns[place], row[place])).as_py() > 1:
                break
            plainly = place in top.numeric or bool(footer.summaries)
            higher = _label(grid.rows(above[-1:])[above[-1]], anywhere=False)[1]
            alone = not (plainly or unsure or position >= apart or names_a_summary(higher))
            if alone and _GRADE.fullmatch(label) and not _is_average(grid, top, above, position):
                footer.notes.append(
                    f'Row {position + 1} was kept as data: it is labelled "{row[place]}", '
                    "but its numbers are not the means of the rows above."
                )
                break
            unsure.append(position)
            is_summary = plainly or bool(_SUMMARY.fullmatch(label))
        elif not unsure and _is_remark(top, row, place, position >= apart):
            footer.remarks.append(position)
            continue
        elif not (sums := _sums_in(grid, top, above, position)):
            break
        # Small counts add up to the last one by chance, though hardly in two columns at once.
        elif is_summary := sums > 1 or sum(map(bool, row)) < top.width:
            unsure.append(position)
        else:
            footer.notes.append(
                f"Row {position + 1} was kept as data, though it holds the sum of a column. "
                'If it is a total, label it "Total".'
            )
            break
        if is_summary:
            footer.summaries.extend(unsure)
            unsure.clear()
    few = len(body) - len(footer.summaries) < FEWEST_ROWS - 1
    # `find_subtotals` still removes these rows if they hold the others' sums or means.
    if (new_rows and few) or ((new_rows or few) and _could_be_cases(grid, top, footer.summaries)):
        footer.summaries.clear()
    return footer


def _could_be_cases(grid: Grid, top: TopRows, positions: list[int]) -> bool:
    """Full rows named Min, Mean or Max may be rows to predict, so their labels prove nothing."""
    for row in grid.rows(np.array(positions, dtype=int)).values():
        label = _label(row, anywhere=False)[1]
        if top.values(row) < len(top.numeric) or not names_a_summary(label) or "total" in label:
            return False
    return True


def names_a_summary(label: str) -> bool:
    return not is_value(label) and bool(_SUMMARY.fullmatch(label) or _STATISTIC.fullmatch(label))


def _upwards(grid: Grid, positions: np.ndarray) -> Iterator[tuple[int, list[str]]]:
    """The last row comes alone, since in most tables it is data and ends the search."""
    for part in (positions[-1:], positions[:-1]):
        yield from reversed(grid.rows(part).items())


def _label(row: list[str], anywhere: bool) -> tuple[int, str]:
    """The place and text of a row's first cell or, if that is a number, of a word like Total."""
    labels = [(place, folded(cell)) for place, cell in enumerate(row) if cell]
    if anywhere and is_value(labels[0][1]):
        return next((pair for pair in labels if _TOTAL.fullmatch(pair[1])), labels[0])
    return labels[0]


def _is_remark(top: TopRows, row: list[str], place: int, set_apart: bool) -> bool:
    """place: that of the row's first cell."""
    label, lone = folded(row[place]), sum(map(bool, row)) == 1
    if not is_word(label):
        return lone and set_apart and top.width > 2
    if lone:
        # A short name among others is a row whose values are yet to come.
        named = place not in top.numeric and re.fullmatch(r"[\w-]{1,12}", label, re.ASCII)
        return top.width > 1 and (set_apart or top.spaced or not named)
    # Split at its blanks, a remark may have a number among its words.
    wordy = top.values(row) <= len(top.numeric) / 2 if top.spaced else not top.values(row)
    return bool(top.numeric and wordy and (set_apart or _REMARK.match(label)))


def _is_average(grid: Grid, top: TopRows, above: np.ndarray, position: int) -> bool:
    """Half of the numbers are enough, since some may be sums or weighted means."""
    agree = [
        equals_rounded(cell, values.mean()) or equals_rounded(cell, values.sum())
        for values, cell in _with_above(grid, top, above, position)
    ]
    return bool(np.sum(agree) >= len(agree) / 2)


def _sums_in(grid: Grid, top: TopRows, above: np.ndarray, position: int) -> int:
    """If each number is its column's sum or mean: how many are sums that exceed all their terms.

    Means alone prove nothing: the centre point of a designed experiment has them too.
    """
    if len(above) < FEWEST_ROWS - 1 or top.width < 2:
        return 0
    sums = 0
    for values, cell in _with_above(grid, top, above, position):
        if equals_rounded(cell, values.sum()):
            sums += bool(abs(cell) > 2 * np.abs(values).max())
        elif not equals_rounded(cell, values.mean()):
            return 0
    return sums


def _with_above(
    grid: Grid, top: TopRows, above: np.ndarray, position: int
) -> Iterator[tuple[np.ndarray, float]]:
    """For each number of a row: the numbers above it, and itself."""
    for place in top.numeric:
        if grid.filled[place, position]:
            values = column_numbers(grid, place, np.append(above, position))
            known = values[~np.isnan(values)]
            if len(known) > 1 and not np.isnan(values[-1]):
                yield known[:-1], known[-1]


def column_numbers(grid: Grid, place: int, positions: np.ndarray) -> np.ndarray:
    """(rows,) NaN for a cell that is no number."""
    values = bare_numbers(grid.columns[place].take(positions), ".")
    if values is None:
        mark = "," if grid.separator == ";" else "."
        return parse_numbers(grid.text(place, positions), mark).values
    return values


def equals_rounded(cell: np.ndarray | float, exact: np.ndarray | float) -> np.ndarray:
    """Whether a cell equals `exact`, allowing for the rounding of the cell or of its terms."""
    error = np.abs(cell - exact)
    # A cell that is rounded to n decimals is off by at most half of the last one.
    scale = 10.0 ** np.floor(np.log10(0.501 / np.maximum(error, 1e-7)))
    rounded = (scale >= 1) & (np.round(cell * scale) / scale == cell)
    return rounded | (error <= 1e-3 * np.abs(exact))
