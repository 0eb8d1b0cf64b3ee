import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust.selection.resampling import resample

X, TRUTH = make_blobs(200, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)


def test_scores_equal_a_computation_on_the_rows_that_were_drawn():
    calls = []

    def halves(rows):
        calls.append((rows[:, 2].astype(int), (rows[:, 0] > np.median(rows[:, 0])).astype(int)))
        return calls[-1][1]

    found = gcl.stability(halves, np.column_stack([X, np.arange(200)]), share=0.5)
    (_, whole), *parts = calls
    assert [len(set(rows)) for rows, _ in parts] == [100] * 5
    assert_allclose(found.scores, [adjusted_rand_score(whole[rows], part) for rows, part in parts])
    jaccards = [(whole[rows] & part).sum() / (whole[rows] | part).sum() for rows, part in parts]
    assert found.per_cluster[1] == pytest.approx(np.mean(jaccards))


@pytest.mark.parametrize("kind", [gcl.KMeans, lambda k: KMeans(k, n_init=5, random_state=0)])
def test_real_clusters_are_stable_and_arbitrary_ones_are_not(kind):
    assert float(gcl.stability(kind(3), X)) == 1
    noise = np.random.default_rng(0).normal(size=(200, 20))
    assert gcl.stability(kind(3), noise).mean < 0.5


def test_row_order_does_not_matter():
    noise = np.random.default_rng(0).normal(size=(200, 5))
    for method, build in [(gcl.KMeans(4), np.array), (gcl.leiden, gcl.knn_graph)]:
        scores = [gcl.stability(method, build(rows)).scores for rows in (noise, noise[::-1])]
        assert_array_equal(*scores)


def test_a_result_is_repeated_with_its_own_options():
    graph = gcl.snn_graph(gcl.knn_graph(X))
    direct = gcl.stability((gcl.leiden, {"resolution": 3}), graph)
    assert_array_equal(gcl.stability(gcl.leiden(graph, resolution=3)).scores, direct.scores)
    assert direct.mean < 1


def test_a_spanning_tree_is_built_again_and_not_shattered():
    assert gcl.stability(gcl.agglomerate(gcl.mst_graph(X), "single").cut(3)).mean == 1


def test_weighting_is_applied_once():
    blocks = [np.random.default_rng(0).poisson(2, (30, 10))] * 2
    estimator = gcl.KMeans(2, weighting="tfidf")
    assert gcl.stability(estimator, sparse.block_diag(blocks)).mean == 1
    assert gcl.stability(estimator.fit(sparse.block_diag(blocks))).mean == 1


def test_a_coo_matrix_is_resampled_for_any_method():
    for method in (gcl.KMeans(3, metric="euclidean"), KMeans(3, n_init=5, random_state=0)):
        assert gcl.stability(method, sparse.coo_matrix(X), random_state=None).mean == 1


def test_steps_are_repeated_whatever_the_params_say():
    def steps(rows):
        return gcl.assign_noise(gcl.DBSCAN(0.5).fit(rows).clustering_)

    result = steps(X).with_params(method="KMeans", eps=99)
    assert_array_equal(gcl.stability(result).scores, gcl.stability(steps, X).scores)


def test_thinning_keeps_a_share_of_the_edges_both_ways():
    graph = gcl.snn_graph(gcl.knn_graph(X))
    thinned = resample(graph, graph.source, 0.8, np.random.default_rng(0)).X
    assert (thinned.to_scipy() != thinned.to_scipy().T).nnz == 0
    assert thinned.n_edges / graph.n_edges == pytest.approx(0.8, abs=0.04)


def test_an_edited_result_is_refused():
    edited = gcl.leiden(gcl.knn_graph(X)).replace(node_labels=np.arange(200) % 2)
    with pytest.raises(ValueError, match="cannot be made again"):
        gcl.stability(edited)
    with pytest.raises(ValueError, match="share"):
        gcl.stability(gcl.KMeans(2), X, share=1)
