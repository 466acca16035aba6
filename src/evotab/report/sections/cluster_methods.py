"""Clustering methods side by side, and how MOCK chose the number of clusters."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evotab.clustering.settings import MockMethod
from evotab.evaluation.record import Method
from evotab.names import counted
from evotab.report.blocks import Block, Chart, Table, Text
from evotab.report.cluster_maps import draw_maps, map_data, read_map, sampling_note
from evotab.report.panels import grid_aspect
from evotab.report.results import StudyResults, means_of
from evotab.report.style import GREY, colour, line, shorten

HEADINGS = {
    "clusters": "Clusters",
    "ari": "Adjusted Rand index",
    "best_ari": "Best on the front",
    "features": "Columns",
    "feature_precision": "Precision of the columns",
    "feature_f1": "F1 of the columns",
    "stability": "Stability",
}
RIVALS = {"kmeans": "k-means", "average-link": "Average link", "single-link": "Single link"}
MAPPED_METHODS = 8


def blocks(results: StudyResults) -> Iterator[Block]:
    methods = results.methods("clusters")
    if len(methods) > 1 or any("summary" not in method.files for method in methods):
        yield _scores(methods)
        yield _partitions(results, methods[:MAPPED_METHODS])
    published = [method for method in methods if "controls" in method.files]
    for method in published:
        suffix = f"-{method.name}" if len(published) > 1 else ""
        front, controls = results.table(method, "front"), results.table(method, "controls")
        yield _fronts(front, controls, suffix)
        yield _attainment(front, len(results.dataset.classes), suffix)
        yield Text(_described(MockMethod.model_validate(method.parameters)), "method")
    kinds = (method.parameters["kind"] for method in methods)
    if given := [RIVALS[kind] for kind in kinds if kind in RIVALS]:
        yield Text(
            f"These methods were given the number of clusters: {', '.join(given)}.", "method"
        )


def _scores(methods: list[Method]) -> Table:
    table = means_of(methods, {name: (metric, "all") for metric, name in HEADINGS.items()})
    caption = (
        "Means over the runs. The adjusted Rand index is 1 for the reference partition and about "
        '0 for an unrelated one. "Best on the front" is the highest index of any partition on the '
        "front. No method used the reference."
    )
    return Table("cluster-scores", "The methods compared", caption, table.dropna(axis=1, how="all"))


def _partitions(results: StudyResults, methods: list[Method]) -> Chart:
    maps = []
    for method in methods:
        chart, ari = read_map(results, method), method.score("ari", "all")
        found = counted(int(results.table(method, "front")["clusters"].iloc[0]), "cluster")
        found += f", ARI {ari.values[0]:z.2f}" if ari else ""
        maps.append((f"{shorten(method.label)}\n{found}", chart, "cluster"))
    data = pd.concat(
        map_data(chart).filter(["x", "y", "cluster", "reference"]).assign(method=method.label)
        for method, (_, chart, _) in zip(methods, maps, strict=True)
    )
    if classes := len(results.dataset.classes):
        maps.insert(0, (f"Reference\n{counted(classes, 'cluster')}", maps[0][1], "reference"))
    return Chart(
        "cluster-partitions",
        "Each method's partition",
        f"The first run of each.{sampling_note(chart, results)}",
        data,
        lambda figure: draw_maps(figure, maps),
        grid_aspect(len(maps), panel=1.05),
    )


def _fronts(front: pd.DataFrame, controls: pd.DataFrame, suffix: str) -> Chart:
    x, y = "scaled connectivity", "scaled deviation"

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        for number, control in controls.sort_values(x).groupby("control"):
            label = "Control fronts, on uniform points" if number == 1 else None
            axes.step(control[x], control[y], where="post", color=GREY, linewidth=0.8, label=label)
        ordered, best = front.sort_values(x), front.iloc[0]
        axes.step(ordered[x], ordered[y], where="post", marker=".", label="The data's front")
        chosen = f"Chosen: {counted(int(best['clusters']), 'cluster')}"
        axes.scatter(best[x], best[y], 70, colour(1), marker="D", zorder=3, label=chosen)
        axes.set(
            xlabel="Connectivity (scaled, square root)", ylabel="Deviation (scaled, square root)"
        )
        axes.legend()

    caption = (
        "The fronts are cut to the same largest number of clusters and scaled to [0, 1]. The axes "
        "show the square roots. MOCK chooses the partition that is farthest ahead of the control "
        "fronts. This is the first run."
    )
    data = pd.concat([front.drop(columns="offered").assign(control=0), controls])
    return Chart(
        f"mock-front{suffix}", "MOCK's front beside the control fronts", caption, data, draw
    )


def _attainment(front: pd.DataFrame, reference: int, suffix: str) -> Chart:
    best = front.groupby("clusters", as_index=False)["score"].max()

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        axes.scatter(front["clusters"], front["score"], 6, GREY, linewidths=0, label="Partitions")
        axes.plot(best["clusters"], best["score"], marker="o", label="The best of each size")
        if reference:
            axes.axvline(reference, linewidth=1, zorder=0, label="The reference", **line(1))
        axes.set(xlabel="Clusters", ylabel="Attainment score")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()

    caption = "A partition's score is its distance from the control fronts. This is the first run."
    data = front[["clusters", "score"]]
    return Chart(f"mock-scores{suffix}", "MOCK's score by number of clusters", caption, data, draw)


def _described(settings: MockMethod) -> str:
    search, scaled = settings.pesa2, "standardised" if settings.standardise else "raw"
    return (
        f"MOCK minimised deviation and connectivity ({settings.neighbours} neighbours) on the "
        f"{scaled} columns, by PESA-II: {search.generations:,} generations of {search.population}, "
        f"an archive of {search.archive:,}, a grid of {search.grid} and crossover "
        f"{search.crossover}. It chose among up to {settings.max_clusters} clusters against "
        f"{settings.controls} control fronts."
    )
