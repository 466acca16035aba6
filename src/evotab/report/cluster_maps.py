"""Drawing partitions, and reading the clusters stage's files."""

import numpy as np
import pandas as pd
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evotab.evaluation.record import Method
from evotab.report.panels import grid_shape, panels
from evotab.report.results import StudyResults
from evotab.report.style import COLOURS, MARKERS, shorten

NUMBERED_CLUSTERS = 40


def read(results: StudyResults, method: Method, role: str) -> pd.DataFrame:
    return pd.read_parquet(results.file(method, role))


def mean_of(method: Method, metric: str) -> float:
    score = method.score(metric, "all")
    return score.mean if score else np.nan


def counted(clusters: int) -> str:
    return "1 cluster" if clusters == 1 else f"{clusters} clusters"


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
            # The middle of a ring is not in it, so the number goes on the row nearest to it.
            gaps = ((places - places.median()) / chart[places.columns].std()) ** 2
            middle = places.iloc[gaps.sum(axis=1).argmin()]
            halo = [patheffects.withStroke(linewidth=3, foreground="white")]
            place = (middle["x"], middle.get("y", 1))
            axes.text(*place, str(cluster), ha="center", va="center", path_effects=halo)


def axis_names(chart: pd.DataFrame) -> list[str]:
    return [shorten(name, 44) for name in (*chart.attrs["axes"], "Rows")[:2]]


def draw_maps(figure: Figure, maps: list[tuple[str, pd.DataFrame, str]]) -> None:
    """maps: each panel's title, its map, and the column of that which holds its labels."""
    alike = all(axis_names(chart) == axis_names(maps[0][1]) for _, chart, _ in maps)
    columns = grid_shape(len(maps))[1]
    for place, (axes, (title, chart, column)) in enumerate(
        zip(panels(figure, len(maps)), maps, strict=True)
    ):
        draw_map(axes, chart, column, 5 if len(chart) > 300 else 14, numbered=False)
        axes.set_title(title, fontsize="small")
        axes.tick_params(labelsize="x-small", labelleft=not alike or place % columns == 0)
        if not alike:
            axes.set_xlabel(axis_names(chart)[0], fontsize="xx-small")
            axes.set_ylabel(axis_names(chart)[1], fontsize="xx-small")
    if alike:
        figure.supxlabel(axis_names(maps[0][1])[0])
        figure.supylabel(axis_names(maps[0][1])[1])


def sampled(chart: pd.DataFrame, results: StudyResults) -> str:
    rows = len(results.dataset)
    return f" It shows {len(chart):,} random rows of {rows:,}." if len(chart) < rows else ""
