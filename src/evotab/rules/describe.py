"""One short rule that describes a group of rows, such as a cluster."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evotab.rules.conditions import columns_of, conjunction
from evotab.rules.crisp.mining import correlation, mine
from evotab.rules.crisp.queries import query
from evotab.rules.settings import ClassRules

MOST_CONDITIONS = 3
# A further condition must add this much to the rule's correlation with the group.
WORTH_A_CONDITION = 0.02
BRIEF_SEARCH = ClassRules(
    name="description",
    target_class="inside",
    population=40,
    generations=2,
    sweeps=150,
    cuts=63,
    max_rows=4000,
    max_inputs=30,
)


@dataclass(frozen=True)
class Description:
    sentence: str
    """The bare condition, such as "x is at least 3 and y is at most 2"."""
    query: str
    confidence: float
    coverage: float


def describe_rows(
    frame: pd.DataFrame, mask: np.ndarray, rng: np.random.Generator, dates: Collection[str] = ()
) -> Description:
    """frame: like `Dataset.inputs`. mask: (rows,) booleans, of which at least one is set."""
    columns, mask = columns_of(frame), np.asarray(mask, dtype=bool)
    group = pd.Categorical.from_codes(mask.astype(int), ["outside", "inside"])
    options = []
    for cap in range(MOST_CONDITIONS, 0, -1):
        settings = BRIEF_SEARCH.model_copy(update={"max_conditions": cap})
        (front,) = mine(columns, {"group": group}, settings, rng, dates)
        lengths = np.array([len(rule) for rule in front.rules])
        worth = correlation(front.figures, mask) - WORTH_A_CONDITION * lengths
        options.append((worth.max(), front, int(worth.argmax())))
    _, front, row = max(options, key=lambda option: option[0])
    rule, figures = front.rules[row], front.figures.iloc[row]
    return Description(
        conjunction(rule) or "any row",
        query(rule),
        float(figures["confidence"]),
        float(figures["coverage"]),
    )
