import random
import signal
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl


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


def test_negative_weights_are_refused():
    with pytest.raises(ValueError, match="negative edges"):
        gcl.leiden(gcl.Graph.from_edges(2, [0], [1], [-1], kind="similarity"))


def test_one_giant_community_is_reported():
    with pytest.warns(gcl.DegenerateClusteringWarning, match="resolution"):
        gcl.leiden(imported(nx.complete_graph(10)))


INTERRUPTED = """
import os, signal, threading
import numpy as np
import graphclust as gcl

rng = np.random.default_rng(0)
graph = gcl.Graph.from_edges(5000, *rng.integers(5000, size=(2, 50_000)), kind="similarity")
gcl.leiden(graph)
for attempt in range(40):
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
    assert done.stdout.split() == ["stopped"] * 40


def test_a_result_records_all_that_it_takes_to_repeat_it():
    graph = gcl.knn_graph(make_blobs(300, random_state=0)[0], 5)
    result = gcl.leiden(graph, min_cluster_size=15, random_state=3)
    options = {name: result.params[name] for name in ("min_cluster_size", "random_state")}
    assert result.coverage < 1
    assert_array_equal(gcl.leiden(graph, **options).labels, result.labels)
    assert len(gcl.stability(result, n_resamples=1).scores) == 1
