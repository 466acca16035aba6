"""Sample weights: for rare classes, and for outliers."""

from dataclasses import replace

import numpy as np

from evotab.data.dataset import SKEW, Dataset, class_weights
from evotab.data.sampling import sample_rows
from evotab.networks.records import Rows


def has_dominant_class(labels: np.ndarray) -> bool:
    """Whether one class has over `SKEW` times the rows of all the others together."""
    commonest = np.bincount(labels).max()
    return bool(commonest > SKEW * (len(labels) - commonest))


def effective_rows(rows: Rows) -> float:
    """Kish's effective sample size of the weighted rows."""
    return float(1 / np.square(rows.normalised_weights).sum())


def with_huber_weights(rows: Rows, predicted: np.ndarray, limit: float) -> Rows:
    """Huber weights: rows whose error exceeds `limit` times the RMSE get less weight."""
    errors = np.abs(predicted - rows.targets)[:, 0]
    usual = np.sqrt(np.mean(errors**2)) + 1e-12
    return replace(rows, weights=1 / np.maximum(errors / (limit * usual), 1))


def rebalanced(rows: Rows) -> Rows:
    """Recompute the class weights, if there are any, for a subset of the rows."""
    if rows.weights is None or rows.targets.shape[1] == 1:
        return rows
    return replace(rows, weights=class_weights(rows.targets.argmax(axis=1)))


def sample(rows: Rows, most: int, rng: np.random.Generator) -> Rows:
    """At most that many rows. With class weights, rare classes are drawn first."""
    return rebalanced(
        rows[sample_rows(rows.normalised_weights, most, rng)] if len(rows) > most else rows
    )


def sample_positions(
    dataset: Dataset, positions: np.ndarray, most: int, rng: np.random.Generator
) -> np.ndarray:
    """The same for rows of a table, in the order drawn, so the first few are a sample too."""
    weights = class_weights(dataset.y[positions]) if dataset.balanced else np.ones(len(positions))
    return positions[sample_rows(weights, most, rng)]
