import os
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import graphclust as gcl
from benchmarks.data import manifold_blobs
from benchmarks.scores import ari

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def blobs():
    X, truth = manifold_blobs(3000, 24, 5)
    X[100:130], truth[100:130] = X[7], truth[7]
    return X, truth


def assert_same_edges(got, expected):
    for ours, theirs in zip(got.adjacency, expected.adjacency, strict=True):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
def test_exact_graphs_equal_the_local_ones(client, blobs, metric):
    X = blobs[0]
    remote = gcl.knn_graph(da.from_array(X, (700, 10)), 8, metric=metric, exact=True)
    assert_same_edges(remote, gcl.knn_graph(X, 8, metric=metric, exact=True))


def test_ties_and_shards_shorter_than_the_lists(client):
    X = np.random.default_rng(0).integers(4, size=(40, 10))
    assert_same_edges(gcl.knn_graph(da.from_array(X, 7), 15), gcl.knn_graph(X, 15))


def test_radius_graph_equals_the_local_one(client, blobs):
    X = blobs[0]
    assert_same_edges(gcl.radius_graph(da.from_array(X, 700), 3.5), gcl.radius_graph(X, 3.5))


def test_approximate_search_keeps_its_recall(client):
    X = np.random.default_rng(0).standard_normal((6000, 8), dtype=np.float32)
    graph = gcl.knn_graph(da.from_array(X, 1000), 10, exact=False)
    last = gcl.knn_graph(X, 10, exact=True).weights.reshape(-1, 10)[:, -1:]
    recall = (graph.weights.reshape(-1, 10) <= last).mean()
    assert not graph.params["exact"]
    assert recall >= 0.95
    assert graph.params["estimated_recall"] == pytest.approx(recall, abs=0.02)


@pytest.mark.parametrize(
    "estimator", [gcl.GraphClustering(), gcl.JarvisPatrick(), gcl.SNNDensity(), gcl.DBSCAN(4)]
)
def test_estimators_agree_and_never_fetch_all_rows(client, blobs, estimator, monkeypatch):
    X, new = blobs[0], blobs[0][:20] + 0.01
    local = pickle.loads(pickle.dumps(estimator)).fit(X)
    monkeypatch.delattr("graphclust.model.remote.RemoteMatrix.__array__")
    assert_array_equal(estimator.fit(da.from_array(X, 700)).labels_, local.labels_)
    assert_array_equal(estimator.predict(new), local.predict(new))


def test_a_worker_that_dies_midway_changes_nothing(client, blobs, tmp_path):
    X, truth = blobs

    def die_while_shards_are_built(chunk, block_id=None):
        if block_id == (1, 0):
            n_reads = len(list(tmp_path.iterdir()))
            (tmp_path / str(n_reads)).touch()
            if n_reads == 3:  # after the fingerprints, the sample and the routes
                os._exit(1)
        return chunk

    fragile = da.from_array(X, 700).map_blocks(die_while_shards_are_built, meta=X[:0])
    result = gcl.cluster(fragile, exact=True)
    assert (tmp_path / "4").exists()
    assert_same_edges(result.graph, gcl.cluster(X, exact=True).graph)
    assert ari(truth, result.labels) == 1


def test_a_bad_value_is_refused_with_its_place(client):
    X = np.ones((100, 3))
    X[57, 2] = np.nan
    with pytest.raises(ValueError, match=r"starts at row 50: X has NaN in row 7, column 2"):
        gcl.knn_graph(da.from_array(X, 25))


def test_a_result_can_be_judged_while_its_rows_stay_remote(client, blobs):
    X, truth = blobs
    remote = gcl.evaluate(gcl.cluster(da.from_array(X, 700)), truth)
    assert str(remote) == str(gcl.evaluate(gcl.cluster(X), truth))
