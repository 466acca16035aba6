"""Measures of whole partitions: of each alone, and against the others in the pool."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from evotab.clustering.candidates import Pool, Source
from evotab.clustering.links import NEIGHBOURS, connectivity
from evotab.clustering.partitions import rand_from_pairs
from evotab.clustering.repair import Judged

COMPARED_POINTS = 1500
ALIKE = 0.75


@dataclass(frozen=True, eq=False)
class Evidence:
    objectives: np.ndarray
    """(partitions, 2): variance and connectivity."""
    measures: np.ndarray
    """(partitions, measures)"""
    agreement: np.ndarray
    """(partitions, partitions) adjusted Rand indices."""


def weigh(pool: Pool, judged: list[Judged]) -> Evidence:
    size, dimensions = pool.graph.points.shape
    indices = np.array([_indices(pool, one) for one in judged]).T
    clusters, variance, parted, likelihood, tied, entropy, silhouette = indices[:7]
    support = np.array([_support(one) for one in judged]).T
    agreement, hidden = _against_others(pool, judged)

    # A pair of points is wrongly apart across a false boundary, and wrongly together in a cluster
    # that another partition divides along a real one. This is the F-score that would follow.
    right = 1 - hidden[0]
    expected = 2 * right / (2 * right + hidden[0] + support[0])
    several = clusters > 1
    price, terms = clusters * np.log(size) / 2 / size, pool.mixtures.terms.shape[1]
    bic, aic = likelihood - terms * price, likelihood - terms * clusters / size
    # Where points are few for their dimensions, only simpler models can tell: one covariance for
    # all clusters, or one variance.
    tied_bic = tied - (dimensions + 1) * price
    round_bic = -dimensions * np.log(variance) / 2 - entropy - (dimensions + 1) * price
    ratio = (variance[0] / variance - 1) * (size - clusters) / np.maximum(clusters - 1, 1)
    calinski, cut = np.log1p(np.maximum(ratio, 0)), np.log1p(parted)
    alike = agreement > ALIKE
    peers = alike & (clusters == clusters[:, None])
    found_by = np.array([[source in sources for sources in pool.sources] for source in Source])
    others = agreement - np.diag(found_by.sum(axis=0) == 1)
    votes = np.exp(15 * (expected - expected.max()))

    def behind(values: np.ndarray, rivals: np.ndarray) -> np.ndarray:
        return np.where(rivals, values, -np.inf).max(axis=-1) - values

    every = np.ones(len(judged), bool)
    coarser = clusters < np.maximum(clusters[:, None], 2)
    setting = (
        np.log(size),
        np.log(dimensions),
        np.arcsinh(10 * (bic.max() - bic[0])),
        np.log(clusters[bic.argmax()]),
        silhouette.max(),
        expected[several].max(initial=0),
        support[1][several].max(initial=0),
    )
    measures = [
        *(np.full(len(judged), value) for value in setting),
        several,
        np.log(clusters),
        *indices[7:],
        np.arcsinh(3 * support[0]),
        *support[1:],
        *hidden,
        expected,
        np.sqrt(behind(expected, every)),
        np.sqrt(behind(expected, alike)),
        np.arcsinh(10 * (bic - bic[0])),
        np.arcsinh(30 * behind(bic, every)),
        np.arcsinh(30 * behind(aic, every)),
        np.arcsinh(100 * behind(bic, alike)),
        np.arcsinh(100 * behind(bic, peers)),
        np.arcsinh(30 * (tied_bic - tied_bic[0])),
        np.arcsinh(30 * behind(tied_bic, every)),
        np.arcsinh(100 * behind(tied_bic, peers)),
        np.arcsinh(10 * (round_bic - round_bic[0])),
        np.arcsinh(10 * behind(round_bic, every)),
        *(np.arcsinh(30 * behind(one, coarser)) for one in (bic, tied_bic)),
        silhouette,
        np.sqrt(behind(silhouette, every)),
        np.sqrt(behind(calinski, every)),
        np.sqrt(behind(calinski, peers)),
        np.sqrt(parted / size),
        np.sqrt(behind(-cut, peers)),
        *found_by,
        *(np.where(found, others, 0).max(axis=1) for found in found_by),
        np.log(peers.sum(axis=1)),
        agreement @ votes / votes.sum(),
        agreement[:, bic.argmax()],
        agreement[:, tied_bic.argmax()],
        agreement[:, silhouette.argmax()],
    ]
    return Evidence(np.column_stack((variance, parted)), np.column_stack(measures), agreement)


def _indices(pool: Pool, partition: Judged) -> list[float]:
    """Clusters, variance, connectivity, two likelihoods, entropy, silhouette, sizes and shapes."""
    found, graph = partition.boundaries, pool.graph
    model, shares = found.model, found.model.sizes / len(graph)
    norms = np.square(model.means).sum(axis=1)
    variance = np.square(graph.points).sum() / len(graph) - shares @ norms
    pooled = np.tile(np.tensordot(shares, model.covariances, 1), (len(shares), 1, 1))
    # The silhouette by distances to centres, which needs no pairs of points.
    points, labels = graph.points[:COMPARED_POINTS], found.labels[:COMPARED_POINTS]
    squares = norms[:, None] - 2 * model.means @ points.T + np.square(points).sum(axis=1)
    own = np.sqrt(np.maximum(squares[labels, np.arange(len(labels))], 1e-18))
    squares[labels, np.arange(len(labels))] = np.inf
    other = np.sqrt(np.maximum(squares.min(axis=0), 1e-18)) if len(shares) > 1 else own
    return [
        len(shares),
        max(variance, 1e-12),
        connectivity(found.labels, graph.neighbours[:, :NEIGHBOURS]),
        pool.mixtures.likelihood(model),
        pool.mixtures.likelihood(replace(model, covariances=pooled)),
        -shares @ np.log(shares),
        np.mean((other - own) / np.maximum(other, own)),
        np.log(model.sizes[-1]),
        np.log(len(shares) * (shares @ shares)),
        np.arcsinh(shares @ found.hollowness),
        np.arcsinh(found.hollowness.max()),
    ]


def _support(partition: Judged) -> list[float]:
    """Pairs parted by false boundaries, over pairs together; then how distinct the clusters are."""
    found, distinctness = partition.boundaries, partition.distinctness
    shares = found.model.sizes / found.model.sizes.sum()
    lost = 2 * (1 - partition.chances) @ (shares[found.large] * shares[found.small])
    return [
        lost / (shares @ shares),
        shares @ distinctness,
        distinctness.mean(),
        distinctness.min(),
        partition.chances.mean() if len(shares) > 1 else 1.0,
    ]


def _against_others(pool: Pool, judged: list[Judged]) -> tuple[np.ndarray, np.ndarray]:
    """Agreement, and how far other partitions divide each one's clusters along real boundaries."""
    labels = np.array([partition[:COMPARED_POINTS] for partition in pool.partitions], np.uint8)
    distinctness = np.zeros((len(judged), int(labels.max()) + 1))
    for row, one in zip(distinctness, judged, strict=True):
        weakest = one.distinctness[: len(row)]
        row[: len(weakest)] = weakest
    counts = labels.max(axis=1).astype(np.int64) + 1
    together, divided, sizes = _overlaps(labels, counts, distinctness**2)
    own, size = together.diagonal(), labels.shape[1]
    agreement = rand_from_pairs(together, own[:, None], own, size * (size - 1.0))
    hidden = []
    for power, parted in ((2, divided[0]), (1, divided[0]), (2, divided[1]), (1, divided[1])):
        hidden.append((parted * sizes**power).sum(axis=1) / (sizes**power).sum(axis=1))
    return agreement, np.array([*hidden, *divided.max(axis=2)])


