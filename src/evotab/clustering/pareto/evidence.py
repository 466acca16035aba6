"""From the best partition to the answer: one cluster, unless there is evidence for more."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.clustering.algorithms.partitions import absorb_outliers, count
from evotab.clustering.pareto.latent_trait import has_classes, is_mostly_discrete
from evotab.clustering.result import ClusterResult
from evotab.clustering.sample import FEW_KINDS, MOST_REPLICATES, draw_rows
from evotab.data.dataset import contingency_table

# The best of a hundred partitions of one skewed blob often scores a little above the whole.
LEAD = 0.35
# Rows that share settings or sources lie in small lumps. So clusters of categories, and more than
# MANY times the root of the points, need a score that leaves little doubt.
MANY, SURE = 0.4, 0.75
TESTED_ROWS = 2000


def is_clear(labels: np.ndarray, score: float, single_score: float) -> bool:
    """Whether a partition's score sets it far enough above the single cluster's."""
    many = count(labels) > MANY * np.sqrt(len(labels))
    return score >= single_score + LEAD and (score >= SURE or not many)


def parted_by(labels: np.ndarray, islands: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The partition with no cluster across a gap. Scores hardly notice a small island."""
    # An island that holds the bulk of no cluster was only shared out among its neighbours.
    is_home = np.isin(islands, contingency_table(labels, islands).argmax(axis=1))
    return absorb_outliers(labels * is_home * count(islands) + islands, points)


def are_only_levels(
    frame: pd.DataFrame, informative: list[str], found: ClusterResult, rng: Generator
) -> bool:
    """Whether the clusters are just the levels of categories, ratings or a design's factors."""
    if found.islands > 1 or not is_mostly_discrete(frame[informative]):
        return False
    if found.front["score"].iloc[0] < SURE:
        return True
    rows = frame.iloc[draw_rows(frame, TESTED_ROWS, rng)]
    return not (_are_piles(rows) or has_classes(rows[informative], found.assigner.labels(rows)))


def _are_piles(frame: pd.DataFrame) -> bool:
    """A few points, each repeated more often than a design's runs, with gaps that ratings lack."""
    numbers = frame.select_dtypes("number").items()
    gaps = any((np.diff(np.unique(column.dropna())) != 1).any() for _, column in numbers)
    kinds = len(frame.drop_duplicates())
    return gaps and kinds <= FEW_KINDS and len(frame) > MOST_REPLICATES * kinds
