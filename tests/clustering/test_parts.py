"""Each part against brute force or scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from evotab.clustering.algorithms.adjacency import TREE, AdjacencyGenome, connectivity
from evotab.clustering.algorithms.kmeans import lloyd
from evotab.clustering.algorithms.mixtures import Mixtures, invert
from evotab.clustering.algorithms.neighbours import Graph, nearest
from evotab.clustering.algorithms.partitions import adjusted_rand, cluster_means, renumber
from evotab.clustering.algorithms.union_find import components
from evotab.clustering.pareto.boundaries import boundaries
from evotab.clustering.pareto.candidates import find_candidates
from evotab.clustering.pareto.merging import score_and_merge
from evotab.clustering.pareto.stability import recovery
from evotab.clustering.pareto.validity import validity_of
from evotab.clustering.scorers import stored_scorer
from evotab.search.settings import PESA2


@pytest.fixture(params=range(4))
def rng(request):
    return np.random.default_rng(request.param)


def random_points(rng):
    return rng.normal(size=(rng.integers(20, 150), rng.integers(1, 17)))


def test_the_graph_matches_all_pairs(rng):
    points = random_points(rng)
    graph, pairs = Graph.of(points), cdist(points, points)
    assert graph.distances == pytest.approx(np.sort(pairs)[:, 1:16], abs=1e-5)
    assert np.take_along_axis(pairs, graph.neighbours, 1) == pytest.approx(
        graph.distances, abs=1e-5
    )
    linked = pairs[np.arange(len(points)), graph.parent]
    assert linked.sum() == pytest.approx(minimum_spanning_tree(pairs).sum(), rel=1e-5)
    assert components(len(points), np.arange(len(points)), graph.parent).max() == 0


@pytest.mark.parametrize("dimensions", [1, 2, 9])
def test_nearest_matches_a_stable_sort_across_blocks_with_ties_and_blanks(rng, dimensions):
    points = rng.integers(12, size=(900, dimensions)).astype(float)
    queries = rng.integers(-3, 15, size=(200, dimensions)).astype(float)
    queries[rng.random(queries.shape) < 0.1] = np.nan
    squares = np.nansum((queries[:, None] - points) ** 2, axis=2)
    indices, distances = nearest(queries, points, 7)
    assert np.array_equal(indices, squares.argsort(kind="stable")[:, :7])
    assert distances**2 == pytest.approx(np.sort(squares)[:, :7])


def test_equal_points_are_not_their_own_neighbours():
    graph = Graph.of(np.zeros((40, 2)))
    assert not (graph.neighbours == np.arange(40)[:, None]).any()
    assert np.isfinite(graph.sparsity).all()


def test_blanks_are_left_out_of_distances():
    indices, distances = nearest(np.array([[np.nan, 4.0]]), np.array([[0.0, 0], [100, 5]]), 1)
    assert (indices.item(), distances.item()) == (1, 1)


def test_components_match_scipy(rng):
    tails, heads = rng.integers(60, size=(2, 45))
    _, expected = connected_components(coo_array((np.ones(45), (tails, heads)), (60, 60)), False)
    assert (renumber(components(60, tails, heads)) == renumber(expected)).all()


def test_adjusted_rand_matches_scikit_learn(rng):
    for clusters in (1, 2, 7, 250):
        first = rng.integers(clusters, size=300).astype(np.uint8)
        second = np.where(rng.random(300) < 0.7, first, rng.integers(clusters, size=300))
        assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


def test_kmeans_is_as_tight_as_scikit_learns_from_the_same_start(rng):
    points = random_points(rng)
    labels = lloyd(points, points[:4], 100)
    error = np.square(points - cluster_means(points, labels)[labels]).sum()
    assert error == pytest.approx(KMeans(4, init=points[:4], tol=0).fit(points).inertia_, rel=1e-3)


def test_a_mixture_is_as_likely_as_scikit_learns(rng):
    points, truth = make_blobs(900, 3, cluster_std=3, random_state=int(rng.integers(99)))
    mixtures = Mixtures(points)
    model = mixtures.gaussians(mixtures.fit(mixtures.sums(truth), 50))
    parts = zip(model.sizes / model.sizes.sum(), model.means, model.covariances, strict=True)
    density = sum(share * multivariate_normal(*gaussian).pdf(points) for share, *gaussian in parts)
    assert mixtures.likelihood(model) == pytest.approx(np.log(density).mean(), abs=1e-4)
    assert (
        mixtures.likelihood(model)
        > GaussianMixture(3, random_state=0).fit(points).score(points) - 0.01
    )


def test_the_tied_likelihood_is_that_of_equal_covariances(rng):
    points = random_points(rng)
    mixtures = Mixtures(points)
    model = mixtures.gaussians(mixtures.sums(np.arange(len(points)) % 3))
    pooled = np.average(model.covariances, axis=0, weights=model.sizes)
    tied = replace(model, covariances=np.array([pooled] * 3))
    assert mixtures.tied_likelihood(model) == pytest.approx(mixtures.likelihood(tied))


def test_inverses_and_volumes_match_numpy(rng):
    points = random_points(rng)
    covariances = np.array([np.atleast_2d(np.cov(points.T * scale)) for scale in (1e-3, 1, 50)])
    inverses, log_volumes = invert(covariances)
    assert inverses == pytest.approx(np.linalg.inv(covariances))
    assert log_volumes == pytest.approx(np.linalg.slogdet(covariances)[1] / 2)


def test_a_partitions_boundaries_do_not_depend_on_those_measured_with_it(rng):
    graph = Graph.of(random_points(rng))
    mixtures = Mixtures(graph.points)
    partitions = [renumber(lloyd(graph.points, graph.points[: 1 + k % 7])) for k in range(20)]
    for labels, together in zip(partitions, boundaries(partitions, graph, mixtures), strict=True):
        (alone,) = boundaries([labels], graph, mixtures)
        assert together.measures == pytest.approx(alone.measures, abs=1e-6)
        assert together.hollowness == pytest.approx(alone.hollowness)


@pytest.mark.parametrize("genes", [None, 12])
def test_objectives_match_their_definitions(rng, genes):
    points = random_points(rng)
    graph = Graph.of(points)
    links = AdjacencyGenome(graph, 10, 250, genes)
    population = links.mutate(rng.integers(12, size=(6, genes or len(points)), dtype=np.int8), rng)
    population[:3] = links.cuts(7)[[0, 3, 7]]
    order = cdist(points, points).argsort()[:, 1:11]
    for genome, (spread, parted, clusters) in zip(
        population, links.measure(population), strict=True
    ):
        labels = links.decode(genome)
        centres = np.array([points[labels == label].mean(axis=0) for label in labels])
        gaps = np.linalg.norm(points - centres, axis=1)
        assert spread == pytest.approx(np.mean(gaps**2) if genes else gaps.sum())
        assert parted == pytest.approx(
            ((labels[order] != labels[:, None]) / np.arange(1, 11)).sum()
        )
        assert parted == pytest.approx(connectivity(labels, graph.neighbours[:, :10]))
        assert clusters == len(set(labels))


def test_links_mutate_at_the_papers_rate():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(centre, 1, (25, 2)) for centre in (0, 50)])
    links = AdjacencyGenome(Graph.of(points), 10, 25)
    changed = (links.mutate(np.full((20_000, 50), TREE, np.int8), rng) != TREE).mean(axis=0)
    # The first gene is the link between the groups, to a point's 25th neighbour or so.
    assert changed[0] == pytest.approx(1 / 50 + (25 / 50) ** 2, abs=0.03)
    assert np.median(changed) == pytest.approx(1 / 50 + (1.5 / 50) ** 2, abs=0.003)


def test_the_candidates_agreement_is_the_adjusted_rand_index(rng):
    candidates = find_candidates(Graph.of(random_points(rng)), 20, PESA2(generations=5), rng)
    validity = validity_of(candidates, score_and_merge(candidates, stored_scorer("boundary")))
    assert np.isfinite(validity.measures).all()
    for first, second in rng.integers(len(candidates.partitions), size=(10, 2)):
        expected = adjusted_rand_score(candidates.partitions[first], candidates.partitions[second])
        assert validity.agreement[first, second] == pytest.approx(expected)


def test_recovery_is_the_best_jaccard_overlap():
    labels, again = np.array([0, 0, 0, 0, 1, 1]), np.array([2, 2, 2, 0, 0, 0])
    assert recovery(labels, again) == pytest.approx([3 / 4, 2 / 3])
