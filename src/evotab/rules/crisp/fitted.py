"""Recommended crisp rules, as they are saved and applied to new rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evotab.rules.conditions import CrispCondition, columns_of, compatibility, sentence
from evotab.rules.crisp.goals import Goal
from evotab.storable import Storable

NO_MATCH = "No rule matches."


@dataclass(frozen=True)
class ClassRule:
    goal: Goal
    conditions: tuple[CrispCondition, ...]
    confidence: float

    def __str__(self) -> str:
        return f"{sentence(self.conditions, str(self.goal))}."


@dataclass(frozen=True)
class ClassRuleSet(Storable):
    rules: tuple[ClassRule, ...]
    """The most confident first. For each target, the first that matches a row decides it."""

    def apply(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For each target, the class and the deciding rule. Unmatched rows get no class."""
        columns, added = columns_of(frame), {}
        for target in sorted({rule.goal.target for rule in self.rules}):
            rules = [rule for rule in self.rules if rule.goal.target == target]
            winner = np.full(len(frame), -1)
            for place, rule in reversed(list(enumerate(rules))):
                winner[compatibility(rule.conditions, columns)] = place
            labels = [*(rule.goal.label for rule in rules), None]
            added[f"{target} (predicted)"] = np.array(labels, dtype=object)[winner]
            added[f"{target} (rule)"] = np.array([*map(str, rules), NO_MATCH], dtype=object)[winner]
        return pd.DataFrame(added, index=frame.index)
