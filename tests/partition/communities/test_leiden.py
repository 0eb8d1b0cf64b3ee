import random
import signal
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust.partition.communities import leiden, local_moves
from graphclust.runtime import ignoring_warnings


def imported(network):
    return gcl.Graph.from_networkx(network, kind="similarity")


def test_two_cliques_joined_by_an_edge():
    assert_array_equal(gcl.leiden(imported(nx.barbell_graph(20, 0))).labels, np.repeat([0, 1], 20))


@pytest.mark.parametrize("resolution", [0.5, 1, 2])
def test_modularity_is_as_high_as_that_of_networkx(resolution):
    network = nx.karate_club_graph()
    result = gcl.leiden(imported(network), resolution=resolution)
    found = nx.community.modularity(
        network, [c.members for c in result.clusters], "weight", resolution
    )
    theirs = nx.community.louvain_communities(network, resolution=resolution, seed=0)
    assert result.params["modularity"] == pytest.approx(found)
    assert found >= nx.community.modularity(network, theirs, "weight", resolution) - 0.005


def test_partition_ignores_row_order_and_keeps_equal_rows_together():
    X = make_blobs(600, 4, centers=3, cluster_std=3, random_state=0)[0].round()
    order, state = np.random.default_rng(0).permutation(len(X)), random.getstate()
    plain, shuffled = (gcl.leiden(gcl.knn_graph(rows, 8)).labels for rows in (X, X[order]))
    assert adjusted_rand_score(plain[order], shuffled) == 1
    assert len(np.unique(np.column_stack([X, plain]), axis=0)) == len(np.unique(X, axis=0))
    assert random.getstate() == state


def test_nearly_tied_ring_terminates():
    weights = 0.1 + np.random.default_rng(0).normal(0, 1e-8, 12)
    ring = gcl.Graph.from_edges(12, range(12), np.roll(range(12), 1), weights, kind="similarity")
    assert gcl.leiden(ring).n_clusters in (3, 4)


def test_a_graph_without_weight_gives_singletons():
    graph = gcl.Graph.from_edges(3, [0], [1], [0.0], kind="similarity")
    assert gcl.leiden(graph).n_clusters == 3


def partitions(n_nodes):
    """List every partition, as labels in order of first use."""
    found = [[0]]
    for _ in range(n_nodes - 1):
        found = [[*labels, new] for labels in found for new in range(max(labels) + 2)]
    return np.array(found)


def is_connected(matrix, labels):
    inside = (matrix > 0) & (labels[:, None] == labels)
    return connected_components(inside)[0] == labels.max() + 1


def signed_modularity(matrix, labels, resolution):
    parts = np.maximum(matrix, 0), np.maximum(-matrix, 0)
    pull, push = (p - resolution * np.outer(p.sum(0), p.sum(0)) / p.sum() for p in parts)
    together = labels[..., :, None] == labels[..., None, :]
    return (together * (pull - push)).sum(axis=(-1, -2)) / np.abs(matrix).sum()


@pytest.mark.parametrize("resolution", [0.5, 1])
def test_signed_modularity_reaches_the_best_of_all_connected_partitions(resolution):
    every, shortfalls = partitions(8), []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        factors = rng.normal(size=(3, 12))[rng.integers(3, size=8)]
        matrix = np.corrcoef(factors + rng.normal(size=(8, 12))) - np.eye(8)
        matrix[0, 7] = matrix[7, 0] = -0.5
        with ignoring_warnings():
            graph = gcl.Graph.from_scipy(
                np.triu(matrix, 1) + np.triu(matrix, 1).T, kind="similarity"
            )
            result = gcl.leiden(graph, resolution=resolution)
        found = signed_modularity(matrix, result.labels, resolution)
        assert result.params["modularity"] == pytest.approx(found)
        scores = signed_modularity(matrix, every, resolution)
        best = next(p for p in np.argsort(-scores) if is_connected(matrix, every[p]))
        shortfalls.append(scores[best] - found)
    assert np.count_nonzero(np.array(shortfalls) > 1e-9) <= 1
    assert max(shortfalls) < 0.01


def test_negative_edges_split_what_the_positive_ones_alone_would_join():
    tails, heads = np.triu_indices(12, 1)
    weights = np.where((tails < 3) & (heads >= 9), -20, 1)
    graph = gcl.Graph.from_edges(12, tails, heads, weights, kind="similarity")
    labels = gcl.leiden(graph, resolution=0.3).labels
    assert not set(labels[:3]) & set(labels[9:])
    with ignoring_warnings():
        assert gcl.leiden(graph.select_edges(graph.weights > 0), resolution=0.3).n_clusters == 1
        assert gcl.leiden(graph.select_edges(graph.weights < 0)).n_clusters == 12


@pytest.mark.parametrize(
    "network",
    [
        nx.les_miserables_graph(),
        nx.gnp_random_graph(300, 0.03, seed=0),
        nx.barabasi_albert_graph(1000, 3, seed=0),
        nx.grid_2d_graph(30, 30),
    ],
)
def test_modularity_is_as_high_as_that_of_igraph(network):
    graph = imported(network)
    ours = [gcl.leiden(graph, random_state=seed).params["modularity"] for seed in range(8)]
    theirs = [graph.to_igraph().community_leiden("modularity", "weight").quality for _ in range(8)]
    assert np.mean(ours) >= np.mean(theirs) - 0.001


