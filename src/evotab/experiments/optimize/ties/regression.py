"""Stepwise regression: the few terms that explain a column, with round coefficients."""

from collections.abc import Callable, Iterator

import numpy as np

SPARE_ROWS = 3
SIGNIFICANT = 20.0
"""The χ² by which a term, or one more digit of a coefficient, must improve the fit."""
EXACT = 1e-22
"""A residual below this fraction of the target's variance is floating-point error."""


def forward_selection(terms: np.ndarray, target: np.ndarray, most: int) -> tuple[list[int], float]:
    """The chosen columns of `terms`, in order, and the fraction of variance left unexplained."""
    terms, left = _standardised(terms), _standardised(target[:, None])[:, 0]
    chosen: list[int] = []
    while len(chosen) < most and left @ left > EXACT:
        lengths = np.einsum("ij,ij->j", terms, terms)
        gains = (left @ terms) ** 2 / np.where(lengths > 1e-14, lengths, np.inf)
        if not gains[best := int(gains.argmax())] > 0:
            break
        chosen.append(best)
        direction = terms[:, best] / np.sqrt(lengths[best])
        left = left - direction * (direction @ left)
        terms -= np.outer(direction, direction @ terms)
    return chosen, float(left @ left)


def needed_terms(terms: np.ndarray, target: np.ndarray, unexplained: float) -> list[int]:
    """The significant terms. None, if more than that fraction of the variance is unexplained."""
    rows, count = terms.shape
    most = count if count <= rows - SPARE_ROWS else rows // 2
    chosen, left = forward_selection(terms, target, most)
    if left > unexplained:
        return []
    terms, target = _standardised(terms), _standardised(target[:, None])[:, 0]
    while chosen:
        inverse = np.linalg.pinv(terms[:, chosen])
        weights = inverse @ target
        left = np.sum((target - terms[:, chosen] @ weights) ** 2) + EXACT
        rises = weights**2 / (inverse**2).sum(axis=1)
        if (rows - len(chosen) - 1) * np.log1p(rises.min() / left) > SIGNIFICANT:
            break
        del chosen[rises.argmin()]
    return sorted(chosen) if left <= unexplained else []


def round_coefficients(
    terms: np.ndarray, target: np.ndarray, holds: Callable[[np.ndarray], bool], logged: bool
) -> np.ndarray | None:
    """(terms + 1,), the constant last, with the fewest digits that fit. None unless it `holds`.

    With `logged`, it is the exponential of the constant that should be round.
    """
    terms = np.column_stack([terms, np.ones(len(terms))])
    sizes, floor = np.linalg.norm(terms, axis=0), EXACT * np.sum(target**2)

    def fit(given: np.ndarray) -> tuple[np.ndarray, float]:
        """Least squares for the coefficients that are NaN."""
        free, known = np.isnan(given), np.nan_to_num(given)
        known[free] = np.linalg.lstsq((terms / sizes)[:, free], target - terms @ known)[0]
        known[free] /= sizes[free]
        return known, np.sum((target - terms @ known) ** 2) + floor

    given = np.full(len(sizes), np.nan)
    best, left = fit(given)
    if not holds(best):
        return None
    # First try a constant of 0, which makes the other estimates more precise.
    for place in (-1, *range(len(given))):
        if not np.isnan(given[place]):
            continue
        for value in [0.0] if place < 0 else _roundings(best, place, logged):
            trial = given.copy()
            trial[place] = value
            rounded, more = fit(trial)
            if (len(terms) - len(given)) * np.log(more / left) <= SIGNIFICANT and holds(rounded):
                given, best, left = trial, rounded, more
                break
    return best


def _roundings(coefficients: np.ndarray, place: int, logged: bool) -> Iterator[float]:
    exponential = logged and place == len(coefficients) - 1
    value = np.exp(coefficients[place]) if exponential else coefficients[place]
    for digits in range(1, 10):
        rounded = float(f"{value:.{digits}g}")
        yield np.log(rounded) if exponential else rounded


def _standardised(columns: np.ndarray) -> np.ndarray:
    """With mean 0 and length 1, or all 0 where a column is constant."""
    centred = columns - columns.mean(axis=0)
    return centred / np.where(np.ptp(columns, axis=0) > 0, np.linalg.norm(centred, axis=0), np.inf)
