"""The default clustering, from a table to its ranked partitions."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.clustering.algorithms.adjacency import LINKED_NEIGHBOURS, connectivity
from evotab.clustering.algorithms.islands import islands
from evotab.clustering.algorithms.neighbours import Graph
from evotab.clustering.algorithms.partitions import cluster_means, count
from evotab.clustering.assigner import Assigner
from evotab.clustering.feature_selection import select_features
from evotab.clustering.pareto.candidates import find_candidates
from evotab.clustering.pareto.evidence import are_only_levels, is_clear, split_by_islands
from evotab.clustering.pareto.merging import score_and_merge
from evotab.clustering.pareto.screening import informative_columns, rare_cluster_columns
from evotab.clustering.pareto.validity import validity_of
from evotab.clustering.result import ClusterResult
from evotab.clustering.sample import Sample
from evotab.clustering.scorers import stored_scorer
from evotab.clustering.settings import ParetoSearch
from evotab.search.pareto import dominates

FEWEST_POINTS = 4
# If this fraction of the columns looks like noise, the search is repeated without them.
NOISE_FRACTION = 0.25
# Two scores differ clearly if they differ by more than this.
SCORE_ERROR = 0.1


def pareto_clusters(frame: pd.DataFrame, settings: ParetoSearch, rng: Generator) -> ClusterResult:
    """Search the table, and again without any columns of noise. frame: like `Dataset.inputs`."""
    selection = None
    if settings.features:
        selection = select_features(frame, settings.features, rng).selection
        assert selection is not None
        frame = frame[selection.columns]
    result = search(frame, settings, rng)
    used = result.assigner.space.inputs
    kept = {*informative_columns(frame[used], rng), *rare_cluster_columns(result.assigner)}
    informative = [name for name in used if name in kept]
    if 0 < len(informative) <= (1 - NOISE_FRACTION) * len(used):
        screened = search(frame[informative], settings, rng)
        result = screened if _is_clearer(screened, result) else result
    clusters = result.assigner.clusters
    if clusters[0] > 1 and are_only_levels(frame, informative, result, rng):
        result = result.preferring(int(clusters.argmin()))
    return replace(result, selection=selection)


def search(frame: pd.DataFrame, settings: ParetoSearch, rng: Generator) -> ClusterResult:
    """The method itself, step by step."""
    # 1. Turn a sample of the rows into points, and link each point to its neighbours.
    sample = Sample.of(frame, settings.max_rows, rng)
    if sample.few_distinct or len(sample.points) < FEWEST_POINTS:
        return _too_few_points(sample, settings.max_clusters)
    graph = Graph.of(sample.points)

    # 2. Find about a hundred partitions, by simple methods and by Δ-MOCK.
    candidates = find_candidates(graph, settings.max_clusters, settings.pesa2, rng)

    # 3. Score each boundary between two clusters. Merging across false ones gives more partitions.
    scored = score_and_merge(candidates, stored_scorer("boundary"))

    # 4. Score each partition by its validity indices, and by its agreement with other good ones.
    validity = validity_of(candidates, scored)
    scores = stored_scorer("partition")(validity.measures)
    votes = np.exp((scores - scores.max()) / SCORE_ERROR)
    scores = (2 * scores + validity.agreement @ votes / votes.sum()) / 3

    # 5. Keep the best only if it is clear, and keep islands apart in any case.
    partitions, best, island_of = candidates.partitions, scores.argmax(), islands(graph)
    answer = partitions[best if is_clear(partitions[best], scores[best], scores[0]) else 0]
    separated = split_by_islands(answer, island_of, graph.points)
    answer = separated if count(separated) <= settings.max_clusters else answer

    # 6. Rank the others behind it, and map all from points to rows, dropping duplicates.
    same = [row for row, labels in enumerate(partitions) if np.array_equal(labels, answer)]
    order = np.argsort(-scores, kind="stable")
    result = _result(
        sample.assigner([answer, *(partitions[row] for row in order)]),
        np.vstack((_objectives(answer, graph), validity.objectives[order])),
        scores[[same[0] if same else best, *order]],
    )
    return replace(result, islands=count(island_of))


def _objectives(labels: np.ndarray, graph: Graph) -> tuple[float, float]:
    """Variance and connectivity."""
    offsets = graph.points - cluster_means(graph.points, labels)[labels]
    separated = connectivity(labels, graph.neighbours[:, :LINKED_NEIGHBOURS])
    return np.square(offsets).sum() / len(graph), separated


def _is_clearer(screened: ClusterResult, whole: ClusterResult) -> bool:
    """Noise gives fewer clusters and lower scores. So does dropping an informative column."""
    if len(screened.front) <= 2:
        # Only a few distinct rows were left, and those always look like clusters.
        return False
    new, old = screened.front.iloc[0], whole.front.iloc[0]
    if 1 in (new["clusters"], old["clusters"]):
        return new["clusters"] > 1
    margin = -SCORE_ERROR if new["clusters"] > old["clusters"] else SCORE_ERROR
    return new["score"] > old["score"] + margin


def _too_few_points(sample: Sample, max_clusters: int) -> ClusterResult:
    """A few distinct rows are each a cluster if they have many copies, and otherwise one."""
    size, variance = len(sample.points), sample.points.var(axis=0).sum()
    apart = sample.few_distinct and size <= max_clusters
    assigner = sample.assigner([np.arange(size) * apart, np.zeros(size, np.int64)])
    objectives = np.array([[0.0 if apart else variance, 0], [variance, 0]])
    return _result(assigner, objectives, np.array([1.0, 0]))


def _result(assigner: Assigner, objectives: np.ndarray, scores: np.ndarray) -> ClusterResult:
    """Keep dominated partitions: for long or overlapping clusters, the best is often dominated."""
    distinct = np.flatnonzero(~pd.Series(map(bytes, assigner.partitions)).duplicated())
    assigner, objectives = assigner.keeping(distinct.tolist()), objectives[distinct]
    front = pd.DataFrame(objectives, columns=["variance", "connectivity"])
    front.insert(0, "clusters", assigner.clusters)
    front["dominated"] = dominates(objectives[:, None], objectives).any(axis=0)
    return ClusterResult(assigner, front.assign(score=scores[distinct]))
