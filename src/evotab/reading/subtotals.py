"""Rows of totals and means inside a table, detected by checking their numbers."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evotab.names import folded
from evotab.reading.footers import SUMMARY_WORDS, column_numbers, equals_rounded, names_a_summary
from evotab.reading.grid import Grid
from evotab.reading.headers import TopRows
from evotab.reading.limits import FEWEST_ROWS
from evotab.reading.numbers import where

# This many columns of each kind are checked. Longer tables are checked only at labelled rows.
MOST_COLUMNS, MOST_UNLABELLED_ROWS = 20, 2_000
_NO_CATEGORY = ["subtotal", "sub-total", "zwischensumme", "小计", "小計", "소계"]
_LABEL = rf"(?i)(^|[^a-z])({SUMMARY_WORDS})($|[^a-z])"


def find_subtotals(grid: Grid, top: TopRows, body: np.ndarray, new_rows: bool) -> np.ndarray:
    """body: the positions of the rows between the header and the footer. Returns some of them."""
    labels, statistics = _labels(grid, top, body)
    labelled = pd.notna(labels)
    if not top.numeric or (not labelled.any() and len(body) > MOST_UNLABELLED_ROWS):
        return body[:0]
    values = np.column_stack([column_numbers(grid, p, body) for p in top.numeric[-MOST_COLUMNS:]])
    if not labelled.any():
        return body[_unlabelled_sums(values)]
    aside = labelled | statistics
    # Among a few new rows, the mean of the others is a case that someone wants predicted.
    agrees = _aggregates(values, aside, fewest_for_mean=FEWEST_ROWS - 1 if new_rows else 3)
    # A category such as "Average" agrees by chance now and then, so a label's rows vote.
    found = (pd.Series(agrees).groupby(labels).transform("mean") > 0.5).to_numpy()
    found = found | np.isin(labels, _NO_CATEGORY)
    # Rows such as SD and Max are removed with the mean next to them.
    runs = np.cumsum(~aside)
    return body[aside & np.isin(runs, runs[found])]


def _labels(grid: Grid, top: TopRows, body: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(rows,) a row's word such as "total", if it has one, and whether it is labelled like SD."""
    labels, statistics = np.full(len(body), None), np.zeros(len(body), dtype=bool)
    numeric = set(top.numeric[1:])
    for place in [p for p in range(len(grid.columns)) if p not in numeric][:MOST_COLUMNS]:
        cells = grid.text(place, body)
        spellings = cells.unique()
        if len(found := spellings.filter(where(spellings, _LABEL))):
            places = pc.index_in(cells, found).fill_null(-1).to_numpy()
            labelled = places >= 0
            words = found.to_pandas().str.lower().str.extract(_LABEL)[1].to_numpy()
            labels[labelled] = words[places[labelled]]
            statistics |= _statistics(cells, labelled)
    return labels, statistics


def _statistics(cells: pa.Array, labelled: np.ndarray) -> np.ndarray:
    """(rows,) those such as SD. A site called N or SE repeats, or comes before any mean."""
    parts = cells, cells[1:].filter(pc.equal(cells[1:], cells[:-1])), cells[: labelled.argmax()]
    spellings, repeated, earlier = (set(part.unique().to_pylist()) for part in parts)
    names = [
        name
        for name in spellings - repeated
        if names_a_summary(folded(name)) and (len(name) > 2 or name not in earlier)
    ]
    return pc.is_in(cells, pa.array(names, pa.string())).to_numpy(False)


def _aggregates(values: np.ndarray, aside: np.ndarray, fewest_for_mean: int) -> np.ndarray:
    """(rows,) which of `aside` are the sum or mean of the block above, below, or all other rows.

    values: (rows, columns) with NaN for a blank.
    """
    terms = np.where(aside[:, None], np.nan, values)
    totals, counts = (
        np.pad(part.cumsum(axis=0), ((1, 0), (0, 0)))
        for part in (np.nan_to_num(terms), ~np.isnan(terms))
    )
    rows, end = np.flatnonzero(aside), len(values)
    runs = np.cumsum(~aside)[rows]
    before = np.append(0, rows)[np.searchsorted(runs, runs, "left")]
    after = np.append(rows, end)[np.searchsorted(runs, runs, "right")]
    cells, blank = values[rows], np.isnan(values[rows])
    agrees = np.zeros(end, dtype=bool)
    for start, stop in ((before, rows), (rows, after), (0, end)):
        total, count = totals[stop] - totals[start], counts[stop] - counts[start]
        sums = equals_rounded(cells, total) & (count > 1) & (total != 0)
        means = equals_rounded(cells, total / np.maximum(count, 1)) & (count >= fewest_for_mean)
        # The centre point of a design has the means of its inputs, though not of its target.
        agree = (sums | means | blank).all(axis=1) | (2 * sums.sum(axis=1) >= (~blank).sum(axis=1))
        agrees[rows] |= agree & ~blank.all(axis=1)
    return agrees


def _unlabelled_sums(values: np.ndarray) -> list[int]:
    """The rows of sums, if the whole table consists of blocks that each end in their sum."""
    found: list[int] = []
    start = 0
    while True:
        # Each row against the three or more before it.
        cells, totals = values[start + 3 :], np.nancumsum(values[start:-1], axis=0)[2:]
        sums = equals_rounded(cells, totals)
        closes = (sums | np.isnan(cells)).all(axis=1) & (sums & (totals != 0)).any(axis=1)
        if not closes.any():
            break
        found.append(start + 3 + int(closes.argmax()))
        start = found[-1] + 1
    if (
        start == len(values) - 1
        and equals_rounded(values[-1], np.nansum(values[found], axis=0)).any()
    ):
        found.append(start)
    return found if len(found) > 1 and found[-1] == len(values) - 1 else []
