import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from benchmarks import data
from benchmarks.scores import ari


def test_the_score_of_two_cliques_follows_the_formula():
    weights = np.zeros((10, 10))
    weights[:4, :4], weights[4:, 4:] = 3, 2
    weights[[0, 1], [4, 5]] = weights[[4, 5], [0, 1]] = 1, 0.5
    graph = gcl.Graph.from_scipy(weights, kind="similarity")
    fitted = gcl.Chameleon(2, max_part_size=6, alpha=2).fit(graph)
    assert_array_equal(fitted.labels_, [1] * 4 + [0] * 6)
    interconnectivity = 2 * 1.5 / (4 * 3 + 9 * 2)  # even bisections cut 4 and 9 edges
    closeness = 0.75 / (0.4 * 3 + 0.6 * 2)
    assert fitted.dendrogram_.heights == pytest.approx([interconnectivity * closeness**2])


def test_rings_are_found_and_the_tree_gives_the_same_cut():
    X, truth = make_circles(1500, noise=0.06, factor=0.5, random_state=0)
    fitted = gcl.Chameleon(2).fit(X)
    assert adjusted_rand_score(truth, fitted.labels_) > 0.98
    assert_array_equal(fitted.dendrogram_.cut(2).labels, fitted.labels_)


def test_a_stray_group_takes_no_cluster_of_its_own():
    X, truth = make_blobs([600, 600, 15], centers=[[0, 0], [5, 0], [0, 12]], random_state=0)
    assert adjusted_rand_score(truth[truth < 2], gcl.Chameleon(2).fit_predict(X)[truth < 2]) > 0.9


def test_components_of_unequal_size_stay_apart():
    X, truth = make_blobs([900, 50], centers=[[0, 0], [90, 0]], random_state=0)
    assert adjusted_rand_score(truth, gcl.Chameleon(2, n_neighbors=10).fit_predict(X)) == 1


@pytest.mark.parametrize("n_clusters", [1, 2, 7, 25, 60])
def test_any_number_of_clusters(n_clusters):
    X = make_blobs(60, centers=4, cluster_std=0.2, random_state=1)[0]
    assert gcl.Chameleon(n_clusters).fit(X).clustering_.n_clusters == n_clusters


@pytest.mark.parametrize("name", ["chameleon_t4_8k", "chameleon_t7_10k"])
def test_the_shapes_of_the_paper(name, data_dir):
    X, truth = data.shape(name)
    assert ari(truth, gcl.Chameleon(truth.max() + 1).fit_predict(X)) >= 0.9
