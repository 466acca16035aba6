"""Validity indices of whole partitions: of each alone, and against the other candidates.

The partition scorer reads them by position, so after any change run `python -m tools.calibration`.
The factors inside each arcsinh only bring its measure to a range that the scorer can learn from.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.spatial.distance import cdist

from evotab.clustering.algorithms.adjacency import LINKED_NEIGHBOURS, connectivity
from evotab.clustering.algorithms.partitions import rand_from_pairs
from evotab.clustering.pareto.boundaries import Boundaries
from evotab.clustering.pareto.candidates import Candidates, Source
from evotab.clustering.pareto.merging import ScoredBoundaries

COMPARED_POINTS = 1500
# The adjusted Rand index above which two partitions count as similar.
SIMILAR = 0.75


@dataclass(frozen=True, eq=False)
class Validity:
    objectives: np.ndarray
    """(partitions, 2): variance and connectivity."""
    measures: np.ndarray
    """(partitions, measures)"""
    agreement: np.ndarray
    """(partitions, partitions) adjusted Rand indices."""


class _Indices(NamedTuple):
    """The classic ones, each (partitions,). The criteria are log likelihoods for one point."""

    clusters: np.ndarray
    variance: np.ndarray
    connectivity: np.ndarray
    silhouette: np.ndarray
    log_calinski_harabasz: np.ndarray
    aic: np.ndarray
    bic: np.ndarray
    # Where points are few for their dimensions, only simpler models can tell.
    tied_bic: np.ndarray
    """With one covariance for all clusters."""
    round_bic: np.ndarray
    """With one variance."""


def validity_of(candidates: Candidates, scored: list[ScoredBoundaries]) -> Validity:
    size, dimensions = candidates.graph.points.shape
    indices = _indices(candidates, [one.boundaries for one in scored])
    clusters, several = indices.clusters, indices.clusters > 1
    wrongly_apart, *distinctness = np.array([_support(one) for one in scored]).T
    agreement, wrongly_together = _against_others(scored)
    similar = agreement > SIMILAR
    peers = similar & (clusters == clusters[:, None])

    # A pair of points is wrongly apart across a false boundary, and wrongly together in a cluster
    # that another partition divides along a real one. This is the F-score that would follow.
    right = 1 - wrongly_together[0]
    f_score = 2 * right / (2 * right + wrongly_together[0] + wrongly_apart)
    votes = np.exp(15 * (f_score - f_score.max()))

    found_by = np.array([candidates.found_by(source) for source in Source])
    # A partition that only one method found does not count as support for itself.
    support = agreement - np.diag(found_by.sum(axis=0) == 1)
    of_table = (
        np.log(size),
        np.log(dimensions),
        np.arcsinh(10 * (indices.bic.max() - indices.bic[0])),
        np.log(clusters[indices.bic.argmax()]),
        indices.silhouette.max(),
        f_score[several].max(initial=0),
        distinctness[0][several].max(initial=0),
    )
    measures = [
        *(np.full(len(scored), value) for value in of_table),
        several,
        np.log(clusters),
        *np.array([_shapes(one.boundaries, size) for one in scored]).T,
        np.arcsinh(3 * wrongly_apart),
        *distinctness,
        *wrongly_together,
        f_score,
        np.sqrt(_behind(f_score)),
        np.sqrt(_behind(f_score, similar)),
        *_relative_indices(indices, similar, peers, size),
        *found_by,
        *(np.where(found, support, 0).max(axis=1) for found in found_by),
        np.log(peers.sum(axis=1)),
        agreement @ votes / votes.sum(),
        *(
            agreement[:, one.argmax()]
            for one in (indices.bic, indices.tied_bic, indices.silhouette)
        ),
    ]
    objectives = np.column_stack((indices.variance, indices.connectivity))
    return Validity(objectives, np.column_stack(measures), agreement)


def _indices(candidates: Candidates, partitions: list[Boundaries]) -> _Indices:
    graph, mixtures = candidates.graph, candidates.mixtures
    size, dimensions = graph.points.shape
    models, neighbours = [one.model for one in partitions], graph.neighbours[:, :LINKED_NEIGHBOURS]
    fractions = [model.sizes / size for model in models]
    clusters = np.array([len(fraction) for fraction in fractions])
    entropy = np.array([-fraction @ np.log(fraction) for fraction in fractions])
    between = [model.sizes / size @ np.square(model.means).sum(axis=1) for model in models]
    variance = np.maximum(np.square(graph.points).sum() / size - np.array(between), 1e-12)
    ratio = (variance[0] / variance - 1) * (size - clusters) / np.maximum(clusters - 1, 1)
    likelihood = np.array([mixtures.likelihood(model) for model in models])
    tied = np.array([mixtures.tied_likelihood(model) for model in models])
    # BIC's penalty for one more parameter in each cluster.
    penalty, parameters = clusters * np.log(size) / 2 / size, mixtures.terms.shape[1]
    return _Indices(
        clusters=clusters,
        variance=variance,
        connectivity=np.array([connectivity(one.labels, neighbours) for one in partitions]),
        silhouette=np.array([_silhouette(graph.points, one) for one in partitions]),
        log_calinski_harabasz=np.log1p(np.maximum(ratio, 0)),
        aic=likelihood - parameters * clusters / size,
        bic=likelihood - parameters * penalty,
        tied_bic=tied - (dimensions + 1) * penalty,
        round_bic=-dimensions * np.log(variance) / 2 - entropy - (dimensions + 1) * penalty,
    )


def _silhouette(points: np.ndarray, partition: Boundaries) -> float:
    """By distances to centres, which needs no pairs of points."""
    if len(partition.model.means) == 1:
        return 0.0
    labels = partition.labels[:COMPARED_POINTS]
    squares = cdist(partition.model.means, points[:COMPARED_POINTS], "sqeuclidean")
    own_cells = (labels, np.arange(len(labels)))
    own = np.sqrt(np.maximum(squares[own_cells], 1e-18))
    squares[own_cells] = np.inf
    other = np.sqrt(np.maximum(squares.min(axis=0), 1e-18))
    return np.mean((other - own) / np.maximum(other, own))


def _behind(values: np.ndarray, compared: np.ndarray | bool = True) -> np.ndarray:
    """Each partition's distance from the best. compared: (partitions, partitions) booleans."""
    return np.where(compared, values, -np.inf).max(axis=-1) - values


