"""Drawing what a table did not record: blanks, and what rounding removed.

Left as they are, blanks and ties line up as peaks of density, which pass for clusters.
"""

import numpy as np
from numpy.random import Generator

from evotab.clustering.space import Space

# A blank is taken from one of the most similar rows among the first so many.
DONORS, COMPARED_ROWS = 10, 1000
# Two categories are blurred until they lie this many deviations apart. They then leave hardly a
# dip in density, unless other columns part the same rows.
CATEGORY_GAP = 2.6
# Of a rating, or of an experiment's factor. Their spacing says nothing of clusters.
MOST_LEVELS = 7


def fill_blanks(columns: np.ndarray, blank: np.ndarray, rng: Generator) -> np.ndarray:
    """Take each blank from one of the rows that are most alike in the known columns.

    columns: (rows, columns), in random order, with their medians where `blank`.
    """
    filled, takers = columns.copy(), np.flatnonzero(blank.any(axis=1))
    donors, lacking = columns[:COMPARED_ROWS], blank[:COMPARED_ROWS]
    known = ~blank[takers]
    # Squared distances, less a constant for each taker. A donor's own blank counts as a typical
    # difference: taken at its median, it would make that donor near to every row.
    squares = known @ (donors**2 + lacking * 2 * columns.var(axis=0)).T
    squares -= (2 * known * columns[takers]) @ donors.T
    # Rows that tie must not all get the same donors.
    squares += 1e-9 * rng.random(squares.shape, np.float32)
    for place in np.flatnonzero(blank.any(axis=0) & ~lacking.all(axis=0)):
        own, able = ~known[:, place], np.flatnonzero(~lacking[:, place])
        choices = min(DONORS, len(able) // 10 + 1)
        alike = squares[np.ix_(own, able)].argpartition(choices - 1, axis=1)
        chosen = alike[np.arange(len(alike)), rng.integers(choices, size=len(alike))]
        filled[takers[own], place] = donors[able[chosen], place]
    return filled


def rounding_noise(columns: np.ndarray, space: Space, rng: Generator) -> np.ndarray:
    """What rounding may have removed. Without it, each level of a rating is a peak of density."""
    noise, flags, sources = np.zeros(columns.shape), space.flags[space.weights > 0], space.sources
    for place, column in enumerate(columns.T):
        levels, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        if flags[place]:
            # A change of text moves two columns.
            gap = np.ptp(levels) * np.sqrt(2 if sources[place] in space.encoder.categories else 1)
            noise[:, place] = rng.normal(0, gap / CATEGORY_GAP, len(column))
        elif 1 < len(levels) <= len(column) / 2:
            # The step between the common levels, whatever odd values lie among them.
            common = counts >= min(max(2, counts.mean() / 4), np.sort(counts)[-2])
            below = above = np.median(np.diff(levels[common]))
            if len(levels) <= MOST_LEVELS and common.all():
                steps = np.pad(np.diff(levels), 1, mode="edge")
                below, above = steps[codes], steps[codes + 1]
            noise[:, place] = rng.uniform(-below / 2, above / 2, len(column))
    return noise
