"""The pieces of a report. A section is a module in `sections/` that yields these."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Chart:
    name: str
    """Its file name without the ending. Never made from a user's text."""
    title: str
    caption: str
    data: pd.DataFrame
    """The numbers behind it, for download."""
    draw: Callable[[Figure], None]
    """Draws on an empty figure that has the report's style and a constrained layout."""
    aspect: float = 0.62
    """Height over width."""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    data: pd.DataFrame
    """Shown without its index. Numbers stay numbers; the page rounds them."""


@dataclass(frozen=True)
class Text:
    text: str
    """Plain text: no markup is read from it."""
    role: str = "body"
    """body: shown in place. answer, doubt: also open the report. method: the methods paragraph."""


Block = Chart | Table | Text
