import pickle
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_wine, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score as ari

import graphclust as gcl

pytestmark = pytest.mark.filterwarnings("error")


def blobs(sizes=(120, 90, 60), n_columns=5, seed=0):
    centers = 12 * np.eye(len(sizes), n_columns)
    return make_blobs(list(sizes), n_columns, centers=centers, random_state=seed)


def two_vocabularies(n_each=60):
    rng = np.random.default_rng(0)
    words = [[f"{stem}{number}" for number in range(150)] for stem in ("sport", "money")]
    return [" ".join(rng.choice(own, 12)) for own in words for _ in range(n_each)], words


@pytest.mark.parametrize(
    ("X", "truth"),
    [
        blobs(),
        blobs((1500, 150, 25), 30),
        blobs((12, 10), 2),
        make_moons(600, noise=0.06, random_state=1),
        make_circles(900, noise=0.04, factor=0.5, random_state=1),
        make_blobs(600, 1, centers=[[0], [7], [14]], random_state=1),
        make_blobs(400, 40, centers=50, random_state=1),
    ],
    ids=["blobs", "skewed", "tiny", "moons", "rings", "one column", "many small"],
)
def test_finds_planted_clusters_untold(X, truth):
    assert ari(truth, gcl.cluster(X).labels) > 0.97


def test_digits_beat_k_means_that_was_told_the_number():
    from sklearn.cluster import KMeans

    X, truth = load_digits(return_X_y=True)
    k_means = KMeans(10, n_init=3, random_state=0).fit_predict(X)
    assert ari(truth, gcl.cluster(X).labels) > ari(truth, k_means) + 0.1


def test_few_rows_of_touching_classes_are_not_called_noise():
    X, truth = load_wine(return_X_y=True)
    assert ari(truth, gcl.cluster(gcl.reduce_dimension(gcl.scale(X), 5)).labels) > 0.7


@pytest.mark.parametrize("n_columns", [1, 2, 10, 60])
@pytest.mark.parametrize("kind", ["gaussian", "stretched", "uniform"])
def test_no_structure_gives_one_cluster_and_says_so(kind, n_columns):
    rng, shape = np.random.default_rng(5), (1200, n_columns)
    X = rng.random(shape) if kind == "uniform" else rng.normal(size=shape)
    if kind == "stretched":
        X /= np.arange(1, n_columns + 1)
    with pytest.warns(gcl.DegenerateClusteringWarning, match="structure"):
        result = gcl.cluster(X)
    assert result.n_clusters == 1
    assert "no structure" in repr(result)
    assert result.finer().n_clusters > 1


@pytest.mark.parametrize("n_clusters", [1, 2, 3, 4, 17, 100, 269, 270])
def test_returns_exactly_the_number_asked_for(n_clusters):
    result = gcl.cluster(blobs()[0], n_clusters=n_clusters)
    assert_array_equal(np.unique(result.labels), np.arange(n_clusters))
    assert (np.diff(result.sizes) <= 0).all()


