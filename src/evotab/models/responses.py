"""Response curves and surfaces: partial dependence on one or two inputs (Friedman)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evotab.fitted import FittedModel
from evotab.models.columns import Input

POINTS = 25
MOST_CATEGORIES = 12
CELLS_AT_ONCE = 2_000_000


def levels(column: Input) -> np.ndarray:
    """The values at which an input is shown: over its range, or its commonest categories."""
    if column.categories is not None:
        return np.array(column.categories[:MOST_CATEGORIES], dtype=object)
    values = np.linspace(column.low, column.high, POINTS)
    return np.unique(values.round() if column.whole else values)


def response(
    fitted: FittedModel, background: pd.DataFrame, moved: Sequence[Input]
) -> tuple[pd.DataFrame, np.ndarray]:
    """Every combination of the moved inputs' levels, and (combinations, outputs) predictions.

    Each is the mean over the background rows, whose other inputs stay as they are.
    """
    names = [column.name for column in moved]
    grid = pd.MultiIndex.from_product([levels(column) for column in moved], names=names)
    settings = grid.to_frame(index=False)
    step = max(CELLS_AT_ONCE // background.size, 1)
    means = []
    for start in range(0, len(settings), step):
        part = settings[start : start + step]
        rows = background.iloc[np.tile(np.arange(len(background)), len(part))]
        for name in names:
            rows[name] = part[name].to_numpy().repeat(len(background))
        means.append(fitted.predict(rows).reshape(len(part), len(background), -1).mean(axis=1))
    return settings, np.concatenate(means)
