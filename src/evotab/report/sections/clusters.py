"""The default clustering: its clusters, their profiles and rules, and the other good partitions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evotab.clustering.settings import ParetoMethod
from evotab.evaluation.record import Method
from evotab.names import counted, joined
from evotab.reading.dates import iso_dates
from evotab.report.blocks import Block, Chart, Table, Text
from evotab.report.cluster_maps import draw_map, draw_maps, map_data, read_map, sampling_note
from evotab.report.downloads import shown
from evotab.report.panels import grid_aspect
from evotab.report.plots import legend
from evotab.report.results import StudyResults
from evotab.report.style import GREY, points, shorten

PROFILED_COLUMNS, PROFILED_CLUSTERS, MAPPED_ALTERNATIVES = 15, 10, 5
STABLE, UNSTABLE = 0.85, 0.6
SECONDS_A_DAY = 86_400


def blocks(results: StudyResults) -> Iterator[Block]:
    methods = [method for method in results.methods("clusters") if "summary" in method.files]
    for method in methods:
        suffix = f"-{method.name}" if len(methods) > 1 else ""
        summary, chart = results.table(method, "summary"), read_map(results, method)
        if not results.study.paper:
            yield Text(_headline(results, method, summary), "answer")
        yield _map(results, chart, len(summary), suffix)
        if len(summary) > 1:
            yield _summary(results, summary, suffix)
            yield from _profiles(_with_dates(results, results.table(method, "profile")), suffix)
        if len(front := results.table(method, "front")) > 1:
            yield from _alternatives(results, method, front, chart, suffix)
        yield Text(_described(ParetoMethod.model_validate(method.parameters)), "method")


def _headline(results: StudyResults, method: Method, summary: pd.DataFrame) -> str:
    stability = method.mean("stability", "all")
    if len(summary) == 1:
        said = "There are no clear clusters: the rows are best read as one cluster."
        if stability < STABLE:
            said += (
                " Some resamples gave several clusters, so also look at the next-best partitions."
            )
        return said
    sizes = joined([f"{size:,}" for size in summary["rows"]])
    if len(summary) > PROFILED_CLUSTERS:
        sizes = f"{summary['rows'].min():,} to {summary['rows'].max():,}"
    said = f"The rows form {len(summary)} clusters, of {sizes} rows."
    measured = f"stability {stability:z.2f} (adjusted Rand index between resamples; 1 is the best)"
    if stability < UNSTABLE:
        said = (
            f"There are no clear clusters. The best partition, into {len(summary)} parts, changes "
            f"when the search is repeated: {measured}."
        )
    elif np.isfinite(stability):
        said += f" They are {'stable' if stability >= STABLE else 'fairly stable'}: {measured}."
    if reference := method.score("ari", "all"):
        target = results.dataset.targets.columns[0]
        agreement = f"{reference.values[0]:z.2f}"
        said += (
            f" The adjusted Rand index with {target}, which the search did not use, is {agreement}."
        )
    return f"{said} Every row's cluster is in {_labels_file(results, method)}."


def _labels_file(results: StudyResults, method: Method) -> str:
    return f"results/{results.study.name}/clusters/{method.files['labels']}"


def _map(results: StudyResults, chart: pd.DataFrame, clusters: int, suffix: str) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        draw_map(axes, chart, "cluster", 9 if len(chart) > 300 else 22, numbered=clusters > 1)
        axes.set(**dict(zip(("xlabel", "ylabel"), chart.attrs["labels"], strict=True)))

    caption = "The rows by cluster. Clusters are numbered by size, the largest first."
    if chart.attrs["axes"][0] not in results.dataset.inputs:
        caption += (
            " The axes are principal components of the scaled columns, so clusters that overlap "
            "here may lie apart in other directions."
        )
    title = f"A map of the {clusters} clusters" if clusters > 1 else "A map of the rows"
    caption += sampling_note(chart, results)
    return Chart(f"cluster-map{suffix}", title, caption, map_data(chart), draw, 0.7)


def _summary(results: StudyResults, summary: pd.DataFrame, suffix: str) -> Table:
    summary.insert(2, "rows (%)", 100 * summary["rows"] / len(results.dataset))
    caption = (
        "Confidence is the fraction of the rule's rows that are in the cluster. Coverage is the "
        "fraction of the cluster that the rule matches. A rule describes a cluster; it does not "
        "define it."
    )
    if "stability" in summary:
        caption += (
            " Stability is the cluster's mean Jaccard overlap with its best match in the "
            "resamples: 1 if every resample finds it exactly, and about 0.5 or less if it is not "
            "reproducible."
        )
    table = summary.drop(columns="query", errors="ignore").rename(columns=str.capitalize)
    return Table(f"cluster-summary{suffix}", "The clusters and their rules", caption, table)


def _with_dates(results: StudyResults, profile: pd.DataFrame) -> pd.DataFrame:
    """A date column's statistics as text: to the day, or to the second if it has times of day."""
    for name in results.table_facts.dates.intersection(profile["column"]):
        rows = profile["column"] == name
        steps = SECONDS_A_DAY if (results.dataset.inputs[name] % 1).any() else 1
        profile = profile.astype(dict.fromkeys(("mean", "median", "deviation"), object))
        for figure in ("mean", "median"):
            days = np.round(profile.loc[rows, figure].to_numpy(float) * steps) / steps
            profile.loc[rows, figure] = iso_dates(days).to_numpy()
        spreads = profile.loc[rows, "deviation"].dropna()
        profile.loc[spreads.index, "deviation"] = [f"{shown(days, 3)} days" for days in spreads]
    return profile


