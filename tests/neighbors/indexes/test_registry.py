import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import graphclust as gcl
from graphclust.neighbors.indexes.base import Rows
from graphclust.neighbors.indexes.brute_force.index import TiledIndex
from graphclust.neighbors.indexes.kd_tree.index import BoxIndex
from graphclust.neighbors.indexes.registry import build_index


@pytest.mark.parametrize(("n_latent", "kind"), [(1, BoxIndex), (12, TiledIndex)])
def test_a_tree_is_used_only_where_it_skips_rows(n_latent, kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, n_latent)) @ rng.normal(size=(n_latent, 12))
    index = build_index(gcl.as_source(X, metric="cityblock"))
    assert isinstance(index, kind)
    found = index.nearest(Rows.all_of(X[:50] + 0.1), 5)
    assert_allclose(found.distances, np.sort(cdist(X[:50] + 0.1, X, "cityblock"))[:, :5])


@pytest.mark.parametrize("metric", ["cityblock", "chebyshev", "canberra", "braycurtis"])
def test_trees_and_tiles_break_ties_alike(metric):
    X = np.random.default_rng(0).integers(30, size=(700, 2)) - 9.0 * (metric != "braycurtis")
    tree, tiles = (kind(gcl.as_source(X, metric=metric)) for kind in (BoxIndex, TiledIndex))
    assert_array_equal(tree.nearest(tree.rows, 6), tiles.nearest(tiles.rows, 6))
