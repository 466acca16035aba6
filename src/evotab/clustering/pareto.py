"""The default clustering: gather partitions, repair them, and rank the front by a learned score."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.clustering.candidates import gather
from evotab.clustering.evidence import weigh
from evotab.clustering.features import select_features
from evotab.clustering.found import Found
from evotab.clustering.judges import stored_judge
from evotab.clustering.neighbours import Graph
from evotab.clustering.partitions import count
from evotab.clustering.repair import judge_and_repair
from evotab.clustering.sample import Sample
from evotab.clustering.settings import ParetoSearch
from evotab.search.pareto import non_dominated

FEWEST_POINTS = 4


def pareto_clusters(frame: pd.DataFrame, settings: ParetoSearch, rng: Generator) -> Found:
    """frame: like `Dataset.inputs`. No partition of the front beats another with as many
    clusters on all of variance, connectivity and score."""
    if settings.features:
        selection = select_features(frame, settings.features, rng).selection
        assert selection is not None
        plain = settings.model_copy(update={"features": None})
        return replace(pareto_clusters(frame[selection.columns], plain, rng), selection=selection)
    sample = Sample.of(frame, settings.max_rows, rng)
    if sample.piled or len(sample.points) < FEWEST_POINTS:
        return _without_search(sample, settings.max_clusters)
    pool = gather(Graph.of(sample.points), settings.max_clusters, settings.pesa2, rng)
    evidence = weigh(pool, judge_and_repair(pool, stored_judge("boundary")))
    scores = stored_judge("partition")(evidence.measures)
    counts = np.array([count(labels) for labels in pool.partitions])
    # The count with both signs keeps partitions of different sizes from beating each other.
    rows = non_dominated(np.column_stack((-scores, evidence.objectives, counts, -counts)))
    assigner = sample.assigner([pool.partitions[row] for row in rows])
    front = {
        "clusters": assigner.clusters,
        "variance": evidence.objectives[rows, 0],
        "connectivity": evidence.objectives[rows, 1],
        "score": scores[rows],
    }
    return Found(assigner, pd.DataFrame(front))


def _without_search(sample: Sample, max_clusters: int) -> Found:
    """A few piles of equal rows are the clusters. A few single rows are one."""
    apart = sample.piled and len(sample.points) <= max_clusters
    assigner = sample.assigner([np.arange(len(sample.points)) * apart])
    variance = 0.0 if apart else sample.points.var(axis=0).sum()
    front = {"clusters": assigner.clusters, "variance": variance, "connectivity": 0.0, "score": 1.0}
    return Found(assigner, pd.DataFrame(front))
