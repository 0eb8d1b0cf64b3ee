import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from graphclust import PROCLUS


def planted(n_rows, n_columns, widths, seed):
    rng = np.random.default_rng(seed)
    X, truth = rng.random((n_rows, n_columns)), rng.integers(len(widths), size=n_rows)
    subspaces = [np.sort(rng.choice(n_columns, width, replace=False)) for width in widths]
    for label, columns in enumerate(subspaces):
        cell = np.ix_(truth == label, columns)
        X[cell] = rng.normal(rng.random(len(columns)), 0.02, X[cell].shape)
    return X, truth, subspaces


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("n_rows", "n_columns", "widths"),
    [(600, 12, [3, 3, 3]), (2000, 20, [4, 5, 6, 7, 8]), (6000, 60, [6] * 8)],
)
def test_planted_subspaces_are_recovered(n_rows, n_columns, widths, seed):
    X, truth, subspaces = planted(n_rows, n_columns, widths, seed)
    model = PROCLUS(len(widths), subspace_size=np.mean(widths)).fit(X)
    assert adjusted_rand_score(truth, model.labels_) > 0.95
    assert set(map(tuple, model.subspaces_)) == set(map(tuple, subspaces))


@pytest.mark.parametrize(("n_columns", "widths"), [(20, [3] * 4), (80, [4, 5, 6]), (12, [12] * 3)])
def test_by_default_each_cluster_finds_its_own_columns_and_no_constant_one(n_columns, widths):
    X, truth, subspaces = planted(1000, n_columns, widths, 7)
    model = PROCLUS(len(widths)).fit(np.column_stack([X, np.full((1000, 3), 0.1)]))
    assert adjusted_rand_score(truth, model.labels_) > 0.95
    assert set(map(tuple, model.subspaces_)) == set(map(tuple, subspaces))


def test_rows_go_to_the_nearest_medoid_in_its_own_columns():
    X = planted(500, 10, [2, 3, 4], 0)[0]
    model = PROCLUS(3, subspace_size=3, mark_noise=False).fit(X)
    clusters = model.clustering_.clusters
    costs = np.column_stack([abs(X - X[c.medoid])[:, c.features].mean(axis=1) for c in clusters])
    assert_array_equal(model.labels_, costs.argmin(axis=1))
    assert_array_equal(model.predict(X), model.labels_)
    assert_allclose(model.graph_.weights[:500], costs.min(axis=1))
    assert_array_equal(model.medoid_indices_, [c.medoid for c in clusters])


def test_a_row_far_from_every_medoid_is_noise():
    X, far = planted(500, 10, [3, 3, 3], 0)[0], np.full((1, 10), 5.0)
    model = PROCLUS(3, subspace_size=3).fit(np.vstack([X, far]))
    assert_array_equal(np.flatnonzero(model.labels_ == -1), [500])
    assert_array_equal(model.predict(np.vstack([X[0], -far])), [model.labels_[0], -1])


def test_bad_input_is_explained():
    X = planted(50, 6, [2, 2], 0)[0]
    for size in (1, 7):
        with pytest.raises(ValueError, match=r"subspace_size must be a number in \[2, 6\]"):
            PROCLUS(subspace_size=size).fit(X)
    with pytest.raises(ValueError, match="toarray"):
        PROCLUS().fit(sparse.csr_array(X))


@pytest.mark.parametrize("seed", range(3))
def test_columns_may_have_different_units(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((600, 12))
    X[:350, :3] *= 0.05
    X[350:, [5, 8]] = 0.9 + 0.05 * X[350:, [5, 8]]
    X *= 10.0 ** rng.integers(4, size=12)
    model = PROCLUS(2).fit(X)
    assert [columns.tolist() for columns in model.subspaces_] == [[0, 1, 2], [5, 8]]
    assert np.mean(model.labels_ == np.arange(600) // 350) > 0.98
    assert np.array_equal(model.predict(X), model.labels_)
