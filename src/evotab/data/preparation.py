"""From a study's table settings to its dataset, with notes on what was decided."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evotab.data import data_warnings, roles
from evotab.data.assumptions import identifiers_in, with_bounds, with_groups
from evotab.data.column_facts import ColumnFacts
from evotab.data.dataset import Dataset, is_skewed
from evotab.data.encoding import POOLED, OneHot, as_categories
from evotab.data.generated import default_targets, generated_cells
from evotab.data.old_predictions import is_old_prediction
from evotab.data.settings import Splitting, TableSettings
from evotab.data.targets import resolve_targets, settle_task
from evotab.errors import UserError
from evotab.names import listed, quoted, rows_named
from evotab.reading.cells import Cells, read_cells
from evotab.reading.columns import Column, frame_of
from evotab.reading.labels import in_natural_order
from evotab.reading.limits import FEWEST_ROWS, MOST_CLASSES, MOST_LABELS

PUT_BACK = "`include` (--include) puts a column back."


@dataclass(frozen=True, eq=False)
class Prepared:
    dataset: Dataset
    sheet: str | None
    decimal: str | None
    """The file's decimal mark, if it shows one."""
    columns: list[ColumnFacts]
    key: np.ndarray | None
    """(rows,) each row's group, or its rank in time."""
    test_rows: int
    """How many of the last rows come from a separate test table."""
    notes: list[str]
    data_warnings: list[str]


def prepare(table: TableSettings, splitting: Splitting) -> Prepared:
    if table.generate:
        table = table.model_copy(
            update={"targets": table.targets or default_targets(table.generate)}
        )
    cells = (
        read_cells(table.file, table, targets=table.targets)
        if table.file
        else generated_cells(table)
    )
    targets, notes = _targets(cells, table)
    kept, warnings = _rows_with_targets(cells, targets)
    if kept.sum() < FEWEST_ROWS:
        raise UserError(
            f"{cells.source} has too few rows{' with a target' if targets else ''}: {kept.sum()}. "
            f"Scores on fewer than {FEWEST_ROWS} would mean nothing."
        )
    columns = {name: targets.get(name) or cells.column(name) for name in cells.names}
    identifiers = identifiers_in(cells, kept, splitting, list(targets))
    labels = [name for name, one in identifiers.items() if one.certain]
    facts = _assign_roles(cells, columns, targets, kept, table, splitting, labels)
    inputs = {fact.name: columns[fact.name] for fact in facts if fact.role == "input"}
    frame = frame_of(inputs | targets)
    frame, rows = frame if kept.all() else frame[kept], cells.rows[kept]
    _check_columns(cells, frame, inputs, targets)
    dataset = _dataset(frame, rows, targets, table)
    if table.file:
        used = (inputs | targets).values()
        notes = [
            *cells.notes,
            *notes,
            *(c.note for c in used if c.note),
            *_input_notes(dataset, facts),
        ]
        warnings = [
            *data_warnings.likely_leaks(dataset),
            *warnings,
            *data_warnings.extreme_rows(dataset),
        ]
    else:
        notes = []
    key = _key(cells, kept, splitting)
    if splitting.separate_test:
        test, test_numbers, set_aside = _test_table(cells, frame, inputs, targets, table, splitting)
        warnings += set_aside
        both = _dataset(pd.concat([frame, test]), np.append(rows, test_numbers), targets, table)
        # The test table's classes must not affect how methods are fitted.
        dataset = replace(both, balanced=dataset.balanced)
        key = None if key is None else np.append(key, key.max() + 1 + np.arange(len(test)))
    dataset, grouped = with_groups(dataset, len(rows), splitting, key, identifiers)
    if table.file and not (splitting.time or splitting.group or splitting.separate_test):
        dates = {n: columns[n].array[kept] for n in _named(facts, roles.DATES)}
        warnings += data_warnings.follows_order(dataset, dates)
    dataset, bounded = with_bounds(dataset, cells, table)
    notes += [*bounded, *grouped]
    if dataset.balanced:
        notes.append(
            "Every class weighs the same in fitting and choosing. "
            "`balanced: false` in the config ends that."
        )
    warnings += data_warnings.small_classes(dataset)
    test_rows = len(dataset) - len(rows)
    return Prepared(
        dataset, cells.grid.sheet, cells.decimal, facts, key, test_rows, notes, warnings
    )


