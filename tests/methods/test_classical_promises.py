"""What holds for every hierarchical and center-based estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import graphclust as gcl

MODELS = [
    *(gcl.Agglomerative(4, linkage=name) for name in ("single", "complete", "centroid", None)),
    *(gcl.Agglomerative(4, linkage=name, n_neighbors=8) for name in ("complete", "ward", None)),
    *(gcl.Divisive(4, split=name) for name in ("metis", "two-means", "mst")),
    *(
        gcl.KMeans(4, variant=name, n_init=3)
        for name in ("mean", "median", "spherical", "medoid", "bisecting")
    ),
    gcl.PDDP(4),
    gcl.PROCLUS(4, subspace_size=3, n_init=2),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda m: "".join(repr(m).split()))
pytestmark = pytest.mark.filterwarnings("ignore:(One cluster holds|n_neighbors)")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [gcl.Agglomerative(), gcl.Divisive(), gcl.KMeans(n_init=2), gcl.PDDP(), gcl.PROCLUS(n_init=2)],
    ids=repr,
)
def test_scikit_learns_checks_pass(model):
    results = check_estimator(model, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@each_model
def test_threads_row_order_and_dtype_change_nothing_and_equal_rows_stay_together(model):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 6, size=(900, 5)).astype(float)  # full of ties and copies
    order = rng.permutation(len(X))
    labels = clone(model).set_params(n_jobs=1).fit_predict(X)
    shuffled = clone(model).set_params(n_jobs=3).fit_predict(X[order].astype(np.float32))
    assert adjusted_rand_score(labels[order], shuffled) == 1
    assert len(np.unique(np.column_stack([X, labels]), axis=0)) == len(np.unique(X, axis=0))


@each_model
def test_blobs_are_found_in_a_pipeline_that_pickles(model):
    X, truth = make_blobs([90, 70, 50, 40], 8, cluster_std=0.3, random_state=1)
    pipeline = make_pipeline(StandardScaler(), clone(model))
    labels = pipeline.fit_predict(X)
    restored = pickle.loads(pickle.dumps(pipeline))
    assert_array_equal(labels, truth)
    assert_array_equal(restored[-1].clustering_.labels, truth)
    if hasattr(model, "predict"):
        assert_array_equal(restored.predict(X + 0.01), truth)
    if hasattr(restored[-1], "dendrogram_"):
        assert_array_equal(restored[-1].dendrogram_.cut(4).labels, truth)


@each_model
def test_too_few_distinct_rows_warn_and_too_few_rows_are_refused(model):
    X = np.repeat([[1.0, 2, 9], [7, 1, 3]], 10, axis=0)
    with pytest.warns(gcl.DegenerateClusteringWarning, match="Found 2 clusters"):
        assert_array_equal(clone(model).fit_predict(X), np.repeat([0, 1], 10))
    with pytest.raises(ValueError, match="n_clusters=4 is more than the 3 samples"):
        clone(model).fit(np.eye(3))
    assert_array_equal(clone(model).set_params(n_clusters=1).fit_predict(X[:1]), [0])


@each_model
def test_names_come_along_and_the_input_is_unchanged(model):
    X = make_blobs(60, 3, centers=4, random_state=0)[0]
    frame = pd.DataFrame(X.copy(), index=[f"site {i}" for i in range(60)], columns=list("abc"))
    fitted = clone(model).fit(frame)
    assert fitted.clustering_.to_frame().index.equals(frame.index)
    assert_array_equal(fitted.feature_names_in_, list("abc"))
    assert_array_equal(frame, X)


@pytest.mark.parametrize("model", MODELS[:-1], ids=lambda m: "".join(repr(m).split()))
def test_sparse_rows_give_what_dense_ones_do(model):
    rng = np.random.default_rng(0)
    X = rng.random((4, 150))[rng.integers(4, size=120)] + 0.05 * rng.random((120, 150))
    X[X < 0.6] = 0
    model = clone(model)
    if "metric" in model.get_params() and not isinstance(model, gcl.KMeans):
        model.set_params(metric="euclidean")
    assert_array_equal(model.fit_predict(sparse.csr_array(X)), model.fit_predict(X))
