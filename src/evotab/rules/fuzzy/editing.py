"""Our search for fuzzy rules: grow a set, then remove and regrow a few rules at a time."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evotab.rules.fuzzy.fitted import FuzzyRule
from evotab.rules.fuzzy.front import FuzzyFront
from evotab.rules.fuzzy.margin import Problem, Rules, edit_rule, row_losses
from evotab.rules.fuzzy.terms import NONE, Terms
from evotab.rules.settings import FuzzyRules

# A condition must lower the loss by this times √(rows per rule), as a gain by chance grows
# in the same way. At most AMPLE_RULES rules are counted, or one for each class.
PRICE = 0.2
AMPLE_RULES = 10
# The extra price of a rule, in units of the price of a condition.
RULE_PRICE = 0.5
# Margins and allowances for chance are stated for a table of this many rows.
USUAL_ROWS = 500
# Margins at which the loss is 0. They shrink with more rows, like a kernel's bandwidth.
WIDE_MARGIN, NARROW_MARGIN = 0.6, 0.25
FIRST_WEIGHT = 0.7
# A new rule is the best of this many, each grown from a row with a high loss.
SEEDS = 2
# This many rules are edited again after each round.
POLISHED = 3
# This many new rules are kept until then even without a gain, since two may gain together.
ON_TRIAL = 2
# While a set first grows, about this many edits of earlier rules are spread over its steps.
GROWTH_EDITS = 100
# With more rows × terms than this, the rounds are cut in proportion.
FULL_EFFORT_CELLS = 4_000_000


@dataclass(frozen=True, order=True)
class Standing:
    """Lower is better. The number of classes without a rule is compared first."""

    missing: int
    cost: float


class Editor:
    """Edits rule sets, and remembers the best of each size."""

    def __init__(self, problem: Problem, room: int, length: int, rng: Generator) -> None:
        self.problem, self.rng = problem, rng
        classes = np.unique(problem.labels)
        self.needed = classes if len(classes) <= room else classes[:0]
        self.leader = Rules(
            terms=np.full((room, length), NONE, dtype=np.int64),
            labels=np.full(room, NONE, dtype=np.int64),
            weights=np.zeros(room, dtype=np.float32),
            strengths=np.zeros((room, len(problem.labels)), dtype=np.float32),
        )
        self.lead = Standing(len(classes), np.inf)
        self.by_size: dict[int, tuple[Standing, Rules]] = {}

    def missing(self, rules: Rules) -> list[int]:
        """The classes that lack a rule, if the limit on rules allows one for each class."""
        return sorted(set(self.needed.tolist()).difference(rules.labels.tolist()))

    def record(self, rules: Rules) -> bool:
        """Whether the set is the best so far."""
        size = int(np.count_nonzero(rules.labels != NONE))
        length = np.count_nonzero(rules.terms != NONE) + RULE_PRICE * size
        cost = row_losses(self.problem, rules).sum() + self.problem.price * length
        standing = Standing(len(self.missing(rules)), float(cost))
        if size and (size not in self.by_size or standing < self.by_size[size][0]):
            self.by_size[size] = standing, _copied(rules._replace(strengths=np.empty(0)))
        if size and standing < self.lead:
            self.lead, self.leader = standing, _copied(rules)
            return True
        return False

    def add_rule(self, rules: Rules, at_any_price: bool = False) -> bool:
        """Add a rule, first for classes that lack one. Returns whether it was kept."""
        place, missing = int(rules.labels.argmin()), self.missing(rules)
        need = row_losses(self.problem, rules) + 1e-9
        if missing:
            need *= np.isin(self.problem.labels, missing)
        passed = need.cumsum()
        options = []
        for row in passed.searchsorted(passed[-1] * self.rng.random(SEEDS), "right").tolist():
            rules.terms[place], rules.weights[place] = NONE, FIRST_WEIGHT
            rules.labels[place] = self.problem.labels[row]
            worth = edit_rule(self.problem, rules, place, row)
            options.append((worth, [part[place].copy() for part in rules]))
        worth, parts = max(options, key=lambda option: option[0])
        for part, value in zip(rules, parts, strict=True):
            part[place] = value
        if missing or at_any_price or worth > RULE_PRICE * self.problem.price:
            return True
        _remove(rules, place)
        return False

    def polish(self, rules: Rules, most: int, prune: bool = True) -> None:
        """Edit up to that many rules in turn, and drop those that gain less than their price."""
        for place in self._some(rules, most).tolist():
            worth = edit_rule(self.problem, rules, place, NONE)
            if prune and worth < RULE_PRICE * self.problem.price:
                label = rules.labels[place]
                if not len(self.needed) or np.count_nonzero(rules.labels == label) > 1:
                    _remove(rules, place)

    def grow(self) -> None:
        """Add rules to an empty set until it reaches the limit."""
        rules, room = _copied(self.leader), len(self.leader.labels)
        for _ in range(room):
            self.add_rule(rules, at_any_price=True)
            self.polish(rules, GROWTH_EDITS // room, prune=False)
            self.record(rules)
        self.polish(rules, room)
        self.record(rules)

    def regrow(self) -> bool:
        """Replace one or two of the leader's rules. Returns whether that gave a new leader."""
        rules = _copied(self.leader)
        _remove(rules, self._some(rules, int(self.rng.integers(1, 3))))
        added = 0
        while rules.labels.min() == NONE and self.add_rule(rules, at_any_price=added < ON_TRIAL):
            added += 1
        self.polish(rules, POLISHED)
        if not self.record(rules):
            return False
        self.polish(rules, POLISHED**2)
        self.record(rules)
        return True

    def _some(self, rules: Rules, most: int) -> np.ndarray:
        return self.rng.permutation(np.flatnonzero(rules.labels != NONE))[:most]


