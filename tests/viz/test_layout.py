import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

import graphclust as gcl
from graphclust.viz.colors import label_colors
from graphclust.viz.layout import map_rows, node_positions, sample_rows

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def agreement(points, labels):
    """The share of points whose nearest other point has the same label."""
    return np.mean(labels[KDTree(points).query(points, 2)[1][:, 1]] == labels)


def test_digits_keep_their_neighbors_far_better_than_under_pca():
    X, digits = load_digits(return_X_y=True)
    points = node_positions(gcl.knn_graph(X, 10))
    assert agreement(points, digits) > 0.95
    assert trustworthiness(X, points) > trustworthiness(X, PCA(2).fit_transform(X)) + 0.1


def test_positions_follow_rows_through_a_shuffle_and_equal_rows_coincide(blobs):
    X = np.vstack([blobs[0], blobs[0][:5]])
    order = np.random.default_rng(0).permutation(len(X))
    points = node_positions(gcl.knn_graph(X, 8))
    assert_allclose(node_positions(gcl.knn_graph(X[order], 8)), points[order], atol=1e-6)
    assert_array_equal(points[:5], points[-5:])


def test_two_columns_are_kept_and_a_center_lies_amid_its_rows(blobs):
    X = blobs[0][:, :2]
    model = gcl.KMeans(3).fit(X)
    means = [X[model.labels_ == label].mean(axis=0) for label in range(3)]
    assert_allclose(node_positions(model.clustering_), np.vstack([X, means]))


def test_a_complete_graph_is_laid_out_without_its_edges(blobs):
    graph = gcl.proximity_graph(blobs[0])
    assert agreement(node_positions(graph), blobs[1]) == 1
    assert "adjacency" not in vars(graph)


@pytest.mark.parametrize(
    "network",
    [nx.empty_graph(0), nx.empty_graph(1), nx.empty_graph(30), nx.star_graph(40), nx.path_graph(2)],
)
def test_odd_graphs_get_distinct_finite_points(network):
    points = node_positions(gcl.Graph.from_networkx(network, kind="similarity"))
    assert points.shape == (len(network), 2)
    assert np.isfinite(points).all()
    assert (pdist(points) > 0.01).all()


def test_negative_similarities_do_not_attract(blobs):
    graph = gcl.Graph.from_scipy(np.corrcoef(blobs[0][:80]) - 0.7, kind="similarity")
    assert agreement(node_positions(graph), blobs[1][:80]) > 0.9


def test_a_sample_keeps_small_clusters_and_their_places(blobs):
    X = np.vstack([*(blobs[0] + shift / 100 for shift in range(10)), blobs[0][:3] + 50])
    labels = np.append(np.tile(blobs[1], 10), [4, 4, 4])
    result = gcl.Clustering(gcl.proximity_graph(X), labels)
    rows, points = map_rows(result, 200)
    assert_array_equal(rows, sample_rows(result, 200))
    assert len(np.unique(rows)) == 200
    assert_array_equal(rows[-3:], [3000, 3001, 3002])
    assert agreement(points[:-3], labels[rows[:-3]]) > 0.98


def test_noise_alone_is_gray_and_a_hundred_clusters_differ():
    colors = label_colors(np.arange(-1, 250))
    assert colors.dtype == np.uint8
    assert_array_equal(np.ptp(colors, axis=1) == 0, np.arange(-1, 250) == -1)
    assert len(np.unique(colors[1:101], axis=0)) == 100
    assert label_colors([]).shape == (0, 3)


@pytest.mark.parametrize("vision", VISIONS)
def test_twenty_clusters_and_noise_stay_apart_for_color_blind_readers(vision):
    rgb = label_colors(np.arange(-1, 20)) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    to_xyz = [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]]
    x, y, z = np.cbrt(to_xyz @ np.clip(VISIONS[vision] @ linear.T, 0, 1))
    lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
    assert pdist(lab).min() > 7
