"""From a table to fuzzy rule sets of every size, by either search."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.data.dataset import SKEW, class_weights, rate_factors
from evotab.names import quoted
from evotab.rules.conditions import Columns, with_dates
from evotab.rules.fuzzy.editing import NARROW_MARGIN, USUAL_ROWS, WIDE_MARGIN, edit_rules
from evotab.rules.fuzzy.fitted import UNCOVERED, FuzzyRule, FuzzyRuleSet
from evotab.rules.fuzzy.front import FuzzyFront
from evotab.rules.fuzzy.selection import select_rules
from evotab.rules.fuzzy.terms import Terms, make_terms, with_boundaries
from evotab.rules.sample import Sample, take_sample
from evotab.rules.settings import FuzzyMethod, FuzzyRules, FuzzySelection

# Every class gets at least this fraction of the weight that it would have if balanced.
LEAST_CLASS_WEIGHT = 0.5
# A longer trade-off is thinned evenly, to about this many rules in all.
MOST_LISTED_RULES = 1000
# Of USUAL_ROWS rows, a crisp condition corrects about this many by chance; an added one, more.
CHANCE_ROWS, CHANCE_ROWS_IF_ADDED = 0.75, 2
# The vote on the default class has a prior of this many rows, so one row cannot decide it.
PRIOR_ROWS = 2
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
        """A warning that names the `unserved` classes, if there are any."""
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
    dates: Collection[str] = (),
) -> TradeOff:
    """labels: (rows,) class numbers. blank: a set without rules, which names target and classes."""
    sample = take_sample(columns, labels, settings, rng)
    room = rule_limit(len(np.unique(labels)), settings)
    if isinstance(settings, FuzzySelection):
        row_weights = class_weights(sample.labels) if balanced else sample.weights
        terms = make_terms(sample, settings, uniform=True)
        found = select_rules(terms, sample.labels, row_weights, room, settings, rng)
    else:
        row_weights = class_weights(sample.labels) if balanced else _rare_class_weights(sample)
        terms = make_terms(sample, settings, uniform=False)
        found = _smooth_or_sharp(terms, sample, row_weights, blank, room, settings, rng)
    step = 1 + sum(map(len, found.rule_sets)) // MOST_LISTED_RULES
    kept = sorted({*range(0, len(found.rule_sets), step), found.recommended})
    worded = (
        tuple(replace(rule, conditions=with_dates(rule.conditions, dates)) for rule in rules)
        for rules in (found.rule_sets[place] for place in kept)
    )
    rule_sets = [_completed(blank, rules, sample, row_weights) for rules in worded]
    recommended = kept.index(found.recommended)
    chosen = _calibrated(rule_sets[recommended], sample, row_weights)
    if not np.allclose(row_weights, sample.weights):
        factors = rate_factors(chosen.probabilities(sample.columns), sample.labels, sample.weights)
        chosen = replace(chosen, priors=tuple(factors.tolist()))
    rule_sets[recommended] = chosen
    winners = chosen.winners(sample.columns)
    served = sample.labels[(chosen.labels(winners) == sample.labels) & (winners != UNCOVERED)]
    unserved = np.setdiff1d(labels, served).tolist()
    return TradeOff(rule_sets, recommended, found.evaluations, found.curve, unserved, sample.notes)


def _smooth_or_sharp(
    terms: Terms,
    sample: Sample,
    row_weights: np.ndarray,
    blank: FuzzyRuleSet,
    room: int,
    settings: FuzzyRules,
    rng: Generator,
) -> FuzzyFront:
    """Fuzzy sets under a wide margin, unless crisp limits under a narrow one are clearly better.

    The second search nearly always fits the training rows better, so it must do so by more than
    its conditions could by chance.
    """

    def mistakes(found: FuzzyFront) -> tuple[np.ndarray, int]:
        """The weight of each misclassified row, and the number of conditions."""
        rule_set = _completed(blank, found.rule_sets[found.recommended], sample, row_weights)
        is_wrong = rule_set.classify(sample.columns) != sample.labels
        return row_weights[is_wrong], rule_set.n_conditions

    smooth = edit_rules(terms, sample.labels, row_weights, room, settings, rng, WIDE_MARGIN)
    wrong, length = mistakes(smooth)
    if not settings.sharp or len(wrong) <= CHANCE_ROWS * length / 2:
        return smooth
    terms = with_boundaries(terms, sample, row_weights)
    sharp = edit_rules(terms, sample.labels, row_weights, room, settings, rng, NARROW_MARGIN)
    still_wrong, sharp_length = mistakes(sharp)
    lucky_rows = CHANCE_ROWS * sharp_length + CHANCE_ROWS_IF_ADDED * max(sharp_length - length, 0)
    # A gain by chance is larger in a longer table, and where the wrong rows have large weights.
    worth = max(1, len(row_weights) / USUAL_ROWS) ** 0.5 * max(1, np.average(wrong, weights=wrong))
    return sharp if wrong.sum() - still_wrong.sum() > lucky_rows * worth else smooth


def _rare_class_weights(sample: Sample) -> np.ndarray:
    """(rows,) weights with mean 1. All rare classes together weigh as much as a common one."""
    counts = sample.class_sizes
    rare = (counts > 0) & (counts * SKEW < counts.max())
    common = counts[counts * SKEW >= counts.max()].mean()
    least = LEAST_CLASS_WEIGHT * counts.sum() / np.count_nonzero(counts)
    totals = np.maximum(np.maximum(counts, least), rare * common / max(rare.sum(), 1))
    return sample.weighted(totals)


def _completed(
    blank: FuzzyRuleSet, rules: tuple[FuzzyRule, ...], sample: Sample, row_weights: np.ndarray
) -> FuzzyRuleSet:
    """Sort the rules, and set the default class: the commonest of uncovered rows, or else of all.

    Rows vote at their real frequencies, since the default also takes new rows with blanks. Only
    a class that has no rule, and so no other way to be predicted, votes with its class weight.
    """
    ordered = tuple(sorted(rules, key=lambda rule: (rule.label, -rule.weight)))
    uncovered = replace(blank, rules=ordered).winners(sample.columns) == UNCOVERED
    has_rule = np.isin(sample.labels, [rule.label for rule in ordered])
    weights = np.where(has_rule, sample.weights, row_weights)
    prior = PRIOR_ROWS * sample.weights / len(weights)
    votes = np.bincount(sample.labels, weights * uncovered + prior)
    always = [rule.label for rule in ordered if not rule.conditions]
    return replace(blank, rules=ordered, default=always[0] if always else int(votes.argmax()))


def _calibrated(rule_set: FuzzyRuleSet, sample: Sample, row_weights: np.ndarray) -> FuzzyRuleSet:
    """Set the sharpness that maximises the likelihood of the training rows.

    The labels are smoothed (Laplace's rule), or a perfect fit would give probabilities of 1.
    """
    rows = slice(None, None, 1 + len(sample.labels) // CALIBRATION_ROWS)
    strengths, labels = rule_set.strengths(sample.columns)[rows], sample.labels[rows]
    smoothing = 2 / (len(labels) + 2)
    own = strengths[np.arange(len(labels)), labels]
    own = (1 - smoothing) * own + smoothing * strengths.mean(axis=1)
    losses = [
        row_weights[rows] @ (np.log(np.exp(sharpness * strengths).sum(axis=1)) - sharpness * own)
        for sharpness in SHARPNESSES
    ]
    return replace(rule_set, sharpness=float(SHARPNESSES[np.argmin(losses)]))
