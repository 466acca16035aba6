"""From the best partition to the answer: one cluster, unless there is evidence for more."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.clustering.algorithms.partitions import absorb_outliers, count
from evotab.clustering.pareto.latent_trait import has_classes, is_mostly_discrete
from evotab.clustering.result import ClusterResult
from evotab.clustering.sample import FEW_DISTINCT, MOST_REPLICATES, draw_rows
from evotab.data.dataset import contingency_table

# The best of a hundred partitions of one skewed blob often scores a little above one cluster.
MARGIN = 0.35
# Rows that share settings or sources form many small groups. So a partition of categorical data,
# or one with over MANY × √points clusters, needs HIGH_SCORE.
MANY, HIGH_SCORE = 0.4, 0.75
TESTED_ROWS = 2000


def is_clear(labels: np.ndarray, score: float, single_score: float) -> bool:
    """Whether a partition's score sets it far enough above the single cluster's."""
    many = count(labels) > MANY * np.sqrt(len(labels))
    return score >= single_score + MARGIN and (score >= HIGH_SCORE or not many)


def split_by_islands(labels: np.ndarray, islands: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Split each cluster that spans a gap. A small island has little effect on the scores."""
    # An island that is the main part of no cluster becomes one cluster, however it was divided.
    is_home = np.isin(islands, contingency_table(labels, islands).argmax(axis=1))
    return absorb_outliers(labels * is_home * count(islands) + islands, points)


def are_only_levels(
    frame: pd.DataFrame, informative: list[str], found: ClusterResult, rng: Generator
) -> bool:
    """Whether the clusters are just the levels of categories, ratings or a design's factors."""
    if found.islands > 1 or not is_mostly_discrete(frame[informative]):
        return False
    if found.front["score"].iloc[0] < HIGH_SCORE:
        return True
    rows = frame.iloc[draw_rows(frame, TESTED_ROWS, rng)]
    return not (_are_copies(rows) or has_classes(rows[informative], found.assigner.labels(rows)))


def _are_copies(frame: pd.DataFrame) -> bool:
    """A few distinct rows, with more copies than replicates have, and not spaced like ratings."""
    numbers = frame.select_dtypes("number").items()
    gaps = any((np.diff(np.unique(column.dropna())) != 1).any() for _, column in numbers)
    distinct = len(frame.drop_duplicates())
    return gaps and distinct <= FEW_DISTINCT and len(frame) > MOST_REPLICATES * distinct
