"""The members' blend weights, from their predictions of held-out rows."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from evotab.networks.records import Rows
from evotab.networks.weighting import effective_rows

POWER = 2
"""A member's weight falls with this power of its mean squared error."""
PULL = 10.0
"""For classes, the penalty on unequal blend weights, in units of summed log loss."""
TEMPERATURE_PULL = 0.5
"""The penalty on each member's temperature, which would be infinite if it made no mistake."""


def squared_errors(held_out: np.ndarray, rows: Rows) -> np.ndarray:
    """(members,) mean squared errors, above zero, from held_out: (members, rows, 1)."""
    return np.square(held_out - rows.targets).mean(axis=(1, 2)) + 1e-12


def blend_numbers(held_out: np.ndarray, rows: Rows) -> np.ndarray:
    """(members,) weights that add up to 1, from held_out: (members, rows, 1).

    Members with similar errors get similar weights, and a far better one gets nearly all. Weights
    that are fitted to the held-out rows overfit them, and do worse on new rows.
    """
    errors = squared_errors(held_out, rows)
    weights = (errors.min() / errors) ** POWER
    return weights / weights.sum()


def blend_classes(held_out: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Weights (members,) and offsets (classes,) that turn logits into calibrated probabilities.

    held_out: (members, rows, classes).
    """
    temperatures = np.array([_fit(one[None], rows, TEMPERATURE_PULL)[0][0] for one in held_out])
    weights, offsets = _fit(held_out * temperatures[:, None, None], rows, PULL)
    return weights * temperatures, offsets


def _fit(logits: np.ndarray, rows: Rows, pull: float) -> tuple[np.ndarray, np.ndarray]:
    """Minimise the log loss, with the weights pulled towards equal ones and offsets to zero."""
    members, _, classes = logits.shape
    counts = rows.normalised_weights[:, None] * effective_rows(rows)
    start = np.concatenate([np.full(members, 1 / members), np.zeros(classes)])
    pulls = np.concatenate([np.full(members, pull), np.full(classes, 1.0)])

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(np.tensordot(values[:members], logits, 1) + values[members:], axis=1)
        errors, moved = (np.exp(logs) - rows.targets) * counts, values - start
        slopes = np.concatenate([np.tensordot(logits, errors, 2), errors.sum(axis=0)])
        return pulls @ moved**2 - np.sum(logs * rows.targets * counts), slopes + 2 * pulls * moved

    bounds = [(0, None)] * members + [(None, None)] * classes
    best = minimize(loss, start, jac=True, bounds=bounds).x
    return best[:members], best[members:]