def sparse_planted(n_nodes, seed, signed=False):
    """Link each node to four of its group of 100 and to two of any."""
    rng = np.random.default_rng(seed)
    tails = np.arange(n_nodes).repeat(6)
    is_inside = np.arange(len(tails)) % 6 < 4
    near, far = tails // 100 * 100 + rng.integers(100, size=len(tails)), rng.permutation(tails)
    weights = rng.uniform(0.5, 1, len(tails)) * np.where(signed & ~is_inside, -1, 1)
    heads = np.where(is_inside, near, far)
    return gcl.Graph.from_edges(n_nodes, tails, heads, weights, kind="similarity")


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("bar_for_iterating", [0, 1])
def test_work_in_rounds_gives_connected_communities_alike_for_any_thread_count(
    signed, bar_for_iterating, monkeypatch
):
    graph = sparse_planted(4000, 0, signed)
    one_by_one = gcl.leiden(graph)
    monkeypatch.setattr(local_moves, "LEAST_SHARE", 20)
    monkeypatch.setattr(local_moves, "WINDOW", 1024)
    monkeypatch.setattr("graphclust.model.adjacency.EDGES_PER_TASK", 5000)
    monkeypatch.setattr(leiden, "SMALL_GRAPH", 0)
    monkeypatch.setattr(leiden, "LEAST_NODE_GAIN", bar_for_iterating)
    monkeypatch.setattr(leiden, "LEAST_CHANCE", bar_for_iterating)
    first, *others = (gcl.leiden(graph, n_jobs=n_jobs) for n_jobs in (1, 2, 3))
    for other in others:
        assert_array_equal(other.labels, first.labels)
    assert first.params["modularity"] > one_by_one.params["modularity"] - 0.005
    is_inside = (first.labels[graph.tails] == first.labels[graph.indices]) & (graph.weights > 0)
    assert connected_components(graph.select_edges(is_inside).to_scipy())[0] == first.n_clusters


@pytest.mark.parametrize("seed", range(5))
def test_communities_are_split_into_exactly_their_components(seed):
    graph = sparse_planted(500, seed, signed=True)
    labels = np.random.default_rng(seed).integers(2 + seed, size=500)
    is_inside = (labels[graph.tails] == labels[graph.indices]) & (graph.weights > 0)
    expected = connected_components(graph.select_edges(is_inside).to_scipy())[1]
    assert_array_equal(leiden._connected(graph.adjacency, labels), expected)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_the_unit_of_the_weights_does_not_matter(scale):
    graph = sparse_planted(1000, 0)
    scaled = graph.with_weights(graph.weights * scale, kind="similarity")
    assert_array_equal(gcl.leiden(scaled).labels, gcl.leiden(graph).labels)


def test_a_host_may_have_set_its_interrupt_handler_outside_python(monkeypatch):
    real = signal.signal

    def as_after_c(number, handler):  # Python reports such a handler as None, and refuses None
        real(number, signal.getsignal(number) if handler else None)

    monkeypatch.setattr(signal, "signal", as_after_c)
    assert gcl.leiden(imported(nx.barbell_graph(5, 0))).n_clusters == 2


def test_groups_that_louvain_ran_together_are_parted_in_a_large_graph(monkeypatch):
    graph = sparse_planted(1000, 0)
    pairs = np.arange(1000, dtype=np.int32) // 200
    monkeypatch.setattr(leiden, "SMALL_GRAPH", 0)
    monkeypatch.setattr(leiden, "LEAST_NODE_GAIN", 1)
    monkeypatch.setattr(leiden, "louvain_labels", lambda *_: pairs)
    assert adjusted_rand_score(np.arange(1000) // 100, gcl.leiden(graph).labels) > 0.85


def test_one_giant_community_is_reported():
    with pytest.warns(gcl.DegenerateClusteringWarning, match="resolution"):
        gcl.leiden(imported(nx.complete_graph(10)))


def test_signal_handlers_are_left_alone(monkeypatch):
    monkeypatch.delattr(signal, "signal")  # Python cannot restore one that the host set in C
    assert gcl.leiden(imported(nx.barbell_graph(5, 0))).n_clusters == 2


INTERRUPTED = """
import os, signal, threading
import numpy as np
import graphclust as gcl

rng = np.random.default_rng(0)
graph = gcl.Graph.from_edges(5000, *rng.integers(5000, size=(2, 50_000)), kind="similarity")
gcl.leiden(graph)
for attempt in range(10):
    try:
        threading.Timer(rng.uniform(0.01, 0.1), os.kill, (os.getpid(), signal.SIGINT)).start()
        while True:
            gcl.leiden(graph)
    except KeyboardInterrupt:
        print("stopped")
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
def test_ctrl_c_raises_keyboard_interrupt_every_time():
    script = "import signal; signal.signal(2, signal.default_int_handler)" + INTERRUPTED
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["stopped"] * 10


def test_a_result_records_all_that_it_takes_to_repeat_it():
    graph = gcl.knn_graph(make_blobs(300, random_state=0)[0], 5)
    result = gcl.leiden(graph, min_cluster_size=15, random_state=3)
    options = {name: result.params[name] for name in ("min_cluster_size", "random_state")}
    assert result.coverage < 1
    assert_array_equal(gcl.leiden(graph, **options).labels, result.labels)
    assert len(gcl.stability(result, n_resamples=1).scores) == 1
