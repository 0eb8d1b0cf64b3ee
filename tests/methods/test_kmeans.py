import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust import KMeans
from graphclust.fitting.kmeans.centers import Centers, Medoids

X = np.random.default_rng(0).normal(size=(500, 6)) + 1


def mean_direction(rows):
    total = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).sum(axis=0)
    return total / np.linalg.norm(total)


def medoid(rows):
    return rows[cdist(rows, rows, "canberra").sum(axis=1).argmin()]


@pytest.mark.parametrize(
    ("options", "cost", "best_center"),
    [
        ({}, "sqeuclidean", lambda rows: rows.mean(axis=0)),
        ({"variant": "median"}, "cityblock", lambda rows: np.median(rows, axis=0)),
        ({"metric": "cosine"}, "cosine", mean_direction),
        ({"metric": "canberra"}, "canberra", medoid),
    ],
)
def test_the_result_is_a_fixed_point_and_a_graph_of_stars(options, cost, best_center):
    model = KMeans(5, n_init=2, **options).fit(X)
    costs = cdist(X, model.cluster_centers_, cost)
    assert_array_equal(model.labels_, costs.argmin(axis=1))
    assert_allclose(model.cluster_centers_, [best_center(X[model.labels_ == c]) for c in range(5)])
    assert model.inertia_ == pytest.approx(costs.min(axis=1).sum())
    assert sum(c.cost for c in model.clustering_.clusters) == pytest.approx(model.inertia_)
    assert_array_equal(model.graph_.indices[:500], 500 + model.labels_)
    assert_allclose(model.graph_.weights[:500], costs.min(axis=1), atol=1e-12)
    assert_array_equal(gcl.connected_components(model.graph_).labels, model.labels_)
    new = X[:50, ::-1]
    assert_array_equal(model.predict(new), cdist(new, model.cluster_centers_, cost).argmin(axis=1))


def test_from_given_centers_it_is_scikit_learns_lloyd():
    ours = KMeans(7, init=X[:7]).fit(X)
    theirs = cluster.KMeans(7, init=X[:7], n_init=1, algorithm="lloyd", tol=0).fit(X)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert ours.inertia_ == pytest.approx(theirs.inertia_)


@pytest.mark.parametrize("variant", ["mean", "median", "spherical", "medoid"])
def test_more_passes_never_cost_more(variant):
    models = [KMeans(6, variant=variant, n_init=1, max_iter=n).fit(X) for n in range(1, 7)]
    assert (np.diff([model.inertia_ for model in models]) <= 1e-9).all()


@pytest.mark.parametrize(
    ("variant", "peer"),
    [("mean", cluster.KMeans(10, n_init=10)), ("bisecting", cluster.BisectingKMeans(10, n_init=5))],
)
def test_the_cost_matches_scikit_learns(variant, peer):
    digits = load_digits().data
    ours = KMeans(10, variant=variant).fit(digits)
    assert ours.inertia_ < 1.01 * peer.set_params(random_state=0).fit(digits).inertia_
    assert_array_equal(ours.predict(digits), ours.labels_)


def test_a_few_remote_rows_among_many_get_their_center():
    centers = [[0, 0], [30, 0], [1e5, 1e5]]
    rows, truth = make_blobs([40_000, 30_000, 3], centers=centers, random_state=0)
    assert_array_equal(KMeans(3, n_init=1).fit_predict(rows), truth)


def test_an_empty_cluster_takes_the_costliest_row():
    model = KMeans(3, init=[[0], [1000], [2000]]).fit([[0], [1], [2], [10], [11], [30]])
    assert_array_equal(model.cluster_centers_.ravel(), [1, 10.5, 30])


@pytest.mark.parametrize(("factor", "offset"), [(1, 1e9), (1e-30, 0), (1e30, 0)])
def test_units_and_origin_change_nothing(factor, offset):
    rows, truth = make_blobs([60, 50, 40], 5, random_state=0)
    assert_array_equal(KMeans(3).fit_predict(rows * factor + offset), truth)


