"""Lower and upper bounds on a numeric target, such as 0 and 100%."""

import re
from statistics import NormalDist

import numpy as np

Bounds = tuple[float | None, float | None]
"""The least and the greatest possible value. None is no bound."""

NEAREST = 0.2
"""In standard deviations: how near to a bound some value must come."""
LEAST_TAIL = 0.01
"""The least fraction of values that a fitted normal distribution must put beyond a bound."""
_PERCENTAGE = re.compile(
    r"[%％率]|percent|pct\b|yield|conversion|purity|recovery|efficiency|selectivity|removal", re.I
)
# For these quantities, 0 and 100 are ordinary values and not limits.
_UNBOUNDED = re.compile(r"°\s*[cf]|[℃℉]|\btemp|celsius|温度|elongation|strain|伸长|延伸", re.I)


def infer_bounds(name: str, values: np.ndarray, whole: bool = True) -> Bounds:
    """0 and 100%, where values crowd against them. name: with its unit.

    whole: whether these are all the values. If not, the nearest may be among the others.
    """
    if _UNBOUNDED.search(name) or values.min() < 0:
        return None, None
    # A workbook stores 45% as 0.45.
    full, near = 100.0 if values.max() > 1 else 1.0, NEAREST if whole else 2 * NEAREST
    percentage = _PERCENTAGE.search(name) or np.mean(values >= 0.98 * full) >= 0.1
    return (
        0.0 if _crowd_down_to_zero(values, near) else None,
        full if percentage and _crowd_down_to_zero(full - values, near) else None,
    )


def _crowd_down_to_zero(values: np.ndarray, near: float) -> bool:
    """Whether values come near 0, and vary so much that without a bound some would be negative."""
    if values.min() < 0 or values.min() == values.max():
        return False
    values = values / values.max()
    beyond = NormalDist(values.mean(), values.std()).cdf(0)
    spread = beyond >= max(LEAST_TAIL, 1 / len(values))
    return bool(np.sum(values == 0) >= 3 or (spread and values.min() <= near * values.std()))


def bounds_fault(bounds: Bounds) -> str | None:
    low, high = bounds
    if low is not None and high is not None and low >= high:
        return f"the low one comes first, and {low:g} is not below {high:g}."
    return None


def ends(bounds: list[Bounds]) -> tuple[np.ndarray, np.ndarray]:
    """The lows and the highs, each (targets,), infinite where there is none."""
    lows, highs = np.array(bounds, dtype=float).reshape(-1, 2).T
    return np.where(np.isnan(lows), -np.inf, lows), np.where(np.isnan(highs), np.inf, highs)


def bounded(predictions: np.ndarray, bounds: list[Bounds]) -> np.ndarray:
    """predictions: (rows, targets). A model may have no bounds at all."""
    return predictions.clip(*ends(bounds)) if bounds else predictions


def in_words(bounds: Bounds) -> str:
    low, high = bounds
    if low is not None and high is not None:
        return f"between {low:g} and {high:g}"
    return f"at or above {low:g}" if low is not None else f"at or below {high:g}"
