"""What each treatment of several objectives finds on the test problems."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from evotab.evaluation.facts import ObjectiveFacts
from evotab.evaluation.record import Method
from evotab.report.blocks import Block, Chart, Table, Text
from evotab.report.plots import legend
from evotab.report.results import StudyResults
from evotab.report.style import GREY, points

MEASURES = {
    "hypervolume": "Hypervolume",
    "igd": "IGD",
    "largest_gap": "Largest gap",
    "distance_to_front": "Distance to the front",
}


def blocks(results: StudyResults) -> Iterator[Block]:
    settings, methods = results.study.objectives, results.methods("objectives")
    if not (settings and methods):
        return
    evaluations = settings.solutions * settings.population * settings.generations
    yield Text(
        f"Each treatment ranked the population ({settings.population}) of the same NSGA-II, made "
        f"{evaluations:,} evaluations of each problem, and returned at most {settings.solutions} "
        "solutions. The Pareto treatment made one search, whose front was thinned to that "
        "number. The others made one search per solution, with weights or tolerances spread "
        f"evenly over the true front's extent. The comparison was repeated {settings.runs} times.",
        "method",
    )
    shapes = ObjectiveFacts.of(results.records["objectives"]).shapes
    yield _solutions(results, methods, shapes)
    yield _measures(methods, shapes)


def _solutions(results: StudyResults, methods: list[Method], shapes: dict[str, str]) -> Chart:
    truths = pd.read_csv(results.folder / "objectives" / "true-fronts.csv")
    data = pd.concat(
        results.table(method, "solutions").assign(treatment=method.label) for method in methods
    ).query("run == 1")

    def draw(figure: Figure) -> None:
        grid = figure.add_gridspec(len(methods), len(shapes))
        for column, (problem, shape) in enumerate(shapes.items()):
            truth = truths[truths["problem"] == problem].dropna(axis=1).drop(columns="problem")
            top = None
            for row, method in enumerate(methods):
                found = data[(data["problem"] == problem) & (data["treatment"] == method.label)]
                if truth.shape[1] == 2:
                    axes = figure.add_subplot(grid[row, column], sharex=top, sharey=top)
                    axes.plot(*truth.to_numpy().T, ".", color=GREY, markersize=1)
                    axes.set(xlabel="f₁" * (row == len(methods) - 1), ylabel="f₂" * (column == 0))
                else:
                    axes = figure.add_subplot(grid[row, column], projection="3d")
                    _draw_surface(axes, truth)
                places = found[truth.columns].to_numpy().T
                axes.plot(*places, ls="", label=method.label, **points(row))
                if row == 0:
                    top = axes
                    axes.set_title(f"{problem.upper()}, {shape}")
        legend(figure, len(methods))

    caption = (
        "The solutions of the first run, on the true front in grey; all objectives are minimised. "
        "Solutions may coincide: on a concave front, every weighted sum has its minimum at an end."
    )
    aspect = min(0.05 + len(methods) / len(shapes), 1.5)
    return Chart("treatments", "What each treatment finds", caption, data, draw, aspect)


def _draw_surface(axes: Any, truth: pd.DataFrame) -> None:
    axes.plot(*truth.to_numpy().T, ".", color=GREY, markersize=1, alpha=0.15)
    axes.view_init(25, 45)
    axes.set(xticks=[], yticks=[], zticks=[], xlabel="f₁", ylabel="f₂", zlabel="f₃")
    for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
        axis.labelpad = -14


def _measures(methods: list[Method], shapes: dict[str, str]) -> Table:
    data = pd.DataFrame(
        {
            "Problem": f"{problem.upper()}, {shape}",
            "Treatment": method.label,
            **{name: method.mean(metric, "all", problem) for metric, name in MEASURES.items()},
        }
        for problem, shape in shapes.items()
        for method in methods
    )
    caption = (
        "Means over the runs, with each objective scaled to 0 to 1 on the true front. Hypervolume "
        "is a fraction of the true front's, and higher is better. The rest are distances: from "
        "the solutions to the true front, and from that front to the nearest solution, on average "
        "(IGD) and at most (largest gap)."
    )
    return Table("treatment-scores", "The treatments compared", caption, data)
