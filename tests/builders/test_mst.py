import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import graphclust as gcl


def prim(distances):
    """The sorted edge lengths of a minimum spanning tree, from all pairs."""
    gaps, is_outside, lengths = distances[0].copy(), np.arange(len(distances)) > 0, []
    while is_outside.any():
        row = np.flatnonzero(is_outside)[gaps[is_outside].argmin()]
        lengths.append(gaps[row])
        is_outside[row], gaps = False, np.minimum(gaps, distances[row])
    return np.sort(lengths)


def sample(kind, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    if kind == "ties":
        return rng.integers(1, 12 if n_columns < 4 else 3, size=(400, n_columns))
    if kind == "sparse":
        return sparse.csr_array(rng.poisson(0.3, size=(400, n_columns)))
    centers = 300 * rng.random((12, n_columns)) + 20
    X = centers[rng.integers(12, size=900)] + rng.normal(size=(900, n_columns))
    return np.vstack([X, X[:30]])


def assert_spans_like_prim(tree, distances):
    assert tree.n_edges == len(distances) - 1
    assert sparse.csgraph.connected_components(tree.to_scipy())[0] == 1
    assert_allclose(tree.weights, distances[tree.tails, tree.indices], atol=1e-12)
    assert_allclose(np.sort(tree.weights[tree.once]), prim(distances), atol=1e-12)


@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "correlation", "cityblock", "braycurtis", "jaccard"]
)
@pytest.mark.parametrize("n_columns", [3, 12])
@pytest.mark.parametrize("kind", ["far groups", "ties", "sparse"])
def test_weight_equals_prim(kind, n_columns, metric):
    source = gcl.as_source(sample(kind, n_columns), metric=metric)
    assert_spans_like_prim(gcl.mst_graph(source), source.measure.block(source.data, source.data))


@pytest.mark.parametrize("seed", range(30))
def test_small_random_tables_with_copies(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(4, size=(rng.integers(1, 60), rng.integers(1, 10)))
    assert_spans_like_prim(gcl.mst_graph(X), cdist(X, X))


def test_wide_rows_in_far_groups():
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(3100, 6)) + 9 * rng.normal(size=(7, 6))[rng.integers(7, size=3100)]
    X = latent @ rng.normal(size=(6, 130)) + 0.1 * rng.normal(size=(3100, 130))
    assert_spans_like_prim(gcl.mst_graph(X), cdist(X, X))


def test_a_function_as_measure():
    X = sample("far groups", 3)[:150]
    tree = gcl.mst_graph(X, metric=lambda x, y: abs(x - y).max())
    assert_spans_like_prim(tree, cdist(X, X, "chebyshev"))


@pytest.mark.parametrize("metric", ["sqeuclidean", "cityblock", "hamming"])
@pytest.mark.parametrize("n_columns", [2, 9])
def test_ties_go_to_the_lowest_ranks(n_columns, metric):
    source = gcl.as_source(np.unique(sample("ties", n_columns), axis=0), metric=metric)
    X, n = source.data[source.order], source.n_rows
    low, high = np.triu_indices(n, 1)
    places = np.argsort(np.lexsort((high, low, cdist(X, X, metric)[low, high]))) + 1.0
    pairs = sparse.csr_matrix((places, (low, high)), (n, n))
    expected = sparse.csgraph.minimum_spanning_tree(pairs)
    for n_jobs in (1, 3):
        tree = gcl.mst_graph(source, n_jobs=n_jobs)
        tails, heads = source.rank[tree.tails], source.rank[tree.indices]
        found = zip(tails[tails < heads], heads[tails < heads], strict=True)
        assert set(found) == set(zip(*expected.nonzero(), strict=True))


def test_an_imported_graph_gives_its_forest():
    edges = [0, 0, 1, 3], [1, 2, 2, 4], [0.0, 2.0, 1.0, 5.0]
    shortest = gcl.mst_graph(gcl.Graph.from_edges(5, *edges, kind="distance"))
    assert_array_equal(shortest.weights[shortest.once], [0, 1, 5])
    strongest = gcl.mst_graph(gcl.Graph.from_edges(5, *edges, kind="similarity"))
    assert_array_equal(strongest.weights[strongest.once], [2, 1, 5])


def test_the_edge_between_twins_is_kept_at_length_zero():
    tree = gcl.mst_graph([[0], [0], [4]])
    assert sorted(tree.weights[tree.tails < tree.indices]) == [0, 4]
