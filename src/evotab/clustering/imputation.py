"""Imputing missing values from nearest neighbours, and adding jitter to rounded values.

Without this, blanks and tied values form peaks of density that look like clusters.
"""

import numpy as np
from numpy.random import Generator

from evotab.clustering.space import Space

# A blank is copied from one of the DONORS most similar rows among the first COMPARED_ROWS.
DONORS, COMPARED_ROWS = 10, 1000
# After jitter, two categories lie this many standard deviations apart. That leaves almost no dip
# in density, unless other columns separate the same rows.
CATEGORY_GAP = 2.6
# The most levels of a rating or an experiment's factor. Gaps between levels are not clusters.
MOST_LEVELS = 7


def fill_blanks(columns: np.ndarray, blank: np.ndarray, rng: Generator) -> np.ndarray:
    """Hot-deck imputation: copy each blank from a row that is close in the known columns.

    columns: (rows, columns), in random order, with their medians where `blank`.
    """
    filled, recipients = columns.copy(), np.flatnonzero(blank.any(axis=1))
    donors, lacking = columns[:COMPARED_ROWS], blank[:COMPARED_ROWS]
    known = ~blank[recipients]
    # Squared distances, minus a constant for each recipient. A donor's blank counts as a typical
    # difference: taken at its median, it would make that donor near to every row.
    squares = known @ (donors**2 + lacking * 2 * columns.var(axis=0)).T
    squares -= (2 * known * columns[recipients]) @ donors.T
    # Rows that tie must not all get the same donors.
    squares += 1e-9 * rng.random(squares.shape, np.float32)
    for place in np.flatnonzero(blank.any(axis=0) & ~lacking.all(axis=0)):
        own, complete = ~known[:, place], np.flatnonzero(~lacking[:, place])
        choices = min(DONORS, len(complete) // 10 + 1)
        closest = squares[np.ix_(own, complete)].argpartition(choices - 1, axis=1)
        chosen = closest[np.arange(len(closest)), rng.integers(choices, size=len(closest))]
        filled[recipients[own], place] = donors[complete[chosen], place]
    return filled


def rounding_noise(columns: np.ndarray, space: Space, rng: Generator) -> np.ndarray:
    """Jitter as wide as each column's rounding step, so that no level is a peak of density."""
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
