"""Finding the amounts that another input switches off or on, as a catalyst does its dose."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln

from evotab.experiments.optimize.ties.evidence import SIGNIFICANCE_LEVEL
from evotab.names import folded

NOTHING = {"none", "no", "nil", "without", "control", "blank", "无", "空白"}
"""A category of such a name needs no test, if its rows are exactly those where the amount is 0."""


@dataclass(frozen=True)
class Switch:
    """An amount that is 0 wherever `cause` is off, or only there, or both."""

    amount: str
    cause: str
    off: tuple[str | None, ...]
    """The categories that mean off. None is a blank among text, and 0 among numbers."""
    always: bool
    only: bool
    least: float
    """The table's least amount above 0."""


def find_switches(inputs: pd.DataFrame) -> list[Switch]:
    inputs = inputs.drop_duplicates()
    numbers = inputs.select_dtypes("number")
    # In coded levels, 0 is the centre, and does not mean "none".
    amounts = numbers.loc[:, (numbers.min() == 0) & (numbers.max() > 0)]
    if not amounts.shape[1]:
        return []
    labels, states, known = zip(*_states(inputs, amounts), strict=True)
    inside, outside = np.float32(states), np.float32(known) - np.float32(states)
    zero, some = (amounts == 0).to_numpy(np.float32), (amounts > 0).to_numpy(np.float32)
    # Each is (states, amounts): the contingency table of a state against an amount's being 0.
    both, only_state, only_zero, neither = (
        (state @ amount).astype(float) for state in (inside, outside) for amount in (zero, some)
    )
    own = np.array([cause for cause, _ in labels])[:, None] == np.array(amounts.columns)
    margins = (both + only_state, only_zero + neither, both + only_zero, only_state + neither)
    cells = (both, only_state, only_zero, neither, margins[0] + margins[1])
    # Fisher's exact test, which has one term where a cell is empty.
    p_value = np.exp(sum(gammaln(m + 1) for m in margins) - sum(gammaln(c + 1) for c in cells))
    named = np.array([folded(state or "") in NOTHING for _, state in labels])[:, None]
    plain = named & (only_state == 0) & (only_zero == 0)
    significant = plain | (p_value * np.sum(~own) < SIGNIFICANCE_LEVEL)
    significant &= ~own & (both > 0) & (neither > 0) & ((only_state == 0) | (only_zero == 0))
    found = defaultdict(list)
    for state, place in np.argwhere(significant):
        found[labels[state][0], place].append(state)
    return [
        Switch(
            amount=amounts.columns[place],
            cause=cause,
            off=tuple(labels[state][1] for state in off),
            always=not only_state[off, place].any(),
            only=both[off, place].sum() == margins[2][off[0], place],
            least=amounts.iloc[:, place].replace(0, np.nan).min(),
        )
        for (cause, place), off in found.items()
    ]


def _states(
    inputs: pd.DataFrame, amounts: pd.DataFrame
) -> Iterator[tuple[tuple[str, str | None], np.ndarray, np.ndarray]]:
    """Each cause and state, which rows are in it, and for which that is known."""
    for name, column in inputs.select_dtypes(exclude="number").items():
        for label in column.unique():
            rows = column.isna() if pd.isna(label) else column == label
            yield (name, None if pd.isna(label) else label), rows.to_numpy(), np.ones(len(rows))
    for name, column in amounts.items():
        yield (name, None), (column == 0).to_numpy(), column.notna().to_numpy()
