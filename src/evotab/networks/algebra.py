"""Cholesky factors of the matrices that second-order training and ridge regression solve."""

import numpy as np
from scipy.linalg.lapack import dpotrf


def cholesky(matrix: np.ndarray, diagonal: np.ndarray | float) -> np.ndarray | None:
    """The lower factor of a symmetric matrix plus a diagonal, unless rounding leaves it none."""
    total = matrix.astype(float)
    total.flat[:: len(total) + 1] += diagonal
    # The transpose is the same matrix in LAPACK's order, which saves a copy.
    factor, failed = dpotrf(total.T, lower=True, overwrite_a=True)
    return None if failed else factor


def gram_cholesky(gram: np.ndarray, diagonal: np.ndarray | float) -> np.ndarray:
    """The same for products summed in float32, with the added diagonal that rounding needs."""
    for rounding in np.logspace(-5.5, 0, 12):
        if (factor := cholesky(gram, diagonal + rounding * gram.diagonal())) is not None:
            return factor
    raise FloatingPointError("the matrix is not finite")
