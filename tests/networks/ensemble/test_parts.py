"""The ensemble's parts, each against an independent calculation."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import skew
from sklearn.linear_model import BayesianRidge

from evotab.data.dataset import Dataset, class_weights
from evotab.data.encoding import Encoder
from evotab.data.splits import Splitter
from evotab.networks.algebra import JITTERS
from evotab.networks.description import Network
from evotab.networks.ensemble import ridge as ridges
from evotab.networks.ensemble.blend import blend_classes, blend_numbers
from evotab.networks.ensemble.folds import LARGE, member_folds
from evotab.networks.ensemble.screening import screen
from evotab.networks.fitted import FittedNetworks, Group
from evotab.networks.records import Rows
from evotab.networks.warp import choose_warp
from evotab.networks.weighting import at_real_rates, sample


@pytest.mark.parametrize("seed", range(3))
def test_only_long_tails_are_warped_and_the_warp_undoes_itself(seed):
    rng = np.random.default_rng(seed)
    tail = rng.lognormal(size=500)
    x = np.column_stack([tail, -tail, rng.uniform(size=500), rng.random(500) < 0.05])
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    warp = choose_warp(x)
    warped = warp.apply(x)
    assert np.abs(skew(warped[:, :2])).max() < 0.7
    np.testing.assert_allclose(warped[:, 2:], x[:, 2:], atol=1e-4)
    np.testing.assert_allclose(warp.invert(warped), x, atol=1e-8)
    assert np.abs(warp.invert(np.full((1, 4), 1000.0))).max() < 1e6
    assert choose_warp(x[:, 2:]) is None


@pytest.mark.parametrize(("count", "width"), [(60, 100), (300, 20)])
def test_ridge_agrees_with_bayesian_ridge_and_with_refitting(count, width, monkeypatch):
    monkeypatch.setattr(ridges, "ROWS_AT_ONCE", 64)
    monkeypatch.setattr(ridges, "TUNING_ROUNDS", 100)
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(count, width)) / np.arange(1, width + 1)).astype(np.float32)
    y = x @ rng.normal(0, 0.7, width) + 0.3 * rng.normal(size=count)
    folds = np.array_split(rng.permutation(count), 3)
    fit = ridges.ridge(lambda rows: [x[rows]], Rows(x, y[:, None]), folds)
    peer = BayesianRidge().fit(x, y)
    predicted = (x @ fit.coefficients[0] + fit.intercept)[:, 0]
    np.testing.assert_allclose(predicted, peer.predict(x), atol=0.03)
    refitted = []
    for fold in folds:
        kept, centred = np.delete(np.arange(count), fold), x - x.mean(axis=0)
        design = np.column_stack([centred, np.ones(count)])
        penalties = np.diag([peer.lambda_ / peer.alpha_] * width + [1 / peer.alpha_])
        normal = design[kept].T @ design[kept] + penalties
        refitted += [design[fold] @ np.linalg.solve(normal, design[kept].T @ y[kept])]
    np.testing.assert_allclose(fit.held_out[:, 0], np.concatenate(refitted), atol=0.04)


def test_ridge_loses_no_digits_where_there_is_almost_no_noise():
    rng = np.random.default_rng(0)
    kinks = np.maximum(rng.uniform(size=(400, 1)) - rng.uniform(size=300), 0)
    gram, targets = (1e3 * kinks @ kinks.T).astype(np.float32), rng.normal(size=400)
    exact = np.linalg.solve(gram + np.diag(1 + JITTERS[0] * gram.diagonal()), targets)
    np.testing.assert_allclose(ridges._factor(gram, 1.0).solve(targets), exact, atol=1e-6)


def test_screening_finds_straight_and_curved_effects_among_many_inputs():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 2000)).astype(np.float32)
    y = 2 * x[:, 7] - x[:, 1500] + x[:, 900] ** 2 + 0.3 * rng.normal(size=100)
    chosen = screen(Rows(x, y[:, None]), 20)
    assert {7, 900, 1500} <= set(chosen) and len(chosen) < 8


def test_like_members_share_and_a_far_better_one_wins():
    rng = np.random.default_rng(0)
    rows, noise = Rows(np.zeros((999, 1)), np.zeros((999, 1))), rng.normal(size=(2, 999, 1))
    assert blend_numbers(noise, rows) == pytest.approx([0.5, 0.5], abs=0.1)
    assert blend_numbers(noise * [[[1]], [[5]]], rows)[0] > 0.99


def test_the_blend_recovers_true_logits_from_an_overconfident_and_a_useless_member():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, (4000, 3))
    targets = rng.multinomial(1, softmax(logits + np.array([1, 0, -1]), axis=1))
    members = np.array([4 * logits, rng.normal(size=logits.shape)])
    weights, offsets = blend_classes(members, Rows(logits, targets))
    assert weights == pytest.approx([0.25, 0], abs=0.03)
    assert offsets == pytest.approx([1, 0, -1], abs=0.12)


def test_folds_begin_with_the_validation_rows_and_keep_groups_together():
    rng = np.random.default_rng(0)
    folds = member_folds(Splitter(np.arange(100) // 2), np.arange(100) >= 81, 5, rng)
    assert folds[0].tolist() == list(range(80, 100))
    assert sorted(np.concatenate(folds)) == list(range(100))
    assert all(len(set(fold // 2)) * 2 == len(fold) for fold in folds)
    large = Splitter(np.arange(LARGE + 1))
    assert len(member_folds(large, np.zeros(LARGE + 1, dtype=bool), 5, rng)) == 1


def test_a_sample_keeps_a_rare_class_and_its_weight():
    labels = (np.arange(10_000) < 30).astype(int)
    rows = Rows(np.zeros((10_000, 1)), np.eye(2)[labels], class_weights(labels))
    drawn = sample(rows, 500, np.random.default_rng(0))
    assert drawn.targets.sum(axis=0).tolist() == [470, 30]
    assert drawn.normalised_weights @ drawn.targets == pytest.approx([0.5, 0.5])


def test_real_rates_survive_a_sample_an_overconfident_network_and_an_absent_class():
    rng = np.random.default_rng(0)
    y = (rng.random(50_000) < 0.01).astype(int)
    frame = pd.DataFrame({"x": rng.normal(size=len(y)) + 2 * y})
    targets = pd.DataFrame({"y": y.astype(str)})
    dataset = Dataset(frame, targets, np.arange(len(y)), ["0", "1", "2"], balanced=True)
    group = Group(Network(1, (3,), ("softmax",)), np.array([[0, 4, 0, 0, -4, -200]]))
    even = FittedNetworks(Encoder.fit(frame), None, [group])
    real = at_real_rates(even, dataset, dataset.rows)
    probabilities = real.predict(frame)
    assert probabilities.mean(axis=0) == pytest.approx([0.99, 0.01, 0], abs=0.002)
    assert np.array_equal(real.choose(probabilities), even.predict(frame).argmax(axis=1))
