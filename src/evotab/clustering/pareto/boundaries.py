"""Measures of each boundary between two touching clusters: is it a gap, or a cut through one?

The boundary scorer reads them by position, so after any change run `python -m tools.calibration`.
The factors inside each arcsinh only bring its measure to a range that the scorer can learn from.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from evotab.clustering.algorithms.mixtures import Gaussians, Mixtures, invert
from evotab.clustering.algorithms.neighbours import Graph
from evotab.clustering.algorithms.partitions import cluster_sums

CLOSEST_CLUSTERS = 4
# Partitions per batch: enough to spread NumPy's cost per call, and few enough to fit the CPU cache.
BATCH_SIZE = 16
# A link is short if its log length is this far below the sparsity at both its ends.
SHORT = -0.2
# Points are counted along a line on which the two centres lie at 0 and 1.
BINS, FIRST, LAST = 48, -0.7, 1.7
PLACES = np.linspace(FIRST, LAST, BINS)
BETWEEN = slice(*PLACES.searchsorted([0, 1]))
FINE, MEDIUM, COARSE = (
    np.exp(-(((PLACES[:, None] - PLACES) / width) ** 2) / 2) for width in (0.04, 0.1, 0.2)
)


@dataclass(frozen=True, eq=False)
class Boundaries:
    """Of one partition, whose clusters are numbered by falling size."""

    labels: np.ndarray
    model: Gaussians
    large: np.ndarray
    """(boundaries,) the larger cluster."""
    small: np.ndarray
    measures: np.ndarray
    """(boundaries, measures)"""
    hollowness: np.ndarray
    """(clusters,) how much less volume the points fill than a Gaussian of their spread would."""


class _Stats(NamedTuple):
    """Of the clusters of one partition, or of several partitions concatenated."""

    sizes: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    density: np.ndarray
    """(clusters, 4): the mean sparsity and its square, the mean log spacing, least sparsity."""
    outward: np.ndarray
    """(clusters,) links to other clusters."""
    pairs: np.ndarray
    """(boundaries, 2): the larger cluster and the smaller."""
    crossings: np.ndarray
    """(boundaries, 6), as `_crossings` gives them."""


def boundaries(
    partitions: Sequence[np.ndarray], graph: Graph, mixtures: Mixtures
) -> Iterator[Boundaries]:
    """For each partition, those of each cluster with the few that it shares most links with."""
    for start in range(0, len(partitions), BATCH_SIZE):
        yield from _batch(partitions[start : start + BATCH_SIZE], graph, mixtures)


def rims(density: np.ndarray) -> np.ndarray:
    """(curves, places) -> at each place, the lower of the highest peaks on its two sides."""
    left = np.maximum.accumulate(density, axis=1)
    return np.minimum(left, np.maximum.accumulate(density[:, ::-1], axis=1)[:, ::-1])


def _batch(
    partitions: Sequence[np.ndarray], graph: Graph, mixtures: Mixtures
) -> Iterator[Boundaries]:
    """Number the clusters of all partitions consecutively, and measure all boundaries at once."""
    spacing = np.log(graph.distances[:, :2]).mean(axis=1)
    densities = np.column_stack((graph.sparsity, graph.sparsity**2, spacing))
    per_partition = [_stats(labels, densities, graph, mixtures) for labels in partitions]
    whole = _Stats(*map(np.concatenate, zip(*per_partition, strict=True)))
    firsts = np.cumsum([0, *(len(stats.sizes) for stats in per_partition)])
    starts = np.cumsum([0, *(len(stats.pairs) for stats in per_partition)])
    a, b = whole.pairs.T + firsts[:-1].repeat(np.diff(starts))
    model = Gaussians(whole.sizes, whole.means, whole.covariances)
    room = model.log_volumes - np.log(model.sizes / graph.neighbourhood)
    hollowness = room / mixtures.dimensions - whole.density[:, 0]

    # Two lines through each pair: Fisher's discriminant, and the step from centre to centre.
    step = model.means[b] - model.means[a]
    fisher = np.einsum("pij,pj->pi", invert(model.covariances[a] + model.covariances[b])[0], step)
    lines = np.stack((fisher, step), axis=1)
    lines /= np.maximum((lines * step[:, None]).sum(axis=2, keepdims=True), 1e-12)
    origins = (lines * model.means[a, None]).sum(axis=2)
    counts = np.zeros((len(a), 2, BINS))
    for labels, own in zip(partitions, map(slice, starts, starts[1:]), strict=True):
        members = np.argsort(labels.astype(np.uint8), kind="stable")
        axes = np.ascontiguousarray(graph.points.T.take(members, axis=1))
        edges = np.append(0, np.bincount(labels).cumsum())
        _histograms(axes, edges, whole.pairs[own], lines[own], origins[own], counts[own])

    measures = np.array(
        [
            *(np.full(len(a), value) for value in _table_measures(graph)),
            *_link_measures(whole, a, b),
            *_density_measures(whole, a, b),
            np.arcsinh(hollowness[a]),
            np.arcsinh(hollowness[b]),
            *_two_gaussians_against_one(model, a, b, mixtures),
            *_dip_measures(model, a, b, lines[:, 0], counts[:, 0], (FINE, MEDIUM, COARSE)),
            *_dip_measures(model, a, b, lines[:, 1], counts[:, 1], (MEDIUM,)),
        ]
    ).T
    for place, (labels, stats) in enumerate(zip(partitions, per_partition, strict=True)):
        yield Boundaries(
            labels,
            Gaussians(stats.sizes, stats.means, stats.covariances),
            stats.pairs[:, 0],
            stats.pairs[:, 1],
            measures[starts[place] : starts[place + 1]],
            hollowness[firsts[place] : firsts[place + 1]],
        )


def _stats(labels: np.ndarray, densities: np.ndarray, graph: Graph, mixtures: Mixtures) -> _Stats:
    model = mixtures.gaussians(mixtures.sums(labels))
    clusters = len(model.sizes)
    crossings = np.zeros((clusters, clusters, 6))
    _crossings(labels, *graph.edges, graph.sparsity, crossings)
    contact = crossings[:, :, 0] + crossings[:, :, 0].T
    closest = np.argsort(-contact / np.sqrt(model.sizes), axis=1, kind="stable")
    chosen = np.zeros(contact.shape, bool)
    chosen[np.arange(clusters)[:, None], closest[:, :CLOSEST_CLUSTERS]] = True
    a, b = np.nonzero((chosen | chosen.T) & (crossings[:, :, 0] > 0))
    peak = np.full(clusters, np.inf)
    np.minimum.at(peak, labels, graph.sparsity)
    density = np.column_stack((cluster_sums(densities, labels) / model.sizes[:, None], peak))
    gaussians = (model.sizes, model.means, model.covariances)
    return _Stats(
        *gaussians, density, contact.sum(axis=1), np.column_stack((a, b)), crossings[a, b]
    )


def _table_measures(graph: Graph) -> list[float]:
    """The same for every boundary. They tell the scorer how large random fluctuations are."""
    last = graph.neighbourhood - 1
    near, far = np.log(graph.distances[:, [min(1, last), last]]).mean(axis=0)
    return [np.log(graph.points.shape[1]), far - near, np.log(graph.neighbourhood)]


def _link_measures(stats: _Stats, a: np.ndarray, b: np.ndarray) -> list[np.ndarray]:
    """The clusters' sizes, and how closely the neighbour graph ties them together."""
    sizes, (links, _, _, _, least_excess, short) = stats.sizes, stats.crossings.T
    return [
        np.log(sizes[a]),
        np.log(sizes[b]),
        np.log(links),
        np.log(links / sizes[b]),
        np.log1p(short),
        np.sqrt(short / links),
        np.arcsinh(least_excess),
        np.log(stats.outward[a] / sizes[a]),
        np.log(stats.outward[b] / sizes[b]),
    ]


