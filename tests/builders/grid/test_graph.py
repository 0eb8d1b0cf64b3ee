from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust.builders.grid.cells import occupied_cells, touching_pairs

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")


@pytest.mark.parametrize("adjacency", ["face", "corner"])
@pytest.mark.parametrize("shape", [(90,), (14, 17), (7, 7, 7), (3, 4, 3, 4, 5)])
def test_components_equal_image_labeling(shape, adjacency):
    X = np.random.default_rng(0).random((int(np.prod(shape)), len(shape)))
    counts, edges = np.histogramdd(X, shape)
    reach = 1 if adjacency == "face" else len(shape)
    image, _ = ndimage.label(counts >= 3, ndimage.generate_binary_structure(len(shape), reach))
    expected = image[tuple(np.digitize(x, e[1:-1]) for x, e in zip(X.T, edges, strict=True))]

    graph = gcl.grid_graph(X, shape, min_count=3, adjacency=adjacency)
    labels = gcl.connected_components(graph).labels
    assert_array_equal(graph.node_attributes["count"], counts[counts >= 3])
    assert_array_equal(labels < 0, expected == 0)
    assert adjusted_rand_score(expected, labels) == 1


@pytest.mark.parametrize("corners", [False, True])
@pytest.mark.parametrize("n_axes", [3, 7])
def test_touching_pairs_equal_brute_force(n_axes, corners):
    cells = np.unique(np.random.default_rng(0).integers(3, size=(150, n_axes)), axis=0)
    norm = np.max if corners else np.sum
    pairs = combinations(range(len(cells)), 2)
    expected = [(a, b) for a, b in pairs if norm(abs(cells[a] - cells[b])) == 1]
    assert sorted(zip(*touching_pairs(cells, corners=corners), strict=True)) == expected


def test_cell_keys_do_not_overflow():
    located = np.random.default_rng(0).integers(1000, size=(40, 90)).repeat(2, axis=0)
    located[::4, -1] += 1
    expected = np.unique(located, axis=0, return_inverse=True)
    for ours, theirs in zip(occupied_cells(located), expected, strict=True):
        assert_array_equal(ours, theirs)


def test_only_occupied_cells_are_stored():
    X = np.random.default_rng(0).random((50, 12))
    with gcl.configure(memory_limit=10**6):
        assert gcl.grid_graph(X, 10, min_count=1).n_nodes == 50


def test_nodes_hold_the_rows_within_their_bounds():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["age", "pay"])
    graph = gcl.grid_graph(table.assign(constant=1), 6)
    nodes = pd.DataFrame(dict(graph.node_attributes))
    assert "constant_low" not in nodes
    for node, rows in zip(nodes.itertuples(), graph.members, strict=True):
        inside = table.age.between(node.age_low, node.age_high, "left")
        inside &= table.pay.between(node.pay_low, node.pay_high, "left")
        assert_array_equal(np.flatnonzero(inside), rows)


@pytest.mark.parametrize("build", [gcl.grid_graph, gcl.wavelet_graph, gcl.subspace_graph])
def test_graphs_survive_graphml(build, tmp_path):
    graph = build(make_blobs(600, random_state=6)[0])
    gcl.write_graphml(graph, tmp_path / "cells.graphml")
    back = gcl.read_graphml(tmp_path / "cells.graphml")
    assert_allclose(back.node_attributes["x0_low"].astype(float), graph.node_attributes["x0_low"])
    assert_array_equal(
        gcl.connected_components(back).labels, gcl.connected_components(graph).labels
    )


def test_sparse_input_is_binned_like_dense():
    X = np.random.default_rng(0).poisson(1.0, (300, 3)) * 0.37
    dense, stored = (gcl.grid_graph(data, 5) for data in (X, sparse.csr_array(X)))
    assert_array_equal(dense.members.to_labels(), stored.members.to_labels())


@pytest.mark.parametrize("build", [gcl.grid_graph, gcl.wavelet_graph])
def test_default_bins_do_not_part_the_values_of_a_discrete_column(build):
    X, truth = make_blobs(20_000, centers=[[0, 0], [15, 15]], cluster_std=1.5, random_state=0)
    result = gcl.connected_components(build(X.round()))
    assert result.n_clusters == 2
    assert adjusted_rand_score(truth, result.labels) > 0.85


@pytest.mark.parametrize("build", [gcl.grid_graph, gcl.wavelet_graph])
def test_default_bins_see_past_an_outlier(build):
    X, truth = make_blobs(2000, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    X[0] = 300
    assert adjusted_rand_score(truth, gcl.connected_components(build(X)).labels) > 0.75


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": 0}, "bins"),
        ({"bins": 2.5}, "bins"),
        ({"bins": [3, 3, 3]}, "one per column"),
        ({"bins": 10**9}, "Lower bins"),
        ({"bins": 10**30}, "Lower bins"),
        ({"min_count": 0}, "min_count"),
        ({"adjacency": "edge"}, "adjacency"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        gcl.grid_graph(np.eye(2), **options)
