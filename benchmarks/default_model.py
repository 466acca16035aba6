"""The default model beside scikit-learn's: accuracy, log loss, intervals, cost and scaling.

Name the parts to run, such as `--regression --cost`. With none, all run, in about six minutes.
"""

import argparse
import resource
import sys
import time
import warnings
from itertools import product

from measure import RESOURCES, judge, side_by_side

# isort: split
import numpy as np
import pandas as pd
from sklearn import datasets, ensemble
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_selector
from sklearn.compose import make_column_transformer as by_columns
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold, cross_validate
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from evotab import NetworkClassifier, NetworkRegressor

REGRESSION = ("yacht", "slump", "auto-mpg", "fish-toxicity", "concrete", "airfoil")
CLASSES = ("iris", "wine", "wisconsin", "pima", "glass", "australian", "german")
FOLDS = KFold(5, shuffle=True, random_state=0)
OURS = "evotab"


def table(name):
    frame = pd.read_csv(RESOURCES / f"{name}.csv").drop(columns=["slump", "flow"], errors="ignore")
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def gaussian_process(inputs):
    kernel = kernels.ConstantKernel() * kernels.Matern(np.ones(inputs), nu=2.5)
    process = GaussianProcessRegressor(kernel + kernels.WhiteKernel(), normalize_y=True)
    return make_pipeline(StandardScaler(), process)


def regression():
    errors = {}
    for name in REGRESSION:
        X, y = table(name)
        mlp = make_pipeline(StandardScaler(), MLPRegressor(random_state=0))
        models = {
            OURS: NetworkRegressor(random_state=0),
            "process": gaussian_process(X.shape[1]),
            "boosting": ensemble.HistGradientBoostingRegressor(random_state=0),
            "forest": ensemble.RandomForestRegressor(random_state=0),
            "mlp": TransformedTargetRegressor(mlp, transformer=StandardScaler()),
        }
        scoring = "neg_root_mean_squared_error"
        errors[name] = {
            label: -cross_validate(model, X, y, cv=FOLDS, scoring=scoring)["test_score"].mean()
            for label, model in models.items()
        }
    rmse = pd.DataFrame(errors).T
    ratios = rmse[OURS] / rmse.drop(columns=OURS).min(axis=1)
    print("Test RMSE", rmse.assign(ratio=ratios).round(3), sep="\n")
    mean = np.exp(np.log(ratios.drop("slump")).mean())
    judge("RMSE over the best peer's, geometric mean without slump", mean, at_most=0.97)
    judge("RMSE over the best peer's, worst table", ratios.max(), at_most=1.10)


def classification():
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = by_columns(
        (one_hot, make_column_selector(dtype_exclude="number")), remainder=StandardScaler()
    )
    peers = {
        "forest": ensemble.RandomForestClassifier(random_state=0),
        "boosting": ensemble.HistGradientBoostingClassifier(random_state=0),
        "svm": SVC(probability=True, random_state=0),
        "mlp": MLPClassifier(random_state=0),
        "logistic": LogisticRegression(),
    }
    models = {OURS: NetworkClassifier(random_state=0)}
    models |= {label: make_pipeline(encoder, peer) for label, peer in peers.items()}
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    accuracy, loss = pd.DataFrame(), pd.DataFrame()
    for name in CLASSES:
        for label, model in models.items():
            scoring = ("accuracy", "neg_log_loss")
            scores = cross_validate(model, *table(name), cv=folds, scoring=scoring)
            accuracy.loc[name, label] = 100 * scores["test_accuracy"].mean()
            loss.loc[name, label] = -scores["test_neg_log_loss"].mean()
    print("Test accuracy, %", accuracy.round(1), "Test log loss", loss.round(3), sep="\n")
    accuracy, loss = accuracy.mean(), loss.mean()
    judge("mean accuracy, %", accuracy[OURS], at_least=accuracy.drop(OURS).max())
    judge("mean log loss", loss[OURS], at_most=loss.drop(OURS).min())


def intervals():
    """One fold of each table is tested, since each interval takes six fits."""
    covered = {}
    for name in REGRESSION:
        X, y = table(name)
        train, test = next(FOLDS.split(X))
        model = NetworkRegressor(interval=0.9, random_state=0).fit(X.iloc[train], y.iloc[train])
        covered[name] = y.iloc[test].between(*model.predict_interval(X.iloc[test]))
    print(pd.Series({name: hits.mean() for name, hits in covered.items()}).round(3).to_string())
    share = 100 * pd.concat(covered).mean()
    judge("held-out rows inside a 90% interval, %", share, at_least=87, at_most=94)


