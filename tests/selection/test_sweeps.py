import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs

import graphclust as gcl
from benchmarks.scores import ari

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")

X, TRUTH = make_blobs(240, centers=[[0, 0], [0, 5], [30, 0], [30, 5]], random_state=0)


def test_two_pairs_of_blobs_show_plateaus_at_two_and_four():
    values = [0.001, 0.003, 0.3, 0.5, 4]
    table = gcl.sweep(gcl.leiden, gcl.knn_graph(X, 20), resolution=values)
    assert list(table) == ["resolution", "n_clusters", "coverage", "largest_share", "stability"]
    assert table.n_clusters.tolist()[:4] == [2, 2, 4, 4]
    assert table.stability[:4].min() > 0.9 > table.stability[4]


def test_every_way_to_ask_gives_one_table():
    graph, values = gcl.knn_graph(X), [0.5, 2.0]
    tables = [
        gcl.sweep(gcl.leiden, graph, "resolution", values, n_resamples=1),
        gcl.sweep("leiden", graph, resolution=np.array(values), n_resamples=1),
        gcl.sweep(
            gcl.leiden, gcl.cluster(X).replace(graph=graph), resolution=values, n_resamples=1
        ),
        gcl.sweep(gcl.leiden, X, resolution=values, n_resamples=1),
        gcl.sweep(gcl.leiden(graph), resolution=values, n_resamples=1),
        gcl.sweep(lambda g, r: gcl.leiden(g, resolution=r), graph, r=values, n_resamples=1).rename(
            columns={"r": "resolution"}
        ),
    ]
    for table in tables[1:]:
        assert_frame_equal(table, tables[0])


@pytest.mark.parametrize(
    ("estimator", "parameter", "values"),
    [
        (gcl.JarvisPatrick(), "min_shared", [5, 12, 15]),
        (gcl.JarvisPatrick(min_shared=6), "n_neighbors", [8, 20]),
        (gcl.GraphClustering(), "n_clusters", [2, 4, 9]),
        (gcl.GraphClustering(), "n_neighbors", [5, 20]),
        (gcl.Agglomerative(min_cluster_size=30), "n_clusters", [3, 7]),
        (gcl.Agglomerative(linkage="average"), "height", [2, 9]),
        (gcl.DBSCAN(), "eps", [0.4, 1]),
        (gcl.KMeans(4), "metric", ["euclidean", "cosine"]),
        (DBSCAN(), "eps", [0.4, 1]),
    ],
)
def test_lines_equal_separate_fits(estimator, parameter, values):
    repeated, truth = np.vstack([X, X[:20]]), np.append(TRUTH, TRUTH[:20])
    table = gcl.sweep(estimator, repeated, parameter, values, truth=truth, n_resamples=1)
    fits = [clone(estimator).set_params(**{parameter: v}).fit_predict(repeated) for v in values]
    assert table[table.attrs["parameter"]].tolist() == values
    assert table.n_clusters.tolist() == [labels.max() + 1 for labels in fits]
    assert_allclose(table.coverage, [np.mean(labels >= 0) for labels in fits])
    assert_allclose(table.ari, [ari(truth, labels) for labels in fits])
    assert table.stability.notna().all()
    assert not hasattr(estimator, "labels_")


def test_neighbors_are_searched_once(monkeypatch):
    from graphclust.builders import knn

    searches, search = [], knn.search
    monkeypatch.setattr(knn, "search", lambda *a, **k: searches.append(1) or search(*a, **k))
    gcl.sweep(gcl.JarvisPatrick, X, n_neighbors=[5, 10, 20], n_resamples=0)
    gcl.sweep(gcl.leiden, X, n_neighbors=[5, 10, 20], n_resamples=0)
    gcl.sweep(gcl.topic_cores, X, n_neighbors=[10, 20], n_resamples=0)
    assert len(searches) == 3


def test_the_method_comes_first():
    for arguments in [(X, gcl.leiden), (gcl.knn_graph(X),), (gcl.leiden,)]:
        with pytest.raises(TypeError, match="a method and then the data"):
            gcl.sweep(*arguments, resolution=[1, 2])


def test_a_refined_result_is_swept_through_all_its_steps():
    graph = gcl.knn_graph(X)
    made = lambda r, least: gcl.merge_small(gcl.leiden(graph, resolution=r), least).n_clusters  # noqa: E731
    result = gcl.merge_small(gcl.leiden(graph, resolution=4), 20)
    assert gcl.sweep(result, resolution=[1, 3]).n_clusters.tolist() == [made(1, 20), made(3, 20)]
    table = gcl.sweep(result, min_cluster_size=[1, 18])
    assert table.n_clusters.tolist() == [made(4, 1), made(4, 18)]


def test_a_dendrogram_is_cut():
    for tree in (gcl.agglomerate(gcl.proximity_graph(X), "ward"), gcl.cluster(X).dendrogram):
        table = gcl.sweep(tree, n_clusters=[2, 3], truth=TRUTH)
        assert_allclose(table.ari, [ari(TRUTH, tree.cut(k).labels) for k in (2, 3)])


def test_a_value_too_large_for_a_resample_has_no_stability():
    table = gcl.sweep(gcl.KMeans, X[:10], n_clusters=[2, 10])
    assert table.stability.isna().tolist() == [False, True]


@pytest.mark.filterwarnings("error")
def test_degenerate_lines_do_not_warn():
    table = gcl.sweep(gcl.DBSCAN, X, eps=[1e-9, 99])
    assert table.largest_share.tolist() == [0, 1]
    assert np.isnan(table.stability[0])


def test_eps_on_a_similarity_graph_counts_shared_neighbors():
    snn = gcl.snn_graph(gcl.knn_graph(X))
    expected = [gcl.density_cores(snn, eps).coverage for eps in (8, 13)]
    assert (
        gcl.sweep(gcl.density_cores, snn, eps=[8, 13], n_resamples=0).coverage.tolist() == expected
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Name one parameter"),
        ({"resolution": [1], "min_cluster_size": [2]}, "Name one parameter"),
        ({"resolution": []}, "at least one value"),
        ({"resolutoin": [1]}, "no option 'resolutoin'. It has resolution"),
    ],
)
def test_bad_requests_name_the_fix(options, message):
    with pytest.raises(ValueError, match=message):
        gcl.sweep(gcl.leiden, X, **options)
