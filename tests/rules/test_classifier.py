import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import recall_score
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from evotab import FuzzyRuleClassifier

RESOURCES = Path(__file__).parents[2] / "resources"


def read(name):
    table = pd.read_csv(RESOURCES / f"{name}.csv")
    return table.iloc[:, :-1], table.iloc[:, -1]


def grade_by_hand(clause, row):
    """What a reader makes of the words, with no help from the product."""
    name, said = clause.split(" is ", 1)
    value = row[name]
    if said.endswith("blank"):
        return pd.isna(value) == (said == "blank")
    if '"' in said:
        return (value in re.findall('"(.*?)"', said)) != said.startswith(("not", "neither"))
    if pd.isna(value):
        return 0
    if said.startswith("at "):
        limit = float(said.split()[-1])
        return value >= limit if said.startswith("at least") else value <= limit
    grades, corners = np.array(re.findall(r"([01]) at ([^,)]+)", said), dtype=float).T
    return np.interp(value, corners, grades)


def predict_by_hand(sentences, default, row):
    best, decision = 0, (default, None)
    for sentence in sentences:
        pattern = r"(?:If (.*), then|For any row,) \w+ is (.*) \(weight (.*)\)\."
        clauses, label, weight = re.fullmatch(pattern, sentence).groups()
        grades = (
            [grade_by_hand(clause, row) for clause in clauses.split(" and ")] if clauses else []
        )
        if (strength := float(weight) * np.prod(grades)) > best:
            best, decision = strength, (label, sentence)
    return decision


@pytest.mark.filterwarnings("ignore:No rule recognises")
@pytest.mark.parametrize("name", ["german", "glass", "yacht"])
@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("fuzzy-rules", {"rounds": 8}),
        ("fuzzy-selection", {"generations": 30, "max_inputs": 5, "weight_learning": 0.2}),
    ],
)
def test_the_printed_rules_applied_by_hand_give_the_predictions(name, method, options):
    X, y = read(name)
    y = (pd.qcut(y, 4, labels=False) if name == "yacht" else y).astype(str)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.03)
    model = FuzzyRuleClassifier(method=method, options=options, random_state=0).fit(X[::2], y[::2])
    new = X[1::2]
    labels, rules = zip(
        *(
            predict_by_hand(model.rules_["rule"], model.default_class_, row)
            for _, row in new.iterrows()
        ),
        strict=True,
    )
    assert model.predict(new).tolist() == list(labels)
    # Only glass has classes so small that they get extra weight.
    assert bool(model.rule_set_.priors) == ((name, method) == ("glass", "fuzzy-rules"))
    as_weighted = model.predict_proba(new) / (model.rule_set_.priors or 1)
    assert model.classes_[as_weighted.argmax(axis=1)].tolist() == list(labels)
    otherwise = f"If no rule applies, {y.name} is {model.default_class_}."
    assert model.apply(new)["rule"].tolist() == [rule or otherwise for rule in rules]
    decided = model.evaluate(new, y[1::2])["held_out_decided"]
    assert decided.tolist() == [rules.count(rule) for rule in model.rules_["rule"]]


def test_confidence_counts_each_row_as_far_as_it_meets_the_rule():
    X, y = read("iris")
    for rule in FuzzyRuleClassifier(random_state=0).fit(X, y).rules_.to_dict("records"):
        clauses = rule["rule"].removeprefix("If ").split(", then")[0].split(" and ")
        if rule["n_conditions"]:
            match = X.apply(lambda r, c=clauses: np.prod([grade_by_hand(k, r) for k in c]), axis=1)
            hits = match[y == rule["class"]].sum()
            expected = [hits / match.sum(), hits / 50, 3 * hits / match.sum()]
            assert [rule["confidence"], rule["coverage"], rule["lift"]] == pytest.approx(expected)


def test_ten_rules_beat_a_small_tree():
    X, y = read("wine")
    tree = cross_val_score(DecisionTreeClassifier(max_leaf_nodes=8, random_state=0), X, y).mean()
    assert cross_val_score(FuzzyRuleClassifier(random_state=0), X, y).mean() > tree + 0.02


def test_two_of_150_inputs_that_matter_only_together_are_found():
    X = np.random.default_rng(0).normal(size=(900, 150))
    y = (X[:, 130] > 0) ^ (X[:, 140] > 0)
    assert FuzzyRuleClassifier(random_state=0).fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.9


def test_a_sharp_boundary_gets_crisp_limits():
    X = np.random.default_rng(0).random((1500, 4))
    y = abs(X[:, 2] - 0.6) < 0.06
    assert FuzzyRuleClassifier(random_state=0).fit(X[:700], y[:700]).score(X[700:], y[700:]) > 0.99


