"""ParetoClustering as it comes, not told k: `python benchmarks/clustering.py [FOLDER]`.

FOLDER holds CSV files of numeric columns and a `label`, in which -1 marks noise, which is not
scored. Without it, only the bundled and the generated tables are measured.
"""

from measure import RESOURCES, judge, side_by_side  # isort: skip

import sys
import tracemalloc
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import f1_score, silhouette_score
from sklearn.preprocessing import scale

from evotab import ParetoClustering
from evotab.clustering.algorithms.partitions import adjusted_rand
from evotab.data.generated import feature_data
from tools.calibration.one_blob import KINDS, blob_table
from tools.calibration.tables import NOISE, labelled_table

# Far from the seeds of the tables on which the choice was learned.
FRESH_SEED = 10**9


def against_hdbscan(frame: pd.DataFrame, truth: np.ndarray) -> dict[str, float]:
    """HDBSCAN's noise counts as one cluster."""
    model, scored = ParetoClustering().fit(frame), truth != NOISE
    truth = pd.factorize(truth[scored])[0]
    front = np.array([adjusted_rand(truth, labels[scored]) for labels in model.front_labels_])
    return {
        "chosen": ari(truth, model.labels_[scored]),
        "best": front.max(),
        "undominated": front[~model.front_["dominated"]].max(),
        "hdbscan": ari(truth, HDBSCAN(copy=True).fit_predict(frame)[scored]),
    }


def outside_sets(folder: Path) -> None:
    rows = {}
    for path in sorted(folder.glob("*.csv")):
        frame = pd.read_csv(path)
        rows[path.stem] = against_hdbscan(frame.drop(columns="label"), frame["label"].to_numpy())
    if not rows:
        sys.exit(f"{folder} holds no CSV files.")
    table = pd.DataFrame(rows).T
    print(f"The weakest of {len(table)} sets:\n{table.nsmallest(8, 'chosen').round(2)}")
    print(f"HDBSCAN's mean ARI: {table['hdbscan'].mean():.3f}")
    print(f"Mean ARI of the best undominated partition: {table['undominated'].mean():.3f}")
    judge("mean ARI", table["chosen"].mean(), at_least=0.865)
    judge("mean ARI of the best in front_labels_", table["best"].mean(), at_least=0.94)


def fresh_sets(count: int = 60) -> None:
    rng, rows = np.random.default_rng(FRESH_SEED), []
    while len(rows) < count:
        kind, frame, truth = labelled_table(rng)
        plain = frame.select_dtypes("number").dropna().shape == frame.shape
        if plain and kind not in ("none", "tiny") and len(frame) < 4000:
            rows.append(against_hdbscan(frame, truth))
    means = pd.DataFrame(rows).mean()
    print(f"{count} fresh tables of the kinds learned on: {means.round(3).to_dict()}")
    judge("error over HDBSCAN's there", (1 - means["chosen"]) / (1 - means["hdbscan"]), at_most=0.5)


def real_tables() -> None:
    ours, theirs = {}, {}
    for name in ("iris", "wine", "wisconsin", "glass"):
        frame = pd.read_csv(RESOURCES / f"{name}.csv")
        truth, points = frame.pop(frame.columns[-1]), scale(frame)
        ours[name] = round(ari(truth, ParetoClustering().fit_predict(frame)), 3)
        options = [KMeans(k, n_init=5, random_state=0).fit_predict(points) for k in range(2, 11)]
        widths = [silhouette_score(points, labels) for labels in options]
        theirs[name] = round(ari(truth, options[np.argmax(widths)]), 3)
    print(f"Ours, in raw units: {ours}\nk-means and silhouette, standardised: {theirs}")
    judge("mean ARI on the real tables", np.mean(list(ours.values())), at_least=0.62)


def noise() -> None:
    rng = np.random.default_rng(FRESH_SEED)
    shapes = [(rows, columns) for rows in (50, 200, 1000) for columns in (1, 2, 3, 10, 50)]
    tables = [law(size=shape) for shape in shapes for law in (rng.uniform, rng.normal)]
    single = [ParetoClustering().fit(table).n_clusters_ == 1 for table in tables]
    judge("fraction of uniform and Gaussian tables with one cluster", np.mean(single), at_least=1)


def one_blob(count: int = 200) -> None:
    kinds = list(islice(cycle(KINDS), count))
    tables = (
        blob_table(kind, np.random.default_rng(FRESH_SEED + n)) for n, kind in enumerate(kinds)
    )
    claimed = pd.Series([ParetoClustering().fit(table).n_clusters_ > 1 for table in tables], kinds)
    print(f"Claims by kind: {claimed.index[claimed].value_counts().to_dict()}")
    judge(f"fraction of {count} tables of one blob with clusters", claimed.mean(), at_most=0.08)


def feature_selection() -> None:
    for features, least_ari, least_f1 in ((30, 0.98, 0.95), (210, 0.9, 0.9)):
        scores = []
        for seed in range(3):
            frame = feature_data(500, features, np.random.default_rng(seed))
            truth = frame.pop("cluster")
            model = ParetoClustering(select_features=True).fit(frame)
            real = frame.columns.str.startswith("real")
            scores.append((ari(truth, model.labels_), f1_score(real, model.support_)))
        rand, f1 = np.mean(scores, axis=0)
        judge(f"ARI with {features} features", rand, at_least=least_ari)
        judge(f"feature F1 with {features} features", f1, at_least=least_f1)


def speed() -> None:
    for rows, limit in ((10_000, 3), (100_000, 30)):
        for columns in (2, 20, 100):
            X, truth = make_blobs(rows, columns, centers=10, cluster_std=0.5, random_state=0)
            model = ParetoClustering()
            seconds = side_by_side({"fit": lambda X=X, model=model: model.fit(X)}, rounds=1)["fit"]
            what = f"seconds for {rows:,} × {columns} (ARI {ari(truth, model.labels_):.2f})"
            judge(what, seconds, at_most=limit)
    tracemalloc.start()
    ParetoClustering().fit(X)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    judge(f"MB allocated at the peak for {rows:,} × {columns}", peak, at_most=1000)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        outside_sets(Path(sys.argv[1]))
    for part in (fresh_sets, real_tables, noise, one_blob, feature_selection, speed):
        part()
