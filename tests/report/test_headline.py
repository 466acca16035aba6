"""What the report claims, and what it says when it cannot."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evotab.evaluation.evidence import Evidence
from evotab.report.blocks import Text
from evotab.report.sections import class_rules, section_blocks

NOISE = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/noise.py"))
BASELINES = ["guess", "linear", "quadratic"]


def answer(results):
    blocks = (block for _, block in section_blocks(results))
    return " ".join(one.text for one in blocks if isinstance(one, Text) and one.role == "answer")


def line(rows, seed=0):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, rows))
    return pd.DataFrame({"a": a, "b": b, "y": a + noise / 2}).round(3)


@pytest.mark.parametrize("number", [0, 1, 10, 11, 4, 5, 6])
def test_nothing_is_claimed_of_noise(number):
    found = NOISE["claims"](number, signal=False)
    assert not any(found[claim] for claim in NOISE["CLAIMS"]), found["headline"]


def test_real_signal_on_few_rows_is_named():
    found = NOISE["claims"](0, signal=True)
    assert found["skill"] and found["rule"] and "most on x0, then x1." in found["headline"]


@pytest.mark.parametrize("splits", [{"folds": 2, "repeats": 1}, {"holdout": 0.3, "repeats": 1}])
def test_one_or_two_splits_are_enough_to_show_skill(run, tmp_path, splits):
    said = answer(run(tmp_path, line(60), baselines=BASELINES, splits=splits))
    assert "better than a guess" in said
    assert "best" not in said


def test_a_good_score_on_three_rows_is_too_little_to_test(run, tmp_path):
    splits = {"holdout": 0.1, "repeats": 1}
    results = run(
        tmp_path, line(30).assign(y=lambda t: 3 * t.a + t.y), baselines=BASELINES, splits=splits
    )
    assert results.predictors()[1].mean("r2") > 0.7
    assert "with 3 held-out rows, there is too little to test" in answer(results)
    assert "beats a guess" not in answer(results)


def test_a_method_that_beats_every_other_is_the_best(run, tmp_path):
    table = line(100).assign(y=lambda t: t.y + 2 * t.a * t.b)
    said = answer(run(tmp_path, table, baselines=BASELINES))
    assert "Quadratic response surface predicts" in said and "clearly the best" in said


def rule_headline(own_confidence, p=0.01, matched=4):
    goal = {"target": ["y"], "class": ["high"], "confidence": 0.9, "coverage": 0.8}
    rule = {"rule": "If a.", "recommended": True, "n_conditions": 1, "matched": 9, "lift": 3}
    own = {"held_out_confidence": own_confidence, "held_out_matched": matched}
    tested = pd.DataFrame(goal | {"rate": 0.3, "p": p})
    tested.attrs = vars(Evidence([p], 50, 50, False))
    return class_rules._headline(pd.DataFrame(goal | rule | own), tested)


@pytest.mark.parametrize(
    ("own_confidence", "p", "is_named"), [(1, 0.01, True), (0, 0.01, False), (1, 0.2, False)]
)
def test_a_rule_needs_the_test_and_its_own_held_out_rows(own_confidence, p, is_named):
    assert ("If a." in rule_headline(own_confidence, p)) == is_named


def test_a_rule_is_printed_with_its_own_score():
    assert "If a. It is right for 2 of 4 held-out rows" in rule_headline(0.5)
    assert "If a. It matches none" in rule_headline(float("nan"), matched=0)
