"""Partitions from methods that fail in different ways, so that one is nearly always right."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np
from numpy.random import Generator
from scipy.cluster.hierarchy import fcluster, ward

from evotab.clustering.centres import cluster_means, lloyd, scattered
from evotab.clustering.forests import components, flood
from evotab.clustering.links import NEIGHBOURS, Links
from evotab.clustering.mixtures import Mixtures
from evotab.clustering.neighbours import Graph
from evotab.clustering.partitions import absorb_outliers, count, fewest_members, renumber
from evotab.search.niche_settings import PESA2
from evotab.search.pareto import thin
from evotab.search.pesa2 import pesa2

EVOLVED = 16
# The ratio of a cluster's variances along its longest and shortest axes.
ROUND_ENOUGH = 2


class Source(IntEnum):
    KMEANS = 0
    MIXTURE = 1
    DENSITY = 2
    GRAPH = 3
    MOCK = 4
    MERGED = 5
    STRETCHED = 6


class Pool:
    """Distinct partitions of one graph, each with the methods that found it."""

    def __init__(self, graph: Graph, max_clusters: int) -> None:
        self.graph, self.mixtures = graph, Mixtures(graph.points)
        self.max_clusters = max_clusters
        self.partitions: list[np.ndarray] = []
        self.sources: list[set[Source]] = []
        self._places: dict[bytes, int] = {}

    def add(self, labels: np.ndarray, source: Source) -> None:
        labels = absorb_outliers(labels, self.graph.points)
        if count(labels) <= self.max_clusters:
            place = self._places.setdefault(labels.astype(np.uint8).tobytes(), len(self.sources))
            if place == len(self.sources):
                self.partitions.append(labels)
                self.sources.append(set())
            self.sources[place].add(source)


def gather(graph: Graph, max_clusters: int, search: PESA2, rng: Generator) -> Pool:
    """The first partition is the single cluster. The graph's points come in random order."""
    pool = Pool(graph, max_clusters)
    most = int(np.clip(min(len(graph) / 3, 2 * np.sqrt(len(graph))), 2, max_clusters))
    pool.add(np.zeros(len(graph), np.int64), Source.KMEANS)
    compact = list(_compact(graph.points, most, rng))
    for source, partitions in (
        (Source.KMEANS, compact),
        (Source.MIXTURE, _elliptic(pool.mixtures, compact)),
        (Source.DENSITY, _dense(graph, most)),
        (Source.GRAPH, _connected(graph, most)),
    ):
        for labels in partitions:
            pool.add(labels, source)
    for labels in _stretched(pool, most, rng):
        pool.add(labels, Source.STRETCHED)
    for labels in _evolved(graph, pool.partitions, most, search, rng):
        pool.add(labels, Source.MOCK)
    return pool


def _ladder(most: int, every: int, growth: float) -> set[int]:
    """Every number of clusters up to `every`, then ever larger steps."""
    rungs = [2]
    while rungs[-1] < most:
        rungs.append(min(most, rungs[-1] + 1 if rungs[-1] < every else round(rungs[-1] * growth)))
    return set(rungs)


def _after_gaps(strengths: np.ndarray, most: int, gaps: int) -> set[int]:
    """The numbers of clusters after which the next split, by falling strength, is much weaker."""
    drops = -np.diff(np.log(np.maximum(strengths[:most], 1e-9)))
    return set((np.argsort(-drops, kind="stable")[:gaps] + 2).tolist())


def _compact(points: np.ndarray, most: int, rng: Generator) -> Iterator[np.ndarray]:
    """k-means, started from Ward's tree over many small cells, so that it seldom gets stuck."""
    cells = renumber(lloyd(points, scattered(points, min(len(points), 5 * most), rng), 3))
    if count(cells) > 1:
        tree = ward(cluster_means(points, cells))
        for clusters in sorted(_ladder(most, 10, 1.25) | _after_gaps(tree[::-1, 2], most, 4)):
            labels = fcluster(tree, clusters, "maxclust")[cells] - 1
            yield renumber(lloyd(points, cluster_means(points, labels)))


