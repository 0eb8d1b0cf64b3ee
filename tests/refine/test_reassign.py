import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl

BLOBS, TRUTH = make_blobs(350, centers=[[0, 0], [12, 0]], random_state=0)
X = np.vstack([BLOBS, np.random.default_rng(0).uniform(-20, 30, (150, 2))])


@pytest.fixture(scope="module")
def noisy():
    return gcl.DBSCAN(0.6, min_samples=8).fit(X).clustering_


def test_the_share_of_noise_is_shown(noisy):
    assert f"{(noisy.labels < 0).mean():.1%} noise" in repr(noisy)


def test_all_noise_is_assigned_and_the_rest_is_left_alone(noisy):
    before = noisy.labels.copy()
    result = gcl.assign_noise(noisy)
    assert result.coverage == 1
    assert adjusted_rand_score(TRUTH, result.labels[:350]) == 1
    assert adjusted_rand_score(before[before >= 0], result.labels[before >= 0]) == 1
    assert_array_equal(noisy.labels, before)


def test_only_confident_noise_is_assigned(noisy):
    result = gcl.assign_noise(noisy, min_confidence=0.3)
    assert_array_equal(result.labels >= 0, result.row_attributes["confidence"] >= 0.3)
    assert (result.labels[:350] >= 0).mean() > 0.97 > (noisy.labels[:350] >= 0).mean()
    assert (result.labels[350:] >= 0).mean() < 0.15


def test_summary_and_export_agree_with_the_new_labels(noisy, tmp_path):
    result = gcl.assign_noise(noisy)
    assert_array_equal(result.summary()["size"], np.bincount(result.labels))
    gcl.write_graphml(result, tmp_path / "assigned.graphml")
    assert_array_equal(gcl.read_graphml(tmp_path / "assigned.graphml").labels, result.labels)


def test_assignment_ignores_row_order(noisy):
    order = np.random.default_rng(1).permutation(len(X))
    shuffled = gcl.assign_noise(gcl.DBSCAN(0.6, min_samples=8).fit(X[order]).clustering_)
    assert adjusted_rand_score(shuffled.labels, gcl.assign_noise(noisy).labels[order]) == 1


def test_without_data_labels_spread_along_the_strongest_edges():
    graph = gcl.Graph.from_edges(6, [0, 1, 1, 3], [1, 2, 3, 4], [1, 5, 1, 1], kind="similarity")
    result = gcl.Clustering(graph, [0, -1, 1, -1, -1, -1])
    assert_array_equal(gcl.assign_noise(result).labels, [1, 0, 0, 0, 0, -1])
    with_data = gcl.assign_noise(result, X=[[0], [1], [9], [10], [11], [12]])
    assert_array_equal(with_data.labels, [1, 1, 0, 0, 0, 0])


def test_rows_of_grid_cells_are_assigned_too():
    result = gcl.assign_noise(gcl.GridClustering().fit(X).clustering_)
    assert result.coverage == 1
    assert_array_equal(result.sizes, np.bincount(result.labels))


def test_topics_keep_their_terms_and_roles_follow():
    counts = gcl.datasets.make_concepts(300, general_share=0.8).X
    topics = gcl.SNNTopics(weighting="tfidf").fit(counts).clustering_
    result = gcl.assign_noise(topics)
    assert_array_equal(result.row_attributes["role"] == "assigned", topics.labels < 0)
    for old in topics.clusters:
        assert result.clusters[result.labels[old.members[0]]].terms == old.terms


def test_a_remote_pair_is_merged_or_made_noise():
    rows = np.vstack([BLOBS, [[30, 0], [30, 0.1]]])
    parts = gcl.connected_components(gcl.radius_graph(rows, 2))
    merged = gcl.merge_small(parts, 5)
    assert_array_equal(merged.sizes, [177, 175])
    assert merged.labels[-1] == merged.labels[:350][TRUTH == 1][0]
    assert_array_equal(gcl.merge_small(parts, 5, min_confidence=0.5).labels[-2:], -1)


def test_bad_arguments_name_the_fix(noisy):
    with pytest.raises(TypeError, match="clustering_"):
        gcl.assign_noise(noisy.labels)
    with pytest.raises(ValueError, match="one row per label"):
        gcl.assign_noise(noisy, X=X[:5])
    with pytest.raises(ValueError, match="Lower min_cluster_size"):
        gcl.merge_small(noisy, 1000)
