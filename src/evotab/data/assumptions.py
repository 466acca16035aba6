"""The groups and bounds of a study's table: as the user set them, or as the table shows them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from evotab.data.bounds import bounds_fault, in_words
from evotab.data.dataset import Dataset
from evotab.data.groups import Groups, find_groups
from evotab.data.identifiers import Identifier, recurring_identifiers
from evotab.data.settings import Splitting, TableSettings
from evotab.errors import UserError
from evotab.reading.cells import Cells


def identifiers_in(
    cells: Cells, kept: np.ndarray, splitting: Splitting, targets: list[str]
) -> dict[str, Identifier]:
    """The recurring identifiers, whether or not the user includes or ignores them as inputs."""
    keys = [name for name in (splitting.group, splitting.time) if isinstance(name, str)]
    used = {*targets, *map(cells.find, keys)}
    columns = [cells.column(name) for name in cells.names if name not in used]
    values = {one.name: one.values for one in columns if one.kind != "date"}
    return recurring_identifiers(pd.DataFrame(values)[kept]) if values else {}


def with_groups(
    dataset: Dataset,
    rows: int,
    splitting: Splitting,
    key: np.ndarray | None,
    identifiers: Mapping[str, Identifier],
) -> tuple[Dataset, list[str]]:
    """The first `rows` are the table's own. A test table's rows do not affect their groups."""
    given = key[:rows] if splitting.group and key is not None else None
    y = None if dataset.targets.empty else dataset.y[:rows]
    if splitting.equal_rows_together:
        groups, notes = find_groups(dataset.inputs[:rows], y, given, identifiers)
    else:
        groups, notes = Groups(np.arange(rows) if given is None else given, np.arange(rows)), []
    if rows < len(dataset):
        groups = groups.followed_by(find_groups(dataset.inputs[rows:])[0])
    return replace(dataset, groups=groups), [] if dataset.targets.empty else notes


def with_bounds(dataset: Dataset, cells: Cells, table: TableSettings) -> tuple[Dataset, list[str]]:
    numeric = [] if dataset.classes else list(dataset.targets)
    given = {cells.find(name): bounds for name, bounds in table.bounds.items()}
    for name, bounds in given.items():
        if name not in numeric:
            raise UserError(f'"{name}" is not a numeric target, so it takes no `bounds`.')
        if fault := bounds_fault(bounds, dataset.targets[name].to_numpy(float)):
            raise UserError(f'The bounds of "{name}": {fault}')
    units = {name: cells.units.get(name) or cells.column(name).unit for name in numeric}
    dataset, notes = replace(dataset, given_bounds=given, target_units=units), []
    for name, bounds in zip(numeric, dataset.bounds, strict=True):
        if bounds != (None, None):
            why = (
                "as asked."
                if name in given
                else "because its values come close to a natural limit and never pass it. "
                "`bounds` (--bounds) sets other bounds, or none."
            )
            notes.append(f'Predictions of "{name}" are kept {in_words(bounds)}, {why}')
    return dataset, notes
