"""The compiled parts of both fuzzy searches, against their definitions."""

from itertools import combinations
from math import comb

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine

from evotab.rules.fuzzy.candidates import prescreen, short_rules
from evotab.rules.fuzzy.fitted import FuzzyRuleSet
from evotab.rules.fuzzy.margin import Problem, Rules, edit_rule, row_losses
from evotab.rules.fuzzy.selection import make_pool, select_rules
from evotab.rules.fuzzy.subsets import climb, learn_weights, offspring, score
from evotab.rules.fuzzy.terms import NONE, make_terms
from evotab.rules.sample import take_sample
from evotab.rules.settings import FuzzySelection

PAPER = FuzzySelection(name="paper")
ALIKE = np.ones(150)


def posed(load=load_iris, inputs=None, uniform=True):
    X, y = load(return_X_y=True)
    columns = {f"x{place}": column for place, column in enumerate(X.T[:inputs])}
    sample = take_sample(columns, y, PAPER, np.random.default_rng(0))
    return columns, y, make_terms(sample, PAPER, uniform)


def test_the_triangles_are_the_papers():
    columns, _, terms = posed()
    scaled = (columns["x0"] - columns["x0"].min()) / np.ptp(columns["x0"])
    expected = [np.maximum(1 - abs(scaled * k - i), 0) for k in range(1, 5) for i in range(k + 1)]
    assert pytest.approx(np.array(expected), abs=2e-3) == terms.memberships[:, :14].T


def test_wine_has_as_many_short_rules_as_the_paper_counts():
    _, y, terms = posed(load_wine)
    batches = short_rules(terms, np.ones((1, len(y)), np.float32), 3)
    lengths = np.concatenate([(rules != NONE).sum(axis=1) for rules, _ in batches])
    assert np.bincount(lengths).tolist() == [0, *(comb(13, n) * 14**n for n in (1, 2, 3))]


@pytest.mark.parametrize("criterion", ["product", "confidence", "support"])
def test_prescreening_equals_brute_force(criterion, monkeypatch):
    monkeypatch.setattr("evotab.rules.fuzzy.candidates.BACKLOG", 100)
    _, y, terms = posed(inputs=3)

    def measured(match):
        supports = np.bincount(y, match) / len(y)
        confidence = supports.max() / max(supports.sum(), 1e-30)
        merits = {"confidence": confidence, "support": supports.max()}
        return supports.argmax(), merits.get(criterion, confidence * supports.max()), confidence

    every = [
        measured(terms.memberships[:, chosen].prod(axis=1))
        for length in (1, 2, 3)
        for chosen in combinations(range(42), length)
        if len({term // 14 for term in chosen}) == length
    ]
    settings = PAPER.model_copy(update={"prescreen": criterion, "candidates": 30})
    found = prescreen(terms, y, ALIKE, settings, np.random.default_rng(0))
    labels, merits, confidences = np.array([measured(match) for match in found.compatibility]).T
    assert (labels == found.labels).all()
    assert found.weights == pytest.approx(confidences - (1 - confidences), abs=6e-4)
    for label in range(3):
        best = sorted(m for owner, m, confidence in every if owner == label and confidence > 0.5005)
        assert sorted(merits[labels == label]) == pytest.approx(best[-10:], abs=1e-5)


def test_scoring_by_rank_equals_the_strongest_rule_and_local_search_never_loses():
    _, y, terms = posed()
    rng = np.random.default_rng(0)
    found = prescreen(terms, y, ALIKE, PAPER, rng)
    pool = make_pool(found, y, ALIKE)
    subsets = np.array([[*rng.choice(900, 7, replace=False), NONE, NONE] for _ in range(40)])
    before = subsets[:, :7].copy()
    objectives = score(pool, subsets)
    for rules, kept, (right, size, _) in zip(before, subsets, objectives, strict=True):
        strengths = found.weights[rules, None] * found.compatibility[rules]
        agrees = found.labels[rules, None] == y
        assert right == ((strengths * agrees).max(0) > (strengths * ~agrees).max(0)).sum()
        wins = ((strengths == strengths.max(0)) & (strengths > 0)).any(axis=1)
        assert set(rules[wins]) == set(kept[:size])
    direction, start = np.array([1.0, -1, -1]), objectives.copy()
    climb(pool, subsets, objectives, np.tile(direction, (40, 1)), 20, rng)
    gains = (objectives - start) @ direction
    assert gains.min() >= 0 < gains.mean()
    assert (score(pool, subsets) == objectives).all()


def test_breeding_is_uniform_crossover_and_biased_mutation():
    mothers, fathers = (np.tile([0, own, NONE, NONE], (4000, 1)) for own in (1, 2))
    children = offspring(mothers, fathers, np.zeros(4000, int), 9, 0.1, np.random.default_rng(0))
    frequencies = [(children == rule).any(axis=1).mean() for rule in range(4)]
    assert frequencies == pytest.approx([0.9, 0.45, 0.45, 0], abs=0.03)


def test_a_right_winner_is_rewarded_and_a_wrong_one_punished():
    weights = np.array([0.5, 0.5, 0.5])
    compatibility = np.array([[1, 0], [0, 1], [0.1, 0.1]], dtype=np.float32)
    learn_weights(
        compatibility, np.array([[True] * 2, [False] * 2, [True] * 2]), weights, 0.01, 0.1
    )
    assert weights == pytest.approx([0.505, 0.45, 0.5])


@pytest.mark.parametrize("extension", [{}, {"local_search": 2}, {"weight_learning": 0.1}])
def test_selection_returns_a_front_for_the_same_work(extension):
    columns, y, terms = posed()
    settings = PAPER.model_copy(update={"generations": 90, **extension})
    found = select_rules(terms, y, ALIKE, 10, settings, np.random.default_rng(0))
    sets = [FuzzyRuleSet("y", ("0", "1", "2"), rules) for rules in found.rule_sets]
    points = [(-s.strict_accuracy(columns, y), len(s.rules), s.n_conditions) for s in sets]
    assert not any((np.array(a) <= b).all() for a in points for b in points if a is not b)
    assert found.curve[-1] == pytest.approx(-min(a for a, rules, _ in points if rules <= 10))
    assert found.evaluations == 50 + 45 * 90


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("copies", [1, 20], ids=["scanned whole", "sampled"])
def test_an_edit_is_worth_what_it_takes_off_the_loss(seed, copies):
    _, y, terms = posed(uniform=False)
    y, member = np.tile(y, copies), np.tile(terms.memberships, (copies, 1))
    rng = np.random.default_rng(seed)
    importance = rng.uniform(0.5, 1.5, len(y)).astype(np.float32)
    problem = Problem(member, member.T.copy(), terms.inputs, y, importance, 0.5, np.float32(0.6))
    rules = Rules(
        np.full((4, 3), NONE),
        np.full(4, NONE),
        np.full(4, 0.7, np.float32),
        np.zeros((4, len(y)), np.float32),
    )
    for place, row in enumerate(rng.integers(150, size=4).tolist()):
        before = row_losses(problem, rules).sum()
        rules.labels[place] = y[row]
        worth = edit_rule(problem, rules, place, row)
        chosen = rules.terms[place][rules.terms[place] != NONE]
        saved = before - row_losses(problem, rules).sum()
        assert worth == pytest.approx(saved - 0.5 * len(chosen), abs=1e-3 * copies)
        expected = rules.weights[place] * member[:, chosen].prod(axis=1)
        assert rules.strengths[place] == pytest.approx(expected, abs=1e-6)
