import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import HDBSCAN
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor

import graphclust as gcl
from benchmarks import data


def uneven_blobs(seed, n_columns=5):
    """Return three blobs of very different density, and 12 rows that each lie just outside one."""
    rng = np.random.default_rng(seed)
    blob, spread = np.r_[np.repeat(range(3), [300, 200, 100]), np.arange(12) % 3], [0.2, 1, 4]
    offsets = rng.normal(size=(612, n_columns))
    offsets[600:] *= 7 / np.linalg.norm(offsets[600:], axis=1, keepdims=True)
    return 90 * np.eye(3, n_columns)[blob] + offsets * np.take(spread, blob)[:, None], blob


@pytest.mark.parametrize("seed", range(4))
def test_outliers_are_judged_against_their_own_cluster(seed):
    X, blob = uneven_blobs(seed)
    result = gcl.KMeans(3).fit(X).clustering_
    assert roc_auc_score(np.arange(612) >= 600, result.outlier_scores) > 0.995
    is_noise = result.drop_outliers().labels == -1
    assert is_noise[600:].all()
    assert all(is_noise[:600][blob[:600] == b].mean() < 0.1 for b in range(3))


def test_a_small_group_of_outliers_does_not_hide_itself():
    rng = np.random.default_rng(0)
    X = np.r_[rng.normal(size=(600, 8)), 6 + 0.3 * rng.normal(size=(25, 8))]
    assert gcl.KMeans(2).fit(X).clustering_.outlier_scores[600:].min() > 5


def test_scores_ignore_the_order_and_the_unit_of_rows_and_edits():
    X = uneven_blobs(0)[0]
    result = gcl.KMeans(3).fit(X).clustering_
    other = gcl.KMeans(3).fit(1e6 * X[::-1]).clustering_
    assert_allclose(other.outlier_scores[::-1], result.outlier_scores, rtol=1e-6)
    assert_array_equal(result.merge([0, 1]).drop_outliers().outlier_scores, result.outlier_scores)


def test_dropping_takes_the_worst_share_keeps_ids_and_reaches_new_rows():
    (X, _), (new, blob) = uneven_blobs(0), uneven_blobs(1)
    result = gcl.KMeans(3).fit(X).clustering_.rename({2: "wide"})
    kept = result.drop_outliers(12 / 612)
    assert_array_equal(kept.labels, np.where(np.arange(612) < 600, result.labels, -1))
    assert kept.names == result.names
    assert_array_equal(kept.predict(X), kept.labels)
    assert (result.predict(new) == blob).all()
    assert (kept.predict(new)[600:] == -1).mean() > 0.7
    assert (kept.predict(new)[:600] == blob[:600]).mean() > 0.98
    assert (result.drop_outliers(0).coverage, result.drop_outliers(1).n_clusters) == (1, 0)
    with pytest.raises(ValueError, match="either share or threshold"):
        result.drop_outliers(0.1, threshold=3)


def test_a_row_that_is_repeated_often_is_no_outlier_and_a_blank_one_is():
    X = np.r_[np.random.default_rng(0).normal(size=(200, 3)), np.full((60, 3), 50.0)]
    assert (gcl.KMeans(2).fit(X).clustering_.drop_outliers().labels[200:] >= 0).all()
    texts = [f"word{i % 7} word{i % 5} term{i % 3}" for i in range(60)]
    scores = gcl.KMeans(2).fit([*texts, ""]).clustering_.outlier_scores
    assert np.isfinite(scores).all()
    assert scores.argmax() == 60


@pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")
@pytest.mark.parametrize("rows", [[[1]], [[1]] * 5, [[1], [2]], [[0], [1], [2], [3], [4], [5]]])
def test_very_few_rows_have_scores(rows):
    assert np.isfinite(gcl.KMeans(1).fit(rows).clustering_.outlier_scores).all()


def test_a_node_with_few_edges_into_its_own_community_is_an_outlier():
    network = nx.planted_partition_graph(6, 15, 0.9, 0.01, seed=0)
    network.add_edges_from((90, 15 * group) for group in range(6))
    result = gcl.leiden(network)
    assert result.outlier_scores[90] == pytest.approx(4 * 5 / 6)
    assert np.flatnonzero(result.drop_outliers().labels == -1).tolist() == [90]


def test_texts_of_another_domain_score_higher_than_under_lof(data_dir):
    texts = data.texts("bbc").X[::2] + data.texts("r8-test").X[::73]
    is_planted = np.arange(len(texts)) >= len(texts) - 30
    peer = -LocalOutlierFactor().fit(data.tfidf_of_texts(texts)).negative_outlier_factor_
    ours = roc_auc_score(is_planted, gcl.cluster(texts).outlier_scores)
    assert ours > max(0.8, roc_auc_score(is_planted, peer))


def test_dropping_finds_as_much_noise_among_shapes_as_hdbscan(data_dir):
    X, truth = data.shape("chameleon_t4_8k")
    is_noise = gcl.cluster(X).drop_outliers().labels == -1
    assert (
        is_noise[truth < 0].mean() >= (HDBSCAN(15, copy=True).fit_predict(X) < 0)[truth < 0].mean()
    )
    assert is_noise[truth >= 0].mean() < 0.05


def test_negative_edges_leave_the_scores_of_a_network_as_they_are():
    network = nx.barbell_graph(5, 0)
    scores = gcl.leiden(network).outlier_scores
    network.add_edge(0, 9, weight=-6)
    assert_allclose(gcl.leiden(network).outlier_scores, scores)
