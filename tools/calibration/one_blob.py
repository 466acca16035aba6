"""Tables with no clusters: one blob, seen in the ways that real tables are recorded.

The scorers are not fitted on these. They measure how often clusters are claimed by mistake.
"""

from collections.abc import Callable
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.random import Generator

from tools.calibration.clouds import cloud, log_uniform, rotation


def blob_table(kind: str, rng: Generator) -> pd.DataFrame:
    """Of one of `KINDS`, with a random size, width and correlation."""
    rows, columns = round(log_uniform(40, 2000, rng)), round(log_uniform(2, 40, rng))
    return pd.DataFrame(KINDS[kind](rows, columns, rng)).rename(columns=str)


def _gaussian(rows: int, columns: int, rng: Generator, factors: int = 0) -> np.ndarray:
    """Columns of unit variance, of which a few common factors explain 10 to 85%."""
    loadings = rng.normal(size=(factors or rng.integers(1, 5), columns))
    common = rng.normal(size=(rows, len(loadings))) @ (loadings / np.linalg.norm(loadings, axis=0))
    explained = rng.uniform(0.1, 0.85)
    return np.sqrt(explained) * common + np.sqrt(1 - explained) * rng.normal(size=(rows, columns))


def _uniform(rows: int, columns: int, rng: Generator) -> np.ndarray:
    if rng.random() < 0.25:
        return rng.dirichlet(np.ones(columns + 1), rows)
    points = cloud(rows, columns, rng.choice(["box", "ball"]), rng)
    return points @ rotation(columns, rng) if rng.random() < 0.3 else points


def _skewed(rows: int, columns: int, rng: Generator) -> np.ndarray:
    if rng.random() < 0.3:
        return rng.exponential(size=(rows, columns))
    return np.exp(rng.uniform(0.4, 1.2) * _gaussian(rows, columns, rng))


def _heavy_tailed(rows: int, columns: int, rng: Generator) -> np.ndarray:
    return _gaussian(rows, columns, rng) / np.sqrt(rng.chisquare(rng.uniform(2.5, 6), (rows, 1)))


def _floored(rows: int, columns: int, rng: Generator) -> np.ndarray:
    """As under a limit of detection."""
    return np.maximum(_gaussian(rows, columns, rng), rng.uniform(-1.5, 0.3, columns))


def _rounded(rows: int, columns: int, rng: Generator) -> np.ndarray:
    values = _gaussian(rows, min(columns, 8), rng)
    return rng.poisson(np.exp(values / 2)) if rng.random() < 0.4 else np.round(1.5 * values)


def _yes_no(rows: int, columns: int, rng: Generator) -> np.ndarray:
    items = max(columns // 2, 4)
    return _gaussian(rows, items, rng, 1) > rng.normal(0, rng.choice([0, 0.6]), items)


def _likert(rows: int, columns: int, rng: Generator) -> np.ndarray:
    values = _gaussian(rows, max(columns, 3), rng, int(rng.integers(1, 3)))
    ratings = np.round(rng.uniform(2.5, 4) + rng.uniform(0.9, 1.4) * values).clip(1, 5)
    return ratings.astype(str) if rng.random() < 0.2 else ratings


def _categories(rows: int, columns: int, rng: Generator) -> pd.DataFrame:
    """Some columns are cut into named classes, and one category is unrelated to the rest."""
    frame = pd.DataFrame(_gaussian(rows, min(columns, 20) + 1, rng))
    for name in frame.columns[: rng.integers(1, frame.shape[1])]:
        classes = np.digitize(frame[name], np.sort(rng.normal(0, 0.7, rng.integers(1, 4))))
        frame[name] = pd.Categorical(rng.permutation(list("abcd"))[classes])
    return frame.assign(site=pd.Categorical(rng.choice(list("xyz"), rows)))


def _blanks_at_random(rows: int, columns: int, rng: Generator) -> np.ndarray:
    values = _gaussian(rows, columns, rng)
    return np.where(rng.random(values.shape) < rng.uniform(0.03, 0.3), np.nan, values)


def _block_of_blanks(rows: int, columns: int, rng: Generator) -> np.ndarray:
    values = _gaussian(rows, columns + 10, rng)
    height, width = (rng.uniform(0.2, 0.6, 2) * values.shape).astype(int)
    values[:height, :width] = np.nan
    return values


def _replicated(rows: int, columns: int, rng: Generator) -> np.ndarray:
    specimens = _gaussian(max(rows // 8, 10), columns, rng)
    copies = rng.integers(2, 9, len(specimens) if rng.random() < 0.3 else 1)
    values = specimens.repeat(copies, axis=0)
    return values + rng.normal(0, rng.choice([0, 0.003, 0.01, 0.03]), values.shape)


def _factorial(rows: int, columns: int, rng: Generator) -> np.ndarray:
    """Every combination of the levels, which are evenly spaced or double each time."""
    steps = [np.arange(levels) for levels in rng.integers(2, 6, rng.integers(2, 5))]
    levels = [10 * (2.0**step if rng.random() < 0.3 else step) for step in steps]
    return np.array(list(product(*levels))).repeat(rng.integers(1, 4), axis=0)


def _response_surface(rows: int, columns: int, rng: Generator) -> np.ndarray:
    """A central composite or a Box-Behnken design, with its centre repeated."""
    axes = np.eye(factors := int(rng.integers(3, 6)))
    if rng.random() < 0.5:
        star = rng.choice([1, 2 ** (factors / 4)]) * axes
        runs = [*product((-1, 1), repeat=factors), *star, *-star]
    else:
        signs = list(product((-1, 1), repeat=2))
        runs = [a * one + b * other for one, other in combinations(axes, 2) for a, b in signs]
    return 50 + 10 * np.vstack((runs, np.zeros((rng.integers(3, 7), factors))))


def _tiny(rows: int, columns: int, rng: Generator) -> np.ndarray:
    return _gaussian(int(rng.integers(8, 30)), min(columns, 8), rng)


def _wide(rows: int, columns: int, rng: Generator) -> np.ndarray:
    return _gaussian(int(rng.integers(15, 100)), round(log_uniform(50, 600, rng)), rng)


KINDS: dict[str, Callable[[int, int, Generator], np.ndarray | pd.DataFrame]] = {
    "Gaussian": _gaussian,
    "uniform": _uniform,
    "skewed": _skewed,
    "heavy-tailed": _heavy_tailed,
    "floored": _floored,
    "rounded": _rounded,
    "yes/no": _yes_no,
    "Likert": _likert,
    "categories": _categories,
    "blanks at random": _blanks_at_random,
    "block of blanks": _block_of_blanks,
    "replicated": _replicated,
    "factorial": _factorial,
    "response surface": _response_surface,
    "tiny": _tiny,
    "wide": _wide,
}
