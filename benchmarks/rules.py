"""Fuzzy rules beside FARC and small trees, and class rules beside pymoo.

python benchmarks/rules.py            the comparisons
python benchmarks/rules.py --growth   only how the time of a fuzzy fit grows with the rows
python benchmarks/rules.py --million  only the table of a million rows (needs Linux or macOS)
"""

import measure  # isort: skip

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from evotab import FuzzyRuleClassifier, RuleMiner
from evotab.rules.crisp.mining import front_hypervolume
from evotab.search.pareto import hypervolume

Table = tuple[str, np.ndarray, np.ndarray]
SIX = ("iris", "wine", "wisconsin", "pima", "glass", "australian")


@dataclass(frozen=True)
class Rival:
    make: Callable[[], Any]
    conditions: Callable[[Any], float]


def read(name: str) -> Table:
    table = pd.read_csv(measure.RESOURCES / f"{name}.csv")
    labels = np.unique(table.iloc[:, -1], return_inverse=True)[1]
    return name, pd.get_dummies(table.iloc[:, :-1]).to_numpy(dtype=float), labels


def harder_tables() -> Iterator[Table]:
    """Of these, only yacht had a part in choosing the search's constants."""
    for name, classes in (("yacht", 5), ("auto-mpg", 3)):
        table = pd.read_csv(measure.RESOURCES / f"{name}.csv")
        labels = pd.qcut(table.iloc[:, -1], classes, labels=False).to_numpy()
        yield f"{name} in {classes}", table.iloc[:, :-1].to_numpy(dtype=float), labels
    yield read("german")
    yield "rings", *datasets.make_gaussian_quantiles(n_samples=600, n_features=3, random_state=0)
    x, value = datasets.make_friedman1(800, 25, noise=1.0, random_state=0)
    yield "friedman in 3", x, pd.qcut(value, 3, labels=False)
    yield (
        "seven classes",
        *datasets.make_classification(700, 15, n_informative=7, n_classes=7, random_state=0),
    )


def rivals() -> dict[str, Rival]:
    from ex_fuzzy.classifiers import FuzzyRulesClassifier
    from imodels import FIGSClassifier

    def ours(max_rules: int) -> Rival:
        return Rival(
            lambda: FuzzyRuleClassifier(max_rules, random_state=0),
            lambda model: model.rules_["n_conditions"].sum(),
        )

    def farc_conditions(model: Any) -> int:
        rules = model.rule_base_.get_rules() if model.rule_base_ else []
        return sum(np.count_nonzero(np.array(rule.antecedents) >= 0) for rule in rules)

    return {
        "ours, 5 rules": ours(5),
        "ours, 10 rules": ours(10),
        "FARC": Rival(lambda: FuzzyRulesClassifier(nRules=10, random_state=0), farc_conditions),
        # For trees, the count is of splits.
        "CART": Rival(
            lambda: DecisionTreeClassifier(max_leaf_nodes=8, random_state=0),
            lambda model: model.get_n_leaves() - 1,
        ),
        "FIGS": Rival(lambda: FIGSClassifier(max_rules=4), lambda model: model.complexity_),
    }


def cross_validate(tables: list[Table]) -> pd.DataFrame:
    """Prints every table's accuracy, and returns each rival's means."""
    field, rows = rivals(), []
    for rival in field.values():
        rival.make().fit(*read("iris")[1:])
    for table, x, y in tables:
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(x, y):
            for name, rival in field.items():
                start = time.process_time()
                model = rival.make().fit(x[train], y[train])
                seconds = time.process_time() - start
                accuracy = 100 * np.mean(model.predict(x[test]) == y[test])
                rows.append((table, name, accuracy, rival.conditions(model), seconds))
    fits = pd.DataFrame(rows, columns=["table", "rival", "accuracy", "conditions", "seconds"])
    means = fits.drop(columns="table").groupby("rival", sort=False).mean()
    by_table = fits.pivot_table("accuracy", "rival", "table", sort=False).round(1)
    print(by_table.join(means.round(3)).to_string())
    return means


def fuzzy_rules() -> None:
    means = cross_validate([read(name) for name in SIX])
    five, ten, farc = (means.loc[name] for name in ("ours, 5 rules", "ours, 10 rules", "FARC"))
    measure.judge("5 rules: points above FARC", five.accuracy - farc.accuracy, at_least=-0.5)
    measure.judge("5 rules: conditions over FARC's", five.conditions / farc.conditions, at_most=0.5)
    measure.judge("10 rules: points above FARC", ten.accuracy - farc.accuracy, at_least=1)
    measure.judge("10 rules: time over FARC's", ten.seconds / farc.seconds, at_most=1 / 3)
    accuracy = cross_validate(list(harder_tables()))["accuracy"]
    lead = accuracy["ours, 10 rules"] - accuracy["FARC"]
    measure.judge("10 rules, harder tables: points above FARC", lead, at_least=2)


