"""Plot elements that several sections use."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator
from numpy.typing import ArrayLike

from evotab.evaluation.metrics import HIGHER_IS_BETTER
from evotab.report.results import StudyResults
from evotab.report.style import GREY, colour, shorten

# More points than these would hide each other.
POINTS_IN_CLOUD, POINTS_IN_LINE = 2000, 120


def axis_name(results: StudyResults, column: str, length: int = 28) -> str:
    """A column's name, cut to fit, with its unit if the table has a row of units."""
    unit = results.table_facts.units.get(column)
    return shorten(column, length) + (f" ({shorten(unit, 12)})" if unit else "")


def legend(figure: Figure, columns: int = 3, of: Sequence[Artist] = (), **options: Any) -> None:
    """One legend above all panels: of those artists, or else of each label once.

    Name the artists if their labels are users' text: Matplotlib hides one that begins with "_".
    """
    labelled = (one for axes in figure.axes for one in axes.get_legend_handles_labels()[0])
    artists = of or list({one.get_label(): one for one in labelled}.values())
    labels = [str(one.get_label()) for one in artists]
    figure.legend(artists, labels, loc="outside upper center", ncols=columns, **options)


def loss_axes(axes: Axes, losses: pd.Series | pd.DataFrame) -> None:
    """Whole numbers on the x axis, and a logarithmic y axis if the losses span a factor of 10."""
    values = losses.to_numpy(dtype=float)
    if 0 < 10 * np.nanmin(values) < np.nanmax(values):
        axes.set_yscale("log")
        if np.nanmax(values) < 300 * np.nanmin(values):
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def draw_intervals(
    axes: Axes, table: pd.DataFrame, metric: str, colours: Sequence[str] | str
) -> None:
    """A row for each `method` of the table, with its `mean` between `low` and `high`."""
    places = np.arange(len(table))
    high = table["high"].clip(upper=1 if metric in HIGHER_IS_BETTER else None)
    axes.hlines(places, table["low"].clip(lower=0), high, colours)
    axes.scatter(table["mean"], places, c=colours, zorder=3)
    axes.set_yticks(places, [shorten(label, 40) for label in table["method"]])
    axes.tick_params(labelleft=axes.get_subplotspec().is_first_col())  # type: ignore[union-attr]
    axes.set_ylim(len(table) - 0.5, -0.5)
    axes.grid(axis="y", color="#eeeeee")


def draw_by_row(
    axes: Axes, rows: ArrayLike, true: ArrayLike, predicted: ArrayLike, name: str
) -> None:
    """True values are rings and predictions are crosses, so a correct cross lies in its ring."""
    axes.plot(rows, true, "o-", color=GREY, lw=0.7, ms=5.5, mfc="white", label="True")
    axes.plot(rows, predicted, "x", color=colour(1), label="Predicted")
    axes.set_ylabel(name)
    axes.locator_params(axis="x", integer=True)