def _targets(cells: Cells, table: TableSettings) -> tuple[dict[str, Column], list[str]]:
    if not table.targets:
        return {}, ["No target was named, so the rows are only clustered."]
    targets = resolve_targets(cells, table.targets)
    task, notes = settle_task(cells, targets, table.task)
    if task == "numbers":
        return {t.name: cells.as_numbers(t.name) for t in targets}, notes
    name = targets[0].name
    if table.task == "auto":
        # In a column of 0 and 1, a stray word is a bad cell and not a third class.
        cells.column(name).checked()
    return {name: cells.as_classes(name)}, notes


def _rows_with_targets(cells: Cells, targets: dict[str, Column]) -> tuple[np.ndarray, list[str]]:
    blank = {name: pd.isna(column.checked().array) for name, column in targets.items()}
    kept = ~np.any([np.zeros(len(cells.rows), dtype=bool), *blank.values()], axis=0)
    if kept.all():
        return kept, []
    lacking = listed(f'"{name}" ({rows.sum():,})' for name, rows in blank.items() if rows.any())
    warning = (
        f"{np.sum(~kept):,} of the {len(kept):,} rows of {cells.source} were set aside, "
        f"having no value in {lacking}: {rows_named(cells.rows[~kept])}."
    )
    if not np.all(list(blank.values()), axis=0)[~kept].all():
        warning += " In a study of its own, each target keeps every row that has it."
    return kept, [warning]


def _assign_roles(
    cells: Cells,
    columns: dict[str, Column],
    targets: dict[str, Column],
    kept: np.ndarray,
    table: TableSettings,
    splitting: Splitting,
    identifiers: list[str],
) -> list[ColumnFacts]:
    ignored, included = (set(map(cells.find, names)) for names in (table.ignore, table.include))
    if both := ignored & (included | set(targets)):
        raise UserError(f"{quoted(sorted(both))} cannot be both used and ignored.")
    keys = {"group": splitting.group, "time": splitting.time}
    key_roles = {cells.find(name): role for role, name in keys.items() if isinstance(name, str)}
    facts = []
    for name, column in columns.items():
        reason = None
        if name in targets:
            role = "target"
        elif name in included:
            role = "input"
        elif name in key_roles:
            role = key_roles[name]
        elif name in identifiers:
            role = "group" if splitting.equal_rows_together else "left out"
            reason = roles.IDENTIFIER
        else:
            reason = "as asked" if name in ignored else _reason(column, kept, targets)
            role = "left out" if reason else "input"
        blanks = int(np.sum(pd.isna(column.array)))
        unit = cells.units.get(name, "")
        facts.append(ColumnFacts(name, column.kind, role, blanks, reason or "", unit))
    if any(fact.role == "input" for fact in facts):
        return facts
    if not _named(facts, roles.COUNTS_UP):
        left_out = listed(f'"{fact.name}" ({fact.reason})' for fact in facts if fact.reason)
        fix = f" Left out: {left_out}. {PUT_BACK}" if left_out else ""
        raise UserError(f"{cells.source} has no column to use as an input.{fix}")
    # With no other input, a column such as x = 1, 2, 3 is meant as the input.
    return [
        replace(f, role="input", reason="") if f.reason == roles.COUNTS_UP else f for f in facts
    ]


def _reason(column: Column, kept: np.ndarray, targets: dict[str, Column]) -> str | None:
    """Run numbers are detected on all rows, and constant columns also on the kept rows alone."""
    if is_old_prediction(column, targets):
        return roles.PREDICTION
    reason = roles.reason_to_leave_out(column)
    if reason or column.problem or kept.all():
        return reason
    return roles.CONSTANT if roles.is_constant(column.array[kept]) else None


def _named(facts: list[ColumnFacts], reason: str) -> list[str]:
    return [fact.name for fact in facts if fact.reason == reason]


def _check_columns(
    cells: Cells, frame: pd.DataFrame, inputs: dict[str, Column], targets: dict[str, Column]
) -> None:
    for name, column in inputs.items():
        if column.kind == "text" and frame[name].nunique() > MOST_LABELS:
            raise UserError(
                f'{cells.source}: "{name}" is beyond the limit of {MOST_LABELS:,} categories. '
                "Take it out of `include` (--include)."
            )
    for name, column in targets.items():
        count, target = frame[name].nunique(), f'{cells.source}: the target "{name}"'
        if roles.is_constant(frame[name].to_numpy()):
            raise UserError(f"{target} is the same in every row, so there is nothing to predict.")
        if column.kind == "text" and count > min(MOST_CLASSES, len(frame) / 2):
            raise UserError(
                f"{target} has {count:,} classes in {len(frame):,} rows. The limit is "
                f"{MOST_CLASSES}, with two rows each on average. If it holds amounts, set "
                "`task: numbers` (--task numbers)."
            )