def _elliptic(mixtures: Mixtures, compact: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Mixtures: started from k-means, and by merging the components of the largest."""
    # A component needs more points than it has dimensions.
    affordable = max(4, len(mixtures.terms) // (mixtures.dimensions + 4))
    compact = [labels for labels in compact if count(labels) <= affordable]
    for labels in compact:
        if count(labels) <= 6:
            yield mixtures.labels(mixtures.fit(mixtures.sums(labels), 30))
    sums = None
    for labels in reversed(compact):
        sums = mixtures.sums(labels) if sums is None else mixtures.merge(sums, count(labels))
        sums = mixtures.fit(sums, 6 if len(sums) > 10 else 12, noise=True)
        yield mixtures.labels(sums)


def _stretched(pool: Pool, most: int, rng: Generator) -> Iterator[np.ndarray]:
    """k-means and mixtures again, in the space in which the clusters found so far are round.

    Standardising squeezes the very columns that part the clusters best. This undoes it.
    """
    mixtures, points = pool.mixtures, pool.graph.points
    own = [
        labels
        for labels, sources in zip(pool.partitions, pool.sources, strict=True)
        if Source.MIXTURE in sources
    ]
    model = mixtures.gaussians(mixtures.sums(max(own or pool.partitions, key=count)))
    for _ in range(2):
        weights = model.sizes / np.exp(2 * model.log_volumes / mixtures.dimensions)
        variances, axes = np.linalg.eigh(np.einsum("k,kij->ij", weights, model.covariances))
        if variances[-1] < ROUND_ENOUGH * variances[0]:
            return
        rounded = points @ axes * np.sqrt(variances[0] / variances)
        labels = renumber(lloyd(rounded, scattered(rounded, len(model.sizes), rng)))
        model = mixtures.gaussians(mixtures.fit(mixtures.sums(labels), 4, noise=True))
    for labels in _compact(rounded, most, rng):
        yield mixtures.labels(mixtures.fit(mixtures.sums(labels), 2))


def _basins(
    graph: Graph, floors: np.ndarray, links: int, slack: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tree that flooding makes of the graph's first links, with `flood`'s measures."""
    tails, heads, lengths = (part[:links] for part in graph.edges)
    levels = np.maximum(np.maximum(floors[tails], floors[heads]), lengths - slack)
    order = np.argsort(levels + 1e-6 * lengths, kind="stable")
    lesser = flood(tails[order], heads[order], levels[order], floors)
    joined = lesser[:, 2] > 0
    return tails[order][joined], heads[order][joined], lesser[joined]


def _dense(graph: Graph, most: int) -> Iterator[np.ndarray]:
    """Peaks of density at three scales, parted at their deepest or their largest valleys."""
    broad = graph.sparsity
    for _ in range(5):
        broad = graph.smooth(broad)
    every = len(graph.edges[0])
    scales = (
        (np.log(graph.distances[:, 0]), len(graph) - 1, 0.0),
        (graph.sparsity, every, 0.0),
        (broad, every, 0.5),
    )
    for floors, links, slack in scales:
        tails, heads, lesser = _basins(graph, floors, links, slack)
        depth, volume, size = lesser.T
        for strength in (volume, depth * np.log(size)):
            strength = np.where(size >= fewest_members(len(graph)), strength, 0)
            order = np.argsort(-strength, kind="stable")
            for clusters in sorted(_ladder(most, 4, 2) | _after_gaps(strength[order], most, 3)):
                kept = order[clusters - 1 :]
                yield components(len(graph), tails[kept], heads[kept])


def _connected(graph: Graph, most: int) -> Iterator[np.ndarray]:
    """Average link on the neighbour graph: join the groups that share most links for their size."""
    tails, heads, lesser = _basins(graph, np.log(graph.distances[:, 0]), len(graph) - 1, 0.0)
    kept = np.argsort(-lesser[:, 1], kind="stable")[3 * most :]
    groups = components(len(graph), tails[kept], heads[kept])
    sizes = np.bincount(groups).astype(float)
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
    for clusters in sorted(_ladder(most, 6, 1.6) | _after_gaps(np.flip(weaknesses), most, 3)):
        done = max(len(sizes) - clusters, 0)
        yield components(len(sizes), first[:done], second[:done])[groups]


def _evolved(
    graph: Graph, known: list[np.ndarray], most: int, search: PESA2, rng: Generator
) -> list[np.ndarray]:
    """Δ-MOCK, started from cuts of the tree and from every partition so far."""
    links = Links(graph, NEIGHBOURS, most, genes=round(5 * np.sqrt(len(graph))))
    start = np.vstack((links.cuts(most - 1), *(links.encode(labels) for labels in known)))
    front = pesa2(links.fitness, links, search, rng, start)
    return [links.decode(genes) for genes in front.genes[thin(np.sqrt(front.objectives), EVOLVED)]]
