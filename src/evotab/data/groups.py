"""Which rows are not independent of each other, and so stay on one side of every split."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from evotab.data.identifiers import (
    CONSTANT_WITHIN,
    Identifier,
    recurring_identifiers,
    variance_within,
)
from evotab.data.replicates import connected, replicate_sets, without_counters
from evotab.data.specimens import counted_settings, measured_specimens
from evotab.errors import UserError

# With fewer units, holding some out would test only on settings far from all that were seen.
FEWEST_UNITS = 5
MOST_RUNS, MOST_FACTORS, MOST_LEVELS = 100, 20, 7
"""Of a designed experiment. The levels are those of its typical factor."""
TOGETHER = "Each group stays on one side of every split."


@dataclass(frozen=True, eq=False)
class Groups:
    units: np.ndarray
    """(rows,) numbers from 0, equal for rows that stay together."""
    replicates: np.ndarray
    """(rows,) numbers from 0, equal for the rows of a unit that are replicates."""
    designed: bool = False
    """Whether the table is a designed experiment, so that one unit is left out at a time."""

    @classmethod
    def none(cls, rows: int) -> Self:
        return cls(np.arange(rows), np.arange(rows))

    def span_settings(self, rows: np.ndarray) -> bool:
        """Whether, among those rows, there are units whose rows are not all replicates."""
        return 1 < len(np.unique(self.units[rows])) < len(np.unique(self.replicates[rows]))

    def followed_by(self, other: Self) -> Self:
        """Of two tables, one below the other."""
        return type(self)(
            np.append(self.units, other.units + self.units.max() + 1),
            np.append(self.replicates, other.replicates + self.replicates.max() + 1),
            self.designed,
        )


def find_groups(
    inputs: pd.DataFrame,
    y: np.ndarray | None = None,
    given: np.ndarray | None = None,
    identifiers: Mapping[str, Identifier] | None = None,
) -> tuple[Groups, list[str]]:
    """The groups, and what to tell the user.

    y: (rows,) class numbers, or (rows, targets). given: (rows,) the user's own groups, from 0.
    """
    labels, amounts = (y, None) if y is not None and y.ndim == 1 else (None, y)
    rows, notes = np.arange(len(inputs)), []
    units = rows if given is None else given
    for name, identifier in (identifiers or {}).items():
        if (joined := _joined(units, identifier.specimens, labels)) is not None:
            units = joined
            notes.append(_identifier_note(name, identifier, name in inputs))
    inputs, specimens = without_counters(inputs), units
    sets, named = replicate_sets(inputs), units.max() < rows[-1]
    designed = labels is None and not named and _is_designed(inputs, sets)
    if not named and (found := _unnamed_specimens(inputs, amounts, designed)):
        hidden, sign = found
        joined = _joined(sets, hidden, labels)
        if joined is not None and joined.max() < sets.max():
            if _are_constant_within(inputs, joined):
                sets = joined
            else:
                note = f"{sign}: {len(rows):,} rows in {joined.max() + 1:,} groups. {TOGETHER}"
                return Groups(joined, sets, designed), [note]
    sizes = np.bincount(sets)
    if designed and np.median(sizes) == 1:
        if sizes.max() > 1:
            notes.append("This is a designed experiment, whose repeated runs are independent.")
        return Groups(rows, rows, designed), notes
    if named and _are_constant_within(inputs, specimens):
        sets = connected(sets, specimens)
    repeated = len(rows) - len(sizes)
    if repeated and (joined := _joined(units, sets, labels)) is not None:
        units = joined
        notes.append(
            f"Replicates, with equal or nearly equal inputs: {sizes[sizes > 1].sum():,} rows in "
            f"{np.sum(sizes > 1):,} groups. {TOGETHER}"
        )
    elif repeated:
        designed = False
        why = (
            "Different groups were measured at the same inputs."
            if named
            else "Inputs recur so widely that equal rows cannot stay on one side of a split."
        )
        notes.append(f"{why} The test scores hold for inputs that training has seen.")
    # Two specimens at one setting are two observations.
    replicates = pd.factorize(sets * len(rows) + (specimens if named else units))[0]
    return Groups(units, replicates, designed), notes


def groups_for_fit(
    inputs: pd.DataFrame, y: np.ndarray | None, groups: Any
) -> tuple[Groups, list[str]]:
    """The same for an estimator. groups: what its `fit` was given."""
    if groups is None:
        return find_groups(inputs, y, None, recurring_identifiers(inputs))
    groups = np.asarray(groups, dtype=object)
    if groups.shape not in ((len(inputs),), (len(inputs), 1)):
        raise UserError(f"`groups` needs one label for each of the {len(inputs):,} rows of X.")
    given = pd.factorize(groups.ravel())[0]
    if given.min() < 0:
        raise UserError(f"`groups` is blank at position {given.argmin()}. Give every row a group.")
    return find_groups(inputs, y, given)


def _identifier_note(name: str, identifier: Identifier, is_input: bool) -> str:
    specimens = identifier.specimens
    note = (
        f'"{name}" {"names" if identifier.certain else "may name"} {specimens.max() + 1:,} '
        f"specimens or groups in {len(specimens):,} rows. {TOGETHER}"
    )
    if is_input:
        note += (
            " It is also an input. If it is only a label, leave it out. If it is only a factor, "
            "`equal_rows_together: false` ends the grouping."
        )
    return note


def _unnamed_specimens(
    inputs: pd.DataFrame, y: np.ndarray | None, designed: bool
) -> tuple[np.ndarray, str] | None:
    """(rows,) each row's specimen, and what shows it."""
    if counted := counted_settings(inputs, y):
        name, settings = counted
        only_centre = designed and np.median(np.bincount(settings)) == 1
        return None if only_centre else (settings, f'"{name}" seems to count repeats of a setting')
    if designed or (specimens := measured_specimens(inputs)) is None:
        return None
    return specimens, "Rows agree in some inputs far beyond chance, as those of one specimen do"


