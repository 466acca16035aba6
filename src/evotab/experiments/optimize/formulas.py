"""Arithmetic over columns, as typed in a goal or a limit. It is parsed, and never run as code."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from evotab.errors import UserError, suggestion
from evotab.names import Names

Columns = Mapping[str, np.ndarray]
"""A (rows,) array for each column's name."""

NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])"
TOKEN = re.compile(rf"\s*(?:`([^`]*)`|({NUMBER})|(\*\*|[-+*/^()])|([^-+*/^()`]+))")
OPERATIONS: dict[type, Callable[..., np.ndarray]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
MOST_TOKENS = 400


@dataclass(frozen=True)
class Formula:
    text: str
    names: tuple[str, ...]
    """The columns that it reads."""
    value: Callable[[Columns], np.ndarray]
    column: str | None = None
    """The column's name, if the formula is only that."""


def match_name(typed: str, names: Sequence[str]) -> str | None:
    """The one name that matches, ignoring case, outer spaces and quotes."""
    for spelling in (typed.strip(), typed.strip().strip("`\"'").strip()):
        if len(found := Names(names).matches(spelling)) == 1:
            return found[0]
    return None


def column_formula(name: str) -> Formula:
    return Formula(name, (name,), itemgetter(name), name)


def parse_formula(text: str, names: Sequence[str]) -> Formula:
    """Numbers, the columns in `names`, + - * / ^ and brackets."""
    text = text.strip()
    if not re.fullmatch(NUMBER, text) and (name := match_name(text, names)):
        return column_formula(name)
    unreadable = UserError(
        f'Cannot read "{text}". Use numbers, column names, + - * / ^ and brackets, '
        "and put a name that holds one of those signs in backticks, as in `NH3-N`."
    )
    tokens = TOKEN.findall(text)
    if text.count("`") % 2 or len(tokens) > MOST_TOKENS:
        raise unreadable
    # Python's parser sees only numbers, signs and placeholders: none of the user's own words.
    used: dict[str, str] = {}
    source = []
    for quoted, number, sign, word in tokens:
        if number or sign:
            source.append(repr(float(number)) if number else sign.replace("^", "**"))
            continue
        typed = (quoted or word).strip()
        if (name := match_name(typed, names)) is None:
            raise _unknown(typed, text, names)
        source.append(used.setdefault(name, f"column{len(used)}"))
    try:
        tree = ast.parse(" ".join(source), mode="eval").body
        value = _compose(tree, {key: name for name, key in used.items()})
    except (SyntaxError, KeyError):
        raise unreadable from None
    column = next(iter(used)) if isinstance(tree, ast.Name) else None
    return Formula(text, tuple(used), value, column)


def _unknown(typed: str, text: str, names: Sequence[str]) -> UserError:
    for name in names:
        if typed.casefold() in name.casefold() and name.casefold() in text.casefold():
            return UserError(f'In "{text}", put the name in backticks: `{name}`.')
    if "," in typed:
        return UserError(f'Cannot read "{text}". Write 2.5 for 2,5, and one limit in each --limit.')
    if (product := re.fullmatch(r"([\d.]+) *(.+)", typed)) and match_name(product[2], names):
        return UserError(f'In "{text}", write the product as {product[1]}*{product[2]}.')
    return UserError(f'The model has no column "{typed}". {suggestion(typed, names)}')


def _compose(node: ast.expr, names: Mapping[str, str]) -> Callable[[Columns], np.ndarray]:
    match node:
        case ast.Name(id=placeholder):
            return itemgetter(names[placeholder])
        case ast.Constant(value=float(number)):
            return lambda _: np.asarray(number)
        case ast.UnaryOp(op=sign, operand=operand):
            operation, inner = OPERATIONS[type(sign)], _compose(operand, names)
            return lambda columns: operation(inner(columns))
        case ast.BinOp(left=left, op=sign, right=right):
            operation = OPERATIONS[type(sign)]
            first, second = _compose(left, names), _compose(right, names)
            return lambda columns: operation(first(columns), second(columns))
    raise SyntaxError
