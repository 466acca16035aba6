"""Permutation importance: how much worse held-out rows are predicted with one input shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.data.dataset import Dataset, class_weights
from evotab.data.splits import Split
from evotab.fitted import FittedModel

MOST_INPUTS = 50
MOST_ROWS, FEWEST_ROWS = 1000, 50
SCREENED_ROWS = 5000
# Multiplications for one explanation: about a second.
WORK = 5e9


@dataclass(frozen=True)
class Shuffled:
    """Held-out rows of one split, predicted as they are and with each input shuffled in turn."""

    rows: np.ndarray
    """(rows,) positions in the table."""
    shuffles: int
    predicted: np.ndarray
    """(rows, outputs)"""
    loss: np.ndarray
    """(rows, targets): the squared error, or the log loss."""
    predicted_without: dict[int, np.ndarray]
    """By the index of each shuffled input: the mean over its shuffles."""
    loss_without: dict[int, np.ndarray]


def affordable_rows(fitted: FittedModel) -> int:
    return int(WORK / fitted.cost)


def shuffle_inputs(
    fitted: FittedModel, dataset: Dataset, split: Split, shuffles: int, rng: Generator
) -> Shuffled:
    """`fitted` predicts the targets, and has not seen `split.test`."""
    places = _candidates(dataset, rng.permutation(split.train)[:SCREENED_ROWS])
    room = max(affordable_rows(fitted) // len(places), FEWEST_ROWS)
    rows = rng.permutation(split.test)[: min(room, MOST_ROWS)]
    shuffles = min(shuffles, room // len(rows))
    repeated = np.tile(rows, shuffles)
    frame = dataset.inputs.iloc[repeated].reset_index(drop=True)

    def predict(frame: pd.DataFrame) -> list[np.ndarray]:
        predicted = fitted.predict(frame)
        both = predicted, _loss(fitted, dataset.y[repeated], predicted)
        return [one.reshape(shuffles, len(rows), -1).mean(axis=0) for one in both]

    without, loss_without = {}, {}
    for place in places.tolist():
        # Values are drawn from the whole column, because a fold may have only two rows.
        shuffled = frame.copy(deep=False)
        donors = rng.integers(len(dataset), size=len(frame))
        shuffled.isetitem(place, dataset.inputs.iloc[:, place].array[donors])
        without[place], loss_without[place] = predict(shuffled)
    predicted, loss = predict(frame)
    return Shuffled(rows, shuffles, predicted, loss, without, loss_without)


def _loss(fitted: FittedModel, true: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """true: (rows, targets) of values, or (rows,) of class numbers."""
    if true.ndim == 2:
        return (predicted - true) ** 2
    # A model that was fitted with class weights is scored on the probabilities that it fitted.
    odds = fitted.class_scores(predicted)
    return -np.log((odds[np.arange(len(true)), true] / odds.sum(axis=1)).clip(1e-7))


def importance(
    dataset: Dataset, splits: Sequence[Shuffled], place: int
) -> tuple[np.ndarray, np.ndarray]:
    """(targets,) the rise in RMSE or log loss on all splits' rows, and its standard error.

    A split in which the input was not shuffled adds a rise of 0.
    """
    rows = np.concatenate([one.rows for one in splits])
    before = np.concatenate([one.loss for one in splits])
    after = np.concatenate([one.loss_without.get(place, one.loss) for one in splits])
    weights = class_weights(dataset.y[rows]) if dataset.balanced else np.ones(len(rows))
    weights = weights[:, None] / weights.sum()
    if not dataset.classes:
        before, after = _parts_of_rmse(before), _parts_of_rmse(after)
    rise = np.sum(weights * (after - before), axis=0)
    by_unit = pd.DataFrame(weights * (after - before - rise)).groupby(dataset.units[rows]).sum()
    return rise, np.linalg.norm(by_unit, axis=0)


def _parts_of_rmse(squared: np.ndarray) -> np.ndarray:
    """Each row's term in a linear approximation of the RMSE (the delta method)."""
    rmse = np.sqrt(squared.mean(axis=0)).clip(1e-300)
    return (squared / rmse + rmse) / 2


def _candidates(dataset: Dataset, train: np.ndarray) -> np.ndarray:
    """All inputs or, if there are too many, those whose quartiles best explain a target."""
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
