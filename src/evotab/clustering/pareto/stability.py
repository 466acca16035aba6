"""Do the same clusters come back when the whole search is repeated on a part of the rows?"""

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.clustering.pareto.fit import pareto_clusters
from evotab.clustering.settings import ParetoSearch
from evotab.data.dataset import contingency_table

SHARE = 0.8


def resampled_labels(frame: pd.DataFrame, settings: ParetoSearch, rng: Generator) -> np.ndarray:
    """(rows,) the labels that a search on a random part gives to all. No row is drawn twice."""
    part = frame.iloc[rng.permutation(len(frame))[: round(SHARE * len(frame))]]
    return pareto_clusters(part, settings, rng).assigner.labels(frame)


def recovery(labels: np.ndarray, resampled: np.ndarray) -> np.ndarray:
    """(clusters,) Hennig's measure: each one's Jaccard overlap with its best match."""
    shared = contingency_table(labels, resampled)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return (shared / np.maximum(either, 1)).max(axis=1)
