import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import graphclust as gcl
from graphclust import Graph, agglomerate, proximity_graph

LINKAGES = ["single", "complete", "average", "centroid", "ward"]
ANY_MEASURE = LINKAGES[:3]


def assert_same_tree(tree, expected):
    assert_allclose(tree.to_linkage()[:, 2], expected[:, 2], rtol=1e-9, atol=1e-12)
    assert_allclose(
        gcl.cophenetic_distances(tree), hierarchy.cophenet(expected), rtol=1e-9, atol=1e-12
    )


def random_graph(n, density, rng):
    weights = np.triu(rng.uniform(0.1, 1, (n, n)) * (rng.random((n, n)) < density), 1)
    return weights + weights.T


@pytest.fixture(params=["one by one", "in passes"])
def either_way(request, monkeypatch):
    if request.param == "in passes":  # which small inputs would not reach
        monkeypatch.setattr("graphclust.partition.linkage.all_pairs.CACHED_ITEMS", 0)


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("shape", [(2, 3), (3, 1), (40, 2), (700, 1), (1300, 20)])
def test_the_tree_is_scipys(linkage, shape):
    X = np.random.default_rng(0).normal(size=shape)
    tree, expected = agglomerate(proximity_graph(X), linkage), hierarchy.linkage(X, linkage)
    assert_allclose(tree.to_linkage(), expected, rtol=1e-9)
    assert_same_tree(tree, expected)


@pytest.mark.parametrize("linkage", ANY_MEASURE)
@pytest.mark.parametrize(
    "metric",
    ["sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation", "canberra", "braycurtis"],
)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_every_measure_gives_scipys_tree(linkage, metric, container):
    X = np.random.default_rng(1).random((120, 9))
    model = gcl.Agglomerative(1, linkage=linkage, metric=metric).fit(container(X))
    assert_same_tree(model.dendrogram_, hierarchy.linkage(pdist(X, metric), linkage))


@pytest.mark.parametrize("linkage", ANY_MEASURE)
@pytest.mark.parametrize(
    ("metric", "oracle"),
    [
        ("l3", lambda X: pdist(X, "minkowski", p=3)),
        ("mean_canberra", lambda X: pdist(X, "canberra") / X.shape[1]),
        ("abs_correlation", lambda X: 1 - abs(1 - pdist(X, "correlation"))),
        ("gower", lambda X: pdist(X / np.ptp(X, axis=0), "cityblock") / X.shape[1]),
        (lambda x, y: abs(x - y).sum() ** 0.5, lambda X: pdist(X, "cityblock") ** 0.5),
    ],
)
def test_measures_that_scipy_lacks_give_the_tree_of_their_formula(linkage, metric, oracle):
    X = np.random.default_rng(1).random((40, 9))
    tree = agglomerate(proximity_graph(X, metric=metric), linkage)
    assert_same_tree(tree, hierarchy.linkage(oracle(X), linkage))


@pytest.mark.parametrize("metric", ["jaccard", "hamming"])
@pytest.mark.parametrize("linkage", ANY_MEASURE)
def test_binary_measures_give_scipys_tree(linkage, metric):
    X = np.random.default_rng(4).random((9, 5000)) < np.linspace(0.1, 0.9, 9)[:, None]
    distances = pdist(X, metric)
    assert len(np.unique(distances)) == len(distances)
    tree = agglomerate(proximity_graph(X, metric=metric), linkage)
    assert_same_tree(tree, hierarchy.linkage(distances, linkage))


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("offset", [0, 1e8])
def test_near_twins_far_from_the_origin_keep_their_small_heights(linkage, offset):
    rng = np.random.default_rng(0)
    X = 100 * rng.normal(size=(150, 70)) + offset
    X = np.vstack([X, X + 1e-5 * rng.normal(size=X.shape)])
    assert_same_tree(agglomerate(proximity_graph(X), linkage), hierarchy.linkage(X, linkage))


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.usefixtures("either_way")
def test_equal_rows_weigh_as_they_do_in_scipy(linkage):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 4))[rng.integers(150, size=400)]
    assert_same_tree(agglomerate(proximity_graph(X), linkage), hierarchy.linkage(X, linkage))


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.usefixtures("either_way")
def test_with_ties_each_merge_is_still_of_a_closest_pair(linkage):
    X = np.unique(np.random.default_rng(0).integers(5, size=(90, 3)), axis=0).astype(float)
    tree, distances = agglomerate(proximity_graph(X), linkage), squareform(pdist(X))

    def between(a, b):
        gap = np.linalg.norm(X[a].mean(axis=0) - X[b].mean(axis=0))
        if linkage in ("centroid", "ward"):
            return gap * np.sqrt(2 / (1 / len(a) + 1 / len(b)) if linkage == "ward" else 1)
        reduce = {"single": np.min, "complete": np.max, "average": np.mean}[linkage]
        return reduce(distances[np.ix_(a, b)])

    clusters = {row: [row] for row in range(len(X))}
    for step, ((a, b), height) in enumerate(zip(tree.merges, tree.heights, strict=True)):
        assert between(clusters[a], clusters[b]) == pytest.approx(height)
        left, right = clusters.pop(a), clusters.pop(b)
        assert all(between(left, other) > height - 1e-9 for other in clusters.values())
        clusters[len(X) + step] = left + right


