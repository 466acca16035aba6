"""The sizes of table that are accepted."""

from evotab.errors import UserError

FEWEST_ROWS = 10
MOST_ROWS = 2_000_000
MOST_COLUMNS = 10_000
MOST_CELLS = 100_000_000
MOST_BYTES = 2_000_000_000
MOST_CLASSES = 500
MOST_LABELS = 10_000
# Titles, headers and footnotes do not count against the limit.
SPARE_ROWS = 100


def check_size(source: str, rows: int, columns: int) -> None:
    rows = max(rows - SPARE_ROWS, 0)
    if rows > MOST_ROWS:
        excess, fix = f"{MOST_ROWS:,} rows", "a sample of its rows"
    elif columns > MOST_COLUMNS:
        excess, fix = f"{MOST_COLUMNS:,} columns", "fewer columns"
    elif rows * columns > MOST_CELLS:
        excess, fix = f"{MOST_CELLS:,} cells", "fewer rows or columns"
    else:
        return
    raise UserError(f"{source} is beyond the limit of {excess}. Save a copy with {fix}.")