def _profiles(profile: pd.DataFrame, suffix: str) -> Iterator[Block]:
    text = profile["commonest"].notna()
    category = profile["commonest"].astype(str).map(lambda name: shorten(str(name), 10))
    typical = category + profile["share"].map("\n{:.0%}".format)
    # A time of day goes under its date.
    means = profile["mean"].map(lambda mean: shown(mean, 3).replace(" ", "\n"))
    profile["typical"] = typical.where(text, means)
    largest = profile[profile["cluster"] <= PROFILED_CLUSTERS]
    differences = largest.pivot(index="column", columns="cluster", values="difference")
    order = differences.abs().mean(axis=1).sort_values(ascending=False, kind="stable").index
    differences = differences.loc[order[:PROFILED_COLUMNS]]
    cells = largest.pivot(index="column", columns="cluster", values="typical")
    cells = cells.loc[differences.index]

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        image = axes.imshow(differences, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto")
        for (row, column), cell in np.ndenumerate(cells.fillna("").to_numpy()):
            ink = "white" if abs(differences.iloc[row, column]) > 1.5 else "black"
            axes.text(column, row, cell, ha="center", va="center", color=ink, fontsize="x-small")
        axes.set_xticks(range(cells.shape[1]), cells.columns)
        axes.set_yticks(range(len(cells)), [shorten(name) for name in cells.index])
        axes.set_xlabel("Cluster")
        figure.colorbar(image, label="From the table's mean\n(standard deviations)")

    caption = (
        "Each column's mean in its own units, or its most frequent value and that value's "
        "frequency."
    )
    limit = ""
    if cells.size < len(profile):
        limit = (
            f" It shows the {cells.shape[1]} largest clusters, on the {len(cells)} columns that "
            "differ most; its data has them all."
        )
    data = profile.drop(columns="typical").dropna(axis=1, how="all")
    aspect = max(0.28, 0.1 + 0.045 * len(cells))
    title = "What sets each cluster apart"
    yield Chart(f"cluster-profiles{suffix}", title, caption + limit, data, draw, aspect)
    numbers = data[data["column"].isin(cells.index) & (data["cluster"] <= PROFILED_CLUSTERS)]
    table = numbers.drop(columns="difference").rename(columns={"share": "frequency"})
    yield Table(
        f"cluster-values{suffix}",
        "The clusters in the columns' own units",
        f"Blanks are left out.{limit.partition(';')[0]}",
        table.rename(columns=str.capitalize),
    )


def _alternatives(
    results: StudyResults, method: Method, front: pd.DataFrame, chart: pd.DataFrame, suffix: str
) -> Iterator[Block]:
    offered = front.dropna(subset="offered")
    names = ["Chosen", *(f"Alternative {place}" for place in range(1, len(offered)))]
    titles = [
        f"{name}: {counted(k, 'cluster')}"
        for name, k in zip(names, offered["clusters"], strict=True)
    ]
    maps = [
        (title, chart, column) for title, column in zip(titles, offered["offered"], strict=True)
    ][: MAPPED_ALTERNATIVES + 1]

    def draw_front(figure: Figure) -> None:
        left, right = figure.subplots(1, 2)
        for axes, x, y in ((left, "connectivity", "variance"), (right, "clusters", "score")):
            axes.scatter(front[x], front[y], 8, np.where(front["dominated"], GREY, "black"), lw=0)
            for index, title in reversed(list(enumerate(titles[: len(maps)]))):
                row = offered.iloc[index]
                axes.scatter(row[x], row[y], 26 if index else 60, label=title, **points(index))
        left.set(
            xlabel="Connectivity (neighbours in other clusters)", ylabel="Variance (scaled columns)"
        )
        right.set(xlabel="Clusters", ylabel="Score (higher is better)", xscale="log")
        right.set_xticks([k for k in (1, 2, 3, 5, 10, 20, 50, 100) if k <= front["clusters"].max()])
        right.xaxis.set_major_formatter("{x:g}")
        right.minorticks_off()
        legend(figure, of=left.get_legend_handles_labels()[0][::-1])

    caption = (
        "Each point is a partition; the darker ones form the Pareto front of variance and "
        "connectivity. The score was learned on generated tables, and is not a probability."
    )
    if front["clusters"].iloc[0] == 1 and front["score"].idxmax() != front.index[0]:
        caption += (
            " The evidence for the partition with the highest score was too weak, so the single "
            "cluster was chosen."
        )
    yield Chart(
        f"cluster-front{suffix}", "The front of partitions", caption, front, draw_front, 0.5
    )
    if len(maps) > 1:
        caption = (
            f"Each is a column of {_labels_file(results, method)}, and of what `evotab predict` "
            f"writes, so any can be used without searching again.{sampling_note(chart, results)}"
        )
        yield Chart(
            f"cluster-alternatives{suffix}",
            "The next-best partitions",
            caption,
            map_data(chart),
            lambda figure: draw_maps(figure, maps),
            grid_aspect(len(maps)),
        )


def _described(settings: ParetoMethod) -> str:
    search = settings.pesa2
    said = (
        "For clustering, each numeric column was scaled to a standard deviation of 1, so units do "
        "not matter. Partitions from k-means, Gaussian mixtures, density trees and the neighbour "
        f"graph started a Δ-MOCK search (PESA-II, {search.generations} generations of "
        f"{search.population}) on variance and connectivity. A score learned on generated data "
        "chose among all of them. Its choice was kept only if it clearly beat the single cluster "
        "and, for categories and ratings, a model of one latent trait. If a quarter of the "
        "columns looked like noise, the search was also tried without them."
    )
    if settings.features:
        said += f" The columns were first selected by {settings.features.search.upper()}."
    if settings.resamples:
        said += (
            " Stability is the mean adjusted Rand index between the chosen partition and those of "
            f"{settings.resamples} whole searches, each on a random 80% of the rows."
        )
    return said
