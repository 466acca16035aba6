"""A block once its files are written: what the figures stage tells the report stage."""

from evotab.evaluation.record import Stored


class Item(Stored):
    kind: str
    """chart, table, or the role of a text."""
    heading: str
    text: str = ""
    name: str = ""
    title: str = ""
    header: list[str] = []
    numeric: list[bool] = []
    rows: list[list[str]] = []
    shows_rows: bool = True
    """Whether it gives values of single rows of the table, so that it is not for sharing."""
