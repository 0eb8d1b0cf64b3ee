import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl


def listed(graph):
    is_listed = np.zeros((graph.n_nodes, graph.n_nodes), dtype=bool)
    is_listed[graph.tails, graph.indices] = True
    return is_listed


@pytest.mark.parametrize("metric", ["jaccard", "cityblock", "euclidean"])
@pytest.mark.parametrize("k", [1, 6])
def test_every_row_as_near_as_the_last_neighbor_is_listed(metric, k):
    X = np.random.default_rng(0).random((200, 8)) < 0.4
    X = X[X.any(axis=1)]
    distances = cdist(X * 1.0, X * 1.0, metric) + np.diag(np.full(len(X), np.inf))
    graph = gcl.knn_graph(X, k, metric=metric, keep_ties=True)
    assert_array_equal(listed(graph), distances <= np.sort(distances)[:, [k - 1]] + 1e-12)


def test_even_spacing_gives_a_mirror_symmetric_graph():
    is_listed = listed(gcl.knn_graph(np.arange(5.0)[:, None], 1, keep_ties=True))
    assert_array_equal(is_listed, np.eye(5, k=1) + np.eye(5, k=-1))


@pytest.mark.parametrize("method", [gcl.GraphClustering(2), gcl.Agglomerative(2)], ids=repr)
def test_three_equally_distant_patterns_are_divided_alike_in_any_order(method):
    X, rng = np.repeat(1 - np.eye(3), [4, 3, 3], axis=0), np.random.default_rng(0)
    labels = method.set_params(metric="jaccard").fit_predict(X)
    for order in (rng.permutation(10) for _ in range(8)):
        assert adjusted_rand_score(labels[order], method.fit_predict(X[order])) == 1


def test_too_many_ties_are_refused():
    with pytest.raises(MemoryError, match="keep_ties"):
        gcl.knn_graph(np.ones((20_000, 2)), 3, keep_ties=True)
    with gcl.configure(memory_limit=1e7), pytest.raises(MemoryError, match="some 2,558,400 tied"):
        gcl.knn_graph(np.eye(1600), 3, metric="hamming", keep_ties=True)
