"""Writing a command's table without ever replacing a file that someone else made or edited."""

import contextlib
from itertools import count
from pathlib import Path

import pandas as pd

from evotab.errors import UserError
from evotab.files import checksum
from evotab.writing import checked_ending, write_table

# The checksums of the tables that we wrote in a folder, one a line.
LEDGER = ".evotab-written"


def settle_out(out: Path | None, default: Path, source: Path | None = None) -> Path:
    """Where to write: `out`, or else `default` with a number if that name is taken."""

    def is_source(path: Path) -> bool:
        return source is not None and source.exists() and path.exists() and path.samefile(source)

    if out is None:
        names = (default.with_stem(f"{default.stem}-{n}") if n > 1 else default for n in count(1))
        return next(path for path in names if _replaceable(path) and not is_source(path))
    if out.is_dir():
        raise UserError(f"--out {out} is a folder. Name a file, such as {out / default.name}.")
    checked_ending(out)
    if is_source(out):
        raise UserError(f"--out {out} is the file that is being read. Name another.")
    if not _replaceable(out):
        raise UserError(
            f"{out} exists, and evotab did not write it or it was edited since. "
            "Give --out another name, or delete the file."
        )
    return out


def write_out(table: pd.DataFrame, path: Path) -> None:
    write_table(table, path)
    # If the ledger cannot be written, the only effect is that we never overwrite this file.
    with contextlib.suppress(OSError):
        if not _replaceable(path):
            with path.with_name(LEDGER).open("a", encoding="ascii") as ledger:
                ledger.write(f"{checksum(path)}\n")


def _replaceable(path: Path) -> bool:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return True
    ledger = path.with_name(LEDGER)
    return path.is_file() and ledger.is_file() and checksum(path).encode() in ledger.read_bytes()
