"""The controllers' fronts of undershoot against speed, and their step responses."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from evotab.control.settings import Control
from evotab.control.tuning import TEST_STEPS, TUNING_STEPS
from evotab.evaluation.facts import ControlFacts
from evotab.evaluation.record import Method
from evotab.report.blocks import Block, Chart, Table, Text
from evotab.report.panels import thin_rows
from evotab.report.plots import legend
from evotab.report.results import StudyResults, means_of
from evotab.report.style import GREY, line, points

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
MOST_SAMPLES = 1000


def blocks(results: StudyResults) -> Iterator[Block]:
    settings, methods = results.study.control, results.methods("control")
    if not (settings and methods):
        return
    facts, search = ControlFacts.of(results.records["control"]), settings.search
    plant = f"({polynomial(settings.plant.numerator)}) / ({polynomial(settings.plant.denominator)})"
    limit = abs(settings.effort * facts.input_unit)
    yield Text(
        f"The plant {plant} was simulated for {facts.duration:.4g} s in {settings.samples} "
        f"samples, its input limited to ±{limit:.4g}. A network of {settings.hidden} "
        "tanh units and a PID controller were both given the error, its integral, the output's "
        "slope and the set point. NSGA-II tuned each with "
        f"{search.population * search.generations:,} evaluations, {settings.runs} times, for "
        f"undershoot and {settings.speed} time on the worst of the steps {TUNING_STEPS.tolist()}. "
        f"The steady-state error was held to {100 * settings.band:g}%, overshoot to "
        f"{100 * settings.overshoot:g}% and undershoot to {100 * settings.undershoot:g}%.",
        "method",
    )
    yield _scores(methods)
    if solved := [method for method in methods if "responses" in method.files]:
        yield _fronts(results, solved, settings)
        yield _responses(results, solved, settings)


def polynomial(coefficients: tuple[float, ...]) -> str:
    """In s, the highest power first."""
    text = ""
    for power, value in reversed(list(enumerate(reversed(coefficients)))):
        if value:
            variable = "s" * (power > 0) + str(power).translate(SUPERSCRIPTS) * (power > 1)
            factor = "" if abs(value) == 1 and power else f"{abs(value):.15g}"
            sign = (" − " if text else "−") if value < 0 else " + " * bool(text)
            text += sign + factor + variable
    return text


def _scores(methods: list[Method]) -> Table:
    sides = {"Hypervolume, tuning steps": "train", "Hypervolume, other steps": "test"}
    data = means_of(methods, {name: ("hypervolume", sides[name]) for name in sides}, "Controller")
    caption = (
        "The fraction of all allowed pairs of undershoot and time that a front dominates: means "
        f"over the runs. The other steps, {TEST_STEPS.tolist()}, lie between the tuning steps. A "
        "controller that breaks a limit on them does not count."
    )
    return Table("controller-scores", "The controllers compared", caption, data)


def _fronts(results: StudyResults, methods: list[Method], settings: Control) -> Chart:
    fronts = [results.table(method, "front") for method in methods]
    data = pd.concat(
        front[["run", "undershoot", "time"]].assign(controller=method.label)
        for front, method in zip(fronts, methods, strict=True)
    )
    area = 5 if len(data) > 50 else 30
    bounded = "bound.csv" in results.records["control"].files

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        for index, (front, method) in enumerate(zip(fronts, methods, strict=True)):
            x, y = front["time"], 100 * front["undershoot"]
            axes.scatter(x, y, area, alpha=0.6, linewidths=0, label=method.label, **points(index))
        right, top = axes.get_xlim()[1], max(axes.get_ylim()[1], 5)
        if bounded:
            bound = pd.read_csv(results.folder / "control" / "bound.csv")
            x, y = [0, *bound["time"]], [top, *(100 * bound["undershoot"]).clip(upper=top)]
            axes.fill_between(
                x, y, color=GREY, alpha=0.25, lw=0, label="Impossible for any controller"
            )
        axes.set(xlim=(0, right), ylim=(-0.02 * top, top), ylabel="Undershoot (% of the step)")
        axes.set_xlabel(f"{settings.speed.capitalize()} time (s)")
        axes.legend(markerscale=(30 / area) ** 0.5, loc="upper right")

    caption = "The front of every run, thinned to 100 controllers at most. Lower left is better."
    if bounded:
        caption += " The plant's zero in the right half-plane rules out the grey region."
    return Chart("controller-fronts", "Undershoot against speed", caption, data, draw)


def _responses(results: StudyResults, methods: list[Method], settings: Control) -> Chart:
    data = pd.concat(
        results.table(method, "responses").assign(method=method.label) for method in methods
    )
    picks = data["controller"].unique()

    def draw(figure: Figure) -> None:
        grid = figure.subplots(2, len(picks), sharex=True, sharey="row", height_ratios=(2, 1))
        for pick, (above, below) in zip(picks, grid.T, strict=True):
            above.axhspan(1 - settings.band, 1 + settings.band, color=GREY, alpha=0.3, linewidth=0)
            above.axhline(0, color=GREY, linewidth=0.5)
            for index, method in enumerate(methods):
                own = data[(data["controller"] == pick) & (data["method"] == method.label)]
                own = thin_rows(own, MOST_SAMPLES)[0]
                above.plot(own["time"], own["output"], label=method.label, **line(index))
                below.step(own["time"], own["input"], where="post", **line(index))
            above.set_title(pick.capitalize())
            below.set_xlabel("Time (s)")
        grid[0, 0].set_ylabel("Plant's output")
        grid[1, 0].set_ylabel("Plant's input")
        legend(figure)

    caption = (
        "Responses to a step of 1, for the two ends and the knee of each front, in the run with "
        "the median hypervolume. The grey band is the steady-state error allowed."
    )
    return Chart("step-responses", "Step responses", caption, data, draw)
