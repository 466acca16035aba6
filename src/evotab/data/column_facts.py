"""How one column of a table was read and used. The prepare stage stores this."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ColumnFacts:
    name: str
    kind: str
    """number, text or date."""
    role: str
    """input, target, group, time or left out."""
    blanks: int
    reason: str
    """Why it was left out."""
    unit: str = ""
    """From a row of units, if there is one."""
