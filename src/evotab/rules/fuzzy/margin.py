"""Compiled edits of one fuzzy rule, under a smooth loss on each row's margin.

A row's margin is the strength of its own class's best rule, less that of the best other rule.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from evotab.rules.fuzzy.terms import NONE

# Weights have two decimals, so that they print exactly.
WEIGHTS = np.linspace(0.07, 1, 32).astype(np.float32)
# A scan ranks the terms at the rule's current weight. This many are then tried at all weights.
SHORTLIST = 3
# A scan samples about this many of the rows that the rule helps, and as many that it harms.
SCANNED_ROWS = 250
# Its multiples, modulo 1, are evenly spread numbers that match no pattern in the rows' order.
GOLDEN_RATIO = (1 + 5**0.5) / 2
# How soon the loss levels off. It is 1 at a margin of 0, and never above 1 + 1 / LEVELLING.
LEVELLING = np.float32(0.6)
# Smaller savings may be rounding errors.
LEAST_SAVING = 1e-3
ZERO, ONE, NEVER = np.float32(0), np.float32(1), np.float32(np.inf)

compiled = njit(cache=True, nogil=True, error_model="numpy")


# Numba's cache outlives an upgrade, and fails to load if a kernel's record has lost its name.
class Problem(NamedTuple):
    memberships: np.ndarray
    """(rows, terms) float32."""
    by_term: np.ndarray
    """The same, transposed."""
    inputs: np.ndarray
    """(terms,) the input of each."""
    labels: np.ndarray
    row_weights: np.ndarray
    """(rows,) float32 with mean 1."""
    price: float
    """The price of one condition, in units of the loss."""
    safe_margin: np.float32
    """The margin from which a row costs nothing."""


class Rules(NamedTuple):
    """Arrays for a fixed number of rules, which the edits change in place."""

    terms: np.ndarray
    """(rules, conditions), NONE where there is none."""
    labels: np.ndarray
    """(rules,) NONE for an empty place."""
    weights: np.ndarray
    strengths: np.ndarray
    """(rules, rows) weight × compatibility."""


class Stakes(NamedTuple):
    """How each row's loss depends on one rule, given all the others. All are (rows,).

    Where the rule has the strength s, the row's margin is sign × max(s, bar) + offset.
    """

    sign: np.ndarray
    bar: np.ndarray
    offset: np.ndarray
    loss: np.ndarray
    """Without the rule."""
    floor: np.ndarray
    """Up to this strength, the rule leaves the loss as it is."""


class Reach(NamedTuple):
    """The rows whose loss a rule can change, at any weight and with any further conditions."""

    rows: np.ndarray
    compatibility: np.ndarray
    """With each of those rows."""
    conditions: int


def row_losses(problem: Problem, rules: Rules) -> np.ndarray:
    return (problem.row_weights * _stakes(problem, rules, NONE).loss).astype(float)


@compiled
def _loss(margin: np.float32, safe: np.float32) -> np.float32:
    """A bounded squared hinge loss, so that outliers do not distort the rules."""
    short = safe - margin if margin < safe else ZERO
    return short * short * (ONE + LEVELLING) / (safe * safe + LEVELLING * short * short)


@compiled
def _stakes(problem: Problem, rules: Rules, rule: int) -> Stakes:
    labels, safe = problem.labels, problem.safe_margin
    owns, rivals, sign, bar, offset, loss, floor = np.zeros((7, len(labels)), np.float32)
    for other in range(len(rules.labels)):
        label, strengths = rules.labels[other], rules.strengths[other]
        if other != rule and label != NONE:
            for row in range(len(labels)):
                helping = strengths[row] if labels[row] == label else ZERO
                owns[row] = max(owns[row], helping)
                rivals[row] = max(rivals[row], strengths[row] - helping)
    label = rules.labels[rule]
    for row in range(len(labels)):
        own, rival, helped = owns[row], rivals[row], labels[row] == label
        sign[row] = ONE if helped else -ONE
        bar[row] = own if helped else rival
        offset[row] = -rival if helped else own
        loss[row] = _loss(own - rival, safe)
        to_help = own if own - rival < safe else NEVER
        floor[row] = to_help if helped else max(rival, own - safe)
    return Stakes(sign, bar, offset, loss, floor)


@compiled
def _strengths(by_term: np.ndarray, terms: np.ndarray, weight: np.float32, into: np.ndarray) -> int:
    """Fill `into` with weight × compatibility. Returns the number of conditions."""
    conditions = 0
    for row in range(len(into)):
        into[row] = weight
    for term in terms:
        if term != NONE:
            conditions += 1
            for row in range(len(into)):
                into[row] *= by_term[term, row]
    return conditions


@compiled
def _reach(by_term: np.ndarray, terms: np.ndarray, floor: np.ndarray) -> Reach:
    rows, compatibility = np.empty(len(floor), np.uint32), np.empty(len(floor), np.float32)
    conditions, kept = _strengths(by_term, terms, ONE, compatibility), 0
    for row in range(len(floor)):
        # Every row is written and only some are counted: a branch here could not be predicted.
        grade = compatibility[row]
        rows[kept], compatibility[kept] = row, grade
        kept += grade > floor[row]
    return Reach(rows[:kept], compatibility[:kept], conditions)


@compiled
def _stake(stakes: Stakes, row: int) -> tuple[np.float32, ...]:
    """Read once, before a loop over options, so that the loop vectorises."""
    return stakes.sign[row], stakes.bar[row], stakes.offset[row], stakes.loss[row]


@compiled
def _change(stake: tuple[np.float32, ...], strength: np.float32, safe: np.float32) -> np.float32:
    """The change in one row's loss if the rule has that strength."""
    sign, bar, offset, before = stake
    return _loss(sign * (strength if strength > bar else bar) + offset, safe) - before


