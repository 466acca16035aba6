"""Compiled work on subsets of candidate rules: scoring, breeding, local search, weight learning.

A subset is a bit for each candidate. Few bits are set, so it is stored as the list of those,
padded with NONE. Its objectives are the rows that it gets right, its rules and its conditions.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.random import Generator

from evotab.rules.fuzzy.terms import NONE

# The code of a rule on a row that it doesn't cover: the lowest rank, and wrong.
UNCOVERED = 1


class Pool(NamedTuple):
    codes: np.ndarray
    """(rules, rows) uint16: twice the rank of the rule's strength on the row, plus 1 if wrong.
    The greatest code decides, so a tie between classes counts as wrong."""
    lengths: np.ndarray
    """(rules,)"""
    row_weights: np.ndarray
    """(rows,) int32 sample weights."""


@njit(cache=True, nogil=True)
def _score(pool: Pool, subset: np.ndarray, top: np.ndarray, into: np.ndarray) -> None:
    """Drop the rules that never win, and write the objectives. `top` is room for (rows,) codes."""
    codes = pool.codes
    for row in range(len(top)):
        top[row] = UNCOVERED
    for rule in subset:
        if rule == NONE:
            break
        for row in range(len(top)):
            top[row] = max(top[row], codes[rule, row])
    right = size = conditions = 0
    for row in range(len(top)):
        right += pool.row_weights[row] * (1 - (top[row] & 1))
    for place in range(len(subset)):
        rule, subset[place] = subset[place], NONE
        if rule == NONE:
            break
        wins = False
        for row in range(len(top)):
            wins |= (codes[rule, row] == top[row]) & (top[row] > UNCOVERED)
        if wins:
            subset[size] = rule
            size, conditions = size + 1, conditions + pool.lengths[rule]
    into[0], into[1], into[2] = right, size, conditions


@njit(cache=True, nogil=True)
def score(pool: Pool, subsets: np.ndarray) -> np.ndarray:
    """(subsets, 3) objectives. Rules that never win are dropped in place."""
    objectives = np.empty((len(subsets), 3), np.int64)
    top = np.empty(pool.codes.shape[1], np.uint16)
    for place in range(len(subsets)):
        _score(pool, subsets[place], top, objectives[place])
    return objectives


@njit(cache=True, nogil=True)
def _set_bit(subset: np.ndarray, rule: int) -> None:
    for place in range(len(subset)):
        if subset[place] == rule or subset[place] == NONE:
            subset[place] = rule
            return


@njit(cache=True, nogil=True)
def _has(subset: np.ndarray, rule: int) -> bool:
    place = 0
    while place < len(subset) - 1 and subset[place] != rule and subset[place] != NONE:
        place += 1
    return subset[place] == rule


@njit(cache=True, nogil=True)
def offspring(
    mothers: np.ndarray,
    fathers: np.ndarray,
    additions: np.ndarray,
    candidates: int,
    drop_rate: float,
    rng: Generator,
) -> np.ndarray:
    """Uniform crossover, then mutation from 1 to 0, and `additions[child]` from 0 to 1."""
    children = np.full_like(mothers, NONE)
    for place in range(len(children)):
        mother, father, child = mothers[place], fathers[place], children[place]
        for rule in mother:
            if rule != NONE and rng.random() < (1 - drop_rate) * (1 if _has(father, rule) else 0.5):
                _set_bit(child, rule)
        for rule in father:
            if rule != NONE and not _has(mother, rule) and rng.random() < (1 - drop_rate) / 2:
                _set_bit(child, rule)
        for _ in range(additions[place]):
            _set_bit(child, int(rng.random() * candidates))
    return children


@njit(cache=True, nogil=True)
def climb(
    pool: Pool,
    subsets: np.ndarray,
    objectives: np.ndarray,
    directions: np.ndarray,
    tries: int,
    rng: Generator,
) -> None:
    """Add, remove or swap a rule, and keep the change if it is a step in the subset's direction."""
    top, offer = np.empty(pool.codes.shape[1], np.uint16), np.empty(3, np.int64)
    for place in range(len(subsets)):
        for _ in range(tries):
            neighbour, size, move = subsets[place].copy(), objectives[place, 1], rng.random()
            if size and move < 2 / 3:
                neighbour[int(rng.random() * size)] = neighbour[size - 1]
                neighbour[size - 1] = NONE
            if move > 1 / 3:
                _set_bit(neighbour, int(rng.random() * len(pool.lengths)))
            _score(pool, neighbour, top, offer)
            gain = 0.0
            for objective in range(3):
                change = offer[objective] - objectives[place, objective]
                gain += directions[place, objective] * change
            if gain > 0:
                for slot in range(len(neighbour)):
                    subsets[place, slot] = neighbour[slot]
                objectives[place, 0], objectives[place, 1], objectives[place, 2] = offer


@njit(cache=True, nogil=True)
def learn_weights(
    compatibility: np.ndarray,
    agrees: np.ndarray,
    weights: np.ndarray,
    reward: float,
    punishment: float,
) -> None:
    """One pass over the rows, in place. compatibility, agrees: (rules, rows)."""
    for row in range(compatibility.shape[1]):
        winner, top = NONE, 0.0
        for rule in range(len(weights)):
            if weights[rule] * compatibility[rule, row] > top:
                winner, top = rule, weights[rule] * compatibility[rule, row]
        if winner != NONE and agrees[winner, row]:
            weights[winner] += reward * (1 - weights[winner])
        elif winner != NONE:
            weights[winner] -= punishment * weights[winner]
    for rule in range(len(weights)):
        # Three decimals print exactly.
        weights[rule] = max(round(1000 * weights[rule]), 1) / 1000
