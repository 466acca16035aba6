"""Judging each boundary, and removing those that cut through a cluster."""

from dataclasses import dataclass

import numpy as np

from evotab.clustering.boundaries import Boundaries, boundaries
from evotab.clustering.candidates import Pool, Source
from evotab.clustering.forests import components
from evotab.clustering.judges import Judge
from evotab.clustering.partitions import count, renumber

REAL = 0.5


@dataclass(frozen=True, eq=False)
class Judged:
    """One partition, with the chance that each of its boundaries is real."""

    boundaries: Boundaries
    chances: np.ndarray

    @property
    def distinctness(self) -> np.ndarray:
        """(clusters,) the chance of each cluster's weakest boundary."""
        weakest = np.ones(len(self.boundaries.model.sizes))
        np.minimum.at(weakest, self.boundaries.large, self.chances)
        np.minimum.at(weakest, self.boundaries.small, self.chances)
        return weakest


def judge_and_repair(pool: Pool, judge: Judge) -> list[Judged]:
    """Add to the pool what some of its partitions become once only real boundaries are left."""
    known: dict[bytes, Judged] = {}

    def judged(labels: np.ndarray) -> Judged:
        key = labels.astype(np.uint8).tobytes()
        if key not in known:
            found = boundaries(labels, pool.graph, pool.mixtures)
            known[key] = Judged(found, judge(found.measures).clip(0, 1))
        return known[key]

    for start in _promising(pool, [judged(labels) for labels in pool.partitions]):
        while start.chances.min(initial=1) < REAL:
            start = judged(_join_weakest(start))
        labels, mixtures = start.boundaries.labels, pool.mixtures
        pool.add(labels, Source.MERGED)
        pool.add(mixtures.labels(mixtures.fit(mixtures.sums(labels), 6)), Source.MIXTURE)
    return [judged(labels) for labels in pool.partitions]


def _promising(pool: Pool, judged: list[Judged]) -> list[Judged]:
    """From each method: the partition with most distinct clusters, and one twice as fine."""
    counts = np.array([count(labels) for labels in pool.partitions])
    merit = np.array([one.distinctness.sum() for one in judged]) - (counts == 1)
    places = []
    for source in sorted(set(Source) - {Source.MOCK, Source.MERGED}):
        own = np.flatnonzero([source in sources for sources in pool.sources])
        if len(own):
            best = own[merit[own].argmax()]
            places += [best, own[np.abs(counts[own] - 2 * counts[best] - 2).argmin()]]
        if len(own) and source == Source.MIXTURE:
            # Many small ellipses can follow any shape.
            places.append(own[np.abs(counts[own] - 3 * counts[best] - 15).argmin()])
    return [judged[place] for place in dict.fromkeys(places)]


def _join_weakest(partition: Judged) -> np.ndarray:
    """Join pairs across the weakest boundaries. A cluster joins once, and is then judged anew."""
    found, chances = partition.boundaries, partition.chances
    limit = min(REAL, chances.min() + 0.15)
    free, joined = np.ones(len(found.model.sizes), bool), []
    for pair in np.argsort(chances, kind="stable")[: np.count_nonzero(chances < limit)]:
        ends = [found.large[pair], found.small[pair]]
        if free[ends].all():
            free[ends] = False
            joined.append(pair)
    return renumber(components(len(free), found.large[joined], found.small[joined])[found.labels])
