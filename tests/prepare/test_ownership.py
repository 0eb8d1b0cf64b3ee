import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from graphclust import (
    GraphClustering,
    KMeans,
    as_source,
    cluster,
    knn_graph,
    preprocess,
)

X, TRUTH = make_blobs(300, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)


def test_batches_may_come_from_one_reused_buffer():
    model, buffer = GraphClustering(), np.empty((100, 2))
    for batch in np.split(X, 3):
        buffer[:] = batch
        model.partial_fit(buffer)
    assert adjusted_rand_score(TRUTH, model.labels_) == 1


@pytest.mark.parametrize("model", [GraphClustering(), GraphClustering(metric="cityblock")])
def test_editing_a_frame_after_the_fit_changes_no_prediction(model):
    frame = pd.DataFrame(X.copy(), columns=["x", "y"], copy=False)
    model.fit(frame)
    frame.iloc[:, :] = X[::-1]
    assert np.array_equal(model.predict(pd.DataFrame(X + 1e-6, columns=["x", "y"])), model.labels_)


@pytest.mark.parametrize("prepare", [as_source, preprocess])
def test_no_part_of_the_input_is_shared(prepare):
    matrix, texts = sparse.csr_array(X), np.array(["red apples", "green apples"], dtype=object)
    frame = pd.DataFrame(X * [1, 100], index=np.arange(300) * 2.0)
    sources = prepare(matrix), prepare(texts), prepare(frame)
    for kept, given in (
        (sources[0].data.data, matrix.data),
        (sources[0].data.indices, matrix.indices),
        (sources[1].texts, texts),
        (sources[2].row_names, frame.index.to_numpy()),
        *((column, frame.to_numpy()) for column in (sources[2].original or {}).values()),
    ):
        assert not np.shares_memory(kept, given)


def test_a_memory_map_is_not_copied_and_a_change_of_it_is_refused(tmp_path):
    rows = np.lib.format.open_memmap(tmp_path / "rows.npy", "w+", float, X.shape)
    rows[:] = X
    result, source = cluster(rows), as_source(rows)
    assert np.shares_memory(source.data, rows)
    rows.flush()
    assert np.array_equal(result.predict(X), result.labels)
    rows[17, 1] += 1
    for use in (lambda: result.predict(X), lambda: knn_graph(source, 5)):
        with pytest.raises(ValueError, match=r"memory map .* has changed"):
            use()


@pytest.mark.parametrize("store", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_a_matrix_of_distances_is_not_read_as_rows(store):
    distances = np.linalg.norm(X[:40, None] - X[:40], axis=2)
    for use in (cluster, KMeans(3).fit, lambda matrix: knn_graph(matrix, 5)):
        with pytest.raises(ValueError, match=r"Graph\.from_scipy"):
            use(store(distances))
    assert as_source(store(distances), metric="euclidean").n_rows == 40
    assert as_source(store(np.triu(distances))).n_rows == 40
