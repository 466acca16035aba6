"""Parquet files, and other tables whose columns have types, as grids."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import types

from evotab.errors import UserError
from evotab.reading.grid import Grid
from evotab.reading.limits import check_size

PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read_parquet(path: Path) -> Grid:
    # Until pandas has converted a column of periods or intervals, Arrow sees only their numbers.
    pa.array(pd.period_range("2000", periods=1))
    try:
        with path.open("rb") as handle, pq.ParquetFile(handle) as file:
            check_size(path.name, file.metadata.num_rows, len(file.schema_arrow))
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"{path.name} cannot be read as Parquet ({error}). Save it again."
        ) from None
    # pandas stores an unnamed index under such a name.
    table = table.select(
        [i for i, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    )
    durations = [field.name for field in table.schema if types.is_duration(field.type)]
    notes = [f'The durations in "{name}" were read as seconds.' for name in durations]
    return replace(typed_grid(path.name, table), notes=notes)


def typed_grid(source: str, table: pa.Table) -> Grid:
    columns = []
    for field, cells in zip(table.schema, table, strict=True):
        try:
            columns.append(_plain(cells.combine_chunks()))
        except (pa.ArrowException, ValueError, OverflowError):
            raise UserError(
                f'{source}, column "{field.name}" holds values of the type {field.type} that '
                "cannot be read. Save it as numbers or text, or leave it out of the file."
            ) from None
    numeric = np.array([_is_number(cells.type) for cells in columns], dtype=bool)
    return Grid(
        source,
        list(map(_as_text_or_numbers, columns)),
        stored=pd.DataFrame(dict(enumerate(map(pd.arrays.ArrowExtensionArray, columns)))),
        is_number=np.broadcast_to(numeric[:, None], (len(numeric), len(table))),
        names=table.column_names,
    )


def _is_number(kind: pa.DataType) -> bool:
    return types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)


def _plain(cells: pa.Array) -> pa.Array:
    """Convert to a type that a spreadsheet has: numbers, dates, true and false, or text."""
    kind = cells.type
    if types.is_dictionary(kind):
        return _plain(cells.dictionary).take(cells.indices)
    if types.is_duration(kind):
        return pa.array(
            cells.cast(pa.int64()).to_numpy(False) / PER_SECOND[kind.unit], from_pandas=True
        )
    if types.is_float16(kind) or types.is_float32(kind):
        # Through text, so that a shorter float's 0.1 does not become 0.10000000149.
        return cells.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    if types.is_timestamp(kind) or types.is_date(kind):
        # Raises for a year that no calendar of Python or Excel has.
        pc.min_max(cells).as_py()
        return cells
    if _is_number(kind) or types.is_boolean(kind):
        return cells
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return cells.cast(pa.string())
    if getattr(kind, "extension_name", "").startswith("pandas."):
        values = cells.to_pandas().astype(object)
        return pa.array([None if pd.isna(value) else str(value) for value in values], pa.string())
    return pa.array(list(map(_spelled, cells.to_pylist())), pa.string())


def _spelled(value: object) -> str | None:
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        # Older programs store text as bytes. The 0x keeps other bytes from being read as a number.
        return text if text.isprintable() and "\ufffd" not in text else f"0x{value.hex()}"
    return None if value is None else str(value)


def _as_text_or_numbers(cells: pa.Array) -> pa.Array:
    if types.is_float64(cells.type) or types.is_integer(cells.type):
        return cells
    if types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    return cells.cast(pa.string())
