"""The scores that `evotab predict` prints for a file that has the target."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from evotab.cli.run_folder import ModelFile, real_rows
from evotab.evaluation.metrics import LABELS, class_metrics, confusion, recalls, regression_metrics
from evotab.models.columns import Target
from evotab.models.prediction import interval_columns, output_names, predicted_column
from evotab.models.saved import SavedModel
from evotab.names import counted, listed, quoted
from evotab.reading.cells import Cells


def score_lines(model: SavedModel, cells: Cells, added: pd.DataFrame) -> list[str]:
    """Rows whose target is blank or unreadable are left out of the scores."""
    return [
        line
        for target in model.targets
        # Rules for a numeric target say only high or low.
        if cells.has(target.name) and (model.fitted.predicts_targets or target.classes)
        if predicted_column(target.name) in added
        for line in (_of_classes if target.classes else _of_numbers)(model, target, cells, added)
    ]


def _of_numbers(
    model: SavedModel, target: Target, cells: Cells, added: pd.DataFrame
) -> Iterator[str]:
    true = cells.as_numbers(cells.find(target.name)).values.to_numpy()
    predicted = added[predicted_column(target.name)].to_numpy()
    if not (known := np.isfinite(true)).any():
        return
    true, predicted = true[known], predicted[known]
    yield _line(target, len(true), regression_metrics(true, predicted))
    if (true == 0).any():
        yield "MAPE is left out, because the target is zero in some rows."
    if target.margin is not None and model.level is not None:
        low, high = added[interval_columns(model, target.name)].to_numpy()[known].T
        covered = np.mean((low <= true) & (true <= high))
        yield f"The {100 * model.level:g}% intervals hold {covered:.0%} of the true values."


def _of_classes(
    model: SavedModel, target: Target, cells: Cells, added: pd.DataFrame
) -> Iterator[str]:
    labels = cells.as_labels(target.name, target.classes).values.astype("str")
    if not (known := labels.notna().to_numpy()).any():
        return
    # A class that the model never saw, or a row that no rule decides, counts as a miss.
    unseen = sorted(set(labels[known]) - set(target.classes))
    classes = pd.Index([*target.classes, *unseen])
    true = classes.get_indexer(labels[known])
    predicted = classes.get_indexer(added[predicted_column(target.name)][known])
    undecided = np.count_nonzero(predicted < 0)
    predicted[predicted < 0] = len(classes)
    probabilities = np.zeros((len(true), len(classes) + 1))
    shown = ["accuracy", "balanced_accuracy", "f1"]
    if output_names(model)[0] in added:
        probabilities[:, : len(target.classes)] = added[output_names(model)][known]
        shown += ["auc", "log_loss"]
    metrics = class_metrics(true, predicted, probabilities)
    yield _line(target, len(true), {name: metrics[name] for name in shown})
    recall = recalls(confusion(true, predicted, len(classes) + 1))
    by_class = (f"{c} {r:.3g}" for c, r in zip(classes, recall, strict=False) if np.isfinite(r))
    yield f"Recall: {listed(by_class, 20)}"
    if undecided:
        yield f"Rows that no rule decides count as misses: {undecided:,}."
    if unseen:
        yield f"The model never saw the class {quoted(unseen)}."


def _line(target: Target, rows: int, metrics: Mapping[str, float]) -> str:
    values = (f"{LABELS[name]} {v:.4g}" for name, v in metrics.items() if np.isfinite(v))
    return f"{target.name}, on {counted(rows, 'row')}: {', '.join(values)}"


def cautions(found: ModelFile, inputs: pd.DataFrame) -> Iterator[str]:
    """Warn if the scores include rows that the model was fitted on."""
    fitted_on = real_rows([found])
    hashes = [hash_pandas_object(one, index=False) for one in (inputs[list(fitted_on)], fitted_on)]
    if seen := hashes[0].isin(hashes[1]).sum():
        yield f"The model was fitted on the inputs of {seen:,} of these rows, which flatters it."
