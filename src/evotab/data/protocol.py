"""From a study's `splits` settings to the splits themselves."""

from dataclasses import dataclass

import numpy as np

from evotab.data.dataset import Dataset
from evotab.data.replicates import replicate_sets
from evotab.data.settings import Splitting
from evotab.data.splits import Split, Splitter
from evotab.errors import UserError

FOLDS, HOLDOUT, REPEATS = 5, 0.2, 3
# One holdout is precise enough above this many rows, and repeats are cheap up to this many cells.
MOST_ROWS_FOR_FOLDS, MOST_CELLS_FOR_REPEATS = 20_000, 5_000


@dataclass(frozen=True)
class Protocol:
    splits: list[Split]
    """Those that are tested on, and then one that trains on every row."""
    description: str
    notes: list[str]


def make_protocol(
    dataset: Dataset,
    settings: Splitting,
    rng: np.random.Generator,
    key: np.ndarray | None = None,
    test_rows: int = 0,
) -> Protocol:
    """key: (rows,) each row's rank in time. The last `test_rows` are a test table."""
    rows = np.arange(len(dataset))
    splitter, notes = Splitter.of(dataset), []
    if settings.time:
        splitter = Splitter(rows if key is None else key, in_order=True)
    if test_rows:
        tests = [[rows[-test_rows:]]]
        description = f"a separate test table of {test_rows:,} rows"
    else:
        tests, description = _test_rows(dataset, settings, splitter, rng)
    if (test_rows or settings.time) and (repeats := settings.repeats or 1) > 1:
        tests *= repeats
        description += f", fitted {repeats} times with new seeds"
    splits: list[Split] = []
    for repeat, of_repeat in enumerate(tests):
        for test in of_repeat:
            train = np.setdiff1d(rows, test, assume_unique=True)
            if splitter.in_order and not test_rows:
                train = train[splitter.units[train] < splitter.units[test].min()]
            validation = splitter.hold_out(train, settings.validation, rng)
            splits.append(Split(train, test, validation, len(splits), repeat))
    if test_rows or settings.time:
        sets = replicate_sets(dataset.inputs)
        seen = sum(np.isin(sets[split.test], sets[split.train]).sum() for split in splits)
        if seen:
            notes.append(f"Test rows with the same inputs, or nearly, as a training row: {seen:,}.")
    whole = Split(rows, rows[:0], splitter.hold_out(rows, settings.validation, rng), len(splits))
    return Protocol([*splits, whole], description, notes)


def _test_rows(
    dataset: Dataset, settings: Splitting, splitter: Splitter, rng: np.random.Generator
) -> tuple[list[list[np.ndarray]], str]:
    """The test rows of each split of each repeat, and the rule in words."""
    rows = np.arange(len(dataset))
    units = splitter.units.max() + 1
    column = settings.group or settings.time
    if units < (fewest := 4 if settings.time else 3):
        raise UserError(
            f'Splitting by "{column}" needs at least {fewest} different values in that column, '
            f"and it has {units}. Choose another column, or give a `test_file` (--test)."
        )
    size = settings.holdout
    if not size and not settings.folds and len(rows) > MOST_ROWS_FOR_FOLDS:
        size = HOLDOUT
    if settings.time:
        order = "in row order" if settings.time is True else f'in the order of "{column}"'
        if size:
            return [[splitter.hold_out(rows, size, rng)]], f"the last {size:.0%} of rows, {order}"
        blocks = splitter.later_blocks(rows, settings.folds or FOLDS)
        rule = f"{len(blocks)} blocks of the later rows, {order}, each trained on all before it"
        return [blocks], rule
    if dataset.groups and dataset.groups.designed and not (size or settings.folds):
        unit = "run" if units == len(rows) else "setting"
        return [splitter.each_unit(rows)], f"leaving out one {unit} of the design at a time"
    repeats = settings.repeats or (REPEATS if dataset.inputs.size <= MOST_CELLS_FOR_REPEATS else 1)
    if size:
        tests = [[splitter.hold_out(rows, size, rng)] for _ in range(repeats)]
        rule = f"a random holdout of {size:.0%}"
    else:
        folds = min(settings.folds or FOLDS, units)
        tests = [splitter.folds(rows, folds, rng) for _ in range(repeats)]
        rule = f"{folds}-fold cross-validation"
    rule += ", stratified by class" if dataset.classes else ""
    if units < len(rows):
        rule += f', grouped by "{column}"' if column else f", over {units:,} groups of rows"
    return tests, rule + (f", repeated {repeats} times" if repeats > 1 else "")