def _copied(rules: Rules) -> Rules:
    return Rules(*(part.copy() for part in rules))


def _remove(rules: Rules, places: int | np.ndarray) -> None:
    rules.terms[places], rules.labels[places] = NONE, NONE


def edit_rules(
    terms: Terms,
    labels: np.ndarray,
    row_weights: np.ndarray,
    room: int,
    settings: FuzzyRules,
    rng: Generator,
    margin: float,
) -> FuzzyFront:
    """labels, row_weights (mean 1): (rows,). Recommends the set of least loss plus price."""
    # The variance of the loss grows with the squares of the sample weights.
    rows_a_rule = (row_weights @ row_weights) / min(room, max(AMPLE_RULES, len(np.unique(labels))))
    problem = Problem(
        memberships=terms.memberships,
        by_term=terms.by_term,
        inputs=terms.inputs,
        labels=labels,
        row_weights=row_weights.astype(np.float32),
        price=settings.penalty * PRICE * rows_a_rule**0.5,
        safe_margin=np.float32(margin * min(1, (len(labels) / USUAL_ROWS) ** -0.2)),
    )
    editor = Editor(problem, room, settings.max_conditions, rng)
    editor.grow()
    effort = min(1, FULL_EFFORT_CELLS / max(terms.by_term.size, 1))
    failures = 0
    for _ in range(round(settings.rounds * effort)):
        failures = 0 if editor.regrow() else failures + 1
        if failures > settings.rounds / 4:
            break
    entries = [editor.by_size[size] for size in sorted(editor.by_size)]
    return FuzzyFront(
        rule_sets=[_readable(rules, terms) for _, rules in entries],
        recommended=[standing for standing, _ in entries].index(editor.lead),
    )


def _readable(rules: Rules, terms: Terms) -> tuple[FuzzyRule, ...]:
    weights = [round(weight, 2) for weight in rules.weights.tolist()]
    parts = zip(rules.terms, rules.labels, weights, strict=True)
    return tuple(terms.rule(*one) for one in parts if one[1] != NONE)
