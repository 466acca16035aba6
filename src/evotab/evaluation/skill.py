"""Which methods beat a guess on held-out rows, and which beat each other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evotab.data.dataset import Dataset, class_weights
from evotab.data.splits import Split
from evotab.evaluation.evidence import SIGNIFICANCE, Contrast, Evidence, permutation_test
from evotab.evaluation.paired import estimate

Key = tuple[str, str]
"""A method's name and a target."""


@dataclass(frozen=True)
class Skill:
    evidence: Evidence
    p_values: dict[Key, float]
    """Against a guess, corrected for all the methods and targets."""
    losses: dict[Key, pd.Series]
    """Each unit's contribution to the score that ranks the methods. Lower is better."""

    @classmethod
    def of(
        cls, dataset: Dataset, splits: Sequence[Split], predictions: Mapping[str, pd.DataFrame]
    ) -> Self:
        """predictions: by method, as `scoring.held_out` gives them."""
        contrasts, losses = {}, {}
        for name, table in predictions.items():
            for target, contrast, loss in _against_guess(dataset, splits, table):
                contrasts[name, target] = contrast
                by_row = pd.Series(loss).groupby(contrast.rows).mean()
                losses[name, target] = by_row.groupby(dataset.units[by_row.index]).sum()
        evidence = permutation_test(list(contrasts.values()), dataset.units)
        return cls(evidence, dict(zip(contrasts, evidence.p_values, strict=True)), losses)

    def beats_guess(self, method: str, target: str) -> bool:
        return self.p_values.get((method, target), 1) < SIGNIFICANCE

    def beats(self, method: str, rival: str, target: str) -> bool:
        """By a paired t-test over the units, corrected for the other rivals (Bonferroni)."""
        leads = (self.losses[rival, target] - self.losses[method, target]).to_numpy()
        comparisons = len(self.losses) - len({target for _, target in self.losses})
        lead = estimate(leads, comparisons=max(comparisons, 1))
        return lead.mean > 0 and lead.p_value < SIGNIFICANCE


def _against_guess(
    dataset: Dataset, splits: Sequence[Split], table: pd.DataFrame
) -> Iterator[tuple[str, Contrast, np.ndarray]]:
    """For each target: the contrast with the training rows' mean, and each prediction's loss."""
    names = [f"{label} (probability)" for label in dataset.classes]
    predicted = table[names or [f"{target} (predicted)" for target in dataset.targets]].to_numpy()
    # Row numbers recur between a table and its test table, so positions come from the splits.
    rows, guess = np.empty(len(table), dtype=int), np.empty(predicted.shape)
    for (number, _), places in table.groupby(["split", "seed"]).indices.items():
        rows[places] = splits[number].test
        guess[places] = _guess(dataset, splits[number].train)
    finite = np.isfinite(predicted).all(axis=1)
    rows, guess, predicted = rows[finite], guess[finite], predicted[finite]
    contrasts = target_contrasts(dataset, rows, guess, predicted)
    for target, contrast in zip(dataset.targets, contrasts, strict=True):
        if dataset.classes:
            wrong = (table[f"{target} (true)"] != table[f"{target} (predicted)"]).to_numpy()[finite]
            loss = wrong * (class_weights(dataset.y[rows]) if dataset.balanced else 1.0)
        else:
            loss = (contrast.residual - contrast.shift)[:, 0] ** 2
        yield target, contrast, loss


def _guess(dataset: Dataset, train: np.ndarray) -> np.ndarray:
    """(outputs,) the targets' means, or the classes' rates."""
    if dataset.classes:
        return np.bincount(dataset.y[train], minlength=len(dataset.classes)) / len(train)
    return dataset.y[train].mean(axis=0)


def target_contrasts(
    dataset: Dataset, rows: np.ndarray, without: np.ndarray, predicted: np.ndarray
) -> list[Contrast]:
    """One for each target. without, predicted: (rows, outputs)."""
    true = np.eye(len(dataset.classes))[dataset.y[rows]] if dataset.classes else dataset.y[rows]
    residual, shift = true - without, predicted - without
    outputs = [slice(None)] if dataset.classes else [slice(n, n + 1) for n in range(shift.shape[1])]
    return [Contrast(rows, residual[:, own], shift[:, own]) for own in outputs]
