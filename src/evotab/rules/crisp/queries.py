"""Crisp conditions as text for `DataFrame.query`, whatever names and categories hold."""

import keyword
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

import pandas as pd

from evotab.reading.labels import spelled
from evotab.rules.conditions import Blank, Crisp, Limit, date, number


def query(conditions: Sequence[Crisp], sources: Mapping[str, pd.Series] | None = None) -> str:
    """sources: the user's own columns, where their names or values are not those of the rule."""
    sources = sources or {}
    parts = [_comparison(condition, sources.get(condition.column)) for condition in conditions]
    return " and ".join(parts) or "index == index"


def _comparison(condition: Crisp, source: pd.Series | None) -> str:
    name = _name(condition.column if source is None else str(source.name))
    if isinstance(condition, Blank):
        return f"{name}.{'notna' if condition.negated else 'isna'}()"
    if isinstance(condition, Limit):
        sign, threshold = ">=" if condition.lower else "<=", number(condition.threshold)
        if condition.dated:
            day = date(condition.threshold)
            if source is None:
                # `read_table` gives dates as text.
                name += ".astype('datetime64[ms]')"
            elif source.dt.tz is not None:
                day = str(pd.Timestamp(day, tz="UTC"))
            return f"{name} {sign} '{day}'"
        if source is not None and source.dtype.kind == "m":
            return f"{name}.dt.total_seconds() {sign} {threshold}"
        return f"{name} {sign} {threshold}"
    values: Sequence[object] = condition.categories
    if source is not None:
        values = [value for value in source.dropna().unique().tolist() if spelled(value) in values]
        if not all(isinstance(value, str | int | float) for value in values):
            name, values = f"{name}.astype('str')", condition.categories
    literals = ", ".join(map(_literal, values))
    return f"{name} {'not in' if condition.negated else 'in'} [{literals}]"


@lru_cache
def _name(name: str) -> str:
    """pandas has no way to quote a few names. Those are looked up in a frame called `df`."""
    respelt = name.isidentifier() and unicodedata.normalize("NFKC", name) != name
    control = any(unicodedata.category(letter) in ("Cc", "Zl", "Zp") for letter in name)
    if respelt or control or name in ("inf", "Inf"):
        return f"@df[{_literal(name)}]"
    if name.isidentifier() and not keyword.iskeyword(name):
        return name
    return f"`{name.replace('`', '``')}`"


def _literal(value: object) -> str:
    # pandas takes the quote after an escaped backslash for an escaped quote.
    return repr(value).replace("\\\\", "\\x5c")
