"""The rows that crisp rules describe: a class, or one end of a numeric target."""

from dataclasses import dataclass

import numpy as np

from evotab.errors import UserError, suggestion
from evotab.rules.conditions import Column, Limit, OneOf, number
from evotab.rules.settings import CrispSettings
from evotab.rules.thresholds import limits

# An end of a numeric target is cut near one of at least so many quantiles: every 5%.
FEWEST_CUTS = 19


@dataclass(frozen=True)
class Goal:
    label: str
    """The class, or "high" or "low"."""
    condition: OneOf | Limit
    """On the target's column."""

    @property
    def target(self) -> str:
        return self.condition.column

    def __str__(self) -> str:
        if isinstance(self.condition, OneOf):
            return f"{self.target} is {self.label}"
        bound = "least" if self.condition.lower else "most"
        return f"{self.target} is {self.label} (at {bound} {number(self.condition.threshold)})"


def find_goals(target: str, column: Column, settings: CrispSettings) -> list[Goal]:
    """Those that the settings ask for and that these rows, the training rows, contain."""
    if isinstance(column, np.ndarray):
        labels, goals = ["high", "low"], _ends(target, column, settings.tail)
    else:
        labels = column.categories.tolist()
        present = column.remove_unused_categories().categories.tolist()
        goals = [Goal(label, OneOf(target, (label,))) for label in present]
    if settings.target_class not in (None, *labels):
        raise UserError(
            f'"{target}" has no class "{settings.target_class}". '
            + suggestion(str(settings.target_class), labels)
        )
    return [goal for goal in goals if settings.target_class in (None, goal.label)]


def _ends(target: str, values: np.ndarray, tail: float) -> list[Goal]:
    """Round thresholds that cut off about that fraction of the rows."""
    lower, upper = limits(values, max(FEWEST_CUTS, round(2 / tail)))
    if not len(lower):
        return []
    ordered = np.sort(values)
    above = 1 - np.searchsorted(ordered, lower, "left") / len(values)
    below = np.searchsorted(ordered, upper, "right") / len(values)
    return [
        Goal("high", Limit(target, float(lower[np.argmin(abs(above - tail))]), lower=True)),
        Goal("low", Limit(target, float(upper[np.argmin(abs(below - tail))]), lower=False)),
    ]