@pytest.mark.parametrize("labels", [["no", "yes"], [10, 20], [False, True], [-1.0, 3.0]])
def test_predictions_are_the_labels_and_not_class_numbers(labels):
    X, y = np.arange(40.0)[:, None], np.repeat(labels, 20)
    model = FuzzyRuleClassifier(random_state=0).fit(X, y)
    assert model.predict([[0], [39]]).tolist() == labels
    assert model.apply([[0], [39]])["class"].tolist() == labels
    assert set(model.rules_["class"]) == set(labels)


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_is_not_given_up_for_accuracy(seed):
    rng = np.random.default_rng(seed)
    y, X = rng.random(6000) < 0.03, rng.normal(size=(6000, 5))
    X[y, :2] += 1.5
    predicted = FuzzyRuleClassifier(random_state=0).fit(X[:2000], y[:2000]).predict(X[2000:])
    assert recall_score(y[2000:], predicted, average=None).min() > 0.6


@pytest.mark.parametrize(
    ("rate", "balanced"), [(0.04, False), (0.11, False), (0.04, True), (0.2, True)]
)
def test_probabilities_keep_to_the_real_rates(rate, balanced):
    rng = np.random.default_rng(0)
    y, X = rng.random(6000) < rate, rng.normal(size=(6000, 5))
    X[y, :2] += 1.2
    model = FuzzyRuleClassifier(balanced=balanced, random_state=0).fit(X[:2000], y[:2000])
    assert model.predict_proba(X[:2000])[:, 1].mean() == pytest.approx(y[:2000].mean(), rel=0.02)
    assert model.predict_proba(X[2000:])[:, 1].mean() == pytest.approx(rate, rel=0.35)


@pytest.mark.parametrize("seed", range(3))
def test_a_very_rare_class_is_found_in_a_long_table(seed):
    X = np.random.default_rng(seed).normal(size=(8000, 6))
    y = np.where(X[:, 0] > 0, "left", "right")
    y[::500], X[::500, 3] = "rare", X[::500, 3] + 7
    model = FuzzyRuleClassifier(random_state=seed).fit(X, y)
    assert recall_score(y, model.predict(X), average=None).min() > 0.9


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_row_that_no_rule_covers_is_not_given_to_a_rare_class(balanced, seed):
    X = np.random.default_rng(seed).random((600, 3))
    burnt, porous = (X[:, 0] > 0.8) & (X[:, 1] > 0.87), (X[:, 0] < 0.25) & (X[:, 2] > 0.7)
    y = np.select([burnt, porous], ["burnt", "porous"], "sound")
    model = FuzzyRuleClassifier(balanced=balanced, random_state=seed).fit(X, y)
    assert model.default_class_ == "sound"
    assert model.predict([[0.6, np.nan, 0.1], [np.nan] * 3]).tolist() == ["sound"] * 2


@pytest.mark.filterwarnings("ignore:No rule recognises")
def test_a_rare_class_without_a_rule_can_still_be_the_default():
    X = np.arange(400.0)[:, None]
    y = (X[:, 0] >= 340) & (X[:, 0] % 3 == 0)
    model = FuzzyRuleClassifier(1, balanced=True, random_state=0).fit(X, y)
    assert recall_score(y, model.predict(X), average=None).min() > 0.7


def test_every_class_gets_a_rule_or_is_reported():
    X, y = make_blobs(450, 4, centers=15, cluster_std=0.5, random_state=0)
    assert set(FuzzyRuleClassifier(random_state=0).fit(X, y).rules_["class"]) == set(range(15))
    with pytest.warns(UserWarning, match="No rule recognises the classes"):
        model = FuzzyRuleClassifier(4, random_state=0).fit(X, y)
    assert set(model.classes_without_rule_) == set(range(15)) - set(model.rules_["class"])


@pytest.mark.parametrize("method", ["fuzzy-rules", "fuzzy-selection"])
def test_the_limits_on_size_and_sides_hold(method):
    X, y = read("iris")
    model = FuzzyRuleClassifier(3, 2, one_sided=True, method=method, random_state=0).fit(X, y)
    assert len(model.rules_) == 3
    assert model.rules_["n_conditions"].max() <= 2
    assert not model.rules_["rule"].str.contains(r"\(0 at [^)]*, 0 at").any()
    assert model.front_["n_rules"].is_monotonic_increasing
    chosen = model.front_[model.front_["recommended"]]
    assert chosen["accuracy"].tolist() == [model.score(X, y)]
