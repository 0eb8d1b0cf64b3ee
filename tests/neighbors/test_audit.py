"""Recall by group, against brute force."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import pairwise_distances

import graphclust as gcl
from graphclust.neighbors.audit import repair_weak_groups
from graphclust.neighbors.cache import index_of
from graphclust.neighbors.lists import NeighborLists

K = 15


def mixture(seed):
    """One large group, then small ones of very different density, scale and direction."""
    rng = np.random.default_rng(seed)
    width = rng.choice([24, 80, 128])

    def group(size, dimension, scale, center):
        axes = np.linalg.qr(rng.normal(size=(width, dimension)))[0].T
        noise = 10 ** rng.uniform(-3, -1) * rng.normal(size=(size, width))
        return center + scale * (rng.normal(size=(size, dimension)) @ axes + noise)

    groups = [group(6000, rng.integers(4, 16), 1, 0)]
    for _ in range(6):
        center = rng.normal(size=width) * 10 ** rng.uniform(-1.3, 1)
        dimension, scale = rng.choice([1, 2, 6, width]), 10 ** rng.uniform(-2.5, 1)
        for size in rng.choice([20, 20, 60], rng.integers(1, 4)):
            groups.append(
                group(size, dimension, scale / 3, center + scale * rng.normal(size=width))
            )
    return np.vstack(groups).astype(np.float32), [len(group) for group in groups]


def lowest_recall(X, sizes, graph, metric):
    """The lowest recall of the groups after the first."""
    rows = np.arange(sizes[0], X.shape[0])
    distances = pairwise_distances(X[rows].astype(float), X.astype(float), metric=metric)
    listed = np.take_along_axis(distances, graph.indices.reshape(-1, K)[rows], axis=1)
    recalls = (listed <= np.partition(distances, K)[:, K : K + 1]).mean(axis=1)
    return min(part.mean() for part in np.split(recalls, np.cumsum(sizes[1:-1])))


@pytest.mark.parametrize("seed", range(12))
def test_every_group_keeps_its_recall(seed):
    (X, sizes), metric = mixture(seed), "euclidean" if seed % 4 else "cosine"
    graph = gcl.knn_graph(X, K, metric=metric, exact=False)
    assert lowest_recall(X, sizes, graph, metric) >= 0.9


def test_rare_groups_outside_the_principal_axes_are_found():
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(128, 8)))[0].T
    large = rng.normal(size=(20_000, 8)) @ axes * 10 + rng.normal(size=(20_000, 128)) * 0.02
    centers = rng.normal(size=128) * 3 + rng.normal(size=(10, 128))
    X = np.vstack([large, centers.repeat(20, axis=0) + rng.normal(size=(200, 128)) * 0.3])
    graph = gcl.knn_graph(X, K, exact=False)
    assert not graph.params["exact"]
    assert lowest_recall(X, [20_000] + 10 * [20], graph, "euclidean") >= 0.9


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_a_group_that_the_index_missed_is_repaired(store):
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(3000, 10)), 6 + 0.1 * rng.normal(size=(20, 10))])
    source = gcl.as_source(store(X), metric="euclidean")
    index, is_rare = index_of(source), source.distinct >= 3000
    truth = index.nearest(index.rows, K)
    lists = NeighborLists(truth.ids.copy(), truth.distances.copy())
    distances = pairwise_distances(X[source.distinct[is_rare]], X[source.distinct])
    distances[:, is_rare] = np.inf
    lists.put(is_rare, (distances.argsort()[:, :K], np.sort(distances)[:, :K]))
    repair_weak_groups(index, index.rows, lists, 0.95)
    assert np.array_equal(lists.ids, truth.ids)
