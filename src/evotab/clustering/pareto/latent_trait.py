"""A test for categorical data: do latent classes fit better than one continuous latent trait?

Such data always have peaks of density. So a latent class model is compared, by AIC, with Bock's
nominal response model of one normal trait.
"""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy.special import log_softmax, logsumexp, softmax

from evotab.clustering.algorithms.partitions import count
from evotab.clustering.imputation import MOST_LEVELS
from evotab.clustering.space import principal_axes

# The fraction of the columns that must be discrete. Others lose detail when cut into levels.
MOSTLY = 0.75
TRAIT = np.linspace(-4, 4, 33)
TRAIT_LOG_PRIOR = log_softmax(-(TRAIT**2) / 2)
# The deviation of a slope's prior. With no limit, a trait could turn into a switch between classes.
SLOPE = 3
# In log likelihood, after Akaike's penalty: odds of 20 to 1.
EVIDENCE = 3
EM_STEPS = 10


def is_mostly_discrete(frame: pd.DataFrame) -> bool:
    return bool(np.mean([_is_discrete(column) for _, column in frame.items()]) >= MOSTLY)


def has_classes(frame: pd.DataFrame, labels: np.ndarray) -> bool:
    """Whether these clusters explain the rows better than one trait, or independent columns, do."""
    blocks = [_indicators(one) for _, one in frame.items()]
    answers = np.hstack(blocks, dtype=float)
    widths = np.array([block.shape[1] for block in blocks if block.shape[1]])
    independent = _classes_fit(answers, widths, np.zeros_like(labels))
    null = max(independent, _trait_fit(answers, widths))
    return _classes_fit(answers, widths, labels) > null + EVIDENCE


def _is_discrete(column: pd.Series) -> bool:
    """Whether it is text, or has as few levels as a rating or an experiment's factor."""
    return not is_numeric_dtype(column) or column.nunique() <= min(MOST_LEVELS, len(column) / 2)


def _indicators(column: pd.Series) -> pd.DataFrame:
    """A 0/1 column for each level that occurs. A measurement is first cut into levels."""
    levels = column if _is_discrete(column) else pd.cut(column, MOST_LEVELS, labels=False)
    return pd.get_dummies(levels.to_numpy())


def _classes_fit(answers: np.ndarray, widths: np.ndarray, labels: np.ndarray) -> float:
    """-AIC / 2 of latent classes. answers: (rows, levels) 0/1. widths: each column's levels."""
    members = np.eye(count(labels))[labels]
    parameters = np.count_nonzero(members.T @ answers) - count(labels) * (len(widths) - 1) - 1
    for _ in range(EM_STEPS):
        probabilities = _within_columns(members.T @ answers + 1e-9, widths)
        joint = answers @ np.log(probabilities).T + np.log(members.mean(axis=0) + 1e-9)
        members = softmax(joint, axis=1)
    return float(logsumexp(joint, axis=1).sum() - parameters)


def _trait_fit(answers: np.ndarray, widths: np.ndarray) -> float:
    """-AIC / 2 where each level's log odds are linear in the trait."""
    from scipy.optimize import minimize  # Slow to import, and few tables get here.

    basis = np.column_stack((np.ones(len(TRAIT)), TRAIT))

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(2, -1)
        probabilities = _within_columns(np.exp((basis @ weights).clip(-200, 200)), widths)
        joint = answers @ np.log(probabilities).T + TRAIT_LOG_PRIOR
        counts = softmax(joint, axis=1).T @ answers
        gradient = basis.T @ (probabilities * _column_totals(counts, widths) - counts)
        gradient[1] += weights[1] / SLOPE**2
        prior = weights[1] @ weights[1] / SLOPE**2 / 2
        return prior - logsumexp(joint, axis=1).sum(), gradient.ravel()

    frequencies = answers.mean(axis=0)
    slopes = principal_axes(answers - frequencies, 1)[:, 0] * np.sqrt(len(widths))
    start = np.append(np.log(frequencies), slopes)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200})
    slopes = best.x[len(frequencies) :]
    return float(slopes @ slopes / SLOPE**2 / 2 - best.fun - 2 * (widths - 1).sum())


def _column_totals(values: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """(rows, levels) -> the same shape: for each level, the sum over its column's levels."""
    return np.add.reduceat(values, widths.cumsum() - widths, axis=1).repeat(widths, axis=1)


def _within_columns(values: np.ndarray, widths: np.ndarray) -> np.ndarray:
    return values / _column_totals(values, widths)
