"""Kim, Street and Menczer's clustering: choose the columns and the number of clusters together."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.clustering.algorithms.kmeans import kmeans
from evotab.clustering.algorithms.mixtures import Mixtures
from evotab.clustering.algorithms.partitions import renumber
from evotab.clustering.assigner import Assigner
from evotab.clustering.imputation import fill_blanks, rounding_noise
from evotab.clustering.result import ClusterResult, Selection
from evotab.clustering.sample import draw_rows
from evotab.clustering.settings import FeatureSearch, FilterMethod
from evotab.clustering.space import MOST_DIMENSIONS, Space, principal_axes
from evotab.search.elsa import elsa
from evotab.search.genes import swap_genes
from evotab.search.nsga2 import nsga2
from evotab.search.pareto import non_dominated
from evotab.search.settings import NSGA2

FEWEST_CLUSTERS = 2
# Two equal piles, standardised, lie 2 apart.
WIDEST_SEPARATION = 4
# The most features in a genome of the first generation.
MOST_AT_THE_START = 100
KMEANS_STARTS = 20
# How many of the best solutions are refined, and in how many rounds at most.
REFINED, REFINEMENTS = 5, 6


@dataclass(frozen=True, eq=False)
class Features:
    """A sample of rows, and their standardised columns."""

    frame: pd.DataFrame
    values: np.ndarray
    """(rows, features)"""
    sources: np.ndarray
    """(features,) the input column of each."""

    @classmethod
    def of(cls, frame: pd.DataFrame, most: int, rng: Generator) -> Self:
        frame = frame.iloc[draw_rows(frame, most, rng)]
        space = Space.fit(frame)
        values = fill_blanks(space.columns(frame), space.blanks(frame), rng)
        values += rounding_noise(values, space, rng)
        values = (values - values.mean(axis=0)) / values.std(axis=0)
        return cls(frame, np.asfortranarray(values, np.float32), np.array(space.sources))

    def explained(self, labels: np.ndarray) -> np.ndarray:
        """(features,) R²: the fraction of each one's variance that lies between the clusters."""
        sizes, means = _centres(self.values, labels)
        return np.minimum(sizes @ means**2 / len(labels), 0.999)

    def gains(self, labels: np.ndarray) -> np.ndarray:
        """(features,) the log likelihood that each gains from the labels, minus BIC's penalty."""
        rows, means = len(labels), len(np.unique(labels)) - 1
        return -(rows * np.log1p(-self.explained(labels)) + means * np.log(rows)) / 2

    def score(self, labels: np.ndarray) -> float:
        """Minimum description length: the nats that the labels save per row, minus their cost.

        It is taken over all columns, so that unlike a silhouette it can compare subsets.
        """
        priors = np.unique(labels, return_counts=True)[1] / len(labels)
        return float(self.gains(labels).clip(0).sum() / len(labels) + priors @ np.log(priors))

    def result(self, labels: np.ndarray, selection: Selection, rng: Generator) -> ClusterResult:
        frame = self.frame[selection.columns]
        space = Space.fit(frame)
        points = space.project(fill_blanks(space.columns(frame), space.blanks(frame), rng))
        partitions = renumber(labels)[None].astype(np.uint8)
        assigner = Assigner(space, points.astype(np.float32), partitions)
        return ClusterResult.without_front(assigner, selection)

    def named(self, used: np.ndarray) -> list[str]:
        """The input columns of those features, or all if there are none."""
        return list(dict.fromkeys(self.sources[used].tolist())) or list(self.frame)


class Solution(NamedTuple):
    used: np.ndarray
    """(features,) booleans."""
    clusters: int
    labels: np.ndarray
    qualities: tuple[float, ...]
    """Cohesion, separation, few clusters and few features, each 1 at its best."""


