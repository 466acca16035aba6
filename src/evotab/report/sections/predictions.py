"""Held-out predictions of numeric targets: parity, row by row, and residuals."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evotab.evaluation.record import Method
from evotab.report.blocks import Block, Chart
from evotab.report.downloads import shown
from evotab.report.panels import grid_aspect, panels, thin_rows
from evotab.report.plots import POINTS_IN_CLOUD, POINTS_IN_LINE, axis_name, draw_by_row, legend
from evotab.report.ranking import featured_methods, scored_targets
from evotab.report.results import StudyResults
from evotab.report.style import GREY, colour, shorten

MOST_METHODS = 6


def blocks(results: StudyResults) -> Iterator[Block]:
    methods = featured_methods(results, MOST_METHODS)
    if not methods or results.dataset.classes:
        return
    targets = scored_targets(results)
    # With several targets there is room for one method only.
    methods = methods if len(targets) == 1 else methods[:1]
    first = {method.name: results.first_predictions(method) for method in methods}

    def pairs(method: Method, target: str) -> pd.DataFrame:
        held_out = first[method.name]
        true, predicted = held_out[f"{target} (true)"], held_out[f"{target} (predicted)"]
        columns = {"row": held_out["row"], "true": true, "predicted": predicted}
        return pd.DataFrame({"method": method.label, "target": target, **columns})

    series = [(method, pairs(method, target)) for method in methods for target in targets]
    yield _parity(results, series, one_scale=len(targets) == 1)
    leading = [pairs(methods[0], target) for target in targets]
    yield _by_row(results, leading)
    yield _residuals(results, leading)


def _draw_cloud(axes: Axes, across: pd.Series, up: pd.Series) -> None:
    axes.plot(across, up, "o", color=colour(0), ms=4 if len(up) < 300 else 2.2, alpha=0.6, mew=0)


def _parity(
    results: StudyResults, series: list[tuple[Method, pd.DataFrame]], one_scale: bool
) -> Chart:
    tables, notes = zip(*(thin_rows(table, POINTS_IN_CLOUD) for _, table in series), strict=True)
    data = pd.concat(tables)

    def draw(figure: Figure) -> None:
        grid = panels(figure, len(series))
        for axes, (method, _), table in zip(grid, series, tables, strict=True):
            target = table["target"].iloc[0]
            values = (data if one_scale else table)[["true", "predicted"]].to_numpy()
            ends = [values.min(), values.max()]
            axes.plot(ends, ends, color=GREY, linewidth=0.8)
            _draw_cloud(axes, table["true"], table["predicted"])
            r2 = shown(method.mean("r2", target=target), 3)
            axes.set_title(f"{shorten(method.label, 22)}\nR² = {r2}")
            axes.set_xlabel(f"True {axis_name(results, target, 22)}")
            axes.set_ylabel(f"Predicted {axis_name(results, target, 18)}")
            axes.set_box_aspect(1)

    caption = f"Held-out rows of the first repeat; R² is over all repeats.{notes[0]}"
    aspect = grid_aspect(len(series), panel=1.05)
    return Chart("parity", "Predicted against true", caption, data, draw, aspect)


def _by_row(results: StudyResults, series: list[pd.DataFrame]) -> Chart:
    tables, notes = zip(*(thin_rows(table, POINTS_IN_LINE) for table in series), strict=True)

    def draw(figure: Figure) -> None:
        grid = panels(figure, len(tables), 1)
        for axes, table in zip(grid, tables, strict=True):
            name = axis_name(results, table["target"].iloc[0], 22)
            draw_by_row(axes, table["row"], table["true"], table["predicted"], name)
        grid[-1].set_xlabel("Row of the table")
        legend(figure)

    caption = f"{tables[0]['method'].iloc[0]}, each row predicted while held out.{notes[0]}"
    data, aspect = pd.concat(tables), 0.16 + 0.24 * len(tables)
    return Chart("by-row", "True and predicted, row by row", caption, data, draw, aspect)


def _residuals(results: StudyResults, series: list[pd.DataFrame]) -> Chart:
    series = [table.assign(residual=table["predicted"] - table["true"]) for table in series]
    tables, notes = zip(*(thin_rows(table, POINTS_IN_CLOUD) for table in series), strict=True)

    def draw(figure: Figure) -> None:
        grid = figure.subplots(len(tables), 2, squeeze=False, sharey="row", width_ratios=(4, 1))
        for (scatter, counts), table in zip(grid, tables, strict=True):
            target = axis_name(results, table["target"].iloc[0])
            scatter.axhline(0, color=GREY, linewidth=0.8)
            _draw_cloud(scatter, table["predicted"], table["residual"])
            scatter.set(xlabel=f"Predicted {target}", ylabel="Predicted − true")
            counts.hist(table["residual"], 25, orientation="horizontal", histtype="stepfilled")
            counts.set_xlabel("Rows")

    caption = (
        f"{tables[0]['method'].iloc[0]}, on held-out rows, in the target's units. A trend or a "
        f"widening spread shows where it is less reliable.{notes[0]}"
    )
    aspect = 0.14 + 0.28 * len(tables)
    return Chart("residuals", "Residuals", caption, pd.concat(tables), draw, aspect)
