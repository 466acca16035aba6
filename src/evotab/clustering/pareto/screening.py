"""Finding columns of pure noise, which after standardising weigh as much as any other."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import chdtri

from evotab.clustering.algorithms.partitions import cluster_means
from evotab.clustering.assigner import Assigner
from evotab.clustering.feature_selection import Features
from evotab.clustering.pareto.boundaries import rims

SCREENED_ROWS, FEWEST_ROWS, MOST_FEATURES = 2000, 60, 300
FALSE_ALARMS = 0.01
RARE = 0.02
# In standard errors. The deepest of many dips in a uniform column reaches about 3.5.
REAL_DIP = 4.7


def informative_columns(frame: pd.DataFrame, rng: Generator) -> list[str]:
    """Those that have several peaks, or depend on another. All, if none passes or can be tested."""
    if len(frame) < FEWEST_ROWS or not 1 < frame.shape[1] <= MOST_FEATURES:
        return list(frame)
    features = Features.of(frame, SCREENED_ROWS, rng)
    if not 1 < len(features.sources) <= MOST_FEATURES:
        return list(frame)
    columns = zip(_is_dependent(features.values), features.values.T, strict=True)
    return features.named(np.array([tied or _has_dip(column) for tied, column in columns]))


def rare_cluster_columns(assigner: Assigner) -> list[str]:
    """The column that best separates each rare cluster, whose rows are too few to make a peak."""
    labels, space = assigner.partitions[0], assigner.space
    centres = cluster_means(assigner.references, labels)[np.bincount(labels) < RARE * len(labels)]
    offsets = centres if space.axes is None else centres @ space.axes.T
    return [space.sources[np.abs(offset).argmax()] for offset in offsets]


def _has_dip(column: np.ndarray) -> bool:
    """By histograms of several widths. The root of a count has a constant standard error."""
    histograms = (np.histogram(column, bins)[0][None] + 0.5 for bins in (8, 16, 32, 64, 128))
    return any(np.max(np.sqrt(2 * rims(one)) - np.sqrt(2 * one)) > REAL_DIP for one in histograms)


def _is_dependent(values: np.ndarray) -> np.ndarray:
    """(features,) by χ² tests of each two, on bins that hold equally many rows."""
    rows, width = values.shape
    bins = int(np.clip(np.sqrt(rows / 10), 2, 6))
    members = np.eye(bins, dtype=np.float32)[values.argsort(axis=0).argsort(axis=0) * bins // rows]
    members = (members - members.mean(axis=0)).reshape(rows, -1)
    excess = (members.T @ members).reshape(width, bins, width, bins)
    statistics = np.square(excess).sum(axis=(1, 3)) * bins**2 / rows
    np.fill_diagonal(statistics, 0)
    return statistics.max(axis=1) > chdtri((bins - 1) ** 2, FALSE_ALARMS / width**2)
