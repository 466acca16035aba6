"""How good one rule is on some rows."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from evotab.rules.conditions import Columns, Condition, compatibility


def measure_rules(
    rules: Iterable[tuple[Sequence[Condition], np.ndarray]], columns: Columns
) -> pd.DataFrame:
    """For each pair of conditions and the (rows,) mask of their class: its figures.

    A row counts as far as it meets the conditions. NaN stands for a ratio of nothing.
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
    """The figures under names that can stand beside those of the training rows."""
    return figures.add_prefix("held_out_")
