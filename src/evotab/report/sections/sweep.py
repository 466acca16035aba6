"""A score against the setting that a study sweeps."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from evotab.config.outputs import TARGETS_IN_FIGURES
from evotab.errors import UserError, suggestion
from evotab.evaluation.metrics import metric_label
from evotab.evaluation.paired import interval
from evotab.report.blocks import Block, Chart, Table, Text
from evotab.report.downloads import shown
from evotab.report.panels import grid_aspect, panels
from evotab.report.plots import legend
from evotab.report.results import StudyResults
from evotab.report.style import points, shorten


def blocks(results: StudyResults) -> Iterator[Block]:
    sweep = results.study.sweep
    if not sweep or not results.variants:
        return
    setting = sweep.setting.rpartition(".")[2].replace("_", " ")
    metric = sweep.metric or _usual_metric(results.variants[0])
    values = [str(value) for value in sweep.values]
    data = _scores(results, metric, values)
    targets = list(data["target"].unique())[:TARGETS_IN_FIGURES]
    label = metric_label(metric)

    def draw(figure: Figure) -> None:
        for axes, target in zip(panels(figure, len(targets)), targets, strict=True):
            methods = data[data["target"] == target].groupby("method", sort=False)
            for index, (method, rows) in enumerate(methods):
                # Side by side, so that the intervals don't hide each other.
                places = rows["variant"] + 0.2 * ((index + 0.5) / len(methods) - 0.5)
                half = (rows["high"] - rows["mean"]).fillna(0)
                axes.errorbar(
                    places, rows["mean"], half, label=method, elinewidth=0.7, **points(index)
                )
            axes.set_xticks(range(1, len(values) + 1), [shorten(value, 14) for value in values])
            axes.set(xlabel=setting.capitalize(), ylabel=f"{label}, {shorten(target)}".strip(", "))
        legend(figure, 4)

    for (method, target), rows in data.groupby(["method", "target"], sort=False):
        if target == targets[0] and not results.study.paper and rows["mean"].notna().any():
            low, high = (rows.loc[end] for end in (rows["mean"].idxmin(), rows["mean"].idxmax()))
            yield Text(
                f"{method}: {label} ranges from {shown(low['mean'])} at {setting} {low['value']} "
                f"to {shown(high['mean'])} at {high['value']}.",
                "answer",
            )
    caption = f"Means with 95% intervals, for each value of {sweep.setting}."
    aspect = grid_aspect(len(targets))
    yield Chart("sweep", f"{label} against {setting}", caption, data, draw, aspect)
    yield Table("sweep", f"{label} by {setting}", caption, data.drop(columns="variant"))
    tried = ", ".join(values)
    yield Text(f"{sweep.setting} was set to {tried}, on the same splits and seeds.", "method")


def _usual_metric(variant: StudyResults) -> str:
    if variant.predictors():
        return variant.main_metric
    return next((score.metric for method in variant.methods() for score in method.scores), "")


def _scores(results: StudyResults, metric: str, values: list[str]) -> pd.DataFrame:
    rows = []
    for number, (value, variant) in enumerate(zip(values, results.variants, strict=True), start=1):
        for method in variant.methods():
            scores = [score for score in method.scores if score.metric == metric]
            for score in [score for score in scores if score.split != "train"] or scores:
                rows.append((number, value, method.label, score.target, *interval(score)))
    if not rows:
        measured = (s.metric for method in results.variants[0].methods() for s in method.scores)
        hint = suggestion(metric, measured)
        raise UserError(f'Study "{results.study.name}" measures no "{metric}". {hint}')
    return pd.DataFrame(
        rows, columns=["variant", "value", "method", "target", "mean", "low", "high"]
    )
