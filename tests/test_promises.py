"""What holds for every public estimator. A new one is checked as soon as it is exported."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, homogeneity_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils import estimator_checks, get_tags

import graphclust as gcl
from graphclust.methods.base import GraphEstimator

pytestmark = pytest.mark.filterwarnings(
    "ignore::graphclust.DegenerateClusteringWarning", "ignore:n_neighbors", "error::RuntimeWarning"
)

PUBLIC = [getattr(gcl, name) for name in gcl.__all__]
CLASSES = [item for item in PUBLIC if isinstance(item, type) and issubclass(item, GraphEstimator)]
OF_SETS = gcl.ROCK, gcl.HypergraphClustering, gcl.MatrixWavelet
MUST_BE_TOLD = gcl.Agglomerative, gcl.Divisive, gcl.KMeans, gcl.PDDP, gcl.PROCLUS


def quick(model, n_clusters=None):
    """Ask for few restarts, and for ``n_clusters`` if the method cannot find the number itself."""
    if n_clusters and isinstance(model, MUST_BE_TOLD):
        model.set_params(n_clusters=n_clusters)
    return model.set_params(n_init=3) if hasattr(model, "n_init") else model


DEFAULTS = [quick(estimator(), 4) for estimator in CLASSES]
VARIANTS = [
    gcl.GraphClustering(4),
    *(gcl.Agglomerative(4, linkage=name) for name in ("single", "complete", "centroid")),
    *(gcl.Agglomerative(4, linkage=name, n_neighbors=8) for name in ("complete", "ward", None)),
    *(gcl.Divisive(4, split=name) for name in ("two-means", "mst")),
    *(
        gcl.KMeans(4, variant=name, n_init=3)
        for name in ("median", "spherical", "medoid", "bisecting")
    ),
    gcl.PROCLUS(4, subspace_size=3, n_init=2),
]
MODELS = DEFAULTS + VARIANTS


def each(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: "".join(repr(model).split()))


def fitted(model, X, **options):
    return clone(model).set_params(**options).fit(X)


@cache
def four_groups(as_sets, n_columns):
    rng, truth = np.random.default_rng(0), np.repeat(range(4), [110, 90, 70, 50])
    if as_sets:
        chances = np.where(np.arange(48) // 12 == truth[:, None], 0.7, 0.01)
        X = (rng.random(chances.shape) < chances).astype(float)
    else:
        centers = 14 * ((truth[:, None] + np.arange(n_columns)) % 4 - 1.5)
        X = centers + rng.normal(size=centers.shape)
    X.flags.writeable = False
    return X, truth


def sample(model, n_columns=4):
    """Return rows of the kind that the model takes, and their groups."""
    return four_groups(isinstance(model, OF_SETS), n_columns)


def assert_same_partition(first, second):
    assert adjusted_rand_score(first, second) == 1
    assert_array_equal(first < 0, second < 0)


def assert_equal_rows_share_a_label(X, labels):
    _, firsts, groups = np.unique(X, axis=0, return_index=True, return_inverse=True)
    assert_array_equal(labels, labels[firsts][groups])


def test_the_estimators_were_found():
    assert {gcl.GraphClustering, gcl.KMeans, gcl.OptiGrid, *OF_SETS} < set(CLASSES)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", CLASSES)
def test_scikit_learns_checks_pass(estimator):
    model = quick(estimator())
    if estimator in OF_SETS:  # the other checks fit on points
        for check in ("no_attributes_set_in_init", "get_params_invariance", "set_params"):
            getattr(estimator_checks, f"check_{check}")(estimator.__name__, model)
        return
    # These shuffle the rows and compare ids. The methods' own tests compare the partitions.
    names = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
    numbered = dict.fromkeys(names, "clusters are numbered by their rows, not by their weights")
    results = estimator_checks.check_estimator(model, expected_failed_checks=numbered, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@each(MODELS)
def test_groups_are_found_in_a_pipeline_that_pickles(model):
    X, truth = sample(model)
    pipeline = make_pipeline(MaxAbsScaler(), clone(model))
    labels = pipeline.fit_predict(X)
    kept = labels >= 0
    assert kept.mean() > 0.5
    # Topics are meant to be finer than blobs.
    score = homogeneity_score if isinstance(model, gcl.SNNTopics) else adjusted_rand_score
    least = 0.8 if isinstance(model, gcl.PDDP) else 0.9  # its cuts at the mean graze a group
    assert score(truth[kept], labels[kept]) > least

    restored = pickle.loads(pickle.dumps(pipeline))
    assert_array_equal(restored[-1].clustering_.labels, labels)
    assert_array_equal(restored[-1].graph_.indices, pipeline[-1].graph_.indices)
    if hasattr(model, "predict"):
        assert_array_equal(restored.predict(X), labels)
    if hasattr(restored[-1], "dendrogram_") and getattr(model, "n_clusters", None):
        assert_array_equal(restored[-1].dendrogram_.cut(4).labels, labels)


@each(MODELS)
@pytest.mark.parametrize("kind", ["groups", "lattice"])
def test_row_order_threads_and_dtype_change_nothing_and_equal_rows_stay_together(model, kind):
    rng = np.random.default_rng(1)
    if kind == "groups":
        X = np.round(sample(model, 8)[0])[rng.integers(320, size=450)]
    elif isinstance(model, OF_SETS):
        X = (rng.random((600, 9)) < 0.4).astype(float)
    else:
        X = rng.integers(1, 10, size=(900, 3)).astype(float)  # ties everywhere
    order = rng.permutation(len(X))
    labels = fitted(model, X, n_jobs=1).labels_
    shuffled = fitted(model, X[order].astype(np.float32), n_jobs=3).labels_
    assert_same_partition(labels[order], shuffled)
    assert_equal_rows_share_a_label(X, labels)


@pytest.mark.parametrize(
    "estimator", [gcl.GridClustering, gcl.WaveCluster, gcl.CLIQUE, gcl.MAFIA, gcl.OptiGrid]
)
def test_row_order_and_threads_change_nothing_where_rows_are_sampled(estimator):
    X = make_blobs(25_000, centers=[[0, 0, 9], [12, 5, 0], [5, 14, 16]], random_state=0)[0]
    order = np.random.default_rng(0).permutation(len(X))
    labels = estimator(n_jobs=1).fit_predict(X)
    assert_same_partition(labels[order], estimator(n_jobs=2).fit_predict(X[order]))


@each([model for model in MODELS if get_tags(model).input_tags.sparse])
def test_sparse_rows_give_what_dense_ones_do(model):
    X = np.maximum(sample(model, 9)[0], 0)
    turns_to_cosine = hasattr(model, "metric") and not isinstance(model, gcl.ROCK | gcl.KMeans)
    options = {"metric": "euclidean"} if turns_to_cosine else {}
    dense, stored = (fitted(model, rows, **options).labels_ for rows in (X, sparse.csr_array(X)))
    assert_array_equal(stored, dense)


@each(DEFAULTS)
def test_constant_columns_hide_no_group(model):
    X = sample(model)[0]
    padded = np.column_stack([np.zeros(len(X)), X, np.ones(len(X))])
    assert adjusted_rand_score(fitted(model, X).labels_, fitted(model, padded).labels_) > 0.9


@each(DEFAULTS)
def test_names_come_along_and_the_input_is_unchanged(model):
    X = sample(model)[0][::4]
    frame = pd.DataFrame(X.copy()).add_prefix("row ", axis=0).add_prefix("column ", axis=1)
    result = fitted(model, frame)
    assert result.clustering_.to_frame().index.equals(frame.index)
    assert_array_equal(result.feature_names_in_, frame.columns)
    assert_array_equal(frame, X)

    array = X.copy()
    assert_array_equal(fitted(model, array).labels_, result.labels_)
    assert_array_equal(array, X)
    assert array.flags.writeable

    if get_tags(model).input_tags.sparse:
        matrix = sparse.csr_array(X)[:, ::-1]  # unsorted, so that tidying it in place would show
        indices, values = matrix.indices.copy(), matrix.data.copy()
        fitted(model, matrix)
        assert_array_equal(matrix.indices, indices)
        assert_array_equal(matrix.data, values)


@each(MODELS)
def test_one_row_gets_a_label_or_is_refused_as_too_few(model):
    options = {"n_clusters": 1} if getattr(model, "n_clusters", None) else {}
    try:
        outcome = fitted(model, sample(model)[0][:1], **options).labels_.tolist()
    except ValueError as error:
        outcome = str(error)
    assert outcome in ([0], [-1]) or "1 sample" in outcome


@each([model for model in MODELS if getattr(model, "n_clusters", None)])
def test_more_clusters_than_distinct_rows_are_never_made(model):
    X = np.repeat([[1.0, 2, 9], [7, 1, 3]], 10, axis=0)
    with pytest.raises(ValueError, match="n_clusters=4 is more than the 3 samples"):
        fitted(model, np.eye(3))
    if isinstance(model, gcl.GraphClustering):  # which promises the exact number
        with pytest.raises(ValueError, match="2 distinct rows"):
            fitted(model, X)
    else:
        with pytest.warns(gcl.DegenerateClusteringWarning, match="Found 2 clusters"):
            assert_array_equal(fitted(model, X).labels_, np.repeat([0, 1], 10))


EXTREME = {
    "zeros": np.zeros((40, 3)),
    "two rows repeated": np.repeat([[0.0, 1], [5, 3]], 30, axis=0),
    "one column": np.arange(50.0)[:, None],
    "offset": 1e15 + np.arange(120.0).reshape(-1, 2) % 7,
    "last bit": 1 + 2e-16 * (np.arange(120.0).reshape(-1, 2) % 3),
    "tiny": 1e-150 * four_groups(False, 3)[0][::2],
    "huge": 1e100 * four_groups(False, 3)[0][::2],
}


@each([model for model in DEFAULTS if not isinstance(model, gcl.ROCK | gcl.HypergraphClustering)])
@pytest.mark.parametrize("kind", EXTREME)
def test_extreme_tables_get_labels(model, kind):
    assert_equal_rows_share_a_label(EXTREME[kind], fitted(model, EXTREME[kind]).labels_)
