"""MOCK as Handl and Knowles published it: two objectives, PESA-II, and control fronts."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.clustering.algorithms.adjacency import AdjacencyGenome
from evotab.clustering.algorithms.kmeans import kmeans
from evotab.clustering.algorithms.neighbours import Graph
from evotab.clustering.result import ClusterResult
from evotab.clustering.sample import Sample
from evotab.clustering.settings import MockMethod
from evotab.clustering.space import principal_axes
from evotab.search.pareto import normalise
from evotab.search.pesa2 import pesa2

OBJECTIVES = ["deviation", "connectivity"]
SCALED = ["scaled deviation", "scaled connectivity"]


def mock_clusters(frame: pd.DataFrame, settings: MockMethod, rng: Generator) -> ClusterResult:
    """The best partition is the one that lies farthest ahead of the fronts of uniform points."""
    sample = Sample.of(frame, settings.max_rows, rng, settings.standardise)
    if len(sample.points) == 1:
        return ClusterResult.without_front(sample.assigner([np.zeros(1, np.int64)]))
    front, partitions = evolve(sample.points, settings, rng)
    uniforms = [uniform_like(sample.points, rng) for _ in range(settings.controls)]
    controls = [evolve(points, settings, rng)[0] for points in uniforms]
    most = min(one["clusters"].max() for one in (front, *controls))
    front = _scaled(front, most, sample.points)
    control = pd.concat(
        _scaled(one, most, points).assign(control=number)
        for number, (one, points) in enumerate(zip(controls, uniforms, strict=True), start=1)
    )
    front["score"] = attainment_distance(front[SCALED].to_numpy(), control[SCALED].to_numpy())
    front = front.sort_values(["score", "clusters"], ascending=[False, True])
    for table in (front, control):
        table["deviation"] *= sample.unit
    assigner = sample.assigner([partitions[row] for row in front.index])
    front = front.reset_index(drop=True).assign(clusters=assigner.clusters)
    return ClusterResult(assigner, front, controls=control.reset_index(drop=True))


def evolve(
    points: np.ndarray, settings: MockMethod, rng: Generator
) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """A front and its partitions, from cuts of the spanning tree and from k-means."""
    most = min(settings.max_clusters, len(points))
    genome = AdjacencyGenome(Graph.of(points, settings.neighbours), settings.neighbours, most)
    compact = [genome.encode(kmeans(points, clusters, rng)) for clusters in range(2, most + 1)]
    start = np.vstack((genome.cuts(min(genome.interesting, most - 1)), *compact))
    genes = pesa2(genome.fitness, genome, settings.pesa2, rng, start).genes
    front = pd.DataFrame(genome.measure(genes), columns=[*OBJECTIVES, "clusters"])
    return front.astype({"clusters": int}), [genome.decode(one) for one in genes]


def uniform_like(points: np.ndarray, rng: Generator) -> np.ndarray:
    """As many uniform points, in the box that the points fill along their principal axes."""
    centred = points - points.mean(axis=0)
    turned = centred @ principal_axes(centred, points.shape[1])
    return rng.uniform(turned.min(axis=0), turned.max(axis=0), turned.shape)


def attainment_distance(solutions: np.ndarray, controls: np.ndarray) -> np.ndarray:
    """The distance from each solution to the attainment surface of the control fronts."""
    return np.array(
        [np.linalg.norm(np.maximum(controls - solution, 0), axis=1).min() for solution in solutions]
    )


def _scaled(front: pd.DataFrame, most: int, points: np.ndarray) -> pd.DataFrame:
    front = front[front["clusters"] <= max(most, front["clusters"].min())].copy()
    # Clusters that share no neighbours dominate the single cluster. Were it left out of the scale,
    # they would sit at the front's very end, where no partition can be ahead of the controls.
    single = [np.linalg.norm(points - points.mean(axis=0), axis=1).sum(), 0]
    front[SCALED] = np.sqrt(normalise(np.vstack((front[OBJECTIVES], single))))[:-1]
    return front
