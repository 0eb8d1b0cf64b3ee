import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

from graphclust import Dendrogram, Graph


def nodes(n_nodes):
    return Graph.from_edges(n_nodes, [], [], kind="distance")


@pytest.mark.parametrize("method", ["single", "average", "ward"])
def test_cuts_and_linkage_equal_those_of_scipy(method):
    linkage = hierarchy.linkage(np.random.default_rng(0).normal(size=(50, 3)), method)
    tree = Dendrogram(nodes(50), linkage[:, :2], linkage[:, 2])
    assert_allclose(tree.to_linkage(), linkage)
    for k in (1, 2, 7, 50):
        expected = hierarchy.fcluster(linkage, k, "maxclust")
        assert adjusted_rand_score(tree.cut(k).labels, expected) == 1
    for height in (0, linkage[30, 2], np.inf):
        expected = hierarchy.fcluster(linkage, height, "distance")
        assert adjusted_rand_score(tree.cut(height=height).labels, expected) == 1


def test_tied_heights_still_give_the_number_asked_for():
    assert Dendrogram(nodes(3), [[0, 1], [2, 3]], [1, 1]).cut(2).labels.tolist() == [0, 0, 1]


def test_similarities_fall_and_leaves_may_be_groups_of_nodes():
    tree = Dendrogram(
        nodes(5), [[0, 2], [1, 3]], [0.9, 0.2], kind="similarity", leaves=[0, 0, 1, 2, -1]
    )
    assert tree.cut(height=0.5).labels.tolist() == [0, 0, 1, 0, -1]
    assert tree.cut(2, min_cluster_size=2).labels.tolist() == [0, 0, -1, 0, -1]
    assert_allclose(tree.to_linkage(), [[0, 2, 0.1, 2], [1, 3, 0.8, 3]])


def test_a_forest_is_joined_last_and_smallest_first():
    tree = Dendrogram(nodes(5), [[0, 1], [2, 5]], [1, 2])
    assert tree.heights.tolist() == [1, 2, np.inf, np.inf]
    assert tree.cut(2).labels.tolist() == [0, 0, 0, 1, 1]
    assert hierarchy.is_valid_linkage(tree.to_linkage())


def test_a_long_chain_and_a_single_leaf_can_be_cut():
    n = 5000
    merges = np.column_stack([np.append(0, n + np.arange(n - 2)), np.arange(1, n)])
    assert Dendrogram(nodes(n), merges, np.arange(n - 1)).cut(2).sizes.tolist() == [n - 1, 1]
    assert Dendrogram(nodes(1), [], []).cut(1).labels.tolist() == [0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either"),
        ({"n_clusters": 2, "height": 1}, "either"),
        ({"n_clusters": 4}, "3 leaves"),
        ({"n_clusters": 0}, "at least 1"),
        ({"height": 1}, "not monotone"),
    ],
)
def test_a_bad_cut_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Dendrogram(nodes(3), [[0, 1], [2, 3]], [2, 1]).cut(**options)


@pytest.mark.parametrize("merges", [[[0, 0]], [[0, 3]], [[-1, 1]], [[0, 1], [1, 2]]])
def test_impossible_merges_are_refused(merges):
    with pytest.raises(ValueError, match="Each merge"):
        Dendrogram(nodes(3), merges, [1] * len(merges))
