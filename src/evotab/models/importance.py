"""Permutation importance: how much worse held-out rows are predicted with one input shuffled."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.networks.fitted import FittedNetworks
from evotab.tables.dataset import Dataset, class_weights
from evotab.tables.splits import Split

MOST_INPUTS = 50
MOST_ROWS, FEWEST_ROWS = 1000, 50
SCREENED_ROWS = 5000
# Rows × weights for one explanation: about a second.
WORK = 5e9


@dataclass(frozen=True)
class Importance:
    rises: np.ndarray
    """(inputs, targets): the rise in RMSE, or in log loss. NaN for an input that was not tried."""
    rows: int
    shuffles: int


def affordable_rows(fitted: FittedNetworks) -> int:
    return int(WORK / sum(group.weights.size for group in fitted.groups))


def permutation_importance(
    fitted: FittedNetworks, dataset: Dataset, split: Split, shuffles: int, rng: Generator
) -> Importance:
    """`fitted` has not seen `split.test`."""
    places = _candidates(dataset, rng.permutation(split.train)[:SCREENED_ROWS])
    room = max(affordable_rows(fitted) // len(places), FEWEST_ROWS)
    rows = rng.permutation(split.test)[: min(room, MOST_ROWS)]
    shuffles = min(shuffles, room // len(rows))
    repeated = np.tile(rows, shuffles)
    frame = dataset.inputs.iloc[repeated].reset_index(drop=True)
    before = _loss(dataset, repeated, fitted.predict(frame))
    rises = np.full((dataset.inputs.shape[1], len(before)), np.nan)
    for place in places:
        # Values come from the whole column: a fold of two rows has too few to trade among itself.
        shuffled = frame.copy(deep=False)
        donors = rng.integers(len(dataset), size=len(frame))
        shuffled.isetitem(place, dataset.inputs.iloc[:, place].array[donors])
        rises[place] = _loss(dataset, repeated, fitted.predict(shuffled)) - before
    return Importance(rises, len(rows), shuffles)


def _loss(dataset: Dataset, rows: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    true = dataset.y[rows]
    if not dataset.classes:
        return np.sqrt(np.mean((predicted - true) ** 2, axis=0))
    surprise = -np.log(predicted[np.arange(len(rows)), true].clip(1e-7))
    weights = class_weights(true) if dataset.balanced else None
    return np.average(surprise, weights=weights, keepdims=True)


def _candidates(dataset: Dataset, train: np.ndarray) -> np.ndarray:
    """All inputs or, of too many, those whose bands best explain a target on training rows."""
    if dataset.inputs.shape[1] <= MOST_INPUTS:
        return np.arange(dataset.inputs.shape[1])
    y = np.eye(len(dataset.classes))[dataset.y[train]] if dataset.classes else dataset.y[train]
    y = (y - y.mean(axis=0)) / y.std(axis=0).clip(1e-300)
    strengths = []
    for _, column in dataset.inputs.iloc[train].items():
        if pd.api.types.is_numeric_dtype(column):
            column = np.ceil(4 * column.rank(pct=True))
        bands = pd.factorize(column, use_na_sentinel=False)[0]
        sums = np.zeros((bands.max() + 1, y.shape[1]))
        np.add.at(sums, bands, y)
        between = (sums**2 / np.bincount(bands)[:, None]).sum(axis=0).max()
        strengths.append(between - bands.max())
    return np.sort(np.argsort(strengths)[-MOST_INPUTS:])
