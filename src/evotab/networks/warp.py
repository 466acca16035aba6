"""A smooth transform that compresses a column's long tail."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evotab.storable import Floats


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
