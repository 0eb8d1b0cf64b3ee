import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust.partition.communities import node_order as locality


@pytest.fixture(autouse=True)
def every_graph_is_large(monkeypatch):
    monkeypatch.setattr(locality, "FITS_IN_CACHE", 0)


def test_each_component_gets_a_run_of_numbers_and_copies_share_one():
    X, truth = make_blobs(300, centers=[[0, 0], [50, 0], [0, 50]], random_state=0)
    X, truth = np.vstack([X, X[:40]]), np.append(truth, truth[:40])
    groups = locality.local_groups(gcl.cluster(X).graph)
    assert_array_equal(np.unique(groups), np.arange(300))
    assert_array_equal(groups[:40], groups[300:])
    assert adjusted_rand_score(truth, groups // 100) == 1


def test_the_walk_ignores_the_order_of_the_rows():
    rng = np.random.default_rng(0)
    X, order = rng.integers(12, size=(500, 3)), rng.permutation(500)
    assert_array_equal(
        locality.local_groups(gcl.cluster(X, 4).graph)[order],
        locality.local_groups(gcl.cluster(X[order], 4).graph),
    )
