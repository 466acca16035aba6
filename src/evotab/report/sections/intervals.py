"""The default network's prediction intervals."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evotab.models.saved import open_model
from evotab.report.blocks import Block, Table, Text
from evotab.report.results import StudyResults

# A coverage is shown for each fifth of the predictions, if each has this many rows.
BANDS, ROWS_A_BAND, MOST_ROWS = 5, 20, 20_000


def blocks(results: StudyResults) -> Iterator[Block]:
    saved = [method for method in results.methods("model") if "model" in method.files]
    if not saved or results.dataset.classes:
        return
    model, dataset = open_model(results.file(saved[0], "model")), results.dataset
    held_out = results.first_predictions(saved[0])
    held_out = held_out.iloc[:: -(-len(held_out) // MOST_ROWS)]
    true, predicted = (
        held_out[[f"{target} ({side})" for target in dataset.targets]].to_numpy()
        for side in ("true", "predicted")
    )
    # A test table numbers its rows anew, and comes last.
    places = pd.Series(np.arange(len(dataset)), dataset.rows).groupby(level=0).last()
    interval = model.interval(dataset.inputs.iloc[places[held_out["row"]]], predicted)
    if interval is None or model.level is None:
        return
    if model.intervals:
        yield Text(
            f"The {100 * model.level:g}% prediction intervals are normalised conformal ones. A "
            "gamma regression on the prediction and the inputs estimates the size of the held-out "
            "errors. A quantile of the errors, each divided by that size, sets the width. The "
            "width grows with the distance from the table's rows.",
            role="method",
        )
    bands = zip(dataset.targets, true.T, predicted.T, interval[0].T, interval[1].T, strict=True)
    yield Table(
        name="intervals",
        title=f"{100 * model.level:g}% prediction intervals of the default network",
        caption="In each target's own units, on the held-out rows that calibrated the widths. "
        "Coverage is the fraction of true values inside their interval. `evotab predict` "
        "gives each new row its own interval.",
        data=pd.DataFrame(row for one in bands for row in _bands(*one)),
    )


def _bands(
    target: str, true: np.ndarray, predicted: np.ndarray, low: np.ndarray, high: np.ndarray
) -> Iterator[dict[str, object]]:
    count = BANDS if len(true) >= BANDS * ROWS_A_BAND else 1
    names = ["lowest fifth", "second", "middle", "fourth", "highest fifth"]
    for name, rows in zip(names, np.array_split(predicted.argsort(), count), strict=False):
        yield {
            "Target": target,
            "Predictions": name if count > 1 else "all",
            "Mean prediction": predicted[rows].mean(),
            "Median width": np.median((high - low)[rows]),
            "Coverage": np.mean(((low <= true) & (true <= high))[rows]),
        }
