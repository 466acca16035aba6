"""Finding inputs that are a formula of other inputs in every row, up to rounding.

Each form of formula is linear in some terms, so one stepwise regression finds them all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from math import prod

import numpy as np
import pandas as pd

from evotab.experiments.optimize.formulas import Columns
from evotab.experiments.optimize.ties.evidence import beats_chance, holds, last_digits, residuals
from evotab.experiments.optimize.ties.regression import (
    SPARE_ROWS,
    forward_selection,
    needed_terms,
    round_coefficients,
)
from evotab.experiments.optimize.ties.relation import Relation, Term

# Limits on the work: rows to fit, columns to try as a formula's result, columns to try in a sum,
# and columns to try in a product or quotient.
ROWS, CANDIDATES, SUMMANDS, FACTORS = 300, 60, 40, 8
ENOUGH_ROWS = 30
MOST_RELATIONS = 20
"""Each slows the search, and a smooth spectrum has hundreds. The simplest are kept."""
UNEXPLAINED = 0.02
"""Rounding leaves no more than this fraction of a column's variance."""


@dataclass(frozen=True)
class Form:
    """The regression of `target` on `terms`, to be solved for `column`."""

    column: str
    target: str
    terms: Sequence[Term]
    logs: bool = False
    power: bool = False

    def values(self, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
        terms = np.column_stack([prod(columns[name] for name in term) for term in self.terms])
        target = columns[self.target]
        if self.target != self.column:
            # A numerator of 0 fits any denominator.
            terms, target = terms[target != 0], target[target != 0]
        return np.log(terms) if self.logs else terms, np.log(target) if self.power else target

    def solved(self, terms: Sequence[Term], coefficients: np.ndarray) -> Relation:
        weights = {term: c for term, c in zip([*terms, ()], coefficients, strict=True) if c}
        if self.target == self.column:
            return Relation(self.column, weights, {(): 1.0}, self.logs, self.power)
        bottom = {term[1:]: c for term, c in weights.items() if self.column in term}
        top = {(self.target,): 1.0} | {t: -c for t, c in weights.items() if self.column not in t}
        first = max(bottom.items(), key=lambda one: (len(one[0]), abs(one[1])), default=((), 0))[1]
        top, bottom = ({t: np.divide(c, first) for t, c in part.items()} for part in (top, bottom))
        return Relation(self.column, top, bottom)


def find_relations(inputs: pd.DataFrame, mixtures: Sequence[Term] = ()) -> list[Relation]:
    """At most one for each column. None follows from the others or from the mixtures' totals."""
    numbers = inputs.select_dtypes("number").astype(float)
    numbers = numbers.loc[:, numbers.max() > numbers.min()]
    runs, found = ~inputs.duplicated().to_numpy(), list[Relation]()
    sources = {parts[-1]: parts[:-1] for parts in mixtures}
    with np.errstate(all="ignore"):
        names, candidates = list(numbers), None
        while len(names) > 1 and len(found) < MOST_RELATIONS:
            table, before = _Table(numbers[names], runs), len(found)
            for relation in sorted(table.relations(candidates), key=table.complexity):
                if _is_new(relation, sources):
                    sources[relation.column] = relation.sources
                    found.append(relation)
            # A column's best formula may have hidden another. Look again without those results.
            candidates = {name for relation in found[before:] for name in relation.sources}
            names = [name for name in names if name not in sources]
            if not candidates:
                break
    return found[:MOST_RELATIONS]


def _is_new(relation: Relation, sources: dict[str, tuple[str, ...]]) -> bool:
    """sources: those of each column that already has a formula."""
    try:
        TopologicalSorter(sources | {relation.column: relation.sources}).prepare()
    except CycleError:
        return False
    return relation.column not in sources


class _Table:
    def __init__(self, numbers: pd.DataFrame, runs: np.ndarray) -> None:
        self.names, self.runs = list(numbers), runs
        self.columns = dict(zip(self.names, numbers.to_numpy().T.copy(), strict=True))
        self.units: dict[str, np.ndarray] = {}

    def relations(self, candidates: set[str] | None) -> Iterator[Relation]:
        for column, others in _closest(self.columns):
            if candidates is not None and column not in candidates:
                continue
            sample = self._sample(column, others)
            for form in _forms(column, sample):
                relation = self._fit(form, sample)
                if relation and beats_chance(relation, self.columns, self.runs, len(self.names)):
                    yield relation

    def complexity(self, relation: Relation) -> tuple:
        """A sort key. The simplest form of a tie is most likely how the column was computed."""
        beyond = residuals(relation, self.columns) > 0.501 * self.units[relation.column]
        size = len(relation.sources) + relation.fitted_numbers
        signs = sum(c < 0 for c in relation.top.values()) if not relation.logs else 0
        return size, beyond.any(), signs, -self.names.index(relation.column)

    def _sample(self, column: str, others: list[str]) -> Columns:
        """Rows with no blank in these columns, without any column that would leave too few rows."""
        rows, kept = self.runs & ~np.isnan(self.columns[column]), {column}
        enough = min(ENOUGH_ROWS, 0.6 * rows.sum())
        for name in others:
            if (fewer := rows & ~np.isnan(self.columns[name])).sum() >= enough:
                rows, kept = fewer, kept | {name}
        places = np.flatnonzero(rows)[:: rows.sum() // ROWS + 1]
        return {name: self.columns[name][places] for name in self.names if name in kept}

    def _fit(self, form: Form, sample: Columns) -> Relation | None:
        terms, target = form.values(sample)
        if len(set(target)) < 2 or not np.isfinite(np.sum(terms**2) + target @ target):
            return None
        if not (needed := needed_terms(terms, target, UNEXPLAINED)):
            return None
        chosen = [form.terms[place] for place in needed]
        for name in {form.column, form.target}.union(*chosen) - self.units.keys():
            self.units[name] = last_digits(self.columns[name])

        def fits(coefficients: np.ndarray) -> bool:
            return holds(form.solved(chosen, coefficients), self.columns, self.units)

        coefficients = round_coefficients(terms[:, needed], target, fits, form.power)
        return None if coefficients is None else form.solved(chosen, coefficients)


def _closest(columns: Columns) -> Iterator[tuple[str, list[str]]]:
    """The columns that are most correlated with another, each with its closest others."""
    names, values = np.array(list(columns), dtype=object), np.column_stack(list(columns.values()))
    values = values[:: len(values) // (10 * ROWS) + 1]
    values = np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))
    if len(values) > 1.2 * len(names):
        # Partial correlations also show a sum of many parts.
        covariances = np.linalg.inv(values.T @ values / len(values) + 1e-6 * np.eye(len(names)))
        values = np.linalg.cholesky(covariances).T
    values = (values / np.linalg.norm(values, axis=0).clip(1e-30)).astype(np.float32)

    def closeness(places: np.ndarray) -> np.ndarray:
        correlations = np.abs(values[:, places].T @ values)
        correlations[np.arange(len(places)), places] = -1
        return correlations

    blocks = np.array_split(np.arange(len(names)), len(names) // 500 + 1)
    greatest = np.concatenate([closeness(block).max(axis=1) for block in blocks])
    candidates = np.argsort(-greatest, kind="stable")[:CANDIDATES]
    for place, correlations in zip(candidates, closeness(candidates), strict=True):
        yield names[place], list(names[np.argsort(-correlations, kind="stable")[:-1][:SUMMANDS]])


def _forms(column: str, sample: Columns) -> Iterator[Form]:
    others = [name for name in sample if name != column]
    if not others or len(sample[column]) <= SPARE_ROWS:
        return
    # A sum, a difference or a copy in other units.
    yield Form(column, column, [(name,) for name in others])
    # A logarithm, and a product or a ratio of powers.
    if positive := [(name,) for name in others if sample[name].min() > 0]:
        yield Form(column, column, positive, logs=True)
        yield Form(column, column, positive, logs=True, power=True)
    if len(others) > FACTORS:
        values = np.column_stack([sample[name] for name in others])
        others = [others[i] for i in sorted(forward_selection(values, sample[column], FACTORS)[0])]
    plain: list[Term] = [(name,) for name in others]
    for name in others:
        # A product with a sum: z = a (b + c).
        yield Form(column, column, plain + [(name, other) for other in others])
        # A ratio of sums: z = a / (b + c) is a = z b + z c.
        rest = [term for term in plain if term != (name,)]
        yield Form(column, name, [*rest, (column,), *((column, other) for other in others)])