def rule_selection() -> None:
    """The paper's method on all rows, and the best set that three runs find."""
    for name, targets in (("iris", [(3, 3, 96), (3, 5, 98)]), ("wine", [(4, 9, 100)])):
        _, x, y = read(name)
        options = {"generations": 10_000}
        fronts = pd.concat(
            FuzzyRuleClassifier(method="fuzzy-selection", options=options, random_state=seed)
            .fit(x, y)
            .front_
            for seed in range(3)
        )
        for rules, conditions, target in targets:
            small = fronts[(fronts["n_rules"] <= rules) & (fronts["n_conditions"] <= conditions)]
            what = f"selection on {name}, {rules} rules of {conditions} conditions, best of 3 runs"
            measure.judge(what, round(100 * small["accuracy"].max(), 6), at_least=target)


def pymoo_hypervolume(x: np.ndarray, wanted: np.ndarray) -> float:
    """A lower and an upper limit for each input, started near the rule that matches all."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    low, high = np.tile(x.min(axis=0), 2), np.tile(x.max(axis=0), 2)

    class Rules(Problem):
        def _evaluate(self, limits: np.ndarray, out: dict, *args: Any, **kwargs: Any) -> None:
            lower, upper = np.split(limits[:, None], 2, axis=2)
            match = ((x >= lower) & (x <= upper)).all(axis=2)
            hits = (match & wanted).sum(axis=1)
            confidence = hits / np.maximum(match.sum(axis=1), 1)
            out["F"] = -np.column_stack([confidence, hits / wanted.sum()])

    rng = np.random.default_rng(0)
    start = np.tile(np.append(x.min(axis=0), x.max(axis=0)), (100, 1))
    rows, genes = np.arange(1, 100), rng.integers(len(low), size=99)
    start[rows, genes] = rng.uniform(low[genes], high[genes])
    problem = Rules(n_var=len(low), n_obj=2, xl=low, xu=high)
    return hypervolume(minimize(problem, NSGA2(100, start), ("n_gen", 200), seed=0).F, (0, 0))


def class_rules() -> None:
    _, x, y = read("pima")

    def ours(cap: int | None, seed: int = 0) -> float:
        return front_hypervolume(RuleMiner(1, cap, random_state=seed).fit(x, y).front_)

    for cap, target in ((None, 0.749), (3, 0.737)):
        worst = min(ours(cap, seed) for seed in range(10))
        measure.judge(f"hypervolume, cap {cap}, worst of 10 seeds", worst, at_least=target)
    measure.judge("hypervolume beside pymoo's", ours(None), at_least=pymoo_hypervolume(x, y == 1))
    seconds = measure.side_by_side(
        {"ours": lambda: ours(None), "pymoo": lambda: pymoo_hypervolume(x, y == 1)}, rounds=2
    )
    print({name: round(value, 3) for name, value in seconds.items()})
    measure.judge("time over pymoo's", seconds["ours"] / seconds["pymoo"], at_most=0.1)


def growth() -> None:
    """A search stops when it stalls, so a step can be lucky: each is over three seeds."""
    kinds = {
        "two classes": lambda rows: datasets.make_classification(rows, 12, random_state=0),
        "five classes": lambda rows: datasets.make_classification(
            rows, 8, n_informative=5, n_classes=5, random_state=0
        ),
        "rings": lambda rows: datasets.make_gaussian_quantiles(
            n_samples=rows, n_features=4, random_state=0
        ),
    }

    def fits(x: np.ndarray, y: np.ndarray) -> None:
        for seed in range(3):
            FuzzyRuleClassifier(random_state=seed).fit(x, y)

    for kind, make in kinds.items():
        for rows in (100, 300, 500, 1000):
            sizes = {"short": partial(fits, *make(rows)), "long": partial(fits, *make(10 * rows))}
            seconds = measure.side_by_side(sizes, rounds=1)
            what = f"{kind}, time on {10 * rows:,} rows over that on {rows:,}"
            measure.judge(what, seconds["long"] / seconds["short"], at_most=13)


def million_rows() -> None:
    import resource

    rng = np.random.default_rng(0)
    x = rng.standard_normal((1_000_000, 20))
    y = x[:, 0] + x[:, 1] * x[:, 2] + rng.standard_normal(len(x)) / 2 > 1
    for what, model, limit in (
        ("class rules", RuleMiner(True, random_state=0), 60),
        ("fuzzy rules", FuzzyRuleClassifier(random_state=0), 300),
    ):
        start = time.process_time()
        model.fit(x, y)
        measure.judge(f"{what}, CPU seconds", time.process_time() - start, at_most=limit)
        unit = 1e9 if sys.platform == "darwin" else 1e6
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
        measure.judge(f"{what}, peak GB", peak, at_most=2)
        print(f"{what}, score on all rows: {model.score(x, y):.4f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if "--million" in sys.argv:
        million_rows()
    elif "--growth" in sys.argv:
        growth()
    else:
        fuzzy_rules()
        rule_selection()
        class_rules()
