"""The conditions of rules. The text of each states exactly what it computes."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from pydantic import Field

from evotab.data.encoding import as_categories
from evotab.errors import UserError
from evotab.names import joined

Column: TypeAlias = np.ndarray | pd.Categorical
Columns = dict[str, Column]
"""A frame's columns, which are quicker to reach this way: floats, or categories of text."""


def columns_of(frame: pd.DataFrame) -> Columns:
    return {
        str(name): column.to_numpy(dtype=float)
        if pd.api.types.is_numeric_dtype(column)
        else pd.Categorical(column)
        for name, column in frame.items()
    }


def row_count(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def take_rows(columns: Columns, rows: np.ndarray) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def number(value: float) -> str:
    """The shortest text that reads back as the same float."""
    return repr(float(value) + 0.0).removesuffix(".0")


def date(days: float) -> str:
    """Days since 1970 as 2024-01-31, with the time of day unless that is midnight."""
    moment = np.datetime64(round(days * 86_400_000), "ms")
    return str(moment).replace("T", " ").removesuffix(".000").removesuffix(" 00:00:00")


@dataclass(frozen=True)
class Limit:
    """A blank is neither above nor below a limit."""

    column: str
    threshold: float
    lower: bool
    dated: bool = False
    """Whether the column counts days since 1970."""
    kind: Literal["limit"] = "limit"

    def membership(self, columns: Columns) -> np.ndarray:
        values = _numbers(columns, self.column)
        return values >= self.threshold if self.lower else values <= self.threshold

    def __str__(self) -> str:
        if self.dated:
            side = "later" if self.lower else "earlier"
            return f"{self.column} is {date(self.threshold)} or {side}"
        return f"{self.column} is at {'least' if self.lower else 'most'} {number(self.threshold)}"


@dataclass(frozen=True)
class OneOf:
    """A blank, or a category never seen before, is none of the categories."""

    column: str
    categories: tuple[str, ...]
    negated: bool = False
    kind: Literal["one-of"] = "one-of"

    def membership(self, columns: Columns) -> np.ndarray:
        text = columns[self.column]
        if isinstance(text, np.ndarray):
            text = pd.Categorical(as_categories(pd.Series(text)))
        named = [category in self.categories for category in text.categories.tolist()]
        # A blank's code is -1.
        return np.array([*named, False])[text.codes] != self.negated

    def __str__(self) -> str:
        quoted = [f'"{category}"' for category in self.categories]
        if not self.negated:
            return f"{self.column} is {joined(quoted, 'or')}"
        return f"{self.column} is {'neither' if quoted[1:] else 'not'} {joined(quoted, 'nor')}"


@dataclass(frozen=True)
class Blank:
    column: str
    negated: bool = False
    kind: Literal["blank"] = "blank"

    def membership(self, columns: Columns) -> np.ndarray:
        return pd.isna(columns[self.column]) != self.negated

    def __str__(self) -> str:
        return f"{self.column} is {'not ' if self.negated else ''}blank"


@dataclass(frozen=True)
class FuzzySet:
    """Straight lines between the corners, and level beyond the outer ones. A blank has none."""

    column: str
    word: str
    corners: tuple[float, ...]
    grades: tuple[float, ...]
    """The membership at each corner: 0 or 1."""
    dated: bool = False
    kind: Literal["fuzzy"] = "fuzzy"

    def membership(self, columns: Columns) -> np.ndarray:
        # fmax takes 0 over NaN.
        return np.fmax(np.interp(_numbers(columns, self.column), self.corners, self.grades), 0)

    def __str__(self) -> str:
        shape = ", ".join(
            f"{grade:g} at {date(corner) if self.dated else number(corner)}"
            for corner, grade in zip(self.corners, self.grades, strict=True)
        )
        return f"{self.column} is {self.word} ({shape})"


Crisp = Limit | OneOf | Blank
CrispCondition = Annotated[Crisp, Field(discriminator="kind")]
Condition = Annotated[Crisp | FuzzySet, Field(discriminator="kind")]
Asked = TypeVar("Asked", bound=Crisp | FuzzySet)


def with_dates(conditions: Iterable[Asked], dates: Collection[str]) -> tuple[Asked, ...]:
    """The same conditions, worded as dates on the columns that `dates` names."""
    return tuple(
        replace(one, dated=True)
        if isinstance(one, Limit | FuzzySet) and one.column in dates
        else one
        for one in conditions
    )


def compatibility(conditions: Iterable[Condition], columns: Columns) -> np.ndarray:
    """(rows,) the product of the memberships. It is boolean if all conditions are crisp."""
    product = np.ones(row_count(columns), dtype=bool)
    for condition in conditions:
        product = product * condition.membership(columns)
    return product


def conjunction(conditions: Sequence[Condition]) -> str:
    return " and ".join(map(str, conditions))


def sentence(conditions: Sequence[Condition], outcome: str) -> str:
    """A rule without its full stop."""
    if not conditions:
        return f"For any row, {outcome}"
    return f"If {conjunction(conditions)}, then {outcome}"


def _numbers(columns: Columns, name: str) -> np.ndarray:
    column = columns[name]
    if isinstance(column, np.ndarray):
        return column
    if column.isna().all():
        return np.full(len(column), np.nan)
    raise UserError(f'Column "{name}" holds text, but the rules were learnt from numbers in it.')
