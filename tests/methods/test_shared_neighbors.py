import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, squareform
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")

X = np.random.default_rng(5).normal(size=(150, 4))
RANKS = cdist(X, X).argsort().argsort()
SIX = ["11100000000", "01110000000", "11011111000", "00011111011", "00000001110", "00000000111"]


def strengths(k):
    closed = (k >= RANKS).astype(int)
    return (closed @ closed.T) * closed * closed.T * (RANKS > 0)


@pytest.mark.parametrize("min_shared", [3, 6, 8])
def test_jarvis_patrick_follows_the_definition(min_shared):
    expected = connected_components(strengths(10) >= min_shared)[1]
    fitted = gcl.JarvisPatrick(10, min_shared=min_shared, min_cluster_size=1).fit(X)
    assert adjusted_rand_score(fitted.labels_, expected) == 1
    assert_array_equal(gcl.connected_components(fitted.graph_).labels, fitted.labels_)
    with_noise = gcl.JarvisPatrick(10, min_shared=min_shared).fit_predict(X)
    assert_array_equal(with_noise < 0, np.bincount(expected)[expected] == 1)


def test_six_documents_split_in_two_though_the_closest_pair_crosses():
    documents = np.array([list(row) for row in SIX], dtype=int)
    labels = gcl.JarvisPatrick(3, min_shared=3, metric="cosine").fit_predict(documents)
    assert_array_equal(labels, [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize("keep_ties", [False, True])
def test_equal_fingerprints_stay_together(keep_ties):
    method = gcl.JarvisPatrick(5, min_shared=3, metric="jaccard", keep_ties=keep_ties)
    assert_array_equal(method.fit_predict(np.tile([1, 0, 1, 1], (30, 1))), 0)


def test_an_snn_graph_is_cut_again_as_it_is():
    snn = gcl.snn_graph(gcl.knn_graph(X, 10))
    for min_shared in (5, 8):
        expected = gcl.JarvisPatrick(10, min_shared=min_shared).fit_predict(X)
        assert_array_equal(gcl.JarvisPatrick(min_shared=min_shared).fit_predict(snn), expected)


def test_a_pruned_graph_gets_no_edges_back():
    pruned = gcl.JarvisPatrick(10, min_shared=8).fit(X)
    assert_array_equal(gcl.JarvisPatrick(min_shared=5).fit_predict(pruned.graph_), pruned.labels_)
    with pytest.raises(ValueError, match="built with n_neighbors=10"):
        gcl.JarvisPatrick(12).fit(pruned.graph_)


@pytest.mark.parametrize(("eps", "min_samples"), [(5, 7), (7, 4), (8, 3)])
def test_snn_density_follows_the_definition(eps, min_samples):
    strong = strengths(10) * (strengths(10) >= eps)
    density = (strong > 0).sum(axis=1) + 1
    cores = np.flatnonzero(density >= min_samples)
    fitted = gcl.SNNDensity(10, eps=eps, min_samples=min_samples).fit(X)
    labels = fitted.labels_
    assert_array_equal(fitted.core_sample_indices_, cores)
    assert_array_equal(fitted.clustering_.row_attributes["density"], density)
    expected = connected_components(strong[cores][:, cores])[1]
    assert adjusted_rand_score(labels[cores], expected) == 1
    assert_array_equal(labels < 0, (density < min_samples) & ~strong[:, cores].any(axis=1))
    for border in np.flatnonzero((labels >= 0) & (density < min_samples)):
        best = strong[border, cores] == strong[border, cores].max()
        assert labels[border] in labels[cores[best]]


@pytest.mark.parametrize("name", ["JarvisPatrick", "SNNDensity", "MutualNeighbors"])
def test_reported_defaults_reproduce_the_result(name):
    fitted = getattr(gcl, name)().fit(X)
    chosen = {k: v for k, v in fitted.clustering_.params.items() if k in fitted.get_params()}
    assert "n_neighbors" in chosen
    assert_array_equal(getattr(gcl, name)(**chosen).fit_predict(X), fitted.labels_)


@pytest.mark.parametrize("max_value", [2, 5, 9])
def test_mutual_neighbors_are_single_linkage_on_summed_ranks(max_value):
    values = np.where((RANKS <= 6) & (RANKS.T <= 6), RANKS + RANKS.T, 13)
    expected = fcluster(linkage(squareform(values), "single"), max_value, "distance")
    fitted = gcl.MutualNeighbors(6, max_value=max_value).fit(X)
    assert adjusted_rand_score(fitted.labels_, expected) == 1
    assert_array_equal(fitted.graph_.to_scipy().toarray(), values % 13)


def test_mutual_neighbors_give_the_number_asked_for():
    assert gcl.MutualNeighbors(n_clusters=40).fit(X).clustering_.n_clusters == 40
    with pytest.raises(ValueError, match="not both"):
        gcl.MutualNeighbors(n_clusters=2, max_value=4).fit(X)


@pytest.mark.parametrize("method", [gcl.JarvisPatrick, gcl.SNNDensity])
@pytest.mark.parametrize("n_rows", [300, 1000, 5000])
def test_defaults_keep_long_shapes_whole(method, n_rows):
    X, truth = make_moons(n_rows, noise=0.06, random_state=2024)
    assert adjusted_rand_score(truth, method().fit_predict(X)) > 0.95
