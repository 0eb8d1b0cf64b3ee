import os
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphclust as gcl
from benchmarks.data import manifold_blobs
from benchmarks.scores import ari
from graphclust.methods.cluster import sharded
from graphclust.model.remote import remote_call
from graphclust.runtime.settings import current_settings

dask = pytest.importorskip("dask")
dask_index = pytest.importorskip("graphclust.neighbors.indexes.dask.index")
Callback = pytest.importorskip("dask.callbacks").Callback
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": None,
}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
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


def test_the_memory_limit_reaches_the_workers(client, blobs):
    with gcl.configure(memory_limit=12345):
        assert remote_call(current_settings).compute().memory_limit == 12345


def test_predict_outlives_the_client(blobs):
    X, new = blobs[0], blobs[0][:20] + 0.01
    with distributed.Client(processes=False, n_workers=1, protocol="tcp://", **LOOPBACK):
        lazy = gcl.GraphClustering().fit(da.from_array(X, 700))
        held = gcl.GraphClustering().fit(da.from_array(X, 700).map_blocks(np.copy).persist())
        expected = lazy.predict(new)
    assert_array_equal(lazy.predict(new), expected)
    with pytest.raises(ValueError, match="workers that are gone"):
        held.predict(new)


def test_tasks_grow_with_the_shards_that_meet(monkeypatch):
    X = np.random.default_rng(0).normal(size=(13_000, 2)) * [300, 1]
    counts = []
    for n_shards in (8, 32):
        monkeypatch.setattr(dask_index, "LEAST_SHARDS", n_shards)
        tasks = []
        with dask.config.set(scheduler="sync"), Callback(pretask=lambda *_: tasks.append(1)):  # noqa: B023
            graph = gcl.knn_graph(da.from_array(X, len(X) // n_shards), 5)
        assert_same_edges(graph, gcl.knn_graph(X, 5))
        counts.append(len(tasks))
    assert counts[1] < 8 * counts[0]  # all pairs would be 16 times as many


def test_many_rows_are_contracted_on_the_workers(client, monkeypatch, tmp_path):
    monkeypatch.setattr(sharded, "FEWEST_ROWS", 1000)
    X, truth = manifold_blobs(8000, 24, 6)
    X[100:130], truth[100:130] = X[7], truth[7]
    with monkeypatch.context() as patch:
        patch.delattr("graphclust.model.remote.RemoteMatrix.__array__")
        result = gcl.cluster(da.from_array(X, 2500))
    assert result.graph.n_nodes < len(X) / 10
    assert ari(truth, result.labels) > 0.99
    assert result.graph.params["estimated_recall"] >= 0.95
    assert result.recut(3).n_clusters == 3
    assert_array_equal(result.predict(X[:20] + 0.01), result.labels[:20])
    assert_allclose(result.memberships.sum(axis=1), 1)
    assert result.dendrogram.cut(6).labels.shape == truth.shape
    order = np.random.default_rng(0).permutation(len(X))
    assert ari(result.labels[order], gcl.cluster(da.from_array(X[order], 5000)).labels) == 1
    gcl.save(result, tmp_path / "result")
    assert_array_equal(gcl.load(tmp_path / "result").recut(3).labels, result.recut(3).labels)
    gcl.write_graphml(result, tmp_path / "result.graphml")
    assert_array_equal(gcl.read_graphml(tmp_path / "result.graphml").labels, result.labels)