def _dataset(
    frame: pd.DataFrame, rows: np.ndarray, targets: dict[str, Column], table: TableSettings
) -> Dataset:
    frame = frame.reset_index(drop=True)
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].astype("str") if name in targets else as_categories(frame[name])
    dataset = Dataset(frame.drop(columns=list(targets)), frame[list(targets)], rows)
    if not any(column.kind == "text" for column in targets.values()):
        return dataset
    dataset = replace(
        dataset, classes=in_natural_order(dataset.targets.iloc[:, 0].unique().tolist())
    )
    return replace(
        dataset, balanced=is_skewed(dataset.y) if table.balanced is None else table.balanced
    )


def _input_notes(dataset: Dataset, facts: list[ColumnFacts]) -> list[str]:
    by_reason = defaultdict(list)
    for fact in facts:
        by_reason[fact.reason].append(fact.name)
    by_reason.pop("", None)
    notes = [
        f"Left out: {quoted(names)} ({reason})."
        + ("" if reason in ("as asked", roles.EMPTY) else f" {PUT_BACK}")
        for reason, names in by_reason.items()
    ]
    numeric = dataset.inputs.select_dtypes("number").items()
    if counters := [str(name) for name, x in numeric if roles.counts_rows(x.to_numpy())]:
        notes.append(
            f"Used as inputs, though they count the rows from 1: {quoted(counters)}. "
            "Leave a run number out with `ignore` (--ignore)."
        )
    blanks = dataset.inputs.isna().sum()
    if blanks.any():
        counts = listed(f'"{name}" ({count:,})' for name, count in blanks[blanks > 0].items())
        notes.append(f"Blanks are filled in from each split's training rows: {counts}.")
    for name, column in dataset.inputs.select_dtypes("category").items():
        if pooled := OneHot.fit(column).pooled:
            notes.append(f'Rare categories of "{name}" are pooled as {POOLED}: {quoted(pooled)}.')
    return notes


def _key(cells: Cells, kept: np.ndarray, splitting: Splitting) -> np.ndarray | None:
    typed = splitting.group or splitting.time
    if not isinstance(typed, str):
        return None
    name = cells.find(typed)
    read = cells.as_labels if splitting.group else cells.as_numbers
    values = read(name).checked().values[kept]
    if values.isna().any():
        blank = rows_named(cells.rows[kept][values.isna()])
        raise UserError(
            f'{cells.source}, column "{name}" is blank in {blank}. '
            "The splits go by that column, so fill it in."
        )
    return pd.factorize(values, sort=True)[0]


def _test_table(
    training: Cells,
    trained_on: pd.DataFrame,
    inputs: dict[str, Column],
    targets: dict[str, Column],
    table: TableSettings,
    splitting: Splitting,
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """Its columns are read as the kinds that they have in the training table."""
    path = splitting.test_file or table.file
    if path is None:
        raise UserError("`test_sheet` needs a workbook: give `test_file`.")
    own = {"sheet": splitting.test_sheet, "encoding": None, "separator": None, "sideways": None}
    reading = table.model_copy(update={**own, "text": (), "numbers": ()})
    cells = read_cells(path, reading, list(inputs | targets), training.decimal)
    columns = {
        name: cells.as_labels(name, column.values.cat.categories.tolist())
        if column.kind == "text"
        else cells.as_numbers(name)
        for name, column in (inputs | targets).items()
    }
    kept, warnings = _rows_with_targets(cells, {name: columns[name] for name in targets})
    if not kept.any():
        raise UserError(f"{cells.source} has no row with a target, so it cannot be tested on.")
    test = frame_of(columns)[kept]
    if copies := data_warnings.copied_rows(trained_on, test):
        raise UserError(
            f"{cells.source} cannot be tested on: {copies:,} of its {len(test):,} rows are "
            "training rows. Give other rows, or name their sheet as `test_sheet` (--test-sheet)."
        )
    if cells.grid.notes and cells.grid.sheet and not splitting.test_sheet:
        warnings.append(
            f"The test rows are from {cells.source}. `test_sheet` (--test-sheet) picks another."
        )
    return test, cells.rows[kept], warnings