@pytest.mark.parametrize(
    ("linkage", "heights"),
    [
        ("single", [2, 2.8284]),
        ("complete", [3.1623, 5.0990]),
        ("average", [2.5811, 3.6966]),
        ("centroid", [2.5495, 3.5901]),
        ("ward", [2.9439, 4.3970]),
    ],
)
def test_four_points_of_the_textbook(linkage, heights):
    tree = agglomerate(proximity_graph([[0, 2], [2, 0], [3, 1], [5, 1]]), linkage)
    assert_allclose(tree.heights, [1.4142, *heights], atol=1e-4)


FIRST = [0.10, 0.41, 0.55, 0.35, 0.64, 0.47, 0.98, 0.44, 0.85, 0.76]
SECOND = [0.90, 0.10, 0.65, 0.20, 0.70, 0.60, 0.50, 0.40, 0.30, 0.80]


@pytest.mark.parametrize(
    ("similarities", "linkage", "heights", "halves"),
    [
        (FIRST, "single", [0.98, 0.85, 0.76, 0.55], [1, 0, 0, 0, 0]),
        (FIRST, "average", [0.98, 0.745, 0.5567, 0.3525], [1, 0, 0, 0, 0]),
        (FIRST, "complete", [0.98, 0.64, 0.55, 0.10], [1, 0, 0, 1, 0]),
        (SECOND, "single", [0.9, 0.8, 0.7, 0.65], [0, 0, 0, 1, 1]),
        (SECOND, "average", [0.9, 0.8, 0.4875, 0.375], [0, 0, 1, 0, 0]),
        (SECOND, "complete", [0.9, 0.8, 0.3, 0.1], [1, 1, 0, 0, 0]),
    ],
)
def test_five_items_of_the_textbook(similarities, linkage, heights, halves):
    tree = agglomerate(Graph.from_scipy(squareform(similarities), kind="similarity"), linkage)
    assert_allclose(tree.heights, heights, atol=1e-4)
    assert_array_equal(tree.cut(2).labels, halves)


@pytest.mark.parametrize("linkage", ANY_MEASURE)
def test_six_documents_merge_across_their_topics_first(linkage):
    rows = "11100000000 01110000000 11011111000 00011111011 00000001110 00000000111"
    X = [list(map(int, row)) for row in rows.split()]
    assert set(agglomerate(proximity_graph(X, metric="cosine"), linkage).merges[0]) == {2, 3}


@pytest.mark.parametrize("name", ["dune", "BCI"])
def test_bray_curtis_upgma_of_vegetation_tables_is_scipys(data_dir, name):
    table = pd.read_csv(data_dir / "dense" / f"{name}.csv", index_col=0)
    tree = agglomerate(proximity_graph(table, metric="braycurtis"), "average")
    assert_same_tree(tree, hierarchy.linkage(pdist(table, "braycurtis"), "average"))


@pytest.mark.parametrize("linkage", LINKAGES)
def test_a_distance_matrix_gives_the_tree_of_its_data(linkage):
    X = np.random.default_rng(0).normal(size=(60, 3))
    graph = Graph.from_scipy(squareform(pdist(X)), kind="distance")
    assert_same_tree(agglomerate(graph, linkage), hierarchy.linkage(X, linkage))


@pytest.mark.parametrize("linkage", ANY_MEASURE)
@pytest.mark.parametrize("density", [0.03, 0.3, 0.9])
def test_an_absent_edge_is_similarity_zero(linkage, density):
    weights = random_graph(50, density, np.random.default_rng(0))
    tree = agglomerate(Graph.from_scipy(sparse.csr_array(weights), kind="similarity"), linkage)
    assert_same_tree(tree, hierarchy.linkage(1 - squareform(weights), linkage))


@pytest.mark.parametrize("linkage", ANY_MEASURE)
def test_negative_similarities_rank_below_an_absent_edge(linkage):
    correlations = np.corrcoef(np.random.default_rng(0).normal(size=(30, 8)))
    correlations[0, 1] = correlations[1, 0] = 0
    tree = agglomerate(Graph.from_scipy(correlations, kind="similarity", directed=False), linkage)
    assert_same_tree(tree, hierarchy.linkage(squareform(1 - correlations, checks=False), linkage))


