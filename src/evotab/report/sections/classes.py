"""Held-out predictions of classes: confusion matrices and ROC curves."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evotab.evaluation.metrics import auc, confusion
from evotab.report.blocks import Block, Chart
from evotab.report.panels import grid_aspect, panels
from evotab.report.plots import legend
from evotab.report.ranking import featured_methods
from evotab.report.results import StudyResults
from evotab.report.style import GREY, line, shorten

MOST_METHODS = 5
CLASSES_SIDE_BY_SIDE = 4
CLASSES_WITH_COUNTS = 12
CLASSES_WITH_CURVES = 6
POINTS_PER_CURVE = 200


def blocks(results: StudyResults) -> Iterator[Block]:
    methods = featured_methods(results, MOST_METHODS)
    if methods and results.dataset.classes:
        held_out = {method.label: results.first_predictions(method) for method in methods}
        target, classes = results.dataset.targets.columns[0], results.dataset.classes
        yield _confusion(held_out, target, classes)
        yield _roc(held_out, {one.label: one.mean("auc") for one in methods}, target, classes)


def _confusion(held_out: dict[str, pd.DataFrame], target: str, classes: list[str]) -> Chart:
    def count(table: pd.DataFrame) -> np.ndarray:
        true, predicted = (
            pd.Index(classes).get_indexer(table[f"{target} ({side})"])
            for side in ("true", "predicted")
        )
        return confusion(true, predicted, len(classes))

    # Large matrices leave room for one method only.
    labels = list(held_out)[: None if len(classes) <= CLASSES_SIDE_BY_SIDE else 1]
    matrices = {label: count(held_out[label]) for label in labels}
    data = pd.DataFrame(
        [
            (label, classes[true], classes[predicted], counts[true, predicted])
            for label, counts in matrices.items()
            for true, predicted in np.argwhere(counts)
        ],
        columns=["method", "true", "predicted", "rows"],
    )

    def draw(figure: Figure) -> None:
        for axes, label in zip(panels(figure, len(matrices)), matrices, strict=True):
            _draw_matrix(axes, matrices[label], classes)
            axes.set_title(shorten(label, 24))
        figure.supxlabel(f"Predicted {shorten(target)}")
        figure.supylabel(f"True {shorten(target)}")

    caption = "Held-out rows of the first repeat. The shade shows the fraction of the true class."
    aspect = grid_aspect(len(matrices), panel=1.0) + 0.04
    return Chart("confusion", "Confusion matrices", caption, data, draw, aspect)


def _draw_matrix(axes: Axes, counts: np.ndarray, classes: list[str]) -> None:
    fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(fractions, cmap="Blues", vmin=0, vmax=1)
    if len(classes) > CLASSES_WITH_COUNTS:
        return
    names = [shorten(name, 15) for name in classes]
    slanted = max(map(len, names)) * len(names) > 14
    axes.set_xticks(
        range(len(names)), names, rotation=35 * slanted, ha="right" if slanted else "center"
    )
    axes.set_yticks(range(len(names)), names)
    for (true, predicted), count in np.ndenumerate(counts):
        ink = "white" if fractions[true, predicted] > 0.6 else "black"
        axes.text(predicted, true, str(count), ha="center", va="center", color=ink)


def _roc(
    held_out: dict[str, pd.DataFrame], aucs: dict[str, float], target: str, classes: list[str]
) -> Chart:
    sizes = next(iter(held_out.values()))[f"{target} (true)"].value_counts()
    # With two classes, show the rarer one. The other's curve is its mirror image.
    shown = list(sizes.index[1:] if len(classes) == 2 else sizes.index[:CLASSES_WITH_CURVES])
    shown = [name for name in classes if name in shown] or list(sizes.index)
    curves = {
        (name, label): _curve(
            (table[f"{target} (true)"] == name).to_numpy(),
            table[f"{name} (probability)"].to_numpy(),
        ).assign(method=label, positive=name)
        for name in shown
        for label, table in held_out.items()
    }

    def draw(figure: Figure) -> None:
        for axes, name in zip(panels(figure, len(shown)), shown, strict=True):
            axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
            for index, label in enumerate(held_out):
                curve = curves[name, label]
                area = f" (AUC {aucs[label]:.3f})" if len(classes) == 2 else ""
                rates = curve["false positive rate"], curve["true positive rate"]
                axes.plot(*rates, label=f"{shorten(label)}{area}", **line(index))
            axes.set(title=shorten(name), xlabel="False positive rate", ylabel="True positive rate")
            axes.set_box_aspect(1)
        if len(shown) == 1:
            axes.legend(loc="lower right")
        else:
            legend(figure)

    caption = "The named class against the rest, on held-out rows of the first repeat."
    caption += " AUC is over all repeats, as in the table of scores." * (len(classes) == 2)
    if len(classes) > CLASSES_WITH_CURVES:
        caption += f" Only the {CLASSES_WITH_CURVES} largest classes are shown."
    aspect = grid_aspect(len(shown), panel=1.0) + 0.06
    return Chart("roc", "ROC curves", caption, pd.concat(curves.values()), draw, aspect)


def _curve(positive: np.ndarray, score: np.ndarray) -> pd.DataFrame:
    distinct = np.unique(score)[::-1]
    places = np.unique(np.linspace(0, len(distinct) - 1, POINTS_PER_CURVE).astype(int))
    cuts = np.concatenate([[np.inf], distinct[places]])

    def rate(rows: np.ndarray) -> np.ndarray:
        return 1 - np.searchsorted(np.sort(score[rows]), cuts) / max(rows.sum(), 1)

    rates = {"false positive rate": rate(~positive), "true positive rate": rate(positive)}
    return pd.DataFrame({**rates, "area under this curve": auc(positive, score)})
