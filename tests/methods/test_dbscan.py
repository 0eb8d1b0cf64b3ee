import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import cluster
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, pairwise_distances

import graphclust as gcl

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")


def assert_equals_scikit_learn(X, eps, min_samples, metric="euclidean"):
    ours = gcl.DBSCAN(eps, min_samples=min_samples, metric=metric).fit(X)
    distances = pairwise_distances(X, metric=metric)
    theirs = cluster.DBSCAN(eps, min_samples=min_samples, metric="precomputed").fit(distances)
    cores, labels = theirs.core_sample_indices_, ours.labels_
    assert_array_equal(ours.core_sample_indices_, cores)
    assert_array_equal(labels < 0, theirs.labels_ < 0)
    assert adjusted_rand_score(labels[cores], theirs.labels_[cores]) == 1
    for row in np.setdiff1d(np.flatnonzero(labels >= 0), cores):
        assert labels[row] == labels[cores[distances[row, cores].argmin()]]
    assert_array_equal(gcl.connected_components(ours.graph_).labels[cores], labels[cores])
    assert ours.graph_.n_edges < X.shape[0]


@pytest.mark.parametrize("n_columns", [2, 10])
@pytest.mark.parametrize(
    ("share", "min_samples"),
    [(0.002, 1), (0.004, 4), (0.03, 20), (0.1, 5), (0.15, 140), (0.4, 450)],
)
def test_equals_scikit_learn_at_any_density(n_columns, share, min_samples):
    X = make_blobs(900, n_columns, centers=6, cluster_std=[0.3, 0.5, 1, 1, 2, 3], random_state=2)[0]
    X = np.vstack([X, X[:100]])
    eps = np.quantile(pairwise_distances(X), share) * (1 + 1e-7)
    assert_equals_scikit_learn(X, eps, min_samples)


def test_many_tight_clumps_are_linked_beyond_their_nearest_rows():
    rng = np.random.default_rng(0)
    X = np.repeat(rng.uniform(0, 9, (60, 2)), 40, axis=0) + rng.normal(0, 0.01, (2400, 2))
    assert_equals_scikit_learn(X, 1.0, 5)


def test_other_measures_and_sparse_rows():
    X = sparse.random_array((300, 15), density=0.4, rng=0, format="csr")
    assert_equals_scikit_learn(X, 0.2, 4, "cosine")
    assert_equals_scikit_learn(X.toarray()[:, :3], 0.15, 6, "cityblock")


def test_rows_that_are_all_within_eps_need_no_pairs():
    X = np.random.default_rng(0).normal(size=(20_000, 2))
    with gcl.configure(memory_limit=2e7):
        assert_array_equal(gcl.DBSCAN(100, min_samples=5).fit_predict(X), 0)


def test_default_radius_separates_moons():
    X, truth = make_moons(1000, noise=0.05, random_state=0)
    assert adjusted_rand_score(truth, gcl.DBSCAN().fit_predict(X)) > 0.95


def test_a_new_row_joins_the_nearest_core_within_eps():
    fitted = gcl.DBSCAN(1, min_samples=3).fit([[0], [1], [2], [9], [20], [21], [22], [23]])
    assert_array_equal(fitted.predict([[1.9], [2.5], [9.1], [22.9]]), [1, -1, -1, 0])


def test_similarities_and_bad_options_are_refused():
    X = np.random.default_rng(0).normal(size=(20, 2))
    with pytest.raises(ValueError, match="eps"):
        gcl.DBSCAN(-1).fit(X)
    with pytest.raises(ValueError, match="distances"):
        gcl.DBSCAN(1).fit(gcl.Graph.from_edges(2, [0], [1], kind="similarity"))


def test_a_radius_does_not_outlive_the_weights_that_it_bounded():
    X = make_blobs(200, random_state=0)[0] / 100
    graph = gcl.radius_graph(X, 0.008)
    rescaled = graph.with_weights(100 * graph.weights, kind="distance")
    assert_array_equal(gcl.density_cores(rescaled).labels, gcl.density_cores(graph).labels)


@pytest.mark.parametrize("eps", [0.2, 0.6, 2.0])
@pytest.mark.parametrize(("lightest", "min_samples"), [(0, 9), (1, 40), (1, 300)])
def test_weights_count_as_in_scikit_learn(eps, lightest, min_samples):
    X = make_blobs(600, centers=5, random_state=3)[0]
    X = np.vstack([X, X[:50]])
    weights = lightest + np.random.default_rng(0).integers(0, 12, len(X)) / 4
    theirs = cluster.DBSCAN(eps, min_samples=min_samples).fit(X, sample_weight=weights)
    cores = theirs.core_sample_indices_
    for given in (X, gcl.radius_graph(X, eps)):
        ours = gcl.DBSCAN(eps, min_samples=min_samples).fit(given, sample_weight=weights)
        assert_array_equal(ours.core_sample_indices_, cores)
        assert_array_equal(ours.labels_ < 0, theirs.labels_ < 0)
        assert adjusted_rand_score(ours.labels_[cores], theirs.labels_[cores]) == 1


def test_whole_weights_equal_repeated_rows_under_the_defaults():
    X = make_blobs(300, centers=5, random_state=3)[0]
    weights = np.random.default_rng(0).integers(1, 4, len(X))
    model = gcl.DBSCAN(min_cluster_size=30)
    weighted = model.fit_predict(X, sample_weight=weights).repeat(weights)
    assert adjusted_rand_score(weighted, model.fit_predict(X.repeat(weights, axis=0))) == 1
    for bad in (weights[1:], -weights, weights * np.nan):
        with pytest.raises(ValueError, match="sample_weight"):
            model.fit(X, sample_weight=bad)
