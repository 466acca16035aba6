"""What a search for fuzzy rule sets returns."""

from dataclasses import dataclass, field

from evotab.rules.fuzzy.fitted import FuzzyRule


@dataclass(frozen=True)
class FuzzyFront:
    rule_sets: list[tuple[FuzzyRule, ...]]
    """The trade-off, from few rules to many."""
    recommended: int
    evaluations: int | None = None
    """Rule sets scored, for a search that scores whole sets."""
    curve: list[float] = field(default_factory=list)
    """At even steps of the work, the best training accuracy of a set within the limit on rules."""
