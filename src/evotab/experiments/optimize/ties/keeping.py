"""Adding the table's ties to the problem as constraints, with a note for the user."""

import math
from collections.abc import Iterator

import pandas as pd

from evotab.experiments.optimize.formulas import Formula, column_formula
from evotab.experiments.optimize.limits import Limit, sum_limit
from evotab.experiments.optimize.problem import OptimizationProblem
from evotab.experiments.optimize.ties.evidence import last_digits
from evotab.experiments.optimize.ties.finding import find_relations
from evotab.experiments.optimize.ties.mixtures import find_mixtures
from evotab.experiments.optimize.ties.ranges import widen_ranges
from evotab.experiments.optimize.ties.relation import Relation
from evotab.experiments.optimize.ties.switches import Switch, find_switches
from evotab.experiments.optimize.variables import ConditionalRange, Variable
from evotab.names import joined

MOST_LISTED = 10


def keep_ties(problem: OptimizationProblem, real: pd.DataFrame, chosen: set[str]) -> None:
    """chosen: the inputs whose value or range the user has set."""
    mixtures = find_mixtures(real)
    totals = [sum_limit(names, total) for names, total in mixtures.items()]
    formulas = [_as_limit(relation, real) for relation in find_relations(real, list(mixtures))]
    ties = [tie for tie in totals + formulas if not _is_overruled(problem, tie, real)]
    widen_ranges(problem.variables, [tie for tie in ties if tie in formulas], chosen)
    problem.limits += ties
    for switch in find_switches(real):
        problem.conditionals += _conditionals(switch, problem.variables, switch.amount in chosen)
    switches = dict.fromkeys(rule.text for rule in problem.conditionals)
    if kept := [*(tie.text for tie in ties), *switches]:
        more = [f"and {len(kept) - MOST_LISTED} more"] if len(kept) > MOST_LISTED else []
        lines = "".join(f"\n  {text}" for text in kept[:MOST_LISTED] + more)
        problem.notes.append(
            f"The suggestions keep to what holds in every row of the table:{lines}\n"
            "To search an input freely, name it with --untie."
        )


def _is_overruled(problem: OptimizationProblem, tie: Limit, real: pd.DataFrame) -> bool:
    """Whether the user asks for something else of the same columns, such as another total."""
    columns = {name: real[name].to_numpy() for name in tie.names}
    own = [limit for limit in problem.limits if set(limit.names) == set(tie.names)]
    return any(limit.sign == "=" or limit.violation(columns).all() for limit in own)


def _as_limit(relation: Relation, real: pd.DataFrame) -> Limit:
    """The column may be rounded as in the table, so that it can keep to its own steps."""
    slack = last_digits(real[relation.column].to_numpy(float)).min() / 2
    formula = Formula(str(relation), relation.sources, relation.value)
    return Limit(str(relation), column_formula(relation.column), "=", formula, slack)


def _conditionals(
    switch: Switch, variables: dict[str, Variable], chosen: bool
) -> Iterator[ConditionalRange]:
    """chosen: whether the user set the amount's range, which may go below the table's least."""
    cause, amount = variables[switch.cause], variables[switch.amount]
    if cause.categories is None:
        off, state = tuple[float, ...]([0]), "0"
    else:
        off = tuple(place for place, label in enumerate(cause.categories) if label in switch.off)
        state = joined([f'"{label}"' if label else "blank" for label in switch.off], "or")
    where = {(True, True): "where, and only where,", (True, False): "wherever"}.get(
        (switch.always, switch.only), "only where"
    )
    text = f"{amount.name} is 0 {where} {cause.name} is {state}"
    if switch.always:
        yield ConditionalRange(text, cause.name, off, True, amount.name, 0, 0)
    if switch.only:
        steps = 1 if chosen else math.ceil(switch.least / amount.resolution - 1e-9)
        least = amount.low if amount.low > 0 else round(steps * amount.resolution, amount.decimals)
        yield ConditionalRange(text, cause.name, off, False, amount.name, least, math.inf)