class Subsets:
    """The genome and its fitness: one bit per feature, then bits that sum to the cluster count."""

    def __init__(self, features: Features, settings: FeatureSearch, rng: Generator) -> None:
        self._values, self._settings, self._rng = features.values, settings, rng
        self._width, self._extra = len(features.sources), settings.max_clusters - FEWEST_CLUSTERS
        self._known: dict[tuple[bytes, int], Solution] = {}

    def decode(self, genes: np.ndarray) -> tuple[np.ndarray, int]:
        return genes[: self._width], FEWEST_CLUSTERS + int(np.count_nonzero(genes[self._width :]))

    def cluster(self, used: np.ndarray, clusters: int, starts: int = 1) -> np.ndarray:
        points = self._values.T[used].T
        labels = kmeans(points, clusters, self._rng, starts)
        if self._settings.model == "kmeans":
            return labels
        mixtures = Mixtures(points @ principal_axes(points.astype(float), MOST_DIMENSIONS))
        return mixtures.refined(renumber(labels), steps=10)

    def scored(self, genes: np.ndarray) -> Solution:
        """Cluster and score one genome. Results are cached."""
        used, clusters = self.decode(genes)
        key = (np.packbits(used).tobytes(), clusters)
        if key not in self._known:
            labels, size = self.cluster(used, clusters), np.count_nonzero(used)
            sizes, means = _centres(self._values.T[used].T, labels)
            # The features have mean 0 and variance 1, so both sums follow from the centres alone.
            norms = np.square(means).sum(axis=1) / size
            cohesion = sizes @ norms / len(labels)
            separation = (len(sizes) + norms.sum() - (1 - cohesion)) / max(len(sizes) - 1, 1)
            qualities = (
                cohesion,
                min(separation / WIDEST_SEPARATION, 1),
                1 - (clusters - FEWEST_CLUSTERS) / self._extra,
                1 - (size - 1) / max(self._width - 1, 1),
            )
            self._known[key] = Solution(used.copy(), clusters, labels.astype(np.uint8), qualities)
        return self._known[key]

    def fitness(self, genes: np.ndarray) -> np.ndarray:
        qualities = np.full((len(genes), 4), np.nan)
        for row in np.flatnonzero(genes[:, : self._width].any(axis=1)):
            qualities[row] = self.scored(genes[row]).qualities
        return 1 - qualities

    def fronts(self) -> list[Solution]:
        """Of all that were scored, the best for each number of clusters and of features.

        A set is never more cohesive than its best feature alone, so the front over all four
        objectives holds little but single features.
        """
        known = list(self._known.values())
        qualities = np.array([solution.qualities for solution in known])
        cells = pd.DataFrame(qualities).groupby([2, 3]).indices.values()
        return [known[row] for rows in cells for row in rows[non_dominated(-qualities[rows, :2])]]

    def sample(self, count: int, rng: Generator) -> np.ndarray:
        """Subsets of every size, and every number of clusters."""
        sizes = min(self._width, MOST_AT_THE_START) ** rng.random((count, 1))
        features = rng.random((count, self._width)).argsort(axis=1) < sizes
        return np.hstack((features, rng.random((count, self._extra)) < rng.random((count, 1))))

    def crossover(self, mothers: np.ndarray, fathers: np.ndarray, rng: Generator) -> np.ndarray:
        """A child keeps the features that its parents share."""
        return swap_genes(mothers, fathers, "uniform", rng)

    def mutate(self, genes: np.ndarray, rng: Generator) -> np.ndarray:
        """One bit flips."""
        return genes ^ (
            np.arange(genes.shape[1]) == rng.integers(genes.shape[1], size=(len(genes), 1))
        )


def select_features(frame: pd.DataFrame, settings: FeatureSearch, rng: Generator) -> ClusterResult:
    features = Features.of(frame, settings.max_rows, rng)
    if not len(features.sources):
        return features.result(np.zeros(len(features.frame), int), Selection(list(frame)), rng)
    subsets, size = Subsets(features, settings, rng), settings.elsa
    if settings.search == "elsa":
        elsa(subsets.fitness, subsets, size, rng)
    else:
        generations = max(size.evaluations // size.population, 1)
        search = NSGA2(population=size.population, generations=generations)
        nsga2(subsets.fitness, subsets, search, rng)
    masks, clusters, partitions, qualities = zip(*subsets.fronts(), strict=True)
    scores = np.array([features.score(labels) for labels in partitions])
    # Of the subsets that give the same clusters, the smallest comes first.
    best = np.lexsort((np.sum(masks, axis=1), -scores.round(4)))[:REFINED]
    used, labels = masks[best[0]], partitions[best[0]]
    if settings.refine:
        refined = [
            _refine(features, subsets, masks[row], partitions[row], settings) for row in best
        ]
        used, labels = max(refined, key=lambda one: features.score(one[1]))
    front = pd.DataFrame(np.array(qualities)[:, :2], columns=["cohesion", "separation"]).assign(
        clusters=clusters, features=np.sum(masks, axis=1), score=scores
    )
    front["chosen"] = front.index == best[0]
    usage = pd.DataFrame(np.transpose(masks)).groupby(features.sources, sort=False).any()
    return features.result(labels, Selection(features.named(used), front, usage.mean(axis=1)), rng)


def filter_features(
    frame: pd.DataFrame, settings: FilterMethod, clusters: int, rng: Generator
) -> ClusterResult:
    """The baseline: cluster on all columns, and again on those that the clusters explain."""
    features = Features.of(frame, settings.max_rows, rng)
    labels = kmeans(features.values, clusters, rng, KMEANS_STARTS)
    if (used := features.explained(labels) > settings.explained).any():
        labels = kmeans(features.values[:, used], clusters, rng, KMEANS_STARTS)
    return features.result(labels, Selection(features.named(used)), rng)


def _refine(
    features: Features,
    subsets: Subsets,
    used: np.ndarray,
    labels: np.ndarray,
    settings: FeatureSearch,
) -> tuple[np.ndarray, np.ndarray]:
    """Add back relevant features that are redundant with others, and drop irrelevant ones."""
    for step in range(REFINEMENTS):
        gaining = features.gains(labels) > 0
        if not gaining.any() or (step and (gaining == used).all()):
            break
        used, choices = gaining, range(FEWEST_CLUSTERS, settings.max_clusters + 1)
        labels = max((subsets.cluster(used, k, KMEANS_STARTS) for k in choices), key=features.score)
    return used, labels


def _centres(values: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sizes and means of the clusters that have rows."""
    sizes = np.bincount(labels)
    members = (np.flatnonzero(sizes)[:, None] == labels).astype(np.float32)
    return sizes[sizes > 0], members @ values / sizes[sizes > 0, None]
