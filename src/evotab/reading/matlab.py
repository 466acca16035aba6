"""MATLAB's .mat files as grids."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import io, sparse

from evotab.errors import UserError
from evotab.names import Names, folded, listed, quoted
from evotab.reading.grid import Grid
from evotab.reading.limits import FEWEST_ROWS, check_size
from evotab.reading.parquet import typed_grid
from evotab.reading.settings import Reading
from evotab.reading.sideways import variables_are_rows
from evotab.reading.workbooks import grid_of

# Two-dimensional arrays by name. A cell array becomes an object array of numbers and text.
Variables = dict[str, np.ndarray]

_PART = re.compile(r"_?(train|test)(?:ing)?_?", re.IGNORECASE)
_CHOOSE = "Name the variables to read as `sheet` (--sheet), with commas between them."
_AS_CSV = "In MATLAB, save it as .csv or .xlsx with writetable or writematrix."


def read_matlab(path: Path, reading: Reading, wanted: Sequence[str]) -> Grid:
    """wanted: names that the columns should have."""
    variables, others = _chosen(_load(path), reading.sheet, path)
    first, *more = variables.values()
    if not more and first.dtype == object and min(first.shape) > 1:
        grid = grid_of(path.name, first.T.tolist())
    else:
        grid = typed_grid(path.name, _side_by_side(variables, reading.sideways, wanted, path))
    note = f"Read from {path.name}: {_described(variables)}"
    note += f", as the columns {quoted(grid.names)}." if grid.names else "."
    note += f" Not read: {quoted(others)}." if others else ""
    return replace(grid, notes=[note])


def _load(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            loaded = io.loadmat(file)
    except NotImplementedError:
        raise UserError(
            f"{path.name} is in MATLAB's format 7.3. Save it again with save(..., '-v7')."
        ) from None
    # SciPy raises whatever its parser meets in a damaged file.
    except Exception as error:
        raise UserError(
            f"{path.name} cannot be read as a MATLAB file ({error}). {_AS_CSV}"
        ) from None
    return dict(
        field
        for name, value in loaded.items()
        if not name.startswith("__")
        for field in _fields(name, value)
    )


def _fields(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """A struct's fields are variables, as in runs.Heat. An array of structs is a table."""
    if type(value) is not np.ndarray or not value.dtype.names:
        yield name, value
        return
    for field in value.dtype.names:
        inner = value[field].item() if value.size == 1 else value[field]
        yield from _fields(f"{name}.{field}", inner)


def _chosen(loaded: dict[str, Any], typed: str | None, path: Path) -> tuple[Variables, list[str]]:
    """The variables that were asked for, or else all that hold several values; and the others."""
    if typed:
        known = Names([*loaded, *(name.partition(".")[0] for name in loaded)])
        asked = [known.find(name, path.name, "variable") for name in typed.split(",")]
        names = [name for one in asked for name in loaded if f"{name}.".startswith(f"{one}.")]
    else:
        names = [
            name
            for name, value in loaded.items()
            if np.prod(np.shape(value)) > 1 or isinstance(value, io.matlab.MatlabOpaque)
        ]
    if not names:
        raise UserError(f"{path.name} holds no matrix.")
    variables = {name: _matrix(name, loaded[name], path) for name in names}
    return variables, [name for name in loaded if name not in variables]


def _matrix(name: str, value: Any, path: Path) -> np.ndarray:
    if isinstance(value, io.matlab.MatlabOpaque):
        raise UserError(
            f"{path.name} holds a table or another object that only MATLAB can read. {_AS_CSV}"
        )
    if sparse.issparse(value):
        check_size(path.name, max(value.shape), min(value.shape))
        value = value.toarray()
    value = np.asarray(value)
    if value.dtype.kind == "U":
        value = np.char.strip(value).astype(object).reshape(-1, 1)
    elif value.dtype == object and all(np.size(cell) <= 1 for cell in value.flat):
        value = np.frompyfunc(_cell, 1, 1)(value)
    plain = value.dtype.kind in "biuf" or all(isinstance(c, str | int | float) for c in value.flat)
    if value.ndim != 2 or not value.size or not plain:
        raise UserError(
            f'{path.name}: "{name}" is not a matrix of real numbers or words. {_CHOOSE}'
        )
    return value


