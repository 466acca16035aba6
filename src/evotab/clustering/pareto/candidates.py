"""Partitions from methods that fail in different ways, so that one is nearly always right."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.cluster.hierarchy import ward

from evotab.clustering.algorithms.adjacency import LINKED_NEIGHBOURS, AdjacencyGenome
from evotab.clustering.algorithms.islands import islands
from evotab.clustering.algorithms.kmeans import kmeans_seeds, lloyd
from evotab.clustering.algorithms.mixtures import Mixtures
from evotab.clustering.algorithms.neighbours import Graph
from evotab.clustering.algorithms.partitions import (
    absorb_outliers,
    cluster_means,
    count,
    fewest_members,
    fingerprint,
    renumber,
)
from evotab.clustering.algorithms.union_find import components, flood
from evotab.search.pareto import thin
from evotab.search.pesa2 import pesa2
from evotab.search.settings import PESA2

# More clusters than this are tried only where islands show that there are more.
USUAL_MOST = 120
# How many partitions are taken from Δ-MOCK's front.
EVOLVED = 16
# The ratio of a cluster's variances along its longest and shortest axes.
ROUND_ENOUGH = 2


class Source(Enum):
    """The method that found a partition. The stored partition scorer reads them in this order."""

    KMEANS = auto()
    MIXTURE = auto()
    DENSITY = auto()
    AVERAGE_LINK = auto()
    MOCK = auto()
    MERGED = auto()
    WHITENED = auto()


class Basins(NamedTuple):
    """A tree over the points, with the lesser depth, volume and size on each link's two sides."""

    tails: np.ndarray
    heads: np.ndarray
    depth: np.ndarray
    volume: np.ndarray
    size: np.ndarray


class Candidates:
    """Distinct partitions of one graph's points. The first is the single cluster."""

    def __init__(self, graph: Graph, max_clusters: int) -> None:
        self.graph, self.mixtures = graph, Mixtures(graph.points)
        self.partitions: list[np.ndarray] = []
        self._max_clusters = max_clusters
        self._sources: dict[bytes, set[Source]] = {}
        self.add(Source.KMEANS, [np.zeros(len(graph), np.int64)])

    def add(self, source: Source, partitions: Iterable[np.ndarray]) -> None:
        for labels in (absorb_outliers(one, self.graph.points) for one in partitions):
            if count(labels) <= self._max_clusters:
                sources = self._sources.setdefault(fingerprint(labels), set())
                if not sources:
                    self.partitions.append(labels)
                sources.add(source)

    def found_by(self, source: Source) -> np.ndarray:
        """(partitions,) booleans."""
        return np.array([source in sources for sources in self._sources.values()])


def find_candidates(graph: Graph, max_clusters: int, search: PESA2, rng: Generator) -> Candidates:
    """The graph's points come in random order."""
    found = Candidates(graph, max_clusters)
    usual = min(len(graph) / 3, 2 * np.sqrt(len(graph)), USUAL_MOST)
    most = int(np.clip(max(usual, 1.5 * count(islands(graph))), 2, max_clusters))
    compact = list(_ward_kmeans(graph.points, most, rng))
    # The spanning tree's links come first in the graph.
    fine = _basins(graph, np.log(graph.distances[:, 0]), links=len(graph) - 1)
    found.add(Source.KMEANS, compact)
    found.add(Source.MIXTURE, _gaussian_mixtures(found.mixtures, compact))
    found.add(Source.DENSITY, _density_peaks(graph, fine, most))
    found.add(Source.AVERAGE_LINK, _average_link(graph, fine, most))
    found.add(Source.WHITENED, _whitened(found, most, rng))
    found.add(Source.MOCK, _delta_mock(graph, found.partitions, most, search, rng))
    return found


def _cluster_counts(
    strengths: np.ndarray, most: int, *, every: int, growth: float, gaps: int
) -> list[int]:
    """Where to cut a tree whose splits have these falling strengths.

    At each number of clusters up to `every`, then in growing steps, and before the `gaps` splits
    that are weakest against the one before them.
    """
    counts = [2]
    while (last := counts[-1]) < most:
        counts.append(min(most, last + 1 if last < every else round(last * growth)))
    drops = -np.diff(np.log(np.maximum(strengths[:most], 1e-9)))
    return sorted({*counts, *(np.argsort(-drops, kind="stable")[:gaps] + 2).tolist()})


def _ward_kmeans(points: np.ndarray, most: int, rng: Generator) -> Iterator[np.ndarray]:
    """k-means, started from Ward's tree over many small cells, so that it seldom gets stuck."""
    cells = renumber(lloyd(points, kmeans_seeds(points, min(len(points), 5 * most), rng), steps=3))
    if (leaves := count(cells)) == 1:
        return
    tree = ward(cluster_means(points, cells))
    # Step i of the tree joins two nodes into node leaves + i.
    children = tree[:, :2].astype(np.int64).ravel()
    parents = np.arange(leaves, 2 * leaves).repeat(2)
    for clusters in _cluster_counts(tree[::-1, 2], most, every=10, growth=1.25, gaps=4):
        links = 2 * max(leaves - clusters, 0)
        labels = components(2 * leaves, children[:links], parents[:links])[cells]
        yield renumber(lloyd(points, cluster_means(points, labels)))


