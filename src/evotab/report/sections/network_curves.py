"""How the searches and the training went, and what they cost."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evotab.evaluation.metrics import LABELS
from evotab.evaluation.paired import interval
from evotab.report.blocks import Block, Chart, Table
from evotab.report.network_results import NetworkResults, network_results
from evotab.report.panels import grid_aspect, panels
from evotab.report.plots import axis_name, draw_intervals, legend, loss_axes
from evotab.report.results import StudyResults
from evotab.report.style import GREY, colour, line, shorten
from evotab.search.settings import PSO

MOST_PANELS = 9
LOSSES = {"mse": "Mean squared error", "cross-entropy": "Cross-entropy"}


def blocks(results: StudyResults) -> Iterator[Block]:
    everyone = network_results(results)
    networks = [one for one in everyone if one.has_scores]
    searched = [one for one in networks if one.search]
    if searched:
        yield _convergence(searched)
    swarms = [one for one in searched if isinstance(one.settings.search, PSO)]
    alike = _by_scale([one for one in swarms if not one.settings.train])
    if len(swarms := max(alike, key=len, default=[])) > 2:
        yield _ablation(swarms, has_others=len(alike) > 1)
    trained = [one for one in networks if one.settings.train]
    if examples := [one for one in trained if one.has_example]:
        yield _losses(examples)
    if len(trained) > 1 and not any(one.settings.validates for one in trained):
        yield _mean_losses(trained)
    yield from (_sizes(one) for one in networks if "sizes" in one.scored.files)
    if networks:
        yield _work(everyone)


def _by_scale(networks: list[NetworkResults]) -> list[list[NetworkResults]]:
    """The sets of networks whose losses may share an axis."""
    alike = defaultdict(list)
    for one in networks:
        alike[one.loss_scale].append(one)
    return list(alike.values())


def _loss_name(one: NetworkResults) -> str:
    name = "Loss" if one.network.loss_weights else LOSSES[one.network.loss]
    if one.results.dataset.classes:
        return name
    if span := one.target_span:
        return "{}\n(target scaled {:g} to {:g})".format(name, *span)
    return f"{name}\n(target standardised)"


def _stacked(networks: list[NetworkResults], curves: list, step: str) -> pd.DataFrame:
    """Each network's curves, which are indexed by the step, in one table."""
    keys = [one.label for one in networks]
    return pd.concat(curves, keys=keys, names=["method", step]).reset_index()


def _convergence(networks: list[NetworkResults]) -> Chart:
    tables = [
        pd.DataFrame(one.search.curves).rename(index=lambda row: row + 1)
        for one in networks
        if one.search
    ]
    data, scales = _stacked(networks, tables, "generation"), _by_scale(networks)
    titles = {"best_fitness": "Best so far", "mean_fitness": "Mean of the population"}

    def draw(figure: Figure) -> None:
        grid = figure.subplots(len(scales), 2, sharey="row", squeeze=False)
        for row, alike in zip(grid, scales, strict=True):
            own = data[data["method"].isin([one.label for one in alike])]
            for axes, (curve, title) in zip(row, titles.items(), strict=True):
                for index, (one, table) in enumerate(zip(networks, tables, strict=True)):
                    if one.loss_scale == alike[0].loss_scale:
                        axes.plot(table[curve], label=shorten(one.label, 34), **line(index))
                axes.set(title=title, xlabel="Generation")
                loss_axes(axes, own[list(titles)])
            row[0].set_ylabel(_loss_name(alike[0]))
        legend(figure)

    caption = (
        "Fitness is the error on the training rows, so lower is better. Means over the splits."
    )
    for one in networks:
        if epochs := one.settings.fitness_epochs:
            caption += f" For {one.label}, it is measured after {epochs} epochs of training."
    return Chart("convergence", "Fitness by generation", caption, data, draw, 0.48 * len(scales))


def _ablation(swarms: list[NetworkResults], has_others: bool) -> Chart:
    metric = swarms[0].results.main_metric
    rows = []
    for one in swarms:
        for name, split in (("fitness", "train"), (metric, "test")):
            if score := one.scored.score(name, split):
                rows.append((one.label, name, *interval(score)))
    data = pd.DataFrame(rows, columns=["method", "measure", "mean", "low", "high"])
    titles = {"fitness": "Final training error", metric: f"{LABELS[metric]} on held-out rows"}

    def draw(figure: Figure) -> None:
        for axes, (measure, title) in zip(panels(figure, 2), titles.items(), strict=True):
            draw_intervals(axes, data[data["measure"] == measure], measure, colour(0))
            axes.set_xlabel(title)
            axes.locator_params(axis="x", nbins=4)

    caption = "Each swarm's best particle, with 95% intervals corrected for overlapping splits."
    caption += " Swarms whose loss is scaled in another way are left out." * has_others
    title = "The effect of each change to the swarm"
    return Chart("ablation", title, caption, data, draw, 0.12 + 0.04 * len(swarms))


