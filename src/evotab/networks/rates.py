"""Correct the probabilities of networks that were fitted with class weights."""

from dataclasses import replace

import numpy as np

from evotab.data.dataset import Dataset, class_frequencies, class_weights, rate_factors
from evotab.networks.fitted import FittedNetworks
from evotab.networks.weighting import sample_positions

MOST_ROWS = 5000


def at_real_rates(fitted: FittedNetworks, dataset: Dataset, train: np.ndarray) -> FittedNetworks:
    """Set the class factors, so that mean probabilities on those rows equal class frequencies."""
    if not dataset.balanced:
        return fitted
    real = class_frequencies(dataset.y[train], len(dataset.classes))
    rows = sample_positions(dataset, train, MOST_ROWS, np.random.default_rng(0))
    labels, balanced = dataset.y[rows], fitted.predict(dataset.inputs.iloc[rows])
    # The sample favours rare classes, which these weights undo.
    factors = rate_factors(balanced, labels, class_weights(labels) * real[labels])
    # A class with no training row stays possible.
    return replace(fitted, class_factors=np.where(factors == 0, real, factors))
