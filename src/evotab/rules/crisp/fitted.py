"""Recommended crisp rules, as they are saved and applied to new rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evotab.fitted import Labeller
from evotab.rules.conditions import CrispCondition, columns_of, compatibility, sentence
from evotab.rules.crisp.goals import Goal

NO_MATCH = "No rule matches."


@dataclass(frozen=True)
class ClassRule:
    goal: Goal
    conditions: tuple[CrispCondition, ...]
    confidence: float

    def __str__(self) -> str:
        return f"{sentence(self.conditions, str(self.goal))}."


@dataclass(frozen=True)
class ClassRuleSet(Labeller):
    family = "class-rules"
    predicts_targets = False
    rules: tuple[ClassRule, ...]
    """The most confident first. For each target, the first that matches a row decides it."""

    def predict(self, inputs: pd.DataFrame) -> np.ndarray:
        """(rows, rules): 1 where the rule decides the row, and otherwise 0."""
        decided = np.zeros((len(inputs), len(self.rules)))
        for winners in self._winners(inputs).values():
            decided += winners[:, None] == np.arange(len(self.rules))
        return decided

    def apply(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """For each target, the class and the deciding rule. Unmatched rows get no class."""
        labels = np.array([*(rule.goal.label for rule in self.rules), None], dtype=object)
        sentences, added = np.array([*map(str, self.rules), NO_MATCH], dtype=object), {}
        for target, winners in sorted(self._winners(inputs).items()):
            added[f"{target} (predicted)"] = labels[winners]
            added[f"{target} (rule)"] = sentences[winners]
        return pd.DataFrame(added, index=inputs.index)

    def _winners(self, inputs: pd.DataFrame) -> dict[str, np.ndarray]:
        """By target, (rows,): the number of the first rule that matches, or -1."""
        columns = columns_of(inputs)
        winners = {rule.goal.target: np.full(len(inputs), -1) for rule in self.rules}
        for place, rule in reversed(list(enumerate(self.rules))):
            winners[rule.goal.target][compatibility(rule.conditions, columns)] = place
        return winners
