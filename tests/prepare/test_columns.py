import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn import preprocessing

import graphclust as gcl
from graphclust import drop_redundant, reduce_dimension, scale

both_storages = pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])


def table(n_rows=200, n_columns=12):
    """Columns of many scales, from nearly empty to full."""
    rng = np.random.default_rng(0)
    values = rng.normal(1, 1, (n_rows, n_columns)) * rng.uniform(0.1, 9, n_columns)
    return values * (rng.random(values.shape) < np.linspace(0.05, 1, n_columns))


def dense(data):
    return data.toarray() if sparse.issparse(data) else data


def divided(values, spreads):
    return values / np.where(spreads > 1e-12, spreads, 1)


SCALERS = {
    "standard": preprocessing.scale,
    "robust": preprocessing.robust_scale,
    "range": preprocessing.minmax_scale,
    "mad": lambda X: divided(X - np.median(X, axis=0), 1.4826 * stats.median_abs_deviation(X)),
    "mean-absolute": lambda X: divided(X - X.mean(axis=0), abs(X - X.mean(axis=0)).mean(axis=0)),
}


@pytest.mark.parametrize("method", SCALERS)
def test_scaling_is_scikit_learns_or_the_formula(method):
    X = np.column_stack([table(), np.full(200, 0.1)])
    assert_allclose(scale(X, method).data, SCALERS[method](X), atol=1e-12)


@pytest.mark.parametrize("method", SCALERS)
def test_sparse_data_is_scaled_but_not_centered(method):
    X = sparse.csr_array(table())
    assert_allclose(scale(X, method).data.toarray(), scale(table(), method, center=False).data)
    assert_array_equal(X.toarray(), table())


def test_data_for_a_measure_that_gives_zero_a_meaning_is_not_centered():
    X = abs(table())
    assert_allclose(scale(X, metric="braycurtis").data, X / X.std(axis=0))


@both_storages
@pytest.mark.parametrize("limit", [0.3, 0.95, 1])
def test_redundant_columns_go_by_the_definition(container, limit):
    X = table(40, 150)
    is_zero = X[:, 70:71] == 0
    X = np.column_stack([X, -0.5 * X[:, ::2], X[:, ::3] + X[:, 1::3] / 7, is_zero, 2 * ~is_zero])
    X = np.column_stack([X, np.full(40, 0.1)])
    varying = np.flatnonzero(np.ptp(X, axis=0) > 0)
    correlations, kept = abs(np.corrcoef(X[:, varying].T)), []
    for column in np.argsort(-X[:, varying].var(axis=0)):
        if (correlations[column, kept] < limit - 1e-12).all():
            kept.append(column)
    source = drop_redundant(container(X), max_correlation=limit)
    assert_array_equal(source.column_names, varying[np.sort(kept)])
    assert_array_equal(dense(source.data), X[:, source.column_names])


def test_columns_that_barely_vary_go_and_names_stay():
    frame = pd.DataFrame({"flat": [1, 1.001, 1], "a": [1, 5, 2], "b": [9, 3, 1]}, index=list("xyz"))
    source = drop_redundant(frame, min_variance=0.01)
    assert (list(source.column_names), list(source.row_names)) == (["a", "b"], list("xyz"))


@both_storages
@pytest.mark.parametrize("method", ["pca", "svd"])
@pytest.mark.parametrize("shape", [(200, 12), (10, 40), (150, 130)])
@pytest.mark.parametrize("n_components", [3, None])
def test_projections_are_those_of_a_dense_svd(container, method, shape, n_components):
    X = table(*shape)
    centered = X - X.mean(axis=0) * (method == "pca")
    _, values, axes = np.linalg.svd(centered, full_matrices=False)
    axes = axes[: n_components or np.argmax(np.cumsum(values**2) >= 0.9 * sum(values**2)) + 1]
    axes *= np.sign(axes[np.arange(len(axes)), abs(axes).argmax(axis=1)])[:, None]
    reduced = reduce_dimension(container(X), n_components, method=method)
    assert_allclose(reduced.data, centered @ axes.T, atol=1e-6)


@both_storages
@pytest.mark.parametrize("step", [scale, drop_redundant, reduce_dimension])
def test_row_order_and_threads_change_no_bit(container, step):
    X = table(3000, 30)[np.random.default_rng(0).integers(3000, size=3000)]
    order = np.random.default_rng(1).permutation(3000)
    with gcl.configure(n_jobs=1):
        first = step(container(X))
    assert_array_equal(dense(step(container(X[order])).data), dense(first.data)[order])
    assert len(first.distinct) == len(np.unique(X, axis=0))


def test_a_chain_of_steps_repeats_on_new_rows():
    X = np.column_stack([table(), table()[:, 0]])
    source = reduce_dimension(scale(drop_redundant(X)), 4)
    assert_allclose(source.transform(X[:9]), source.data[:9])
    model = pickle.loads(pickle.dumps(gcl.KMeans(3).fit(source)))
    assert_array_equal(model.predict(X), model.labels_)


def test_bad_input_is_explained():
    with pytest.raises(ValueError, match="method must be one of"):
        scale(table(), "unit")
    with pytest.raises(ValueError, match="make sparse data dense"):
        scale(sparse.csr_array(table()), center=True)
    with pytest.raises(ValueError, match="No column has a variance"):
        drop_redundant(np.ones((5, 2)))
    with pytest.raises(ValueError, match="more than the 12 axes"):
        reduce_dimension(table(), 13)
    with pytest.raises(ValueError, match="all equal"):
        reduce_dimension(np.full((5, 2), 0.1))


def test_a_step_may_not_break_the_requirement_of_the_measure():
    amounts = np.abs(table())
    with pytest.raises(ValueError, match="amounts of at least 0"):
        reduce_dimension(amounts, 3, metric="braycurtis")
    with pytest.raises(ValueError, match="amounts of at least 0"):
        scale(amounts, center=True, metric="braycurtis")


def test_the_original_columns_are_read_only_and_not_copied_again():
    source = gcl.as_source(np.random.default_rng(0).normal(size=(50, 3)))
    original = scale(source).original
    assert np.shares_memory(original["2"], source.data)
    for columns in original, pickle.loads(pickle.dumps(original)):
        assert np.array_equal(np.column_stack(list(columns.values())), source.data)
        assert not columns["2"].flags.writeable
