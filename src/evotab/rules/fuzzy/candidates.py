"""Listing short fuzzy rules and prescreening them (Ishibuchi and Yamamoto 2004, steps 2 and 3)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evotab.rules.fuzzy.subsets import NONE
from evotab.rules.fuzzy.terms import Terms
from evotab.rules.settings import FuzzySelection

# Rules wait until there are this many, and are then cut to the best.
BACKLOG = 100_000


@dataclass(frozen=True)
class Candidates:
    terms: np.ndarray
    """(rules, 3), NONE for "don't care"."""
    labels: np.ndarray
    weights: np.ndarray
    compatibility: np.ndarray
    """(rules, rows)"""


def short_rules(
    terms: Terms, shares: np.ndarray, length: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every antecedent of up to `length` conditions, in batches, with its support in each class.

    shares: (classes, rows), each row's share of the table under its own class, and otherwise 0.
    Yields (rules, 3) terms and (classes, rules) supports.
    """
    member, count = terms.memberships, len(terms.inputs)
    later = terms.inputs[:, None] < terms.inputs
    yield _padded(np.arange(count)), shares @ member
    if length > 1:
        first, second = np.nonzero(later)
        pairs = np.array([(member.T * share) @ member for share in shares])
        yield _padded(first, second), pairs[:, first, second]
    for term in range(count if length > 2 else 0):
        start = count - np.count_nonzero(later[term])
        second, third = np.nonzero(later[start:, start:])
        supports = np.empty((len(shares), len(second)), dtype=np.float32)
        for support, reach in zip(supports, shares * member[:, term], strict=True):
            rest = member[reach > 0, start:]
            support[:] = ((rest.T * reach[reach > 0]) @ rest)[second, third]
        yield _padded(np.full_like(second, term), start + second, start + third), supports


def _padded(*conditions: np.ndarray) -> np.ndarray:
    return np.column_stack([*conditions, *[np.full_like(conditions[0], NONE)] * 2][:3])


def prescreen(
    terms: Terms,
    labels: np.ndarray,
    importance: np.ndarray,
    settings: FuzzySelection,
    rng: Generator,
) -> Candidates:
    """The best rules of each class. A rule whose weight is not above 0 is no rule."""
    classes = np.unique(labels)
    shares = ((labels == classes[:, None]) * importance / importance.sum()).astype(np.float32)
    quota = max(settings.candidates // len(classes), 1)
    batches: list[tuple[np.ndarray, ...]] = []
    bar = np.full(len(classes), -np.inf)
    for antecedents, supports in short_rules(terms, shares, settings.max_conditions):
        support = supports.max(axis=0, initial=0)
        confidence = support / np.maximum(supports.sum(axis=0), np.finfo(np.float32).tiny)
        if settings.prescreen == "random":
            merit = rng.random(len(support))
        else:
            merits = {"confidence": confidence, "support": support, "product": confidence * support}
            merit = merits[settings.prescreen]
        hopeful = np.flatnonzero((confidence > 0.5005) & (merit >= bar.min()))
        parts = (merit, support, confidence, antecedents)
        batches.append((supports[:, hopeful].argmax(axis=0), *(part[hopeful] for part in parts)))
        if sum(len(batch[0]) for batch in batches) > BACKLOG:
            batches = [_best(batches, quota)]
            for place in np.flatnonzero(np.bincount(batches[0][0]) == quota):
                bar[place] = batches[0][1][batches[0][0] == place].min()
    places, _, _, confidence, antecedents = _best(batches, quota)
    # The last row stands for "don't care".
    by_term = np.vstack([terms.memberships.T, np.ones(len(labels), dtype=np.float32)])
    weights = (2 * confidence.astype(float) - 1).round(3)
    compatibility = by_term[antecedents[:, 0]] * by_term[antecedents[:, 1]]
    return Candidates(
        antecedents, classes[places], weights, compatibility * by_term[antecedents[:, 2]]
    )


def _best(batches: list[tuple[np.ndarray, ...]], quota: int) -> tuple[np.ndarray, ...]:
    """Ties, which are common at a confidence of 1, go to the greater support."""
    parts = [np.concatenate(part) for part in zip(*batches, strict=True)]
    places, merit, support = parts[:3]
    order = np.lexsort((-support, -merit, places))
    rank = np.arange(len(order)) - np.searchsorted(places[order], places[order])
    return tuple(part[order[rank < quota]] for part in parts)
