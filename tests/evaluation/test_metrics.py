from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as theirs

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.evaluation.metrics import class_metrics, regression_metrics
from evotab.evaluation.scoring import Fit, held_out, score_fits


@pytest.mark.parametrize("seed", range(5))
def test_regression_metrics_agree_with_scikit_learn(seed):
    true, predicted = np.random.default_rng(seed).normal(3, 1, (2, 40))
    assert regression_metrics(true, predicted) == pytest.approx(
        {
            "r2": theirs.r2_score(true, predicted),
            "rmse": theirs.root_mean_squared_error(true, predicted),
            "mae": theirs.mean_absolute_error(true, predicted),
            "mape": 100 * theirs.mean_absolute_percentage_error(true, predicted),
            "bias": predicted.mean() - true.mean(),
        }
    )


@pytest.mark.parametrize("seed", range(5))
def test_class_metrics_agree_with_scikit_learn_despite_ties(seed):
    rng = np.random.default_rng(seed)
    true, votes = rng.integers(3, size=60), rng.integers(1, 4, (60, 3))
    probabilities = votes / votes.sum(axis=1, keepdims=True)
    predicted = probabilities.argmax(axis=1)
    assert class_metrics(true, predicted, probabilities) == pytest.approx(
        {
            "accuracy": theirs.accuracy_score(true, predicted),
            "error": theirs.zero_one_loss(true, predicted),
            "balanced_accuracy": theirs.balanced_accuracy_score(true, predicted),
            "f1": theirs.f1_score(true, predicted, average="macro"),
            "auc": theirs.roc_auc_score(true, probabilities, multi_class="ovr"),
            "log_loss": theirs.log_loss(true, probabilities),
        }
    )


@pytest.fixture
def folds():
    rows = np.arange(12)
    dataset = Dataset(pd.DataFrame({"x": rows}), pd.DataFrame({"y": rows * 1.0}), rows + 2)
    tests = np.split(rows, 3)
    splits = [Split(np.setdiff1d(rows, t), t, t[:0], number=n) for n, t in enumerate(tests)]
    return dataset, splits


def held_out_score(scores, metric):
    return next((s for s in scores if (s.metric, s.split) == (metric, "test")), None)


def test_a_repeat_is_scored_on_its_pooled_saved_predictions(folds):
    dataset, splits = folds
    fits = [Fit(split, dataset.y + split.number) for split in splits]
    saved = held_out(dataset, fits)
    assert sorted(saved["row"]) == list(dataset.rows)
    scores = score_fits(dataset, fits)
    pooled = theirs.r2_score(saved["y (true)"], saved["y (predicted)"])
    assert held_out_score(scores, "r2").values == pytest.approx([pooled])
    assert held_out_score(scores, "mape") is None


def test_seeds_are_averaged_within_a_split_and_diverged_fits_left_out(folds):
    dataset, splits = folds
    fits = [
        Fit(split, dataset.y + error, seed)
        for split in splits
        for seed, error in enumerate((1, 3, np.inf))
    ]
    score = held_out_score(score_fits(dataset, fits), "rmse")
    assert (score.values, score.by_split, score.overlap) == ([2], [2, 2, 2], 0.5)


def test_refits_on_the_same_test_rows_are_one_split(folds):
    dataset, (split, *_) = folds
    fits = [Fit(replace(split, number=n, repeat=n), dataset.y + 1) for n in range(5)]
    score = held_out_score(score_fits(dataset, fits), "rmse")
    assert (len(score.values), score.by_split) == (5, [1])
