"""One estimator and its peer on one table, in a process of their own, for wide.py."""

import json
import resource
import sys
import time
import warnings
from collections.abc import Callable

import measure  # noqa: F401

# isort: split
import pandas as pd
from shapes import SHAPES, table

import evotab

# Past this many cells, or classes, a peer takes minutes.
SLOW_PEER_CELLS = 150_000
SLOW_PEER_CLASSES = 20


def rivals(name: str, frame: pd.DataFrame) -> tuple[Callable, str, Callable | None]:
    """Our fit, the peer's name, and its fit on the same rows."""
    x, y = frame.drop(columns="y"), frame["y"]
    numeric = y.dtype == float
    labels = (y > y.median()).map({True: "high", False: "low"}) if numeric else y
    coded, codes = pd.get_dummies(x, dtype=float).to_numpy(), pd.factorize(labels)[0]
    affordable = coded.size <= SLOW_PEER_CELLS and codes.max() < SLOW_PEER_CLASSES

    def mlp() -> None:
        from sklearn.neural_network import MLPClassifier, MLPRegressor

        (MLPRegressor if numeric else MLPClassifier)(random_state=0).fit(coded, y)

    def farc() -> None:
        from ex_fuzzy.classifiers import FuzzyRulesClassifier

        FuzzyRulesClassifier(nRules=10, random_state=0).fit(coded, codes)

    def tree() -> None:
        from sklearn.tree import DecisionTreeClassifier

        DecisionTreeClassifier(max_depth=3).fit(coded, codes == 0)

    def hdbscan() -> None:
        from sklearn.cluster import HDBSCAN

        HDBSCAN().fit(coded)

    if name == "read_table":
        frame.to_csv("table.csv", index=False)
        return lambda: evotab.read_table("table.csv"), "read_csv", lambda: pd.read_csv("table.csv")
    network = "NetworkRegressor" if numeric else "NetworkClassifier"
    estimator, options, target, rival, peer = {
        "network": (network, {}, y, "MLP", mlp),
        "fuzzy rules": ("FuzzyRuleClassifier", {}, labels, "FARC", farc if affordable else None),
        "class rules": ("RuleMiner", {"target_class": labels[0]}, labels, "a depth-3 tree", tree),
        "clusters": ("ParetoClustering", {}, None, "HDBSCAN", hdbscan if affordable else None),
    }[name]
    return lambda: getattr(evotab, estimator)(random_state=0, **options).fit(x, target), rival, peer


def seconds(work: Callable) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    name, shape, scale = sys.argv[1:]
    ours, rival, peer = rivals(name, table(**SHAPES[shape](int(scale))))
    first = seconds(ours)
    # A long fit is warm for nearly all of its length.
    measured = {"first": first, "warm": seconds(ours) if first < 30 else first, "rival": rival}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    measured["megabytes"] = peak / (1e6 if sys.platform == "darwin" else 1e3)
    theirs = peer and seconds(peer)
    print(json.dumps(measured | {"peer": peer and (seconds(peer) if theirs < 5 else theirs)}))
