"""Matching the names that users type, and listing things in messages."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence

from evotab.errors import UserError, suggestion


def folded(text: str) -> str:
    """Without the differences of case, spacing and full-width forms."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def matches(
    typed: str, names: Sequence[str], parts: Mapping[str, Sequence[str]] | None = None
) -> list[str]:
    """The names that fit best. parts: the pieces from which a name of two rows was joined."""
    if typed.strip() in names:
        return [typed.strip()]
    key = folded(typed)
    return [name for name in names if folded(name) == key] or [
        name for name, pieces in (parts or {}).items() if key in map(folded, pieces)
    ]


def find_name(
    typed: str,
    names: Sequence[str],
    source: str,
    what: str = "column",
    parts: Mapping[str, Sequence[str]] | None = None,
) -> str:
    found = matches(typed, names, parts)
    if not found:
        raise UserError(f'{source} has no {what} "{typed}". {suggestion(typed.strip(), names)}')
    if len(found) > 1:
        raise UserError(f'In {source}, "{typed}" could be {quoted(found)}. Type one of those.')
    return found[0]


def listed(items: Iterable[object], most: int = 8) -> str:
    """As in "3, 7, 9 and 12 more"."""
    texts = [str(item) for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def quoted(names: Iterable[str], most: int = 8) -> str:
    return listed((f'"{name}"' for name in names), most)


def rows_named(rows: Collection[int]) -> str:
    return f"row{'s' if len(rows) > 1 else ''} {listed(rows)}"


def words(name: str) -> str:
    """A name as plain words: "sampleID" and "Sample_ID" both give "sample id"."""
    parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", folded(parted)))
