"""Replicates as one row of their means.

They share their specimen's own error. A flexible model that sees them agree takes that error for
a sharp feature of the surface.
"""

import numpy as np
import pandas as pd

from evotab.tables.dataset import Dataset
from evotab.tables.groups import Groups
from evotab.tables.replicates import without_counters
from evotab.tables.splits import Split

MOST_TWINS_BY_CHANCE = 10
"""Inputs so coarse that chance gives a row more twins make a table of cells, not of specimens."""
MOST_DISAGREEMENT = 0.25
"""Between replicates' classes, as a share of that between any two rows. With more, each row's
class is an outcome of its own, like a seed's germinating."""


def replicate_means(dataset: Dataset, split: Split) -> tuple[Dataset, Split]:
    """What to fit: a table of the training rows' means and its split, or else the two as given."""
    train = split.train
    sets = dataset.groups.replicates[train] if dataset.groups else train
    _, first, sets = np.unique(sets, return_index=True, return_inverse=True)
    if not 1 < len(first) < len(train):
        return dataset, split
    inputs = dataset.inputs.iloc[train]
    if _twins_by_chance(without_counters(inputs)) > MOST_TWINS_BY_CHANCE:
        return dataset, split
    if dataset.classes and _disagreement(dataset.y[train], sets) > MOST_DISAGREEMENT:
        return dataset, split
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


def _twins_by_chance(inputs: pd.DataFrame) -> float:
    """How many rows would equal a given one, if the columns had nothing to do with each other."""
    shares = (column.value_counts(normalize=True, dropna=False) for _, column in inputs.items())
    return len(inputs) * float(np.prod([np.sum(one**2) for one in shares]))


def _disagreement(labels: np.ndarray, sets: np.ndarray) -> float:
    def differing(cells: np.ndarray) -> float:
        """Of the pairs of rows in one cell, the share whose classes differ."""
        sizes = np.bincount(cells).astype(float)
        alike = np.unique(cells * (labels.max() + 1) + labels, return_counts=True)[1].astype(float)
        return 1 - (alike @ (alike - 1)) / (sizes @ (sizes - 1))

    return differing(sets) / max(differing(np.zeros_like(sets)), 1e-12)
