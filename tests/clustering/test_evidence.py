"""Clusters are claimed where there are some, however small or many, and nowhere else."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from evotab import ParetoClustering
from tools.calibration.one_blob import KINDS, blob_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def clusters_in(X):
    return ParetoClustering().fit(X).n_clusters_


def test_one_blob_of_any_kind_is_seldom_divided():
    tables = [blob_table(kind, np.random.default_rng(n)) for n, kind in enumerate([*KINDS] * 2)]
    assert np.mean([clusters_in(table) > 1 for table in tables]) <= 0.08


def test_a_block_of_blanks_is_no_cluster(rng):
    X = rng.normal(size=(400, 2)) @ rng.normal(size=(2, 30)) + rng.normal(0, 0.5, (400, 30))
    X[:150, :15] = np.nan
    assert clusters_in(X) == 1


def test_a_block_of_blanks_hides_no_clusters_among_new_rows_either(rng):
    truth = np.arange(600) % 4
    X = rng.normal(rng.normal(0, 1.5, (4, 24))[truth])
    X[np.arange(600) % 3 == 0, :8] = np.nan
    assert ari(ParetoClustering().fit(X[:400]).predict(X), truth) > 0.93


@pytest.mark.parametrize(("items", "loading"), [(8, 1), (8, 2), (3, 2)])
def test_yes_no_items_of_one_trait_are_one_cluster(rng, items, loading):
    answers = loading * rng.normal(size=(500, 1)) + rng.normal(size=(500, items)) > 0
    assert clusters_in(np.where(answers, "yes", "no")) == 1


def test_yes_no_items_of_two_classes_are_two_clusters(rng):
    truth = np.arange(500) % 2
    answers = rng.random((500, 8)) < np.where(truth, 0.9, 0.1)[:, None]
    assert ari(ParetoClustering().fit_predict(answers.astype(int)), truth) > 0.9


@pytest.mark.parametrize("copies", [1, 3, 6])
@pytest.mark.parametrize(
    "levels", [[(150, 200), (1, 5)], [(150, 200)] * 3, [(1, 2, 5, 10, 50), (20, 40, 60), (0, 9)]]
)
def test_a_factorial_design_is_one_cluster(levels, copies):
    assert clusters_in(np.array(list(product(*levels))).repeat(copies, axis=0)) == 1


@pytest.mark.parametrize("scatter", [0, 0.01])
@pytest.mark.parametrize("specimens", [10, 50])
def test_replicates_are_no_clusters(rng, specimens, scatter):
    assert clusters_in(rng.normal(rng.normal(size=(specimens, 6)).repeat(5, axis=0), scatter)) == 1


@pytest.mark.parametrize("scatter", [0, 0.01])
@pytest.mark.parametrize("text", ["identifier", "category"])
def test_replicates_beside_text_are_no_clusters(rng, text, scatter):
    specimens = rng.normal(size=(25, 4))
    names = np.arange(25) if text == "identifier" else specimens[:, 0] > rng.normal(size=25)
    table = pd.DataFrame(rng.normal(specimens.repeat(6, axis=0), scatter), columns=list("abcd"))
    assert clusters_in(table.assign(text=names.astype(str).repeat(6))) == 1


def test_replicates_hide_no_clusters(rng):
    truth = np.arange(60) % 3
    X = rng.normal(8 * np.eye(3)[truth]).repeat(5, axis=0)
    assert ari(ParetoClustering().fit_predict(rng.normal(X, 0.01)), truth.repeat(5)) == 1


@pytest.mark.parametrize(("place", "clusters"), [(2.5, 2), (25, 3)])
def test_forty_copies_are_a_cluster_only_if_they_stand_apart(rng, place, clusters):
    X = rng.normal([[0, 0], [0, 10]] * 200)
    assert clusters_in(np.vstack((X, [[place, 0]] * 40))) == clusters


@pytest.mark.parametrize("columns", [2, 20])
def test_forty_far_rows_among_100000_are_a_cluster(columns):
    truth = np.repeat([0, 1, 2], [50_000, 50_000, 40])
    centres = np.zeros((3, columns))
    centres[1, 0], centres[2, 1:] = 12, 25
    X = np.random.default_rng(0).normal(centres[truth])
    labels = ParetoClustering(max_rows=2000).fit_predict(X)
    assert pd.crosstab(truth, labels).max(axis=1).tolist() == [50_000, 50_000, 40]
    assert labels.max() == 2


def test_150_tight_blobs_are_found_or_the_limit_is_named():
    truth = np.arange(3000) % 150
    X = np.random.default_rng(0).normal(np.column_stack(divmod(truth, 15)), 0.05)
    assert ari(ParetoClustering().fit_predict(X), truth) == 1
    with pytest.warns(UserWarning, match="150 groups, but max_clusters is 100"):
        assert ParetoClustering(max_clusters=100).fit(X).n_clusters_ <= 100


def test_a_table_without_rare_groups_is_searched_on_max_rows():
    X = np.random.default_rng(0).normal(size=(600, 3))
    assert len(ParetoClustering(max_rows=100).fit(X).assigner_.references) == 100


def test_a_measurement_beside_items_of_its_trait_makes_no_clusters(rng):
    trait = rng.normal(size=(400, 1))
    answers = 1.5 * trait + rng.normal(size=(400, 8)) > 0
    assert clusters_in(np.hstack((answers, rng.normal(trait)))) == 1