def skewed():
    """Coverage in each fifth of the predictions, for skewed targets of 400 rows."""
    noises = {
        "lognormal": lambda mean, rng: mean * rng.lognormal(0, 0.4, len(mean)),
        "gamma": lambda mean, rng: rng.gamma(3, mean / 3),
        "counts": lambda mean, rng: rng.poisson(5 * mean),
    }
    shares = {}
    for (name, noise), seed in product(noises.items(), (10, 11, 12)):
        rng = np.random.default_rng(seed)
        X = rng.uniform(-1, 1, (5400, 6))
        y = noise(np.exp(1.5 * X[:, 0] + X[:, 1] * X[:, 2] + 0.5 * np.sin(3 * X[:, 3])), rng)
        model = NetworkRegressor(interval=0.9, random_state=0).fit(X[:400], y[:400])
        low, high = model.predict_interval(X[400:])
        inside = ((low <= y[400:]) & (y[400:] <= high))[model.predict(X[400:]).argsort()]
        shares[name, seed] = 100 * inside.reshape(5, -1).mean(axis=1)
    print(fifths := pd.DataFrame(shares).T.round(1))
    judge("rows inside a 90% interval, in the worst fifth, %", fifths.min(axis=None), at_least=82)
    judge("the same in the fullest fifth, %", fifths.max(axis=None), at_most=97)


def replicates():
    """Forty specimens with errors of their own, each measured two to six times."""
    ratios = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y = datasets.make_friedman1(2040, 5, noise=2, random_state=seed)
        own = np.repeat(np.arange(40), rng.integers(2, 7, 40))
        rows = pd.DataFrame(np.column_stack([X, y])[own])
        rows += rng.normal(0, [0.005] * 5 + [0.3], rows.shape)
        models = [
            NetworkRegressor(random_state=0).fit(*np.hsplit(table.to_numpy(), [5]))
            for table in (rows, rows.groupby(own).mean())
        ]
        errors = [root_mean_squared_error(y[40:], model.predict(X[40:])) for model in models]
        ratios.append(errors[0] / errors[1])
    judge("error from replicates over that from their means", np.mean(ratios), at_most=1.01)


def cost():
    """Every input matters here, which is the quick case for the process."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1000, 10))
    y = np.sin(2 * X).sum(axis=1) + X[:, 0] * X[:, 1] + rng.normal(0, 0.3, len(X))
    ours, process = NetworkRegressor(random_state=0), gaussian_process(10)
    fits = {OURS: lambda: ours.fit(X, y), "process": lambda: process.fit(X, y)}
    seconds = side_by_side(fits, rounds=1)
    print(f"1,000 × 10: {seconds[OURS]:.2f} s, and the process {seconds['process']:.2f} s")
    judge("fit time over the Gaussian process's", seconds[OURS] / seconds["process"], at_most=0.5)


def timed(model, X, y):
    start = time.process_time()
    clone(model).fit(X, y)
    return time.process_time() - start


def scaling():
    X, y = datasets.make_friedman1(100_000, 10, noise=1, random_state=0)
    model = NetworkRegressor(random_state=0).fit(X[:100], y[:100])
    seconds = {rows: timed(model, X[:rows], y[:rows]) for rows in (1000, 10_000, 100_000)}
    print(", ".join(f"{rows:,} rows: {spent:.1f} s" for rows, spent in seconds.items()))
    for rows in (10_000, 100_000):
        ratio = seconds[rows] / seconds[rows // 10]
        judge(f"fit time at {rows:,} rows over that at a tenth", ratio, at_most=13)


def extremes():
    """Run it alone for a true figure, since the peak of memory is the whole process's."""
    regressor, classifier = NetworkRegressor(random_state=0), NetworkClassifier(random_state=0)
    cases = {
        "1,000,000 rows": (regressor, lambda: datasets.make_friedman1(1_000_000, random_state=0)),
        "2,000 inputs": (regressor, lambda: datasets.make_friedman1(2000, 2000, random_state=0)),
        "200 classes": (classifier, lambda: datasets.make_blobs(10_000, 10, centers=200)),
    }
    for name, (model, make) in cases.items():
        print(f"{name}: {timed(model, *make()):.1f} s")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    judge("peak memory, GB", peak / (1e9 if sys.platform == "darwin" else 1e6), at_most=2)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = (extremes, regression, classification, intervals, skewed, replicates, cost, scaling)
    parser = argparse.ArgumentParser(description=__doc__)
    for part in parts:
        parser.add_argument(f"--{part.__name__}", action="store_true")
    asked = vars(parser.parse_args())
    for part in parts:
        if asked[part.__name__] or not any(asked.values()):
            part()
