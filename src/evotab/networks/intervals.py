"""Prediction intervals whose width follows the row: normalised conformal prediction.

A small model learns the usual size of the held-out errors. A quantile of the errors over that size
scales it to the coverage, and the width then grows with the distance from the table.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
import pandas as pd

from evotab.data.bounds import Bounds, ends
from evotab.data.dataset import Dataset
from evotab.data.encoding import Encoder
from evotab.errors import UserError
from evotab.storable import Floats, Storable

KNOTS, FOLDS, ROUNDS = 33, 5, 12
MOST_ERRORS, MOST_INPUTS = 10_000, 40
"""The most errors and inputs that the model of the errors' size is fitted on."""
FEWEST_UNCENSORED = 10
MOST_ANCHORS, MOST_ANCHOR_CELLS, MOST_PROBES, ROWS_AT_ONCE = 300, 30_000, 1000, 4096
LEVEL_PRIOR, BEND_PRIOR, INPUTS_PRIOR = 0.5, 0.1, 0.25
"""How much the logarithm of the size is expected to vary with each kind of feature."""
USUAL = 0.98
"""The quantile of the rows' distances to each other that still counts as near the table."""
DRIFT = 0.5
"""Beyond that, each standard deviation of distance adds this many of the target's to the width."""


def check_coverage(coverage: object) -> None:
    if not (isinstance(coverage, float | np.floating) and 0 < coverage < 1):
        raise UserError(
            f"An interval's coverage lies between 0 and 1, such as 0.9, not {coverage!r}."
        )


def conformal_quantile(errors: np.ndarray, coverage: float, independent: int) -> np.ndarray:
    """The bound for that fraction of new errors. independent: the number of independent errors."""
    # A new error is equally likely to have any of the n + 1 ranks among the old ones.
    position = np.clip((coverage * (independent + 1) - 0.5) / independent, 0, 1)
    return np.quantile(errors, position, axis=0, method="hazen")


@dataclass(frozen=True, eq=False)
class Width:
    """Half the width of one target's intervals, for rows near the table."""

    knots: Floats
    """Evenly spaced quantiles of the held-out predictions."""
    coefficients: Floats
    """Of the logarithm of the width, one for each of `_features`."""
    low: float
    typical: float
    high: float
    """The least, median and greatest width over the table. Widths are clipped to that range."""
    drift: float
    """The width added for each unit of distance from the table, in the target's units."""

    @classmethod
    def fit(
        cls,
        encoded: np.ndarray,
        true: np.ndarray,
        predicted: np.ndarray,
        units: np.ndarray,
        coverage: float,
    ) -> Self:
        """Each array has a row for each held-out prediction. units: group numbers from 0."""
        knots, spread = np.quantile(predicted, np.linspace(0, 1, KNOTS)), np.ptp(true) or 1.0
        features = _features(encoded, predicted, knots)
        # Errors of exactly zero, as at a bound, have no logarithm, so they get a floor.
        errors = np.abs(true - predicted) / spread + 1e-12
        errors = np.maximum(errors, 1e-3 * errors.mean())
        weight = (units.max() + 1) / len(units)
        # Cross-fitted, because in-sample ratios of error to size would be too small.
        ratios = np.empty(len(errors))
        for fold in np.unique(units % FOLDS):
            own = units % FOLDS == fold
            rest = ~own if not own.all() else own
            logs = features @ _log_size(features[rest], errors[rest], weight)
            ratios[own] = errors[own] / np.exp(logs[own].clip(logs[rest].min(), logs[rest].max()))
        coefficients = _log_size(features, errors, weight)
        coefficients[0] += np.log(spread * conformal_quantile(ratios, coverage, units.max() + 1))
        low, typical, high = np.quantile(np.exp(features @ coefficients), [0, 0.5, 1]).tolist()
        drift = DRIFT * spread * float(np.std(true / spread))
        return cls(knots, coefficients, low, typical, high, drift)

    def at(self, encoded: np.ndarray, predicted: np.ndarray, beyond: np.ndarray) -> np.ndarray:
        logs = _features(encoded, predicted, self.knots) @ self.coefficients
        return np.hypot(np.exp(logs).clip(self.low, self.high), self.drift * beyond)


