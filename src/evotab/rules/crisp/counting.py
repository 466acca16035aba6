"""Counting rules' rows on bitmaps: a few ANDs and two popcounts for every 64 rows."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.extending import intrinsic


class Bitmaps(NamedTuple):
    """A rule has a level for each slot. Level 0 is no condition; each other level is one."""

    rows: np.ndarray
    """(conditions, words) uint64: the rows that meet each. Condition 0 is met by all."""
    offsets: np.ndarray
    """(slots,) a level's condition is its slot's offset plus the level."""
    runs: np.ndarray
    """(runs, 3) slot, first and last condition of a run in which each is tighter than the last."""


@intrinsic
def _popcount(_: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), build


@njit(cache=True, nogil=True)
def _match(bitmaps: Bitmaps, levels: np.ndarray, into: np.ndarray) -> None:
    rows = bitmaps.rows
    for word in range(len(into)):
        into[word] = rows[0, word]
    for slot in range(len(levels)):
        if levels[slot]:
            condition = bitmaps.offsets[slot] + levels[slot]
            for word in range(len(into)):
                into[word] &= rows[condition, word]


@njit(cache=True, nogil=True, inline="always")
def _tally(
    rows: np.ndarray, condition: int, match: np.ndarray, wanted: np.ndarray
) -> tuple[int, int]:
    hits = matched = 0
    for word in range(len(match)):
        both = rows[condition, word] & match[word]
        matched += _popcount(both)
        hits += _popcount(both & wanted[word])
    return hits, matched


@njit(cache=True, nogil=True)
def count(bitmaps: Bitmaps, wanted: np.ndarray, rules: np.ndarray) -> np.ndarray:
    """rules: (rules, slots). Returns (2, rules): the wanted rows that each matches, and all."""
    counts = np.empty((2, len(rules)), np.int64)
    match = np.empty_like(wanted)
    for rule in range(len(rules)):
        _match(bitmaps, rules[rule], match)
        counts[0, rule], counts[1, rule] = _tally(bitmaps.rows, 0, match, wanted)
    return counts


@njit(cache=True, nogil=True, error_model="numpy")
def best_additions(
    bitmaps: Bitmaps, wanted: np.ndarray, stems: np.ndarray, first: np.ndarray, bar: np.ndarray
) -> np.ndarray:
    """Extend each stem (a partial rule) by every condition of its empty slots from `first[stem]`.

    bar[hits] is the confidence to beat with that many hits, and is raised in place. Returns, for
    each number of hits, the stem, slot and level that raised it last, or -1.
    """
    rows, runs = bitmaps.rows, bitmaps.runs
    found = np.full((len(bar), 3), -1, np.int64)
    match = np.empty_like(wanted)
    for stem in range(len(stems)):
        _match(bitmaps, stems[stem], match)
        for run in range(len(runs)):
            slot, loosest, tightest = runs[run, 0], runs[run, 1], runs[run, 2]
            if slot < first[stem] or stems[stem, slot]:
                continue
            if tightest > loosest:
                # None of the run has more hits than its loosest, or fewer misses than its tightest.
                most, _ = _tally(rows, loosest, match, wanted)
                hits, matched = _tally(rows, tightest, match, wanted)
                if not most / (most + matched - hits) > bar[most]:
                    continue
            for condition in range(loosest, tightest + 1):
                hits, matched = _tally(rows, condition, match, wanted)
                if hits and hits / matched > bar[hits]:
                    found[hits, 0], found[hits, 1] = stem, slot
                    found[hits, 2] = condition - bitmaps.offsets[slot]
                    confidence = hits / matched
                    while hits and bar[hits] < confidence:
                        bar[hits] = confidence
                        hits -= 1
    return found
