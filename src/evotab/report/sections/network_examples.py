"""Charts of single networks: their test rows, decision regions and descent paths."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evotab.networks.paths import loss_surface
from evotab.report.blocks import Block, Chart
from evotab.report.network_results import NetworkResults, network_results
from evotab.report.panels import grid_aspect, panels, thin_rows
from evotab.report.plots import POINTS_IN_LINE, axis_name, draw_by_row, legend
from evotab.report.ranking import scored_targets
from evotab.report.results import StudyResults, means_of
from evotab.report.style import COLOURS, GREY, colour, points, shorten

GRID = 200
POINTS = 1000
MOST_PANELS = 12
MOST_INPUTS = 4


def blocks(results: StudyResults) -> Iterator[Block]:
    if not (networks := [one for one in network_results(results) if one.has_example]):
        return
    dataset, encoder = results.dataset, networks[0].encoder
    flat = len(encoder.numeric) == len(encoder.columns) == 2
    has_regions = flat and 0 < len(dataset.classes) <= len(COLOURS)
    if has_regions:
        yield _regions("regions", networks[:MOST_PANELS])
    # A chart of each single method would crowd a report, so those are drawn on request only.
    if results.study.figures is not None:
        if encoder.numeric and not dataset.classes:
            yield _data(results, encoder.numeric)
        for one in networks:
            yield _test_rows(one)
            if has_regions:
                yield _regions(f"regions-{one.name}", [one])
    alike = defaultdict(list)
    for one in networks:
        if "path" in one.scored.files:
            alike[one.network, one.settings.input_range, one.loss_scale].append(one)
    for number, together in enumerate(alike.values(), start=1):
        yield _paths("descent-paths" + f"-{number}" * (number > 1), together)


def _data(results: StudyResults, numeric: list[str]) -> Chart:
    inputs, targets = numeric[:MOST_INPUTS], scored_targets(results)
    table = pd.concat([results.dataset.inputs[inputs], results.dataset.targets[targets]], axis=1)
    data, note = thin_rows(table, POINTS)

    def draw(figure: Figure) -> None:
        grid = figure.subplots(len(targets), len(inputs), sharex="col", sharey="row", squeeze=False)
        for (row, column), axes in np.ndenumerate(grid):
            axes.plot(data[inputs[column]], data[targets[row]], ".", alpha=0.7, mew=0)
            axes.set_xlabel(axis_name(results, inputs[column]))
            axes.set_ylabel(axis_name(results, targets[row], 20))
            axes.label_outer()

    which = "each input" if len(inputs) == len(numeric) else f"the first {len(inputs)} inputs"
    caption = f"Each target against {which}, in the table's own units.{note}"
    return Chart("inputs-and-targets", "The data", caption, data, draw, 0.1 + 0.2 * len(targets))


def _test_rows(one: NetworkResults) -> Chart:
    dataset, targets = one.results.dataset, scored_targets(one.results)
    held_out = one.results.table(one.scored, "predictions")
    held_out = held_out.query(f"split == {one.results.first_split.number} and seed == 0")
    columns = [f"{target} ({side})" for target in targets for side in ("true", "predicted")]
    data, note = thin_rows(held_out[["row", *columns]], POINTS_IN_LINE)
    if dataset.classes:
        places = pd.Index(dataset.classes).get_indexer(data[columns[0]])
        data = data.iloc[places.argsort(kind="stable")]
    numbers = np.arange(len(data)) + 1

    def draw(figure: Figure) -> None:
        grid = panels(figure, len(targets), 1)
        for axes, target in zip(grid, targets, strict=True):
            true, predicted = data[f"{target} (true)"], data[f"{target} (predicted)"]
            if classes := dataset.classes:
                true, predicted = (pd.Index(classes).get_indexer(x) for x in (true, predicted))
                axes.set_yticks(range(len(classes)), [shorten(name, 18) for name in classes])
                axes.set_ymargin(0.15)
            draw_by_row(axes, numbers, true, predicted, axis_name(one.results, target, 22))
        grid[-1].set_xlabel("Test row")
        legend(figure)

    caption = f"The {len(held_out):,} test rows of the first split.{note}"
    if dataset.classes:
        right = (held_out[columns[0]] == held_out[columns[1]]).sum()
        caption += f" {right:,} are classified correctly. The rows are ordered by true class."
    title = f"{one.label}: true and predicted {'class' if dataset.classes else 'values'}"
    return Chart(f"test-rows-{one.name}", title, caption, data, draw, 0.2 + 0.2 * len(targets))


def _regions(name: str, networks: list[NetworkResults]) -> Chart:
    results = networks[0].results
    dataset, split = results.dataset, results.first_split
    accuracies = {side: ("accuracy", side) for side in ("train", "test")}
    scores = means_of([one.scored for one in networks], accuracies, "method")
    across, up = np.linspace(*_limits(dataset.inputs), GRID).T
    plane = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    shown, note = thin_rows(dataset.inputs, POINTS)
    tested, several = np.isin(shown.index, split.test), len(networks) > 1

    def panel(axes: Axes, one: NetworkResults) -> None:
        chances = one.example.as_weighted().predict(pd.DataFrame(plane, columns=shown.columns))
        for code, label in enumerate(dataset.classes):
            lead = chances[:, code] - np.delete(chances, code, axis=1).max(axis=1)
            if lead.max() > 0:
                grid = across, up, lead.reshape(GRID, GRID)
                axes.contourf(*grid, [0, 1.01], colors=colour(code), alpha=0.16)
                axes.contour(*grid, [0], colors="black", linewidths=0.6)
            look = {**points(code), "ls": "", "ms": 1.8 if several else 4, "mew": 0.6}
            for side, fill in ((~tested, "full"), (tested, "none")):
                rows = shown[side & (dataset.y[shown.index] == code)].to_numpy().T
                role = "training" if fill == "full" else "test"
                axes.plot(*rows, fillstyle=fill, label=f"{shorten(label, 16)}, {role}", **look)

    def draw(figure: Figure) -> None:
        grid = panels(figure, len(networks))
        for axes, one, row in zip(grid, networks, scores.itertuples(), strict=True):
            panel(axes, one)
            axes.set_title(f"{shorten(one.label)}\ntrain {row.train:.3f}, test {row.test:.3f}")
        figure.supxlabel(axis_name(results, shown.columns[0]))
        figure.supylabel(axis_name(results, shown.columns[1]))
        legend(figure, 4, grid[0].lines, markerscale=2 if several else 1)

    caption = f"The network and rows of the first split; accuracies are over all splits.{note}"
    title = "Decision regions" + ("" if several else f": {networks[0].label}")
    aspect = grid_aspect(len(networks), panel=0.9) + 0.08
    return Chart(name, title, caption, scores, draw, aspect)


def _limits(inputs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    low, high = inputs.min().to_numpy(), inputs.max().to_numpy()
    margin = 0.08 * np.where(high > low, high - low, 1)
    return low - margin, high + margin


def _paths(name: str, networks: list[NetworkResults]) -> Chart:
    paths = [np.load(one.results.file(one.scored, "path")) for one in networks]
    surface = loss_surface(networks[0].problem, paths)
    labels = [one.label for one in networks]
    tables = [pd.DataFrame(path, columns=["across", "up"]) for path in surface.paths]
    data = pd.concat(tables, keys=labels, names=["method", "step"]).reset_index()

    def draw(figure: Figure) -> None:
        axes, losses = figure.subplots(), np.maximum(surface.losses, 1e-12)
        levels = np.geomspace(losses.min(), losses.max() * 1.001, 16)
        contours = axes.contour(
            surface.across, surface.up, losses, levels, colors=GREY, linewidths=0.5
        )
        axes.clabel(contours, levels[1::2], fmt="%.2g", fontsize="small")
        for index, (label, path) in enumerate(zip(labels, surface.paths, strict=True)):
            look = {**points(index), "ms": 2.5, "lw": 1, "zorder": 3 - index / len(labels)}
            axes.plot(*path.T, label=shorten(label, 40), **look)
        axes.plot(*surface.paths[0][0], "*", color="black", ms=10, label="Start", zorder=4)
        axes.set(xlabel="First direction in weight space", ylabel="Second direction")
        legend(figure, 4)

    caption = (
        "A point is a step. The contours are the training loss on the plane of the paths' first "
        f"two principal components, which holds {surface.explained:.0%} of their variance."
    )
    return Chart(name, "Paths of descent on the loss surface", caption, data, draw)
