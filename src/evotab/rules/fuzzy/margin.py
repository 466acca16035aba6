"""Compiled edits of one fuzzy rule, under a smooth loss on each row's margin.

A row's margin is the strength of its own class's best rule, less that of the best other rule.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

NONE = -1
# Weights have two decimals, so that they print exactly.
WEIGHTS = np.linspace(0.07, 1, 32).astype(np.float32)
# A scan ranks the terms at the rule's present weight. So many of the best then get their own.
SHORTLIST = 3
# How soon the loss levels off. It is 1 at a margin of 0, and never above 1 + 1 / LEVELLING.
LEVELLING = np.float32(0.6)
# Smaller savings may be rounding errors.
LEAST_SAVING = 1e-3
ZERO, ONE = np.float32(0), np.float32(1)


class Problem(NamedTuple):
    memberships: np.ndarray
    """(rows, terms) float32."""
    by_term: np.ndarray
    """The same, transposed."""
    inputs: np.ndarray
    """(terms,) the input of each."""
    labels: np.ndarray
    importance: np.ndarray
    """(rows,) float32 with mean 1."""
    price: float
    """Of one condition, in units of the loss."""
    safe_margin: np.float32
    """The margin from which a row costs nothing."""


class Rules(NamedTuple):
    """Room for a fixed number of rules, which the edits change in place."""

    terms: np.ndarray
    """(rules, conditions), NONE where there is none."""
    labels: np.ndarray
    """(rules,) NONE for an empty place."""
    weights: np.ndarray
    strengths: np.ndarray
    """(rules, rows) weight × compatibility."""


@njit(cache=True, nogil=True, error_model="numpy")
def _loss(margin: np.float32, safe: np.float32) -> np.float32:
    """A squared hinge that levels off, so that rows beyond saving don't bend the rules."""
    short = safe - margin if margin < safe else ZERO
    return short * short * (ONE + LEVELLING) / (safe * safe + LEVELLING * short * short)


@njit(cache=True, nogil=True)
def _contest(labels: np.ndarray, rules: Rules, without: int) -> np.ndarray:
    """(2, rows) the greatest strength for each row's own class, and for any other."""
    contest = np.zeros((2, len(labels)), np.float32)
    own, rival = contest[0], contest[1]
    for rule in range(len(rules.labels)):
        label, strengths = rules.labels[rule], rules.strengths[rule]
        if rule != without and label != NONE:
            for row in range(len(labels)):
                helping = strengths[row] if labels[row] == label else ZERO
                own[row] = max(own[row], helping)
                rival[row] = max(rival[row], strengths[row] - helping)
    return contest


@njit(cache=True, nogil=True, error_model="numpy")
def row_losses(problem: Problem, rules: Rules) -> np.ndarray:
    contest = _contest(problem.labels, rules, len(rules.labels))
    losses = np.empty(len(problem.labels))
    for row in range(len(losses)):
        margin = contest[0, row] - contest[1, row]
        losses[row] = problem.importance[row] * _loss(margin, problem.safe_margin)
    return losses


@njit(cache=True, nogil=True, error_model="numpy")
def _changes(
    problem: Problem, label: int, contest: np.ndarray, base: np.ndarray, factors: np.ndarray
) -> np.ndarray:
    """(options,) the change in loss from adding a rule whose strength is base × factor.

    factors: (rows, options), or (1, options) if alike for all rows. None exceeds 1, so most rows
    can be seen to be out of the rule's reach, and are skipped.
    """
    safe = problem.safe_margin
    changes = np.zeros(factors.shape[1], np.float32)
    for row in range(len(base)):
        reach, own, rival = base[row], contest[0, row], contest[1, row]
        if problem.labels[row] == label:
            bar, sign, offset, least_margin = own, ONE, -rival, own - rival
        else:
            bar, sign, offset, least_margin = rival, -ONE, own, own - reach
        if reach <= bar or least_margin >= safe:
            continue
        before, importance = _loss(own - rival, safe), problem.importance[row]
        line = min(row, len(factors) - 1)
        for option in range(len(changes)):
            strength = reach * factors[line, option]
            strength = strength if strength > bar else bar
            changes[option] += importance * (_loss(sign * strength + offset, safe) - before)
    return changes


@njit(cache=True, nogil=True)
def _strengths(by_term: np.ndarray, terms: np.ndarray, weight: float, into: np.ndarray) -> int:
    """Fill `into` with weight × compatibility. Returns the number of conditions."""
    length = 0
    for row in range(len(into)):
        into[row] = weight
    for term in terms:
        if term != NONE:
            length += 1
            for row in range(len(into)):
                into[row] *= by_term[term, row]
    return length


@njit(cache=True, nogil=True)
def _weigh(problem: Problem, rules: Rules, rule: int, contest: np.ndarray) -> tuple[float, float]:
    """The rule's cost at its best weight, and that weight."""
    base = rules.strengths[rule]
    length = _strengths(problem.by_term, rules.terms[rule], 1.0, base)
    changes = _changes(problem, rules.labels[rule], contest, base, WEIGHTS.copy().reshape(1, -1))
    choice = changes.argmin()
    return float(changes[choice] + problem.price * length), float(WEIGHTS[choice])


@njit(cache=True, nogil=True)
def _shortlist(
    problem: Problem, rules: Rules, rule: int, contest: np.ndarray, seed_row: int
) -> list[int]:
    """The best terms to add, on inputs that the rule lacks, and mostly true of any seed row."""
    base = rules.strengths[rule]
    _strengths(problem.by_term, rules.terms[rule], np.float64(rules.weights[rule]), base)
    changes = _changes(problem, rules.labels[rule], contest, base, problem.memberships)
    for term in range(len(changes)):
        if seed_row != NONE and problem.memberships[seed_row, term] < 0.5:
            changes[term] = np.inf
        for other in rules.terms[rule]:
            if other != NONE and problem.inputs[other] == problem.inputs[term]:
                changes[term] = np.inf
    best: list[int] = []
    while len(best) < SHORTLIST and len(changes) and changes[changes.argmin()] < np.inf:
        best.append(int(changes.argmin()))
        changes[best[-1]] = np.inf
    return best


@njit(cache=True, nogil=True)
def edit_rule(problem: Problem, rules: Rules, rule: int, seed_row: int) -> float:
    """Swap, add or drop a condition, with a new weight, for as long as that lowers the cost.

    Returns the rule's worth: the loss that it saves, less the price of its conditions. Given a
    seed row, the rule is new: it takes a first condition at any cost, and grows round the row.
    """
    terms = rules.terms[rule]
    contest = _contest(problem.labels, rules, rule)
    cost = np.inf
    if seed_row == NONE or not len(problem.inputs):
        cost, rules.weights[rule] = _weigh(problem, rules, rule, contest)
    place = settled = 0
    tried_adding = False
    while settled < len(terms):
        place, settled = (place + 1) % len(terms), settled + 1
        present = best = terms[place]
        if present == NONE and tried_adding:
            continue
        tried_adding |= present == NONE
        terms[place] = NONE
        options = _shortlist(problem, rules, rule, contest, seed_row if present == NONE else NONE)
        options.append(NONE)
        for term in options:
            if term != present or (cost == np.inf and len(options) == 1):
                terms[place] = term
                offer, weight = _weigh(problem, rules, rule, contest)
                if offer < cost - LEAST_SAVING * (1 + abs(offer) / 100):
                    cost, best, rules.weights[rule] = offer, term, weight
                    settled, tried_adding = 1, False
        terms[place] = best
    _strengths(problem.by_term, terms, np.float64(rules.weights[rule]), rules.strengths[rule])
    return -cost
