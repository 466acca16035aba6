"""Replicates as one row of their means.

Replicates have their specimen's error in common. A flexible model sees them agree, and overfits
that error.
"""

import numpy as np
import pandas as pd

from evotab.data.dataset import Dataset
from evotab.data.groups import Groups
from evotab.data.replicates import duplicates_by_chance, without_counters
from evotab.data.splits import Split

FEWEST_REPEATS = 0.1
"""As a fraction of the rows. A few duplicates do not affect a fit."""
MOST_DUPLICATES = 10
"""If inputs are so coarse that chance gives a row more duplicates, those are not replicates."""
MOST_DISAGREEMENT = 0.25
"""Between replicates' classes, relative to that between any two rows. With more, each row's
class is an independent outcome, such as whether a seed germinates."""


def replicate_means(dataset: Dataset, split: Split) -> tuple[Dataset, Split]:
    """What to fit: a table of the training rows' means and its split, or else the two as given."""
    train = split.train
    if (sets := _sets(dataset, train)) is None:
        return dataset, split
    inputs, first = dataset.inputs.iloc[train], np.unique(sets, return_index=True)[1]
    means = inputs.groupby(sets).first()
    measured = without_counters(inputs).select_dtypes("number")
    means[measured.columns] = measured.groupby(sets).mean()
    by_set, kept = dataset.targets.iloc[train].groupby(sets), train[first]
    table = Dataset(
        means,
        by_set.first() if dataset.classes else by_set.mean(),
        dataset.rows[kept],
        dataset.classes,
        dataset.balanced,
        Groups(pd.factorize(dataset.units[kept])[0], rows := np.arange(len(kept))),
    )
    return table, Split(rows, rows[:0], rows[np.isin(kept, split.validation)], split.number)


def one_of_each(dataset: Dataset, train: np.ndarray) -> np.ndarray:
    """The first row of each set of replicates, for a method too coarse to need their mean."""
    sets = _sets(dataset, train)
    return train if sets is None else train[np.sort(np.unique(sets, return_index=True)[1])]


def _sets(dataset: Dataset, train: np.ndarray) -> np.ndarray | None:
    """Each row's set of replicates, from 0, or None if the rows are best fitted as they are."""
    if dataset.groups is None:
        return None
    sets = np.unique(dataset.groups.replicates[train], return_inverse=True)[1]
    if not 2 <= sets.max() + 1 <= (1 - FEWEST_REPEATS) * len(train):
        return None
    if duplicates_by_chance(without_counters(dataset.inputs.iloc[train])) > MOST_DUPLICATES:
        return None
    if not dataset.classes:
        return sets
    labels = dataset.y[train]
    loses_a_class = set(labels) > set(labels[np.unique(sets, return_index=True)[1]])
    return None if loses_a_class or _disagreement(labels, sets) > MOST_DISAGREEMENT else sets


def _disagreement(labels: np.ndarray, sets: np.ndarray) -> float:
    def differing(cells: np.ndarray) -> float:
        """Of the pairs of rows in one cell, the fraction whose classes differ."""
        sizes = np.bincount(cells).astype(float)
        alike = np.unique(cells * (labels.max() + 1) + labels, return_counts=True)[1].astype(float)
        return 1 - (alike @ (alike - 1)) / (sizes @ (sizes - 1))

    return differing(sets) / max(differing(np.zeros_like(sets)), 1e-12)
