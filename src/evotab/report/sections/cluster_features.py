"""Clustering with feature selection: the fronts, and which columns were chosen."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evotab.clustering.settings import FeatureSearch
from evotab.evaluation.record import Method
from evotab.names import counted
from evotab.report.blocks import Block, Chart, Text
from evotab.report.plots import legend
from evotab.report.results import StudyResults
from evotab.report.style import GREY, colour, points, shorten

MOST_BARS = 40
BARS = ((True, "Selected", colour(0)), (False, "Not selected", GREY))


def blocks(results: StudyResults) -> Iterator[Block]:
    methods = [method for method in results.methods("clusters") if "subsets" in method.files]
    for method in methods:
        suffix = f"-{method.name}" if len(methods) > 1 else ""
        columns = results.table(method, "columns")
        if not results.study.paper:
            kept = columns.loc[columns["selected"], "column"]
            names = ", ".join(kept[:MOST_BARS]) + (", …" if len(kept) > MOST_BARS else "")
            yield Text(
                f"{method.label} kept {len(kept)} of {len(columns)} columns: {names}.", "answer"
            )
        yield _fronts(method, results.table(method, "subsets"), suffix)
        yield _usage(method, columns, suffix)
        yield Text(_described(method), "method")


def _fronts(method: Method, front: pd.DataFrame, suffix: str) -> Chart:
    chosen = front[front["chosen"]].iloc[0]
    label = f"Chosen: {counted(int(chosen['clusters']), 'cluster')}"

    def draw(figure: Figure) -> None:
        for axes, quality in zip(figure.subplots(1, 2), ("cohesion", "separation"), strict=True):
            for index, (clusters, rows) in enumerate(front.groupby("clusters")):
                best = rows.groupby("features")[quality].max()
                name = counted(clusters, "cluster")
                axes.plot(best, linewidth=0.8, markersize=3, label=name, **points(index))
            ring = {"facecolors": "none", "edgecolors": "black", "zorder": 3}
            axes.scatter(chosen["features"], chosen[quality], 110, label=label, **ring)
            axes.set(xlabel="Features", ylabel=f"{quality.capitalize()} (higher is better)")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        legend(figure, 4)

    caption = (
        "The best that the search found for each number of clusters and of features. The ring "
        "marks the chosen solution, whose clusters best explain all the columns (BIC). It may not "
        "be the best on either measure, so it can lie below its line."
    )
    title = f"{method.label}: a front for each number of clusters"
    return Chart(f"feature-fronts{suffix}", title, caption, front, draw, 0.5)


def _usage(method: Method, columns: pd.DataFrame, suffix: str) -> Chart:
    ranked = columns.sort_values(["selected", "share"], ascending=False, kind="stable")
    bars = ranked[:MOST_BARS].sort_index()

    def draw(figure: Figure) -> None:
        axes, places = figure.add_subplot(), np.arange(len(bars))
        for selected, label, fill in BARS:
            if (own := (bars["selected"] == selected).to_numpy()).any():
                axes.bar(places[own], 100 * bars["share"][own], color=fill, label=label)
        axes.set_xticks(places, [shorten(name, 16) for name in bars["column"]], rotation=90)
        axes.set_ylabel("Solutions that use it (%)")
        legend(figure, 2)

    caption = "The percentage of the fronts' solutions that use each column."
    if len(bars) < len(columns):
        caption += f" It shows {len(bars)} of {len(columns):,}: those kept, then the most used."
    title = f"{method.label}: how often each column is chosen"
    return Chart(f"feature-usage{suffix}", title, caption, columns, draw, 0.5)


def _described(method: Method) -> str:
    given = method.parameters.get("features") or method.parameters
    settings = FeatureSearch.model_validate({key: given[key] for key in FeatureSearch.model_fields})
    search = {"elsa": "ELSA", "nsga2": "NSGA-II"}[settings.search]
    model = {"kmeans": "k-means", "mixture": "a Gaussian mixture"}[settings.model]
    said = (
        f"{method.label}: {search} scored {settings.elsa.evaluations:,} subsets of standardised "
        f"columns, each with 2 to {settings.max_clusters} clusters by {model}, on cohesion, "
        "separation, few clusters and few columns. BIC over all columns chose from the front."
    )
    if settings.refine:
        said += " The rows were then clustered again on every column that the clusters explain."
    return said
