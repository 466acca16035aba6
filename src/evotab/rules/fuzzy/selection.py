"""Three-objective selection among candidate rules (Ishibuchi and Yamamoto 2004, steps 4 and 5)."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evotab.rules.fuzzy.candidates import Candidates, prescreen
from evotab.rules.fuzzy.fitted import is_right
from evotab.rules.fuzzy.front import FuzzyFront
from evotab.rules.fuzzy.subsets import (
    UNCOVERED,
    Pool,
    climb,
    learn_weights,
    offspring,
    score,
)
from evotab.rules.fuzzy.terms import NONE, Terms
from evotab.rules.settings import FuzzySelection
from evotab.search.pareto import non_dominated

# More rows right is better; more rules and more conditions are worse.
BETTER = np.array([1, -1, -1])
# A subset holds at most this many rules beyond the limit on the recommended one (ours).
SPARE_ROOM = 30
CURVE_POINTS = 50


def make_pool(candidates: Candidates, labels: np.ndarray, row_weights: np.ndarray) -> Pool:
    strengths = (candidates.compatibility * candidates.weights[:, None]).T
    ranks = np.array([np.unique(row, return_inverse=True)[1] + 1 for row in strengths])
    codes = np.where(strengths > 0, 2 * ranks + (labels[:, None] != candidates.labels), UNCOVERED)
    return Pool(
        codes=np.ascontiguousarray(codes.T, dtype=np.uint16),
        lengths=np.count_nonzero(candidates.terms != NONE, axis=1),
        row_weights=(row_weights / row_weights.min()).round().astype(np.int32),
    )


@dataclass(frozen=True)
class Subsets:
    members: np.ndarray
    """(subsets, room) candidates' numbers, padded with NONE."""
    weights: np.ndarray
    """(subsets, room)"""
    objectives: np.ndarray
    """(subsets, 3)"""

    def __add__(self, other: "Subsets") -> "Subsets":
        return Subsets(
            np.concatenate([self.members, other.members]),
            np.concatenate([self.weights, other.weights]),
            np.concatenate([self.objectives, other.objectives]),
        )

    def __getitem__(self, rows: np.ndarray) -> "Subsets":
        return Subsets(self.members[rows], self.weights[rows], self.objectives[rows])

    def front(self) -> "Subsets":
        return self[non_dominated(-BETTER * self.objectives.astype(float))]


@dataclass(frozen=True)
class Selection:
    candidates: Candidates
    labels: np.ndarray
    pool: Pool
    settings: FuzzySelection
    rng: Generator

    def scored(self, members: np.ndarray, directions: np.ndarray | None = None) -> Subsets:
        objectives = score(self.pool, members)
        if directions is not None and self.settings.local_search:
            climb(self.pool, members, objectives, directions, self.settings.local_search, self.rng)
        subsets = Subsets(members, self.candidates.weights[members], objectives)
        for place in np.flatnonzero(self.rng.random(len(members)) < self.settings.weight_learning):
            self._learn(subsets, int(place))
        return subsets

    def children(self, parents: Subsets, count: int) -> Subsets:
        """Each pair is chosen by roulette, under a random weighting of the objectives."""
        rng, settings, candidates = self.rng, self.settings, len(self.candidates.labels)
        directions = rng.random((count, 3)) * BETTER
        fitness = directions @ parents.objectives.T
        wheel = (fitness - fitness.min(axis=1, keepdims=True) + 1e-9).cumsum(axis=1)
        mothers, fathers = (wheel < rng.random((2, count, 1)) * wheel[:, -1:]).sum(axis=2)
        fathers = np.where(rng.random(count) < settings.crossover, fathers, mothers)
        additions = rng.binomial(candidates, settings.add_rate, count)
        pair = parents.members[mothers], parents.members[fathers]
        members = offspring(*pair, additions, candidates, settings.drop_rate, rng)
        return self.scored(members, directions)

    def _learn(self, subsets: Subsets, place: int) -> None:
        """Learn the weights, and keep those of the most accurate pass if they are better."""
        rules = subsets.members[place][subsets.members[place] != NONE]
        settings, weights = self.settings, self.candidates.weights[rules]
        compatibility = self.candidates.compatibility[rules]
        agrees = self.candidates.labels[rules, None] == self.labels
        for _ in range(settings.learning_passes):
            learn_weights(compatibility, agrees, weights, settings.reward, settings.punishment)
            right = self.pool.row_weights @ is_right(weights[:, None] * compatibility, agrees)
            if right > subsets.objectives[place, 0]:
                subsets.objectives[place, 0] = right
                subsets.weights[place, : len(rules)] = weights


def select_rules(
    terms: Terms,
    labels: np.ndarray,
    row_weights: np.ndarray,
    room: int,
    settings: FuzzySelection,
    rng: Generator,
) -> FuzzyFront:
    """labels, row_weights: (rows,). Returns the archive's sets, from few rules to many."""
    candidates = prescreen(terms, labels, row_weights, settings, rng)
    count, size = len(candidates.labels), settings.population
    if not count:
        return FuzzyFront([()], 0)
    pool = make_pool(candidates, labels, row_weights)
    selection = Selection(candidates, labels, pool, settings, rng)
    start = np.full((size, room + SPARE_ROOM), NONE, dtype=np.int64)
    for subset in start:
        chosen = rng.choice(count, min(len(subset), -(-count // 2)), replace=False)
        subset[: len(chosen)] = chosen
    population = selection.scored(start)
    archive, accuracies = population.front(), []
    births = max(size - settings.elites, 1)
    cost = births * (
        1 + settings.local_search + settings.weight_learning * settings.learning_passes
    )
    generations = int(births * settings.generations / cost)
    for _ in range(generations):
        children = selection.children(population, births)
        archive = (archive + children).front()
        population = children + archive[rng.integers(len(archive.members), size=size - births)]
        right, rules, _ = archive.objectives.T
        accuracies.append(right[rules <= room].max(initial=0) / pool.row_weights.sum())
    archive = archive[np.lexsort(archive.objectives.T[[2, 1]])]
    archive = archive[np.flatnonzero(archive.objectives[:, 1] > 0)]
    rule_sets = [
        tuple(
            terms.rule(candidates.terms[rule], candidates.labels[rule], weight)
            for rule, weight in zip(members, weights, strict=True)
            if rule != NONE
        )
        for members, weights in zip(archive.members, archive.weights, strict=True)
    ]
    right, rules, _ = archive.objectives.T
    if not (rules <= room).any():
        return FuzzyFront([(), *rule_sets], 0)
    steps = np.linspace(0, generations - 1, CURVE_POINTS).round().astype(int)
    return FuzzyFront(
        rule_sets,
        # A further rule must get more than one further row right.
        recommended=int(np.where(rules <= room, right - rules, -np.inf).argmax()),
        evaluations=size + round(generations * cost),
        curve=[float(accuracies[step]) for step in steps] if accuracies else [],
    )
