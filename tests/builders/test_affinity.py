import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import kneighbors_graph

from graphclust import affinity_graph, knn_graph


def test_links_the_union_of_the_lists_whatever_the_unit():
    X = np.random.default_rng(0).normal(size=(200, 4))
    listed = kneighbors_graph(X, 7).toarray()
    weights = affinity_graph(knn_graph(X, 7)).to_scipy().toarray()
    assert_array_equal(weights > 0, listed + listed.T > 0)
    assert_array_equal(weights, weights.T)
    assert_allclose(affinity_graph(knn_graph(1e6 * X, 7)).to_scipy().toarray(), weights)


@pytest.mark.parametrize("dimension", [1, 2, 5])
def test_estimates_the_dimension_of_a_flat_in_a_wider_space(dimension):
    rng = np.random.default_rng(0)
    X = rng.random((2000, dimension)) @ np.linalg.qr(rng.normal(size=(20, dimension)))[0].T
    estimate = affinity_graph(knn_graph(X, 15)).params["dimension"]
    assert estimate == pytest.approx(dimension, rel=0.15)


def test_refuses_a_graph_without_lists():
    with pytest.raises(ValueError, match="directed distance graph"):
        affinity_graph(knn_graph(np.eye(4), 2).to_undirected())