def _cell(cell: Any) -> Any:
    """MATLAB's own readers put NaN in an empty cell."""
    value = np.asarray(cell).item() if np.size(cell) else ""
    return "" if isinstance(value, float) and np.isnan(value) else value


def _side_by_side(
    variables: Variables, sideways: bool | None, wanted: Sequence[str], path: Path
) -> pa.Table:
    headings = _headings(variables)
    variables = {name: value for name, value in variables.items() if name not in headings}
    blocks = _oriented(variables, sideways, wanted, path)
    check_size(path.name, max(map(len, blocks.values())), sum(b.shape[1] for b in blocks.values()))
    stems = _stems(list(blocks))
    # New rows hold the inputs alone, and go by the names that those had beside the targets.
    if len(blocks) == 1 and not any(folded(name).startswith(folded(stems[0])) for name in wanted):
        stems = ["x"]
    columns: list[tuple[str, pa.Array]] = []
    for stem, block in zip(stems, blocks.values(), strict=True):
        if len(blocks) > 1 and _is_one_hot(block):
            block = np.char.add("class ", (block.argmax(axis=1) + 1).astype(str))[:, None]
        names = [f"{stem}{number + 1}" for number in range(block.shape[1])]
        columns += zip(names if len(names) > 1 else [stem], map(_column, block.T), strict=True)
    names, arrays = map(list, zip(*columns, strict=True))
    fitting = [words for words in headings.values() if len(words) == len(names)]
    return pa.table(arrays, names=fitting[0] if len(fitting) == 1 else names)


def _headings(variables: Variables) -> dict[str, list[str]]:
    """Lists of words that may name the columns, since their length is not the number of rows."""
    words = {
        name: list(value.flat)
        for name, value in variables.items()
        if min(value.shape) == 1 and all(isinstance(cell, str) for cell in value.flat)
    }
    lengths = {max(value.shape) for name, value in variables.items() if name not in words}
    return {name: cells for name, cells in words.items() if lengths and len(cells) not in lengths}


def _oriented(
    variables: Variables, sideways: bool | None, wanted: Sequence[str], path: Path
) -> Variables:
    """The observations are along the dimension whose size all the variables have in common."""
    shapes = [value.shape for value in variables.values()]
    if len(shapes) == 1:
        ((name, value),) = variables.items()
        if sideways is None:
            sideways = _is_sideways(value, len(wanted), f'{path.name}: "{name}"')
        return {name: value.T if sideways else value}
    shared = [max(shape) for shape in shapes if all(max(shape) in other for other in shapes)]
    parts = {folded(found[1]) for name in variables if (found := _PART.search(name))}
    if not shared or len(parts) > 1:
        raise UserError(
            f"{path.name} holds {_described(variables)}, which are not one table. {_CHOOSE}"
        )
    # A square matrix has the same orientation as the others.
    across = any(shape[0] != shared[0] for shape in shapes) if sideways is None else sideways
    return {
        name: value.T
        if value.shape[1] == shared[0] and (across or len(value) != shared[0])
        else value
        for name, value in variables.items()
    }


def _is_sideways(value: np.ndarray, wanted: int, source: str) -> bool:
    """wanted: how many columns are looked for, as in a few new rows."""
    rows, columns = value.shape
    if columns == wanted != rows or rows > columns:
        return rows == wanted < FEWEST_ROWS
    return rows == 1 or variables_are_rows(value.astype(float), source)


def _stems(names: list[str]) -> list[str]:
    """P_train and P_test give the same columns, so that one can be tested on the other."""
    stems = [_PART.sub("", name.rpartition(".")[2]) or "x" for name in names]
    return stems if len(set(stems)) == len(stems) else names


def _is_one_hot(block: np.ndarray) -> bool:
    """MATLAB's neural network toolbox stores classes one-hot encoded."""
    if block.dtype == object or block.shape[1] == 1:
        return False
    return bool(np.isin(block, (0, 1)).all() and (block.sum(axis=1) == 1).all())


def _column(values: np.ndarray) -> pa.Array:
    if values.dtype != object:
        return pa.array(values.astype(values.dtype.newbyteorder("=")), from_pandas=True)
    cells = pd.Series(values).replace("", None)
    return pa.array(cells.astype("str") if any(isinstance(c, str) for c in cells) else cells)


def _described(variables: Variables) -> str:
    return listed(f'"{name}" ({len(v)} × {v.shape[1]})' for name, v in variables.items())
