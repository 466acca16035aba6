"""`evotab inspect`: how a table is read."""

import re
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from evotab.data.roles import reason_to_leave_out
from evotab.names import listed
from evotab.reading.cells import read_cells
from evotab.reading.columns import Column
from evotab.reading.dates import iso_dates
from evotab.reading.limits import FEWEST_ROWS
from evotab.reading.settings import Reading

MOST_COLUMNS_SHOWN = 200


def inspect(file: Path, reading: Reading) -> None:
    cells = read_cells(file, reading)
    columns = [cells.column(name) for name in cells.names]
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200

    def say(text: str, style: str | None = None) -> None:
        console.print(_printable(text, console), style=style, soft_wrap=True)

    place = f'{file.name}, sheet "{cells.grid.sheet}"' if cells.grid.sheet else file.name
    say(f"{place}: {len(cells.rows):,} rows, {len(columns):,} columns", "bold")
    table = Table(box=box.SIMPLE_HEAD)
    for heading in ("Column", "Kind", "Blanks", "Values", "As an input"):
        table.add_column(
            heading, justify="right" if heading == "Blanks" else "left", overflow="fold"
        )
    for column in columns[:MOST_COLUMNS_SHOWN]:
        reason = reason_to_leave_out(column)
        use = f"left out: {reason}" if reason else "has bad cells" if column.problem else "used"
        blanks = f"{column.values.isna().sum():,}"
        unit = cells.units.get(column.name)
        kind = f"{column.kind} ({unit})" if unit else column.kind
        row = (column.name, kind, blanks, _values(column), use)
        table.add_row(*(_printable(text, console) for text in row))
    console.print(table)
    if len(columns) > MOST_COLUMNS_SHOWN:
        say(f"Only the first {MOST_COLUMNS_SHOWN} columns are listed.")
    for note in [*cells.notes, *(column.note for column in columns if column.note)]:
        say(note)
    for problem in [column.problem for column in columns if column.problem][:MOST_COLUMNS_SHOWN]:
        say(problem, "yellow")
    if len(cells.rows) < FEWEST_ROWS:
        say(f"A run needs at least {FEWEST_ROWS} rows.", "yellow")


def _values(column: Column) -> str:
    values = column.values.dropna()
    if values.empty:
        return ""
    if column.kind == "number":
        return f"{values.min():g} to {values.max():g}"
    if column.kind == "date":
        return " to ".join(iso_dates(values.agg(["min", "max"]).to_numpy()))
    return listed((label[:30] for label in values.value_counts().index), most=4)


def _printable(text: str, console: Console) -> str:
    """Without the control codes that a cell may hold, or characters that the terminal lacks."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
    return text.encode(console.encoding, "backslashreplace").decode(console.encoding)
