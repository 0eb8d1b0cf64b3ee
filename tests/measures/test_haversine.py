"""Great-circle distances, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import haversine_distances

import graphclust as gcl
from graphclust.measures.haversine import EARTH_RADIUS
from graphclust.neighbors.cache import index_of
from graphclust.neighbors.indexes.kd_tree.index import BoxIndex


def places(seed):
    """Towns at both poles, on the date line and on the equator, and places all over the globe."""
    rng = np.random.default_rng(seed)
    towns = np.repeat([[90, 0], [-90, 0], [10, 180], [0, 0], [52, 13]], 100, axis=0)
    X = np.vstack([towns + rng.normal(size=towns.shape), rng.uniform(-1, 1, (100, 2)) * [90, 180]])
    X[:200, 1] = rng.uniform(-180, 180, 200)
    X[:, 0] -= 2 * (X[:, 0] - X[:, 0].clip(-90, 90))
    X[:, 1] = (X[:, 1] + 180) % 360 - 180
    return X


@pytest.mark.parametrize("seed", range(3))
def test_graphs_equal_those_of_all_distances(seed):
    X = places(seed)
    source = gcl.as_source(X, metric="haversine")
    expected = EARTH_RADIUS * haversine_distances(np.radians(X))
    assert isinstance(index_of(source), BoxIndex)
    assert_allclose(gcl.proximity_graph(source).to_scipy().toarray(), expected, rtol=1e-9)
    tree = gcl.mst_graph(source)
    heights = linkage(squareform(expected, checks=False))[:, 2]
    assert_allclose(np.sort(tree.weights[tree.once]), heights)

    np.fill_diagonal(expected, np.inf)
    assert_array_equal(gcl.knn_graph(source, 6).indices.reshape(-1, 6), expected.argsort()[:, :6])
    for radius in (40, 15_000, 50_000):
        ball = gcl.radius_graph(source, radius)
        assert_array_equal((ball.tails, ball.indices), np.nonzero(expected <= radius))


def test_dbscan_equals_scikit_learn():
    X = places(0)
    ours = gcl.DBSCAN(80, min_samples=5, metric="haversine").fit(X)
    theirs = DBSCAN(80 / EARTH_RADIUS, min_samples=5, metric="haversine").fit(np.radians(X))
    cores = theirs.core_sample_indices_
    assert_array_equal(ours.core_sample_indices_, cores)
    assert_array_equal(ours.labels_ < 0, theirs.labels_ < 0)
    assert adjusted_rand_score(ours.labels_[cores], theirs.labels_[cores]) == 1


def test_one_place_under_two_names_is_at_distance_zero():
    X = [[90, 10], [90, -77], [5, 180], [5, -180], [-3, 350], [-3, -10]]
    ball = gcl.radius_graph(X, 0, metric="haversine")
    assert_array_equal(ball.indices, [1, 0, 3, 2, 5, 4])


@pytest.mark.parametrize("names", [("lon", "lat"), ("pickup_lng", "y"), ("x", "decimalLatitude")])
def test_names_tell_which_column_is_the_latitude(names):
    X = places(0)[::10]
    swapped = gcl.knn_graph(pd.DataFrame(X[:, ::-1], columns=names), 3, metric="haversine")
    assert_array_equal(swapped.weights, gcl.knn_graph(X, 3, metric="haversine").weights)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones((4, 3)), "two columns.*got 3 columns"),
        (sparse.csr_array(np.ones((4, 2))), "got a sparse matrix"),
        ([[10, 20], [151, -33]], "151 in row 1, column 0.*latitude first"),
        ([[10, 20], [10, 4e5]], "400000 in row 1.*degrees"),
    ],
)
def test_bad_columns_are_refused(X, message):
    with pytest.raises(ValueError, match=message):
        gcl.as_source(X, metric="haversine")


def test_radians_are_noticed():
    with pytest.warns(UserWarning, match="np.degrees"):
        gcl.as_source(np.radians(places(0)), metric="haversine")
