"""Cholesky factors of the matrices that second-order training and ridge regression solve.

Each function works in the precision of the matrix that it is given.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_lapack_funcs

JITTERS = np.logspace(-5.5, 0, 12)
"""Jitter to try, as fractions of the diagonal, for a matrix that was summed in float32."""


@dataclass(frozen=True)
class Factor:
    lower: np.ndarray

    def solve(self, right: np.ndarray) -> np.ndarray:
        return get_lapack_funcs("potrs", [self.lower])(self.lower, right, lower=True)[0]

    def half_inverse(self) -> np.ndarray:
        """The lower triangle of the matrix's inverse, with zeros above it."""
        return get_lapack_funcs("potri", [self.lower])(self.lower, lower=True)[0]


def cholesky(matrix: np.ndarray, diagonal: np.ndarray | float) -> Factor | None:
    """Factor a symmetric matrix plus a diagonal. None if that is not positive definite."""
    total = matrix.copy()
    total.flat[:: len(total) + 1] += diagonal
    # The transpose is the same matrix in LAPACK's order, which saves a copy.
    lower, failed = get_lapack_funcs("potrf", [total])(total.T, lower=True, overwrite_a=True)
    return None if failed else Factor(lower)


def gram_cholesky(gram: np.ndarray, diagonal: np.ndarray | float) -> Factor:
    """Factor a Gram matrix plus a diagonal, adding the least jitter that succeeds."""
    for jitter in JITTERS:
        if factor := cholesky(gram, diagonal + jitter * gram.diagonal()):
            return factor
    raise FloatingPointError("the matrix is not finite")
