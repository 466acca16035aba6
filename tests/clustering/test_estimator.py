"""ParetoClustering as users meet it, with the faults that they report of other tools."""

import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.utils.estimator_checks import check_estimator

from evotab import ParetoClustering
from evotab.clustering.assigner import Assigner
from evotab.clustering.settings import FeatureSearch
from evotab.data.frames import as_frame
from evotab.data.generated import feature_data
from evotab.errors import UserError
from evotab.search.settings import ELSA

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def blobs(sizes=(100, 100, 100), seed=0):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    centres = np.array([[0, 0], [10, 1], [4, 10], [14, 11]])
    return np.random.default_rng(seed).normal(centres[truth]), truth


def labels_of(X, **options):
    return ParetoClustering(**options).fit(X).labels_


def test_it_follows_scikit_learns_conventions():
    check_estimator(ParetoClustering(generations=2))


@pytest.mark.parametrize(
    "data",
    [
        blobs(),
        make_moons(500, noise=0.06, random_state=0),
        make_circles(600, noise=0.04, factor=0.5, random_state=0),
    ],
)
def test_it_finds_clusters_of_any_shape_and_their_number(data):
    model = ParetoClustering().fit(data[0])
    assert ari(model.labels_, data[1]) > 0.98
    assert model.n_clusters_ == len(set(data[1]))


@pytest.mark.parametrize("max_rows", [10_000, 120])
@pytest.mark.parametrize("seed", range(2))
def test_shuffling_the_rows_changes_nothing(seed, max_rows):
    rng = np.random.default_rng(seed)
    # Overlapping, rounded and with blanks, so that every tie-break matters.
    frame = pd.DataFrame(rng.normal(blobs()[0], 2).round(), columns=["a", "b"])
    frame["kind"] = np.where(frame["a"] + rng.normal(0, 3, 300) > 5, "x", "y")
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    order = rng.permutation(300)
    plain, shuffled = (
        ParetoClustering(max_rows=max_rows).fit(f) for f in (frame, frame.iloc[order])
    )
    assert np.array_equal(plain.front_labels_[:, order], shuffled.front_labels_)


def test_units_do_not_matter():
    X, _ = blobs()
    assert np.array_equal(labels_of(X), labels_of(X * [1e9, 1e-9] + [5e9, 0]))


def test_a_pile_of_equal_points_is_one_cluster():
    X, truth = blobs()
    model = ParetoClustering().fit(np.vstack((X, np.full((400, 2), 20.0))))
    assert ari(model.labels_, np.append(truth, [3] * 400)) > 0.99
    assert np.isfinite(model.front_.to_numpy(float)).all()


def test_repeating_every_row_changes_nothing():
    X, truth = blobs()
    assert ari(labels_of(np.tile(X, (6, 1))), np.tile(truth, 6)) == 1


@pytest.mark.parametrize("piles", [1, 2, 3])
def test_piles_alone_are_the_clusters(piles):
    truth = np.arange(60) % piles
    assert ari(labels_of(np.array([[0, 0], [5, 5], [10, 0]])[truth]), truth) == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_large_cluster_beside_small_ones_stays_whole(seed):
    X, truth = blobs((1000, 100, 100), seed)
    assert ari(labels_of(X), truth) > 0.99


def test_a_wild_value_is_no_cluster_and_hides_none():
    X, truth = blobs()
    model = ParetoClustering().fit(np.vstack((X, [[1e9, 0]])))
    assert (model.n_clusters_, ari(model.labels_[:-1], truth)) == (3, 1)


def test_eight_rows_in_two_groups():
    X, truth = blobs((4, 4))
    assert ari(labels_of(X + 20 * truth[:, None]), truth) == 1


@pytest.mark.parametrize("rows", range(1, 14))
def test_any_few_rows_get_labels(rows):
    X = np.random.default_rng(rows).integers(4, size=(rows, 1 + rows % 3 * 10))
    for features in (False, FeatureSearch(elsa=ELSA(evaluations=50))):
        model = ParetoClustering(select_features=features).fit(X)
        assert set(model.labels_) == set(range(model.n_clusters_))


@pytest.mark.parametrize("shape", [(200, 1), (500, 2), (2000, 2), (400, 5), (300, 40)])
@pytest.mark.parametrize("law", ["uniform", "normal"])
def test_noise_is_one_cluster(law, shape):
    assert not labels_of(getattr(np.random.default_rng(1), law)(size=shape)).any()


@pytest.mark.parametrize("seed", range(4))
def test_ratings_and_unrelated_categories_make_no_clusters(seed):
    rng = np.random.default_rng(seed)
    ratings = pd.DataFrame(rng.integers(1, 6, (500, 3)), columns=list("abc"))
    assert not labels_of(ratings.assign(site=rng.choice(list("xyz"), 500))).any()


@pytest.mark.parametrize(("levels", "columns"), [(6, 1), (3, 2), (2, 2), (2, 3)])
def test_dice_and_coins_are_one_cluster_although_their_rows_pile_up(levels, columns):
    assert not labels_of(np.random.default_rng(0).integers(levels, size=(500, columns))).any()


