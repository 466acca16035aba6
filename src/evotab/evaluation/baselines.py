"""The baselines, with scikit-learn's defaults wherever those are fair and fast enough."""

from collections.abc import Callable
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

from evotab.data.averaging import FEWEST_REPEATS, replicate_means
from evotab.data.bounds import bounded
from evotab.data.dataset import Dataset, class_frequencies
from evotab.data.encoding import Encoder, Scaler
from evotab.data.sampling import sample_rows
from evotab.data.splits import Split, Splitter
from evotab.evaluation.budget import (
    CELLS_A_FIT,
    MANY_CLASSES,
    USUAL_ROUNDS,
    USUAL_ROWS_A_LEAF,
    Size,
)
from evotab.evaluation.quadratic import Quadratic
from evotab.evaluation.scoring import Fit
from evotab.evaluation.settings import Baseline

# Above this, scikit-learn's boosting stops early by default.
MOST_ROWS_WITHOUT_STOPPING = 10_000
MANY_COLUMNS = 100
RIDGE_FOLDS, RIDGE_PENALTIES = 5, np.logspace(-4, 4, 17)


def fit_baseline(name: Baseline, dataset: Dataset, split: Split, rng: np.random.Generator) -> Fit:
    """Fit on the training rows, and predict every row."""
    if name == "quadratic":
        return Fit(split, Quadratic.fit(dataset, split.train).predict(dataset.inputs))
    table, own = (dataset, split) if name == "guess" else replicate_means(dataset, split)
    size, train = Size.of(table, own), own.train
    if size.rows > size.most_rows:
        # Classes keep their proportions, and at least one row each.
        labels = table.y[train] if table.classes else np.zeros(size.rows, dtype=int)
        quotas = np.maximum(np.bincount(labels) * size.most_rows // size.rows, 1)
        drawn = sample_rows(np.ones(size.rows), size.most_rows, rng, (labels, quotas))
        train = train[np.sort(drawn)]
    encoder = Encoder.fit(table.inputs.iloc[train])
    stopping = np.array([], dtype=int)
    if name == "boosting" and len(train) > MOST_ROWS_WITHOUT_STOPPING:
        stopping = np.intersect1d(train, own.validation)
        train = np.setdiff1d(train, stopping)

    def encoded(rows: np.ndarray) -> np.ndarray:
        return encoder.transform(table.inputs.iloc[rows])

    def fitted(y: np.ndarray, method: Baseline) -> Any:
        model = _estimator(method, size, int(rng.integers(2**31)))
        if isinstance(model, RidgeCV):
            folds = _grouped_folds(table.units[train])
            model.set_params(cv=folds, scoring=folds and "neg_mean_squared_error")
        known = stopping[np.isin(y[stopping], y[train])] if dataset.classes else stopping
        if method != "boosting" or not len(known):
            return model.fit(encoded(train), y[train])
        model.set_params(early_stopping=True)
        return model.fit(encoded(train), y[train], X_val=encoded(known), y_val=y[known])

    def of_all_rows(predict: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        step = CELLS_A_FIT // size.encoded
        starts = range(0, len(dataset), step)
        parts = (dataset.inputs.iloc[at : at + step] for at in starts)
        return np.concatenate([predict(encoder.transform(part)) for part in parts])

    with threadpool_limits(1):
        if not dataset.classes:
            scaler = Scaler.fit(table.y[train])
            columns = [of_all_rows(fitted(y, name).predict) for y in scaler.transform(table.y).T]
            predictions = scaler.inverse(np.column_stack(columns))
            return Fit(split, bounded(predictions, dataset.bounds_from(split.train)))
        model = fitted(table.y, name if np.ptp(table.y[train]) else "guess")
        # float32, because all fits stay in memory and there may be hundreds of classes.
        probabilities = np.zeros((len(dataset), len(dataset.classes)), dtype=np.float32)
        probabilities[:, model.classes_] = of_all_rows(model.predict_proba)
    if not dataset.balanced or name == "guess":
        return Fit(split, probabilities)
    # Sample weights would distort the probabilities, and hardly affect fully grown trees.
    frequencies = class_frequencies(table.y[train], len(dataset.classes))
    return Fit(split, probabilities, labels=(probabilities / frequencies).argmax(axis=1))


def _grouped_folds(units: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]] | None:
    """Folds for choosing ridge's penalty. None means leave-one-out, which would split groups."""
    rows = np.arange(len(units))
    if not 1 < len(np.unique(units)) <= (1 - FEWEST_REPEATS) * len(units):
        return None
    folds = Splitter(units).folds(rows, RIDGE_FOLDS, np.random.default_rng(0))
    return [(np.delete(rows, fold), fold) for fold in folds]


def _estimator(name: Baseline, size: Size, seed: int) -> Any:
    if name == "guess":
        return DummyClassifier() if size.classes else DummyRegressor()
    if name == "linear":
        return LogisticRegression(max_iter=1_000) if size.classes else RidgeCV(RIDGE_PENALTIES)
    return _forest(size, seed) if name == "forest" else _boosting(size, seed)


def _forest(size: Size, seed: int) -> Any:
    rows = size.rows_a_tree if size.rows > size.rows_a_tree else None
    if size.classes:
        return RandomForestClassifier(max_samples=rows, random_state=seed)
    # On a wide table, each split tries a third of the columns, as is usual.
    fraction = 1.0 if size.columns <= MANY_COLUMNS else 1 / 3
    return RandomForestRegressor(max_samples=rows, max_features=fraction, random_state=seed)


def _boosting(size: Size, seed: int) -> Any:
    kind = HistGradientBoostingClassifier if size.classes else HistGradientBoostingRegressor
    # For a rare class, or one of many, the Hessian is so small that unpenalised steps diverge.
    unsteady = size.skewed or size.classes > MANY_CLASSES
    return kind(
        max_iter=size.rounds,
        learning_rate=min(0.3, 0.1 * USUAL_ROUNDS / size.rounds),
        max_leaf_nodes=size.leaves,
        # With the usual rows a leaf, a tree on a small table could not split at all.
        min_samples_leaf=int(np.clip(size.rows // 20, 1, USUAL_ROWS_A_LEAF)),
        l2_regularization=max(1.0, size.classes / 25) if unsteady else 0.0,
        early_stopping=False,
        random_state=seed,
    )
