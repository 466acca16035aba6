"""Clusters in the user's own terms: typical values, a map, and how the columns were treated."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from evotab.clustering.space import Space, principal_axes
from evotab.names import listed


def profile(frame: pd.DataFrame, labels: np.ndarray) -> pd.DataFrame:
    """A row for each cluster and column, blanks left out. Clusters are numbered from 1.

    Numbers have their mean, deviation and median. Text has its mode and the mode's frequency
    (`share`). `difference` is from the whole table's mean, in its standard deviations.
    """
    numbers = frame.select_dtypes("number")
    parts = []
    if numbers.shape[1]:
        groups = numbers.groupby(labels + 1)
        means = groups.mean()
        figures = {
            "mean": means,
            "deviation": groups.std(),
            "median": groups.median(),
            "difference": (means - numbers.mean()) / numbers.std(),
        }
        parts.append(pd.DataFrame({name: table.stack() for name, table in figures.items()}))
    for name in frame.columns.difference(numbers.columns, sort=False):
        counts = frame[name].groupby(labels + 1).value_counts()
        top = counts[counts > 0].groupby(level=0).head(1)
        clusters, values = (top.index.get_level_values(level) for level in (0, 1))
        frequency = top.to_numpy() / counts.groupby(level=0).sum()[clusters].to_numpy()
        usual = frame[name].value_counts(normalize=True)[values].to_numpy()
        figures = {
            "commonest": values.astype(str),
            "share": frequency,
            "difference": (frequency - usual) / np.sqrt(np.maximum(usual * (1 - usual), 1e-12)),
        }
        parts.append(pd.DataFrame(figures, pd.MultiIndex.from_product([clusters, [name]])))
    columns = ["mean", "deviation", "median", "commonest", "share", "difference"]
    table = pd.concat(parts).reindex(columns=columns).rename_axis(["cluster", "column"])
    return table.reset_index().sort_values("cluster", kind="stable", ignore_index=True)


def map_of(frame: pd.DataFrame, space: Space) -> tuple[np.ndarray, list[str]]:
    """(rows, 1 or 2) and the axes' names: the columns themselves, or principal components."""
    names = space.inputs or list(frame)[:1]
    if len(names) <= 2 and all(is_numeric_dtype(frame[name]) for name in names):
        return frame[names].to_numpy(), names
    if not space.sources:
        return np.zeros((len(frame), 1)), names
    columns = space.columns(frame)
    columns -= columns.mean(axis=0)
    places = columns @ principal_axes(columns, 2)
    ratios = places.var(axis=0) / max(columns.var(axis=0).sum(), 1e-300)
    return places, [f"Component {n} ({one:.0%} of the variance)" for n, one in enumerate(ratios, 1)]


def treatment(frame: pd.DataFrame, space: Space) -> list[str]:
    """Notes for the report: how text, blanks and unused columns were treated."""
    used, encoder, notes = set(space.sources), space.encoder, []
    if text := [name for name in encoder.categories if name in used]:
        notes.append(
            f"Text ({listed(text)}) became 0/1 columns, weighted by how closely it goes with "
            "other columns."
        )
    if unused := [name for name in encoder.columns if name not in used]:
        notes.append(
            f"Left out, as constant or as categories related to no other column: {listed(unused)}."
        )
    if dropped := frame.columns.difference(encoder.columns, sort=False).tolist():
        notes.append(f"The search chose to do without these columns: {listed(dropped)}.")
    if blanks := int(frame[encoder.columns].isna().any(axis=1).sum()):
        how = "were placed by the columns that they have"
        if space.axes is not None:
            how = "had each filled with its column's median, or its categories' frequencies"
        notes.append(f"Rows with blanks ({blanks:,}) {how}.")
    if space.axes is not None:
        wide, narrow = space.axes.shape
        notes.append(f"The {wide:,} columns were reduced to {narrow} principal components.")
    return notes
