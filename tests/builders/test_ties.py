import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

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


def test_too_many_ties_are_refused():
    with pytest.raises(MemoryError, match="keep_ties"):
        gcl.knn_graph(np.ones((20_000, 2)), 3, keep_ties=True)