@dataclass(frozen=True, eq=False)
class Intervals(Storable):
    encoder: Encoder
    anchors: Floats
    """(rows, encoded inputs): some of the table's rows."""
    usual: float
    """The distance within which nearly every row has an anchor that is not of its own group."""
    widths: list[Width]
    """One for each target."""

    @classmethod
    def fit(
        cls, dataset: Dataset, rows: np.ndarray, predicted: np.ndarray, coverage: float
    ) -> Self:
        """predicted: (rows, targets), each by a model that saw nothing of that row's group."""
        check_coverage(coverage)
        rng = np.random.default_rng(0)
        probes = rng.permutation(len(dataset))[:MOST_PROBES]
        encoder = Encoder.fit(dataset.inputs.iloc[probes])
        points, units = encoder.transform(dataset.inputs.iloc[probes]), dataset.units[probes]
        count = int(np.clip(MOST_ANCHOR_CELLS // points.shape[1], 20, MOST_ANCHORS))
        anchors = _spread_out(points, count)
        distances = _distances(points, points[anchors])
        distances[units[:, None] == units[anchors]] = np.inf
        usual = np.quantile(np.nan_to_num(distances.min(axis=1), posinf=0), USUAL)

        drawn = rng.permutation(len(rows))[:MOST_ERRORS]
        rows, predicted = rows[drawn], predicted[drawn]
        encoded = encoder.transform(dataset.inputs.iloc[rows], np.float32)
        widths = []
        for true, own, bounds in zip(dataset.y[rows].T, predicted.T, dataset.bounds, strict=True):
            kept = _uncensored(true, dataset.units[rows], bounds)
            units = pd.factorize(dataset.units[rows[kept]])[0]
            widths.append(Width.fit(encoded[kept], true[kept], own[kept], units, coverage))
        return cls(encoder, points[anchors].round(3), float(usual), widths)

    def half_widths(self, inputs: pd.DataFrame, predicted: np.ndarray) -> np.ndarray:
        """(rows, targets), like `predicted`."""
        halves = np.empty(predicted.shape)
        for start in range(0, len(inputs), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            encoded = self.encoder.transform(inputs.iloc[part])
            beyond = (_distances(encoded, self.anchors).min(axis=1) - self.usual).clip(0)
            for place, width in enumerate(self.widths):
                halves[part, place] = width.at(encoded, predicted[part, place], beyond)
        return halves


def _uncensored(true: np.ndarray, units: np.ndarray, bounds: Bounds) -> np.ndarray:
    """Which rows are off the bounds, or all rows if too few are.

    A bound cuts short the error of a value that lies on it. Such errors would shrink the intervals
    of the rows nearby, whose values may well leave the bound.
    """
    low, high = ends([bounds])
    inside = (low < true) & (true < high)
    return inside | (len(np.unique(units[inside])) < FEWEST_UNCENSORED)


def _features(encoded: np.ndarray, predicted: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """A constant, and then features whose coefficients are all expected to be about 1."""
    scores = [NormalDist().inv_cdf(p) for p in np.linspace(0.01, 0.99, len(knots))]
    # Tied knots, as at a bound, share the mean of their scores.
    distinct, tie = np.unique(knots, return_inverse=True)
    level = np.interp(predicted, distinct, np.bincount(tie, scores) / np.bincount(tie))
    inputs = encoded.clip(-3, 3).astype(float)
    outlying = np.sqrt(np.mean(inputs**2, axis=1)) - 1
    inputs = inputs[:, : 0 if inputs.shape[1] > MOST_INPUTS else None]
    return np.column_stack(
        [
            np.ones(len(level)),
            LEVEL_PRIOR * level,
            BEND_PRIOR * (level**2 - 1),
            LEVEL_PRIOR * outlying,
            INPUTS_PRIOR * inputs / max(inputs.shape[1], 1) ** 0.5,
        ]
    )


def _log_size(features: np.ndarray, errors: np.ndarray, weight: float) -> np.ndarray:
    """A gamma regression with a logarithmic link and a ridge. Each error counts `weight`."""
    ridge = np.diag([0.0] + [1 / weight] * (features.shape[1] - 1))
    solver = np.linalg.inv(features.T @ features + ridge)
    coefficients = np.zeros(features.shape[1])
    coefficients[0] = np.log(errors.mean())
    for _ in range(ROUNDS):
        # Clipped, so that one outlier cannot dominate the fit.
        ratios = np.minimum(errors / np.exp(features @ coefficients), 5)
        coefficients += solver @ (features.T @ (ratios - 1) - ridge @ coefficients)
    return coefficients


def _spread_out(points: np.ndarray, count: int) -> np.ndarray:
    """Farthest-point sampling of at most `count` rows, which reaches every corner of the table."""
    squares = np.einsum("ij,ij->i", points, points)
    chosen, nearest = [0], np.full(len(points), np.inf)
    while len(chosen) < count:
        last = chosen[-1]
        nearest = np.minimum(nearest, squares + squares[last] - 2 * points @ points[last])
        if nearest.max() < 1e-6:
            break
        chosen.append(int(nearest.argmax()))
    return np.array(chosen)


def _distances(points: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """(points, anchors)"""
    squares = np.square(points).sum(axis=1)[:, None] + np.square(anchors).sum(axis=1)
    return np.sqrt((squares - 2 * points @ anchors.T).clip(0))
