"""The default network: the importance of its inputs, and its response curves and surfaces."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evotab.data.dataset import Dataset
from evotab.evaluation.evidence import SIGNIFICANCE
from evotab.evaluation.facts import ModelFacts
from evotab.models.settings import DEFAULT_MODEL, ModelSettings
from evotab.report.blocks import Block, Chart, Table, Text
from evotab.report.findings import too_few_rows
from evotab.report.panels import grid_shape, panels, thin_rows
from evotab.report.plots import axis_name, legend
from evotab.report.results import StudyResults
from evotab.report.style import GREY, line, points, shorten

MOST_BARS, MOST_LINES, MOST_SURFACES, MOST_POINTS = 15, 6, 3, 500
MOST_DRIVERS = 3


def blocks(results: StudyResults) -> Iterator[Block]:
    if not (methods := results.methods("model")):
        return
    record, dataset = results.records["model"], results.dataset
    settings, facts = ModelSettings.model_validate(record.parameters), ModelFacts.of(record)
    importance = results.table(methods[0], "importance")
    # Runs of earlier releases have no "error" or "p" column.
    importance = importance.reindex(columns=["target", "input", "rise", "error", "p"])
    responses = results.table(methods[0], "responses")
    loss = "log loss" if dataset.classes else "RMSE"
    yield Text(
        f"The default network is an ensemble of {facts.networks} networks when fitted on all "
        f"rows. Its members were weighted by their errors on up to {settings.ensemble.folds} "
        f"inner folds of the training rows. An input's importance is the rise in held-out {loss} "
        f"when its values are shuffled (shuffles per split: {facts.shuffles}). An input counts as "
        "important if the network beat a guess and the input significantly lowered its held-out "
        "error. This uses the same permutation test, corrected for all inputs.",
        role="method",
    )
    shown = responses["target"].unique()
    if len(shown) < dataset.targets.shape[1]:
        yield Text(f"Figures are drawn for the first {len(shown)} targets. The table has all.")
    averaged = (
        f"The model fitted on all rows, averaged over {facts.background} real rows whose other "
        "inputs stay as they are. It shows what the model learnt, which may not be cause and "
        "effect."
    )
    answers = []
    for number, target in enumerate(shown, start=1):
        ranked = importance[importance["target"] == target]
        own = responses[responses["target"] == target]
        answers.append(_drivers(target, ranked, results))
        yield _importance_chart(number, target, ranked, loss, results)
        yield _curves_chart(number, target, own[own["second"].isna()], results, averaged)
        if len(surface := own[own["second"].notna()]):
            yield _surface_chart(number, target, surface, results, averaged)
    yield Text(" ".join(answers), role="body" if results.study.paper else "answer")
    yield Table(
        name="importance",
        title="Importance of the inputs",
        caption=f"The rise in {loss} with the input shuffled, on the held-out rows of all splits. "
        "p is corrected for the number of inputs.",
        data=importance.set_axis(
            ["Target", "Input", f"Rise in {loss}", "Standard error", "p"], axis=1
        ),
        digits={"p": 2},
    )


def _drivers(target: str, ranked: pd.DataFrame, results: StudyResults) -> str:
    skill = results.skill
    drivers = ranked["input"][(ranked["p"] < SIGNIFICANCE) & (ranked["rise"] > 0)][:MOST_DRIVERS]
    if skill.beats_guess(DEFAULT_MODEL, target) and len(drivers):
        return f"The predictions of {target} depend most on {', then '.join(drivers)}."
    if ranked["p"].isna().all():
        return f"The inputs of {target} were not tested in this run."
    if skill.evidence.is_scant:
        return (
            f"No input is named as important for {target}: {too_few_rows(skill.evidence)} the "
            "inputs."
        )
    return f"The default network found no input that clearly affects {target}."


def _importance_chart(
    number: int, target: str, ranked: pd.DataFrame, loss: str, results: StudyResults
) -> Chart:
    top = ranked[:MOST_BARS]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        places = np.arange(len(top))
        axes.barh(
            places, top["rise"], 0.65, xerr=top["error"].fillna(0), error_kw={"linewidth": 0.8}
        )
        axes.set_yticks(places, [shorten(name) for name in top["input"]])
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.invert_yaxis()
        axes.set_xlabel(f"Rise in {loss} of {axis_name(results, target, 40)}")

    caption = [
        f"The rise in held-out {loss} when one input is shuffled, with its standard error. "
        "Correlated inputs can each look less important than they are.",
        *[f"These are the first {len(top)}."] * (len(top) < len(ranked)),
        *ModelFacts.of(results.records["model"]).importance_limits,
    ]
    title, aspect = f"Importance of the inputs for {target}", 0.16 + 0.035 * len(top)
    return Chart(f"importance-{number}", title, " ".join(caption), ranked, draw, aspect)


def _outputs(responses: pd.DataFrame, dataset: Dataset, most: int) -> list[str]:
    """The target, the rarer of two classes, or the commonest of more."""
    if not dataset.classes:
        return [responses["output"].iloc[0]]
    order = np.argsort(-np.bincount(dataset.y, minlength=len(dataset.classes)), kind="stable")
    return [dataset.classes[place] for place in (order[1:] if len(order) == 2 else order[:most])]


def _quantity(outputs: list[str], results: StudyResults) -> str:
    if not results.dataset.classes:
        return f"Predicted {axis_name(results, outputs[0])}"
    return "Probability" if len(outputs) > 1 else f"Probability of {shorten(outputs[0])}"


def _curves_chart(
    number: int, target: str, curves: pd.DataFrame, results: StudyResults, averaged: str
) -> Chart:
    dataset = results.dataset
    names, outputs = curves["first"].unique(), _outputs(curves, dataset, MOST_LINES)
    real = thin_rows(dataset.inputs, MOST_POINTS)[0]

    def draw(figure: Figure) -> None:
        grid = panels(figure, len(names), sharey=True)
        for axes, name in zip(grid, names, strict=True):
            _draw_curves(axes, curves[curves["first"] == name], outputs, real[name])
            axes.set_xlabel(axis_name(results, name, 24))
        figure.supylabel(_quantity(outputs, results))
        if len(outputs) > 1:
            legend(figure, 4, grid[0].lines[: len(outputs)], title=shorten(target))

    caption = f"{averaged} Ticks mark the values of up to {MOST_POINTS} real rows."
    if len(outputs) == MOST_LINES < len(dataset.classes):
        caption += f" These are the {MOST_LINES} commonest classes."
    data = curves[["output", "first", "category", "x", "response"]]
    data = data.rename(columns={"first": "input", "x": "value"})
    title = f"How {target} responds to its main inputs"
    aspect = 0.08 + 0.3 * grid_shape(len(names))[0]
    return Chart(f"response-curves-{number}", title, caption, data, draw, aspect, shows_rows=True)


def _draw_curves(axes: Axes, curves: pd.DataFrame, outputs: list[str], real: pd.Series) -> None:
    is_text = curves["category"].notna().any()
    for index, output in enumerate(outputs):
        curve = curves[curves["output"] == output]
        across = range(len(curve)) if is_text else curve["x"]
        look = {"ls": "none", **points(index)} if is_text else line(index)
        axes.plot(across, curve["response"], label=shorten(output, 16), **look)
    if is_text:
        labels = [shorten(label, 10) for label in curve["category"]]
        crowded = len(labels) * max(map(len, labels)) > 18
        axes.set_xticks(range(len(labels)), labels, rotation=90 if crowded else 0)
        axes.set_xlim(-0.5, len(labels) - 0.5)
    else:
        foot = axes.get_xaxis_transform()
        axes.plot(real, np.full(len(real), 0.02), "|", color=GREY, mew=0.5, transform=foot)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=bool((curve["x"] % 1 == 0).all())))


def _surface_chart(
    number: int, target: str, surface: pd.DataFrame, results: StudyResults, averaged: str
) -> Chart:
    dataset = results.dataset
    first, second = surface["first"].iloc[0], surface["second"].iloc[0]
    outputs = _outputs(surface, dataset, MOST_SURFACES)
    real = thin_rows(dataset.inputs, MOST_POINTS)[0]
    shown = surface[surface["output"].isin(outputs)]

    def draw(figure: Figure) -> None:
        row = panels(figure, len(outputs), sharey=True)
        levels = MaxNLocator(12).tick_values(shown["response"].min(), shown["response"].max())
        for axes, output in zip(row, outputs, strict=True):
            grid = shown[shown["output"] == output].pivot(index="y", columns="x", values="response")
            bands = axes.contourf(grid.columns, grid.index, grid, levels=levels)
            axes.scatter(real[first], real[second], s=7, c="white", ec="black", lw=0.4)
            axes.set_xlabel(axis_name(results, first))
            if len(outputs) > 1:
                axes.set_title(f"{shorten(target, 10)} = {shorten(output, 14)}")
        row[0].set_ylabel(axis_name(results, second))
        figure.colorbar(bands, ax=row, label=_quantity(outputs, results))

    caption = (
        f"{averaged} Dots are up to {MOST_POINTS} real rows; far from them, the surface is an "
        "extrapolation."
    )
    if len(outputs) == MOST_SURFACES < len(dataset.classes):
        caption += f" These are the {MOST_SURFACES} commonest classes."
    data = surface[["output", "first", "x", "second", "y", "response"]]
    title, aspect = f"{target} against {first} and {second}", 0.62 if len(outputs) == 1 else 0.36
    return Chart(f"response-surface-{number}", title, caption, data, draw, aspect, shows_rows=True)
