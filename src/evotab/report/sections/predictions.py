"""Held-out predictions of numeric targets: parity, row by row, and residuals."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from evotab.evaluation.record import Method
from evotab.report.blocks import Block, Chart
from evotab.report.downloads import shown
from evotab.report.panels import grid_aspect, panels, thinned
from evotab.report.ranking import featured, scored_targets, value
from evotab.report.results import StudyResults
from evotab.report.style import GREY, colour, points, shorten

POINTS = 2000
ROWS_IN_LINE = 120


def blocks(results: StudyResults) -> Iterator[Block]:
    methods = featured(results, 6)
    if not methods or results.dataset.classes:
        return
    targets = scored_targets(results)
    first = {method.name: results.first_predictions(method) for method in methods}

    def pairs(method: Method, target: str) -> pd.DataFrame:
        held_out = first[method.name]
        true, predicted = held_out[f"{target} (true)"], held_out[f"{target} (predicted)"]
        columns = {"row": held_out["row"], "true": true, "predicted": predicted}
        return pd.DataFrame({"method": method.label, "target": target, **columns})

    # With several targets there is room for one method only.
    shown_pairs = [(m, t) for m in (methods if len(targets) == 1 else methods[:1]) for t in targets]
    yield _parity([(m, pairs(m, t)) for m, t in shown_pairs], one_scale=len(targets) == 1)
    leading = [pairs(methods[0], target) for target in targets]
    yield _by_row(leading)
    yield _residuals(leading)


def _dots(table: pd.DataFrame) -> dict[str, Any]:
    size = 4 if len(table) < 300 else 2.2
    return points(0) | {"linestyle": "", "markersize": size, "alpha": 0.6, "markeredgewidth": 0}


def _parity(series: list[tuple[Method, pd.DataFrame]], one_scale: bool) -> Chart:
    tables, notes = zip(*(thinned(table, POINTS) for _, table in series), strict=True)
    data = pd.concat(tables)

    def draw(figure: Figure) -> None:
        for axes, (method, _), table in zip(
            panels(figure, len(series)), series, tables, strict=True
        ):
            target = table["target"].iloc[0]
            values = (data if one_scale else table)[["true", "predicted"]].to_numpy()
            ends = [values.min(), values.max()]
            axes.plot(ends, ends, color=GREY, linewidth=0.8)
            axes.plot(table["true"], table["predicted"], **_dots(table))
            r2 = shown(value(method, "r2", target), 3)
            axes.set_title(f"{shorten(method.label, 22)}\nR² = {r2}")
            axes.set(
                xlabel=f"True {shorten(target, 22)}", ylabel=f"Predicted {shorten(target, 18)}"
            )
            axes.set_box_aspect(1)

    caption = f"Held-out rows of the first repeat; R² is over all repeats.{notes[0]}"
    aspect = grid_aspect(len(series), panel=1.05)
    return Chart("parity", "Predicted against true", caption, data, draw, aspect)


def _by_row(series: list[pd.DataFrame]) -> Chart:
    tables, notes = zip(*(thinned(table, ROWS_IN_LINE) for table in series), strict=True)

    def draw(figure: Figure) -> None:
        grid = panels(figure, len(tables), 1)
        for axes, table in zip(grid, tables, strict=True):
            axes.plot(table["row"], table["true"], "o-", color=GREY, lw=0.7, ms=3, label="True")
            axes.plot(table["row"], table["predicted"], "x", color=colour(1), label="Predicted")
            axes.set_ylabel(shorten(table["target"].iloc[0], 22))
        grid[-1].set_xlabel("Row of the table")
        grid[-1].locator_params("x", integer=True)
        figure.legend(handles=grid[0].lines, loc="outside upper right", ncols=2)

    caption = f"{tables[0]['method'].iloc[0]}, each row predicted while held out.{notes[0]}"
    aspect = 0.16 + 0.24 * len(tables)
    return Chart(
        "by-row", "True and predicted, row by row", caption, pd.concat(tables), draw, aspect
    )


def _residuals(series: list[pd.DataFrame]) -> Chart:
    series = [table.assign(residual=table["predicted"] - table["true"]) for table in series]
    tables, notes = zip(*(thinned(table, POINTS) for table in series), strict=True)

    def draw(figure: Figure) -> None:
        grid = figure.subplots(len(tables), 2, squeeze=False, sharey="row", width_ratios=(4, 1))
        for (scatter, counts), table in zip(grid, tables, strict=True):
            target = shorten(table["target"].iloc[0])
            scatter.axhline(0, color=GREY, linewidth=0.8)
            scatter.plot(table["predicted"], table["residual"], **_dots(table))
            scatter.set(xlabel=f"Predicted {target}", ylabel="Predicted − true")
            counts.hist(table["residual"], 25, orientation="horizontal", histtype="stepfilled")
            counts.set_xlabel("Rows")

    caption = (
        f"{tables[0]['method'].iloc[0]}, on held-out rows, in the target's units. A trend or a "
        f"funnel shows where it is less to be trusted.{notes[0]}"
    )
    aspect = 0.14 + 0.28 * len(tables)
    return Chart("residuals", "Residuals", caption, pd.concat(tables), draw, aspect)
