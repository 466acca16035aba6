from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from evotab.data.dataset import Dataset
from evotab.data.splits import Split
from evotab.evaluation import baselines
from evotab.evaluation.baselines import fit_baseline
from evotab.evaluation.budget import Size, baseline_notes
from evotab.evaluation.quadratic import why_skipped
from evotab.evaluation.settings import LABELS
from evotab.evaluation.significance import surfaces

CLASSIFIERS = ["guess", "linear", "forest", "boosting"]


def numbers(rows=40):
    a, b, noise = np.random.default_rng(0).normal(size=(3, rows))
    inputs = pd.DataFrame({"a": 50 + 10 * a, "b": b})
    return Dataset(inputs, pd.DataFrame({"y": 3 * a + a * b + noise / 5}), np.arange(rows))


def classes(labels, **options):
    data = numbers(len(labels))
    targets = pd.DataFrame({"y": labels})
    return replace(data, targets=targets, classes=sorted(set(labels)), **options)


def split(train, rows=40):
    return Split(np.arange(train), np.arange(train, rows), np.arange(0, train, 5))


def fitted(name, data, train=30):
    return fit_baseline(name, data, split(train, len(data)), np.random.default_rng(0))


def fit(name, data, train=30):
    return fitted(name, data, train).predictions


@pytest.mark.parametrize("name", LABELS)
def test_test_rows_never_reach_the_fit(name):
    data, spoilt = numbers(), numbers()
    spoilt.inputs.iloc[30:] *= 100
    spoilt.targets.iloc[30:] = 1e6
    np.testing.assert_allclose(fit(name, data)[:30], fit(name, spoilt)[:30])


@pytest.mark.parametrize("name", ["linear", "forest", "boosting"])
def test_each_learns_from_sixteen_rows(name):
    data = numbers(100)
    errors = [np.mean((fit(n, data, 16) - data.y)[16:] ** 2) for n in (name, "guess")]
    assert errors[0] < 0.7 * errors[1]


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize("seen", [["b", "c"], ["b", "b"]])
def test_a_class_absent_from_training_gets_no_probability(name, seen):
    probabilities = fit(name, classes(seen * 15 + ["a", "c"] * 5))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-6)
    assert probabilities.shape == (40, 3)
    assert not probabilities[:, 0].any()


@pytest.mark.parametrize("balanced", [False, True])
def test_the_guess_is_the_commonest_class_at_its_real_share(balanced):
    guess = fitted("guess", classes(["rare"] * 2 + ["usual"] * 38, balanced=balanced))
    np.testing.assert_allclose(guess.predictions[0], [2 / 30, 28 / 30], rtol=1e-6)
    assert (guess.classes(np.arange(40)) == 1).all()


@pytest.mark.parametrize("name", ["linear", "forest"])
def test_a_rare_class_is_found_and_its_probability_keeps_to_its_real_rate(name):
    data = numbers(1200)
    rare = data.inputs["b"] + np.random.default_rng(1).normal(size=1200) > 2.2
    data = classes(list(np.where(rare, "rare", "usual")), balanced=True)
    found, test = fitted(name, data, 600), np.arange(600, 1200)
    assert found.predictions[test, 0].mean() == pytest.approx(rare.mean(), rel=0.3)
    assert (found.classes(test)[rare[600:]] == 0).mean() > 0.6


def test_boosting_ranks_a_class_of_three_in_a_thousand():
    data = numbers(16_000)
    rare = data.inputs["b"] + 0.7 * np.random.default_rng(1).normal(size=16_000) > 3.3
    data = classes(list(np.where(rare, "rare", "usual")), balanced=True)
    assert roc_auc_score(rare[8000:], fit("boosting", data, 8000)[8000:, 0]) > 0.9


def test_rows_are_predicted_alike_in_small_batches(monkeypatch):
    whole = fit("linear", numbers())
    monkeypatch.setattr(baselines, "CELLS_A_FIT", 14)
    np.testing.assert_allclose(fit("linear", numbers()), whole)


def test_a_large_table_is_subsampled_with_a_note_and_keeps_its_rare_class(monkeypatch):
    monkeypatch.setattr(Size, "most_rows", 100)
    monkeypatch.setattr(baselines, "MOST_ROWS_WITHOUT_STOPPING", 50)
    data = classes(["a", "b"] + ["a", "c"] * 199, balanced=True)
    assert fit("boosting", data, 300)[:, 1].any()
    assert "about 100 training rows" in baseline_notes("boosting", data, [split(300, 400)])[0]


def test_a_text_column_costs_as_much_as_its_categories():
    data = numbers(1000)
    data.inputs["site"] = pd.Categorical([f"s{row % 50}" for row in range(1000)])
    assert Size.of(data, split(800, 1000)).encoded == 52
    assert Size.of(numbers(1000), split(800, 1000)).encoded == 2


def test_only_many_small_classes_get_smaller_trees_and_a_note():
    assert Size(100, 9, 10, 9).leaves == Size(100_000, 9, 20, 9).leaves == 31
    data = classes([f"c{row % 20}" for row in range(400)])
    assert "8 leaves" in baseline_notes("boosting", data, [split(300, 400)])[0]


def test_the_quadratic_is_scikit_learns_polynomial_regression():
    data = numbers()
    peer = make_pipeline(PolynomialFeatures(2), LinearRegression())
    expected = peer.fit(data.inputs[:30], data.y[:30]).predict(data.inputs)
    np.testing.assert_allclose(fit("quadratic", data), expected, atol=1e-8)
    (surface,) = surfaces(data)
    model = peer.fit(data.inputs, data.y[:, 0])[-1]
    found = surface.coefficients.set_index("term")["coefficient"]
    np.testing.assert_allclose(
        found[["intercept", "a", "b", "a²", "a × b", "b²"]], [model.intercept_, *model.coef_[1:]]
    )
    assert surface.r2 == pytest.approx(peer.score(data.inputs, data.y[:, 0]))


def test_significance_is_scipys_where_the_surface_is_a_line():
    data = numbers()
    x = (data.inputs["a"] + 30 * data.inputs["b"] > 50).astype(float)
    (surface,) = surfaces(replace(data, inputs=x.to_frame("x")))
    expected = stats.linregress(x, data.y[:, 0]).pvalue
    assert surface.coefficients["p"][1] == pytest.approx(expected)
    assert surface.p == pytest.approx(expected)


def test_the_equation_holds_for_a_mixture_with_a_category():
    share = np.random.default_rng(0).random(40)
    kind = np.tile([0, 1], 20)
    inputs = pd.DataFrame({"a": share, "b": 1 - share, "k": pd.Categorical(kind.astype(str))})
    y = 2 + 3 * share**2 + 5 * kind
    (surface,) = surfaces(Dataset(inputs, pd.DataFrame({"y": y}), np.arange(40)))
    values = {
        "intercept": 1,
        "a": share,
        "b": 1 - share,
        "[k = 1]": kind,
        "a × b": share * (1 - share),
    }
    terms = surface.coefficients
    np.testing.assert_allclose(
        sum(values[t] * c for t, c in zip(terms["term"], terms["coefficient"], strict=True)),
        y,
        1e-6,
    )
    assert surface.aliased == ["b", "a²", "b²"]


def test_the_quadratic_says_why_it_is_skipped():
    assert why_skipped(numbers()) is None
    assert "6 terms need more than the table's 6 rows" in why_skipped(numbers(6))
    assert "classes" in why_skipped(classes(["a", "b"] * 20))
