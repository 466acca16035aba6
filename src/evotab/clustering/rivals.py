"""The single-objective methods that MOCK is set against. Each is told the number of clusters."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.cluster.hierarchy import average, fcluster

from evotab.clustering.centres import kmeans
from evotab.clustering.forests import components
from evotab.clustering.found import Found
from evotab.clustering.neighbours import Graph
from evotab.clustering.sample import Sample
from evotab.clustering.settings import RivalMethod

KMEANS_STARTS = 100


def rival_clusters(
    frame: pd.DataFrame, settings: RivalMethod, clusters: int, rng: Generator
) -> Found:
    sample = Sample.of(frame, settings.max_rows, rng, settings.standardise)
    points = sample.points
    match settings.kind:
        case "kmeans":
            labels = kmeans(points, clusters, rng, KMEANS_STARTS)
        case "average-link":
            labels = fcluster(average(points), clusters, "maxclust") - 1
        case "single-link":
            graph = Graph.of(points, 1)
            kept = np.argsort(-graph.length, kind="stable")[clusters - 1 :]
            labels = components(len(points), kept, graph.parent[kept])
    assigner = sample.assigner([labels])
    return Found(assigner, pd.DataFrame({"clusters": assigner.clusters}))
