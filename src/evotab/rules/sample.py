"""The part of a table that a search sees: all of it, unless the table is very long or wide."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evotab.data.dataset import contingency_table
from evotab.data.sampling import sample_rows
from evotab.rules.conditions import Column, Columns, OneOf, take_rows
from evotab.rules.settings import RuleSettings

SCREENING_BINS = 5
# Sets of categories are built for at most this many classes, the largest ones.
TAILORED_CLASSES = 8


@dataclass(frozen=True)
class Sample:
    columns: Columns
    rows: np.ndarray
    """Positions in the table."""
    labels: np.ndarray
    """(rows,) class numbers."""
    class_sizes: np.ndarray
    """(classes,) rows of the table."""
    notes: list[str]

    @property
    def weights(self) -> np.ndarray:
        """(rows,) with mean 1, which undo the sample's bias towards rare classes."""
        return self.weighted(self.class_sizes)

    def weighted(self, totals: np.ndarray) -> np.ndarray:
        """(rows,) with mean 1, which make the classes' total weights proportional to `totals`."""
        weights = totals[self.labels] / np.bincount(self.labels)[self.labels]
        return weights / weights.mean()


def take_sample(
    columns: Columns, labels: np.ndarray, settings: RuleSettings, rng: np.random.Generator
) -> Sample:
    """labels: (rows,) class numbers."""
    rows, sizes, notes = np.arange(len(labels)), np.bincount(labels), []
    if len(rows) > settings.max_rows:
        # A rare class keeps up to half the rows that it would have in a balanced sample.
        quotas = np.full(len(sizes), settings.max_rows / (2 * np.count_nonzero(sizes)))
        rows = np.sort(sample_rows(np.ones(len(rows)), settings.max_rows, rng, (labels, quotas)))
        columns = take_rows(columns, rows)
        notes.append(
            f"The search saw a sample of about {settings.max_rows:,} rows (max_rows). "
            "The rules' figures are counted on all rows."
        )
    if len(columns) > settings.max_inputs:
        notes.append(
            f"The search saw the {settings.max_inputs} of {len(columns):,} inputs that tell most "
            "about the classes when taken alone (max_inputs)."
        )
        columns = _most_informative(columns, labels[rows], settings.max_inputs)
    return Sample(columns, rows, labels[rows], sizes, notes)


def _most_informative(columns: Columns, labels: np.ndarray, most: int) -> Columns:
    """Each class picks its best input in turn, so that a rare class's inputs are kept too."""
    labels = np.unique(labels, return_inverse=True)[1]
    evidence = np.array([_association(column, labels) for column in columns.values()])
    turn = np.argsort(np.argsort(-evidence, axis=0, kind="stable"), axis=0).min(axis=1)
    names = list(columns)
    return {names[i]: columns[names[i]] for i in np.sort(np.argsort(turn, kind="stable")[:most])}


def _association(column: Column, labels: np.ndarray) -> np.ndarray:
    """(classes,) χ² of the binned input against each class, in deviations above chance."""
    if isinstance(column, np.ndarray):
        ordered = np.sort(column)
        edges = ordered[len(column) * np.arange(1, SCREENING_BINS) // SCREENING_BINS]
        # Values equal to an edge get a bin of their own, or a mostly constant input has only one.
        bins = np.searchsorted(edges, column, "left") + np.searchsorted(edges, column, "right")
        bins[np.isnan(column)] = 2 * SCREENING_BINS
    else:
        bins = column.codes.astype(int) + 1
    counts = contingency_table(bins, labels)
    counts = counts[counts.any(axis=1)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(labels)
    freedom = max(len(counts) - 1, 1)
    return (((counts - expected) ** 2 / expected).sum(axis=0) - freedom) / np.sqrt(freedom)


def commonest(text: pd.Categorical, most: int) -> np.ndarray:
    """The codes of the commonest categories."""
    counts = np.bincount(text.codes[text.codes >= 0])
    return np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]


def category_sets(name: str, text: pd.Categorical, labels: np.ndarray, most: int) -> list[OneOf]:
    """Each category, the groups that are richest or poorest in a class, and their complements.

    The best of all subsets for one class is among these groups, as in a decision tree's split.
    """
    codes = commonest(text, most)
    counts = contingency_table(text.codes.astype(int) + 1, labels)[codes + 1]
    groups = [codes[[place]] for place in range(len(codes))]
    for label in np.argsort(-counts.sum(axis=0), kind="stable")[:TAILORED_CLASSES]:
        by_rate = codes[np.argsort(counts[:, label] / counts.sum(axis=1), kind="stable")]
        for size in range(2, len(codes) // 2 + 1):
            groups += [by_rate[:size], by_rate[-size:]]
    names = text.categories.tolist()
    distinct = dict.fromkeys(tuple(sorted(names[code] for code in group)) for group in groups)
    return [OneOf(name, group, negated) for negated in (False, True) for group in distinct]