def test_piles_at_the_corners_of_a_square_are_clusters():
    truth = np.arange(80) % 4
    assert ari(labels_of(np.array([[0, 0], [0, 5], [5, 0], [5, 5]])[truth]), truth) == 1


@pytest.mark.parametrize("law", ["uniform", "normal"])
def test_columns_of_noise_hide_no_clusters(law):
    rng, (X, truth) = np.random.default_rng(0), make_moons(600, noise=0.06, random_state=0)
    model = ParetoClustering().fit(np.column_stack((X, getattr(rng, law)(size=(600, 6)))))
    assert ari(model.labels_, truth) > 0.98
    assert model.support_.tolist() == [True] * 2 + [False] * 6


def test_text_and_blanks():
    rng, (X, truth) = np.random.default_rng(0), blobs()
    frame = pd.DataFrame(X, columns=["depth", "温度"]).assign(
        kind=np.array(["oak", "ash", "elm"])[truth], site=rng.choice(list("xy"), 300), empty=np.nan
    )
    model = ParetoClustering().fit(frame.mask(rng.random(frame.shape) < 0.1))
    assert ari(model.labels_, truth) > 0.95
    assert model.support_.tolist() == [True, True, True, False, False]
    assert ari(model.predict(frame.assign(kind="never seen")), truth) > 0.95


def test_a_category_that_mostly_follows_the_clusters_splits_none():
    rng, (X, truth) = np.random.default_rng(0), blobs((400, 300, 200))
    kind = np.where(rng.random(900) < 0.8, np.array(["oak", "ash", "elm"])[truth], "oak")
    assert ari(labels_of(pd.DataFrame(X, columns=["a", "b"]).assign(kind=kind)), truth) > 0.99


def test_text_alone():
    rng, truth = np.random.default_rng(0), np.arange(300) % 3
    codes = np.where(rng.random((300, 6)) < 0.85, truth[:, None], rng.integers(3, size=(300, 6)))
    assert ari(labels_of(pd.DataFrame(np.array(list("abc"))[codes])), truth) > 0.9


def test_new_rows_join_the_fitted_clusters():
    (X, truth), (new, new_truth) = blobs(), blobs(seed=1)
    model = ParetoClustering().fit(X)
    assert np.array_equal(model.predict(X), model.labels_)
    assert ari(np.append(model.labels_, model.predict(new)), np.append(truth, new_truth)) > 0.99


def test_another_partition_is_chosen_without_a_search():
    X, _ = blobs()
    model = ParetoClustering().fit(X)
    front = model.front_labels_
    assert front.shape == (len(model.front_), 300)
    assert len(np.unique(front, axis=0)) == len(front)
    assert model.front_["clusters"].tolist() == [len(set(labels)) for labels in front]
    for labels in front[model.alternatives_]:
        assert ari(front[0], labels) < 0.9 or labels.max() != 2
    assert np.array_equal(
        model.choose(model.alternatives_[1]).labels_, front[model.alternatives_[1]]
    )
    assert len(set(model.choose(n_clusters=5).predict(X))) == model.n_clusters_ == 5
    with pytest.raises(UserError, match="No partition has 299 clusters"):
        model.choose(n_clusters=299)
    with pytest.raises(UserError, match="no row -1"):
        model.choose(-1)


def test_a_bad_setting_is_named():
    with pytest.raises(UserError, match="max_clusters"):
        labels_of(blobs()[0], max_clusters=1)


def test_memory_stays_small_above_100000_rows():
    X, truth = blobs((60_000, 50_000, 10_000))
    labels_of(X[::400])
    tracemalloc.start()
    labels = labels_of(X, max_rows=2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ari(labels, truth) > 0.99
    assert peak < 60e6


@pytest.mark.parametrize(
    "search", [{}, {"search": "nsga2"}, {"model": "mixture", "elsa": ELSA(evaluations=300)}]
)
def test_feature_selection_keeps_the_real_columns(search):
    frame = feature_data(300, 30, np.random.default_rng(0))
    truth = frame.pop("cluster")
    settings = FeatureSearch(**{"elsa": ELSA(evaluations=2000), **search})
    model = ParetoClustering(select_features=settings).fit(frame)
    assert model.support_.tolist() == [name.startswith("real") for name in frame]
    assert ari(model.predict(frame), truth) > 0.98


@pytest.mark.parametrize("columns", [2, 30])
def test_the_stored_assigner_gives_the_same_labels(columns):
    X = blobs()[0] @ np.random.default_rng(0).normal(size=(2, columns))
    model = ParetoClustering().fit(X)
    stored = Assigner.from_dict(json.loads(json.dumps(model.assigner_.to_dict())))
    assert np.array_equal(stored.apply(as_frame(model, X, False)).T - 1, model.front_labels_)


def test_assigning_needs_no_scikit_learn():
    code = "import sys, evotab.clustering.assigner; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
