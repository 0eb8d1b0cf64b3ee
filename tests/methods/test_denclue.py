import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KernelDensity

import graphclust as gcl

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "sigma", "tolerance"),
    [(300, 2, 0.5, 0.01), (300, 10, 1.5, 1e-4), (9000, 2, 1.0, 0.05)],
)
def test_density_is_an_unnormalized_kernel_estimate(n_rows, n_columns, sigma, tolerance):
    X = make_blobs(n_rows, n_columns, random_state=0)[0]
    found = gcl.attractor_graph(X, sigma).node_attributes
    expected = np.exp(KernelDensity(bandwidth=sigma).fit(X).score_samples(X[:100]))
    expected *= n_rows * (2 * np.pi * sigma**2) ** (n_columns / 2)
    assert_allclose(found["density"][:100], expected, rtol=tolerance)
    assert (found["attractor_density"] >= found["density"] * (1 - tolerance)).all()


@pytest.mark.parametrize("n_columns", [2, 8])
def test_rows_reach_the_maxima_of_a_plain_climb(n_columns):
    X, sigma = make_blobs(200, n_columns, centers=5, random_state=4)[0], 0.55 * n_columns**0.5
    ends = X
    for _ in range(300):
        kernels = np.exp(-cdist(ends, X, "sqeuclidean") / (2 * sigma**2))
        ends = kernels @ X / kernels.sum(axis=1, keepdims=True)
    fitted = gcl.DENCLUE(sigma, min_density=0, shape="centered").fit(X)
    reached = fitted.attractors_[fitted.clustering_.row_attributes["attractor"]]
    assert (np.linalg.norm(reached - ends, axis=1) < sigma / 4).mean() > 0.98


def test_arbitrary_shapes_join_the_attractors_that_centered_clusters_keep_apart():
    X, truth = make_moons(800, noise=0.05, random_state=0)
    assert adjusted_rand_score(truth, gcl.DENCLUE().fit_predict(X)) > 0.95
    assert gcl.DENCLUE(0.05, shape="centered").fit(X).clustering_.n_clusters > 6


def test_rows_under_a_low_attractor_are_noise():
    X = np.vstack([np.random.default_rng(0).normal(size=(100, 2)), [[30, 30], [30, 30.1]]])
    assert_array_equal(gcl.DENCLUE(1, min_density=3).fit_predict(X), [0] * 100 + [-1, -1])


def test_the_hierarchy_over_sigma_finds_pairs_of_blobs():
    centers = [[0, 0], [0, 8], [50, 0], [50, 8]]
    X, truth = make_blobs(400, centers=centers, cluster_std=0.7, random_state=0)
    tree = gcl.DENCLUE(0.5).fit(X).dendrogram_
    assert tree.is_monotone
    assert adjusted_rand_score(tree.cut(4).labels, truth) == 1
    assert adjusted_rand_score(tree.cut(2).labels, truth // 2) == 1


def test_a_sample_stands_for_many_wide_rows():
    X, truth = make_blobs(5000, 12, centers=4, random_state=0)
    fitted = gcl.DENCLUE(2.0).fit(X)
    assert fitted.graph_.params["pooling"] == "sample"
    assert adjusted_rand_score(truth, fitted.labels_) == 1


def test_texts_and_bad_options_are_refused():
    with pytest.raises(ValueError, match="dense rows"):
        gcl.DENCLUE().fit(["red apples", "green apples"])
    for options in ({"sigma": 0}, {"shape": "round"}, {"min_density": -1}):
        with pytest.raises(ValueError, match=next(iter(options))):
            gcl.DENCLUE(**options).fit(np.eye(3))
