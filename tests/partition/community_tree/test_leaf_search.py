import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust.partition.community_tree.leaf_search import MANY_NODES, find_leaves


def planted_network(sizes, seed):
    rng, truth = np.random.default_rng(seed), np.arange(len(sizes)).repeat(sizes)
    tails = np.arange(len(truth)).repeat(8)
    inside = (np.cumsum(sizes) - sizes)[truth[tails]] + rng.integers(sizes[truth[tails]])
    heads = np.where(rng.random(len(tails)) < 0.75, inside, rng.permutation(tails))
    return gcl.Graph.from_edges(len(truth), tails, heads, kind="similarity"), truth


@pytest.mark.parametrize("seed", range(3))
def test_a_head_start_keeps_small_communities_beside_a_large_one(seed):
    graph, truth = planted_network(np.array([12_000] + [150] * 200), seed)
    assert graph.n_nodes > MANY_NODES
    labels = find_leaves(graph.to_undirected()).labels
    assert len(np.unique(labels[truth == 0])) > 5
    assert adjusted_rand_score(truth[truth > 0], labels[truth > 0]) > 0.9


def test_a_large_network_gives_its_communities_with_any_number_of_threads():
    graph, truth = planted_network(np.full(300, 200), 0)
    alone, shared = (gcl.cluster(graph, n_jobs=n_jobs).labels for n_jobs in (1, 3))
    assert_array_equal(alone, shared)
    assert adjusted_rand_score(truth, alone) > 0.98
