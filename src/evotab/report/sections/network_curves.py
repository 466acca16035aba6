"""How the searches and the training went, and what they cost."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from evotab.evaluation.metrics import HIGHER_IS_BETTER, LABELS
from evotab.evaluation.paired import interval
from evotab.report.blocks import Block, Chart, Table
from evotab.report.network_results import NetworkResults, network_results, with_examples
from evotab.report.panels import grid_aspect, panels
from evotab.report.ranking import value
from evotab.report.results import StudyResults
from evotab.report.style import GREY, colour, line, shorten
from evotab.search.settings import PSO

MOST_PANELS = 9
LOSSES = {"mse": "Mean squared error", "cross-entropy": "Cross-entropy"}


def blocks(results: StudyResults) -> Iterator[Block]:
    networks = with_examples(results)
    searched = [one for one in networks if one.search]
    if searched:
        yield _convergence(searched)
    swarms = [one for one in searched if isinstance(one.settings.search, PSO)]
    if len(swarms := [one for one in swarms if not one.settings.train]) > 2:
        yield _ablation(swarms)
    if trained := [one for one in networks if one.settings.train]:
        yield _losses(trained[:MOST_PANELS])
        if len(trained) > 1 and not any(one.settings.validates for one in trained):
            yield _mean_losses(trained)
    yield from (_sizes(one) for one in networks if "sizes" in one.scored.files)
    if networks:
        yield _work(network_results(results))


def _loss_name(networks: list[NetworkResults]) -> str:
    described = [one.example.groups[0].network for one in networks]
    names = {"Loss" if one.loss_weights else LOSSES[one.loss] for one in described}
    name = names.pop() if len(names) == 1 else "Loss"
    return name if networks[0].results.dataset.classes else f"{name} (scaled)"


def loss_axis(axes: Axes, losses: pd.Series | pd.DataFrame) -> None:
    """Logarithmic where the loss spans more than a factor of ten."""
    values = losses.to_numpy(dtype=float)
    if 0 < 10 * np.nanmin(values) < np.nanmax(values):
        axes.set_yscale("log")
        if np.nanmax(values) < 300 * np.nanmin(values):
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _convergence(networks: list[NetworkResults]) -> Chart:
    tables = [
        pd.DataFrame(one.search.curves).rename(index=lambda row: row + 1)
        for one in networks
        if one.search
    ]
    labels = [one.label for one in networks]
    data = pd.concat(tables, keys=labels, names=["method", "generation"]).reset_index()
    titles = {"best_fitness": "Best so far", "mean_fitness": "Mean of the population"}

    def draw(figure: Figure) -> None:
        grid = figure.subplots(1, 2, sharey=True)
        for axes, (curve, title) in zip(grid, titles.items(), strict=True):
            for index, (label, table) in enumerate(zip(labels, tables, strict=True)):
                axes.plot(table[curve], label=shorten(label, 34), **line(index))
            axes.set(title=title, xlabel="Generation")
            loss_axis(axes, data[list(titles)])
        grid[0].set_ylabel(_loss_name(networks))
        figure.legend(handles=grid[0].lines, loc="outside lower center", ncols=3)

    caption = (
        "Fitness is the error on the training rows, so lower is better. Means over the splits."
    )
    for one in networks:
        if epochs := one.settings.fitness_epochs:
            caption += f" That of {one.label} is taken after {epochs} epochs of training."
    return Chart("convergence", "Fitness by generation", caption, data, draw, 0.48)


def _ablation(swarms: list[NetworkResults]) -> Chart:
    metric = swarms[0].results.main_metric
    rows = []
    for one in swarms:
        for name, split in (("fitness", "train"), (metric, "test")):
            if score := one.scored.score(name, split):
                rows.append((one.label, name, *interval(score)))
    data = pd.DataFrame(rows, columns=["method", "measure", "mean", "low", "high"])
    titles = {"fitness": "Final training error", metric: f"{LABELS[metric]} on held-out rows"}

    def draw(figure: Figure) -> None:
        grid = figure.subplots(1, 2, sharey=True)
        for axes, (measure, title) in zip(grid, titles.items(), strict=True):
            table = data[data["measure"] == measure]
            high = table["high"].clip(upper=1 if measure in HIGHER_IS_BETTER else None)
            axes.hlines(np.arange(len(table)), table["low"].clip(lower=0), high, colour(0))
            axes.plot(table["mean"], np.arange(len(table)), "o", color=colour(0))
            axes.set_xlabel(title)
            axes.locator_params(axis="x", nbins=4)
            axes.grid(axis="y", color="#eeeeee")
        grid[0].set_yticks(range(len(swarms)), [shorten(one.label, 34) for one in swarms])
        grid[0].set_ylim(len(swarms) - 0.5, -0.5)

    caption = "Each swarm's best particle, with 95% intervals corrected for overlapping splits."
    title = "What each change to the swarm brings"
    return Chart("ablation", title, caption, data, draw, 0.12 + 0.04 * len(swarms))


def _losses(networks: list[NetworkResults]) -> Chart:
    tables = [pd.read_csv(one.results.file(one.scored, "history")) for one in networks]
    labels = [one.label for one in networks]
    data = pd.concat(tables, keys=labels, names=["method", "epoch"]).reset_index()

    def draw(figure: Figure) -> None:
        grid, legend = panels(figure, len(tables)), {}
        for axes, label, table in zip(grid, labels, tables, strict=True):
            if axes is not grid[0]:
                axes.sharey(grid[0])
            for index, curve in enumerate(table):
                name = curve.removesuffix("_loss").capitalize()
                legend[name] = axes.plot(table[curve], **line(index))[0]
            if "validation_loss" in table:
                best = table["validation_loss"]
                legend["Kept"] = axes.plot(best.idxmin(), best.min(), "o", color="black")[0]
            axes.set(title=shorten(label), xlabel="Epoch")
            loss_axis(axes, data.iloc[:, 2:])
        figure.supylabel(_loss_name(networks))
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=3)

    caption = "On the first split. Validation rows are a part of the training rows."
    aspect = grid_aspect(len(tables), panel=0.8) + 0.08
    return Chart("loss", "Training and validation loss", caption, data, draw, aspect)


def _mean_losses(networks: list[NetworkResults]) -> Chart:
    curves = [pd.Series(one.scored.curves["training_loss"], name="loss") for one in networks]
    labels = [one.label for one in networks]
    data = pd.concat(curves, keys=labels, names=["method", "epoch"]).reset_index()

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for index, (label, curve) in enumerate(zip(labels, curves, strict=True)):
            axes.plot(curve, label=shorten(label, 34), **line(index))
        loss_axis(axes, data["loss"])
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="Passes over the training rows", ylabel=_loss_name(networks), xlim=0)
        axes.legend()

    caption = "Means over the splits. A run that has stopped keeps its last loss."
    return Chart("mean-loss", "Training loss by epoch", caption, data, draw, 0.5)


def _sizes(one: NetworkResults) -> Chart:
    runs = pd.read_csv(one.results.file(one.scored, "sizes"))
    errors, measure = runs[["training", "validation"]], _loss_name([one])
    targets, network = one.results.dataset.targets, one.example.groups[0].network
    if one.example.scaler and network.outputs == 1:
        errors = np.sqrt(errors / network.output_weights[0]).mul(runs["scale"], axis=0)
        measure = f"RMSE, {shorten(targets.columns[0])}"
    data = errors.groupby(runs["units"]).mean().reset_index()

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for index, side in enumerate(errors):
            axes.plot(runs["units"], errors[side], ".", color=colour(index), alpha=0.3, mew=0)
            axes.plot(data["units"], data[side], marker="o", label=side.capitalize(), **line(index))
        if one.settings.hidden:
            axes.axvline(one.settings.hidden[0], color=GREY, lw=0.8, label="Size in use")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Hidden units", ylabel=measure)
        figure.legend(loc="outside upper center", ncols=3)

    caption = f"{one.label} on {runs['split'].nunique()} of the splits; test rows play no part."
    if data["validation"].notna().any():
        best = data.loc[data["validation"].idxmin(), "units"]
        caption += f" The validation error is least at {best} units."
    for note, units in runs.groupby("note")["units"].unique().items():
        caption += f" At {', '.join(map(str, units))} units: {note}"
    return Chart(f"hidden-size-{one.name}", "Error against hidden size", caption, data, draw, 0.5)


def _work(networks: list[NetworkResults]) -> Table:
    rows = []
    for one in networks:
        for method in filter(None, (one.scored, one.control)):
            search = one.search if method is one.scored else None
            rows.append(
                {
                    "Method": method.label,
                    "Fitness evaluations": value(search or method, "evaluations", split="train"),
                    "Epochs": value(method, "epochs", split="train"),
                    "Row passes": value(method, "work", split="train"),
                }
            )
    caption = (
        "Means over the splits. A forward pass over a row counts 1, forward and backward 3, and a "
        "Levenberg-Marquardt step 3 + weights / 2 for each output. A control's epochs are those "
        "of the run that it kept; one that stops early leaves work unspent."
    )
    data = pd.DataFrame(rows).dropna(axis=1, how="all")
    return Table("work", "The work of each network", caption, data)
