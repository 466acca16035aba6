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

# However rare, a class weighs at least this much of an equal share.
LEAST_SHARE = 0.5
# A longer trade-off is thinned evenly, to about this many rules in all.
MOST_LISTED_RULES = 1000
# Of USUAL_ROWS, a sharp condition can put about this many right by chance; an added one, more.
CHANCE_ROWS, CHANCE_ROWS_IF_ADDED = 0.75, 2
# So many rows like the whole table's join the vote on the default class, to outweigh a stray one.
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
    dates: Collection[str] = (),
) -> TradeOff:
    """labels: (rows,) class numbers. blank: a set without rules, which names target and classes."""
    sample = take_sample(columns, labels, settings, rng)
    room = rule_limit(len(np.unique(labels)), settings)
    if isinstance(settings, FuzzySelection):
        importance = class_weights(sample.labels) if balanced else sample.weights
        terms = make_terms(sample, settings, uniform=True)
        found = select_rules(terms, sample.labels, importance, room, settings, rng)
    else:
        importance = class_weights(sample.labels) if balanced else _lifted(sample)
        terms = make_terms(sample, settings, uniform=False)
        found = _smooth_or_sharp(terms, sample, importance, blank, room, settings, rng)
    step = 1 + sum(map(len, found.rule_sets)) // MOST_LISTED_RULES
    kept = sorted({*range(0, len(found.rule_sets), step), found.recommended})
    worded = (
        tuple(replace(rule, conditions=with_dates(rule.conditions, dates)) for rule in rules)
        for rules in (found.rule_sets[place] for place in kept)
    )
    rule_sets = [_completed(blank, rules, sample, importance) for rules in worded]
    recommended = kept.index(found.recommended)
    chosen = _calibrated(rule_sets[recommended], sample, importance)
    if not np.allclose(importance, sample.weights):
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
    importance: np.ndarray,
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
        """The importance of each row that is classified wrongly, and the number of conditions."""
        rule_set = _completed(blank, found.rule_sets[found.recommended], sample, importance)
        return importance[rule_set.classify(sample.columns) != sample.labels], rule_set.n_conditions

    smooth = edit_rules(terms, sample.labels, importance, room, settings, rng, WIDE_MARGIN)
    wrong, length = mistakes(smooth)
    if not settings.sharp or len(wrong) <= CHANCE_ROWS * length / 2:
        return smooth
    terms = with_boundaries(terms, sample, importance)
    sharp = edit_rules(terms, sample.labels, importance, room, settings, rng, NARROW_MARGIN)
    still_wrong, sharp_length = mistakes(sharp)
    lucky_rows = CHANCE_ROWS * sharp_length + CHANCE_ROWS_IF_ADDED * max(sharp_length - length, 0)
    # Luck is worth more in a longer table, and where the wrong rows are heavy ones.
    worth = max(1, len(importance) / USUAL_ROWS) ** 0.5 * max(1, np.average(wrong, weights=wrong))
    return sharp if wrong.sum() - still_wrong.sum() > lucky_rows * worth else smooth


def _lifted(sample: Sample) -> np.ndarray:
    """(rows,) weights with mean 1. The rare classes together weigh as an average other one."""
    counts = sample.class_sizes
    rare = (counts > 0) & (counts * SKEW < counts.max())
    common = counts[counts * SKEW >= counts.max()].mean()
    least = LEAST_SHARE * counts.sum() / np.count_nonzero(counts)
    totals = np.maximum(np.maximum(counts, least), rare * common / max(rare.sum(), 1))
    return sample.weighted(totals)


def _completed(
    blank: FuzzyRuleSet, rules: tuple[FuzzyRule, ...], sample: Sample, importance: np.ndarray
) -> FuzzyRuleSet:
    """In order, and with the default class: the commonest of uncovered rows, or else of all.

    Rows count as they do in the table, since the default also takes new rows with blanks. Only
    a class that has no rule, and so no other way to be predicted, counts by its importance.
    """
    ordered = tuple(sorted(rules, key=lambda rule: (rule.label, -rule.weight)))
    uncovered = replace(blank, rules=ordered).winners(sample.columns) == UNCOVERED
    has_rule = np.isin(sample.labels, [rule.label for rule in ordered])
    weights = np.where(has_rule, sample.weights, importance)
    prior = PRIOR_ROWS * sample.weights / len(weights)
    votes = np.bincount(sample.labels, weights * uncovered + prior)
    always = [rule.label for rule in ordered if not rule.conditions]
    return replace(blank, rules=ordered, default=always[0] if always else int(votes.argmax()))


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
