"""From the options of `evotab optimize` to a problem, checked against the models' columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from evotab.errors import UserError, suggestion
from evotab.experiments.optimize.distances import DISTANCE
from evotab.experiments.optimize.formulas import column_formula, match_name, parse_formula
from evotab.experiments.optimize.limits import (
    Limit,
    Vocabulary,
    class_limit,
    parse_aim,
    parse_extreme,
    parse_limits,
    parse_number,
)
from evotab.experiments.optimize.problem import OptimizationProblem
from evotab.experiments.optimize.ties.keeping import keep_ties
from evotab.experiments.optimize.variables import Variable
from evotab.models.prediction import all_inputs, output_names
from evotab.models.saved import SavedModel


@dataclass(frozen=True)
class Question:
    """The command's options, as typed."""

    maximize: Sequence[str] = ()
    minimize: Sequence[str] = ()
    aims: Sequence[str] = ()
    limits: Sequence[str] = ()
    fixed: Sequence[str] = ()
    ranges: Sequence[str] = ()
    steps: Sequence[str] = ()
    untied: Sequence[str] = ()
    within: float | None = None
    """The greatest distance from a real row."""
    count: int | None = None
    """How many untried settings. Without it: the optimum or the front, tried or not."""


def build_problem(
    question: Question, models: Sequence[SavedModel], real: pd.DataFrame
) -> OptimizationProblem:
    """real: the table's rows of inputs."""
    vocabulary = _vocabulary(models)
    goals = [
        *(parse_extreme(text, True, vocabulary) for text in question.maximize),
        *(parse_extreme(text, False, vocabulary) for text in question.minimize),
        *(parse_aim(text, vocabulary) for text in question.aims),
    ]
    if not goals:
        first = models[0].targets[0]
        example = f"{first.name}={first.classes[0]}" if first.classes else first.name
        raise UserError(
            f'Give a goal with --maximize, --minimize or --aim, as in --maximize "{example}".'
        )
    objectives = [goal.formula.text for goal in goals]
    if twice := [text for text in objectives if objectives.count(text) > 1]:
        raise UserError(f'"{twice[0]}" has two goals. Give it one.')
    usual = {column.name: Variable.of(column) for column in all_inputs(models)}
    problem = OptimizationProblem(goals, dict(usual))
    for text in question.ranges:
        _set_range(problem, text)
    for text in question.steps:
        _set_step(problem, text)
    for text in question.fixed:
        name, value = _assignment(problem, text, "--fix", "80")
        if name in vocabulary.labels:
            _add_limit(problem, text, vocabulary)
        else:
            _add_limit(problem, f"`{name}`={parse_number(value, text)!r}", vocabulary, text)
    for text in question.limits:
        _add_limit(problem, text, vocabulary)
    if question.within is not None:
        most = parse_formula(repr(parse_number(str(question.within), "--within")), ())
        problem.limits.append(Limit(f"--within {most.text}", column_formula(DISTANCE), "<=", most))
    untied = [_input(problem, text, "--untie") for text in question.untied]
    user_ranges = {
        n
        for n, own in problem.variables.items()
        if (own.low, own.high) != (usual[n].low, usual[n].high)
    }
    keep_ties(problem, real.drop(columns=untied), user_ranges)
    return problem


def _vocabulary(models: Sequence[SavedModel]) -> Vocabulary:
    inputs = all_inputs(models)
    targets = [target for model in models for target in model.targets]
    if both := {column.name for column in inputs} & {target.name for target in targets}:
        raise UserError(
            f'"{min(both)}" is the target of one study and an input of another. '
            "Choose one with --study."
        )
    numbers = [column.name for column in inputs if column.categories is None]
    return Vocabulary(
        numbers=[name for model in models for name in output_names(model)] + numbers,
        class_factors={
            name: factor
            for model in models
            if model.targets[0].classes and model.fitted.class_factors is not None
            for name, factor in zip(output_names(model), model.fitted.class_factors, strict=True)
        },
        labels={column.name: column.categories for column in inputs if column.categories}
        | {target.name: target.classes for target in targets if target.classes},
    )


def _assignment(
    problem: OptimizationProblem, text: str, option: str, example: str
) -> tuple[str, str]:
    """The input and the value in `name=value`. Either may hold an equals sign itself."""
    names, parts = list(problem.variables), text.split("=")
    for cut in range(1, len(parts)):
        if name := match_name("=".join(parts[:cut]), names):
            return name, "=".join(parts[cut:]).removeprefix("=")
    if len(parts) == 1:
        raise UserError(f'Cannot read {option} "{text}". Write it as in "{names[0]}={example}".')
    return _input(problem, parts[0], option), "=".join(parts[1:])


def _input(problem: OptimizationProblem, text: str, option: str) -> str:
    names, typed = list(problem.variables), text.strip()
    if name := match_name(typed, names):
        return name
    raise UserError(f'{option} needs an input, and "{typed}" is none. {suggestion(typed, names)}')


def _numeric(problem: OptimizationProblem, name: str, option: str) -> Variable:
    if problem.variables[name].categories is not None:
        raise UserError(f'"{name}" holds categories, so {option} does not apply. Use --limit.')
    return problem.variables[name]


def _set_range(problem: OptimizationProblem, text: str) -> None:
    name, value = _assignment(problem, text, "--range", "20:80")
    variable = _numeric(problem, name, "--range")
    if value.count(":") != 1:
        raise UserError(f'Cannot read --range "{text}". Write it as in "{name}=20:80".')
    low, high = (
        parse_number(end, text) if end.strip() else old
        for end, old in zip(value.split(":"), (variable.low, variable.high), strict=True)
    )
    if low > high:
        raise UserError(f'--range "{text}" runs backwards, from {low:g} to {high:g}.')
    if math.isinf(high - low):
        raise UserError(f'--range "{text}" is too wide to search.')
    problem.variables[name] = replace(variable, low=low, high=high)


def _set_step(problem: OptimizationProblem, text: str) -> None:
    name, value = _assignment(problem, text, "--step", "5")
    if (step := parse_number(value, text)) <= 0:
        raise UserError(f'In --step "{text}", the step must be above 0.')
    problem.variables[name] = replace(_numeric(problem, name, "--step"), step=step)
    problem.stepped.add(name)


def _add_limit(
    problem: OptimizationProblem, text: str, vocabulary: Vocabulary, shown: str = ""
) -> None:
    if (choice := vocabulary.choice(text)) is None:
        for limit in parse_limits(text, vocabulary):
            problem.limits.append(replace(limit, text=shown or text))
            if limit.sign == "=":
                _take_equality(problem, limit)
    elif variable := problem.variables.get(choice.name):
        left = [
            label for label in variable.categories or () if (label == choice.label) == choice.wanted
        ]
        if not left:
            raise UserError(f'No setting was found: the limits rule out every "{choice.name}".')
        problem.variables[choice.name] = variable.among(left)
    else:
        problem.limits.append(class_limit(text, choice, vocabulary))


def _take_equality(problem: OptimizationProblem, limit: Limit) -> None:
    """`name = number` fixes an input at that value, even outside the table's range."""
    if predicted := [name for name in limit.names if name not in problem.variables]:
        raise UserError(
            f'"{predicted[0]}" is predicted, so it never equals a value exactly. Ask for the '
            f'nearest with --aim "{limit.text}", or give a band as in "79<={predicted[0]}<=81".'
        )
    for side, other in ((limit.left, limit.right), (limit.right, limit.left)):
        if side.column and not other.names:
            value = parse_number(str(float(other.value({}))), limit.text)
            problem.variables[side.column] = Variable(side.column, value, value)
