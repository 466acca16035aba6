"""From networks that were fitted as if all classes were equally common, back to the real rates."""

from dataclasses import replace

import numpy as np

from evotab.networks.fitted import FittedNetworks
from evotab.networks.weighting import class_shares, sample_positions
from evotab.tables.dataset import Dataset, class_weights

MOST_ROWS, ROUNDS = 5000, 20


def at_real_rates(fitted: FittedNetworks, dataset: Dataset, train: np.ndarray) -> FittedNetworks:
    """The same networks, whose mean probabilities on those rows are the classes' shares of them.

    By Bayes' rule, each probability is multiplied by its class's share. That is exact only for
    perfect networks, so the factors are then adjusted by proportional fitting.
    """
    if not dataset.balanced:
        return fitted
    real = class_shares(dataset.y[train], len(dataset.classes))
    rows = sample_positions(dataset, train, MOST_ROWS, np.random.default_rng(0))
    # The sample favours rare classes, which these weights undo.
    weights = class_weights(dataset.y[rows]) * real[dataset.y[rows]]
    balanced, factors = fitted.predict(dataset.inputs.iloc[rows]), real
    for _ in range(ROUNDS):
        probabilities = balanced * factors / (balanced @ factors)[:, None]
        factors = factors * real / np.average(probabilities, axis=0, weights=weights)
    return replace(fitted, class_shares=factors / factors.sum())