@pytest.mark.parametrize("linkage", ANY_MEASURE)
def test_an_absent_edge_is_twice_the_longest_distance(linkage):
    weights = random_graph(50, 0.3, np.random.default_rng(0))
    tree = agglomerate(Graph.from_scipy(sparse.csr_array(weights), kind="distance"), linkage)
    filled = np.where(squareform(weights) > 0, squareform(weights), 2 * weights.max())
    assert_same_tree(tree, hierarchy.linkage(filled, linkage))


def test_complete_linkage_of_a_radius_graph_is_exact_up_to_the_radius():
    X = np.random.default_rng(0).random((300, 2))
    labels = agglomerate(gcl.radius_graph(X, 0.15), "complete").cut(height=0.15).labels
    expected = hierarchy.fcluster(hierarchy.linkage(X, "complete"), 0.15, "distance")
    assert_array_equal(labels[:, None] == labels, expected[:, None] == expected)


def test_ward_on_a_neighbor_graph_is_scikit_learns():
    from sklearn.cluster import ward_tree

    X = np.random.default_rng(0).normal(size=(300, 4))
    knn = gcl.knn_graph(X, 6)
    merges, *_, heights = ward_tree(X, connectivity=knn.to_scipy(), return_distance=True)
    tree = agglomerate(knn, "ward")
    assert_array_equal(np.sort(tree.merges, axis=1), np.sort(merges, axis=1))
    assert_allclose(tree.heights, heights)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_components_join_last_and_nearest_first(linkage):
    truth = np.repeat([0, 1, 2, 3], [50, 40, 30, 20])
    X = np.random.default_rng(0).normal(size=(140, 3)) + np.array([0, 500, 50, 560])[truth, None]
    tree = agglomerate(gcl.knn_graph(X, 8), linkage)
    assert_array_equal(np.isinf(tree.heights), np.arange(139) >= 136)
    assert_array_equal(tree.cut(4).labels, truth)
    assert_array_equal(tree.cut(2).labels, truth % 2)


def test_thousands_of_components_join_by_their_data():
    truth = np.arange(2500) % 3
    X = np.random.default_rng(0).normal(size=(2500, 2)) + 100 * truth[:, None]
    assert_array_equal(agglomerate(gcl.radius_graph(X, 1e-9)).cut(3).labels, truth)


@pytest.mark.parametrize("linkage", ANY_MEASURE)
def test_zero_distances_loops_and_isolated_nodes(linkage):
    graph = Graph.from_edges(5, [0, 2, 3], [1, 3, 3], [0.0, 4.0, 1.0], kind="distance")
    tree = agglomerate(graph, linkage)
    assert_array_equal(tree.heights, [0, 4, np.inf, np.inf])
    assert_array_equal(tree.cut(3).labels, [0, 0, 1, 1, 2])
    assert agglomerate(Graph.from_edges(1, [], [], kind="distance"), linkage).n_leaves == 1


def test_a_cut_gives_exactly_the_clusters_asked_for_under_ties():
    tree = agglomerate(proximity_graph([[0], [1], [2]]), "single")
    assert [tree.cut(k).n_clusters for k in (1, 2, 3)] == [1, 2, 3]


@pytest.mark.parametrize("linkage", ["average", "ward"])
def test_all_pairs_are_held_once(linkage):
    graph = proximity_graph(np.random.default_rng(0).normal(size=(4000, 5)))
    agglomerate(proximity_graph(graph.source.data[:300]), linkage)
    tracemalloc.start()
    agglomerate(graph, linkage, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * 8 * graph.n_edges


def test_the_refusal_of_too_many_pairs_points_to_the_neighbor_graph():
    X = np.random.default_rng(0).normal(size=(100_000, 2))
    with pytest.raises(gcl.MemoryLimitError, match=r"100,000 rows.*40\.0 GB.*knn_graph"):
        agglomerate(proximity_graph(X))


def test_bad_input_is_explained():
    X = np.random.default_rng(0).random((9, 2))
    with pytest.raises(TypeError, match="knn_graph"):
        agglomerate(X)
    with pytest.raises(ValueError, match="linkage must be one of"):
        agglomerate(proximity_graph(X), "weighted")
    with pytest.raises(ValueError, match="needs Euclidean"):
        agglomerate(proximity_graph(X, metric="cosine"), "ward")
    with pytest.raises(ValueError, match="needs a distance graph"):
        agglomerate(Graph.from_scipy(squareform(FIRST), kind="similarity"), "centroid")
    with pytest.raises(ValueError, match="no nodes"):
        agglomerate(Graph.from_edges(0, [], [], kind="distance"))
