"""Confidence, coverage and lift of rules."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from evotab.rules.conditions import Columns, Condition, compatibility


def measure_rules(
    rules: Iterable[tuple[Sequence[Condition], np.ndarray]], columns: Columns
) -> pd.DataFrame:
    """The measures of each rule, given as its conditions and the (rows,) mask of its class.

    A row counts by its membership in the conditions. A ratio of 0 / 0 is NaN.
    """
    counts = []
    for conditions, wanted in rules:
        match = compatibility(conditions, columns)
        total = np.count_nonzero if match.dtype == bool else np.sum
        counts.append((total(match), total(match * wanted), np.count_nonzero(wanted), len(wanted)))
    matched, hits, in_class, rows = np.array(counts, dtype=float).reshape(-1, 4).T
    with np.errstate(invalid="ignore", divide="ignore"):
        confidence = hits / matched
        return pd.DataFrame(
            {
                "confidence": confidence,
                "coverage": hits / in_class,
                "lift": confidence * rows / in_class,
                "matched": matched,
            }
        )


def held_out(figures: pd.DataFrame) -> pd.DataFrame:
    """Prefix the columns, so that they can be joined to those of the training rows."""
    return figures.add_prefix("held_out_")
