import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import graphclust as gcl


def sample(kind, seed=0):
    rng = np.random.default_rng(seed)
    if kind == "plane":
        return rng.normal(size=(900, 2))
    if kind == "noise":
        return rng.normal(size=(1500, 40)).astype(np.float32)
    if kind == "blobs":
        return (
            rng.normal(size=(2500, 12)) + 6 * rng.normal(size=(9, 12))[rng.integers(9, size=2500)]
        )
    if kind == "projected":
        flat = rng.normal(size=(3200, 10)) @ rng.normal(size=(10, 130))
        return (flat + 0.3 * rng.normal(size=flat.shape)).astype(np.float32)
    if kind == "ties":
        return rng.integers(1, 4, size=(1300, 8)).astype(np.uint8)
    if kind == "lattice":
        return rng.integers(1, 15, size=(400, 2))
    if kind == "far":
        return (rng.normal(size=(300, 32)) + 1e4).astype(np.float32)
    if kind == "far groups":
        return (rng.normal(size=(1100, 32)) + rng.choice([-1e5, 1e5], (1100, 1))).astype(np.float32)
    if kind == "outlier":
        return np.vstack([rng.normal(size=(1100, 20)), np.full((1, 20), 1e30)])
    if kind == "tiny":
        return rng.normal(size=(500, 20)) * 1e-40
    words = rng.random((800, 300)) < 0.5 / np.arange(1, 301) ** 0.6
    words[:, 0] |= ~words.any(axis=1)
    return sparse.csr_array(words * rng.normal(1, 1, size=words.shape))


KINDS = [
    "plane", "noise", "blobs", "projected", "ties", "lattice", "far", "far groups", "outlier",
    "tiny", "sparse",
]  # fmt: skip


def all_distances(X, metric):
    X = X.toarray() if sparse.issparse(X) else X.astype(float)
    distances = cdist(X, X, metric)
    np.fill_diagonal(distances, np.inf)
    return distances


def lists(graph):
    return graph.indices.reshape(graph.n_nodes, -1), graph.weights.reshape(graph.n_nodes, -1)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", KINDS)
def test_exact_search_and_radius_equal_brute_force(kind, metric):
    X = sample(kind)
    expected, noise = all_distances(X, metric), 1e-14 if metric == "cosine" else 0
    ids, distances = lists(gcl.knn_graph(X, 7, metric=metric, exact=True))
    assert_allclose(distances, np.sort(expected)[:, :7], rtol=1e-12, atol=noise)
    assert_allclose(np.take_along_axis(expected, ids, 1), distances, rtol=1e-12, atol=noise)
    assert (np.diff(np.sort(ids)) > 0).all()

    radius = np.median(distances[:, -1]) * 1.00001
    graph = gcl.radius_graph(X, radius, metric=metric)
    linked = np.zeros(expected.shape, dtype=int)
    np.add.at(linked, (graph.tails, graph.indices), 1)
    is_clear = np.abs(expected - radius) > noise
    assert_array_equal(linked[is_clear], expected[is_clear] <= radius)
    assert_allclose(graph.weights, expected[graph.tails, graph.indices], rtol=1e-12, atol=noise)


@pytest.mark.parametrize("k", [1, 60, 899])
def test_any_number_of_neighbors(k):
    X = sample("blobs")[:900]
    assert_allclose(lists(gcl.knn_graph(X, k))[1], np.sort(all_distances(X, "euclidean"))[:, :k])


@pytest.mark.parametrize("kind", ["blobs", "projected", "noise", "sparse"])
def test_approximate_search_reports_its_true_recall(kind):
    X = sample(kind)
    graph = gcl.knn_graph(X, 10, exact=False, metric="euclidean")
    kth = np.sort(all_distances(X, "euclidean"))[:, 9:10]
    recall = (lists(graph)[1] <= kth * (1 + 1e-12)).mean()
    assert recall >= 0.95
    assert graph.params["estimated_recall"] == pytest.approx(recall, abs=0.02)
    assert graph.params["exact"] == (recall == 1)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("kind", ["projected", "ties", "lattice"])
