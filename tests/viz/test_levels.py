from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphclust as gcl
from graphclust.viz.levels import given_level, levels_around, parents_of, split_confidence

MAKERS = {
    "cluster": ("result", gcl.cluster),
    "least size": ("result", lambda X: gcl.cluster(X, min_cluster_size=30)),
    "named": ("result", lambda X: gcl.leiden(gcl.knn_graph(X, 8), resolution=2).rename({0: "a"})),
    "ward": ("model", lambda X: gcl.Agglomerative(4, min_cluster_size=20).fit(X)),
    "density": ("model", lambda X: gcl.SNNDensity().fit(X)),
    "graph": ("graph", lambda X: gcl.knn_graph(X, 8)),
    "tree": ("tree", lambda X: gcl.Agglomerative(4).fit(X).dendrogram_),
}


@pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")
@pytest.mark.parametrize("maker", MAKERS)
def test_counts_rise_and_the_python_of_each_level_makes_it(blobs, maker):
    variable, make = MAKERS[maker]
    given = given_level(obj := make(blobs[0]))
    levels = levels_around(given, obj)
    assert given in levels
    assert len(levels) > 1
    assert (np.diff([level.cut.n_clusters for level in levels]) > 0).all()
    for level in levels:
        exec("\n".join(level.code), names := {"gcl": gcl, variable: obj})
        assert_array_equal(names["result"].labels, level.cut.labels)
        assert names["result"].names == level.cut.names


def test_a_parent_holds_most_of_its_child():
    graph = gcl.knn_graph(np.arange(8.0)[:, None], 1)
    coarse = gcl.Clustering(graph, [0, 0, 0, 1, 1, 1, -1, -1], verbatim=True)
    fine = gcl.Clustering(graph, [0, 1, 2, 2, 2, 3, 3, 3], verbatim=True)
    assert parents_of(fine, coarse).tolist() == [0, 0, 1, -1]


def test_confidence_is_the_mean_over_pairs_in_different_parts():
    graph = gcl.knn_graph(np.arange(5.0)[:, None], 1)
    plain = gcl.Dendrogram(graph, [[0, 1], [5, 2], [3, 4], [6, 7]], [1, 2, 3, 4])
    fields = {name: getattr(plain, name) for name in ("leaves", "n_leaves", "merges", "totals")}
    tree = SimpleNamespace(**fields, confidence=np.array([0.1, 0.7, 0.8, 0.9]))
    parts = gcl.Clustering(graph, [0, 1, 2, 3, 3], verbatim=True)
    found = split_confidence(tree, parts, np.array([0, 0, 0, 1]), 2)
    assert_allclose(found, [(0.1 + 0.7 + 0.7) / 3, np.nan])
    assert_allclose(split_confidence(tree, plain.cut(2), np.array([0, 0]), 1), [0.9])
