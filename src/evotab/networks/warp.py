"""A smooth transform that compresses a column's long tail."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from evotab.storable import Floats

WIDTHS = (0.03, 0.1, 0.3, 1.0, 2.0, 4.0)
"""The widths to try, in standard deviations."""
STRAIGHT = 1e4
"""A width at which the warp changes nothing."""
LEAST_GAIN = 0.02
"""A column is warped only if its log-likelihood gains this much for each row."""
MOST_ROWS = 2000


@dataclass(frozen=True)
class Warp:
    """(asinh((x - centre) / width) - mean) / spread, with one value of each for a column.

    It is straight within a width of the centre and logarithmic beyond. Unlike a logarithm it is
    defined for every number, so a new row can't fall outside it.
    """

    centre: Floats
    width: Floats
    mean: Floats
    spread: Floats
    low: Floats
    high: Floats
    """The range of the warped training values."""

    def apply(self, x: Any, ops: Any = np) -> Any:
        """x: (rows, columns). `ops` is NumPy, or `keras.ops` for an export."""
        return (ops.arcsinh((x - self.centre) / self.width) - self.mean) / self.spread

    def invert(self, warped: Any, ops: Any = np) -> Any:
        """warped: (..., columns). Straight beyond the training range, where sinh would explode."""
        inside = ops.minimum(ops.maximum(warped, self.low), self.high)
        angle = inside * self.spread + self.mean
        beyond = ops.cosh(angle) * (warped - inside) * self.spread
        return (ops.sinh(angle) + beyond) * self.width + self.centre


def choose_warp(values: np.ndarray) -> Warp | None:
    """The warp under which each column is likeliest to be normal. None if none has a long tail.

    values: (rows, columns), standardised or 0/1.
    """
    sample = np.sort(values[:: math.ceil(len(values) / MOST_ROWS)].astype(float), axis=0)
    # With fewer levels, a warp could only change their spacing.
    able = np.count_nonzero(np.diff(sample, axis=0), axis=0) >= 3
    centre, width = np.zeros(len(able)), np.full(len(able), STRAIGHT)
    centre[able], width[able] = _likeliest(sample[:, able])
    if (width == STRAIGHT).all():
        return None
    warped = np.arcsinh((sample - centre) / width)
    bent = width < STRAIGHT
    mean = np.where(bent, warped.mean(axis=0), 0)
    spread = np.where(bent, warped.std(axis=0), 1 / STRAIGHT)
    low, high = (np.arcsinh((end - centre) / width) for end in (values.min(0), values.max(0)))
    return Warp(centre, width, mean, spread, (low - mean) / spread, (high - mean) / spread)


def _likeliest(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centres and widths. A centre at one end compresses the other tail; the median, both."""
    deviation = columns.std(axis=0)
    best = LEAST_GAIN - np.log(deviation)
    centres, widths = np.zeros(len(best)), np.full(len(best), STRAIGHT)
    for centre in columns[[0, len(columns) // 2, -1]]:
        offsets = columns - centre
        gap = np.where(offsets == 0, np.inf, np.abs(offsets)).min(axis=0, initial=np.inf)
        for width in np.outer(WIDTHS, deviation):
            spread = np.arcsinh(offsets / width).std(axis=0)
            likelihood = -np.log(spread) - np.log(width**2 + offsets**2).mean(axis=0) / 2
            # With ties at the centre, the likelihood would grow without limit as the width falls.
            better = (likelihood > best) & (width >= 2 * gap)
            best[better], centres[better] = likelihood[better], centre[better]
            widths[better] = width[better]
    return centres, widths
