"""Detecting a file's format, and calling that format's reader."""

from collections.abc import Sequence
from pathlib import Path

from evotab.errors import UserError, suggestion
from evotab.reading.delimited import read_delimited
from evotab.reading.grid import Grid
from evotab.reading.limits import MOST_BYTES
from evotab.reading.parquet import read_parquet
from evotab.reading.settings import Reading
from evotab.reading.workbooks import read_workbook


def read_grid(path: Path, reading: Reading, wanted: Sequence[str]) -> Grid:
    """Detected by content, since programs save text as .xls and workbooks as .csv."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UserError(
                f"{path.name} is beyond the limit of {MOST_BYTES / 1e9:g} GB. "
                "Save a copy with fewer rows or columns."
            )
        with path.open("rb") as file:
            start = file.read(4)
            is_matlab = start + file.read(5) in (b"MATLAB 5.", b"MATLAB 7.")
        # The oldest format has no signature, but unlike text it starts with a small number.
        if is_matlab or (path.suffix.lower() == ".mat" and 0 in start):
            # Imported late, because SciPy takes longer than reading most files.
            from evotab.reading.matlab import read_matlab

            return read_matlab(path, reading, wanted)
        if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            return read_workbook(path, reading.sheet)
        if reading.sheet:
            raise UserError(f'{path.name} is not a workbook, so it has no sheet "{reading.sheet}".')
        is_parquet = start == b"PAR1" and path.suffix.lower() not in (".csv", ".tsv", ".txt")
        return read_parquet(path) if is_parquet else read_delimited(path, reading)
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("*.*")]
        hint = suggestion(path.name, beside)
        raise UserError(f"There is no file {path}. {hint if '?' in hint else ''}".strip()) from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
