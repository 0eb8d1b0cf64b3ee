import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits, make_moons
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust import PDDP, Agglomerative, Divisive

X = np.random.default_rng(0).normal(size=(200, 3))


@pytest.mark.filterwarnings("ignore:One cluster holds")
@pytest.mark.parametrize("linkage", ["single", "complete", "average", "centroid", "ward"])
def test_the_clusters_are_scipys_and_the_components_of_the_graph(linkage):
    model = Agglomerative(6, linkage=linkage).fit(X)
    tree = hierarchy.linkage(X, linkage)
    tree[:, 2] = np.arange(len(tree))  # a cut by merge order, which centroid linkage needs
    assert adjusted_rand_score(model.labels_, hierarchy.fcluster(tree, 6, "maxclust")) == 1
    assert model.graph_.n_edges == 200 - 6
    assert_array_equal(gcl.connected_components(model.graph_).labels, model.labels_)


def test_a_cut_by_height_with_small_clusters_as_noise():
    model = Agglomerative(linkage="average", height=1.8, min_cluster_size=5).fit(X)
    expected = hierarchy.fcluster(hierarchy.linkage(X, "average"), 1.8, "distance")
    is_noise = np.bincount(expected)[expected] < 5
    assert_array_equal(model.labels_ == -1, is_noise)
    assert adjusted_rand_score(model.labels_[~is_noise], expected[~is_noise]) == 1


def test_a_distance_matrix_goes_in_as_a_graph():
    graph = gcl.Graph.from_scipy(squareform(pdist(X)), kind="distance")
    expected = Agglomerative(5, linkage="complete").fit_predict(X)
    assert_array_equal(Agglomerative(5, linkage="complete").fit_predict(graph), expected)


def test_the_neighbor_graph_is_the_road_past_the_memory_limit():
    moons, truth = make_moons(3000, noise=0.05, random_state=0)
    with gcl.configure(memory_limit=2e7):
        with pytest.raises(gcl.MemoryLimitError, match=r"Agglomerative\(n_neighbors=15\)"):
            Agglomerative(2).fit(moons)
        for model in (Agglomerative(2, n_neighbors=15), Agglomerative(2, linkage="single")):
            assert adjusted_rand_score(truth, model.fit_predict(moons)) > 0.99


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "model", [Agglomerative(10), Agglomerative(10, n_neighbors=15), Divisive(10)], ids=repr
)
def test_defaults_find_the_digits(model):
    digits, truth = load_digits(return_X_y=True)
    assert adjusted_rand_score(truth, model.fit_predict(digits)) > 0.7


@pytest.mark.filterwarnings("ignore:One cluster holds")
def test_deleting_the_longest_tree_edges_is_single_linkage():
    model = Divisive(7, split="mst").fit(X)
    expected = hierarchy.fcluster(hierarchy.linkage(X, "single"), 7, "maxclust")
    assert adjusted_rand_score(model.labels_, expected) == 1
    assert_array_equal(gcl.connected_components(model.graph_).labels, model.labels_)


def test_cuts_separate_components_although_their_coordinates_interleave():
    graph = gcl.Graph.from_edges(4, [0, 2], [1, 3], kind="similarity")
    for model in (Divisive(2), Divisive(2, split="mst"), Agglomerative(2)):
        assert_array_equal(model.fit_predict(graph), [0, 0, 1, 1])


@pytest.mark.parametrize("model", [Divisive(), Divisive(split="two-means"), PDDP()], ids=repr)
def test_a_deeper_tree_holds_the_shallower_ones(model):
    tree = model.set_params(n_clusters=7).fit(X).dendrogram_
    assert hierarchy.is_valid_linkage(tree.to_linkage())
    for n_clusters in (2, 4):
        labels = model.set_params(n_clusters=n_clusters).fit_predict(X)
        assert_array_equal(tree.cut(n_clusters).labels, labels)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(300, 1), (300, 6), (300, 200), (20, 500)])
def test_pddp_follows_its_definition(shape, container):
    rng = np.random.default_rng(0)
    data = rng.normal(size=shape) * rng.uniform(0.5, 3, shape[1]) + 5
    leaves, axes, scatters = [np.arange(len(data))], [], []
    while len(leaves) < 6:
        scatter = [data[rows].var(axis=0).sum() * len(rows) for rows in leaves]
        rows = leaves.pop(np.argmax(scatter))
        centered = data[rows] - data[rows].mean(axis=0)
        axis = np.linalg.svd(centered, full_matrices=False)[2][0]
        axes.append(axis * np.sign(axis[abs(axis).argmax()]))
        scatters.append(max(scatter))
        leaves += [rows[centered @ axis <= 0], rows[centered @ axis > 0]]
    model = PDDP(6).fit(container(data))
    assert {tuple(c.members) for c in model.clustering_.clusters} == set(map(tuple, leaves))
    assert_allclose(model.directions_, axes, atol=1e-5)
    assert_allclose(model.dendrogram_.heights[::-1], scatters)
    assert_array_equal(model.predict(container(data)), model.labels_)
    short = model.graph_.select_edges(model.graph_.weights == 0)
    assert_array_equal(gcl.connected_components(short).labels, model.labels_)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Agglomerative(2, height=1), "not both"),
        (Agglomerative(linkage="median"), "linkage must be one of"),
        (Agglomerative(height="low"), "height must be a number"),
        (Agglomerative(linkage="ward", metric="cosine"), "needs Euclidean"),
        (Divisive(split="diana"), "split must be one of"),
        (Divisive(split="two-means", metric="cosine"), "is Euclidean"),
        (PDDP(0), "n_clusters must be an integer"),
    ],
)
def test_bad_options_are_explained(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X)
