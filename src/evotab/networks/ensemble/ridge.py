"""Ridge regression on blocks of features, with each block's penalty tuned by the evidence."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evotab.networks.algebra import Factor, gram_cholesky
from evotab.networks.records import Rows
from evotab.networks.weighting import rebalanced

TUNING_ROWS, TUNING_ROUNDS = 800, 10
FIRST_NOISE = 0.05
ROWS_AT_ONCE = 2048
FLOAT32_CONDITION = 1e6
"""Above this condition number, as on a table with no noise, float32 is too imprecise."""

Features = Callable[[np.ndarray], list[np.ndarray]]
"""From row numbers to each block's (rows, features), in float32."""


@dataclass(frozen=True)
class Ridge:
    coefficients: list[np.ndarray]
    """For each block, (features, outputs)."""
    intercept: np.ndarray
    """(outputs,)."""
    held_out: np.ndarray
    """(rows of all folds, outputs): each fold as predicted from the other rows."""


def ridge(features: Features, rows: Rows, folds: list[np.ndarray]) -> Ridge:
    """Fit rows.targets, which are of about unit size. The first rows tune the penalties."""
    first = rebalanced(rows[:TUNING_ROWS])
    blocks = features(np.arange(len(first)))
    means = [block.mean(axis=0) for block in blocks]
    roots = _roots(first)
    blocks = [(block - mean) * roots for block, mean in zip(blocks, means, strict=True)]
    lengths = [len(mean) for mean in means]
    scales = _scales(blocks, roots, first.targets * roots).repeat([*lengths, 1]).astype("f4")
    mean, roots = np.concatenate([*means, np.zeros(1, "f4")]), _roots(rows)

    def design(numbers: np.ndarray) -> np.ndarray:
        """The features and a constant, scaled so that every coefficient has a penalty of 1."""
        matrix = np.hstack([*features(numbers), np.ones((len(numbers), 1), "f4")])
        matrix -= mean
        matrix *= scales
        matrix *= roots[numbers]
        return matrix

    solve = _by_rows if len(rows) <= len(scales) else _by_features
    solution, held_out = solve(design, rows.targets * roots, folds)
    solution *= scales[:, None]
    *coefficients, constant = np.split(solution, np.cumsum(lengths))
    held_out /= roots[np.concatenate(folds)]
    return Ridge(coefficients, constant[0] - mean @ solution, held_out)


def _roots(rows: Rows) -> np.ndarray:
    """(rows, 1): multiplying each row by this turns weighted least squares into the plain kind."""
    return np.sqrt(rows.normalised_weights * len(rows), dtype=np.float32)[:, None]


def _factor(gram: np.ndarray, penalty: float) -> Factor:
    precise = np.trace(gram) / penalty > FLOAT32_CONDITION
    return gram_cholesky(gram.astype(float) if precise else gram, penalty)


def _scales(blocks: list[np.ndarray], constant: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """(blocks + 1,): each prior's deviation over the noise's, by MacKay's fixed point."""
    grams = np.array([block @ block.T for block in [*blocks, constant]])
    sizes = np.trace(grams, axis1=1, axis2=2) / len(targets) + 1e-9
    # At first the blocks share the targets' variance equally.
    variances, noise, outputs = 1 / (sizes * len(blocks)), FIRST_NOISE, targets.shape[1]
    for _ in range(TUNING_ROUNDS):
        factor = _factor(np.tensordot(variances.astype("f4"), grams, 1), noise)
        duals = factor.solve(targets)
        # One triangle of the inverse is enough for the traces.
        half = factor.half_inverse().T.astype(np.float32)
        half.flat[:: len(half) + 1] /= 2
        expected = 2 * np.tensordot(grams[:-1], half, 2) * outputs
        found = np.array([np.square(block.T @ duals.astype("f4")).sum() for block in blocks])
        variances[:-1] *= np.clip(found / np.maximum(expected, 1e-9), 0.1, 10)
        noise = max(noise * np.square(duals).sum() / (2 * np.trace(half) * outputs), 1e-6)
    return np.sqrt(variances / noise)


def _by_rows(
    design: Callable[[np.ndarray], np.ndarray], targets: np.ndarray, folds: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The dual form, for fewer rows than features."""
    matrix = design(np.arange(len(targets)))
    factor = _factor(matrix @ matrix.T, 1.0)
    duals = factor.solve(targets)
    half = factor.half_inverse()
    held_out = []
    for fold in folds:
        corner = half[np.ix_(fold, fold)]
        corner = corner + corner.T - np.diag(corner.diagonal())
        held_out.append(targets[fold] - np.linalg.solve(corner, duals[fold]))
    return matrix.T @ duals, np.concatenate(held_out)


def _by_features(
    design: Callable[[np.ndarray], np.ndarray], targets: np.ndarray, folds: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The primal form. Each fold is left out by subtracting its part of the Gram matrix."""

    def pieces(rows: np.ndarray) -> list[np.ndarray]:
        return [rows[first : first + ROWS_AT_ONCE] for first in range(0, len(rows), ROWS_AT_ONCE)]

    def products(rows: np.ndarray) -> np.ndarray:
        """The Gram matrix of those rows, with the targets as the last columns."""
        matrices = (np.hstack([design(piece), targets[piece]]) for piece in pieces(rows))
        return sum((matrix.T @ matrix for matrix in matrices), np.zeros((), np.float32))

    def solved(sums: np.ndarray) -> np.ndarray:
        gram, moments = np.hsplit(sums[: -targets.shape[1]], [-targets.shape[1]])
        return _factor(gram, 1.0).solve(moments)

    of_folds = [products(fold) for fold in folds]
    total = sum(of_folds, products(np.delete(np.arange(len(targets)), np.concatenate(folds))))
    held_out = []
    for fold, own in zip(folds, of_folds, strict=True):
        without = solved(total - own).astype(np.float32)
        held_out += [design(piece) @ without for piece in pieces(fold)]
    return solved(total), np.concatenate(held_out)
