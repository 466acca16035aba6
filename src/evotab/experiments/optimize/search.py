"""The search for the best settings, by the shared GA and NSGA-II."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.spatial import KDTree

from evotab.experiments.optimize.distances import DISTANCE, RealRows
from evotab.experiments.optimize.formulas import Columns
from evotab.experiments.optimize.problem import OptimizationProblem
from evotab.search import pareto
from evotab.search.ga import ga
from evotab.search.nsga2 import nsga2
from evotab.search.settings import GA, NSGA2

FIRST_SEARCH = GA(population=200, generations=150, crossover=0.9)
NEXT_SEARCH = GA(population=200, generations=30, crossover=0.9)
FRONT_SEARCH = NSGA2(population=200, generations=250)
# Generations × variables of the first search. With many variables, local search is more efficient.
FIRST_WORK = 60_000
# Local search: its steps as fractions of a variable's range, and how many sets of moves it tries.
STEP_SIZES, MOVE_SETS = (1, 1 / 3, 1 / 9), 20
MOST_SEARCHES = 10
FRONT_ROWS = 20
INITIAL_SAMPLES = 5000
ARCHIVE_GENES = 10_000_000
# Fractions of an input's range. If possible, two suggestions differ by APART in the input with the
# largest effect, or by more in a weaker one. A setting within TRIED of a real row counts as tried.
APART, TRIED = 0.05, 0.01
# Predictions spent on measuring the inputs' effects, and the fewest for one input.
PROBES, FEWEST_PROBES = 2000, 2

Predict = Callable[[pd.DataFrame], Columns]
"""From rows of inputs to the predicted columns."""


@dataclass(frozen=True)
class Evaluated:
    genes: np.ndarray
    costs: np.ndarray
    """(individuals, goals), all minimised."""
    violations: np.ndarray
    """(individuals, constraints + 1). The last is 1 for a tried setting, if those are excluded."""

    @property
    def cost(self) -> np.ndarray:
        """(individuals,) the first goal's cost, or infinity for an infeasible setting."""
        first = self.costs[:, 0]
        return np.where(np.isfinite(first) & ~self.violations.any(axis=1), first, np.inf)