def _losses(examples: list[NetworkResults]) -> Chart:
    networks = examples[:MOST_PANELS]
    tables = [one.results.table(one.scored, "history") for one in networks]
    data, one_scale = _stacked(networks, tables, "epoch"), len(_by_scale(networks)) == 1

    def draw(figure: Figure) -> None:
        grid = panels(figure, len(tables), sharey=one_scale)
        for axes, one, table in zip(grid, networks, tables, strict=True):
            for index, curve in enumerate(table):
                name = curve.removesuffix("_loss").capitalize()
                axes.plot(table[curve], label=name, **line(index))
            if "validation_loss" in table:
                best = table["validation_loss"]
                axes.plot(best.idxmin(), best.min(), "o", color="black", label="Weights kept")
            axes.set(title=shorten(one.label), xlabel="Epoch")
            loss_axes(axes, data.iloc[:, 2:] if one_scale else table)
            if not one_scale:
                axes.set_ylabel(_loss_name(one))
        if one_scale:
            figure.supylabel(_loss_name(networks[0]), ha="left", ma="center")
        legend(figure)

    caption = "On the first split. Validation rows are a part of the training rows."
    if len(networks) < len(examples):
        caption += f" These are the first {len(networks)} of {len(examples)} methods."
    aspect = grid_aspect(len(tables), panel=0.8) + 0.08
    return Chart("loss", "Training and validation loss", caption, data, draw, aspect)


def _mean_losses(networks: list[NetworkResults]) -> Chart:
    curves = [pd.Series(one.scored.curves["training_loss"], name="loss") for one in networks]
    data, scales = _stacked(networks, curves, "epoch"), _by_scale(networks)

    def draw(figure: Figure) -> None:
        for axes, alike in zip(panels(figure, len(scales), 1), scales, strict=True):
            for index, (one, curve) in enumerate(zip(networks, curves, strict=True)):
                if one.loss_scale == alike[0].loss_scale:
                    axes.plot(curve, label=shorten(one.label, 34), **line(index))
            loss_axes(axes, data["loss"][data["method"].isin([one.label for one in alike])])
            axes.set_xscale("symlog", linthresh=1, linscale=0.3)
            axes.xaxis.set_major_formatter("{x:g}")
            axes.set(xlabel="Passes over the training rows", ylabel=_loss_name(alike[0]), xlim=0)
            axes.legend()

    caption = "Means over the splits. A run that has stopped keeps its last loss."
    return Chart("mean-loss", "Training loss by epoch", caption, data, draw, 0.5 * len(scales))


def _sizes(one: NetworkResults) -> Chart:
    runs = one.results.table(one.scored, "sizes")
    errors, measure = runs[["training", "validation"]], _loss_name(one)
    dataset, network = one.results.dataset, one.network
    if not dataset.classes and network.outputs == 1:
        errors = np.sqrt(errors / network.output_weights[0]).mul(runs["scale"], axis=0)
        measure = f"Mean RMSE of a split, {axis_name(one.results, dataset.targets.columns[0])}"
    data = errors.groupby(runs["units"]).mean().reset_index()

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for index, side in enumerate(errors):
            axes.plot(runs["units"], errors[side], ".", color=colour(index), alpha=0.3, mew=0)
            axes.plot(data["units"], data[side], marker="o", label=side.capitalize(), **line(index))
        if one.settings.hidden:
            axes.axvline(one.settings.hidden[0], color=GREY, lw=0.8, label="Size in use")
        axes.locator_params(axis="x", integer=True)
        axes.set(xlabel="Hidden units", ylabel=measure)
        legend(figure)

    caption = f"{one.label} on {runs['split'].nunique()} of the splits; the test rows are not used."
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
                    "Fitness evaluations": (search or method).mean("evaluations", "train"),
                    "Epochs": method.mean("epochs", "train"),
                    "Row passes": method.mean("work", "train"),
                }
            )
    caption = (
        "Means over the splits. A forward pass over a row counts 1, forward and backward 3, and a "
        "Levenberg-Marquardt step 3 + weights / 2 for each output. For an equal-work control, the "
        "epochs are those of its best run. A control that stops early uses less than its budget."
    )
    data = pd.DataFrame(rows).dropna(axis=1, how="all")
    return Table("work", "The work of each network", caption, data)
