"""Which of the training rows are used, and how they are held out in turn."""

import numpy as np

from evotab.data.dataset import Dataset
from evotab.data.encoding import MOST_CATEGORIES
from evotab.data.splits import Splitter

MOST_ROWS = 200_000
MOST_VALUES = 12_000_000
"""Rows × (inputs + classes)."""
LARGE = 2500
"""With more rows, one fold is enough to tell good members from poor ones."""


def most_rows(dataset: Dataset) -> int:
    text = dataset.inputs.select_dtypes(exclude="number")
    levels = int(text.nunique().clip(upper=MOST_CATEGORIES).sum())
    return min(MOST_ROWS, MOST_VALUES // (dataset.inputs.shape[1] + levels + len(dataset.classes)))


def member_folds(
    splitter: Splitter, validation: np.ndarray, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """validation: (rows,) of booleans. The split's validation rows make the first fold."""
    # In a split by time, the validation rows may begin within a group.
    validation = np.isin(splitter.units, splitter.units[validation])
    first = [np.flatnonzero(validation)] if 0 < validation.mean() <= 0.5 else []
    others = np.flatnonzero(~validation) if first else np.arange(len(validation))
    folds = first + splitter.folds(others, count - len(first), rng)
    return folds[:1] if len(validation) > LARGE else folds
