"""What the searches over a network's size and shape found."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evotab.evaluation.record import Method
from evotab.networks.structure.settings import ArchitectureSearch, Mpann
from evotab.report.blocks import Block, Chart, Table, Text
from evotab.report.plots import axis_name, legend, loss_axes
from evotab.report.results import StudyResults
from evotab.report.style import GREY, colour, marked_line

SIDES = {"train": "Training rows", "validation": "Validation rows", "test": "Test rows"}
WHOLE = "all rows"


def blocks(results: StudyResults) -> Iterator[Block]:
    methods = {method.name: method for method in results.methods("structure")}
    for settings in results.study.structure:
        if method := methods.get(settings.name):
            if isinstance(settings, Mpann):
                yield from _sizes(results, method, settings)
            else:
                yield from _architecture(results, method, settings)


def _sizes(results: StudyResults, method: Method, settings: Mpann) -> Iterator[Block]:
    search = settings.search
    yield Text(
        f"{method.label}: Pareto differential evolution ({search.population} children in each of "
        f"{search.generations} generations) minimised the training loss and the number of "
        f"{settings.activation} hidden units, up to {settings.hidden}. Each child was trained for "
        f"{settings.train.epochs} epochs ({settings.train.optimiser}). The smallest network with "
        f"a squared validation error within {100 * settings.tolerance:g}% of the lowest was "
        "chosen.",
        "method",
    )
    table = results.table(method, "sizes")
    fronts, saved = table[table["split"] != WHOLE], table[table["split"] == WHOLE]
    chosen = fronts.loc[fronts["chosen"], "units"]
    if not results.study.paper:
        said = (
            f"{method.label}: hidden units needed to come within {100 * settings.tolerance:g}% of "
            f"the lowest squared validation error: {chosen.median():g}"
        )
        if chosen.nunique() > 1:
            said += (
                f" (the median of the splits, which range from {chosen.min()} to {chosen.max()})"
            )
        if "model" in method.files:
            said += f". The saved network has {saved.loc[saved['chosen'], 'units'].item()}"
        yield Text(f"{said}.", "answer")
    yield _front_chart(results, method, fronts, settings.hidden)


def _front_chart(results: StudyResults, method: Method, fronts: pd.DataFrame, most: int) -> Chart:
    chosen = fronts.loc[fronts["chosen"], "units"]
    units = pd.RangeIndex(1, most + 1, name="units")
    filled = pd.concat(
        front.set_index("units")[list(SIDES)].reindex(units, method="ffill")
        for _, front in fronts.groupby("split")
    ).groupby("units")
    data = filled.mean().assign(chosen=chosen.value_counts().reindex(units, fill_value=0))
    low, high = filled["test"].quantile(0.25), filled["test"].quantile(0.75)

    def draw(figure: Figure) -> None:
        above, below = figure.subplots(2, sharex=True, height_ratios=(3, 1))
        for index, (side, label) in enumerate(SIDES.items()):
            above.plot(units, data[side], label=label, **marked_line(index))
        above.fill_between(units, low, high, color=colour(2), alpha=0.15, linewidth=0)
        above.set_ylabel(_error_label(results))
        legend(figure)
        below.bar(units, data["chosen"], color=GREY)
        below.set(xlabel="Hidden units", ylabel="Times chosen")
        below.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
        below.yaxis.set_major_locator(MaxNLocator(3, integer=True))

    caption = (
        "For each size, the network on the front that has the least training loss with at most "
        "that many units: means over the splits, with the middle half of the test errors shaded. "
        "Below, the sizes that the validation rows chose; the test rows were not used."
    )
    title = f"{method.label}: error against hidden units"
    return Chart(f"{method.name}-front", title, caption, data.reset_index(), draw)


def _error_label(results: StudyResults) -> str:
    dataset = results.dataset
    if dataset.classes:
        return "Balanced error rate" if dataset.balanced else "Error rate"
    if len(dataset.targets.columns) > 1:
        return "RMSE (standard deviations of the targets)"
    return f"Mean RMSE of a split, {axis_name(results, dataset.targets.columns[0])}"


def _architecture(
    results: StudyResults, method: Method, settings: ArchitectureSearch
) -> Iterator[Block]:
    search = settings.search
    fitness = "loss" if settings.objective == "loss" else "error rate"
    yield Text(
        f"{method.label}: a genetic algorithm ({search.population} individuals, "
        f"{search.generations} generations, {search.selection} selection, {search.mixing} "
        f"crossover, {100 * search.elite:g}% elite) chose up to {settings.layers} hidden layers, "
        f"their widths ({', '.join(map(str, settings.widths))}) and activations "
        f"({', '.join(settings.activations)}), the optimiser ({', '.join(settings.optimisers)}) "
        f"and its rate. Each design was trained for up to {settings.epochs} epochs, and its "
        f"fitness was its {fitness} on validation rows.",
        "method",
    )
    designs = results.table(method, "designs").astype({"split": str})
    if not results.study.paper and "model" in method.files:
        saved = designs.iloc[-1]
        yield Text(
            f"{method.label}: the saved network was trained by {saved['optimiser']}; its hidden "
            f"layers: {saved['layers']}.",
            "answer",
        )
    yield _fitness_chart(results, method, fitness)
    yield Table(
        f"{method.name}-designs",
        f"{method.label}: the best design of each split",
        "These designs were chosen by their fitness, so it is optimistic. The test scores are not.",
        designs.rename(columns=lambda name: name.replace("_", " ").capitalize()),
    )


def _fitness_chart(results: StudyResults, method: Method, fitness: str) -> Chart:
    curves = {"Best": method.curves["best_fitness"], "Mean": method.curves["mean_fitness"]}
    data = pd.DataFrame({"Generation": np.arange(len(curves["Best"])) + 1, **curves})

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        for index, name in enumerate(curves):
            axes.plot(data["Generation"], data[name], label=name, **marked_line(index))
        axes.set(xlabel="Generation", ylabel=f"Fitness: {fitness} on validation rows")
        loss_axes(axes, data[list(curves)])
        axes.legend()

    caption = "The best and the mean of each generation, averaged over the splits. Lower is better."
    if not results.dataset.classes:
        caption += " The loss is the mean squared error of the standardised targets."
    title = f"{method.label}: fitness by generation"
    return Chart(f"{method.name}-fitness", title, caption, data, draw, 0.5)
