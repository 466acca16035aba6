"""The pieces of a report. A section is a module in `sections/` that yields these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure

from evotab.evaluation.facts import TextRole


@dataclass(frozen=True, kw_only=True)
class Content:
    shows_rows: bool = False
    """Whether it or its download gives values of single rows. The copy for sharing omits it."""


@dataclass(frozen=True)
class Chart(Content):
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
class Table(Content):
    name: str
    title: str
    caption: str
    data: pd.DataFrame
    """Shown without its index. Numbers stay numbers; the page rounds them."""
    digits: Mapping[str, int | None] = field(default_factory=dict)
    """Significant digits of the columns whose numbers don't share their decimals. None: all."""
    is_model: bool = False
    """Whether people compute predictions from it, so that the page must show every row."""


@dataclass(frozen=True)
class Text(Content):
    text: str
    """Plain text: no markup is read from it."""
    role: TextRole = "body"
    """body: shown in place. answer, warning: also at the top. method: in the Methods text."""


Block = Chart | Table | Text