def test_texts_are_spherical_by_default_and_new_ones_are_placed():
    texts = ["red apple pie", "green apple pie", "apple tart", "fast racing car", "old car engine"]
    model = KMeans(2).fit(texts)
    assert model.clustering_.params["variant"] == "spherical"
    assert_array_equal(model.labels_, [0, 0, 0, 1, 1])
    assert_array_equal(model.predict(["a car", "an apple"]), [1, 0])


def test_medoids_are_rows():
    model = KMeans(4, variant="medoid").fit(X)
    assert_array_equal(X[[c.medoid for c in model.clustering_.clusters]], model.cluster_centers_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "mode"}, "variant must be one of"),
        ({"variant": "median", "metric": "cosine"}, 'use variant="medoid"'),
        ({"init": "random"}, "init must be an array of shape"),
        ({"init": X[:8], "variant": "medoid"}, "takes no init"),
        ({"n_init": 0}, "n_init must be"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        KMeans(**options).fit(X)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "canberra"])
def test_medoids_from_a_table_of_distances_are_those_measured_afresh(metric, monkeypatch):
    rows = np.random.default_rng(0).random((300, 5))
    tabled = KMeans(6, variant="medoid", metric=metric).fit_predict(rows)
    monkeypatch.setattr(Medoids, "among", Centers.among)
    assert_array_equal(KMeans(6, variant="medoid", metric=metric).fit_predict(rows), tabled)


@pytest.mark.parametrize("variant", ["median", "medoid"])
def test_one_often_repeated_row_does_not_fill_the_sample(variant):
    X, truth = make_blobs(6000, centers=20 * np.eye(3), random_state=0)
    first = gcl.as_source(X).order[:1]
    labels = gcl.KMeans(3, variant=variant).fit_predict(np.vstack([X, X[first.repeat(6000)]]))
    assert adjusted_rand_score(truth, labels[:6000]) == 1


@pytest.mark.parametrize("variant", ["mean", "median", "spherical", "medoid", "bisecting"])
@pytest.mark.parametrize(("n_rows", "most"), [(200, 20), (5000, 3)])  # the second is sampled
def test_weights_equal_repeated_rows(variant, n_rows, most):
    rng = np.random.default_rng(0)
    rows, weights = rng.normal(size=(n_rows, 3)), rng.integers(most + 1, size=n_rows)
    weighted = KMeans(3, variant=variant, n_init=2).fit(rows, sample_weight=weights)
    repeated = KMeans(3, variant=variant, n_init=2).fit(rows.repeat(weights, axis=0))
    assert_array_equal(weighted.labels_.repeat(weights), repeated.labels_)
    assert_array_equal(weighted.labels_, repeated.predict(rows))
    assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)


@pytest.mark.parametrize(
    ("options", "best_center"),
    [
        ({}, lambda rows: rows.mean(axis=0)),
        ({"variant": "bisecting"}, lambda rows: rows.mean(axis=0)),
        ({"variant": "median"}, lambda rows: np.median(rows, axis=0)),
        ({"metric": "cosine"}, mean_direction),
        ({"metric": "canberra"}, medoid),
    ],
)
@pytest.mark.parametrize("unit", [1, 0.1])
def test_weighted_centers_are_those_of_the_repeated_rows(options, best_center, unit):
    counts = np.random.default_rng(1).integers(4, size=len(X))
    model = KMeans(4, n_init=2, **options).fit(X, sample_weight=unit * counts)
    rows, labels = X.repeat(counts, axis=0), model.labels_.repeat(counts)
    assert_allclose(model.cluster_centers_, [best_center(rows[labels == c]) for c in range(4)])


@pytest.mark.parametrize("weights", [[1, 2], [1, -1, 1], [0, 0, 0], [1, np.nan, 1]])
def test_bad_weights_are_explained(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        KMeans(2).fit(np.eye(3), sample_weight=weights)


@pytest.mark.parametrize("model", [KMeans(3, variant="medoid"), gcl.PROCLUS(3)])
def test_graphml_holds_no_medoid_row(model, tmp_path):
    gcl.write_graphml(model.fit(X).clustering_, tmp_path / "stars.graphml")
    text = (tmp_path / "stars.graphml").read_text()
    assert not any(repr(value)[:12] in text for value in model.cluster_centers_.ravel().tolist())