@compiled
def _weigh(problem: Problem, stakes: Stakes, reach: Reach) -> tuple[float, float]:
    """A rule's cost on all rows at its best weight, and that weight."""
    changes = np.zeros(len(WEIGHTS), np.float32)
    for place, row in enumerate(reach.rows):
        stake, row_weight = _stake(stakes, row), problem.row_weights[row]
        compatibility = reach.compatibility[place]
        for option in range(len(WEIGHTS)):
            strength = compatibility * WEIGHTS[option]
            changes[option] += row_weight * _change(stake, strength, problem.safe_margin)
    choice = changes.argmin()
    return float(changes[choice] + problem.price * reach.conditions), float(WEIGHTS[choice])


@compiled
def _scan(problem: Problem, stakes: Stakes, reach: Reach, weight: np.float32) -> np.ndarray:
    """(terms,) the change in loss from the rule with each term added, estimated from a sample.

    Rows are drawn by weight, and separately for the rule's class, which may be rare.
    """
    memberships, helped, harmed = problem.memberships, ZERO, ZERO
    for row in reach.rows:
        helped += problem.row_weights[row] * (stakes.sign[row] > 0)
        harmed += problem.row_weights[row] * (stakes.sign[row] < 0)
    changes = np.zeros(memberships.shape[1], np.float32)
    for place, row in enumerate(reach.rows):
        cutoff = (helped if stakes.sign[row] > 0 else harmed) / np.float32(SCANNED_ROWS)
        lot = place * GOLDEN_RATIO - np.floor(place * GOLDEN_RATIO)
        if problem.row_weights[row] > lot * cutoff:
            stake, row_weight = _stake(stakes, row), max(problem.row_weights[row], cutoff)
            stem = weight * reach.compatibility[place]
            for term in range(len(changes)):
                strength = stem * memberships[row, term]
                changes[term] += row_weight * _change(stake, strength, problem.safe_margin)
    return changes


@compiled
def _shortlist(
    problem: Problem, changes: np.ndarray, terms: np.ndarray, seed_row: int
) -> list[int]:
    """The best terms to add: on unused inputs, and with membership ≥ 0.5 for any seed row."""
    for term in range(len(changes)):
        if seed_row != NONE and problem.memberships[seed_row, term] < 0.5:
            changes[term] = np.inf
        for other in terms:
            if other != NONE and problem.inputs[other] == problem.inputs[term]:
                changes[term] = np.inf
    best: list[int] = []
    while len(best) < SHORTLIST and len(changes) and changes[changes.argmin()] < np.inf:
        best.append(int(changes.argmin()))
        changes[best[-1]] = np.inf
    return best


@compiled
def edit_rule(problem: Problem, rules: Rules, rule: int, seed_row: int) -> float:
    """Swap, add or drop a condition, with a new weight, for as long as that lowers the cost.

    Returns the rule's worth: the loss that it saves, less the price of its conditions. Given a
    seed row, the rule is new: it takes a first condition at any cost, and must cover that row.
    """
    terms, by_term, stakes = rules.terms[rule], problem.by_term, _stakes(problem, rules, rule)
    cost = np.inf
    if seed_row == NONE or not len(problem.inputs):
        cost, rules.weights[rule] = _weigh(problem, stakes, _reach(by_term, terms, stakes.floor))
    place = settled = 0
    tried_adding = False
    while settled < len(terms):
        place, settled = (place + 1) % len(terms), settled + 1
        present = best = terms[place]
        if present == NONE and tried_adding:
            continue
        tried_adding |= present == NONE
        terms[place] = NONE
        changes = _scan(problem, stakes, _reach(by_term, terms, stakes.floor), rules.weights[rule])
        options = _shortlist(problem, changes, terms, seed_row if present == NONE else NONE)
        options.append(NONE)
        for term in options:
            if term != present or (cost == np.inf and len(options) == 1):
                terms[place] = term
                offer, weight = _weigh(problem, stakes, _reach(by_term, terms, stakes.floor))
                if offer < cost - LEAST_SAVING * (1 + abs(offer) / 100):
                    cost, best, rules.weights[rule] = offer, term, weight
                    settled, tried_adding = 1, False
        terms[place] = best
    _strengths(by_term, terms, rules.weights[rule], rules.strengths[rule])
    return -cost
