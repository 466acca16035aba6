"""Sample weights for rare classes and outliers, and the correction of weighted probabilities."""

from dataclasses import replace

import numpy as np

from evotab.data.dataset import SKEW, Dataset, class_frequencies, class_weights, rate_factors
from evotab.data.sampling import sample_rows
from evotab.networks.fitted import FittedNetworks
from evotab.networks.records import Rows

CALIBRATION_ROWS = 5000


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


def at_real_rates(fitted: FittedNetworks, dataset: Dataset, train: np.ndarray) -> FittedNetworks:
    """Set the class factors, so that mean probabilities on those rows equal class frequencies."""
    if not dataset.balanced:
        return fitted
    real = class_frequencies(dataset.y[train], len(dataset.classes))
    rows = sample_positions(dataset, train, CALIBRATION_ROWS, np.random.default_rng(0))
    labels, balanced = dataset.y[rows], fitted.predict(dataset.inputs.iloc[rows])
    # The sample favours rare classes, which these weights undo.
    factors = rate_factors(balanced, labels, class_weights(labels) * real[labels])
    # A class with no training row stays possible.
    return replace(fitted, class_factors=np.where(factors == 0, real, factors))
