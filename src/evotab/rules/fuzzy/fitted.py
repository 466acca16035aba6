"""A fuzzy rule set, as it is printed, saved and applied."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evotab.data.dataset import class_weights
from evotab.fitted import Labeller
from evotab.rules.conditions import (
    Columns,
    Condition,
    columns_of,
    compatibility,
    number,
    row_count,
    sentence,
)
from evotab.rules.measures import measure_rules

UNCOVERED = -1
# Added to the winning class's strength, so that it is also the likeliest where strengths tie.
TIE_BREAK = 1e-6


def is_right(strengths: np.ndarray, agrees: np.ndarray) -> np.ndarray:
    """Whether each row's strongest rule has its class, with no tie. Both are (rules, rows)."""
    return (strengths * agrees).max(0, initial=0) > (strengths * ~agrees).max(0, initial=0)


@dataclass(frozen=True)
class FuzzyRule:
    conditions: tuple[Condition, ...]
    label: int
    """A position in the rule set's classes."""
    weight: float

    def strength(self, columns: Columns) -> np.ndarray:
        return self.weight * compatibility(self.conditions, columns)


@dataclass(frozen=True)
class FuzzyRuleSet(Labeller):
    """The rule with the greatest weight × compatibility decides; of equals, the earlier."""

    family = "fuzzy-rules"
    target: str
    classes: tuple[str, ...]
    rules: tuple[FuzzyRule, ...]
    default: int = 0
    """The class of rows that no rule covers."""
    sharpness: float = 1.0
    """Probabilities are the softmax of the classes' strengths, times this."""
    priors: tuple[float, ...] = ()
    """Where rare classes were given more weight, a factor on each class's odds that undoes it."""

    @property
    def class_factors(self) -> np.ndarray | None:
        # A class without training rows has a prior of 0.
        return np.maximum(self.priors, 1e-300) if self.priors else None

    @property
    def n_conditions(self) -> int:
        return sum(len(rule.conditions) for rule in self.rules)

    def winners(self, columns: Columns) -> np.ndarray:
        """(rows,) the rule that decides each row, or UNCOVERED."""
        winners, best = np.full(row_count(columns), UNCOVERED), np.zeros(row_count(columns))
        for place, rule in enumerate(self.rules):
            strength = rule.strength(columns)
            winners[strength > best] = place
            np.maximum(best, strength, out=best)
        return winners

    def labels(self, winners: np.ndarray) -> np.ndarray:
        return np.array([*(rule.label for rule in self.rules), self.default])[winners]

    def classify(self, columns: Columns) -> np.ndarray:
        """(rows,) class numbers."""
        return self.labels(self.winners(columns))

    def strengths(self, columns: Columns) -> np.ndarray:
        """(rows, classes) the strength of each class's strongest rule."""
        strengths = np.zeros((len(self.classes), row_count(columns)))
        for rule in self.rules:
            np.maximum(strengths[rule.label], rule.strength(columns), out=strengths[rule.label])
        return strengths.T

    def predict(self, inputs: pd.DataFrame) -> np.ndarray:
        return self.probabilities(columns_of(inputs))

    def probabilities(self, columns: Columns) -> np.ndarray:
        """(rows, classes)"""
        odds = self.strengths(columns)
        odds -= odds.max(axis=1, keepdims=True)
        odds[np.arange(len(odds)), self.classify(columns)] += TIE_BREAK
        odds *= self.sharpness
        np.exp(odds, out=odds)
        odds *= self.priors or 1
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def accuracy(self, columns: Columns, labels: np.ndarray, balanced: bool = False) -> float:
        weights = class_weights(labels) if balanced else None
        return float(np.average(self.classify(columns) == labels, weights=weights))

    def strict_accuracy(self, columns: Columns, labels: np.ndarray) -> float:
        """As Ishibuchi and Yamamoto count: a tie between classes, or an uncovered row, is wrong."""
        agrees = np.arange(len(self.classes))[:, None] == labels
        return float(is_right(self.strengths(columns).T, agrees).mean())

    def sentences(self) -> list[str]:
        """One for each rule, and last the one for rows that none covers."""
        outcomes = [f"{self.target} is {label}" for label in self.classes]
        return [
            *(
                f"{sentence(rule.conditions, outcomes[rule.label])} (weight {number(rule.weight)})."
                for rule in self.rules
            ),
            f"If no rule applies, {outcomes[self.default]}.",
        ]

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "rule": self.sentences()[:-1],
                "class": [self.classes[rule.label] for rule in self.rules],
                "weight": [rule.weight for rule in self.rules],
                "n_conditions": [len(rule.conditions) for rule in self.rules],
            }
        )

    def measure(self, columns: Columns, labels: np.ndarray) -> pd.DataFrame:
        """Each rule's figures, how many rows it decides, and how many of those rightly."""
        figures = measure_rules(((r.conditions, labels == r.label) for r in self.rules), columns)
        winners = self.winners(columns)
        decided, right = (
            np.bincount(won + 1, minlength=len(self.rules) + 1)[1:]
            for won in (winners, winners[self.labels(winners) == labels])
        )
        return figures.drop(columns="matched").assign(decided=decided, right=right)

    def apply(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """Each row's class, and the rule that decided it."""
        winners = self.winners(columns_of(inputs))
        classes = np.array(self.classes, dtype=object)[self.labels(winners)]
        rules = np.array(self.sentences(), dtype=object)[winners]
        added = {f"{self.target} (predicted)": classes, f"{self.target} (rule)": rules}
        return pd.DataFrame(added, index=inputs.index)
