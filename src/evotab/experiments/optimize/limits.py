"""Parsing objectives (goals) and constraints (limits) from the command line."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from evotab.errors import UserError, suggestion
from evotab.experiments.optimize.formulas import (
    Columns,
    Formula,
    column_formula,
    match_name,
    parse_formula,
)
from evotab.models.prediction import probability_column

# A sign of comparison, unless it stands between backticks.
COMPARISON = re.compile(r"(<=|>=|=<|=>|==|!=|<>|[<>=≤≥≠])(?=(?:[^`]*`[^`]*`)*[^`]*$)")
SPELLINGS = {"==": "=", "=<": "<=", "≤": "<=", "=>": ">=", "≥": ">=", "<>": "!=", "≠": "!="}
# 0.1 + 0.2 <= 0.3 must hold, although floating point says otherwise.
ROUNDING = 1e-11


@dataclass(frozen=True)
class Vocabulary:
    """The columns that a goal or a limit may name."""

    numbers: list[str]
    """Inputs and targets that hold numbers, and the probabilities of classes."""
    labels: Mapping[str, list[str]]
    """The categories of each text input, and the classes of each class target."""
    class_factors: Mapping[str, float] = field(default_factory=dict)
    """By probability column: what the model divides it by to choose a class, if anything."""

    def formula(self, text: str) -> Formula:
        formula = parse_formula(text, [*self.numbers, *self.labels])
        for name in formula.names:
            if name in self.labels:
                raise UserError(
                    f'"{name}" holds categories, not numbers. '
                    f'Name one, as in "{name}={self.labels[name][0]}".'
                )
        return formula

    def choice(self, text: str) -> "Choice | None":
        """What `catalyst=Pt` or `catalyst!=Pt` says, or None if the text is of another kind."""
        for sign in re.finditer(r"==|!=|<>|[=≠]", text):
            if name := match_name(text[: sign.start()], list(self.labels)):
                typed = text[sign.end() :].strip()
                if (label := match_name(typed, self.labels[name])) is None:
                    hint = suggestion(typed, self.labels[name])
                    raise UserError(f'The table never had "{typed}" in "{name}". {hint}')
                return Choice(name, label, wanted=sign[0] in ("=", "=="))
        return None


@dataclass(frozen=True)
class Choice:
    """A category or class that is required (`wanted`) or excluded."""

    name: str
    label: str
    wanted: bool


@dataclass(frozen=True)
class Limit:
    text: str
    left: Formula
    sign: str
    """One of <=, <, = and !=."""
    right: Formula
    slack: float = 0.0
    """By how much an equality may be missed."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.left.names + self.right.names))

    def gap(self, columns: Columns) -> np.ndarray:
        """(rows,) left minus right."""
        return self.left.value(columns) - self.right.value(columns)

    def violation(self, columns: Columns) -> np.ndarray:
        """(rows,) 0 where the limit is met, and otherwise by how much it is missed."""
        left, right = self.left.value(columns), self.right.value(columns)
        gap, size = left - right, np.maximum(np.abs(left), np.abs(right))
        if self.sign == "=":
            terms = sum(np.abs(columns[name]) for name in self.names)
            size = np.where(left * right == 0, terms, size)
        equal = np.abs(gap) <= ROUNDING * size + self.slack
        met = {"=": equal, "!=": ~equal, "<=": equal | (gap < 0), "<": ~equal & (gap < 0)}
        missed = np.where(met[self.sign], 0.0, np.abs(gap) + ROUNDING)
        return np.where(np.isfinite(gap), missed, np.inf)


@dataclass(frozen=True)
class Goal:
    text: str
    formula: Formula
    cost: Callable[[np.ndarray], np.ndarray]
    """From the formula's values to what the search minimises."""
    aim: float | None = None


def parse_limits(text: str, vocabulary: Vocabulary) -> list[Limit]:
    """One limit for each comparison: `1 <= a + b <= 3` is two."""
    parts = COMPARISON.split(text)
    if len(parts) < 3 or not all(side.strip() for side in parts):
        raise UserError(f'Cannot read the limit "{text}". Write a comparison, such as "a+b<=3".')
    sides = [vocabulary.formula(side) for side in parts[::2]]
    limits = []
    for left, typed, right in zip(sides, parts[1::2], sides[1:], strict=False):
        if not left.names + right.names:
            raise UserError(
                f'The limit "{text}" compares two numbers. If one is a name, put it in backticks.'
            )
        sign = SPELLINGS.get(typed, typed)
        if sign.startswith(">"):
            left, sign, right = right, sign.replace(">", "<"), left
        limits.append(Limit(text, left, sign, right))
    return limits


def class_limit(text: str, choice: Choice, vocabulary: Vocabulary) -> Limit:
    """A class is predicted where its probability divided by its factor is the highest."""

    def best_of(labels: list[str]) -> Formula:
        names = tuple(probability_column(choice.name, label) for label in labels)
        factors = {name: vocabulary.class_factors.get(name, 1.0) for name in names}
        return Formula(
            text, names, lambda columns: np.max([columns[n] / factors[n] for n in names], axis=0)
        )

    own = best_of([choice.label])
    rival = best_of([label for label in vocabulary.labels[choice.name] if label != choice.label])
    return Limit(text, rival, "<", own) if choice.wanted else Limit(text, own, "<", rival)


def sum_limit(names: tuple[str, ...], total: float) -> Limit:
    text = " + ".join(names)
    parts = Formula(text, names, lambda columns: np.sum([columns[name] for name in names], axis=0))
    return Limit(f"{text} = {total:g}", parts, "=", parse_formula(repr(total), ()))


def parse_extreme(text: str, highest: bool, vocabulary: Vocabulary) -> Goal:
    """A column, a formula, or a class such as `outcome=good`, which stands for its probability."""
    if (choice := vocabulary.choice(text)) and choice.wanted:
        name = probability_column(choice.name, choice.label)
        if name not in vocabulary.numbers:
            raise UserError(f'"{choice.name}" is an input. To hold it, use --fix "{text}".')
        formula = column_formula(name)
    else:
        formula = vocabulary.formula(text)
    if not formula.names:
        raise UserError(f'The goal "{text}" names no column. Put a name in backticks.')
    return Goal(text, formula, np.negative if highest else np.positive)


def parse_aim(text: str, vocabulary: Vocabulary) -> Goal:
    """`strength=40`: minimise the distance from that value."""
    typed, _, value = text.rpartition("=")
    if vocabulary.choice(text):
        return parse_extreme(text, True, vocabulary)
    if not typed.rstrip("=").strip() or typed[-1] in "<>!":
        raise UserError(f'Cannot read the aim "{text}". Write a name and a value: "Yield=80".')
    aim = parse_number(value, text)
    formula = parse_extreme(typed.rstrip("="), False, vocabulary).formula
    return Goal(text, formula, lambda values: np.abs(values - aim), aim)


def parse_number(typed: str, within: str) -> float:
    try:
        if np.isfinite(number := float(typed)):
            return number
    except ValueError:
        pass
    raise UserError(f'In "{within}", "{typed.strip()}" is not a number. Write it as in 2.5.')