class Search:
    """Searches one problem, and keeps an archive of the settings that it has evaluated."""

    def __init__(
        self,
        problem: OptimizationProblem,
        predict: Predict,
        real_rows: RealRows,
        untried: bool,
        rng: Generator,
    ) -> None:
        self.problem, self.predict, self.rng, real = problem, predict, rng, real_rows.real
        self.real_rows = real_rows.subsample()
        # A new experiment belongs between the real rows: beside one, it would only repeat it.
        self.best_distance = real_rows.usual_distance / 2 if untried else 0.0
        self.genome = genome = problem.genome()
        self.named = {name for goal in problem.goals for name in goal.formula.names}
        self.named |= {name for limit in problem.constraints for name in limit.names}
        self._places = {n: place for place, n in enumerate(genome.names) if n in self.named}
        ranges, known = genome.high - genome.low, genome.genes(real)
        by_step = genome.text | np.isin(genome.names, list(problem.stepped))
        half_step = np.where(
            (ranges > 0) | genome.text, genome.resolutions / 2, 1e-9 * abs(genome.low) + 1e-30
        )
        self.ranges, self.half_step = ranges, half_step
        # If an input has many distinct values, TRIED would cover its whole range, so use less.
        fraction = np.minimum(TRIED, 0.25 / real[genome.names].nunique().to_numpy().clip(1))
        self.tolerance = np.where(by_step, half_step, np.maximum(fraction * ranges, half_step))
        self.tried = KDTree(known / self.tolerance) if untried and len(known) else None
        room = ARCHIVE_GENES // len(genome.names)
        count = min(INITIAL_SAMPLES, room // 4)
        starts = genome.repair(known[rng.permutation(len(known))[:count]])
        self.initial = self.evaluate(np.concatenate((genome.sample(count, rng), starts)))
        self.archive: deque[Evaluated] = deque(maxlen=room // FIRST_SEARCH.population)
        # Constraints have different units, so each violation is scaled by its largest value.
        sizes = np.nan_to_num(self.initial.violations, posinf=0).max(axis=0)
        self.weights = 1 / np.where(sizes > 0, sizes, 1)

    def columns(self, genes: np.ndarray) -> Columns:
        """The inputs and predictions that the goals and limits use."""
        inputs = {name: genes[:, place] for name, place in self._places.items()}
        return {**self.predict(self.genome.frame(genes)), **inputs}

    def evaluate(self, genes: np.ndarray) -> Evaluated:
        columns = self.columns(genes)
        costs = [goal.cost(goal.formula.value(columns)) for goal in self.problem.goals]
        violations = [limit.violation(columns) for limit in self.problem.constraints]
        violations.append(_near(self.tried, genes / self.tolerance))
        return Evaluated(genes, np.column_stack(costs), np.column_stack(violations).astype(float))

    @cached_property
    def apart(self) -> np.ndarray:
        """(variables,): two settings are distinct if they differ by that much in some variable."""
        effects = self._effects()
        strengths = np.nan_to_num(effects / effects.max(axis=0), nan=0).max(axis=1)
        if not strengths.any():
            strengths[:] = 1
        moves = np.where(self.genome.text, 0, APART * self.ranges / strengths.clip(APART))
        # Changing a variable that has almost no effect does not give a new experiment.
        return np.where(strengths < APART, np.inf, np.maximum(moves, self.half_step))

    def _effects(self) -> np.ndarray:
        """(variables, responses): Morris's mean absolute elementary effects."""
        variables, initial = len(self.genome.names), self.initial.genes
        count = int(np.clip(PROBES // variables, FEWEST_PROBES, len(initial) // 2))
        starts, ends = initial[:count], initial[count : 2 * count]
        before, changes = self._responses(starts), []
        for moved in _one_at_a_time(starts, ends):
            after = self._responses(moved).reshape(-1, *before.shape)
            changes.append(np.nan_to_num(np.abs(after - before), posinf=0).sum(axis=1))
        return np.concatenate(changes) / (starts != ends).sum(axis=0).clip(1)[:, None]

    def _responses(self, genes: np.ndarray) -> np.ndarray:
        """(individuals, responses): the goals, and the predictions that the question names."""
        columns = self.columns(genes)
        predicted = sorted(self.named - {*self.genome.names, DISTANCE})
        goals = [goal.formula.value(columns) for goal in self.problem.goals]
        return np.column_stack([*goals, *(columns[name] for name in predicted)])

    def best(self, count: int) -> np.ndarray:
        """Up to `count` distinct settings for one goal, the best first.

        Each search after the first must keep away from the settings that are already chosen.
        """
        chosen = self.initial.genes[:0]
        for size in np.unique(np.linspace(count, 1, MOST_SEARCHES).round().astype(int)):
            self._search_away_from(chosen)
            chosen = self._add_distinct(chosen, self._ranked(), size)
            if len(chosen) < size:
                break
        if not len(chosen):
            return chosen
        return chosen[self.evaluate(chosen).costs[:, 0].argsort(kind="stable")]

    def front(self, count: int | None) -> tuple[np.ndarray, int]:
        """Settings that span the front, the knee point first, and how many are on it.

        If the front has fewer than `count`, the rest are the best of the dominated ones.
        """
        start = self._ranked()[: FRONT_SEARCH.population // 2]
        front = nsga2(self._costs, self.genome, FRONT_SEARCH, self.rng, start, self._violation)
        if not len(front.genes):
            return front.genes, 0
        knee, size = pareto.knee(front.objectives), count or FRONT_ROWS
        if knee not in (rows := pareto.thin(front.objectives, size)):
            rows = np.append(pareto.thin(front.objectives, size - 1), knee)
        shortfall = pareto.normalise(front.objectives)[rows].sum(axis=1)
        rows = rows[np.lexsort((shortfall, rows != knee))]
        # Several settings may have the same costs, and the ranking knows which to prefer.
        ranked, costs = self._ranking()
        genes = np.concatenate((ranked, front.genes[rows]))
        firsts = pareto.originals(np.concatenate((costs, front.objectives[rows])))
        chosen = genes[firsts[len(ranked) :]]
        distinct = _fill(chosen[:0], chosen, size, np.maximum(TRIED * self.ranges, self.tolerance))
        if count is None:
            return distinct, len(distinct)
        if len(distinct) <= 2:
            # Goals that agree have a front that is hardly more than a point.
            chosen = distinct
        return self._add_distinct(chosen, self._ranked(), count), len(chosen)

    def unmet(self) -> list[str]:
        """The limits that no setting met."""
        violations = self._all(lambda batch: batch.violations)
        least = zip(self.problem.constraints, violations.min(axis=0), strict=False)
        return list(dict.fromkeys(limit.text for limit, violation in least if violation))

    def only_tried(self) -> bool:
        """Whether some setting met the limits, but was ruled out for being in the table."""
        violations = self._all(lambda batch: batch.violations)
        return bool((~violations[:, :-1].any(axis=1) & (violations[:, -1] > 0)).any())

    def _search_away_from(self, chosen: np.ndarray) -> None:
        taken = KDTree(chosen / self.apart) if len(chosen) else None

        def too_close(genes: np.ndarray) -> np.ndarray:
            return _near(taken, genes / self.apart if taken else genes)

        def violation(genes: np.ndarray) -> np.ndarray:
            return self._violation(genes) + too_close(genes)

        settings = NEXT_SEARCH if taken else _first_search(len(self.genome.names))
        start = self._ranked()
        start = start[~too_close(start)][: settings.population // 2]
        optimum = ga(self._costs, self.genome, settings, self.rng, start, violation)
        # The best may date from a generation that has left the archive.
        self._evaluate_cached(optimum.population)
        if not taken:
            self._local_search(optimum.genes)

    def _local_search(self, best: np.ndarray) -> None:
        """Coordinate search: try each variable up and down, then the best moves together.

        A mutation moves about one variable, so evolution alone cannot set hundreds.
        """
        repair, places = self.genome.repair, np.arange(len(best))
        for step_size in STEP_SIZES:
            ends = best + step_size * np.array([self.ranges, -self.ranges])
            alone = [self.evaluate(repair(moved)).cost for moved in _one_at_a_time(best, ends)]
            costs = np.concatenate(alone).reshape(len(best), len(ends))
            gains = np.count_nonzero(costs.min(axis=1) < self.evaluate(best[None]).cost)
            if gains:
                ranks = costs.min(axis=1).argsort(kind="stable").argsort()
                counts = np.geomspace(1, gains, MOVE_SETS).round()[:, None]
                moves = np.where(ranks < counts, ends[costs.argmin(axis=1), places], best)
                together = self._evaluate_cached(repair(moves))
                best = together.genes[together.cost.argmin()]

    def _all(self, field: Callable[[Evaluated], np.ndarray]) -> np.ndarray:
        """One field of `Evaluated`, over the initial sample and the archive."""
        return np.concatenate([field(batch) for batch in (self.initial, *self.archive)])

    def _evaluate_cached(self, genes: np.ndarray) -> Evaluated:
        """The GA asks for costs and violations in two calls. One prediction serves both."""
        if not self.archive or self.archive[-1].genes is not genes:
            self.archive.append(self.evaluate(genes))
        return self.archive[-1]

    def _costs(self, genes: np.ndarray) -> np.ndarray:
        return self._evaluate_cached(genes).costs

    def _violation(self, genes: np.ndarray) -> np.ndarray:
        return self._evaluate_cached(genes).violations @ self.weights

    def _ranked(self) -> np.ndarray:
        return self._ranking()[0]

    def _ranking(self) -> tuple[np.ndarray, np.ndarray]:
        """Every feasible setting in the archive, the best first, and their costs.

        Among equals, as where a prediction is at its bound, the first are those whose distance
        from real rows is nearest to `best_distance`.
        """
        genes, costs = self._all(lambda batch: batch.genes), self._all(lambda batch: batch.costs)
        violations = self._all(lambda batch: batch.violations)
        feasible = np.flatnonzero(~violations.any(axis=1) & np.isfinite(costs).all(axis=1))
        if not len(feasible):
            return genes[:0], costs[:0]
        feasible = feasible[~pd.Index([genes[row].tobytes() for row in feasible]).duplicated()]
        genes, costs, distances = genes[feasible], costs[feasible], np.zeros(len(feasible))
        firsts = pareto.originals(costs)
        if (equal := np.bincount(firsts)[firsts] > 1).any():
            distances[equal] = self.real_rows.nearest(self.genome.frame(genes[equal]))[DISTANCE]
        order = np.lexsort((np.abs(distances - self.best_distance), pareto.ranks(costs)))
        return genes[order], costs[order]

    def _add_distinct(self, chosen: np.ndarray, ranked: np.ndarray, count: int) -> np.ndarray:
        """Add the best of `ranked`. The required distance shrinks only if too few are found."""
        least = self.genome.resolutions / 2
        for fraction in (1, 1 / 4, 1 / 16) if count > 1 else ():
            chosen = _fill(chosen, ranked, count, np.maximum(fraction * self.apart, least))
        return _fill(chosen, ranked, count, least)


def _first_search(size: int) -> GA:
    generations = np.clip(FIRST_WORK // size, NEXT_SEARCH.generations, FIRST_SEARCH.generations)
    return FIRST_SEARCH.model_copy(update={"generations": int(generations)})


def _one_at_a_time(starts: np.ndarray, ends: np.ndarray) -> Iterator[np.ndarray]:
    """For each variable in turn, `starts` with its value from `ends`: (count, variables)."""
    count, variables = ends.shape
    step = max(PROBES // count, 1)
    for first in range(0, variables, step):
        some = np.arange(first, min(first + step, variables))
        moved = np.arange(variables) == some[:, None, None]
        yield np.where(moved, ends, starts).reshape(-1, variables)


def _near(tree: KDTree | None, points: np.ndarray) -> np.ndarray:
    """Which points are within 1 of one in the tree, in every coordinate."""
    if tree is None:
        return np.zeros(len(points), dtype=bool)
    return tree.query(points, p=np.inf, distance_upper_bound=1)[0] < 1


def _fill(chosen: np.ndarray, ranked: np.ndarray, count: int, apart: np.ndarray) -> np.ndarray:
    """Fill `chosen` up to `count` with the first rows that differ from all others by `apart`."""
    if 0 < len(chosen) < count:
        ranked = ranked[~_near(KDTree(chosen / apart), ranked / apart)]
    while len(chosen) < count and len(ranked):
        chosen = np.concatenate((chosen, ranked[:1]))
        if len(chosen) < count:
            ranked = ranked[(np.abs(ranked - ranked[0]) >= apart).any(axis=1)]
    return chosen