@njit(cache=True, nogil=True)
def _overlaps(
    labels: np.ndarray, counts: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each two partitions, the ordered pairs of points that are together in both.

    And for each cluster, its size and the greatest share of its pairs that another partition
    parts: counted by the weights of both their clusters there, or of the weightier one.
    """
    partitions, most = weights.shape
    together = np.zeros((partitions, partitions))
    divided, sizes = np.zeros((2, partitions, most)), np.zeros((partitions, most))
    for first in range(partitions):
        for point in range(labels.shape[1]):
            sizes[first, labels[first, point]] += 1
        for second in range(partitions):
            table = np.zeros((counts[first], counts[second]), np.int32)
            for point in range(labels.shape[1]):
                table[labels[first, point], labels[second, point]] += 1
            for a in range(counts[first]):
                total, squares, alone = 0.0, 0.0, 0.0
                for b in range(counts[second]):
                    if table[a, b]:
                        together[first, second] += table[a, b] * (table[a, b] - 1.0)
                        share, weight = table[a, b] / sizes[first, a], weights[second, b]
                        total += share * weight
                        squares += (share * weight) ** 2
                        alone = max(alone, 2 * share * (1 - share) * weight)
                divided[0, first, a] = max(divided[0, first, a], total * total - squares)
                divided[1, first, a] = max(divided[1, first, a], alone)
    return together, divided, sizes
