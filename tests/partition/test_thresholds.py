import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from graphclust import Graph, connected_components
from graphclust.partition.separation import Separation
from graphclust.partition.thresholds import best_threshold, components_by_threshold


def test_modularity_equals_networkxs():
    club = nx.karate_club_graph()
    labels = np.arange(34) % 3
    expected = nx.community.modularity(club, [range(n, 34, 3) for n in range(3)], weight=None)
    separation = Separation(Graph.from_networkx(club, kind="similarity"))
    assert separation.modularity(labels) == pytest.approx(expected)


def test_each_threshold_gives_the_components_of_its_edges():
    graph = Graph.from_networkx(nx.karate_club_graph(), kind="similarity")
    cuts = list(components_by_threshold(graph, graph.weights, np.array([2.0, 4.0, 5.0])))
    assert [threshold for threshold, _ in cuts] == [5, 4, 2]
    for threshold, labels in cuts:
        expected = connected_components(graph.select_edges(graph.weights >= threshold))
        assert adjusted_rand_score(expected.labels, labels) == 1


def test_the_best_threshold_drops_the_bridge_alone():
    tails, heads, weights = [0, 1, 2, 3, 4, 5, 2], [1, 2, 0, 4, 5, 3, 3], [2, 2, 3, 2, 3, 2, 1]
    graph = Graph.from_edges(6, tails, heads, weights, kind="similarity")
    assert best_threshold(graph, graph.weights) == 2
