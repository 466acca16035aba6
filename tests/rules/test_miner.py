from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef

from evotab import RuleMiner
from evotab.errors import UserError
from evotab.rules.describe import describe_rows

RESOURCES = Path(__file__).parents[2] / "resources"
QUICK = {"generations": 5, "population": 20}


def mixed_table(seed, rows=200):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size (µm)": np.where(rng.random(rows) < 0.15, np.nan, rng.lognormal(size=rows)),
            "count": rng.integers(0, 9, rows),
            "colour": rng.choice(["red", "green", "blue", "grey", None], rows),
        }
    )
    signal = X["colour"].isin(["red", "blue"]) & (X["count"] > 2) | X["size (µm)"].isna()
    return X, pd.Series(np.where(signal ^ (rng.random(rows) < 0.1), "yes", "no"), name="fails")


def assert_queries_give_the_figures(front, df, wanted, prefix=""):
    assert len(front)
    for rule in front.to_dict("records"):
        hits = wanted[df.query(rule["query"]).index]
        expected = [len(hits), hits.mean(), hits.sum() / wanted.sum(), hits.mean() / wanted.mean()]
        found = [rule[prefix + name] for name in ("matched", "confidence", "coverage", "lift")]
        assert found == pytest.approx(expected, nan_ok=True), rule["query"]


@pytest.mark.parametrize("method", ["class-rules", "nsga2-rules", "ga-rules", "all-rules"])
def test_queries_select_the_rows_that_were_counted(method):
    (X, y), (new_X, new_y) = mixed_table(0), mixed_table(1)
    new_X.loc[:9, "colour"] = "never seen"
    options = None if method == "all-rules" else QUICK
    miner = RuleMiner("yes", method=method, options=options, random_state=0).fit(X, y)
    assert miner.front_["n_conditions"].max() <= 3
    assert_queries_give_the_figures(miner.front_, X, y == "yes")
    assert_queries_give_the_figures(
        miner.evaluate(new_X, new_y), new_X, new_y == "yes", "held_out_"
    )


@pytest.mark.parametrize(
    "name",
    ["=1+1", "<b>x</b>", "cost $x_1^$", "50% a&b_c {d}", "a`b", "it's \"so\"", "a#b", "class", "7",
     "温度 (℃)", "µg", "two\nlines", "a\tb", "inf", "end\\", "@x", "index"],
)  # fmt: skip
def test_any_name_and_category_is_quoted_safely(name):
    rng = np.random.default_rng(0)
    awkward = ["a`b", "it's", 'say "x"', "back\\", "@x #y\n"]
    X = pd.DataFrame({"kind": rng.choice([*awkward, *"abcdefg"], 120), name: rng.random(120)})
    y = X["kind"].isin(awkward) & (X[name] > 0.4)
    front = RuleMiner(True, options=QUICK, random_state=0).fit(X, y).front_
    assert front.iloc[0][["confidence", "coverage", "n_conditions"]].tolist() == [1, 1, 2]
    assert_queries_give_the_figures(front, X, y)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([1, 2, 3] * 20, dtype="category"),
        pd.Series([True, False] * 30),
        pd.Series(np.arange(60) / 10, dtype="float32"),
        pd.Series([*range(59), None], dtype="Int64"),
        pd.Series(pd.date_range("2020-01-01", periods=60)),
        pd.Series(pd.to_timedelta(np.arange(60), unit="h")),
        pd.cut(pd.Series(range(60)), 3),
    ],
    ids=lambda column: str(column.dtype),
)
def test_queries_suit_the_type_of_the_users_column(column):
    X, y = column.to_frame("x"), column.isin(column[:2] if column.nunique() > 3 else column[:1])
    front = RuleMiner(True, options=QUICK, random_state=0).fit(X, y).front_
    assert front.iloc[0][["confidence", "coverage"]].tolist() == [1, 1]
    assert_queries_give_the_figures(front, X, y)


def test_columns_that_are_numbered_keep_their_numbers():
    X = pd.DataFrame(np.random.default_rng(0).random((60, 2)), columns=[400, 450])
    miner = RuleMiner(True).fit(X, X[450] > 0.5)
    assert_queries_give_the_figures(miner.front_, X, X[450] > 0.5)
    assert miner.apply(X[X[450] > 0.5])["rule"].str.startswith("If 450 is at least").all()


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
@pytest.mark.parametrize("step", ["D", "144min"])
def test_dates_are_worded_as_dates_and_queries_keep_the_row_on_the_limit(zone, step):
    days = pd.Series(pd.date_range("2020-01-29", periods=40, freq=step, tz="UTC", unit="ns"))
    X = days.dt.tz_convert(zone).to_frame("made")
    for first in range(1, 11):
        y = pd.Series(X.index >= first)
        front = RuleMiner(True, options=QUICK, random_state=0).fit(X, y).front_
        assert_queries_give_the_figures(front, X, y)
        said = front["rule"][0].removeprefix("If made is ").partition(" or later")[0]
        assert (days >= pd.Timestamp(said, tz="UTC")).equals(y)


