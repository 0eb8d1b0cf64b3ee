import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import graphclust as gcl


@pytest.mark.parametrize("min_shared", [1, 5])
@pytest.mark.parametrize("weight", ["count", "jaccard", "rank"])
@pytest.mark.parametrize("mutual", [True, False])
def test_weights_follow_the_definition(mutual, weight, min_shared):
    X, k = np.random.default_rng(3).normal(size=(70, 5)), 8
    ranks = cdist(X, X).argsort().argsort()
    closed = (ranks <= k).astype(int)
    shared, marks = closed @ closed.T, closed * (k + 1 - ranks)
    weights = {"count": shared, "jaccard": shared / (2 * k + 2 - shared), "rank": marks @ marks.T}
    linked = (closed & closed.T if mutual else closed | closed.T) * (shared >= min_shared)
    np.fill_diagonal(linked, 0)
    graph = gcl.snn_graph(gcl.knn_graph(X, k), mutual=mutual, weight=weight, min_shared=min_shared)
    assert_allclose(graph.to_scipy().toarray(), linked * weights[weight])
    assert (graph.kind, graph.directed) == ("similarity", False)


def test_each_row_counts_among_its_own_neighbors():
    snn = gcl.snn_graph(gcl.knn_graph([[0], [1], [3], [7]], 2), weight="count")
    assert snn.to_scipy()[0, 1] == 3  # the two themselves, and the row at 3


def test_data_is_refused():
    with pytest.raises(TypeError, match="knn_graph"):
        gcl.snn_graph(np.eye(4))


def test_an_undirected_graph_lists_all_neighbors_of_each_node():
    triangle_with_tail = gcl.Graph.from_edges(4, [0, 1, 0, 2], [1, 2, 2, 3], kind="similarity")
    assert gcl.snn_graph(triangle_with_tail).to_scipy().toarray()[2].tolist() == [3, 3, 0, 2]
