"""Specimens that no column names: rows that agree in some inputs, whatever the others do."""

import numpy as np
import pandas as pd

from evotab.data.replicates import (
    FEWEST_SETS,
    are_measured,
    connected,
    equal_rows,
    filled,
    linked,
    scaled,
)
from evotab.data.roles import is_run_name

NEARLY_ALL = 0.9
TIGHT, FARTHEST = 0.035, 0.35
"""From a row to its neighbour: the root mean square difference, in standard deviations."""
CLOSER = 2
"""How many times closer neighbours must be than in a table with each column shuffled."""
LARGEST_SET = 8
"""Larger sets with no gap around them are clusters, or chains through dense data."""
SAME_RANKING = 0.95
"""Inputs whose ranks correlate like this are one quantity, such as a temperature and a density."""
MOST_ROWS, MOST_COLUMNS, PROBES = 20_000, 16, 100
SIGNIFICANCE = 0.01


def measured_specimens(inputs: pd.DataFrame) -> np.ndarray | None:
    """(rows,) a number that rows share if two or more of their many-valued inputs agree."""
    if len(inputs) > MOST_ROWS:
        return None
    duplicates, rng = equal_rows(inputs), np.random.default_rng(0)
    numbers = inputs.iloc[np.unique(duplicates, return_index=True)[1]].select_dtypes("number")
    columns = np.flatnonzero(are_measured(numbers))
    if len(columns) < 2 or len(numbers) < 2 * FEWEST_SETS:
        return None
    measured = numbers.iloc[:, rng.permutation(columns)[:MOST_COLUMNS]]
    values, order = _unrounded(measured, rng), rng.permutation(len(measured))
    blanks = np.isnan(values).sum(axis=1)
    probes = order[blanks[order] <= np.median(blanks)][:PROBES]
    steady = _steady_columns(np.nan_to_num(values), probes)
    measured, points = measured.iloc[:, steady], values[:, steady] / len(steady) ** 0.5
    known = np.nan_to_num(points)
    near, shuffled = (_nearest(one, probes) for one in (known, rng.permuted(known, axis=0)))
    # A grid stays a grid when its columns are shuffled.
    if np.quantile(near, NEARLY_ALL) > FARTHEST or CLOSER * np.median(near) >= np.median(shuffled):
        return None
    if measured.corr("spearman").abs().min(axis=None) > SAME_RANKING:
        return None
    if (sets := _separate_sets(filled(points), near)) is None:
        return None
    return connected(sets, equal_rows(measured))[duplicates]


def counted_settings(inputs: pd.DataFrame, y: np.ndarray | None) -> tuple[str, np.ndarray] | None:
    """A column that counts the rows of each setting of the others, and (rows,) those settings.

    A factor with the levels 1, 2 and 3 does so too. Its name or y: (rows, targets) must tell.
    """
    if len(inputs) > MOST_ROWS or not 2 <= inputs.shape[1] <= MOST_COLUMNS:
        return None
    found = []
    for name, column in inputs.select_dtypes("number").items():
        if column.min() != 1 or column.max() < 2 or (column % 1 != 0).any():
            continue
        settings = equal_rows(inputs.drop(columns=name))
        if np.mean(column.groupby(settings).rank() == column) >= NEARLY_ALL:
            found.append((str(name), settings))
    if named := [one for one in found if is_run_name(one[0])]:
        return named[0]
    # Several such columns are the coded factors of a design.
    if len(found) != 1 or y is None:
        return None
    name, settings = found[0]
    counts = pd.factorize(inputs[name])[0]
    by_setting, by_count = _p_values(y, settings, counts), _p_values(y, counts, settings)
    return found[0] if by_setting.min() < SIGNIFICANCE < by_count.min() else None


def _p_values(y: np.ndarray, levels: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """(targets,) of the F test that the levels have no effect, in a two-way layout."""
    from scipy.special import fdtrc

    within = pd.DataFrame(y) - pd.DataFrame(y).groupby(blocks).transform("mean")
    effect = within.groupby(levels).transform("mean")
    freedom, left = levels.max(), len(y) - levels.max() - blocks.max() - 1
    ratio = (effect**2).sum() * left / (((within - effect) ** 2).sum() * freedom)
    return fdtrc(freedom, left, ratio.fillna(0).to_numpy())


def _separate_sets(points: np.ndarray, near: np.ndarray) -> np.ndarray | None:
    """(rows,) sets of neighbours, unless linking nearly every row to one makes long chains.

    near: (probes,) distances to the nearest row.
    """
    radius = float(np.quantile(near, NEARLY_ALL))
    if radius < TIGHT:
        sets, wider = (linked(points, reach * radius) for reach in (3, 6))
        if wider.max() >= NEARLY_ALL * sets.max() and sets.max() + 1 >= FEWEST_SETS:
            return sets
    sets = linked(points, 1.5 * radius)
    sizes = np.bincount(sets)
    # A median alone would hide one long chain.
    small = np.median(sizes[sets]) <= LARGEST_SET and sizes.max() <= len(sets) / 4
    # Along a curve, random gaps also leave small sets. Their ninth decile is 3.3 medians.
    return sets if small and len(sizes) >= FEWEST_SETS and radius < 2.5 * np.median(near) else None


def _unrounded(measured: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Scaled, and spread over the step of their rounding, so that ties by chance come apart."""
    steps = measured.apply(lambda column: np.diff(np.unique(column.dropna())).min()).to_numpy()
    values = scaled(measured + steps * rng.random(measured.shape), np.arange(len(measured)))
    return values.clip(-1e9, 1e9)


def _steady_columns(values: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """The places of all but those in which neighbours differ far more than in the others."""
    from scipy.spatial.distance import cdist

    places = np.arange(values.shape[1])
    while len(places) > 2:
        # Each pair's largest difference is left out, or a varying column would hide the neighbour.
        some = values[probes]
        distances = cdist(some, values, "cityblock") - cdist(some, values, "chebyshev")
        distances[np.arange(len(probes)), probes] = np.inf
        spread = np.median(np.abs(some - values[distances.argmin(axis=1)]), axis=0)
        steady = spread <= 3 * max(np.sort(spread)[1], TIGHT)
        if steady.all():
            break
        values, places = values[:, steady], places[steady]
    return places


def _nearest(points: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """(probes,) the distance to the nearest other row."""
    from scipy.spatial.distance import cdist

    distances = cdist(points[probes], points)
    distances[np.arange(len(probes)), probes] = np.inf
    return distances.min(axis=1)