def brute_force_front(X, y, cap):
    masks = [m for x in X.T for t in np.unique(x) for m in (x >= t, x <= t)]
    matches = (np.logical_and.reduce(chosen) for chosen in combinations(masks, cap))
    points = {(y[m].mean(), y[m].sum() / y.sum()) for m in matches if y[m].any()}
    return sorted(
        p for p in points if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("method", "cap", "values"), [("all-rules", 3, 5), ("all-rules", 2, 40), ("class-rules", 2, 40)]
)
def test_the_front_equals_brute_force(method, cap, values, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(values, size=(90, 2 if values > 5 else 3))
    y = X[:, 0] + X[:, 1] + rng.normal(0, values / 3, 90) > values
    miner = RuleMiner(True, cap, method=method, options={"cuts": 50}, random_state=0).fit(X, y)
    found = sorted(zip(miner.front_["confidence"], miner.front_["coverage"], strict=True))
    assert np.array(found) == pytest.approx(np.array(brute_force_front(X, y, cap)))


def test_every_subset_of_categories_is_open_to_the_bit_strings():
    X = pd.DataFrame({"letter": list("abcde") * 8})
    for chosen in ("b", "ac", "bde", "abce"):
        y = X["letter"].isin(list(chosen))
        assert RuleMiner(True, method="all-rules").fit(X, y).score(X, y) == 1


def test_the_recommended_rule_correlates_best_and_no_condition_is_idle():
    X, y = mixed_table(2)
    front = RuleMiner("yes", None, options=QUICK, random_state=0).fit(X, y).front_
    scores = [matthews_corrcoef(y == "yes", X.eval(query)) for query in front["query"]]
    assert front["recommended"].tolist() == [score == max(scores) for score in scores]
    for rule in front[front["n_conditions"] > 1].itertuples():
        parts = rule.query.split(" and ")
        for fewer in combinations(parts, len(parts) - 1):
            assert len(X.query(" and ".join(fewer))) > rule.matched


def test_a_rule_is_a_sentence_in_the_users_words():
    X = pd.DataFrame({"Heat (°C)": [11.52, 17.38, 22.71, 28.06] * 5})
    miner = RuleMiner().fit(X, pd.Series(["raw", "raw", "done", "done"] * 5, name="State"))
    assert miner.rules_["rule"].tolist() == [
        "If Heat (°C) is at least 20, then State is done.",
        "If Heat (°C) is at most 20, then State is raw.",
    ]


def test_one_sided_conditions_can_be_asked_for():
    X = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["a", "b"])
    y = X["a"].between(0.3, 0.6)
    assert RuleMiner(True, random_state=0).fit(X, y).front_["query"].str.count("a ").max() == 2
    front = RuleMiner(True, one_sided=True, random_state=0).fit(X, y).front_
    assert front["query"].str.count("a ").max() == 1


def test_a_numeric_target_is_described_at_both_ends():
    table = pd.read_csv(RESOURCES / "concrete.csv")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    rules = RuleMiner(random_state=0).fit(X, y).rules_.set_index("class")
    high, low = (y[X.query(rules.loc[end, "query"]).index].mean() for end in ("high", "low"))
    assert low < y.quantile(0.3) < y.quantile(0.7) < high
    assert (rules["confidence"] / rules["lift"]).tolist() == pytest.approx([0.25, 0.25], abs=0.02)


def test_each_of_many_numbered_classes_gets_a_rule():
    y = np.repeat(np.arange(30), 5)
    miner = RuleMiner(random_state=0).fit(y[:, None] * 2.0, y)
    assert miner.rules_["class"].tolist() == list(range(30))
    assert miner.apply(y[:, None] * 2.0)["class"].tolist() == y.tolist()


def test_a_sample_keeps_a_rare_class_and_figures_count_all_rows():
    X = pd.DataFrame(np.random.default_rng(0).random((5000, 3)), columns=list("abc"))
    y = X["b"] > 0.98
    options = {"max_rows": 300}
    miners = [RuleMiner(True, options=options, random_state=seed).fit(X, y) for seed in range(7)]
    assert "sample" in miners[0].notes_[0]
    # Now and then a sample has no row just below the boundary, and the limit is then too low.
    assert np.median([miner.rules_.iloc[0]["confidence"] for miner in miners]) > 0.9
    assert_queries_give_the_figures(miners[0].front_, X, y)


def test_mistakes_are_named():
    X, y = mixed_table(0)
    with pytest.raises(UserError, match='Did you mean "yes"'):
        RuleMiner("Yess").fit(X, y)
    with pytest.raises(UserError, match="max_conditions"):
        RuleMiner(max_conditions=0).fit(X, y)
    with pytest.raises(UserError, match="no method"):
        RuleMiner(method="fuzzy-rules").fit(X, y)
    wide = np.random.default_rng(0).random((200, 30))
    with pytest.raises(UserError, match="too many rules"):
        RuleMiner(method="all-rules", options={"cuts": 100}).fit(wide, y)


def test_a_group_is_described_without_needless_conditions():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((400, 4)), columns=list("abcd"))
    mask = (frame["c"] > 0.7).to_numpy() ^ (rng.random(400) < 0.03)
    described = describe_rows(frame, mask, rng)
    assert described.sentence.startswith("c is at least 0.")
    assert " and " not in described.sentence
    assert described.confidence == pytest.approx(mask[frame.eval(described.query)].mean())