def test_graph_ignores_row_order_threads_and_dtype(kind, exact):
    X = sample(kind)
    order = np.random.default_rng(1).permutation(len(X))
    plain = lists(gcl.knn_graph(X, 6, exact=exact, n_jobs=1))[0]
    shuffled = lists(gcl.knn_graph(X[order].astype(float), 6, exact=exact, n_jobs=3))[0]
    assert_array_equal(X[order][shuffled], X[plain[order]])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_and_dense_break_ties_alike(metric):
    X = (np.random.default_rng(0).random((400, 30)) < 0.08).astype(float)
    dense = gcl.knn_graph(X, 8, metric=metric)
    assert_array_equal(gcl.knn_graph(sparse.csr_array(X), 8, metric=metric).indices, dense.indices)


def test_equal_rows_are_neighbors_at_distance_zero():
    X = np.random.default_rng(0).normal(size=(20, 9))
    X[:6] = X[0]
    ids, distances = lists(gcl.knn_graph(X, 3))
    assert (distances[:6] == 0).all()
    assert (ids[:6] < 6).all()
    assert_array_equal(gcl.knn_graph([[2], [2], [9]], 1).indices[:2], [1, 0])


def test_equal_rows_can_count_once():
    ids, distances = lists(gcl.knn_graph([[0], [0], [0], [1], [3]], 2, duplicates="once"))
    assert_array_equal(ids, [[3, 4], [0, 3], [0, 3], [0, 4], [3, 0]])
    assert_array_equal(distances[:, 0], [1, 0, 0, 1, 2])


def test_rows_with_nothing_in_common_are_at_distance_one():
    X = np.zeros((5, 10))
    X[0, :2], X[1, 1:3], X[2, 9] = 1, 1, 1
    graph = gcl.knn_graph(sparse.csr_array(X), 2)
    assert graph.indices.min() >= 0
    assert_allclose(lists(graph)[1], [[0.5, 1], [0.5, 1], [1, 1], [1, 1], [1, 1]])
    assert gcl.snn_graph(graph).n_edges == 1


def test_too_many_neighbors_are_lowered_with_a_warning():
    with pytest.warns(UserWarning, match="n_neighbors=20"):
        assert gcl.knn_graph(np.eye(5), 20).params["n_neighbors"] == 4
    with pytest.warns(UserWarning, match="n_neighbors"):
        assert gcl.knn_graph(np.ones((1, 30))).n_edges == 0


def test_a_smaller_k_is_a_slice():
    X = sample("ties")
    assert_array_equal(gcl.knn_graph(gcl.knn_graph(X, 12), 5).indices, gcl.knn_graph(X, 5).indices)


def test_an_imported_matrix_gives_its_nearest_entries():
    X = sample("plane")[:60]
    imported = gcl.Graph.from_scipy(cdist(X, X), kind="distance")
    assert_array_equal(gcl.knn_graph(imported, 4).indices, gcl.knn_graph(X, 4).indices)


def test_oversized_graphs_are_refused():
    X = np.random.default_rng(0).normal(size=(50_000, 2))
    with pytest.raises(gcl.MemoryLimitError, match=r"edges needs about .* GB.*Lower radius"):
        gcl.radius_graph(X, 100)
    with pytest.raises(gcl.MemoryLimitError, match="Lower radius"):
        gcl.radius_graph(np.ones((50_000, 2)), 1)
    with pytest.raises(gcl.MemoryLimitError, match="Lower n_neighbors"):
        gcl.knn_graph(X, 20_000)


def test_a_graph_that_lost_edges_gives_the_nearest_of_those_left():
    X = np.random.default_rng(0).normal(size=(60, 3))
    whole = gcl.knn_graph(X, 6)
    pruned = whole.select_edges(np.arange(whole.n_edges) % 6 != 0)
    assert_array_equal(
        gcl.knn_graph(pruned, 3).indices, whole.indices.reshape(60, 6)[:, 1:4].ravel()
    )
    assert_array_equal(gcl.knn_graph(pruned, 20).indices, pruned.indices)
    assert gcl.knn_graph(whole, 20).n_edges == gcl.knn_graph(pruned.source, 20).n_edges == 1200


@pytest.mark.parametrize("n_rows", [12, 700, 1500])
def test_one_product_of_all_pairs_finds_the_nearest_in_tight_and_loose_groups(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 20)) * rng.choice([1e-4, 1, 30], (n_rows, 1)) + 100
    new = X[::7] + rng.normal(size=20)
    assert_allclose(gcl.knn_graph(X, 9).weights, np.sort(cdist(X, X))[:, 1:10].ravel())
    assert_allclose(gcl.knn_graph(new, 9, among=X).weights, np.sort(cdist(new, X))[:, :9].ravel())
