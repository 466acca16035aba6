"""Prediction intervals from cross-validated residuals."""

import numpy as np

from evotab.errors import UserError

COVERAGE = 0.9


def check_coverage(coverage: object) -> None:
    if not (isinstance(coverage, float | np.floating) and 0 < coverage < 1):
        raise UserError(
            f"An interval's coverage lies between 0 and 1, such as 0.9, not {coverage!r}."
        )


def half_widths(
    residuals: np.ndarray, coverage: float = COVERAGE, rows: int | None = None
) -> np.ndarray:
    """(targets,): prediction ± this holds about that share of new rows.

    residuals: (predictions, targets), each from a model that never saw its row. Give `rows`, the
    number of distinct rows, where repeated folds predict each several times.
    """
    check_coverage(coverage)
    rows = rows or len(residuals)
    # A new residual is as likely to take any of the rows + 1 places among the old ones.
    position = np.clip((coverage * (rows + 1) - 0.5) / rows, 0, 1)
    return np.nanquantile(np.abs(residuals), position, axis=0, method="hazen")
