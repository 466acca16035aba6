"""The columns that a saved model adds to rows of inputs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evotab.fitted import Labeller
from evotab.models.columns import Input
from evotab.models.saved import SavedModel

WARNINGS = "warnings"
MOST_NAMED = 5


def predicted_column(target: str) -> str:
    return f"{target} (predicted)"


def interval_columns(model: SavedModel, target: str) -> list[str]:
    return [f"{target} ({100 * (model.level or 0):g}% {end})" for end in ("low", "high")]


def probability_column(target: str, label: str) -> str:
    return f"{target} (probability of {label})"


def output_names(model: SavedModel) -> list[str]:
    """What the columns of `model.fitted.predict` hold."""
    if classes := model.targets[0].classes:
        return [probability_column(model.targets[0].name, label) for label in classes]
    return [target.name for target in model.targets]


def predictions(model: SavedModel, inputs: pd.DataFrame) -> pd.DataFrame:
    """Values with their intervals, classes with their probabilities, or a labeller's columns."""
    if isinstance(model.fitted, Labeller):
        return model.fitted.apply(inputs)
    # An extreme input can overflow. Its row is flagged as out of range.
    with np.errstate(over="ignore", invalid="ignore"):
        outputs = np.asarray(model.fitted.predict(inputs), dtype=float)
    columns = {}
    if classes := model.targets[0].classes:
        chosen = np.array(classes, dtype=object)[model.fitted.choose(outputs)]
        chosen[np.isnan(outputs).any(axis=1)] = None
        columns[predicted_column(model.targets[0].name)] = chosen
        columns.update(zip(output_names(model), outputs.T, strict=True))
        return pd.DataFrame(columns, inputs.index)
    interval = model.interval(inputs, outputs)
    for place, target in enumerate(model.targets):
        columns[predicted_column(target.name)] = outputs[:, place]
        for name, end in zip(interval_columns(model, target.name), interval or (), strict=False):
            columns[name] = end[:, place]
    return pd.DataFrame(columns, inputs.index)


def all_inputs(models: Sequence[SavedModel]) -> list[Input]:
    """The inputs that any of the models reads, each once."""
    columns: dict[str, Input] = {}
    for model in models:
        for column in model.inputs:
            columns.setdefault(column.name, column)
    return list(columns.values())


def row_warnings(columns: Sequence[Input], inputs: pd.DataFrame) -> pd.Series:
    """For each row, in words: its blanks, unseen categories and values out of the table's range."""
    numeric = [column for column in columns if column.categories is None]
    numbers = inputs[[column.name for column in numeric]]
    low, high = np.array([(column.low, column.high) for column in numeric]).reshape(-1, 2).T
    unseen = {
        column.name: inputs[column.name].notna() & ~inputs[column.name].isin(column.categories)
        for column in columns
        if column.categories is not None
    }
    found = {
        "blank": inputs[[column.name for column in columns]].isna(),
        "unseen category": pd.DataFrame(unseen, inputs.index),
        "out of range": (numbers < low) | (numbers > high),
    }
    words = np.full(len(inputs), "", dtype=object)
    for kind, flags in found.items():
        counts = np.zeros(len(inputs), dtype=int)
        for name, flagged in zip(flags.columns, flags.to_numpy().T, strict=True):
            rows = np.flatnonzero(flagged)
            counts[rows] += 1
            words[rows[counts[rows] == 1]] += f"; {kind}: {name}"
            words[rows[(counts[rows] > 1) & (counts[rows] <= MOST_NAMED)]] += f", {name}"
        words[counts > MOST_NAMED] += " and others"
    return pd.Series(words, inputs.index, dtype="str", name=WARNINGS).str.removeprefix("; ")


def side_by_side(*parts: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Join the parts' columns into one table. A repeated name gets a number after it."""
    table = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    names: dict[str, None] = {}
    for name in table.columns:
        free, number = name, 1
        while free in names:
            number += 1
            free = f"{name} {number}"
        names[free] = None
    return table.set_axis(list(names), axis=1)
