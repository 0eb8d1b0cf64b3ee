import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage
from sklearn.datasets import load_digits

import graphclust as gcl
from graphclust.partition.community_tree.graph_features import lowest_common_ancestors
from graphclust.partition.community_tree.heights import _pooled
from graphclust.partition.community_tree.ward import ward_merges


def random_merges(n_leaves, seed):
    points = np.random.default_rng(seed).normal(size=(n_leaves, 2))
    return linkage(points, "average")[:, :2].astype(np.int64)


def leaves_under(merges):
    sets = [{leaf} for leaf in range(len(merges) + 1)]
    for a, b in merges:
        sets.append(sets[a] | sets[b])
    return sets


def test_ward_equals_scipys_on_repeated_points():
    rng = np.random.default_rng(0)
    points, sizes = rng.normal(size=(30, 3)), rng.integers(1, 4, 30)
    theirs = leaves_under(linkage(points.repeat(sizes, axis=0), "ward")[:, :2].astype(int))
    owners = np.arange(30).repeat(sizes)
    expected = [{owners[row] for row in rows} for rows in theirs[-29:]]
    assert leaves_under(ward_merges(points, sizes.astype(float)))[30:] == expected


@pytest.mark.parametrize(
    "points", [np.zeros((9, 2)), np.eye(12), np.indices((5, 5)).reshape(2, -1).T]
)
def test_ward_takes_a_cheapest_merge_among_ties(points):
    groups = {leaf: [leaf] for leaf in range(len(points))}

    def cost(a, b):
        gap = points[groups[a]].mean(axis=0) - points[groups[b]].mean(axis=0)
        return gap @ gap / (1 / len(groups[a]) + 1 / len(groups[b]))

    for new, (a, b) in enumerate(ward_merges(1.0 * points, np.ones(len(points))), len(points)):
        assert cost(a, b) <= min(cost(*pair) for pair in itertools.combinations(groups, 2)) + 1e-9
        groups[new] = groups.pop(a) + groups.pop(b)


def test_common_ancestors_are_the_smallest_clusters_with_both():
    merges = random_merges(25, 0)
    sets, pairs = leaves_under(merges), np.array(list(itertools.product(range(25), repeat=2)))
    expected = [next(i for i, held in enumerate(sets) if {a, b} <= held) for a, b in pairs]
    tree = gcl.Dendrogram(gcl.knn_graph(np.eye(25), 2), merges, np.arange(24))
    assert_array_equal(lowest_common_ancestors(tree, *pairs.T), expected)


@pytest.mark.parametrize("seed", range(5))
def test_a_threshold_on_pooled_heights_gives_the_best_of_all_cuts(seed):
    rng, merges = np.random.default_rng(seed), random_merges(9, seed)
    pairs = rng.uniform(1, 9, 8)
    alike = pairs * rng.random(8)
    heights = _pooled(merges, alike, pairs)
    choices = np.array(list(itertools.product([False, True], repeat=8)))
    exists = np.hstack([np.ones((256, 9), dtype=bool), choices])
    cuts = choices[(~choices | exists[:, merges].all(axis=2)).all(axis=1)]
    for threshold in (0.2, 0.5, 0.8):
        gains = alike - threshold * pairs
        assert_allclose(gains[heights > threshold].sum(), (cuts @ gains).max())


def test_confident_splits_part_the_classes():
    X, truth = load_digits(return_X_y=True)
    tree = gcl.cluster(X).dendrogram
    counts = [
        np.bincount(truth[tree.leaves == leaf], minlength=10) for leaf in range(tree.n_leaves)
    ]
    alike = []
    for a, b in tree.merges:
        alike.append(counts[a] @ counts[b] / counts[a].sum() / counts[b].sum())
        counts.append(counts[a] + counts[b])
    assert tree.is_monotone
    assert np.mean(alike, where=tree.confidence > 0.7) < 0.3
    assert np.mean(alike, where=tree.confidence < 0.3) > 0.85


def test_a_cut_names_the_tree_that_it_needs():
    with pytest.raises(TypeError, match="community_tree"):
        gcl.natural_cut(gcl.knn_graph(np.eye(5), 2))
