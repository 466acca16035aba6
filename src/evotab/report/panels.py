"""Grids of small plots, and limits on their number of points."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure


def grid_shape(count: int, most_columns: int = 3) -> tuple[int, int]:
    columns = 2 if count == 4 and most_columns == 3 else min(count, most_columns)
    return math.ceil(count / columns), columns


def grid_aspect(count: int, panel: float = 0.9) -> float:
    """The figure's aspect at which each panel has about the aspect `panel`."""
    rows, columns = grid_shape(count)
    return min(panel, 0.62) if count == 1 else panel * rows / columns


def panels(figure: Figure, count: int, most_columns: int = 3, sharey: bool = False) -> list[Axes]:
    """In reading order. Panels that share their y axis label it once a row."""
    shape = grid_shape(count, most_columns)
    grid = list(figure.subplots(*shape, sharey=sharey, squeeze=False).flat)
    for spare in grid[count:]:
        spare.remove()
    return grid[:count]


def thin_rows(table: pd.DataFrame, most: int) -> tuple[pd.DataFrame, str]:
    """At most that many evenly spaced rows, and the sentence that says so."""
    if len(table) <= most:
        return table, ""
    kept = table.iloc[np.linspace(0, len(table) - 1, most).astype(int)]
    return kept, f" It shows {most:,} evenly spaced rows of {len(table):,}."
