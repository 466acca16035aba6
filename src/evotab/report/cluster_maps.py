"""Maps of the rows, coloured by cluster."""

import numpy as np
import pandas as pd
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from evotab.evaluation.record import Method
from evotab.reading.dates import iso_dates
from evotab.report.panels import grid_shape, panels
from evotab.report.plots import axis_name
from evotab.report.results import StudyResults
from evotab.report.style import COLOURS, MARKERS

NUMBERED_CLUSTERS = 40


def read_map(results: StudyResults, method: Method) -> pd.DataFrame:
    """A method's map. Its `attrs` also hold the axis labels, and which axes are dates."""
    chart, dates = results.table(method, "map"), results.table_facts.dates
    names = zip("xy", chart.attrs["axes"], strict=False)
    chart.attrs["dated"] = [axis for axis, name in names if name in dates]
    chart.attrs["labels"] = [axis_name(results, name, 44) for name in chart.attrs["axes"]]
    chart.attrs["labels"] += ["Rows"] * ("y" not in chart)
    return chart


def map_data(chart: pd.DataFrame) -> pd.DataFrame:
    """For download, with dates as dates."""
    return chart.assign(
        **{axis: iso_dates(chart[axis].to_numpy()) for axis in chart.attrs["dated"]}
    )


def draw_map(axes: Axes, chart: pd.DataFrame, column: str, size: float, numbered: bool) -> None:
    """chart: a method's map. With one axis alone, each cluster gets a histogram."""
    for cluster, rows in chart.groupby(column):
        # Seven colours and six shapes give 42 different looks.
        colour, marker = COLOURS[(cluster - 1) % 7], MARKERS[(cluster - 1) % 6]
        if "y" not in chart:
            edges = np.histogram_bin_edges(chart["x"].dropna(), 50).tolist()
            axes.hist(rows["x"].dropna(), edges, color=colour)
        else:
            axes.scatter(
                rows["x"], rows["y"], size, colour, marker=marker, linewidths=0, alpha=0.75
            )
        places = rows.filter(["x", "y"]).dropna()
        if numbered and len(places) and chart[column].max() <= NUMBERED_CLUSTERS:
            # A ring's centre lies outside the cluster, so the number goes on the nearest row.
            gaps = ((places - places.median()) / chart[places.columns].std()) ** 2
            middle = places.iloc[gaps.sum(axis=1).argmin()]
            halo = [patheffects.withStroke(linewidth=3, foreground="white")]
            place = (middle["x"], middle.get("y", 1))
            axes.text(*place, str(cluster), ha="center", va="center", path_effects=halo)
    for name in chart.attrs["dated"]:
        axis = axes.xaxis if name == "x" else axes.yaxis
        locator = AutoDateLocator(minticks=2, maxticks=6)
        axis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))


def draw_maps(figure: Figure, maps: list[tuple[str, pd.DataFrame, str]]) -> None:
    """maps: each panel's title, its map, and the column of that which holds its labels."""
    labels = [chart.attrs["labels"] for _, chart, _ in maps]
    alike = all(own == labels[0] for own in labels)
    columns = grid_shape(len(maps))[1]
    for place, (axes, (title, chart, column)) in enumerate(
        zip(panels(figure, len(maps)), maps, strict=True)
    ):
        draw_map(axes, chart, column, 5 if len(chart) > 300 else 14, numbered=False)
        axes.set_title(title, fontsize="small")
        axes.tick_params(labelsize="x-small", labelleft=not alike or place % columns == 0)
        if not alike:
            axes.set_xlabel(labels[place][0], fontsize="xx-small")
            axes.set_ylabel(labels[place][1], fontsize="xx-small")
    if alike:
        figure.supxlabel(labels[0][0])
        figure.supylabel(labels[0][1])


def sampling_note(chart: pd.DataFrame, results: StudyResults) -> str:
    rows = len(results.dataset)
    return f" It shows {len(chart):,} random rows of {rows:,}." if len(chart) < rows else ""
