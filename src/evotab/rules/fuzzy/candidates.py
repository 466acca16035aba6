"""Listing short fuzzy rules and prescreening them (Ishibuchi and Yamamoto 2004, steps 2 and 3)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evotab.rules.fuzzy.terms import NONE, Terms
from evotab.rules.settings import FuzzySelection

# Rules are collected until there are this many, and then only the best are kept.
BACKLOG = 100_000
# A rule's weight is 2 × confidence − 1, and must be above 0 at three decimals.
LEAST_CONFIDENCE = 0.5005
LONGEST = 3


@dataclass(frozen=True)
class Candidates:
    terms: np.ndarray
    """(rules, 3), NONE for "don't care"."""
    labels: np.ndarray
    weights: np.ndarray
    compatibility: np.ndarray
    """(rules, rows)"""


class Screened(NamedTuple):
    """Rules that may yet become candidates. Each part has a row for each."""

    consequents: np.ndarray
    """Positions among the classes that occur."""
    antecedents: np.ndarray
    merit: np.ndarray
    support: np.ndarray
    confidence: np.ndarray


def short_rules(
    terms: Terms, by_class: np.ndarray, length: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every antecedent of up to `length` conditions, in batches, with its support in each class.

    by_class: (classes, rows), each row's normalised weight in its own class, and otherwise 0.
    Yields (rules, 3) terms and (classes, rules) supports.
    """
    member, count = terms.memberships, len(terms.inputs)
    later = terms.inputs[:, None] < terms.inputs
    yield _padded(np.arange(count)), by_class @ member
    if length > 1:
        first, second = np.nonzero(later)
        pairs = np.array([(member.T * own) @ member for own in by_class])
        yield _padded(first, second), pairs[:, first, second]
    for term in range(count if length > 2 else 0):
        start = count - np.count_nonzero(later[term])
        second, third = np.nonzero(later[start:, start:])
        supports = np.empty((len(by_class), len(second)), dtype=np.float32)
        for support, reach in zip(supports, by_class * member[:, term], strict=True):
            rest = member[reach > 0, start:]
            support[:] = ((rest.T * reach[reach > 0]) @ rest)[second, third]
        yield _padded(np.full_like(second, term), start + second, start + third), supports


def _padded(*conditions: np.ndarray) -> np.ndarray:
    antecedents = np.full((len(conditions[0]), LONGEST), NONE)
    antecedents[:, : len(conditions)] = np.column_stack(conditions)
    return antecedents


def prescreen(
    terms: Terms,
    labels: np.ndarray,
    row_weights: np.ndarray,
    settings: FuzzySelection,
    rng: Generator,
) -> Candidates:
    """The best rules of each class. A rule whose weight is not above 0 is no rule."""
    classes = np.unique(labels)
    by_class = ((labels == classes[:, None]) * row_weights / row_weights.sum()).astype(np.float32)
    quota = max(settings.candidates // len(classes), 1)
    batches: list[Screened] = []
    bar = -np.inf
    for antecedents, supports in short_rules(terms, by_class, settings.max_conditions):
        support = supports.max(axis=0, initial=0)
        confidence = support / np.maximum(supports.sum(axis=0), np.finfo(np.float32).tiny)
        if settings.prescreen == "random":
            merit = rng.random(len(support))
        else:
            merits = {"confidence": confidence, "support": support, "product": confidence * support}
            merit = merits[settings.prescreen]
        hopeful = np.flatnonzero((confidence > LEAST_CONFIDENCE) & (merit >= bar))
        parts = (part[hopeful] for part in (antecedents, merit, support, confidence))
        batches.append(Screened(supports[:, hopeful].argmax(axis=0), *parts))
        if sum(len(batch.merit) for batch in batches) > BACKLOG:
            batches = [_best(batches, quota)]
            if len(batches[0].merit) == quota * len(classes):
                bar = batches[0].merit.min()
    best = _best(batches, quota)
    # NONE picks the added last row, which stands for "don't care".
    by_term = np.vstack([terms.by_term, np.ones(len(labels), dtype=np.float32)])
    return Candidates(
        terms=best.antecedents,
        labels=classes[best.consequents],
        weights=(2 * best.confidence.astype(float) - 1).round(3),
        compatibility=reduce(np.multiply, (by_term[column] for column in best.antecedents.T)),
    )


def _best(batches: list[Screened], quota: int) -> Screened:
    """Ties, which are common at a confidence of 1, go to the greater support."""
    rules = Screened(*map(np.concatenate, zip(*batches, strict=True)))
    order = np.lexsort((-rules.support, -rules.merit, rules.consequents))
    consequents = rules.consequents[order]
    rank_in_class = np.arange(len(order)) - np.searchsorted(consequents, consequents)
    return Screened(*(part[order[rank_in_class < quota]] for part in rules))
