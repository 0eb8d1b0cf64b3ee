"""Every measure through every builder, against SciPy's distances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

import graphclust as gcl

SHARED_NAMES = [
    "euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation", "canberra",
    "braycurtis", "hamming", "jaccard",
]  # fmt: skip
ORACLES = {
    **{name: lambda X, name=name: pdist(X, name) for name in SHARED_NAMES},
    **{f"l{p}": lambda X, p=p: pdist(X, "minkowski", p=p) for p in (0.5, 2.5, 3, 6, 11)},
    "mean_canberra": lambda X: pdist(X, "canberra") / X.shape[1],
    "abs_correlation": lambda X: 1 - np.abs(1 - pdist(X, "correlation")),
    "packed_jaccard": lambda X: pdist(np.unpackbits(X.astype(np.uint8), axis=1), "jaccard"),
    "gower": lambda X: pdist(X / np.ptp(X, axis=0), "cityblock") / X.shape[1],
}
BOTH_SIGNS = [name for name in ORACLES if name not in ("braycurtis", "packed_jaccard")]


def amounts(n_rows, n_columns):
    """Whole numbers with zeros, ties and copies, in two groups, and no constant row."""
    rng = np.random.default_rng(n_columns)
    X = rng.integers(1, 30, (n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < 0.6)
    X[::2] *= 8
    X = X[np.ptp(X, axis=1) > 0]
    return np.vstack([X, X[:5]]).astype(np.float64)


def assert_builders_agree(X, metric, condensed):
    expected, close = squareform(condensed), {"rtol": 1e-12, "atol": 1e-13}
    source = gcl.as_source(X, metric=metric)
    assert_allclose(gcl.proximity_graph(source).to_scipy().toarray(), expected, **close)

    np.fill_diagonal(expected, np.inf)
    knn = gcl.knn_graph(source, 7)
    assert_allclose(knn.weights.reshape(-1, 7), np.sort(expected)[:, :7], **close)
    assert_allclose(knn.weights, expected[knn.tails, knn.indices], **close)

    radius = np.median(knn.weights) * (1 + 1e-7) + 1e-9
    ball = gcl.radius_graph(source, radius)
    assert_array_equal((ball.tails, ball.indices), np.nonzero(expected <= radius))
    assert_allclose(ball.weights, expected[ball.tails, ball.indices], **close)

    tree = gcl.mst_graph(source)
    assert sparse.csgraph.connected_components(tree.to_scipy())[0] == 1
    assert_allclose(np.sort(tree.weights[tree.once]), linkage(condensed)[:, 2], **close)
    assert_allclose(tree.weights, expected[tree.tails, tree.indices], **close)


@pytest.mark.parametrize("metric", ORACLES)
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_columns", [3, 29])
def test_amounts(n_columns, storage, metric):
    X = amounts(290, n_columns)
    assert_builders_agree(storage(X), metric, ORACLES[metric](X))


@pytest.mark.parametrize("metric", BOTH_SIGNS)
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_real_values_of_both_signs(storage, metric):
    X = amounts(150, 10)
    X *= np.random.default_rng(0).normal(size=X.shape)
    assert_builders_agree(storage(X), metric, ORACLES[metric](X))


@pytest.mark.parametrize("metric", ["cityblock", "correlation"])
def test_float32_far_from_the_origin(metric):
    X = np.random.default_rng(0).normal(10_000, size=(200, 32)).astype(np.float32)
    assert_builders_agree(X, metric, pdist(X.astype(np.float64), metric))


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_a_function(storage):
    def root_gaps(x, y):
        return np.sqrt(np.abs(x - y)).sum()

    X = amounts(40, 5)
    assert_builders_agree(storage(X), root_gaps, pdist(X, root_gaps))


@pytest.mark.parametrize("metric", ["cityblock", "l2.5", "canberra", "braycurtis"])
def test_enough_narrow_rows_for_a_tree(metric):
    X = amounts(1300, 3)
    assert_builders_agree(X, metric, ORACLES[metric](X))
