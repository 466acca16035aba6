"""From a table to a front of crisp rules for each class, by any of the searches."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.rules.conditions import Columns, Crisp, sentence, with_dates
from evotab.rules.crisp.bitstrings import search_by_ga, search_by_nsga2
from evotab.rules.crisp.direct import search_directly
from evotab.rules.crisp.enumeration import enumerate_rules
from evotab.rules.crisp.fitted import ClassRule, ClassRuleSet
from evotab.rules.crisp.goals import Goal, find_goals
from evotab.rules.crisp.queries import query
from evotab.rules.crisp.space import MiningProblem, make_space, packed
from evotab.rules.measures import measure_rules
from evotab.rules.sample import take_sample
from evotab.rules.settings import AllRules, ClassRules, CrispMethod, GaRules, Nsga2Rules
from evotab.search.pareto import hypervolume, hypervolume_curve, non_dominated, thin
from evotab.search.results import Front

# Longer fronts are thinned evenly.
MOST_RULES = 300
# Up to this many classes each get the settings' full effort. More classes divide that total.
FULL_EFFORT_GOALS = 4


@dataclass(frozen=True)
class RuleFront:
    goal: Goal
    rules: list[tuple[Crisp, ...]]
    """The most confident first."""
    figures: pd.DataFrame
    """On the training rows."""
    recommended: int
    evaluations: int
    curve: np.ndarray
    """The hypervolume of all rules seen by each generation of the paper's NSGA-II."""
    notes: list[str]

    @property
    def chosen(self) -> ClassRule:
        confidence = float(self.figures["confidence"].iloc[self.recommended])
        return ClassRule(self.goal, self.rules[self.recommended], confidence)

    def measure(self, columns: Columns, targets: Columns) -> pd.DataFrame:
        wanted = self.goal.condition.membership(targets)
        return measure_rules(((rule, wanted) for rule in self.rules), columns)

    def table(self, sources: Mapping[str, pd.Series] | None = None) -> pd.DataFrame:
        """A row for each rule. For `sources`, see `query`."""
        words = {
            "target": self.goal.target,
            "class": self.goal.label,
            "rule": [f"{sentence(rule, str(self.goal))}." for rule in self.rules],
            "query": [query(rule, sources) for rule in self.rules],
            "n_conditions": [len(rule) for rule in self.rules],
            "recommended": np.arange(len(self.rules)) == self.recommended,
        }
        return pd.concat([pd.DataFrame(words), self.figures], axis=1)


def mine(
    columns: Columns,
    targets: Columns,
    settings: CrispMethod,
    rng: Generator,
    dates: Collection[str] = (),
) -> list[RuleFront]:
    """A front for each class of a text target, and for each end of a numeric one."""
    fronts = []
    for target, column in targets.items():
        goals = find_goals(target, column, settings)
        labels = np.zeros(len(column), dtype=np.int64)
        for number, goal in enumerate(goals, start=1):
            labels[goal.condition.membership(targets)] = number
        sample = take_sample(columns, labels, settings, rng)
        space = make_space(sample, settings)
        for goal in goals:
            wanted = goal.condition.membership(targets)
            seen = wanted[sample.rows]
            problem = MiningProblem(space, packed(seen[None])[0], int(seen.sum()))
            found = _search(problem, _effort_per_goal(settings, len(goals)), rng)
            levels = problem.simplified(found.genes[thin(found.objectives, MOST_RULES)])
            rules = [with_dates(space.conditions(rule), dates) for rule in levels.tolist()]
            figures = measure_rules(((rule, wanted) for rule in rules), columns)
            if not isinstance(settings, GaRules):
                # What was a front on a sample need not be one on all rows.
                kept = non_dominated(objectives(figures))
                rules, figures = [rules[row] for row in kept], figures.iloc[kept]
            front = RuleFront(
                goal=goal,
                rules=rules,
                figures=figures.reset_index(drop=True),
                recommended=int(correlation(figures, wanted).argmax()),
                evaluations=found.evaluations,
                curve=_curve(found, settings),
                notes=sample.notes,
            )
            fronts.append(front)
    return fronts


def _search(problem: MiningProblem, settings: CrispMethod, rng: Generator) -> Front:
    if isinstance(settings, AllRules) or not problem.space.slots:
        return enumerate_rules(problem)
    if isinstance(settings, Nsga2Rules):
        return search_by_nsga2(problem, settings, rng)
    if isinstance(settings, GaRules):
        return search_by_ga(problem, settings, rng)
    return search_directly(problem, settings, rng)


def _effort_per_goal(settings: CrispMethod, goals: int) -> CrispMethod:
    if not isinstance(settings, ClassRules) or goals <= FULL_EFFORT_GOALS:
        return settings
    effort = {"generations": settings.generations, "sweeps": settings.sweeps}
    divided = {name: -(-amount * FULL_EFFORT_GOALS // goals) for name, amount in effort.items()}
    return settings.model_copy(update=divided)


def _curve(found: Front, settings: CrispMethod) -> np.ndarray:
    if not isinstance(settings, Nsga2Rules) or not found.history:
        return np.empty(0)
    generations, volumes = hypervolume_curve(found.history, (0, 0))
    return np.interp(np.arange(1, generations[-1] + 1), generations, volumes)


def objectives(figures: pd.DataFrame) -> np.ndarray:
    """(rules, 2): confidence and coverage, negated so as to be minimised."""
    return -np.column_stack([figures["confidence"], figures["coverage"]])


def front_hypervolume(figures: pd.DataFrame) -> float:
    """The area of confidence × coverage under the rules, from (0, 0)."""
    return hypervolume(objectives(figures), (0, 0))


def correlation(figures: pd.DataFrame, wanted: np.ndarray) -> np.ndarray:
    """The φ coefficient of the rule and the class. Unlike F1, it is 0 if all rows match."""
    rate, matched = wanted.mean(), figures["matched"].to_numpy() / len(wanted)
    spread = np.sqrt(rate * (1 - rate) * matched * (1 - matched))
    return rate * (figures["coverage"].to_numpy() - matched) / np.maximum(spread, 1e-12)


def recommended_set(fronts: Sequence[RuleFront]) -> ClassRuleSet:
    rules = (front.chosen for front in fronts)
    return ClassRuleSet(tuple(sorted(rules, key=lambda rule: -rule.confidence)))
