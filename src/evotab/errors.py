"""Errors that a user can mend, shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """Bad input. The message names the file, the column or row, and what to do."""


def suggestion(typed: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid spelling or, if none is near, the choices."""
    spellings = {name.casefold(): name for name in valid}
    if nearest := get_close_matches(typed.casefold(), spellings, n=1):
        return f'Did you mean "{spellings[nearest[0]]}"?'
    names = [f'"{name}"' for name in spellings.values()]
    if not names:
        return "There are none to choose from."
    return f"The choices are {', '.join(names[:12])}{', …' if len(names) > 12 else ''}."
