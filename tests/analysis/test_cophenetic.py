import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import graphclust as gcl
from graphclust import Graph, agglomerate, cophenetic_correlation, proximity_graph

X = np.random.default_rng(0).random((1500, 6))  # several tiles


def scipy_heights(linkage, metric="euclidean"):
    return hierarchy.cophenet(hierarchy.linkage(X, linkage, metric))


def pearson(x, y):
    return pytest.approx(np.corrcoef(x, y)[0, 1])


@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_the_fit_to_the_data_is_scipys_however_the_data_is_given(metric):
    model = gcl.Agglomerative(1, linkage="average", metric=metric).fit(X)
    heights, distances = scipy_heights("average", metric), pdist(X, metric)
    assert_allclose(gcl.cophenetic_distances(model), heights)
    for other in (None, X, distances, proximity_graph(X, metric=metric)):
        assert cophenetic_correlation(model, other) == pearson(heights, distances)
    assert cophenetic_correlation(model, metric="l1") == pearson(heights, pdist(X, "cityblock"))


def test_two_trees_agree_as_in_scipy_and_the_sign_can_be_dropped():
    ward, single = (agglomerate(proximity_graph(X), name) for name in ("ward", "single"))
    expected = pearson(scipy_heights("ward"), scipy_heights("single"))
    assert cophenetic_correlation(ward, single) == expected
    opposite = -scipy_heights("ward")
    assert cophenetic_correlation(ward, opposite) == pytest.approx(-1)
    assert cophenetic_correlation(ward, opposite, absolute=True) == pytest.approx(1)


def test_five_items_of_the_textbook():
    similarities = squareform([0.90, 0.10, 0.65, 0.20, 0.70, 0.60, 0.50, 0.40, 0.30, 0.80])
    graph = Graph.from_scipy(similarities, kind="similarity")
    single, average = agglomerate(graph, "single"), agglomerate(graph, "average")
    found = [cophenetic_correlation(*trees) for trees in [(single, average), (single,), (average,)]]
    assert_allclose(found, [0.8793, 0.6350, 0.7080], atol=1e-4)


def test_an_absent_similarity_is_zero():
    similarities = np.array([0.9, 0, 0.65, 0.2, 0.7, 0, 0.5, 0.4, 0, 0.8])
    tree = agglomerate(Graph.from_scipy(squareform(similarities), kind="similarity"))
    expected = hierarchy.cophenet(hierarchy.linkage(1 - similarities, "average"), 1 - similarities)
    assert cophenetic_correlation(tree) == pytest.approx(expected[0])


def test_rows_of_one_leaf_are_at_zero():
    model = gcl.PDDP(2).fit([[0], [9], [1], [10]])
    assert_allclose(gcl.cophenetic_distances(model), [82, 0, 82, 82, 0, 82])


def test_a_constant_side_gives_nan():
    for rows in ([[0]], [[0], [1]], [[0], [1], [2], [3]]):
        assert np.isnan(cophenetic_correlation(agglomerate(proximity_graph(rows), "single")))


def test_bad_input_is_explained():
    tree = agglomerate(proximity_graph(X[:20]))
    with pytest.raises(TypeError, match="Expected a Dendrogram"):
        cophenetic_correlation(X)
    with pytest.raises(ValueError, match="must match"):
        cophenetic_correlation(tree, X[:19])
    with pytest.raises(ValueError, match="every pair"):
        cophenetic_correlation(tree, np.ones(7))
    with pytest.raises(ValueError, match="connected graph"):
        cophenetic_correlation(agglomerate(gcl.knn_graph([[0], [1], [8], [9]], 1)))
    with gcl.configure(memory_limit=100), pytest.raises(gcl.MemoryLimitError, match="stores none"):
        gcl.cophenetic_distances(tree)
