"""The usual methods, with scikit-learn's defaults wherever those are fair and affordable."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression, RidgeCV
from threadpoolctl import threadpool_limits

from evotab.evaluation import quadratic
from evotab.evaluation.settings import LABELS, Baseline
from evotab.tables.dataset import Dataset, class_weights
from evotab.tables.encoding import Encoder, Scaler
from evotab.tables.splits import Dealer, Split

__all__ = ["LABELS", "baseline_notes", "fit_baseline", "why_skipped"]

USUAL_ROUNDS = 100
# Above this, scikit-learn's boosting stops early by default.
MOST_ROWS_WITHOUT_STOPPING = 10_000


@dataclass(frozen=True)
class Size:
    """What a fit's cost depends on, and the bounds that keep it affordable."""

    rows: int
    columns: int
    classes: int

    @classmethod
    def of(cls, dataset: Dataset, split: Split) -> "Size":
        return cls(len(split.train), dataset.inputs.shape[1], len(dataset.classes))

    @property
    def most_rows(self) -> int:
        return max(5_000, min(200_000, 10_000_000 // max(self.columns, self.classes)))

    @property
    def rows_a_tree(self) -> int:
        """A tree's time grows with the columns, and its memory with the classes."""
        return max(2_000, min(20_000, 500_000 // max(self.columns, self.classes)))

    @property
    def rounds(self) -> int:
        """Boosting grows a tree for each class in each round."""
        trees = self.classes if self.classes > 2 else 1
        cost = trees * (self.columns + 50) * (1 + min(self.rows, self.most_rows) / 10_000)
        return int(np.clip(1_200_000 // cost, 10, USUAL_ROUNDS))


def why_skipped(name: Baseline, dataset: Dataset) -> str | None:
    """The reason why this baseline does not apply to the table, if it doesn't."""
    return quadratic.why_skipped(dataset) if name == "quadratic" else None


def baseline_notes(name: Baseline, dataset: Dataset, splits: list[Split]) -> list[str]:
    """Where the fits fall short of the method's usual recipe."""
    if name == "quadratic":
        return quadratic.notes(dataset, splits)
    size = Size.of(dataset, max(splits, key=lambda split: len(split.train)))
    notes = []
    if size.rows > size.most_rows:
        notes.append(f"Fitted on about {size.most_rows:,} training rows, drawn at random.")
    if name == "forest" and size.rows > size.rows_a_tree:
        notes.append(f"Each tree was grown on {size.rows_a_tree:,} rows, drawn at random.")
    if name == "boosting" and size.rounds < USUAL_ROUNDS:
        notes.append(f"To bound the time, boosting took {size.rounds} rounds, not {USUAL_ROUNDS}.")
    return notes


def fit_baseline(
    name: Baseline, dataset: Dataset, split: Split, rng: np.random.Generator
) -> np.ndarray:
    """Fit on the training rows, and predict every row: (rows, targets) or (rows, classes)."""
    if name == "quadratic":
        return quadratic.Quadratic.fit(dataset, split.train).predict(dataset.inputs)
    size, train = Size.of(dataset, split), split.train
    if size.rows > size.most_rows:
        dealer = Dealer(np.arange(len(dataset)), dataset.y if dataset.classes else None)
        train = np.setdiff1d(train, dealer.hold_out(train, 1 - size.most_rows / size.rows, rng))
    inputs = Encoder.fit(dataset.inputs.iloc[train]).transform(dataset.inputs)
    stopping = np.array([], dtype=int)
    if name == "boosting" and len(train) > MOST_ROWS_WITHOUT_STOPPING:
        stopping = np.intersect1d(train, split.validation)
        train = np.setdiff1d(train, stopping)

    def fitted(y: np.ndarray, method: Baseline) -> Any:
        model = _MODELS[method](size, int(rng.integers(2**31)))
        known = stopping[np.isin(y[stopping], y[train])] if dataset.classes else stopping
        options = {"sample_weight": class_weights(y[train])} if dataset.balanced else {}
        if method == "boosting" and len(known):
            model.set_params(early_stopping=True)
            options.update(X_val=inputs[known], y_val=y[known])
            if dataset.balanced:
                options.update(sample_weight_val=class_weights(y[known]))
        return model.fit(inputs[train], y[train], **options)

    with threadpool_limits(1):
        if dataset.classes:
            model = fitted(dataset.y, name if np.ptp(dataset.y[train]) else "guess")
            probabilities = np.zeros((len(dataset), len(dataset.classes)))
            probabilities[:, model.classes_] = model.predict_proba(inputs)
            return probabilities
        scaler = Scaler.fit(dataset.y[train])
        columns = [fitted(y, name).predict(inputs) for y in scaler.transform(dataset.y).T]
        return scaler.inverse(np.column_stack(columns))


def _guess(size: Size, seed: int) -> Any:
    return DummyClassifier() if size.classes else DummyRegressor()


def _linear(size: Size, seed: int) -> Any:
    if size.classes:
        return LogisticRegression(max_iter=1_000)
    return RidgeCV(alphas=np.logspace(-4, 4, 17))


def _forest(size: Size, seed: int) -> Any:
    rows = size.rows_a_tree if size.rows > size.rows_a_tree else None
    if size.classes:
        return RandomForestClassifier(max_samples=rows, random_state=seed)
    # On a wide table, the customary third of the columns in place of all.
    share = 1.0 if size.columns <= 100 else 1 / 3
    return RandomForestRegressor(max_samples=rows, max_features=share, random_state=seed)


def _boosting(size: Size, seed: int) -> Any:
    kind = HistGradientBoostingClassifier if size.classes else HistGradientBoostingRegressor
    return kind(
        max_iter=size.rounds,
        learning_rate=min(0.3, 0.1 * USUAL_ROUNDS / size.rounds),
        # With the default of 20 rows a leaf, a tree on a small table could not split at all.
        min_samples_leaf=int(np.clip(size.rows // 20, 1, 20)),
        # Among many classes each has so little curvature that unpenalised steps diverge.
        l2_regularization=1.0 if size.classes > 10 else 0.0,
        early_stopping=False,
        random_state=seed,
    )


_MODELS: dict[Baseline, Callable[[Size, int], Any]] = {
    "guess": _guess,
    "linear": _linear,
    "forest": _forest,
    "boosting": _boosting,
}
