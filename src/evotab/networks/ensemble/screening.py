"""Selecting a few inputs of a wide table for a small network."""

import numpy as np

from evotab.networks.records import Rows

MOST_ROWS = 5000
ROWS_AN_INPUT = 20
"""One input is kept for this many rows, even if it shows no effect on its own."""


def screen(rows: Rows, most: int) -> np.ndarray:
    """At most that many columns, by forward selection on straight and V-shaped effects."""
    rows = rows[:MOST_ROWS]
    count, columns = rows.inputs.shape
    if columns <= most:
        return np.arange(columns)
    roots = np.sqrt(rows.normalised_weights)[:, None].astype(np.float32)

    def centred(values: np.ndarray) -> np.ndarray:
        return roots * (values - (roots**2).T @ values)

    effects = centred(np.hstack([rows.inputs, np.abs(rows.inputs)]))
    residuals = centred(rows.targets)
    floor = 1e-4 * np.square(effects).sum(axis=0) + 1e-12
    chosen: set[int] = set()
    while len(chosen) < most:
        lengths = np.einsum("re,re->e", effects, effects) + floor
        gains = np.square(residuals.T @ effects).sum(axis=0) / lengths
        best = int(gains.argmax())
        # The best of many useless effects gains about this much by chance.
        chance = 2 * np.log(len(gains)) / count * np.square(residuals).sum()
        needed = max(min(count // ROWS_AN_INPUT, most), 1)
        if gains[best] <= (chance if len(chosen) >= needed else 1e-9):
            break
        chosen.add(best % columns)
        unit = effects[:, [best]] / np.linalg.norm(effects[:, best])
        residuals -= unit @ (unit.T @ residuals)
        effects -= unit * (unit.T @ effects)
    return np.array(sorted(chosen or {0}))
