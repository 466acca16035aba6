"""What the search is to solve."""

from dataclasses import dataclass, field

from evotab.experiments.optimize.limits import Goal, Limit
from evotab.experiments.optimize.variables import Gate, Lever, Levers


@dataclass
class OptimizationProblem:
    """A question in the terms of the search."""

    goals: list[Goal]
    levers: dict[str, Lever]
    limits: list[Limit] = field(default_factory=list)
    gates: list[Gate] = field(default_factory=list)
    stepped: set[str] = field(default_factory=set)
    """The inputs whose step the user has set."""
    notes: list[str] = field(default_factory=list)

    @property
    def conditions(self) -> list[Limit | Gate]:
        """All that a setting must meet."""
        return [*self.limits, *self.gates]

    def genome(self) -> Levers:
        on_inputs = [
            limit
            for limit in self.limits
            if limit.sign != "!=" and self.levers.keys() >= set(limit.names)
        ]
        levers = [lever.on_its_steps() for lever in self.levers.values()]
        return Levers(levers, on_inputs, self.gates)
