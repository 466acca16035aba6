"""Judging each boundary, and merging the clusters on the two sides of a false one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evotab.clustering.algorithms.partitions import count, disjoint_pairs, fingerprint, renumber
from evotab.clustering.algorithms.union_find import components
from evotab.clustering.pareto.boundaries import Boundaries, boundaries
from evotab.clustering.pareto.candidates import Candidates, Source
from evotab.clustering.scorers import Scorer

# The chance from which a boundary counts as real.
REAL = 0.5
# Boundaries whose chances are this close to the weakest one's go in the same round.
AS_WEAK = 0.15


@dataclass(frozen=True, eq=False)
class Judged:
    """One partition, with the chance that each of its boundaries is real."""

    boundaries: Boundaries
    chances: np.ndarray

    @cached_property
    def distinctness(self) -> np.ndarray:
        """(clusters,) the chance of each cluster's weakest boundary."""
        weakest = np.ones(len(self.boundaries.model.sizes))
        np.minimum.at(weakest, self.boundaries.large, self.chances)
        np.minimum.at(weakest, self.boundaries.small, self.chances)
        return weakest

    @property
    def settled(self) -> bool:
        """Whether every boundary is real."""
        return bool((self.chances >= REAL).all())


def judge_and_merge(candidates: Candidates, judge: Scorer) -> list[Judged]:
    """Judge every candidate, and add what the promising ones become without false boundaries."""
    known: dict[bytes, Judged] = {}

    def judged(partitions: Sequence[np.ndarray]) -> list[Judged]:
        keys = [fingerprint(labels) for labels in partitions]
        new = {key: one for key, one in zip(keys, partitions, strict=True) if key not in known}
        measured = boundaries(list(new.values()), candidates.graph, candidates.mixtures)
        for key, found in zip(new, measured, strict=True):
            known[key] = Judged(found, judge(found.measures).clip(0, 1))
        return [known[key] for key in keys]

    merged = _promising(candidates, judged(candidates.partitions))
    while not all(partition.settled for partition in merged):
        merged = judged([_merge_weakest(partition) for partition in merged])
    for labels in (partition.boundaries.labels for partition in merged):
        candidates.add(labels, Source.MERGED)
        candidates.add(candidates.mixtures.refined(labels, steps=6), Source.MIXTURE)
    return judged(candidates.partitions)


def _promising(candidates: Candidates, judged: list[Judged]) -> list[Judged]:
    """From each method: the partition with most distinct clusters, and one twice as fine."""
    counts = np.array([count(labels) for labels in candidates.partitions])
    merit = np.array([one.distinctness.sum() for one in judged]) - (counts == 1)
    places = []
    for source in Source:
        own = np.flatnonzero(candidates.found_by(source))
        if source == Source.MOCK or not len(own):
            continue
        best = own[merit[own].argmax()]
        places += [best, own[np.abs(counts[own] - 2 * counts[best] - 2).argmin()]]
        if source == Source.MIXTURE:
            # Many small ellipses can follow any shape.
            places.append(own[np.abs(counts[own] - 3 * counts[best] - 15).argmin()])
    return [judged[place] for place in dict.fromkeys(places)]


def _merge_weakest(partition: Judged) -> np.ndarray:
    """Join pairs across the weakest false boundaries. A cluster joins once, then is judged anew."""
    found, chances = partition.boundaries, partition.chances
    limit = min(REAL, chances.min(initial=1) + AS_WEAK)
    weak = np.argsort(chances, kind="stable")[: np.count_nonzero(chances < limit)]
    joined = weak[disjoint_pairs(found.large[weak], found.small[weak])]
    groups = components(len(found.model.sizes), found.large[joined], found.small[joined])
    return renumber(groups[found.labels])
