"""One permutation test on held-out rows, for methods, inputs and rules.

Each hypothesis is that something improves the predictions. Its R² is the fraction of the squared
error that it removes. The R² of predictions is at most their squared correlation with the targets.
So the p-value is how often shuffled targets reach that squared correlation with any of the things
that were tested (Westfall and Young's max-T).

A test of the observed correlation would reject too often, because in cross-validation each row
helps to predict the others. The R² falls when a model fits noise, and we also adjust it by one
degree of freedom. In simulation this keeps false positives below the level (benchmarks/noise.py).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

SIGNIFICANCE = 0.05
MOST_SHUFFLES, FEWEST_SHUFFLES = 1999, 199
# The limit on shuffles × values, which takes about a second.
WORK = 2e8
# On fewer units, or where chance alone reaches this R², the test has too little power.
FEWEST_UNITS, USEFUL_R2 = 20, 0.25


@dataclass(frozen=True)
class Contrast:
    """Held-out rows, predicted with and without the thing that is tested."""

    rows: np.ndarray
    """(predictions,) positions in the table. A row recurs with each repeat of the splits."""
    residual: np.ndarray
    """(predictions, outputs): measured − predicted without it. A class is coded 0 or 1."""
    shift: np.ndarray
    """(predictions, outputs): predicted with it − predicted without it."""


@dataclass(frozen=True)
class Evidence:
    p_values: list[float]
    """One per contrast, corrected for multiple comparisons."""
    rows: int
    units: int
    """How many independent units the held-out rows make."""
    is_scant: bool
    """Whether they are too few to tell a useful model from chance."""


def permutation_test(contrasts: Sequence[Contrast], units: np.ndarray) -> Evidence:
    """units: (rows of the table,) the same number for rows that are not independent.

    The mean residuals are permuted between units. The variation within a unit counts as one more
    observation, whose sign is flipped at random.
    """
    rows = np.unique(np.concatenate([contrast.rows for contrast in contrasts]))
    unit_of = np.unique(units[rows], return_inverse=True)[1]
    members = _summing(unit_of, unit_of.max() + 1)
    sizes = np.bincount(unit_of)[:, None]
    r2, parts = [], []
    for contrast in contrasts:
        explained, residual, shift = _by_row(contrast, rows)
        mean, total = members @ residual / sizes, members @ shift
        r2.append(explained)
        parts.append((mean, total, (members @ (residual * shift) - mean * total).sum(axis=1)))
    # (units, contrasts, outputs), the same, and (units, contrasts)
    means, totals, within = (np.stack(part, axis=1) for part in zip(*parts, strict=True))
    # A fixed seed, so that the same predictions always get the same verdict.
    rng, count = np.random.default_rng(0), len(sizes)
    by_chance = np.empty(int(np.clip(WORK / means.size, FEWEST_SHUFFLES, MOST_SHUFFLES)))
    for shuffle in range(len(by_chance)):
        between = np.einsum("uco,uco->c", means[rng.permutation(count)], totals)
        correlation = between + rng.choice((-1.0, 1.0), count) @ within
        by_chance[shuffle] = max(correlation.max(), 0) ** 2
    # Kish's effective sample size, for units of unequal size.
    effective = max(len(rows) ** 2 / np.sum(sizes**2.0), 2)
    adjusted = 1 - (1 - np.array(r2)) * effective / (effective - 1)
    # Rounding must not break the ties that a rule's counts make.
    reached = (by_chance >= adjusted[:, None] - 1e-9).sum(axis=1)
    p_values = (1 + reached) / (1 + len(by_chance))
    is_scant = count < FEWEST_UNITS or np.quantile(by_chance, 1 - SIGNIFICANCE) > USEFUL_R2
    return Evidence(p_values.tolist(), len(rows), count, bool(is_scant))


def _summing(groups: np.ndarray, count: int) -> csr_array:
    """The (count, len(groups)) matrix that adds up the rows of each group."""
    places = np.arange(len(groups))
    return csr_array((np.ones(len(groups)), (groups, places)), shape=(count, len(groups)))


def _by_row(contrast: Contrast, rows: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The R², and each row's mean residual and mean shift, centred and scaled to norm 1."""
    places = np.searchsorted(rows, contrast.rows)
    weights = 1 / np.bincount(places)[places, None]
    adding = _summing(places, len(rows))

    def centred(values: np.ndarray) -> np.ndarray:
        return values - (weights * values).sum(axis=0) / (weights.sum() or 1)

    def by_row(values: np.ndarray) -> np.ndarray:
        means = adding @ (weights * centred(values))
        return means / (np.linalg.norm(means) or 1)

    before = np.sum(weights * centred(contrast.residual) ** 2)
    after = np.sum(weights * (contrast.residual - contrast.shift) ** 2)
    r2 = float(1 - after / before) if before > 0 else 0.0
    return r2, by_row(contrast.residual), by_row(contrast.shift)
