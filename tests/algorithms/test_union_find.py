import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphclust.algorithms.union_find import components_of_pairs, unite


@pytest.mark.parametrize("n_edges", [0, 40, 100, 400])
def test_components_are_scipys_and_the_joining_edges_span_them(n_edges):
    tails, heads = np.random.default_rng(n_edges).integers(100, size=(2, n_edges))
    matrix = sparse.coo_array((np.ones(n_edges), (tails, heads)), (100, 100))
    count, expected = connected_components(matrix, directed=False)
    assert_array_equal(components_of_pairs(tails, heads, 100), expected)
    joined = unite(np.arange(100, dtype=np.int32), tails, heads)
    assert joined.sum() == 100 - count
    assert_array_equal(components_of_pairs(tails[joined], heads[joined], 100), expected)