def _density_measures(stats: _Stats, a: np.ndarray, b: np.ndarray) -> list[np.ndarray]:
    """Density at the boundary, against that on both sides."""
    links, total, saddle, shortest, _, _ = stats.crossings.T
    level, square, spacing, peak = stats.density.T
    scatter = np.sqrt(np.maximum(square - level**2, 0))
    sparser, denser = np.maximum(level[a], level[b]), np.minimum(level[a], level[b])
    return [
        np.arcsinh(3 * (saddle - sparser)),
        np.arcsinh(3 * (saddle - denser)),
        np.arcsinh(3 * (saddle - np.maximum(peak[a], peak[b]))),
        np.arcsinh(3 * (total / links - sparser)),
        np.arcsinh(shortest - np.maximum(spacing[a], spacing[b])),
        np.arcsinh(shortest - np.minimum(spacing[a], spacing[b])),
        np.arcsinh(3 * (level[b] - level[a])),
        scatter[a],
        scatter[b],
    ]


def _two_gaussians_against_one(
    model: Gaussians, a: np.ndarray, b: np.ndarray, mixtures: Mixtures
) -> list[np.ndarray]:
    """The gain in log likelihood, minus the labels' entropy, with and without BIC's penalty."""
    sizes, both = model.sizes, model.sizes[a] + model.sizes[b]
    entropy = np.log(both) - (sizes[a] * np.log(sizes[a]) + sizes[b] * np.log(sizes[b])) / both
    gain = model.union_loss(a, b) - both * entropy
    penalty = mixtures.terms.shape[1] * np.log(both) / 2
    return [
        np.arcsinh(5 * gain / both),
        np.arcsinh(gain / sizes[b]),
        np.arcsinh((gain - penalty) / 10),
        np.arcsinh((model.log_volumes[b] - model.log_volumes[a]) / mixtures.dimensions),
    ]


