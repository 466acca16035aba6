"""Intervals for a mean over splits or runs, and the verdict that one implies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtr, stdtrit

from evotab.evaluation.record import Score

Verdict = Literal["reproduced", "contradicted", "inconclusive"]
LEVEL = 0.95
# No finite sample gives a p-value of 0, though a float may round one to it.
SMALLEST_P = 1e-300


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    effect_size: float
    """Cohen's d: the mean over the standard deviation of the values."""
    p_value: float
    count: int


def samples(score: Score) -> np.ndarray:
    """The values to pair with another method's."""
    return np.array(score.by_split or score.values)


def pooled_samples(score: Score) -> np.ndarray:
    """The same values, shifted so that their mean equals the pooled score in the tables.

    The mean of the splits' RMSEs is less than the pooled RMSE. With one row per split it is the
    MAE. So each split's contribution to the RMSE is computed from its squared error (the delta
    method).
    """
    values = samples(score)
    if score.metric == "rmse" and score.by_split and score.mean > 0:
        values = values**2 / (2 * score.mean)
    return values - estimate(values).mean + score.mean


def estimate(
    values: Sequence[float] | np.ndarray, overlap: float = 0.0, comparisons: int = 1
) -> Estimate:
    """A t interval. Splits that share rows widen it by `overlap` (Nadeau and Bengio 2003).

    The interval and the p-value allow for that many comparisons (Bonferroni).
    """

    def corrected(p_value: float) -> float:
        return min(max(p_value * comparisons, SMALLEST_P), 1.0)

    finite = np.asarray(values, dtype=float)[np.isfinite(values)]
    count = len(finite)
    if count < 2:
        only = float(finite[0]) if count else math.nan
        return Estimate(only, math.nan, math.nan, math.nan, math.nan, count)
    mean, spread = float(finite.mean()), float(finite.std(ddof=1))
    if np.ptp(finite) == 0:
        # With no spread there is no t, but the sign test still applies.
        p_value = corrected(2.0 ** (1 - count) if mean else 1.0)
        return Estimate(mean, mean, mean, math.nan, p_value, count)
    error = spread * math.sqrt(1 / count + overlap)
    half = float(stdtrit(count - 1, 1 - (1 - LEVEL) / comparisons / 2)) * error
    p_value = corrected(2 * float(stdtr(count - 1, -abs(mean) / error)))
    return Estimate(mean, mean - half, mean + half, mean / spread, p_value, count)


def interval(score: Score) -> tuple[float, float, float]:
    """The score's mean, and the two ends of its 95% interval."""
    spread = estimate(pooled_samples(score), score.overlap)
    half = spread.high - spread.mean
    return score.mean, score.mean - half, score.mean + half


def verdict(difference: Estimate, expect: str, margin: float = 0.0) -> Verdict:
    """difference: the method's metric minus its rival's. The whole interval must agree."""
    low, high = difference.low, difference.high
    if expect == "lower":
        low, high = -high, -low
    if expect == "equal":
        holds, fails = -margin <= low and high <= margin, low > margin or high < -margin
    else:
        holds, fails = low > -margin, high < -margin
    return "reproduced" if holds else "contradicted" if fails else "inconclusive"
