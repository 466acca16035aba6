"""Letting a tied input leave the table's range, where the user's own ranges need it to."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import newton

from evotab.experiments.optimize.limits import Limit
from evotab.experiments.optimize.variables import Lever

CORNERS = 64
Ends = tuple[float, float]


def make_room(levers: dict[str, Lever], ties: Sequence[Limit], chosen: set[str]) -> None:
    """Widen one input of each tie, as little as will do. chosen: those whose range the user set."""
    given = {name: (levers[name].low, levers[name].high) for name in chosen}
    waiting = list(ties)
    while reached := [tie for tie in waiting if given.keys() & tie.names]:
        # The tie with the least freedom comes first, since it may settle an input of the next.
        waiting.remove(tie := min(reached, key=lambda tie: len(tie.names - given.keys())))
        if not (free := [levers[name] for name in tie.names if name not in given]):
            continue
        follower, *others = free
        needed = _needed(tie, follower, given, others)
        low = np.fmin.reduce(np.fmax.reduce(needed, axis=1))
        high = np.fmax.reduce(np.fmin.reduce(needed, axis=1))
        levers[follower.name] = wider = _widened(follower, low, high)
        if not others:
            given[follower.name] = low, high
        elif wider != follower:
            given[follower.name] = wider.low, wider.high


def _needed(
    tie: Limit, follower: Lever, given: Mapping[str, Ends], others: Sequence[Lever]
) -> np.ndarray:
    """The follower's value at corners of the given ranges (down) and of the others' (across)."""
    rng = np.random.default_rng(0)
    corners = {name: rng.choice(given[name], (CORNERS, 1)) for name in tie.names if name in given}
    corners |= {one.name: rng.choice([one.low, one.high], (1, CORNERS)) for one in others}
    start = np.full((CORNERS, CORNERS), (follower.low + follower.high) / 2)
    with warnings.catch_warnings(action="ignore"):
        try:
            needed = newton(lambda values: tie.gap(corners | {follower.name: values}), start)
        except RuntimeError:
            return start
    # An amount that was never negative stays so.
    return np.where(np.isfinite(needed) & ((needed >= 0) | (follower.low < 0)), needed, np.nan)


def _widened(lever: Lever, low: float, high: float) -> Lever:
    """To hold both, on its grain. NaN asks for nothing."""
    wider, grain = lever, lever.grain
    if low < lever.low:
        wider = replace(wider, low=round(math.floor(low / grain) * grain, lever.decimals))
    if high > lever.high:
        wider = replace(wider, high=round(math.ceil(high / grain) * grain, lever.decimals))
    return wider
