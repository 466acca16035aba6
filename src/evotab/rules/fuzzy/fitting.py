"""From a table to fuzzy rule sets of every size, by either search."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.rules.conditions import Columns
from evotab.rules.fuzzy.editing import edit_rules
from evotab.rules.fuzzy.fitted import UNCOVERED, FuzzyRule, FuzzyRuleSet
from evotab.rules.fuzzy.selection import select_rules
from evotab.rules.fuzzy.terms import make_terms
from evotab.rules.sample import Sample, take_sample
from evotab.rules.settings import FuzzyMethod, FuzzySelection
from evotab.tables.dataset import class_weights
from evotab.tables.names import quoted

# However rare, a class weighs at least this much of an equal share.
LEAST_SHARE = 0.5
# A longer trade-off is thinned evenly, to about this many rules in all.
MOST_LISTED_RULES = 1000
SHARPNESSES = 2.0 ** np.arange(-1, 6)
CALIBRATION_ROWS = 2000


@dataclass(frozen=True)
class TradeOff:
    rule_sets: list[FuzzyRuleSet]
    """From few rules to many."""
    recommended: int
    evaluations: int | None
    curve: list[float]
    unserved: list[int]
    """Classes for which the recommended set has no rule, or none that wins a row of theirs."""
    notes: list[str]

    @property
    def chosen(self) -> FuzzyRuleSet:
        return self.rule_sets[self.recommended]

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "n_rules": [len(rule_set.rules) for rule_set in self.rule_sets],
                "n_conditions": [rule_set.n_conditions for rule_set in self.rule_sets],
                "recommended": np.arange(len(self.rule_sets)) == self.recommended,
            }
        )

    def warning(self) -> list[str]:
        """A sentence on the classes that are not served, if there are any."""
        if not self.unserved:
            return []
        names = quoted([self.chosen.classes[label] for label in self.unserved])
        return [
            f"No rule recognises the {'classes' if self.unserved[1:] else 'class'} {names}. "
            "Either max_rules is too low, or the inputs don't tell those rows from others."
        ]


def rule_limit(classes: int, settings: FuzzyMethod) -> int:
    return settings.max_rules or max(10, classes, min(2 * classes, 40))


def fit_fuzzy(
    columns: Columns,
    labels: np.ndarray,
    blank: FuzzyRuleSet,
    settings: FuzzyMethod,
    rng: Generator,
    balanced: bool = False,
) -> TradeOff:
    """labels: (rows,) class numbers. blank: a set without rules, which names target and classes."""
    sample = take_sample(columns, labels, settings, rng)
    room = rule_limit(len(np.unique(labels)), settings)
    paper = isinstance(settings, FuzzySelection)
    importance = _importance(labels, sample, balanced, 0 if paper else LEAST_SHARE)
    terms = make_terms(sample, settings, uniform=paper)
    if isinstance(settings, FuzzySelection):
        found = select_rules(terms, sample.labels, importance, room, settings, rng)
    else:
        found = edit_rules(terms, sample.labels, importance, room, settings, rng)
    step = 1 + sum(map(len, found.rule_sets)) // MOST_LISTED_RULES
    kept = sorted({*range(0, len(found.rule_sets), step), found.recommended})
    rule_sets = [_completed(blank, found.rule_sets[place], sample, importance) for place in kept]
    recommended = kept.index(found.recommended)
    rule_sets[recommended] = chosen = _calibrated(rule_sets[recommended], sample, importance)
    winners = chosen.winners(sample.columns)
    served = sample.labels[(chosen.labels(winners) == sample.labels) & (winners != UNCOVERED)]
    unserved = np.setdiff1d(labels, served).tolist()
    return TradeOff(rule_sets, recommended, found.evaluations, found.curve, unserved, sample.notes)


def _importance(labels: np.ndarray, sample: Sample, balanced: bool, least: float) -> np.ndarray:
    """(sampled rows,) weights that undo the sample's bias, and lift rare classes."""
    if balanced:
        return class_weights(sample.labels)
    counts = np.bincount(labels)
    totals = np.maximum(counts, least * len(labels) / np.count_nonzero(counts))
    return totals[sample.labels] / np.bincount(sample.labels)[sample.labels]


def _completed(
    blank: FuzzyRuleSet, rules: tuple[FuzzyRule, ...], sample: Sample, importance: np.ndarray
) -> FuzzyRuleSet:
    """In order, and with the default class: the commonest of uncovered rows, or else of all."""
    ordered = tuple(sorted(rules, key=lambda rule: (rule.label, -rule.weight)))
    uncovered = replace(blank, rules=ordered).winners(sample.columns) == UNCOVERED
    votes = np.bincount(sample.labels, importance * (uncovered + 1e-9))
    return replace(blank, rules=ordered, default=int(votes.argmax()))


def _calibrated(rule_set: FuzzyRuleSet, sample: Sample, importance: np.ndarray) -> FuzzyRuleSet:
    """With the sharpness under which the training rows are likeliest.

    One row's worth of doubt is spread over the classes, or a perfect fit would claim certainty.
    """
    rows = slice(None, None, 1 + len(sample.labels) // CALIBRATION_ROWS)
    strengths, labels = rule_set.strengths(sample.columns)[rows], sample.labels[rows]
    doubt = 2 / (len(labels) + 2)
    own = (1 - doubt) * strengths[np.arange(len(labels)), labels] + doubt * strengths.mean(axis=1)
    losses = [
        importance[rows] @ (np.log(np.exp(sharpness * strengths).sum(axis=1)) - sharpness * own)
        for sharpness in SHARPNESSES
    ]
    return replace(rule_set, sharpness=float(SHARPNESSES[np.argmin(losses)]))
