"""Scoring each boundary, and merging the clusters on the two sides of a false one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evotab.clustering.algorithms.partitions import count, disjoint_pairs, fingerprint, renumber
from evotab.clustering.algorithms.union_find import components
from evotab.clustering.pareto.boundaries import Boundaries, boundaries
from evotab.clustering.pareto.candidates import Candidates, Source
from evotab.clustering.scorers import Scorer

# The probability from which a boundary counts as real.
THRESHOLD = 0.5
# Boundaries whose probabilities are this close to the lowest are merged in the same round.
TOLERANCE = 0.15


@dataclass(frozen=True, eq=False)
class ScoredBoundaries:
    """One partition, with the probability that each of its boundaries is real."""

    boundaries: Boundaries
    probabilities: np.ndarray

    @cached_property
    def distinctness(self) -> np.ndarray:
        """(clusters,) the probability of each cluster's weakest boundary."""
        weakest = np.ones(len(self.boundaries.model.sizes))
        np.minimum.at(weakest, self.boundaries.large, self.probabilities)
        np.minimum.at(weakest, self.boundaries.small, self.probabilities)
        return weakest

    @property
    def all_real(self) -> bool:
        return bool((self.probabilities >= THRESHOLD).all())


def score_and_merge(candidates: Candidates, scorer: Scorer) -> list[ScoredBoundaries]:
    """Score every candidate. Merge the false boundaries of promising ones, and add the results."""
    known: dict[bytes, ScoredBoundaries] = {}

    def scored(partitions: Sequence[np.ndarray]) -> list[ScoredBoundaries]:
        keys = [fingerprint(labels) for labels in partitions]
        new = {key: one for key, one in zip(keys, partitions, strict=True) if key not in known}
        measured = boundaries(list(new.values()), candidates.graph, candidates.mixtures)
        for key, found in zip(new, measured, strict=True):
            known[key] = ScoredBoundaries(found, scorer(found.measures).clip(0, 1))
        return [known[key] for key in keys]

    merged = _promising(candidates, scored(candidates.partitions))
    while not all(partition.all_real for partition in merged):
        merged = scored([_merge_weakest(partition) for partition in merged])
    for labels in (partition.boundaries.labels for partition in merged):
        candidates.add(Source.MERGED, [labels])
        candidates.add(Source.MIXTURE, [candidates.mixtures.refined(labels, steps=6)])
    return scored(candidates.partitions)


def _promising(candidates: Candidates, scored: list[ScoredBoundaries]) -> list[ScoredBoundaries]:
    """From each method: the partition with most distinct clusters, and one twice as fine."""
    counts = np.array([count(labels) for labels in candidates.partitions])
    quality = np.array([one.distinctness.sum() for one in scored]) - (counts == 1)
    places = []
    for source in Source:
        own = np.flatnonzero(candidates.found_by(source))
        if source == Source.MOCK or not len(own):
            continue
        best = own[quality[own].argmax()]
        places += [best, own[np.abs(counts[own] - 2 * counts[best] - 2).argmin()]]
        if source == Source.MIXTURE:
            # Many small ellipses can follow any shape.
            places.append(own[np.abs(counts[own] - 3 * counts[best] - 15).argmin()])
    return [scored[place] for place in dict.fromkeys(places)]


def _merge_weakest(partition: ScoredBoundaries) -> np.ndarray:
    """Join pairs across the weakest false boundaries. A cluster joins once, then is scored anew."""
    found, probabilities = partition.boundaries, partition.probabilities
    limit = min(THRESHOLD, probabilities.min(initial=1) + TOLERANCE)
    weak = np.argsort(probabilities, kind="stable")[: np.count_nonzero(probabilities < limit)]
    joined = weak[disjoint_pairs(found.large[weak], found.small[weak])]
    groups = components(len(found.model.sizes), found.large[joined], found.small[joined])
    return renumber(groups[found.labels])
