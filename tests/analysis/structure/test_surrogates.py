import networkx as nx
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import graphclust as gcl
from graphclust.analysis.structure.surrogates import Cloud, rewired


def test_a_cloud_keeps_correlations_and_skew_but_not_two_halves():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3)) @ [[1, 0.8, 0], [0, 0.6, 0], [0, 0, 1]]
    X[:, 1], X[:, 2] = np.exp(X[:, 1]), X[:, 2] + 12 * (np.arange(2000) % 2)
    drawn = Cloud(X).draw(rng)
    assert_allclose(stats.spearmanr(drawn)[0], stats.spearmanr(X)[0], atol=0.03)
    assert_allclose(stats.skew(drawn[:, 1]), stats.skew(X[:, 1]), rtol=0.05)
    middle, drawn_middle = (np.ptp(np.quantile(rows[:, 2], [0.4, 0.6])) for rows in (X, drawn))
    assert drawn_middle < middle / 5


def test_rewiring_keeps_degrees_and_loses_communities():
    graph = gcl.as_graph(nx.planted_partition_graph(4, 30, 0.4, 0.02, seed=0))
    edges = rewired(graph.adjacency, np.random.default_rng(0))
    assert_array_equal(np.diff(edges.indptr), graph.degrees)
    assert len({*zip(edges.tails, edges.indices, strict=True)}) == len(edges.indices)
    assert not (edges.tails == edges.indices).any()
    assert np.mean(edges.tails // 30 == edges.indices // 30) < 0.35
