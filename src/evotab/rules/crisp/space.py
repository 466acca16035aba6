"""The search space of crisp rules, and their objectives on a sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evotab.rules.conditions import Blank, Crisp, Limit, OneOf
from evotab.rules.crisp.counting import Bitmaps, best_additions, count
from evotab.rules.sample import Sample, category_sets, commonest
from evotab.rules.settings import BitStringSettings, CrispSettings
from evotab.rules.thresholds import limits

# Local search can skip this many neighbouring limits by a bound from the first and last.
RUN_LENGTH = 16


@dataclass(frozen=True)
class Slot:
    """Conditions on one input, of which a rule holds at most one. Level i + 1 is the i-th."""

    column: str
    lower: np.ndarray
    upper: np.ndarray
    """Thresholds. Only a one-sided search puts both kinds in one slot."""
    others: Sequence[OneOf | Blank] = ()

    def __len__(self) -> int:
        return len(self.lower) + len(self.upper) + len(self.others)

    def condition(self, level: int) -> Crisp:
        if self.others:
            return self.others[level - 1]
        if level <= len(self.lower):
            return Limit(self.column, float(self.lower[level - 1]), lower=True)
        return Limit(self.column, float(self.upper[level - 1 - len(self.lower)]), lower=False)

    def masks(self, sample: Sample) -> np.ndarray:
        """(conditions, rows)"""
        if self.others:
            return np.array([other.membership(sample.columns) for other in self.others])
        values = sample.columns[self.column]
        return np.concatenate([values >= self.lower[:, None], values <= self.upper[:, None]])

    def runs(self) -> Iterator[tuple[int, int]]:
        """The first and last level of each run of ever tighter conditions."""
        done = 0
        for size in (len(self.lower), len(self.upper), *[1] * len(self.others)):
            for start in range(0, size, RUN_LENGTH):
                yield done + start + 1, done + min(start + RUN_LENGTH, size)
            done += size


@dataclass(frozen=True)
class Space:
    slots: list[Slot]
    bitmaps: Bitmaps
    cap: int
    """The most conditions in a rule."""

    @cached_property
    def sizes(self) -> np.ndarray:
        """(slots,) the highest level of each."""
        return np.array([len(slot) for slot in self.slots], dtype=np.int64)

    def conditions(self, levels: Sequence[int]) -> tuple[Crisp, ...]:
        return tuple(
            self.slots[slot].condition(level) for slot, level in enumerate(levels) if level
        )


@dataclass(frozen=True)
class MiningProblem:
    """A space and the rows to describe. Rules are (rules, slots) int64 levels."""

    space: Space
    wanted: np.ndarray
    """(words,) a bitmap."""
    in_class: int

    def counts(self, rules: np.ndarray) -> np.ndarray:
        """(2, rules): hits, and rows matched."""
        return count(self.space.bitmaps, self.wanted, np.ascontiguousarray(rules, dtype=np.int64))

    def objectives(self, rules: np.ndarray) -> np.ndarray:
        """(rules, 2): confidence and coverage, negated so as to be minimised."""
        hits, matched = self.counts(rules)
        return -np.column_stack([hits / np.maximum(matched, 1), hits / self.in_class])

    def improvements(self, front: np.ndarray, stems: np.ndarray, first: np.ndarray) -> np.ndarray:
        """The best rules that add one condition to a stem, and that no rule of the front equals."""
        hits, matched = self.counts(front)
        bar = np.zeros(self.in_class + 1)
        np.maximum.at(bar, hits, hits / np.maximum(matched, 1))
        bar = np.maximum.accumulate(bar[::-1])[::-1].copy()
        found = best_additions(self.space.bitmaps, self.wanted, stems, first, bar)
        stem, slot, level = found[found[:, 0] >= 0].T
        rules = stems[stem]
        rules[np.arange(len(rules)), slot] = level
        return rules

    def simplified(self, rules: np.ndarray) -> np.ndarray:
        """Drop each redundant condition: one whose removal changes no matched row."""
        rules, matched = rules.copy(), self.counts(rules)[1]
        for slot in np.flatnonzero(rules.any(axis=0)):
            using = np.flatnonzero(rules[:, slot])
            shorter = rules[using]
            shorter[:, slot] = 0
            rules[using[self.counts(shorter)[1] == matched[using]], slot] = 0
        return rules


def packed(masks: np.ndarray) -> np.ndarray:
    """(masks, rows) booleans as (masks, words) bitmaps."""
    words = np.zeros((len(masks), -(-masks.shape[1] // 64)), dtype=np.uint64)
    words.view(np.uint8)[:, : -(-masks.shape[1] // 8)] = np.packbits(masks, axis=1)
    return words


def make_space(sample: Sample, settings: CrispSettings) -> Space:
    slots = [slot for name in sample.columns for slot in _slots(name, sample, settings) if slot]
    offsets = np.cumsum([0, *map(len, slots)], dtype=np.int64)[:-1]
    every_row = packed(np.ones((1, len(sample.rows)), dtype=bool))
    runs = [
        (place, offset + first, offset + last)
        for place, (slot, offset) in enumerate(zip(slots, offsets.tolist(), strict=True))
        for first, last in slot.runs()
    ]
    bitmaps = Bitmaps(
        np.concatenate([every_row, *(packed(slot.masks(sample)) for slot in slots)]),
        offsets,
        np.array(runs, dtype=np.int64).reshape(-1, 3),
    )
    return Space(slots, bitmaps, min(settings.max_conditions or len(slots), len(slots)))


def _slots(name: str, sample: Sample, settings: CrispSettings) -> Iterator[Slot]:
    column, none = sample.columns[name], np.empty(0)
    if isinstance(column, np.ndarray):
        lower, upper = limits(column, settings.cuts)
        if settings.one_sided:
            yield Slot(name, lower, upper)
        else:
            yield from (Slot(name, lower, none), Slot(name, none, upper))
    elif isinstance(settings, BitStringSettings):
        yield Slot(name, none, none, _subsets(name, column, settings.categories))
    else:
        yield Slot(
            name, none, none, category_sets(name, column, sample.labels, settings.categories)
        )
    if 0 < Blank(name).membership(sample.columns).mean() < 1:
        yield Slot(name, none, none, [Blank(name), Blank(name, negated=True)])


def _subsets(name: str, text: pd.Categorical, most: int) -> list[OneOf]:
    """The subsets by level. Each bit of a level excludes one category; the last, all the rest."""
    codes = commonest(text, most)
    names = text.categories[codes].tolist()
    pooled = not np.isin(text.codes, codes).all()
    subsets = []
    for level in range(1, 2 ** (len(names) + pooled) - 1):
        out = tuple(sorted(category for bit, category in enumerate(names) if level >> bit & 1))
        kept = tuple(sorted(set(names) - set(out)))
        negated = not level >> len(names) if pooled else len(out) < len(kept)
        subsets.append(OneOf(name, out if negated else kept, negated))
    return subsets
