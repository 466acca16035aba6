"""Letting a tied input leave the table's range, where the user's own ranges need it to."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import newton

from evotab.experiments.optimize.limits import Limit
from evotab.experiments.optimize.variables import Variable

CORNERS = 64
Ends = tuple[float, float]


def widen_ranges(variables: dict[str, Variable], ties: Sequence[Limit], chosen: set[str]) -> None:
    """Widen one input of each tie as little as possible. chosen: those with the user's range."""
    given = {name: (variables[name].low, variables[name].high) for name in chosen}
    waiting = list(ties)
    while reached := [tie for tie in waiting if given.keys() & tie.names]:
        # The tie with the least freedom comes first, since it may settle an input of the next.
        waiting.remove(tie := min(reached, key=lambda tie: len(tie.names - given.keys())))
        if not (free := [variables[name] for name in tie.names if name not in given]):
            continue
        dependent, *others = free
        needed = _needed(tie, dependent, given, others)
        low = np.fmin.reduce(np.fmax.reduce(needed, axis=1))
        high = np.fmax.reduce(np.fmin.reduce(needed, axis=1))
        variables[dependent.name] = wider = _widened(dependent, low, high)
        if not others:
            given[dependent.name] = low, high
        elif wider != dependent:
            given[dependent.name] = wider.low, wider.high


def _needed(
    tie: Limit, dependent: Variable, given: Mapping[str, Ends], others: Sequence[Variable]
) -> np.ndarray:
    """The dependent input at corners of the given ranges (rows) and the others' (columns)."""
    rng = np.random.default_rng(0)
    corners = {name: rng.choice(given[name], (CORNERS, 1)) for name in tie.names if name in given}
    corners |= {one.name: rng.choice([one.low, one.high], (1, CORNERS)) for one in others}
    start = np.full((CORNERS, CORNERS), (dependent.low + dependent.high) / 2)
    with warnings.catch_warnings(action="ignore"):
        try:
            needed = newton(lambda values: tie.gap(corners | {dependent.name: values}), start)
        except RuntimeError:
            return start
    # An amount that was never negative stays so.
    return np.where(np.isfinite(needed) & ((needed >= 0) | (dependent.low < 0)), needed, np.nan)


def _widened(variable: Variable, low: float, high: float) -> Variable:
    """Extended to include `low` and `high`, rounded outwards. NaN leaves that end unchanged."""
    wider, step = variable, variable.resolution
    if low < variable.low:
        wider = replace(wider, low=round(math.floor(low / step) * step, variable.decimals))
    if high > variable.high:
        wider = replace(wider, high=round(math.ceil(high / step) * step, variable.decimals))
    return wider
