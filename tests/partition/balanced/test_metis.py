import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import linalg

import graphclust as gcl
from graphclust import Graph, metis_partition
from graphclust.algorithms.cut_scores import cut_weight
from graphclust.model import Adjacency
from graphclust.partition.balanced.metis import bisect

pytest.importorskip("pymetis")
pytestmark = pytest.mark.filterwarnings("ignore:One cluster holds")


def cliques(*sizes, bridged):
    weights = linalg.block_diag(*(np.ones((size, size)) for size in sizes))
    ends = np.cumsum(sizes)[:-1]
    weights[ends, ends - 1] = weights[ends - 1, ends] = bridged
    return Graph.from_scipy(weights, kind="similarity")


@pytest.mark.parametrize("bridged", [False, True])
@pytest.mark.parametrize("sizes", [(20, 20), (29, 11), (80, 20), (30, 25, 20, 15), (12,) * 9])
def test_cliques_are_the_parts(sizes, bridged):
    labels = metis_partition(cliques(*sizes, bridged=bridged), len(sizes)).labels
    assert_array_equal(labels, np.repeat(np.arange(len(sizes)), sizes))


def test_components_come_before_balance_unless_a_balance_is_given():
    graph = cliques(90, 10, bridged=False)
    assert_array_equal(metis_partition(graph, 2).sizes, [90, 10])
    assert metis_partition(graph, 2, imbalance=0.03).sizes[0] <= 52


def test_more_components_than_parts_stay_whole():
    sizes = (30, 25, 8, 5, 3, 1, 1)
    labels = metis_partition(cliques(*sizes, bridged=False), 2).labels
    components = np.repeat(np.arange(len(sizes)), sizes)
    assert len(set(zip(components, labels, strict=True))) == len(sizes)
    assert labels[0] != labels[30]


@pytest.mark.parametrize("n_clusters", [2, 3, 8, 13])
def test_a_directed_distance_graph_is_cut_evenly_and_lightly(n_clusters):
    knn = gcl.knn_graph(np.random.default_rng(0).random((1500, 2)), 5)
    result = metis_partition(knn, n_clusters, imbalance=0.05)
    assert result.n_clusters == n_clusters
    assert result.sizes.max() <= 1.06 * 1500 / n_clusters
    assert np.mean(result.labels[knn.tails] != result.labels[knn.indices]) < 0.06


@pytest.mark.parametrize("imbalance", [None, 0, 0.5])
def test_any_graph_gives_exactly_the_parts_asked_for_and_prints_nothing(imbalance, capfd):
    rng = np.random.default_rng(0)
    for _ in range(60):
        n = rng.integers(1, 30)
        ends = rng.integers(n, size=(2, rng.integers(3 * n)))
        weights = rng.choice([0, 0, 0, 1e-200, 1, 1e200], ends.shape[1])
        graph = Graph.from_edges(n, *ends, weights, kind="similarity", directed=True)
        k = rng.integers(1, n + 1)
        result = metis_partition(graph, k, imbalance=imbalance)
        assert (result.n_clusters, result.coverage) == (k, 1)
    assert capfd.readouterr() == ("", "")


def test_fractional_weights_decide_the_cut():
    weights = np.full(12, 0.5, dtype=np.float32)
    weights[[2, 8]] = 0.01
    ring = Graph.from_edges(12, np.arange(12), (np.arange(12) + 1) % 12, weights, kind="similarity")
    assert cut_weight(ring.adjacency, bisect(ring.adjacency)) == pytest.approx(0.02)


def test_row_order_changes_nothing():
    X = np.random.default_rng(0).normal(size=(400, 3))
    order = np.random.default_rng(1).permutation(400)
    labels, shuffled = (metis_partition(gcl.knn_graph(rows, 8), 5).labels for rows in (X, X[order]))
    assert len(set(zip(labels[order], shuffled, strict=True))) == 5


def test_what_would_crash_metis_is_refused():
    path = Graph.from_edges(3, [0, 1], [1, 2], kind="similarity")
    for n_clusters in (0, 4, 1.5):
        with pytest.raises(ValueError, match="n_clusters"):
            metis_partition(path, n_clusters)
    with pytest.raises(ValueError, match="at least 0"):
        metis_partition(path.with_weights(-path.weights, kind="similarity"), 2)
    with pytest.raises(ValueError, match="do not fit"):
        bisect(Adjacency.of(path.indptr, path.indices - 1, path.weights))
    with pytest.raises(ValueError, match="node weights"):
        bisect(path.adjacency, np.ones(2))


def test_a_missing_pymetis_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymetis", None)
    with pytest.raises(ImportError, match="leiden or agglomerate"):
        metis_partition(cliques(5, 5, bridged=True), 2)