def _dip_measures(
    model: Gaussians,
    a: np.ndarray,
    b: np.ndarray,
    lines: np.ndarray,
    counts: np.ndarray,
    blurs: tuple[np.ndarray, ...],
) -> list[np.ndarray]:
    """Each pair projected on a line: both widths, and the depth and significance of the dip."""
    widths = [
        np.sqrt((lines[:, None] @ model.covariances[side] @ lines[:, :, None]).ravel())
        for side in (a, b)
    ]
    measures = [np.log(np.clip(width, 0.02, 5)) for width in (*widths, widths[0] + widths[1])]
    for blur in blurs:
        density = counts @ blur + 0.5
        rim, floor = rims(density)[:, BETWEEN], density[:, BETWEEN]
        measures.append(np.sqrt(np.log((rim / floor).max(axis=1))))
        measures.append(np.arcsinh(2 * (np.sqrt(rim) - np.sqrt(floor)).max(axis=1)))
    return measures


@njit(cache=True, nogil=True)
def _crossings(
    labels: np.ndarray,
    tails: np.ndarray,
    heads: np.ndarray,
    lengths: np.ndarray,
    sparsity: np.ndarray,
    table: np.ndarray,
) -> None:
    """Fill (clusters, clusters, 6), for the links between each two: their count, total and least
    level, least length, least length for the density at their ends, and how many are SHORT."""
    # Listing the links first avoids a branch that the processor could not predict.
    crossing, found = np.empty(len(tails), np.int64), 0
    for link in range(len(tails)):
        crossing[found] = link
        found += labels[tails[link]] != labels[heads[link]]
    for place in range(found):
        link = crossing[place]
        tail, head, length = tails[link], heads[link], lengths[link]
        a, b = min(labels[tail], labels[head]), max(labels[tail], labels[head])
        level = max(max(sparsity[tail], sparsity[head]), length)
        excess = length - min(sparsity[tail], sparsity[head])
        first = table[a, b, 0] == 0
        table[a, b, 0] += 1
        table[a, b, 1] += level
        table[a, b, 2] = level if first else min(level, table[a, b, 2])
        table[a, b, 3] = length if first else min(length, table[a, b, 3])
        table[a, b, 4] = excess if first else min(excess, table[a, b, 4])
        table[a, b, 5] += excess < SHORT


@njit(cache=True, nogil=True)
def _histograms(
    axes: np.ndarray,
    edges: np.ndarray,
    pairs: np.ndarray,
    lines: np.ndarray,
    origins: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Fill (pairs, lines, BINS). axes: (dimensions, points), each cluster between two `edges`."""
    places = np.empty(axes.shape[1])
    for pair in range(len(pairs)):
        for side in range(2):
            start = edges[pairs[pair, side]]
            size = edges[pairs[pair, side] + 1] - start
            for line in range(lines.shape[1]):
                for point in range(size):
                    places[point] = -origins[pair, line]
                for dimension in range(len(axes)):
                    axis, slope = axes[dimension, start:], lines[pair, line, dimension]
                    for point in range(size):
                        places[point] += axis[point] * slope
                for point in range(size):
                    if FIRST <= places[point] <= LAST:
                        along = (places[point] - FIRST) / (LAST - FIRST)
                        counts[pair, line, int(along * (BINS - 1) + 0.5)] += 1
