"""The linguistic terms of each input, from which fuzzy rules take their conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evotab.rules.conditions import Blank, Condition, FuzzySet, Limit
from evotab.rules.fuzzy.boundaries import boundary_limits
from evotab.rules.fuzzy.fitted import FuzzyRule
from evotab.rules.sample import Sample, category_sets
from evotab.rules.settings import FuzzySettings
from evotab.rules.thresholds import limits, roundest

# In place of a term or a rule.
NONE = -1
# The partitions into 2, 3, 4 and 5 triangles. No word is used twice, so each means one thing.
PARTITIONS = (
    ("on the low side", "on the high side"),
    ("low", "medium", "high"),
    ("quite low", "below medium", "above medium", "quite high"),
    ("very low", "fairly low", "middling", "fairly high", "very high"),
)
# Every triangle's corners lie on twelfths of the input's scale.
TWELFTHS = np.array([0, 3, 4, 6, 8, 9, 12])
# The outer knots leave out this fraction of rows at each end, so that outliers don't stretch a set.
OUTLYING = 0.02
# To become a round number, a knot moves up to this fraction of the way to its nearer neighbour.
UNIFORM_LEEWAY, QUANTILE_LEEWAY = 1e-3, 0.15


@dataclass(frozen=True)
class Terms:
    conditions: list[Condition]
    inputs: np.ndarray
    """(terms,) the number of each one's input. From `make_terms`, they ascend."""
    by_term: np.ndarray
    """(terms, rows) float32 memberships."""

    @cached_property
    def memberships(self) -> np.ndarray:
        """(rows, terms)"""
        return np.ascontiguousarray(self.by_term.T)

    def rule(self, chosen: np.ndarray, label: int, weight: float) -> FuzzyRule:
        """chosen: the numbers of its terms, padded with NONE. They are listed in input order."""
        ordered = sorted(chosen[chosen != NONE], key=lambda term: self.inputs[term])
        return FuzzyRule(tuple(self.conditions[one] for one in ordered), int(label), float(weight))


def make_terms(sample: Sample, settings: FuzzySettings, uniform: bool) -> Terms:
    """With `uniform`, the paper's 14 triangles. Without, ours: at quantiles, and open-ended too."""
    conditions: list[Condition] = []
    inputs = []
    for place, (name, column) in enumerate(sample.columns.items()):
        if isinstance(column, np.ndarray):
            terms = _numeric_terms(name, column, uniform)
        else:
            terms = [*category_sets(name, column, sample.labels, settings.categories)]
        if 0 < Blank(name).membership(sample.columns).mean() < 1:
            terms += [Blank(name), Blank(name, negated=True)]
        if settings.one_sided:
            terms = [term for term in terms if not _has_two_ends(term)]
        conditions += terms
        inputs += [place] * len(terms)
    return Terms(conditions, np.array(inputs, dtype=np.int64), _tabulated(conditions, sample))


def with_boundaries(terms: Terms, sample: Sample, row_weights: np.ndarray) -> Terms:
    """The terms, and then crisp limits on each input that has fuzzy sets."""
    graded = {
        term.column: place
        for term, place in zip(terms.conditions, terms.inputs.tolist(), strict=True)
        if isinstance(term, FuzzySet)
    }
    sharp = [limit for name in graded for limit in boundary_limits(name, sample, row_weights)]
    return Terms(
        [*terms.conditions, *sharp],
        np.array([*terms.inputs, *(graded[limit.column] for limit in sharp)], dtype=np.int64),
        np.vstack([terms.by_term, _tabulated(sharp, sample)]),
    )


def _tabulated(conditions: Sequence[Condition], sample: Sample) -> np.ndarray:
    memberships = np.empty((len(conditions), len(sample.rows)), dtype=np.float32)
    for row, condition in zip(memberships, conditions, strict=True):
        row[:] = condition.membership(sample.columns)
    return memberships


def _has_two_ends(term: Condition) -> bool:
    return isinstance(term, FuzzySet) and term.grades[0] == term.grades[-1]


def _numeric_terms(name: str, column: np.ndarray, uniform: bool) -> list[Condition]:
    distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if len(distinct) < 2:
        return []
    if len(distinct) == 2:
        lower, upper = limits(distinct, 1)
        return [Limit(name, float(lower[0]), True), Limit(name, float(upper[0]), False)]
    if uniform:
        knots = np.interp(TWELFTHS, [0, 12], distinct[[0, -1]])
        return [*triangles(name, _rounded(knots, UNIFORM_LEEWAY))]
    knots = _rounded(_quantile_knots(distinct, counts), QUANTILE_LEEWAY)
    return [*triangles(name, knots), *_open_ended(name, knots)]


def _quantile_knots(distinct: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Strictly rising quantiles. A very frequent value gets less weight, so they stay distinct."""
    mass = np.minimum(counts, max(counts.sum() - counts.max(), 1) / 2)
    passed = np.cumsum(mass) - mass / 2
    ends = np.clip(np.array([OUTLYING, 1 - OUTLYING]) * mass.sum(), passed[0], passed[-1])
    return np.interp(np.interp(TWELFTHS, [0, 12], ends), passed, distinct)


def _rounded(knots: np.ndarray, leeway: float) -> np.ndarray:
    gaps = np.diff(knots)
    room = leeway * np.minimum(np.append(gaps, gaps[-1]), np.append(gaps[0], gaps))
    return roundest(knots - room, knots + room)


def _peaks(knots: np.ndarray, sets: int) -> list[float]:
    return knots[TWELFTHS % (12 // (sets - 1)) == 0].tolist()


def triangles(name: str, knots: np.ndarray) -> list[FuzzySet]:
    """knots: the input's value at each of `TWELFTHS`."""
    sets = []
    for words in PARTITIONS:
        peaks = _peaks(knots, len(words))
        for place, word in enumerate(words):
            near = range(max(place - 1, 0), min(place + 2, len(words)))
            corners = tuple(peaks[other] for other in near)
            sets.append(FuzzySet(name, word, corners, tuple(float(i == place) for i in near)))
    return sets


def _open_ended(name: str, knots: np.ndarray) -> list[FuzzySet]:
    """Each inner triangle, joined with all that lies above it or below it."""
    sets = []
    for words in PARTITIONS:
        peaks = _peaks(knots, len(words))
        for place, word in enumerate(words[1:-1], start=1):
            before, peak, after = peaks[place - 1 : place + 2]
            sets.append(FuzzySet(name, f"{word} or higher", (before, peak), (0.0, 1.0)))
            sets.append(FuzzySet(name, f"{word} or lower", (peak, after), (1.0, 0.0)))
    return sets
