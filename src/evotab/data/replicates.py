"""Replicates: rows whose inputs are equal, or differ only by the scatter of measuring them."""

import re

import numpy as np
import pandas as pd

from evotab.names import words

FARTHEST = 0.2
"""Between replicates: the root mean square difference of their inputs, in standard deviations."""
GROWTH = 1.5
"""Twice the radius holds twice the pairs along a line, and more in an area. Around replicates it
holds hardly more."""
CHANCE = 1e-3
FEWEST_SETS = 6
SAMPLE_ROWS, MOST_ROWS_TO_IMPUTE = 2_000, 5_000
MOST_AXES, MOST_DISTANCES, MOST_LINKS = 16, 10_000_000, 16
_COUNTER = re.compile(r"(rep(l|licate|lication|eat|etition)?|重复|平行)( (no|nr|number|id|#))?")


def equal_rows(inputs: pd.DataFrame) -> np.ndarray:
    """(rows,) a number that rows with equal inputs share."""
    if inputs.columns.empty:
        return np.zeros(len(inputs), dtype=int)
    return pd.factorize(pd.util.hash_pandas_object(inputs, index=False))[0]


def duplicates_by_chance(inputs: pd.DataFrame) -> float:
    """How many rows would equal a given one, if the columns were independent."""
    frequencies = (one.value_counts(normalize=True, dropna=False) for _, one in inputs.items())
    return len(inputs) * float(np.prod([np.sum(one**2) for one in frequencies]))


def without_counters(inputs: pd.DataFrame) -> pd.DataFrame:
    """Drop a column such as "Rep", which numbers the replicates and is not a real input."""
    counters = [name for name in inputs if _COUNTER.fullmatch(words(str(name)))]
    return inputs.drop(columns=counters) if 0 < len(counters) < inputs.shape[1] else inputs


def replicate_sets(inputs: pd.DataFrame) -> np.ndarray:
    """(rows,) a number that rows with equal or nearly equal inputs share."""
    duplicates = equal_rows(inputs)
    distinct = inputs.iloc[np.unique(duplicates, return_index=True)[1]]
    sample = np.random.default_rng(0).permutation(len(distinct))[:SAMPLE_ROWS]
    numbers = distinct.select_dtypes("number")
    measured = numbers.loc[:, are_measured(numbers.iloc[sample])]
    if measured.empty:
        return duplicates
    values, cells = scaled(measured, sample), equal_rows(distinct.drop(columns=measured.columns))
    radius = _replicate_radius(_points(values, cells))
    if radius is None:
        return duplicates
    return linked(_points(filled(values), cells), radius)[duplicates]


def filled(values: np.ndarray) -> np.ndarray:
    """Blanks take the nearest row's values, so as not to separate a row from its replicates."""
    if np.isnan(values).any() and len(values) <= MOST_ROWS_TO_IMPUTE:
        from sklearn.impute import KNNImputer

        return KNNImputer(n_neighbors=1).fit_transform(values)
    return np.nan_to_num(values)


def are_measured(numbers: pd.DataFrame) -> np.ndarray:
    """(columns,) which have many different values. One with few was set by the experimenter."""
    # Sorting is far quicker than pandas' nunique.
    ordered = np.sort(numbers.to_numpy(dtype=float), axis=0)
    return (np.diff(ordered, axis=0) > 0).sum(axis=0) + 1 > len(numbers) ** 0.5


def connected(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(rows,) numbers from 0, equal for rows that either grouping connects."""
    return pd.factorize(_components(first, len(first) + second, 2 * len(first))[first])[0]


def _components(first: np.ndarray, second: np.ndarray, size: int) -> np.ndarray:
    """(size,) a number that points share if the links from `first` to `second` connect them."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first)), (first, second)), shape=(size, size))
    return connected_components(links, directed=False)[1]


def scaled(measured: pd.DataFrame, sample: np.ndarray) -> np.ndarray:
    """In standard deviations that neither an outlier nor a long tail inflates."""
    values = measured.to_numpy(dtype=float, copy=True)
    quantiles = np.nanquantile if np.isnan(values).any() else np.quantile
    least, low, middle, high, most = quantiles(values[sample], [0, 0.1, 0.5, 0.9, 1], axis=0)
    # Where values span decades, 1 and 10 are as far apart as 100 and 1,000.
    for place in np.flatnonzero((least >= 0) & (high - middle > 3 * (middle - low))):
        column = values[:, place]
        values[:, place] = np.arcsinh(column / np.quantile(column[column > 0], 0.05))
    least, low, middle, high, most = quantiles(values[sample], [0, 0.1, 0.5, 0.9, 1], axis=0)
    return (values - middle) / np.where(high > low, (high - low) / 2.56, (most - least) / 4)


def _points(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Their distances are root mean square differences, and large if `cells` differ."""
    points = np.nan_to_num(values).clip(-1e9, 1e9) / values.shape[1] ** 0.5
    if points.shape[1] > MOST_AXES:
        # A random projection keeps distances nearly as they are.
        axes = np.random.default_rng(0).standard_normal((points.shape[1], MOST_AXES))
        points = points @ axes / MOST_AXES**0.5
    return np.column_stack([points, cells])


def _replicate_radius(points: np.ndarray) -> float | None:
    """A radius within which rows have neighbours, and just beyond which they have hardly any."""
    from scipy.spatial.distance import cdist
    from scipy.special import bdtrc

    rows = len(points)
    probes = np.random.default_rng(0).permutation(rows)[: max(MOST_DISTANCES // rows, 40)]
    # Just over twice, so that the next point of a grid is always counted.
    radii = FARTHEST / 2.02 ** (np.arange(60, -7, -1) / 3)
    pairs = np.zeros(len(radii))
    for some in np.array_split(probes, max(len(probes) * rows // 1_000_000, 1)):
        distances = cdist(points[some], points)
        pairs += np.sort(distances[distances < radii[-1]]).searchsorted(radii) - len(some)
    # Pairs of probes were counted from both ends.
    pairs = np.round(pairs / (1 + len(probes) / rows))
    near, wider, widest = pairs[:-6], pairs[3:-3], pairs[6:]
    by_chance = np.minimum(
        bdtrc(near - 1, wider.astype(int), 1 / 2), bdtrc(near - 1, widest.astype(int), 1 / 4)
    )
    small = near < len(probes) * rows / (1 + len(probes) / rows) / FEWEST_SETS
    gaps = np.flatnonzero((near > 0) & (wider <= GROWTH * near) & (by_chance < CHANCE) & small)
    if not len(gaps):
        return None
    return float(radii[gaps[np.argmax((2 * near - wider)[gaps])] + 1])


def linked(points: np.ndarray, radius: float) -> np.ndarray:
    """(rows,) a number that points share if steps within the radius connect them."""
    from scipy.spatial import KDTree

    distances, others = KDTree(points).query(points, MOST_LINKS, distance_upper_bound=radius)
    near = np.isfinite(distances)
    return _components(np.nonzero(near)[0], others[near], len(points))
