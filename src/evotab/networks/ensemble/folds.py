"""Which of the training rows are used, and how they are held out in turn."""

import numpy as np
import pandas as pd

from evotab.tables.dataset import Dataset
from evotab.tables.encoding import MOST_CATEGORIES
from evotab.tables.splits import Dealer

MOST_ROWS = 200_000
MOST_VALUES = 12_000_000
"""Rows × (inputs + classes)."""
LARGE = 2500
"""With more rows, one fold is enough to tell good members from poor ones."""


def most_rows(dataset: Dataset) -> int:
    text = dataset.inputs.select_dtypes(exclude="number")
    levels = int(text.nunique().clip(upper=MOST_CATEGORIES).sum())
    return min(MOST_ROWS, MOST_VALUES // (dataset.inputs.shape[1] + levels + len(dataset.classes)))


def inner_folds(
    inputs: pd.DataFrame, labels: np.ndarray | None, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """At most that many folds, none empty. Rows with equal inputs stay together."""
    folds = Dealer.of(inputs, labels).folds(np.arange(len(inputs)), count, rng)
    return [fold for fold in folds if len(fold)]


def member_folds(
    inputs: pd.DataFrame,
    labels: np.ndarray | None,
    validation: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """validation: (rows,) of booleans. Those rows, held out by the table's own rule, come first."""
    first = [np.flatnonzero(validation)] if 0 < validation.mean() <= 0.5 else []
    others = np.flatnonzero(~validation) if first else np.arange(len(inputs))
    of_others = None if labels is None else labels[others]
    dealt = inner_folds(inputs.iloc[others], of_others, count - len(first), rng)
    folds = first + [others[fold] for fold in dealt]
    return folds[:1] if len(inputs) > LARGE else folds
