"""MOCK's locus-based adjacency genome: a gene links a point to another; components are clusters.

With a gene for every point it is Handl and Knowles's. With genes only for the spanning tree's
most "interesting" links (those likeliest to join two clusters) it is Δ-MOCK's (Garza-Fabre, Handl
and Knowles). Each group of points that the fixed links connect is then summarised once, as a unit.
"""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from evotab.clustering.algorithms.neighbours import Graph
from evotab.clustering.algorithms.partitions import cluster_means
from evotab.clustering.algorithms.union_find import components, link_objectives
from evotab.search.genes import mutation_sites, swap_genes

# A gene's value: the tree's link, no link, or from NEIGHBOUR on, a link to that neighbour.
TREE, NOWHERE, NEIGHBOUR = 0, 1, 2
# Handl and Knowles's L: the neighbours that count for connectivity.
LINKED_NEIGHBOURS = 10


def connectivity(labels: np.ndarray, neighbours: np.ndarray) -> float:
    """1/j for each point whose j-th neighbour is in another cluster."""
    separated = [np.count_nonzero(labels.take(jth) != labels) for jth in neighbours.T]
    return float(np.dot(separated, 1 / np.arange(1, len(separated) + 1)))


class AdjacencyGenome:
    """The genome and its fitness. The gene of the most interesting link comes first."""

    def __init__(
        self, graph: Graph, neighbours: int, max_clusters: int, genes: int | None = None
    ) -> None:
        own, self._near = np.arange(len(graph)), graph.neighbours[:, :neighbours]
        self._max_clusters, self._reduced = max_clusters, genes is not None
        width = self._near.shape[1]
        outward, inward = _rank(graph, own, graph.parent), _rank(graph, graph.parent, own)
        interestingness = np.minimum(outward, inward) + graph.length / graph.length.max()
        order = np.argsort(-interestingness, kind="stable")
        self._points, fixed = np.split(order, [len(order) if genes is None else genes])
        self.interesting = int((interestingness > width + 1).sum())
        """How many links join points that are not among each other's neighbours."""

        self._unit = components(len(graph), fixed, graph.parent[fixed])
        self._targets = np.column_stack((graph.parent, own, self._near))[self._points]
        self._tails, self._heads = self._unit[self._points], self._unit[self._targets]
        self._first_choice = np.arange(len(self._points)) * (width + NEIGHBOUR)
        ranks = np.tile(np.arange(-1.0, width + 1), (len(self._points), 1))
        ranks[:, TREE] = outward[self._points]
        self._chances = np.minimum(1 / len(ranks) + (ranks / len(ranks)) ** 2, 1)
        self._long = np.flatnonzero(ranks[:, TREE] > width)

        self._sizes = np.bincount(self._unit).astype(float)
        self._centres = cluster_means(graph.points, self._unit)
        self._within = np.square(graph.points - self._centres[self._unit]).sum()
        self._pairs, self._penalties = _penalties_between(self._unit, self._near)

    def measure(self, genes: np.ndarray) -> np.ndarray:
        """(genomes, 3): deviation (in the reduced genome, variance), connectivity and clusters."""
        heads = self._heads.take(self._first_choice + genes)
        units = (self._sizes, self._centres, self._pairs, self._penalties)
        measured = link_objectives(self._tails, heads, *units, self._reduced)
        if self._reduced:
            measured[:, 0] = (measured[:, 0] + self._within) / len(self._unit)
        return measured

    def fitness(self, genes: np.ndarray) -> np.ndarray:
        measured = self.measure(genes)
        return np.where(measured[:, 2:] <= self._max_clusters, measured[:, :2], np.nan)

    def decode(self, genes: np.ndarray) -> np.ndarray:
        """The partition of one genome."""
        heads = self._heads.take(self._first_choice + genes)
        return components(len(self._sizes), self._tails, heads)[self._unit]

    def encode(self, labels: np.ndarray) -> np.ndarray:
        """The tree, with each link that leaves its cluster turned to a neighbour inside it."""
        inside = labels[self._targets] == labels[self._points, None]
        inside[:, NOWHERE] = False
        return np.where(inside.any(axis=1), inside.argmax(axis=1), NOWHERE).astype(np.int8)

    def cuts(self, most: int) -> np.ndarray:
        """The whole tree, then the tree without its most interesting link, and so on."""
        return np.tri(most + 1, len(self._points), -1, dtype=np.int8) * np.int8(NOWHERE)

    def sample(self, count: int, rng: Generator) -> np.ndarray:
        shape = (count, len(self._points))
        return (rng.random(shape) < self._max_clusters / 2 / shape[1]) * np.int8(NOWHERE)

    def crossover(self, mothers: np.ndarray, fathers: np.ndarray, rng: Generator) -> np.ndarray:
        return swap_genes(mothers, fathers, "uniform", rng)

    def mutate(self, genes: np.ndarray, rng: Generator) -> np.ndarray:
        """Relink to a neighbour, with chance 1/N + (rank/N)², by the rank of the present link."""
        # Nearly all chances are tiny, so draw a few sites and thin them. Long links are all tried.
        bound = self._chances[0, -1]
        rows, columns = mutation_sites(genes.shape, bound, rng)
        chances = self._chances[columns, genes[rows, columns]]
        hit = (rng.random(len(rows)) * bound < chances) & (chances <= bound)
        long = self._chances[self._long, genes[:, self._long]]
        long_rows, places = np.nonzero((rng.random(long.shape) < long) & (long > bound))
        rows = np.concatenate((rows[hit], long_rows))
        columns = np.concatenate((columns[hit], self._long[places]))
        mutants = genes.copy()
        mutants[rows, columns] = NEIGHBOUR + rng.integers(self._near.shape[1], size=len(rows))
        return mutants


def _penalties_between(unit: np.ndarray, neighbours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(pairs, 2) units whose points are neighbours, and the connectivity cost of splitting each."""
    points, width = neighbours.shape
    own, other = unit.repeat(width), unit[neighbours].ravel()
    apart = own != other
    codes = np.minimum(own, other) * points + np.maximum(own, other)
    codes, pair = np.unique(codes[apart], return_inverse=True)
    penalties = np.bincount(pair, np.tile(1 / np.arange(1, width + 1), points)[apart])
    return np.column_stack(np.divmod(codes, points)).astype(np.uint32), penalties.astype(float)


def _rank(graph: Graph, points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which neighbour of each point the other is: 1 for the nearest, and 0 for itself."""
    found = graph.neighbours[points] == others[:, None]
    ranks = np.where(points == others, 0, found.argmax(axis=1) + 1)
    for link in np.flatnonzero(~found.any(axis=1) & (points != others)):
        squares = cdist(graph.points[[points[link]]], graph.points, "sqeuclidean")[0]
        ranks[link] = max(np.count_nonzero(squares < squares[others[link]]), found.shape[1] + 1)
    return ranks
