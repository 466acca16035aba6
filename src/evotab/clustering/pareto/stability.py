"""Cluster stability: the agreement when the whole search is repeated on subsamples."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.clustering.pareto.fit import pareto_clusters
from evotab.clustering.settings import ParetoSearch
from evotab.data.dataset import contingency_table

SUBSAMPLE = 0.8


def resampled_labels(frame: pd.DataFrame, settings: ParetoSearch, rng: Generator) -> np.ndarray:
    """(rows,) labels of all rows, from a search on a subsample drawn without replacement."""
    part = frame.iloc[rng.permutation(len(frame))[: round(SUBSAMPLE * len(frame))]]
    return pareto_clusters(part, settings, rng).assigner.labels(frame)


def recovery(labels: np.ndarray, resampled: np.ndarray) -> np.ndarray:
    """(clusters,) Hennig's measure: each one's Jaccard overlap with its best match."""
    shared = contingency_table(labels, resampled)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return (shared / np.maximum(either, 1)).max(axis=1)
