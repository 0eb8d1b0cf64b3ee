import networkx as nx
import numpy as np
from numpy.testing import assert_array_equal

import graphclust as gcl


def test_components_equal_those_of_networkx():
    network = nx.gnm_random_graph(200, 130, seed=0)
    result = gcl.connected_components(gcl.Graph.from_networkx(network, kind="similarity"))
    expected = sorted(map(sorted, nx.connected_components(network)), key=lambda c: (-len(c), c[0]))
    assert [cluster.members.tolist() for cluster in result.clusters] == expected


def test_a_remote_pair_is_noise_below_the_minimum_size():
    X = np.r_[np.arange(6), 100 + np.arange(7), 500, 501][:, None]
    result = gcl.connected_components(gcl.radius_graph(X, 1), min_cluster_size=5)
    assert_array_equal(result.labels, [1] * 6 + [0] * 7 + [-1] * 2)


def test_equal_rows_share_a_component_without_an_edge():
    X = np.r_[np.zeros(30), 50 + np.arange(30)][:, None]
    result = gcl.connected_components(gcl.snn_graph(gcl.knn_graph(X, 5), min_shared=3))
    assert len(set(result.labels[:30])) == 1
