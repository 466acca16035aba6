"""Single networks at work: their test rows, decision regions and descent paths."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evotab.networks.paths import loss_surface
from evotab.networks.problem import Problem
from evotab.report.blocks import Block, Chart
from evotab.report.network_results import (
    NetworkResults,
    first_split,
    lists_figures,
    with_examples,
)
from evotab.report.panels import grid_aspect, panels, thinned
from evotab.report.ranking import scored_targets, value
from evotab.report.results import StudyResults
from evotab.report.style import COLOURS, GREY, colour, points, shorten
from evotab.tables.splits import Split

GRID = 200
POINTS = 1000
ROWS_IN_LINE = 120
MOST_PANELS = 12
MOST_INPUTS = 4


def blocks(results: StudyResults) -> Iterator[Block]:
    if not (networks := with_examples(results)):
        return
    dataset, split = results.dataset, first_split(results)
    encoder = networks[0].example.encoder
    flat = len(encoder.numeric) == len(encoder.columns) == 2
    has_regions = flat and 0 < len(dataset.classes) <= len(COLOURS)
    if has_regions:
        yield _regions("regions", networks[:MOST_PANELS], split)
    if lists_figures(results):
        if encoder.numeric and not dataset.classes:
            yield _data(results, encoder.numeric)
        for one in networks:
            yield _test_rows(one, split)
            if has_regions:
                yield _regions(f"regions-{one.name}", [one], split)
    alike = defaultdict(list)
    for one in networks:
        if "path" in one.scored.files:
            alike[one.example.groups[0].network, one.settings.input_range].append(one)
    for number, together in enumerate(alike.values(), start=1):
        yield _paths("descent-paths" + f"-{number}" * (number > 1), together, split)


def _data(results: StudyResults, numeric: list[str]) -> Chart:
    inputs, targets = numeric[:MOST_INPUTS], scored_targets(results)
    table = pd.concat([results.dataset.inputs[inputs], results.dataset.targets[targets]], axis=1)
    data, note = thinned(table, POINTS)

    def draw(figure: Figure) -> None:
        grid = figure.subplots(len(targets), len(inputs), sharex="col", sharey="row", squeeze=False)
        for (row, column), axes in np.ndenumerate(grid):
            axes.plot(data[inputs[column]], data[targets[row]], ".", alpha=0.7, mew=0)
            axes.set(xlabel=shorten(inputs[column]), ylabel=shorten(targets[row], 20))
            axes.label_outer()

    which = "each input" if len(inputs) == len(numeric) else f"the first {len(inputs)} inputs"
    caption = f"Each target against {which}, in the table's own units.{note}"
    return Chart("inputs-and-targets", "The data", caption, data, draw, 0.1 + 0.2 * len(targets))


def _test_rows(one: NetworkResults, split: Split) -> Chart:
    dataset, targets = one.results.dataset, scored_targets(one.results)
    held_out = one.results.predictions(one.scored).query("split == @split.number and seed == 0")
    columns = [f"{target} ({side})" for target in targets for side in ("true", "predicted")]
    data, note = thinned(held_out[["row", *columns]], ROWS_IN_LINE)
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
            axes.plot(numbers, true, "o-", color=GREY, lw=0.7, ms=6.5, mfc="white", label="True")
            axes.plot(numbers, predicted, "x", color=colour(1), label="Predicted")
            axes.set_ylabel(shorten(target, 22))
            axes.locator_params(axis="x", integer=True)
        grid[-1].set_xlabel("Test row")
        figure.legend(handles=grid[0].lines, loc="outside upper right", ncols=2)

    caption = f"The {len(held_out):,} test rows of the first split.{note}"
    if dataset.classes:
        right = (held_out[columns[0]] == held_out[columns[1]]).sum()
        caption += f" {right:,} are given their true class, by which they are ordered."
    title = f"{one.label}: true and predicted {'class' if dataset.classes else 'values'}"
    return Chart(f"test-rows-{one.name}", title, caption, data, draw, 0.2 + 0.2 * len(targets))


def _regions(name: str, networks: list[NetworkResults], split: Split) -> Chart:
    dataset = networks[0].results.dataset
    scores = pd.DataFrame(
        {
            "method": one.label,
            **{side: value(one.scored, "accuracy", split=side) for side in ("train", "test")},
        }
        for one in networks
    )
    across, up = np.linspace(*_limits(dataset.inputs), GRID).T
    plane = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    shown, note = thinned(dataset.inputs, POINTS)
    tested, several = np.isin(shown.index, split.test), len(networks) > 1

    def panel(axes: Axes, one: NetworkResults) -> None:
        chances = one.example.predict(pd.DataFrame(plane, columns=shown.columns))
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
        figure.supxlabel(shorten(shown.columns[0]))
        figure.supylabel(shorten(shown.columns[1]))
        scale = 2 if several else 1
        figure.legend(handles=grid[0].lines, loc="outside upper center", ncols=4, markerscale=scale)

    caption = (
        f"The network and rows of the first split; accuracies are means over all splits.{note}"
    )
    title = "Decision regions" + ("" if several else f": {networks[0].label}")
    aspect = grid_aspect(len(networks), panel=0.9) + 0.08
    return Chart(name, title, caption, scores, draw, aspect)


def _limits(inputs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    low, high = inputs.min().to_numpy(), inputs.max().to_numpy()
    margin = 0.08 * np.where(high > low, high - low, 1)
    return low - margin, high + margin


def _paths(name: str, networks: list[NetworkResults], split: Split) -> Chart:
    results = networks[0].results
    problem = Problem.pose(networks[0].settings, results.dataset, split)
    surface = loss_surface(problem, [np.load(results.file(one.scored, "path")) for one in networks])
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
        figure.legend(loc="outside lower center", ncols=4)

    caption = (
        "A point is a step. The contours are the training loss on the plane of the paths' first "
        f"two principal components, which holds {surface.explained:.0%} of their variance."
    )
    return Chart(name, "Paths of descent on the loss surface", caption, data, draw)
