"""The optimization problem: objectives, decision variables and constraints."""

from dataclasses import dataclass, field

from evotab.experiments.optimize.limits import Goal, Limit
from evotab.experiments.optimize.variables import ConditionalRange, Variable, VariableGenome


@dataclass
class OptimizationProblem:
    goals: list[Goal]
    variables: dict[str, Variable]
    limits: list[Limit] = field(default_factory=list)
    conditionals: list[ConditionalRange] = field(default_factory=list)
    stepped: set[str] = field(default_factory=set)
    """The inputs whose step the user has set."""
    notes: list[str] = field(default_factory=list)

    @property
    def constraints(self) -> list[Limit | ConditionalRange]:
        return [*self.limits, *self.conditionals]

    def genome(self) -> VariableGenome:
        on_inputs = [
            limit
            for limit in self.limits
            if limit.sign != "!=" and self.variables.keys() >= set(limit.names)
        ]
        variables = [variable.aligned_to_step() for variable in self.variables.values()]
        return VariableGenome(variables, on_inputs, self.conditionals)