def _is_designed(inputs: pd.DataFrame, sets: np.ndarray) -> bool:
    """A small table whose factors have few levels, or in which just the centre is repeated."""
    if len(inputs) > MOST_RUNS or inputs.shape[1] > MOST_FACTORS:
        return False
    sizes, counts, numbers = np.bincount(sets), inputs.nunique(), inputs.select_dtypes("number")
    # In a tiny table any input has few values. A factor's levels recur among the settings.
    if counts.median() <= MOST_LEVELS and counts.max() <= 0.6 * len(sizes):
        return True
    if np.sum(sizes > 1) != 1 or sizes.max() < 3 or numbers.empty:
        return False
    offsets = ((numbers - numbers.mean()) / numbers.std()).pow(2).sum(axis=1)
    return bool(sizes[sets[offsets.argmin()]] > 1)


def _are_constant_within(inputs: pd.DataFrame, specimens: np.ndarray) -> bool:
    coded = inputs.apply(lambda x: x if x.dtype.kind == "f" else pd.factorize(x)[0].astype(float))
    return not (variance_within(coded, specimens) >= CONSTANT_WITHIN).any()


def _joined(units: np.ndarray, sets: np.ndarray, labels: np.ndarray | None) -> np.ndarray | None:
    """Units that keep the sets together too, or None if those could not be split soundly."""
    joined = connected(units, sets)
    sizes = np.bincount(joined)
    # A class that is one unit could not be both learnt and tested.
    fewest = max(FEWEST_UNITS, 0 if labels is None else 2 * len(np.unique(labels)))
    # Two crossed groupings, such as subjects and settings, can connect most rows into one unit.
    chained = sizes.max() > max(len(units) / 2, np.bincount(units).max(), np.bincount(sets).max())
    return None if chained or len(sizes) < min(fewest, units.max() + 1) else joined
