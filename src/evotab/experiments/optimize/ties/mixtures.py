"""Finding the inputs that add up to the same total in every row."""

import numpy as np
import pandas as pd

# Sums of parts that were rounded to whole per cents vary by at most this fraction of their total.
ROUNDING = 0.04
SPARE_ROWS, MOST_COLUMNS = 3, 500


def find_mixtures(inputs: pd.DataFrame) -> dict[tuple[str, ...], float]:
    """The total of each such group of columns. The model knows nothing of any other total."""
    numbers = inputs.select_dtypes("number").dropna()
    numbers = numbers.loc[:, (numbers.min() >= 0) & (numbers.max() > numbers.min())]
    if not 2 <= numbers.shape[1] <= min(len(numbers) - SPARE_ROWS, MOST_COLUMNS):
        return {}
    values = numbers.to_numpy(dtype=float)
    # A constant sum is a direction in which rows don't vary, with equal weights on its parts.
    variances, directions = np.linalg.eigh(np.corrcoef(values.T))
    null_space = directions[:, variances < 0.01]
    overlaps = null_space @ null_space.T
    weights = overlaps / values.std(axis=0)
    mixtures, used = {}, np.zeros(values.shape[1], dtype=bool)
    for column in np.argsort(-np.diag(overlaps)):
        own = weights[column, column]
        group = (np.abs(weights[column] - own) < 0.3 * own) & ~used
        if group.sum() < 2:
            continue
        sums = values[:, group].sum(axis=1)
        total, widest = np.median(sums), np.ptp(values[:, group], axis=0).max()
        if np.ptp(sums) <= min(ROUNDING * total, 0.1 * widest):
            total = next((whole for whole in (1, 100) if min(sums) <= whole <= max(sums)), total)
            mixtures[tuple(numbers.columns[group])] = float(f"{total:.10g}")
            used |= group
    return mixtures
