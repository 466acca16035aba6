"""Thresholds that are round numbers from the start, so that printing a rule changes nothing."""

import numpy as np

# Ten to this power is the largest that a float holds exactly.
MOST_DECIMALS = 22


@np.errstate(over="ignore")
def roundest(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """For each pair, the number of fewest digits in [low, high], and of those the most central."""
    middle = low / 2 + high / 2
    result = middle.copy()
    pending = np.flatnonzero(high > low)
    if len(pending):
        coarsest = -int(np.log10(np.abs([low[pending], high[pending]]).max())) - 1
        for decimals in range(max(coarsest, -MOST_DECIMALS), MOST_DECIMALS + 1):
            rounded = middle[pending].round(decimals)
            fits = (low[pending] <= rounded) & (rounded <= high[pending])
            result[pending[fits]] = rounded[fits]
            pending = pending[~fits]
            if not len(pending):
                break
    return result


def roundest_between(below: np.ndarray, above: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Thresholds for `x >= t` that exclude `below`, and for `x <= t` that exclude `above`."""
    # A threshold must differ from the excluded value even in single precision.
    clearance = np.minimum(above / 2 - below / 2, 2e-7 * np.maximum(abs(below), abs(above)))
    return (
        roundest(np.nextafter(below + clearance, above), above),
        roundest(below, np.nextafter(above - clearance, below)),
    )


def limits(values: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Thresholds for `x >= t` and for `x <= t`, each from the loosest to the tightest.

    With few distinct values, there is one in every gap. With many, there is one near each of
    `most` quantiles.
    """
    ordered = np.sort(values[~np.isnan(values)])
    distinct = np.unique(ordered)
    if len(distinct) <= most + 1:
        below, above = distinct[:-1], distinct[1:]
    else:
        places = np.linspace(0, len(ordered), most + 2)[1:-1]
        reach = len(ordered) / (most + 1) / 4
        below = ordered[(places - reach - 0.5).astype(int)]
        above = ordered[(places + reach + 0.5).astype(int)]
        # A quantile inside a run of equal values stands for the gaps on both sides of the run.
        runs = np.searchsorted(distinct, below[below == above])
        gaps = np.intersect1d([runs - 1, runs], np.arange(len(distinct) - 1))
        below, above = (
            np.append(below[below < above], distinct[gaps]),
            np.append(above[below < above], distinct[gaps + 1]),
        )
    lower, upper = roundest_between(below, above)
    return _thinned(np.unique(lower), most), _thinned(np.unique(upper), most)[::-1]


def _thinned(thresholds: np.ndarray, most: int) -> np.ndarray:
    count = min(most, len(thresholds))
    return thresholds[np.linspace(0, len(thresholds) - 1, count).round().astype(int)]
