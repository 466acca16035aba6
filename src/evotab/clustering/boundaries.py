"""Measures of each boundary between two touching clusters: is it a gap, or a cut through one?"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from evotab.clustering.mixtures import Gaussians, Mixtures
from evotab.clustering.neighbours import Graph
from evotab.clustering.partitions import count

CLOSEST = 4
# Points are counted along a line on which the two centres lie at 0 and 1.
BINS, FIRST, LAST = 48, -0.7, 1.7


def _blur(width: float) -> np.ndarray:
    places = np.linspace(FIRST, LAST, BINS)
    return np.exp(-(((places[:, None] - places) / width) ** 2) / 2)


FINE, MEDIUM, COARSE = _blur(0.04), _blur(0.1), _blur(0.2)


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
    """(clusters,) how much less room the points fill than a Gaussian of their spread would."""


def boundaries(labels: np.ndarray, graph: Graph, mixtures: Mixtures) -> Boundaries:
    """Those of each cluster with the few that it shares most links with."""
    model, sparsity = mixtures.gaussians(mixtures.sums(labels)), graph.sparsity
    sizes, dimensions = model.sizes, mixtures.dimensions
    crossings = _crossings(labels, count(labels), *graph.edges, sparsity)
    contact = crossings[0] + crossings[0].T
    closest = np.argsort(-contact / np.sqrt(sizes), axis=1, kind="stable")[:, :CLOSEST]
    chosen = np.zeros(contact.shape, bool)
    np.put_along_axis(chosen, closest, True, axis=1)
    a, b = np.nonzero(np.triu((chosen | chosen.T) & (contact > 0)))
    links, total, saddle, shortest, snuggest, mutual = crossings[:, a, b]

    level = np.bincount(labels, sparsity) / sizes
    scatter = np.sqrt(np.maximum(np.bincount(labels, sparsity**2) / sizes - level**2, 0))
    spacing = np.bincount(labels, np.log(graph.distances[:, :2]).mean(axis=1)) / sizes
    peak = np.full(len(sizes), np.inf)
    np.minimum.at(peak, labels, sparsity)
    hollowness = (model.log_volumes - np.log(sizes / graph.local)) / dimensions - level

    both = sizes[a] + sizes[b]
    entropy = np.log(both) - (sizes[a] * np.log(sizes[a]) + sizes[b] * np.log(sizes[b])) / both
    loss = model.union_loss(a, b)
    gain = loss - both * entropy
    penalty = mixtures.terms.shape[1] * np.log(both) / 2
    step = model.means[b] - model.means[a]
    pooled = model.covariances[a] + model.covariances[b]
    fisher = np.linalg.solve(pooled, step[:, :, None])[:, :, 0]
    sparser, denser = np.maximum(level[a], level[b]), np.minimum(level[a], level[b])
    near, far = np.log(graph.distances[:, [min(1, graph.local - 1), graph.local - 1]]).mean(axis=0)
    measures = [
        # The setting, which says how much chance alone can do.
        np.full(len(a), np.log(dimensions)),
        np.full(len(a), far - near),
        np.full(len(a), np.log(graph.local)),
        np.log(sizes[a]),
        np.log(sizes[b]),
        # The neighbour graph.
        np.log(links),
        np.log(links / sizes[b]),
        np.log1p(mutual),
        np.sqrt(mutual / links),
        np.arcsinh(snuggest),
        np.log(contact.sum(axis=1)[a] / sizes[a]),
        np.log(contact.sum(axis=1)[b] / sizes[b]),
        # Density at the boundary, against that on both sides.
        np.arcsinh(3 * (saddle - sparser)),
        np.arcsinh(3 * (saddle - denser)),
        np.arcsinh(3 * (saddle - np.maximum(peak[a], peak[b]))),
        np.arcsinh(3 * (total / links - sparser)),
        np.arcsinh(shortest - np.maximum(spacing[a], spacing[b])),
        np.arcsinh(shortest - np.minimum(spacing[a], spacing[b])),
        np.arcsinh(3 * (level[b] - level[a])),
        scatter[a],
        scatter[b],
        # Two Gaussians against one.
        np.arcsinh(hollowness[a]),
        np.arcsinh(hollowness[b]),
        np.arcsinh(5 * gain / both),
        np.arcsinh(gain / sizes[b]),
        np.arcsinh((gain - penalty) / 10),
        np.arcsinh((model.log_volumes[b] - model.log_volumes[a]) / dimensions),
        *_along(fisher, (FINE, MEDIUM, COARSE), labels, graph, model, a, b),
        *_along(step, (MEDIUM,), labels, graph, model, a, b),
    ]
    return Boundaries(labels, model, a, b, np.column_stack(measures), hollowness)


def rims(density: np.ndarray) -> np.ndarray:
    """(curves, places) -> at each place, the lower of the highest peaks on its two sides."""
    left = np.maximum.accumulate(density, axis=1)
    return np.minimum(left, np.maximum.accumulate(density[:, ::-1], axis=1)[:, ::-1])


def _along(
    directions: np.ndarray,
    blurs: tuple[np.ndarray, ...],
    labels: np.ndarray,
    graph: Graph,
    model: Gaussians,
    a: np.ndarray,
    b: np.ndarray,
) -> list[np.ndarray]:
    """Seen along one line a pair: both widths, and the depth and certainty of the dip between."""
    reach = ((model.means[b] - model.means[a]) * directions).sum(axis=1)
    lines = directions / np.maximum(reach, 1e-12)[:, None]
    origins = (lines * model.means[a]).sum(axis=1)
    members = np.argsort(labels.astype(np.uint8), kind="stable")
    starts = np.concatenate(([0], np.bincount(labels).cumsum()))
    counts = _histograms(graph.points[members], starts, np.column_stack((a, b)), lines, origins)
    widths = [
        np.sqrt(np.einsum("pi,pij,pj->p", lines, model.covariances[side], lines)) for side in (a, b)
    ]
    measures = [np.log(np.clip(width, 0.02, 5)) for width in (*widths, widths[0] + widths[1])]
    places = np.linspace(FIRST, LAST, BINS)
    between = (places > 0) & (places < 1)
    for blur in blurs:
        density = counts @ blur + 0.5
        rim, floor = rims(density)[:, between], density[:, between]
        measures.append(np.sqrt(np.log(rim / floor).max(axis=1)))
        measures.append(np.arcsinh(2 * (np.sqrt(rim) - np.sqrt(floor)).max(axis=1)))
    return measures


@njit(cache=True, nogil=True)
def _crossings(
    labels: np.ndarray,
    clusters: int,
    tails: np.ndarray,
    heads: np.ndarray,
    lengths: np.ndarray,
    sparsity: np.ndarray,
) -> np.ndarray:
    """(6, clusters, clusters) of the links between each two: their count, total and least level,
    least length, least length for the density at their ends, and how many suit both ends."""
    table = np.zeros((6, clusters, clusters))
    for link in range(len(tails)):
        tail, head = tails[link], heads[link]
        if labels[tail] != labels[head]:
            a, b = min(labels[tail], labels[head]), max(labels[tail], labels[head])
            level = max(sparsity[tail], sparsity[head], lengths[link])
            first = table[0, a, b] == 0
            table[0, a, b] += 1
            table[1, a, b] += level
            table[2, a, b] = level if first else min(level, table[2, a, b])
            table[3, a, b] = lengths[link] if first else min(lengths[link], table[3, a, b])
            excess = lengths[link] - min(sparsity[tail], sparsity[head])
            table[4, a, b] = excess if first else min(excess, table[4, a, b])
            table[5, a, b] += excess < -0.2
    return table


@njit(cache=True, nogil=True)
def _histograms(
    points: np.ndarray,
    starts: np.ndarray,
    pairs: np.ndarray,
    lines: np.ndarray,
    origins: np.ndarray,
) -> np.ndarray:
    """(pairs, BINS). The points are sorted by cluster, and each cluster begins at its start."""
    counts = np.zeros((len(pairs), BINS))
    for pair in range(len(pairs)):
        for cluster in pairs[pair]:
            for point in range(starts[cluster], starts[cluster + 1]):
                place = -origins[pair]
                for axis in range(points.shape[1]):
                    place += points[point, axis] * lines[pair, axis]
                if FIRST <= place <= LAST:
                    counts[pair, int((place - FIRST) / (LAST - FIRST) * (BINS - 1) + 0.5)] += 1
    return counts
