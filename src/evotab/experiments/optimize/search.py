"""The search for the best settings, by the shared GA and NSGA-II."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.spatial import KDTree

from evotab.experiments.optimize.distances import DISTANCE, Neighbourhood
from evotab.experiments.optimize.formulas import Columns
from evotab.experiments.optimize.problem import OptimizationProblem
from evotab.search import pareto
from evotab.search.ga import ga
from evotab.search.nsga2 import nsga2
from evotab.search.settings import GA, NSGA2

FIRST_SEARCH = GA(population=200, generations=150, crossover=0.9)
NEXT_SEARCH = GA(population=200, generations=30, crossover=0.9)
FRONT_SEARCH = NSGA2(population=200, generations=250)
# Generations × levers of the first search. Among more levers, `_climb` does better with the time.
FIRST_WORK = 60_000
# Shares of a lever's range by which it is moved in climbing, and how many sets of moves are tried.
REACHES, MOVE_SETS = (1, 1 / 3, 1 / 9), 20
MOST_SEARCHES = 10
FRONT_ROWS = 20
SCATTERED = 5000
REMEMBERED_GENES = 10_000_000
# Shares of an input's range. Two suggestions differ by APART in the strongest input, or by as much
# more in another as that is weaker, where there is room.
APART, TRIED = 0.05, 0.01
# Predictions that measure the inputs' strengths, and the fewest for one input.
PROBES, FEWEST_PROBES = 2000, 2

Predict = Callable[[pd.DataFrame], Columns]
"""From rows of inputs to the predicted columns."""


@dataclass(frozen=True)
class Judged:
    genes: np.ndarray
    costs: np.ndarray
    """(individuals, goals), all minimised."""
    breaches: np.ndarray
    """(individuals, limits + 1). The last is 1 for a tried setting, where those are ruled out."""

    @property
    def cost(self) -> np.ndarray:
        """(individuals,) that of the first goal, or infinity for a setting that is not allowed."""
        first = self.costs[:, 0]
        return np.where(np.isfinite(first) & ~self.breaches.any(axis=1), first, np.inf)


class Seeker:
    """Searches one problem, and remembers the settings that it has met."""

    def __init__(
        self,
        problem: OptimizationProblem,
        predict: Predict,
        around: Neighbourhood,
        untried: bool,
        rng: Generator,
    ) -> None:
        self.problem, self.predict, self.rng, real = problem, predict, rng, around.real
        self.around = around.thinned()
        self.genome = genome = problem.genome()
        self.named = {name for goal in problem.goals for name in goal.formula.names}
        self.named |= {name for limit in problem.conditions for name in limit.names}
        self._places = {n: place for place, n in enumerate(genome.names) if n in self.named}
        ranges, known = genome.high - genome.low, genome.genes(real)
        by_step = genome.text | np.isin(genome.names, list(problem.stepped))
        half_step = np.where(
            (ranges > 0) | genome.text, genome.grains / 2, 1e-9 * abs(genome.low) + 1e-30
        )
        self.ranges, self.half_step = ranges, half_step
        # Where real rows crowd an input's range, less than TRIED must do to tell a new one.
        share = np.minimum(TRIED, 0.25 / real[genome.names].nunique().to_numpy().clip(1))
        self.alike = np.where(by_step, half_step, np.maximum(share * ranges, half_step))
        self.tried = KDTree(known / self.alike) if untried and len(known) else None
        room = REMEMBERED_GENES // len(genome.names)
        count = min(SCATTERED, room // 4)
        starts = genome.repair(known[rng.permutation(len(known))[:count]])
        self.scattered = self.judge(np.concatenate((genome.sample(count, rng), starts)))
        self.met: deque[Judged] = deque(maxlen=room // FIRST_SEARCH.population)
        # Limits have units of their own, and none should drown the others.
        sizes = np.nan_to_num(self.scattered.breaches, posinf=0).max(axis=0)
        self.weights = 1 / np.where(sizes > 0, sizes, 1)

    def columns(self, genes: np.ndarray) -> Columns:
        """All that the goals and limits read."""
        inputs = {name: genes[:, place] for name, place in self._places.items()}
        return {**self.predict(self.genome.frame(genes)), **inputs}

    def judge(self, genes: np.ndarray) -> Judged:
        columns = self.columns(genes)
        costs = [goal.cost(goal.formula.value(columns)) for goal in self.problem.goals]
        breaches = [limit.breach(columns) for limit in self.problem.conditions]
        breaches.append(_near(self.tried, genes / self.alike))
        return Judged(genes, np.column_stack(costs), np.column_stack(breaches).astype(float))

    @cached_property
    def apart(self) -> np.ndarray:
        """(levers,): two settings are distinct if they differ by that much in some lever."""
        effects = self._effects()
        strengths = np.nan_to_num(effects / effects.max(axis=0), nan=0).max(axis=1)
        if not strengths.any():
            strengths[:] = 1
        moves = np.where(self.genome.text, 0, APART * self.ranges / strengths.clip(APART))
        # A lever that does next to nothing makes no new experiment, however far it moves.
        return np.where(strengths < APART, np.inf, np.maximum(moves, self.half_step))

    def _effects(self) -> np.ndarray:
        """(levers, measures): the mean change as one lever moves in a random setting (Morris)."""
        levers, scattered = len(self.genome.names), self.scattered.genes
        count = int(np.clip(PROBES // levers, FEWEST_PROBES, len(scattered) // 2))
        starts, ends = scattered[:count], scattered[count : 2 * count]
        before, changes = self._measures(starts), []
        for moved in _each_moved(starts, ends):
            after = self._measures(moved).reshape(-1, *before.shape)
            changes.append(np.nan_to_num(np.abs(after - before), posinf=0).sum(axis=1))
        return np.concatenate(changes) / (starts != ends).sum(axis=0).clip(1)[:, None]

    def _measures(self, genes: np.ndarray) -> np.ndarray:
        """(individuals, measures): the goals, and the predictions that the question names."""
        columns = self.columns(genes)
        predicted = sorted(self.named - {*self.genome.names, DISTANCE})
        goals = [goal.formula.value(columns) for goal in self.problem.goals]
        return np.column_stack([*goals, *(columns[name] for name in predicted)])

    def best(self, count: int) -> np.ndarray:
        """Up to `count` distinct settings for one goal, the best first.

        Each search after the first must keep away from the settings that are already chosen.
        """
        chosen = self.scattered.genes[:0]
        for size in np.unique(np.linspace(count, 1, MOST_SEARCHES).round().astype(int)):
            self._search_away_from(chosen)
            chosen = self._add_distinct(chosen, self._ranked(), size)
            if len(chosen) < size:
                break
        if not len(chosen):
            return chosen
        return chosen[self.judge(chosen).costs[:, 0].argsort(kind="stable")]

    def front(self, count: int | None) -> tuple[np.ndarray, int]:
        """Settings that span the front, the best compromise first, and how many are on it.

        If the front has fewer than `count`, the rest come from just behind it.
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
        distinct = _spread(chosen[:0], chosen, size, np.maximum(TRIED * self.ranges, self.alike))
        if count is None:
            return distinct, len(distinct)
        if len(distinct) <= 2:
            # Goals that agree have a front that is hardly more than a point.
            chosen = distinct
        return self._add_distinct(chosen, self._ranked(), count), len(chosen)

    def unmet(self) -> list[str]:
        """The limits that no setting met."""
        least = np.min([batch.breaches.min(axis=0) for batch in self._all()], axis=0)
        missed = (
            limit.text for limit, gap in zip(self.problem.conditions, least, strict=False) if gap
        )
        return list(dict.fromkeys(missed))

    def only_tried(self) -> bool:
        """Whether some setting met the limits, but was ruled out for being in the table."""
        breaches = np.concatenate([batch.breaches for batch in self._all()])
        return bool((~breaches[:, :-1].any(axis=1) & (breaches[:, -1] > 0)).any())

    def _search_away_from(self, chosen: np.ndarray) -> None:
        taken = KDTree(chosen / self.apart) if len(chosen) else None

        def crowds(genes: np.ndarray) -> np.ndarray:
            return _near(taken, genes / self.apart if taken else genes)

        def violation(genes: np.ndarray) -> np.ndarray:
            return self._violation(genes) + crowds(genes)

        settings = NEXT_SEARCH if taken else _first_search(len(self.genome.names))
        start = self._ranked()
        start = start[~crowds(start)][: settings.population // 2]
        optimum = ga(self._costs, self.genome, settings, self.rng, start, violation)
        # The best may date from a generation that is no longer remembered.
        self._latest(optimum.population)
        if not taken:
            self._climb(optimum.genes)

    def _climb(self, best: np.ndarray) -> None:
        """Try each lever up and down alone, then the best moves together, in ever smaller reaches.

        A mutation moves about one lever, so evolution alone cannot set hundreds.
        """
        repair, places = self.genome.repair, np.arange(len(best))
        for reach in REACHES:
            ends = best + reach * np.array([self.ranges, -self.ranges])
            alone = [self.judge(repair(moved)).cost for moved in _each_moved(best, ends)]
            costs = np.concatenate(alone).reshape(len(best), len(ends))
            gains = np.count_nonzero(costs.min(axis=1) < self.judge(best[None]).cost)
            if gains:
                ranks = costs.min(axis=1).argsort(kind="stable").argsort()
                counts = np.geomspace(1, gains, MOVE_SETS).round()[:, None]
                moves = np.where(ranks < counts, ends[costs.argmin(axis=1), places], best)
                together = self._latest(repair(moves))
                best = together.genes[together.cost.argmin()]

    def _all(self) -> Sequence[Judged]:
        return [self.scattered, *self.met]

    def _latest(self, genes: np.ndarray) -> Judged:
        """The searches ask for costs and for violations apart; one prediction serves both."""
        if not self.met or self.met[-1].genes is not genes:
            self.met.append(self.judge(genes))
        return self.met[-1]

    def _costs(self, genes: np.ndarray) -> np.ndarray:
        return self._latest(genes).costs

    def _violation(self, genes: np.ndarray) -> np.ndarray:
        return self._latest(genes).breaches @ self.weights

    def _ranked(self) -> np.ndarray:
        return self._ranking()[0]

    def _ranking(self) -> tuple[np.ndarray, np.ndarray]:
        """Every remembered setting that meets the limits, the best first, and their costs.

        Of equally good ones, as where a prediction is at its bound, those near real rows lead.
        """
        genes, costs, breaches = (
            np.concatenate([getattr(batch, part) for batch in self._all()])
            for part in ("genes", "costs", "breaches")
        )
        sound = np.flatnonzero(~breaches.any(axis=1) & np.isfinite(costs).all(axis=1))
        if not len(sound):
            return genes[:0], costs[:0]
        sound = sound[~pd.Index([genes[row].tobytes() for row in sound]).duplicated()]
        genes, costs, distances = genes[sound], costs[sound], np.zeros(len(sound))
        firsts = pareto.originals(costs)
        if (equal := np.bincount(firsts)[firsts] > 1).any():
            distances[equal] = self.around.nearest(self.genome.frame(genes[equal]))[DISTANCE]
        order = np.lexsort((distances, pareto.ranks(costs)))
        return genes[order], costs[order]

    def _add_distinct(self, chosen: np.ndarray, ranked: np.ndarray, count: int) -> np.ndarray:
        """Add the best of `ranked`. They crowd closer only if there is no other room."""
        least = self.genome.grains / 2
        for share in (1, 1 / 4, 1 / 16) if count > 1 else ():
            chosen = _spread(chosen, ranked, count, np.maximum(share * self.apart, least))
        return _spread(chosen, ranked, count, least)


def _first_search(levers: int) -> GA:
    generations = np.clip(FIRST_WORK // levers, NEXT_SEARCH.generations, FIRST_SEARCH.generations)
    return FIRST_SEARCH.model_copy(update={"generations": int(generations)})


def _each_moved(starts: np.ndarray, ends: np.ndarray) -> Iterator[np.ndarray]:
    """For each lever in turn, the starts with that one at its ends. ends: (count, levers)."""
    count, levers = ends.shape
    step = max(PROBES // count, 1)
    for first in range(0, levers, step):
        some = np.arange(first, min(first + step, levers))
        yield np.where(np.arange(levers) == some[:, None, None], ends, starts).reshape(-1, levers)


def _near(tree: KDTree | None, points: np.ndarray) -> np.ndarray:
    """Which points are within 1 of one in the tree, in every coordinate."""
    if tree is None:
        return np.zeros(len(points), dtype=bool)
    return tree.query(points, p=np.inf, distance_upper_bound=1)[0] < 1


def _spread(chosen: np.ndarray, ranked: np.ndarray, count: int, apart: np.ndarray) -> np.ndarray:
    """Fill `chosen` up to `count` with the first rows that differ from all others by `apart`."""
    if 0 < len(chosen) < count:
        ranked = ranked[~_near(KDTree(chosen / apart), ranked / apart)]
    while len(chosen) < count and len(ranked):
        chosen = np.concatenate((chosen, ranked[:1]))
        if len(chosen) < count:
            ranked = ranked[(np.abs(ranked - ranked[0]) >= apart).any(axis=1)]
    return chosen