def test_fewer_clusters_than_components_joins_the_nearest():
    X, truth = make_blobs(200, centers=[[0, 0], [30, 0], [300, 0], [330, 0]], random_state=0)
    assert gcl.cluster(X).n_clusters == 4
    assert ari(truth // 2, gcl.cluster(X, n_clusters=2).labels) == 1


def test_too_many_clusters_are_refused():
    with pytest.raises(ValueError, match="n_clusters=5 is more than the 4 samples"):
        gcl.cluster(np.eye(4), n_clusters=5)
    with pytest.raises(ValueError, match="3 distinct rows"):
        gcl.cluster(np.eye(3).repeat(4, axis=0), n_clusters=4)


def test_repeating_every_row_changes_nothing():
    X = make_moons(300, noise=0.06, random_state=0)[0]
    assert ari(gcl.cluster(X).labels.repeat(3), gcl.cluster(X.repeat(3, axis=0)).labels) == 1


def test_many_rows_of_zeros_amid_wide_clusters_do_not_join_them():
    X, truth = blobs(n_columns=200)  # where the origin is nearer to each row than any other row is
    assert ari(truth, gcl.cluster(np.vstack([X, np.zeros((900, 200))])).labels[:270]) > 0.97


@pytest.mark.parametrize("n_patterns", [2, 3, 5, 12])
def test_a_few_repeated_patterns_are_the_clusters(n_patterns):
    patterns = np.random.default_rng(0).normal(size=(n_patterns, 8))
    assert_array_equal(gcl.cluster(patterns.repeat(40, axis=0)).sizes, [40] * n_patterns)


def test_smallest_inputs():
    assert_array_equal(gcl.cluster([[1.0, 2.0]]).labels, [0])
    assert_array_equal(gcl.cluster([[0], [1], [50], [51]]).labels, [0, 0, 1, 1])
    assert_array_equal(gcl.cluster([[0], [1]], n_clusters=2).labels, [0, 1])
    with pytest.warns(gcl.DegenerateClusteringWarning):
        assert_array_equal(gcl.cluster(np.ones((30, 3))).labels, np.zeros(30))


def test_recut_equals_asking_at_the_start():
    X = load_digits().data[:600]
    result = gcl.cluster(X)
    assert result.n_clusters in result.levels
    for count in (*result.levels, 200):
        assert_array_equal(result.recut(count).labels, gcl.cluster(X, count).labels)
    assert result.coarser().n_clusters < result.n_clusters < result.finer().n_clusters
    assert_array_equal(result.finer().coarser().labels, result.labels)
    assert result.dendrogram.cut(n_clusters=4).n_clusters == 4
    assert_array_equal(pickle.loads(pickle.dumps(result)).finer().labels, result.finer().labels)


def test_a_document_of_two_vocabularies_belongs_to_both():
    texts, words = two_vocabularies()
    result = gcl.cluster([*texts, " ".join(words[0][:20] + words[1][:20])])
    assert ari(np.arange(120) // 60, result.labels[:-1]) == 1
    strengths = result.memberships.toarray()
    assert_allclose(strengths.sum(axis=1), 1)
    assert_array_equal(strengths.argmax(axis=1), result.labels)
    assert strengths[-1].min() > 0.2 > np.median(strengths.min(axis=1))


def test_empty_documents_get_a_label():
    texts = two_vocabularies()[0]
    labels = gcl.cluster([*texts, "", "the", ""]).labels
    assert ari(np.arange(120) // 60, labels[:120]) == 1
    assert labels.max() == 1


def test_sparse_and_dense_documents_agree():
    counts = gcl.as_source(two_vocabularies()[0]).data
    dense = gcl.cluster(counts.toarray(), 5, metric="cosine")
    assert_array_equal(gcl.cluster(sparse.csr_matrix(counts), 5).labels, dense.labels)


def test_the_graph_of_a_result_gives_that_result():
    result = gcl.cluster(load_digits().data[:500])
    assert_array_equal(gcl.cluster(result.graph).labels, result.labels)


def test_takes_every_kind_of_graph():
    X, truth = blobs()
    knn = gcl.knn_graph(X, 12)
    for graph in (
        knn,
        gcl.affinity_graph(knn),
        gcl.proximity_graph(X),
        gcl.radius_graph(X, 5),
        gcl.Graph.from_scipy(knn.to_scipy(), kind="distance"),
        gcl.Graph.from_scipy(cdist(X, X), kind="distance"),
    ):
        assert ari(truth, gcl.cluster(graph).labels) == 1, graph


def test_two_cliques_joined_by_an_edge():
    graph = gcl.Graph.from_networkx(nx.barbell_graph(20, 0), kind="similarity")
    assert_array_equal(gcl.cluster(graph).labels, np.arange(40) // 20)


def test_cosine_groups_rows_by_direction():
    labels = gcl.cluster([[1, 0], [9, 0], [0, 1], [0, 9]], metric="cosine").labels
    assert_array_equal(labels, [0, 0, 1, 1])


def test_a_graph_in_two_pieces_is_divided_within_each():
    X, truth = make_blobs(400, centers=[[0, 0], [6, 0], [900, 0], [906, 0]], random_state=0)
    knn = gcl.knn_graph(X, 12)
    assert gcl.connected_components(knn).n_clusters == 2
    assert ari(truth, gcl.cluster(knn, 4).labels) > 0.95


def test_isolated_nodes_are_noise():
    network = nx.disjoint_union(nx.barbell_graph(20, 0), nx.empty_graph(2))
    graph = gcl.Graph.from_networkx(network, kind="similarity")
    assert_array_equal(np.bincount(gcl.cluster(graph).labels + 1), [2, 20, 20])


def test_a_new_row_joins_its_blob_and_a_far_one_is_noise():
    model = gcl.GraphClustering().fit(blobs((120, 90), 2)[0])
    assert_array_equal(model.predict([[12, 0], [0, 12], [500, 500]]), [0, 1, -1])


def test_small_clusters_can_become_noise():
    result = gcl.cluster(blobs((120, 90, 20))[0], min_cluster_size=30)
    assert_array_equal(np.bincount(result.labels + 1), [20, 120, 90])
    assert result.memberships.shape == (230, 2)


class TestPartialFit:
    def test_a_few_rows_join_their_neighbors(self):
        X, truth = blobs((300, 200, 100))
        model = gcl.GraphClustering().partial_fit(X[:570])
        before = model.labels_
        model.partial_fit(X[570:590]).partial_fit(X[590:])
        assert_array_equal(model.labels_[:570], before)
        assert ari(truth, model.labels_) == 1
        assert_array_equal(model.predict(X), model.labels_)
        weights = model.graph_.to_scipy()
        assert weights.shape == (600, 600)
        assert (weights != weights.T).nnz == 0
        assert model.clustering_.recut(5).n_clusters == 5
        assert gcl.stability(model, n_resamples=1).mean == 1

    def test_ids_persist_when_sizes_change_order(self):
        X, truth = blobs((100, 400))
        is_early = (truth == 0) | (np.arange(500) < 60)
        model = gcl.GraphClustering().fit(X[is_early])
        before = model.labels_
        model.partial_fit(X[~is_early])
        assert_array_equal(model.labels_[: len(before)], before)
        assert_array_equal(model.clustering_.sizes, [100, 400])

    def test_a_new_group_gets_a_new_id_even_in_small_batches(self):
        X, truth = blobs((400, 300, 30))
        model = gcl.GraphClustering().fit(X[truth < 2])
        for batch in np.array_split(X[truth == 2], 6):
            model.partial_fit(batch)
        assert_array_equal(model.labels_, np.append(truth[truth < 2], [2] * 30))

    def test_names_and_texts_come_along(self):
        texts = pd.Series(two_vocabularies()[0], index=[f"d{i}" for i in range(120)])
        model = gcl.GraphClustering().fit(texts[:115]).partial_fit(texts[115:])
        assert model.clustering_.to_frame().index.tolist() == texts.index.tolist()
        assert model.graph_.source.texts.tolist() == texts.tolist()
        assert ari(np.arange(120) // 60, model.labels_) == 1

    @pytest.mark.parametrize("n_new", [12, 60])
    @pytest.mark.parametrize("held", [list, lambda texts: pd.DataFrame({"text": texts, "k": 1})])
    def test_texts_of_new_words_become_a_new_cluster(self, n_new, held):
        rng, truth = np.random.default_rng(0), np.repeat(range(3), [150, 100, n_new])
        texts = [" ".join(f"topic{t}word{w}" for w in rng.integers(20, size=12)) for t in truth]
        model = gcl.GraphClustering().fit(held(texts[:250])).partial_fit(held(texts[250:]))
        assert_array_equal(model.labels_, truth)
        assert model.predict(held(["topic2word1 topic2word2 topic2word3"])).tolist() == [2]
        assert model.partial_fit(held(["", "the"])).labels_[-2:].tolist() == [-1, -1]

    def test_bad_rows_leave_the_model_whole(self):
        model = gcl.GraphClustering().fit(blobs()[0])
        with pytest.raises(ValueError, match="NaN"):
            model.partial_fit(np.full((2, 5), np.nan))
        assert len(model.labels_) == 270


def test_the_stars_of_k_means_are_clusters():
    X, truth = blobs()
    assert ari(truth, gcl.cluster(gcl.KMeans(3).fit(X).graph_).labels) == 1


def test_a_graph_without_edges_is_not_cut_by_its_rows():
    X, truth = blobs()
    knn = gcl.knn_graph(X, 10)
    with warnings.catch_warnings(action="ignore", category=gcl.DegenerateClusteringWarning):
        labels = gcl.cluster(knn.select_edges(knn.weights < 0), 3).labels
    assert abs(ari(truth, labels)) < 0.1
