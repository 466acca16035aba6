"""Matching the names that users type, and listing and counting things in sentences."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from evotab.errors import UserError, suggestion


def folded(text: str) -> str:
    """Normalise case, spacing and full-width characters, for comparison."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


class Names:
    """Finds names whatever the case and spacing of what was typed."""

    def __init__(self, names: Iterable[str], parts: Mapping[str, Sequence[str]] | None = None):
        """parts: the pieces from which a name of two rows was joined."""
        self._names = dict.fromkeys(names)
        self._parts = parts or {}

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_name, by_piece = defaultdict(list), defaultdict(list)
        for name in self._names:
            by_name[folded(name)].append(name)
        for name, pieces in self._parts.items():
            for key in set(map(folded, pieces)):
                by_piece[key].append(name)
        return by_piece | by_name

    def matches(self, typed: str) -> list[str]:
        """The names that fit best."""
        exact = [name for name in (typed, typed.strip()) if name in self._names]
        return exact[:1] or self._by_key.get(folded(typed), [])

    def find(self, typed: str, source: str, what: str = "column", hint: str | None = None) -> str:
        found = self.matches(typed)
        if not found:
            nearest = suggestion(typed.strip(), self._names)
            raise UserError(f'{source} has no {what} "{typed}". {nearest} {hint or ""}'.strip())
        if len(found) > 1:
            raise UserError(f'In {source}, "{typed}" could be {quoted(found)}. Type one of those.')
        return found[0]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def joined(words: Sequence[str], joiner: str = "and") -> str:
    """As in "a, b and c"."""
    return f" {joiner} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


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
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", folded(spaced)))
