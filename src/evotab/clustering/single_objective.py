"""The single-objective baselines for MOCK. Each is given the number of clusters."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.cluster.hierarchy import average, fcluster

from evotab.clustering.algorithms.kmeans import kmeans
from evotab.clustering.algorithms.neighbours import Graph
from evotab.clustering.algorithms.union_find import components
from evotab.clustering.result import ClusterResult
from evotab.clustering.sample import Sample
from evotab.clustering.settings import RivalMethod

KMEANS_STARTS = 100


def single_objective_clusters(
    frame: pd.DataFrame, settings: RivalMethod, clusters: int, rng: Generator
) -> ClusterResult:
    sample = Sample.of(frame, settings.max_rows, rng, settings.standardise)
    points = sample.points
    match settings.kind:
        case _ if len(points) == 1:
            labels = np.zeros(1, np.int64)
        case "kmeans":
            labels = kmeans(points, clusters, rng, KMEANS_STARTS)
        case "average-link":
            labels = fcluster(average(points), clusters, "maxclust") - 1
        case "single-link":
            graph = Graph.of(points, 1)
            kept = np.argsort(-graph.length, kind="stable")[clusters - 1 :]
            labels = components(len(points), kept, graph.parent[kept])
    return ClusterResult.without_front(sample.assigner([labels]))
