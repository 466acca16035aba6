"""Measures of a set of predictions. NaN stands for one that these rows leave undefined."""

import numpy as np

LABELS = {
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "mape": "MAPE (%)",
    "bias": "Bias",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "f1": "F1",
    "auc": "AUC",
    "log_loss": "Log loss",
    "error": "Error rate",
}
HIGHER_IS_BETTER = ("r2", "accuracy", "balanced_accuracy", "f1", "auc", "recall")
SMALLEST_PROBABILITY = 1e-7


def metric_label(metric: str) -> str:
    return LABELS.get(metric, metric.replace("_", " "))


def regression_metrics(true: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """true, predicted: (rows,), in the target's own units."""
    error = predicted - true
    squared, spread = np.mean(error**2), np.var(true)
    return {
        "r2": 1 - squared / spread if spread > 0 else np.nan,
        "rmse": np.sqrt(squared),
        "mae": np.mean(np.abs(error)),
        "mape": 100 * np.mean(np.abs(error / true)) if np.all(true != 0) else np.nan,
        "bias": np.mean(error),
    }


def confusion(true: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts of (true class, predicted class)."""
    return np.bincount(true * classes + predicted, minlength=classes**2).reshape(classes, classes)


def recalls(counts: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.diag(counts) / counts.sum(axis=1)


def auc(positive: np.ndarray, score: np.ndarray) -> float:
    """The chance that a positive row outscores a negative one, ties counting half."""
    hits, others = score[positive], np.sort(score[~positive])
    if not len(hits) or not len(others):
        return np.nan
    beaten = np.searchsorted(others, hits, "left") + np.searchsorted(others, hits, "right")
    return float(beaten.mean() / (2 * len(others)))


def class_metrics(
    true: np.ndarray, predicted: np.ndarray, probabilities: np.ndarray
) -> dict[str, float]:
    """true, predicted: (rows,) class numbers. F1 and AUC are means over the classes present."""
    counts = confusion(true, predicted, probabilities.shape[1])
    present = np.flatnonzero(counts.sum(axis=1))
    involved = counts.sum(axis=0) + counts.sum(axis=1)
    accuracy = np.trace(counts) / len(true)
    likelihood = probabilities[np.arange(len(true)), true]
    return {
        "accuracy": accuracy,
        "balanced_accuracy": recalls(counts)[present].mean(),
        "f1": np.mean(2 * np.diag(counts)[involved > 0] / involved[involved > 0]),
        "auc": float(np.mean([auc(true == code, probabilities[:, code]) for code in present])),
        "log_loss": -np.mean(np.log(np.maximum(likelihood, SMALLEST_PROBABILITY))),
        "error": 1 - accuracy,
    }
