import numpy as np
import pytest
from scipy import sparse

from graphclust.model import Adjacency
from graphclust.partition.community_tree.evenness import absorbed, evened, evenness, weights_of


def links_of(table):
    links = sparse.csr_array(table / table.sum())
    return Adjacency.of(links.indptr, links.indices, links.data)


def test_the_smallest_cluster_joins_the_one_that_it_links_to_most():
    table = np.diag([50.0, 40, 2, 1, 30])
    for a, b, weight in [(3, 2, 3), (3, 0, 2), (2, 0, 2), (2, 1, 3), (0, 4, 1)]:
        table[a, b] = table[b, a] = weight
    links, leaves = links_of(table), np.arange(5)
    assert absorbed(links, leaves, 4).tolist() == [0, 1, 2, 2, 3]
    # Alone, leaf 2 would join leaf 1. With its guest, it links more to leaf 0.
    assert absorbed(links, leaves, 3).tolist() == [0, 1, 0, 0, 2]


@pytest.mark.parametrize("seed", range(10))
def test_moves_raise_the_evenness_and_keep_every_cluster(seed):
    rng = np.random.default_rng(seed)
    table = rng.random((30, 30)) * (rng.random((30, 30)) < 0.2) + np.eye(30)
    table += table.T
    links, labels = links_of(table), rng.permutation(np.arange(30) % 6)
    moved = evened(links, labels)
    assert evenness(links, moved) > evenness(links, labels)
    assert np.array_equal(np.unique(moved), np.arange(6))
    assert np.array_equal(evened(links, moved), moved)
    between = np.eye(6)[moved].T @ table @ np.eye(6)[moved] / table.sum()
    assert np.allclose(weights_of(links, moved), [between.sum(axis=1), between.diagonal()])


def test_stray_leaves_return_to_their_groups():
    truth = np.arange(24) // 8
    labels = truth.copy()
    labels[[0, 9, 17]] = 1, 2, 1
    assert np.array_equal(evened(links_of(0.05 + (truth[:, None] == truth)), labels), truth)
