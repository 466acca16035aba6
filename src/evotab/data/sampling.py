"""Sampling the rows of a table that is too large to fit whole, without losing its rare classes."""

import numpy as np
import pandas as pd


def sample_rows(
    weights: np.ndarray,
    most: int,
    rng: np.random.Generator,
    strata: tuple[np.ndarray, np.ndarray] | None = None,
) -> np.ndarray:
    """Draw `most` row numbers without replacement, by weights: (rows,).

    They come in the order drawn. strata: (rows,) class numbers, and (classes,) quotas of rows that
    are kept in any case, even beyond `most`.
    """
    order = (rng.exponential(size=len(weights)) / weights).argsort()
    if strata is None:
        return order[:most]
    labels, quotas = strata[0][order], strata[1]
    kept = pd.Series(labels).groupby(labels).cumcount().to_numpy() < quotas[labels]
    kept[np.flatnonzero(~kept)[: max(most - kept.sum(), 0)]] = True
    return order[kept]
