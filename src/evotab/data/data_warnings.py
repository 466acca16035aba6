"""What a user should know about a table before trusting its scores."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from evotab.data.dataset import Dataset, contingency_table
from evotab.names import listed, quoted, words
from evotab.reading.limits import FEWEST_ROWS

LEAK_CORRELATION = 0.99
# An input is nearly the target itself if it differs by less than this fraction of the target's SD.
LEAK_DIFFERENCE = 0.25
LEAK_AGREEMENT = 0.98
# A value is extreme if it lies this many interdecile ranges beyond a decile: 9 SD for normal data.
EXTREME = 3
# A correlation of this many standard errors arises by chance in one table of a thousand.
CRITICAL_Z = 3.3
_TIME = re.compile(r"\b(time|date|year|quarter|month|week|day|hour)\b|^t$|时间|日期|年|月")


def likely_leaks(dataset: Dataset) -> list[str]:
    warnings = []
    for place, target in enumerate(dataset.targets):
        if dataset.classes:
            leaks = [name for name, x in dataset.inputs.items() if _leaks_class(x, dataset.y)]
            relation = "all but gives away the class of"
        else:
            numeric = dataset.inputs.select_dtypes("number")
            y = dataset.y[:, place]
            leaks = [name for name, x in numeric.items() if _nearly_equal(x.to_numpy(), y)]
            relation = "nearly equals, but for units,"
        if leaks:
            warnings.append(
                f'Likely leak: {quoted(leaks)} {relation} "{target}". If it is not known before '
                "the target is, the scores are too good: leave it out with `ignore` (--ignore)."
            )
    return warnings


def _correlation(x: np.ndarray, y: np.ndarray) -> float:
    x, y = x - x.mean(), y - y.mean()
    if not x.any() or not y.any():
        return 0.0
    x, y = x / np.abs(x).max(), y / np.abs(y).max()
    return float(x @ y / np.sqrt((x @ x) * (y @ y)))


def _nearly_equal(x: np.ndarray, y: np.ndarray) -> bool:
    known = ~np.isnan(x)
    if known.sum() < 8:
        return False
    x, y = x[known], y[known]
    close = np.linalg.norm(x - y) < LEAK_DIFFERENCE * np.linalg.norm(y - y.mean())
    return bool(close or abs(_correlation(x, y)) > LEAK_CORRELATION)


def _leaks_class(column: pd.Series, labels: np.ndarray) -> bool:
    """Whether a few of its values, or a few cuts through it, tell the classes apart."""
    codes, values = pd.factorize(column, sort=True)
    codes, labels = codes[codes >= 0], labels[codes >= 0]
    sizes = np.bincount(labels)
    classes = int(np.count_nonzero(sizes))
    if classes < 2 or len(labels) - sizes.max() < 5:
        return False
    if len(values) <= min(3 * classes, len(labels) / 3):
        mean_recall = (contingency_table(codes, labels) / np.maximum(sizes, 1)).max(
            axis=1
        ).sum() / classes
        return bool(mean_recall >= LEAK_AGREEMENT)
    if column.dtype.kind != "f" or len(labels) < 30:
        return False
    # Ties are sorted by class, or a table in the order of its classes would hide their mixing.
    ordered = np.sort(codes * len(sizes) + labels)
    changes = np.diff(ordered % len(sizes)) != 0
    tied = np.diff(ordered // len(sizes)) == 0
    return bool(changes.sum() == classes - 1 and not (changes & tied).any())


def copied_rows(training: pd.DataFrame, test: pd.DataFrame) -> int:
    """How many test rows are training rows, targets and all, if that is far beyond chance."""
    both = pd.concat([training, test])
    # A copy in another format may have lost the last digits.
    numbers = both.select_dtypes("number")
    both[numbers.columns] = ((numbers - numbers.mean()) / numbers.std()).astype(np.float32)
    rows = pd.util.hash_pandas_object(both, index=False)
    old, new = rows.iloc[: len(training)], rows.iloc[len(training) :]
    copies = new.isin(old)
    # Where inputs have few values, new rows are duplicates as often as training rows are.
    by_chance = old.duplicated(keep=False).mean()
    same = np.array_equal(np.sort(old), np.sort(new))
    return int(copies.sum()) if same or copies.mean() > (1 + by_chance) / 2 else 0


def follows_order(dataset: Dataset, dates: Mapping[str, np.ndarray]) -> list[str]:
    """dates: (rows,) for each column of dates. They are tried before the order of the rows."""
    if dataset.groups and dataset.groups.designed:
        return []
    orders = {
        (f'the dates in "{name}"', f'`time: "{name}"` (--time "{name}")'): np.argsort(
            days, kind="stable"
        )
        for name, days in dates.items()
        if not np.isnan(days).any()
    }
    sorted_by = [str(name) for name, x in dataset.inputs.items() if _is_sorted(x)]
    # Rows sorted by an input follow that input, which says nothing about time unless it is time.
    if not sorted_by or any(_TIME.search(words(name)) for name in sorted_by):
        orders["the order of the rows", "`time: true` (--time rows)"] = np.arange(len(dataset))
    warnings = []
    for place, target in enumerate(dataset.targets):
        y = dataset.y if dataset.classes else dataset.y[:, place]
        follows = _classes_follow if dataset.classes else _numbers_follow
        for (what, setting), order in orders.items():
            # Replicates in a row agree without any trend, so they count once.
            firsts = order[np.diff(dataset.units[order], prepend=-1) != 0]
            if len(firsts) >= FEWEST_ROWS and follows(y[firsts]):
                warnings.append(
                    f'"{target}" follows {what}. If that is an order in time, random splits '
                    f"flatter the scores and a time split is the honest one: set {setting}."
                )
                break
    return warnings


def _is_sorted(column: pd.Series) -> bool:
    """Numbers that only rise or only fall, or labels that each come in one block."""
    if column.dtype.kind != "f":
        column = pd.Series(pd.factorize(column)[0])
    return bool(column.is_monotonic_increasing or column.is_monotonic_decreasing)


def _numbers_follow(y: np.ndarray) -> bool:
    """A trend, or autocorrelation."""
    ranks = pd.Series(y).rank().to_numpy()
    chance = min(CRITICAL_Z / np.sqrt(len(y)), 0.9)
    trend = abs(_correlation(ranks, np.arange(len(y), dtype=float)))
    return trend > max(0.3, chance) or _correlation(ranks[1:], ranks[:-1]) > max(0.5, chance)


def _classes_follow(labels: np.ndarray) -> bool:
    """A runs test. One or two runs per class only mean that the table was sorted."""
    priors = np.bincount(labels) / len(labels)
    changes = int(np.count_nonzero(np.diff(labels)))
    by_chance = float(1 - priors @ priors) * (len(labels) - 1)
    few = min(by_chance / 2, by_chance - CRITICAL_Z * by_chance**0.5)
    return 3 * len(priors) <= changes < few


def extreme_rows(dataset: Dataset) -> list[str]:
    found = []
    numeric = [part.select_dtypes("number") for part in (dataset.targets, dataset.inputs)]
    for name, column in (item for part in numeric for item in part.items()):
        values = column.to_numpy()
        known = np.sort(values[~np.isnan(values)])
        if len(known) < 8:
            continue
        margin = max(1, len(known) // 10)
        low, high = known[margin], known[-1 - margin]
        if low == high:
            continue
        beyond = np.maximum(values - high, low - values) / (high - low)
        # The range of a few values is itself uncertain.
        rows = np.flatnonzero(beyond > EXTREME * (1 + 10 / len(known)))
        found += [
            (beyond[row], row, name, values[row]) for row in rows[np.argsort(-beyond[rows])][:100]
        ]
    if not found:
        return []
    cells = (
        f'row {dataset.rows[row]} ("{name}" = {value:g})'
        for _, row, name, value in sorted(found, reverse=True)
    )
    return [f"Extreme values, which were kept: {listed(cells)}. Check them for typing errors."]


def small_classes(dataset: Dataset) -> list[str]:
    if not dataset.classes:
        return []
    sizes = zip(dataset.classes, np.bincount(dataset.y), strict=True)
    small = [f'"{label}" ({size})' for label, size in sizes if size < 5]
    return [f"Classes with too few rows to score reliably: {listed(small)}."] if small else []
