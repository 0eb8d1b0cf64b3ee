import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import graphclust as gcl


def purity(rows, truth):
    knn = gcl.knn_graph(rows, 10)
    return np.mean(truth[knn.tails] == truth[knn.indices])


@pytest.mark.parametrize("seed", range(3))
def test_groups_hidden_by_loud_directions_come_apart(seed):
    rng, truth = np.random.default_rng(seed), np.arange(300) % 2
    X = rng.normal(size=(300, 10)) * ([4] * 6 + [0.3] * 4) + np.outer(truth, [0] * 9 + [3])
    source = gcl.as_source(X @ np.linalg.qr(rng.normal(size=(10, 10)))[0])
    assert purity(gcl.whiten(source), truth) > purity(source, truth) + 0.05


@pytest.mark.parametrize("n_columns", [6, 80])
def test_new_rows_are_whitened_like_the_old(n_columns):
    X = np.random.default_rng(0).normal(size=(200, n_columns)) + 1e6
    source = gcl.whiten(gcl.as_source(X))
    assert_allclose(source.transform(X[:20]), source.data[:20], atol=1e-5)
    assert_allclose(source.in_columns.data, X)


@pytest.mark.parametrize(
    "X", [np.random.default_rng(0).random((200, 3)), sparse.random_array((200, 50), density=0.2)]
)
def test_shapes_and_sparse_rows_stay_as_they_are(X):
    source = gcl.as_source(X)
    assert gcl.whiten(source) is source


@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_the_unit_does_not_matter_and_a_far_row_stays_far(scale):
    truth = np.arange(300) % 3
    X = (np.random.default_rng(0).normal(size=(300, 6)) + 10 * np.eye(3, 6)[truth]) * scale
    result = gcl.cluster(X @ np.triu(np.ones((6, 6))))
    assert result.sizes.tolist() == [100, 100, 100]
    assert result.predict(np.full((1, 6), 1e45 * scale)).tolist() == [-1]


@pytest.mark.parametrize("seed", range(3))
def test_axes_of_pure_noise_are_dropped(seed):
    rng, truth = np.random.default_rng(seed), np.arange(120) % 3
    X = rng.normal(size=(3, 2000))[truth] * 0.2 + rng.normal(size=(120, 2000))
    assert gcl.whiten(X).n_columns < 15
    assert gcl.cluster(X).sizes.tolist() == [40, 40, 40]
