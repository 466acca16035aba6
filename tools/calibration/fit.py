"""Fitting the two scorers, on generated tables alone."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from evotab.clustering.algorithms.neighbours import Graph, nearest
from evotab.clustering.algorithms.partitions import adjusted_rand, count
from evotab.clustering.pareto.boundaries import boundaries
from evotab.clustering.pareto.candidates import Candidates, find_candidates
from evotab.clustering.pareto.merging import score_and_merge
from evotab.clustering.pareto.validity import validity_of
from evotab.clustering.sample import Sample
from evotab.clustering.scorers import Scorer
from evotab.clustering.settings import ParetoSearch
from tools.calibration.tables import NOISE, labelled_table

TABLES = 1800
BEST_PARTITIONS, OTHER_PARTITIONS = 4, 22
BOUNDARIES_PER_TABLE = 150
PENALTY = 0.1
# Each learning rate, and its fraction of the epochs.
SCHEDULE = ((3e-3, 0.7), (3e-4, 0.3))


@dataclass(frozen=True, eq=False)
class Examples:
    measures: np.ndarray
    """(examples, measures)"""
    targets: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class SolvedTable:
    """A generated table's candidate partitions, and the answer."""

    candidates: Candidates
    points: np.ndarray
    """(rows,) the point that represents each row that is not noise."""
    truth: np.ndarray

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        settings = ParetoSearch()
        while True:
            _, frame, truth = labelled_table(rng)
            sample = Sample.of(frame, settings.max_rows, rng)
            if not sample.few_distinct:
                break
        graph = Graph.of(sample.points)
        candidates = find_candidates(graph, settings.max_clusters, settings.pesa2, rng)
        rows = nearest(sample.space.points(frame), sample.distinct, 1)[0][:, 0]
        return cls(candidates, sample.point_of[rows][truth != NOISE], truth[truth != NOISE])

    def rand_indices(self) -> np.ndarray:
        partitions = self.candidates.partitions
        return np.array([adjusted_rand(labels[self.points], self.truth) for labels in partitions])

    def boundary_examples(self, rng: Generator) -> Examples:
        """A boundary is real unless a true cluster lies on both of its sides."""
        candidates, measures, targets, weights = self.candidates, [], [], []
        best = np.argsort(-self.rand_indices(), kind="stable")
        places = (*best[:BEST_PARTITIONS], *rng.permutation(best)[:OTHER_PARTITIONS])
        partitions = [candidates.partitions[place] for place in places]
        for found in boundaries(partitions, candidates.graph, candidates.mixtures):
            labels = found.labels
            members = np.zeros((count(labels), count(self.truth)))
            np.add.at(members, (labels[self.points], self.truth), 1)
            a, b, sizes = found.large, found.small, members.sum(axis=1)
            astride = np.minimum(members[a], members[b])
            shared = np.maximum(
                astride.sum(axis=1) / np.maximum(np.minimum(sizes[a], sizes[b]), 1),
                (1.5 * astride / np.maximum(members.sum(axis=0), 1)).max(axis=1),
            )
            # Overlapping clusters always share a few points. Noise has no boundary of its own.
            genuine = np.minimum(2 * sizes / found.model.sizes, 1)
            measures.append(found.measures)
            targets.append(np.interp(shared, (0.2, 0.6), (1, 0)) * genuine[a] * genuine[b])
            weights.append(np.full(len(a), max(len(a), 1) ** -0.7))
        chances = np.concatenate(weights)
        kept = np.argsort(rng.exponential(size=len(chances)) / chances)[:BOUNDARIES_PER_TABLE]
        return Examples(
            np.vstack(measures)[kept], np.concatenate(targets)[kept], np.ones(len(kept))
        )

    def partition_examples(self, boundary: Scorer) -> Examples:
        """The target is the adjusted Rand index, a little less for a wrong number of clusters."""
        validity = validity_of(self.candidates, score_and_merge(self.candidates, boundary))
        counts = np.array([count(labels) for labels in self.candidates.partitions])
        miscount = np.abs(np.log(counts / count(self.truth)))
        merit = np.maximum(self.rand_indices(), 0) * np.exp(-0.15 * miscount)
        # Only the order within a table matters, and most near its top.
        merit /= max(merit.max(), 0.3)
        weights = 0.3 + merit**4
        weights[0] *= 5
        return Examples(validity.measures, merit**2, weights / weights.sum())


def calibrate(tables: int = TABLES) -> dict[str, Scorer]:
    """Table n comes from seed n. Candidates are large, so they are drawn again rather than kept."""
    seeds = map(np.random.default_rng, range(tables // 2))
    examples = [SolvedTable.draw(rng).boundary_examples(rng) for rng in seeds]
    boundary = fit_scorer(examples, (64, 32), 1, 30, np.random.default_rng(0))
    seeds = map(np.random.default_rng, range(tables))
    examples = [SolvedTable.draw(rng).partition_examples(boundary) for rng in seeds]
    partition = fit_scorer(examples, (48, 24), 4, 25, np.random.default_rng(0))
    return {"boundary": boundary, "partition": partition}


def fit_scorer(
    examples: Sequence[Examples], hidden: tuple[int, ...], members: int, epochs: int, rng: Generator
) -> Scorer:
    measures = np.vstack([one.measures for one in examples])
    targets = np.concatenate([one.targets for one in examples])
    weights = np.concatenate([one.weights for one in examples])
    low, high = np.quantile(measures, [0.0005, 0.9995], axis=0)
    scorer, fitted = Scorer(low, high, hidden, np.empty(0)), []
    scaled = scorer.scale(measures).astype(np.float32)
    centre = scaled.mean(axis=0)
    for _ in range(members):
        network = MLPRegressor(
            hidden_layer_sizes=hidden, alpha=PENALTY, batch_size=min(512, len(targets)), tol=0
        )
        network.set_params(warm_start=True, random_state=int(rng.integers(2**31)))
        for rate, fraction in SCHEDULE:
            network.set_params(learning_rate_init=rate, max_iter=max(1, round(fraction * epochs)))
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                network.fit(scaled - centre, targets.astype(np.float32), weights / weights.mean())
        layers = list(zip(network.coefs_, network.intercepts_, strict=True))
        layers[0] = (layers[0][0], layers[0][1] - centre @ layers[0][0])
        fitted.append(np.concatenate([np.r_[matrix.T.ravel(), bias] for matrix, bias in layers]))
    return Scorer.from_dict(replace(scorer, weights=np.array(fitted)).to_dict())