def _gaussian_mixtures(mixtures: Mixtures, compact: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Mixtures: started from k-means, and by merging the components of the largest."""
    # A component needs more points than it has dimensions.
    affordable = max(4, len(mixtures.terms) // (mixtures.dimensions + 4))
    compact = [labels for labels in compact if count(labels) <= affordable]
    for labels in compact:
        if count(labels) <= 6:
            yield mixtures.refined(labels, steps=30)
    sums = None
    for labels in reversed(compact):
        sums = mixtures.sums(labels) if sums is None else mixtures.merge(sums, count(labels))
        sums = mixtures.fit(sums, steps=6 if len(sums) > 10 else 12, noise=True)
        yield mixtures.labels(sums)


def _whitened(found: Candidates, most: int, rng: Generator) -> Iterator[np.ndarray]:
    """k-means and mixtures again, in the space in which the clusters found so far are round.

    Standardising shrinks the columns that separate the clusters best. Whitening undoes that.
    """
    mixtures, points = found.mixtures, found.graph.points
    elliptic = list(compress(found.partitions, found.found_by(Source.MIXTURE)))
    model = mixtures.gaussians(mixtures.sums(max(elliptic or found.partitions, key=count)))
    for _ in range(2):
        weights = model.sizes / np.exp(2 * model.log_volumes / mixtures.dimensions)
        variances, axes = np.linalg.eigh(np.einsum("k,kij->ij", weights, model.covariances))
        if variances[-1] < ROUND_ENOUGH * variances[0]:
            return
        rounded = points @ axes * np.sqrt(variances[0] / variances)
        labels = renumber(lloyd(rounded, kmeans_seeds(rounded, len(model.sizes), rng)))
        model = mixtures.gaussians(mixtures.fit(mixtures.sums(labels), steps=4, noise=True))
    for labels in _ward_kmeans(rounded, most, rng):
        yield mixtures.refined(labels, steps=2)


def _basins(graph: Graph, floors: np.ndarray, links: int, slack: float = 0) -> Basins:
    """Watershed on the first `links` edges. Each lies at least at its log length minus `slack`."""
    tails, heads, lengths = (part[:links] for part in graph.edges)
    levels = np.maximum(np.maximum(floors[tails], floors[heads]), lengths - slack)
    order = np.argsort(levels + 1e-6 * lengths, kind="stable")
    lesser = flood(tails[order], heads[order], levels[order], floors)
    joined = lesser[:, 2] > 0
    return Basins(tails[order][joined], heads[order][joined], *lesser[joined].T)


def _density_peaks(graph: Graph, fine: Basins, most: int) -> Iterator[np.ndarray]:
    """Peaks of density at three scales, separated at their deepest or their largest valleys."""
    broad = graph.sparsity
    for _ in range(5):
        broad = graph.smooth(broad)
    every = len(graph.edges[0])
    scales = (fine, _basins(graph, graph.sparsity, every), _basins(graph, broad, every, slack=0.5))
    for tails, heads, depth, volume, size in scales:
        for strength in (volume, depth * np.log(size)):
            strength = np.where(size >= fewest_members(len(graph)), strength, 0)
            order = np.argsort(-strength, kind="stable")
            for clusters in _cluster_counts(strength[order], most, every=4, growth=2, gaps=3):
                kept = order[clusters - 1 :]
                yield components(len(graph), tails[kept], heads[kept])


def _average_link(graph: Graph, fine: Basins, most: int) -> Iterator[np.ndarray]:
    """Average link on the neighbour graph: join the groups that share most links for their size."""
    kept = np.argsort(-fine.volume, kind="stable")[3 * most :]
    groups = components(len(graph), fine.tails[kept], fine.heads[kept])
    sizes = np.bincount(groups).astype(float)
    # A tiny weight between every two groups lets unconnected ones be joined in the end.
    shared = np.full((len(sizes), len(sizes)), 1e-6)
    np.add.at(shared, (groups[graph.edges[0]], groups[graph.edges[1]]), 1)
    shared += shared.T
    np.fill_diagonal(shared, -np.inf)
    affinity = shared / sizes / sizes[:, None]
    joins, weaknesses = [], []
    for _ in range(len(sizes) - 1):
        a, b = divmod(int(affinity.argmax()), len(sizes))
        joins.append((a, b))
        weaknesses.append(1 / affinity[a, b])
        sizes[a] += sizes[b]
        shared[a] = shared[:, a] = shared[a] + shared[b]
        shared[b] = shared[:, b] = affinity[b] = affinity[:, b] = -np.inf
        affinity[a] = affinity[:, a] = shared[a] / sizes / sizes[a]
    first, second = np.array(joins).T.copy()
    for clusters in _cluster_counts(np.flip(weaknesses), most, every=6, growth=1.6, gaps=3):
        done = max(len(sizes) - clusters, 0)
        yield components(len(sizes), first[:done], second[:done])[groups]


def _delta_mock(
    graph: Graph, known: list[np.ndarray], most: int, search: PESA2, rng: Generator
) -> list[np.ndarray]:
    """Δ-MOCK, started from cuts of the tree and from every partition so far."""
    genome = AdjacencyGenome(graph, LINKED_NEIGHBOURS, most, genes=round(5 * np.sqrt(len(graph))))
    start = np.vstack((genome.cuts(most - 1), *(genome.encode(labels) for labels in known)))
    front = pesa2(genome.fitness, genome, search, rng, start)
    return [genome.decode(genes) for genes in front.genes[thin(np.sqrt(front.objectives), EVOLVED)]]
