"""The published methods, their rivals, and the calibration."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score as ari

from evotab.clustering.feature_selection import Features, Subsets
from evotab.clustering.mock import attainment_distance, mock_clusters, uniform_like
from evotab.clustering.scorers import stored_scorer
from evotab.clustering.settings import FeatureSearch, MockMethod, RivalMethod
from evotab.clustering.single_objective import single_objective_clusters
from evotab.data.generated import feature_data, shapes
from evotab.search.pareto import dominates
from tools.calibration.fit import SolvedTable, calibrate


def test_mocks_front_trades_deviation_for_connectivity():
    rng = np.random.default_rng(0)
    frame = shapes("long1", 300, rng)
    truth = frame.pop("cluster")
    settings = MockMethod(name="m", kind="mock", standardise=False, pesa2={"generations": 50})
    found = mock_clusters(frame, settings, rng)
    partitions = found.assigner.apply(frame).to_numpy().T
    objectives = found.front[["deviation", "connectivity"]].to_numpy()
    assert not dominates(objectives[:, None], objectives).any()
    assert max(ari(truth, labels) for labels in partitions) > 0.95
    assert found.front["score"].is_monotonic_decreasing
    gaps = frame - frame.groupby(partitions[0]).transform("mean")
    assert objectives[0, 0] == pytest.approx(np.linalg.norm(gaps, axis=1).sum())
    assert set(found.controls["control"]) == {1, 2, 3}


@pytest.mark.parametrize("clusters", [2, 3])
def test_mock_can_choose_clusters_that_share_no_neighbours(clusters):
    rng, truth = np.random.default_rng(0), np.arange(150) % clusters
    frame = pd.DataFrame(rng.normal(30 * np.eye(3)[truth]), columns=list("abc"))
    settings = MockMethod(name="m", kind="mock", standardise=False, pesa2={"generations": 50})
    assert ari(mock_clusters(frame, settings, rng).assigner.labels(frame), truth) == 1


@pytest.mark.parametrize("unit", [1e-30, 1e-9, 1e30])
def test_raw_columns_of_any_magnitude_are_clustered_and_measured_in_their_unit(unit):
    rng, truth = np.random.default_rng(0), np.arange(90) % 3
    frame = pd.DataFrame(unit * rng.normal(30 * np.eye(3)[truth]), columns=list("abc"))
    for kind in ("kmeans", "single-link"):
        settings = RivalMethod(name="r", kind=kind, standardise=False)
        found = single_objective_clusters(frame, settings, 3, rng)
        assert ari(found.assigner.labels(frame), truth) == 1
    mock = MockMethod(name="m", kind="mock", standardise=False, pesa2={"generations": 50})
    gaps = frame - frame.groupby(truth).transform("mean")
    deviation = mock_clusters(frame, mock, rng).front["deviation"][0]
    assert deviation / np.linalg.norm(gaps, axis=1).sum() == pytest.approx(1)


def test_attainment_is_the_distance_to_what_the_controls_dominate():
    controls = np.array([[0.5, 0.9], [0.6, 0.6], [0.9, 0.1]])
    solutions = np.array([[0.3, 0.2], [0.7, 0.7], [0.45, 1.0]])
    assert attainment_distance(solutions, controls) == pytest.approx([0.5, 0, 0.05])


def test_control_points_fill_the_box_of_the_principal_axes():
    rng = np.random.default_rng(0)
    slanted = rng.uniform(0, [10, 1], (2000, 2)) @ np.array([[0.6, 0.8], [-0.8, 0.6]])
    assert np.ptp(uniform_like(slanted, rng), axis=0) == pytest.approx([10, 1], abs=0.1)


@pytest.mark.parametrize(
    ("kind", "peer"),
    [
        ("kmeans", KMeans(4, n_init=50, random_state=0)),
        ("average-link", AgglomerativeClustering(4, linkage="average")),
        ("single-link", AgglomerativeClustering(4, linkage="single")),
    ],
)
def test_rivals_match_scikit_learn(kind, peer):
    rng = np.random.default_rng(0)
    frame = shapes("square1", 200, rng).drop(columns="cluster")
    found = single_objective_clusters(
        frame, RivalMethod(name="r", kind=kind, standardise=False), 4, rng
    )
    assert ari(found.assigner.labels(frame), peer.fit_predict(frame)) == 1


@pytest.mark.parametrize("seed", range(3))
def test_the_four_objectives_match_their_definitions(seed):
    rng = np.random.default_rng(seed)
    features = Features.of(feature_data(120, 30, rng).drop(columns="cluster"), 1000, rng)
    subsets = Subsets(features, FeatureSearch(), rng)
    genes = subsets.sample(5, rng)
    for genome, objectives in zip(genes, subsets.fitness(genes), strict=True):
        (used, k), labels = subsets.decode(genome), subsets.scored(genome).labels
        points, d = features.values[:, used], used.sum()
        squares = cdist(points, pd.DataFrame(points).groupby(labels).mean(), "sqeuclidean")
        own = squares[np.arange(120), labels].sum()
        separation = (squares.sum() - own) / (d * (k - 1) * 4 * 120)
        expected = [1 - own / d / 120, min(separation, 1), 1 - (k - 2) / 6, 1 - (d - 1) / 29]
        assert 1 - objectives == pytest.approx(expected, abs=1e-4)


def test_calibration_learns_and_the_stored_scorers_fit_todays_measures():
    fresh, rng = calibrate(tables=8), np.random.default_rng(10**6)
    tables = [SolvedTable.draw(rng) for _ in range(5)]
    stored = stored_scorer("boundary")
    cases = {
        "boundary": [table.boundary_examples(rng) for table in tables],
        "partition": [table.partition_examples(stored) for table in tables],
    }
    for name, examples in cases.items():
        measures = np.vstack([one.measures for one in examples])
        targets = np.concatenate([one.targets for one in examples])
        assert np.corrcoef(fresh[name](measures), targets)[0, 1] > 0.3
        assert np.corrcoef(stored_scorer(name)(measures), targets)[0, 1] > 0.8
