"""Ridge regression on blocks of features, with each block's penalty tuned by the evidence."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotri, dpotrs

from evotab.networks.algebra import gram_cholesky

X = dict(rounds=6, rows=800, pull=0.0, s2=0.05)
ROWS_AT_ONCE = 2048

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


def ridge(
    features: Features, targets: np.ndarray, weights: np.ndarray, folds: list[np.ndarray]
) -> Ridge:
    """targets: (rows, outputs), of about unit size; weights: (rows,). Rows are in random order."""
    every = np.arange(len(targets))
    first = every[: X["rows"]]
    roots = np.sqrt(weights / weights.mean(), dtype=np.float32)[:, None]
    wanted = (targets * roots).astype(np.float32)
    blocks = features(first)
    means = [block.mean(axis=0) for block in blocks]
    centred = [(block - mean) * roots[first] for block, mean in zip(blocks, means, strict=True)]
    scales = np.repeat(_scales(centred, roots[first], wanted[first]), [*map(len, means), 1]).astype(
        "f4"
    )
    mean = np.concatenate([*means, np.zeros(1, "f4")])

    def design(rows: np.ndarray) -> np.ndarray:
        """The features, scaled so that every coefficient has a penalty of 1."""
        matrix = np.hstack([*features(rows), np.ones((len(rows), 1), "f4")])
        matrix -= mean
        matrix *= scales
        matrix *= roots[rows]
        return matrix

    solve = _by_rows if len(every) <= len(scales) else _by_features
    solution, held_out = solve(design, wanted, folds)
    solution *= scales[:, None]
    *coefficients, constant = np.split(solution, np.cumsum([len(part) for part in means]))
    return Ridge(
        coefficients, constant[0] - mean @ solution, held_out / roots[np.concatenate(folds)]
    )


def _scales(blocks: list[np.ndarray], constant: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """(blocks + 1,): each prior's deviation over the noise's, by MacKay's fixed point."""
    grams = np.array([block @ block.T for block in [*blocks, constant]])
    sizes = np.trace(grams, axis1=1, axis2=2) / len(targets) + 1e-9
    variances, noise, outputs = 1 / (sizes * len(blocks)), X["s2"], targets.shape[1]
    for _ in range(X["rounds"]):
        factor = gram_cholesky(np.tensordot(variances.astype("f4"), grams, 1), noise)
        duals = dpotrs(factor, targets, lower=True)[0]
        half = dpotri(factor, lower=True, overwrite_c=True)[0].T.astype(np.float32)
        half.flat[:: len(half) + 1] /= 2
        expected = 2 * np.tensordot(grams[:-1], half, 2) * outputs
        found = np.array([np.square(block.T @ duals.astype("f4")).sum() for block in blocks])
        pull = X["pull"] / variances[:-1]
        variances[:-1] *= np.clip((found + pull) / np.maximum(expected + pull, 1e-9), 0.1, 10)
        noise = max(noise * np.square(duals).sum() / (2 * np.trace(half) * outputs), 1e-6)
    return np.sqrt(variances / noise)


def _by_rows(
    design: Callable[[np.ndarray], np.ndarray], targets: np.ndarray, folds: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """With fewer rows than features, solve for one number a row."""
    matrix = design(np.arange(len(targets)))
    factor = gram_cholesky(matrix @ matrix.T, 1.0)
    duals = dpotrs(factor, targets, lower=True)[0]
    half = dpotri(factor, lower=True, overwrite_c=True)[0]
    held_out = []
    for fold in folds:
        corner = half[np.ix_(fold, fold)]
        corner = corner + corner.T - np.diag(corner.diagonal())
        held_out.append(targets[fold] - np.linalg.solve(corner, duals[fold]))
    return matrix.T @ duals, np.concatenate(held_out)


def _by_features(
    design: Callable[[np.ndarray], np.ndarray], targets: np.ndarray, folds: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """With more, sum the products a few rows at a time, and take each fold's back out."""

    def pieces(rows: np.ndarray) -> list[np.ndarray]:
        return np.array_split(rows, -(-len(rows) // ROWS_AT_ONCE))

    def products(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gram = moments = np.zeros(1)
        for piece in pieces(rows):
            matrix = design(piece)
            gram, moments = gram + matrix.T @ matrix, moments + matrix.T @ targets[piece]
        return gram, moments

    def solved(gram: np.ndarray, moments: np.ndarray) -> np.ndarray:
        return dpotrs(gram_cholesky(gram, 1.0), moments, lower=True)[0]

    gram, moments = products(np.arange(len(targets)))
    held_out = []
    for fold in folds:
        own_gram, own_moments = products(fold)
        without = solved(gram - own_gram, moments - own_moments).astype(np.float32)
        held_out += [design(piece) @ without for piece in pieces(fold)]
    return solved(gram, moments), np.concatenate(held_out)
