"""What every estimator over neighbors promises."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust.builders.mutual import mutual_tree
from graphclust.partition.balanced.chameleon import chameleon_tree
from graphclust.partition.linkage.rock import rock_cut, rock_tree

NAMES = ["JarvisPatrick", "SNNDensity", "SNNTopics", "MutualNeighbors", "Chameleon", "DBSCAN"]
each_method = pytest.mark.parametrize("name", [*NAMES, "DENCLUE"])
pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")


def blobs(n_rows=300, n_columns=2, seed=0):
    return make_blobs(n_rows, centers=20 * np.eye(3, n_columns), random_state=seed)


@each_method
@pytest.mark.parametrize("n_columns", [2, 12])
def test_predict_returns_fitted_labels_and_calls_far_rows_noise(name, n_columns):
    X, truth = blobs(n_columns=n_columns)
    fitted = getattr(gcl, name)().fit(X)
    assert fitted.clustering_.params["method"] == name
    assert_array_equal(fitted.predict(X), fitted.labels_)
    assert_array_equal(fitted.predict(X[:3] + 500), -1)
    new, new_truth = blobs(n_columns=n_columns, seed=1)
    labels = fitted.predict(new)
    blob_of = np.array([truth[cluster.members[0]] for cluster in fitted.clustering_.clusters])
    assert_array_equal(blob_of[labels[labels >= 0]], new_truth[labels >= 0])
    assert (labels >= 0).mean() > 0.8 * fitted.clustering_.coverage


@pytest.mark.parametrize("name", [*sorted(set(NAMES) - {"SNNTopics"}), "DENCLUE"])
@pytest.mark.parametrize(("n_rows", "n_columns"), [(90, 2), (900, 2), (900, 30)])
@pytest.mark.filterwarnings("error")
def test_defaults_find_separate_blobs(name, n_rows, n_columns):
    X, truth = blobs(n_rows, n_columns)
    assert adjusted_rand_score(truth, getattr(gcl, name)().fit_predict(X)) > 0.8


@each_method
def test_thirty_equal_rows_are_one_cluster(name):
    assert_array_equal(getattr(gcl, name)().fit_predict(np.ones((30, 4))), 0)


@each_method
def test_many_copies_do_not_hide_the_clusters(name):
    X, truth = blobs(60)
    labels = getattr(gcl, name)().fit_predict(np.repeat(X, 30, axis=0))[::30]
    assert (labels >= 0).mean() > 0.6
    assert len(set(zip(labels[labels >= 0], truth[labels >= 0], strict=True))) == labels.max() + 1


@pytest.mark.parametrize("name", NAMES)
def test_a_built_graph_gives_the_same_clusters_as_the_data(name):
    X = blobs()[0]
    options = {"eps": 1.0, "min_samples": 4} if name == "DBSCAN" else {"n_neighbors": 12}
    graph = gcl.radius_graph(X, 1.5) if name == "DBSCAN" else gcl.knn_graph(X, 20)
    imported = gcl.Graph.from_scipy(graph.to_scipy(), kind="distance")
    expected = getattr(gcl, name)(**options).fit_predict(X)
    assert_array_equal(getattr(gcl, name)(**options).fit_predict(graph), expected)
    labels = getattr(gcl, name)(**options).fit_predict(imported)
    assert adjusted_rand_score(labels, expected) > 0.9  # ties now go by index


def test_a_giant_cluster_warns_and_names_the_option():
    X = np.random.default_rng(0).random((200, 2))
    with pytest.warns(gcl.DegenerateClusteringWarning, match="min_shared"):
        gcl.JarvisPatrick(20, min_shared=2).fit(X)
    with pytest.warns(gcl.DegenerateClusteringWarning, match="Raise eps"):
        gcl.DBSCAN(1e-6).fit(X)


@pytest.mark.parametrize("name", [*NAMES, "GraphClustering"])
def test_weighting_of_prepared_data_is_neither_repeated_nor_ignored(name):
    counts = gcl.datasets.make_concepts(90, n_clusters=3).X
    model = getattr(gcl, name)(weighting="tfidf")
    weighted = gcl.as_source(counts, weighting="tfidf")
    assert_array_equal(model.fit_predict(weighted), model.fit_predict(counts))
    with pytest.raises(ValueError, match="prepared already"):
        model.fit(gcl.drop_redundant(counts))


def test_topics_are_refined_however_the_cosine_is_spelled():
    counts = gcl.datasets.make_concepts(90, n_clusters=3).X
    assert gcl.SNNTopics(metric="Cosine").fit(counts).clustering_.params["refine"]


@pytest.mark.parametrize("name", [*NAMES, "ROCK", "Agglomerative"])
def test_removed_edges_never_return(name):
    X, truth = blobs()
    knn = gcl.knn_graph(X, 15)
    is_above = X[:, 1] - np.array([0, 20, 0])[truth] > 0
    halved = knn.select_edges(is_above[knn.tails] == is_above[knn.indices])
    model = gcl.Agglomerative(6) if name == "Agglomerative" else getattr(gcl, name)()
    graph, labels = model.fit(halved).graph_, model.labels_
    assert_array_equal(is_above[graph.tails], is_above[graph.indices])
    assert set(labels[is_above]) & set(labels[~is_above]) <= {-1}
    if "n_clusters" in model.get_params():
        model.set_params(n_clusters=3)
    labels = model.fit_predict(knn.select_edges(knn.weights < 0))
    assert abs(adjusted_rand_score(truth, labels)) < 0.05


def test_the_trees_cut_a_networkx_graph():
    graph, truth = nx.planted_partition_graph(3, 30, 0.6, 0.01, seed=0), np.arange(90) // 30
    assert adjusted_rand_score(truth, chameleon_tree(graph, 3).cut(3).labels) == 1
    assert adjusted_rand_score(truth, rock_cut(rock_tree(graph), 3).labels) > 0.9
    nx.set_edge_attributes(
        graph, {e: 1 + (truth[e[0]] == truth[e[1]]) for e in graph.edges}, "weight"
    )
    assert adjusted_rand_score(truth, mutual_tree(graph).cut(3).labels) == 1


@pytest.mark.parametrize("name", [*sorted(set(NAMES) - {"SNNTopics"}), "DENCLUE"])
def test_min_cluster_size_makes_noise(name):
    X, truth = make_blobs([200, 200, 40], centers=30 * np.eye(3), random_state=0)
    labels = getattr(gcl, name)(min_cluster_size=50).fit_predict(X)
    assert_array_equal(labels[truth == 2], -1)
    assert labels.max() == 1
