"""The scores of every method that predicts."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from evotab.config.outputs import PREDICTION_METRICS
from evotab.evaluation.metrics import HIGHER_IS_BETTER, LABELS
from evotab.evaluation.paired import interval
from evotab.evaluation.scoring import has_zero
from evotab.report.blocks import Block, Chart, Table
from evotab.report.panels import grid_shape, panels
from evotab.report.plots import axis_name, draw_intervals
from evotab.report.ranking import ranked, scored_targets
from evotab.report.results import StudyResults, means_of
from evotab.report.style import GREY, colour

# The error rate follows from the accuracy, and recall has a table of its own.
NOT_IN_TABLE = ("error", "recall")
CLASSES_SIDE_BY_SIDE = 8


def blocks(results: StudyResults) -> Iterator[Block]:
    if not ranked(results):
        return
    targets = list(results.dataset.targets)
    yield _comparison(results)
    for number, target in enumerate(targets, start=1):
        for split in ("test", "train"):
            yield _score_table(results, target, split, f"-{number}" if len(targets) > 1 else "")
    if results.dataset.classes:
        yield _recall_table(results)


def _comparison(results: StudyResults) -> Chart:
    metric, targets = results.main_metric, scored_targets(results)
    order = ranked(results)
    rows = []
    for target in targets:
        for method in order:
            score = method.score(metric, "test", target)
            assert score
            rows.append((target, method.label, *interval(score)))
    data = pd.DataFrame(rows, columns=["target", "method", "mean", "low", "high"])
    colours = [GREY if method.name in results.study.baselines else colour(0) for method in order]

    def draw(figure: Figure) -> None:
        for axes, target in zip(panels(figure, len(targets)), targets, strict=True):
            draw_intervals(axes, data[data["target"] == target], metric, colours)
            axes.set_xlabel(f"{LABELS[metric]}, {axis_name(results, target)}")

    better = "Higher" if metric in HIGHER_IS_BETTER else "Lower"
    caption = (
        f"{LABELS[metric]} on held-out rows, with 95% intervals corrected for overlapping splits "
        f"where there are several. {better} is better; the baselines are grey."
    )
    aspect = grid_shape(len(targets))[0] * (0.1 + 0.034 * len(order))
    named = data.rename(columns={"mean": metric})
    return Chart("comparison", "The methods compared", caption, named, draw, aspect)


def _score_table(results: StudyResults, target: str, split: str, suffix: str) -> Table:
    dataset = results.dataset
    metrics = [m for m in PREDICTION_METRICS[results.table_facts.task] if m not in NOT_IN_TABLE]
    caption = "Each repeat of the splits is scored on its pooled predictions; these are the means."
    if not dataset.classes:
        caption += (
            " RMSE, MAE and bias (the mean of predicted − measured) are in the target's units."
        )
        if has_zero(dataset, target):
            metrics.remove("mape")
            caption += " MAPE is left out, because it divides by the target, which has zeros."
    data = means_of(ranked(results, target), {LABELS[m]: (m, split, target) for m in metrics})
    rows = "held-out" if split == "test" else "training"
    return Table(f"scores-{split}{suffix}", f"{target}: scores on {rows} rows", caption, data)


def _recall_table(results: StudyResults) -> Table:
    target, classes = results.dataset.targets.columns[0], results.dataset.classes
    order = ranked(results)
    recalls = [[m.mean("recall", target=f"{target}: {label}") for label in classes] for m in order]
    data = pd.DataFrame(recalls, [method.label for method in order], classes).rename_axis("Method")
    if len(classes) > CLASSES_SIDE_BY_SIDE:
        data = data.T.rename_axis("Class")
    caption = "The fraction of each class's held-out rows that were classified correctly."
    return Table("recall", "Recall by class", caption, data.reset_index(allow_duplicates=True))