def _relative_indices(
    indices: _Indices, similar: np.ndarray, peers: np.ndarray, size: int
) -> list[np.ndarray]:
    """Each index against the single cluster's, the best, and the best of similar partitions."""
    bic, tied_bic, round_bic = indices.bic, indices.tied_bic, indices.round_bic
    coarser = indices.clusters < np.maximum(indices.clusters[:, None], 2)
    return [
        np.arcsinh(10 * (bic - bic[0])),
        np.arcsinh(30 * _behind(bic)),
        np.arcsinh(30 * _behind(indices.aic)),
        np.arcsinh(100 * _behind(bic, similar)),
        np.arcsinh(100 * _behind(bic, peers)),
        np.arcsinh(30 * (tied_bic - tied_bic[0])),
        np.arcsinh(30 * _behind(tied_bic)),
        np.arcsinh(100 * _behind(tied_bic, peers)),
        np.arcsinh(10 * (round_bic - round_bic[0])),
        np.arcsinh(10 * _behind(round_bic)),
        np.arcsinh(30 * _behind(bic, coarser)),
        np.arcsinh(30 * _behind(tied_bic, coarser)),
        indices.silhouette,
        np.sqrt(_behind(indices.silhouette)),
        np.sqrt(_behind(indices.log_calinski_harabasz)),
        np.sqrt(_behind(indices.log_calinski_harabasz, peers)),
        np.sqrt(indices.connectivity / size),
        np.sqrt(_behind(-np.log1p(indices.connectivity), peers)),
    ]


def _shapes(partition: Boundaries, size: int) -> list[float]:
    """The smallest cluster's size, how uneven the sizes are, and how hollow the clusters are."""
    fractions = partition.model.sizes / size
    return [
        np.log(partition.model.sizes[-1]),
        np.log(len(fractions) * (fractions @ fractions)),
        np.arcsinh(fractions @ partition.hollowness),
        np.arcsinh(partition.hollowness.max()),
    ]


def _support(partition: ScoredBoundaries) -> list[float]:
    """The ratio of pairs split by false boundaries to pairs together; then the distinctness."""
    found, distinctness = partition.boundaries, partition.distinctness
    fractions = found.model.sizes / found.model.sizes.sum()
    lost = 2 * (1 - partition.probabilities) @ (fractions[found.large] * fractions[found.small])
    return [
        lost / (fractions @ fractions),
        fractions @ distinctness,
        distinctness.mean(),
        distinctness.min(),
        partition.probabilities.mean() if len(fractions) > 1 else 1.0,
    ]


def _against_others(scored: list[ScoredBoundaries]) -> tuple[np.ndarray, np.ndarray]:
    """Agreement, and how far other partitions divide each one's clusters along real boundaries."""
    labels = np.array([one.boundaries.labels[:COMPARED_POINTS] for one in scored], np.uint8)
    counts = np.array([len(one.distinctness) for one in scored])
    weights, sizes = np.zeros((2, len(scored), counts.max()))
    for row, one in enumerate(scored):
        weights[row, : counts[row]] = one.distinctness**2
        sizes[row] = np.bincount(labels[row], minlength=counts.max())
    together, divided = np.zeros((len(scored), len(scored))), np.zeros((2, *sizes.shape))
    _overlaps(labels, counts, sizes, weights, together, divided)
    own, size = together.diagonal(), labels.shape[1]
    agreement = rand_from_pairs(together, own[:, None], own, size * (size - 1.0))
    # Over the clusters: the mean by their pairs, the mean by their points, and the greatest.
    means = [(one * by).sum(axis=1) / by.sum(axis=1) for one in divided for by in (sizes**2, sizes)]
    return agreement, np.array([*means, *divided.max(axis=2)])


@njit(cache=True, nogil=True)
def _overlaps(
    labels: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    together: np.ndarray,
    divided: np.ndarray,
) -> None:
    """Fill `together`: for each two partitions, the ordered pairs of points together in both.

    And `divided`: for each cluster, the largest fraction of its pairs that another partition
    splits, weighted by both their clusters there, or by the heavier one.
    """
    table = np.empty((sizes.shape[1], sizes.shape[1]), np.int64)
    for first in range(len(labels)):
        for second in range(len(labels)):
            for a in range(counts[first]):
                for b in range(counts[second]):
                    table[a, b] = 0
            for point in range(labels.shape[1]):
                table[labels[first, point], labels[second, point]] += 1
            for a in range(counts[first]):
                pairs, total, squares, alone = 0, 0.0, 0.0, 0.0
                for b in range(counts[second]):
                    if table[a, b]:
                        pairs += table[a, b] * (table[a, b] - 1)
                        fraction, weight = table[a, b] / sizes[first, a], weights[second, b]
                        total += fraction * weight
                        squares += fraction * weight * fraction * weight
                        alone = max(alone, 2 * fraction * (1 - fraction) * weight)
                together[first, second] += pairs
                divided[0, first, a] = max(divided[0, first, a], total * total - squares)
                divided[1, first, a] = max(divided[1, first, a], alone)
