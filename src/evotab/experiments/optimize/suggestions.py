"""The settings to try next, each with its prediction and its distance from real rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.errors import UserError
from evotab.experiments.optimize.distances import DISTANCE, RealRows
from evotab.experiments.optimize.formulas import Columns
from evotab.experiments.optimize.problem import OptimizationProblem
from evotab.experiments.optimize.question import Question, build_problem
from evotab.experiments.optimize.search import Search
from evotab.models.prediction import (
    WARNINGS,
    all_inputs,
    output_names,
    predictions,
    row_warnings,
    side_by_side,
)
from evotab.models.saved import SavedModel
from evotab.names import quoted

WEAK_SKILL = 0.3
FAR = (
    "Far from real rows, a prediction may be off by more than its interval. "
    "To stay as near to them as they are to each other, add --within {:.2g}."
)


@dataclass(frozen=True)
class Suggestions:
    table: pd.DataFrame
    """The inputs under their own names, the best row first."""
    notes: list[str]


def suggest(
    models: Sequence[SavedModel], real: pd.DataFrame, question: Question, rng: Generator
) -> Suggestions:
    """real: the table's rows of inputs, indexed by their numbers in the user's file."""
    real_rows = RealRows(all_inputs(models), real)

    def predict(inputs: pd.DataFrame) -> Columns:
        columns = {} if question.within is None else real_rows.nearest(inputs)
        for model in models:
            outputs = model.fitted.predict(inputs).astype(float)
            columns.update(zip(output_names(model), outputs.T, strict=True))
        return columns

    # A user's formula may divide by zero: that only makes the setting infeasible.
    with np.errstate(all="ignore"):
        problem = build_problem(question, models, real)
        search = Search(problem, predict, real_rows, question.count is not None, rng)
        if len(problem.goals) == 1:
            genes = search.best(question.count or 1)
            on_front = len(genes)
        else:
            genes, on_front = search.front(question.count)
        if len(genes):
            # Predictions vary slightly with the batch, so check the batch that is written.
            genes = genes[~search.evaluate(genes).violations.any(axis=1)]
        if not len(genes):
            raise UserError(_infeasible_message(search))
        inputs = search.genome.frame(genes)
        columns = search.columns(genes)
        nearest = pd.DataFrame(real_rows.nearest(inputs))
        is_far = (nearest[DISTANCE] > real_rows.usual_distance).any() and question.within is None
        notes = [
            *_weak_model_warnings(models, search.named),
            *problem.notes,
            *_missed_aims(problem, columns, search),
            *([FAR.format(real_rows.usual_distance)] if is_far else []),
            *_row_notes(problem, question, len(genes), on_front),
        ]
        table = _table(models, problem, inputs, columns, nearest, real_rows.usual_distance)
        return Suggestions(table, notes)


def _weak_model_warnings(models: Sequence[SavedModel], named: set[str]) -> Iterator[str]:
    for model in models:
        for target in model.targets:
            used = named & set(output_names(model) if target.classes else [target.name])
            if used and target.skill is not None and target.skill < WEAK_SKILL:
                beats = "barely beats" if target.skill > 0 else "is no better than"
                rival = "a guess" if target.classes else f"the mean (R² {target.skill:.2f})"
                yield (
                    f'Warning: on held-out rows, the model of "{target.name}" {beats} {rival}. '
                    "Don't rely on these suggestions."
                )


def _infeasible_message(search: Search) -> str:
    if search.only_tried():
        return (
            "No untried setting was found: each that meets the limits is already in the table. "
            "Leave out --count to see the best, or give a smaller --step or a wider --range."
        )
    if not search.problem.constraints:
        return "No setting was found at which the goals have a finite value."
    texts = list(dict.fromkeys(limit.text for limit in search.problem.constraints))
    blamed = search.unmet() or texts
    limits = " and ".join(f'"{text}"' for text in blamed)
    if len(blamed) < len(texts):
        limits += " along with the other limits"
    hint = "Inputs keep to their steps, and to the table's range unless --range widens it."
    return " ".join([f"No setting was found that meets {limits}.", hint, *search.problem.notes])


def _missed_aims(problem: OptimizationProblem, columns: Columns, search: Search) -> Iterator[str]:
    for place, goal in enumerate(problem.goals):
        values = goal.formula.value(columns)
        costs, usual = goal.cost(values), search.initial.costs[:, place]
        if goal.aim is not None and costs.min() > 0.01 * np.nanstd(usual):
            nearest = values[costs.argmin()]
            yield f'No setting reached "{goal.text}". The nearest gives {nearest:.5g}.'


def _row_notes(
    problem: OptimizationProblem, question: Question, found: int, on_front: int
) -> Iterator[str]:
    counted = [one for one in problem.variables.values() if one.step and not one.categories]
    if whole := [variable.name for variable in counted if variable.name not in problem.stepped]:
        yield f"Kept to whole numbers, as in the table: {quoted(whole)}. --step changes that."
    if len(problem.goals) > 1:
        yield "The rows span the Pareto front, with the best compromise between the goals first."
    if on_front < found:
        yield f"The front has only {on_front} of them. The later rows lie just behind it."
    if question.count and found < question.count:
        yield f"Only {found} of {question.count} were found that are distinct, untried and allowed."


def _extrapolation_warnings(models: Sequence[SavedModel], columns: Columns, rows: int) -> list[str]:
    """For each row, in words: the targets predicted beyond all their measured values."""
    seen = {one.name: one.seen for model in models for one in model.targets if one.seen}
    names = (
        [name for name, (low, high) in seen.items() if not low <= columns[name][row] <= high]
        for row in range(rows)
    )
    return [f"predicted beyond the table: {', '.join(own)}" if own else "" for own in names]


def _table(
    models: Sequence[SavedModel],
    problem: OptimizationProblem,
    inputs: pd.DataFrame,
    columns: Columns,
    nearest: pd.DataFrame,
    usual: float,
) -> pd.DataFrame:
    tried, far = nearest[DISTANCE] == 0, nearest[DISTANCE] > usual
    remarks = np.select([tried, far], ["tried", "far from real rows"], "")
    parts = zip(
        row_warnings(all_inputs(models), inputs),
        remarks,
        _extrapolation_warnings(models, columns, len(inputs)),
        strict=True,
    )
    warnings = pd.Series(["; ".join(filter(None, row)) for row in parts], name=WARNINGS)
    formulas = [goal.formula for goal in problem.goals if goal.formula.column is None]
    numbers = inputs.select_dtypes("number")
    whole = numbers.columns[((numbers % 1 == 0) & (numbers.abs() < 2**53)).all()]
    return side_by_side(
        inputs.astype(dict.fromkeys(whole, "int64")),
        *(predictions(model, inputs) for model in models),
        *(pd.Series(formula.value(columns), name=formula.text) for formula in formulas),
        nearest,
        warnings,
    )
