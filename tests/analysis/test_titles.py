import networkx as nx
import numpy as np
import pandas as pd

import graphclust as gcl
from graphclust.analysis.titles import cluster_titles


def test_positions_make_no_title_but_names_do():
    labels = np.arange(20) % 2
    X = np.random.default_rng(0).normal(size=(20, 30)) + 5 * labels[:, None]
    for rows in (X, pd.DataFrame(X).add_prefix("pixel_")):
        result = gcl.Clustering(gcl.knn_graph(rows, 2), labels)
        assert cluster_titles(result.rename({1: "mine"})) == ["", "mine"]
    assert cluster_titles(result.with_about({"age": labels})) == ["low age", "high age"]


def test_communities_are_called_after_their_hubs():
    graph = gcl.Graph.from_networkx(nx.les_miserables_graph(), kind="similarity")
    assert {"Valjean", "Gavroche"} <= set(cluster_titles(gcl.leiden(graph), 1))


def test_a_small_cluster_of_many_rows_keeps_its_title():
    labels = (np.arange(30_000) < 2).astype(int)
    frame = pd.DataFrame({"age": labels + np.random.default_rng(0).random(30_000) / 10})
    assert cluster_titles(gcl.Clustering(gcl.proximity_graph(frame), labels))[1] == "high age"
