import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import graphclust as gcl
from graphclust.neighbors.cache import index_of
from graphclust.neighbors.indexes.base import Rows


@pytest.fixture(scope="module")
def bits():
    """Over two panels of rows, from empty to full, with common and rare items."""
    rng = np.random.default_rng(0)
    X = rng.random((4200, 901)) < np.where(np.arange(901) < 600, rng.random((4200, 1)) ** 3, 0.002)
    X[0], X[1], X[2], X[3] = False, False, True, X[4]
    return X


def assert_first_lists_match(graph, X, metric):
    expected, k = cdist(X[:80], X, metric), graph.params["n_neighbors"]
    np.fill_diagonal(expected, np.inf)
    ids, distances = (part.reshape(-1, k)[:80] for part in (graph.indices, graph.weights))
    assert_allclose(distances, np.sort(expected)[:, :k], atol=1e-15)
    assert_allclose(distances, np.take_along_axis(expected, ids, axis=1), atol=1e-15)


@pytest.mark.parametrize("metric", ["jaccard", "hamming"])
def test_dense_and_sparse_rows_give_one_graph_with_scipys_distances(bits, metric):
    dense = gcl.knn_graph(bits, 20, metric=metric, n_jobs=3)
    assert_first_lists_match(dense, bits, metric)
    shuffled = gcl.knn_graph(sparse.csr_array(bits[::-1]), 20, metric=metric, n_jobs=1)
    groups, twins = dense.groups[dense.indices], shuffled.groups[shuffled.indices]
    assert_array_equal(groups.reshape(-1, 20), twins.reshape(-1, 20)[::-1])


def test_packed_rows(bits):
    graph = gcl.knn_graph(np.packbits(bits, axis=1), 20, metric="packed_jaccard")
    assert_first_lists_match(graph, bits, "jaccard")


def test_rows_with_only_rare_items():
    X = sparse.eye_array(500, 10**6) + sparse.eye_array(500, 10**6, k=1)
    graph = gcl.knn_graph(X, 3, metric="jaccard")
    assert_allclose(graph.weights.reshape(-1, 3)[1:-1], [[2 / 3, 2 / 3, 1]] * 498)


def test_new_rows_under_hamming_need_not_be_binary(bits):
    source, queries = gcl.as_source(bits[:100], metric="hamming"), 2.0 * bits[100:110]
    found = index_of(source).nearest(Rows.all_of(source.transform(queries)), 4)
    distinct = source.data[source.distinct]
    assert_allclose(found.distances, np.sort(cdist(queries, distinct, "hamming"))[:, :4])


def peak_bytes(fingerprints):
    tracemalloc.start()
    try:
        gcl.knn_graph(fingerprints, 5, metric="packed_tanimoto", n_jobs=1)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_for_fingerprints_follows_the_rows_and_not_the_pairs():
    fingerprints = np.random.default_rng(0).integers(256, size=(10_000, 256), dtype=np.uint8)
    gcl.knn_graph(fingerprints[:50], 5, metric="packed_tanimoto")  # compiling allocates too
    growth = peak_bytes(fingerprints) - peak_bytes(fingerprints[:2500])
    assert growth < 10 * fingerprints.nbytes  # one byte for each pair would be twice this
