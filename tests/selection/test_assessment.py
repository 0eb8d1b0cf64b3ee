import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn import metrics
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import graphclust as gcl
from benchmarks.scores import ari

X, TRUTH = make_blobs(240, 5, centers=4, cluster_std=3, random_state=0)


def test_graph_scores_equal_those_of_networkx():
    network = nx.karate_club_graph()
    result = gcl.leiden(gcl.Graph.from_networkx(network, kind="similarity"))
    found, parts = gcl.evaluate(result, "club"), [set(c.members) for c in result.clusters]
    assert found.modularity == pytest.approx(nx.community.modularity(network, parts))
    table = found.per_cluster
    assert_allclose(table.conductance, [nx.conductance(network, p, weight="weight") for p in parts])
    cuts = [nx.cut_size(network, part, weight="weight") for part in parts]
    assert_allclose(table.coupling * table["size"], cuts)
    inside = sum(network.subgraph(part).size("weight") for part in parts)
    assert found.cohesion == pytest.approx(2 * inside / 34)
    assert set(table.main_class) == {"Mr. Hi", "Officer"}
    assert np.isnan(found.silhouette)
    assert "pass X" in repr(found)


def test_noise_nodes_stand_alone_in_modularity():
    network, labels = nx.barbell_graph(4, 2), np.array([0] * 4 + [-1] * 2 + [1] * 4)
    found = gcl.evaluate(
        gcl.Clustering(gcl.Graph.from_networkx(network, kind="similarity"), labels)
    )
    parts = [{0, 1, 2, 3}, {4}, {5}, {6, 7, 8, 9}]
    assert found.modularity == pytest.approx(nx.community.modularity(network, parts))
    assert (found.coupling, found.conductance) == (0, pytest.approx(1 / 13))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_silhouette_equals_scikit_learn(metric, store):
    labels = np.where(np.arange(240) % 9 == 0, -1, TRUTH)
    labels[1] = 4
    found = gcl.evaluate(labels, X=gcl.as_source(store(X), metric=metric))
    values = metrics.silhouette_samples(X[labels >= 0], labels[labels >= 0], metric=metric)
    assert found.silhouette == pytest.approx(values.mean())
    assert_allclose(
        found.per_cluster.silhouette, pd.Series(values).groupby(labels[labels >= 0]).mean()
    )


def test_sampled_silhouette_is_close_for_many_small_clusters_in_any_row_order():
    X, labels = make_blobs(3000, 6, centers=150, random_state=0)
    order = np.random.default_rng(0).permutation(3000)
    found = gcl.evaluate(labels, X=X, sample_size=200).silhouette
    assert found == pytest.approx(
        metrics.silhouette_score(X, labels), abs=0.04
    )  # 3 standard errors
    assert found == gcl.evaluate(labels[order], X=X[order], sample_size=200).silhouette


@pytest.mark.parametrize("n_clusters", [1, 5, 60])
def test_scores_against_truth_equal_their_definitions(n_clusters):
    rng = np.random.default_rng(0)
    labels = np.where(rng.random(240) < 0.3, rng.integers(-1, n_clusters, 240), TRUTH % n_clusters)
    truth = np.where(rng.random(240) < 0.1, -1, TRUTH)
    found, both = gcl.evaluate(labels, truth, X=X), (labels >= 0) & (truth >= 0)
    counts = pd.crosstab(labels[both], truth[both]).to_numpy()
    assert found.ari == pytest.approx(ari(truth, labels))
    nmi = metrics.normalized_mutual_info_score(truth[both], labels[both])
    assert found.nmi == pytest.approx(nmi, abs=1e-12)
    assert found.purity == counts.max(axis=1).sum() / both.sum()
    entropies = stats.entropy(counts, base=2, axis=1)
    assert found.entropy == pytest.approx(np.average(entropies, weights=counts.sum(axis=1)))
    assert found.coverage == np.mean(labels >= 0)
    assert found.noise_found == np.mean(labels[truth < 0] < 0)


def test_truth_may_be_words_signs_or_a_reordered_series():
    frame, halves = pd.DataFrame(X, index=[f"row {i}" for i in range(240)]), TRUTH % 2
    series = pd.Series(halves, frame.index).sample(frac=1, random_state=0)
    for truth in (np.array(["no", "yes"])[halves], 2 * halves - 1, series, series.to_frame()):
        found = gcl.evaluate(halves, truth, X=frame)
        assert (found.ari, found.nmi, found.entropy) == pytest.approx((1, 1, 0))
        assert "noise_found" not in found


def test_stars_are_scored_in_a_neighbor_graph_or_in_a_given_one():
    fitted = gcl.KMeans(4).fit(X)
    parts = [set(cluster.members) for cluster in fitted.clustering_.clusters]
    union = gcl.knn_graph(X, 10).to_undirected().to_networkx()
    expected = nx.community.modularity(union, parts, weight=None)
    assert gcl.evaluate(fitted).modularity == pytest.approx(expected)
    snn = gcl.snn_graph(gcl.knn_graph(X))
    expected = nx.community.modularity(snn.to_networkx(), parts)
    assert gcl.evaluate(fitted, graph=snn).modularity == pytest.approx(expected)


@pytest.mark.parametrize("name", ["GraphClustering", "DBSCAN", "GridClustering", "MAFIA"])
def test_any_method_is_scored_with_its_stability(name):
    X, truth = make_blobs(300, centers=[[0, 0], [9, 9], [18, 0]], cluster_std=0.5, random_state=0)
    fitted = getattr(gcl, name)().fit(X)
    for result in (fitted, fitted.clustering_):
        found = gcl.evaluate(result, truth)
        assert min(found.stability, found.purity, found.silhouette, found.modularity) > 0.4
        assert found.per_cluster.stability.notna().all()


def test_a_pipeline_is_scored_by_its_last_step():
    pipeline = make_pipeline(StandardScaler(), gcl.KMeans(4)).fit(X)
    assert dict(gcl.evaluate(pipeline)) == dict(gcl.evaluate(pipeline[-1]))


def test_missing_stability_is_explained():
    assert "stability(method, X)" in repr(gcl.evaluate(TRUTH, X=X))
    with pytest.raises(ValueError, match=r"stability\(method, X\)"):
        gcl.evaluate(TRUTH, X=X, stability=True)
    skipped = gcl.evaluate(gcl.KMeans(2).fit(X), stability=False)
    assert np.isnan(skipped.stability)
    assert "stability=True" in repr(skipped)


@pytest.mark.parametrize("labels", [[-1] * 3, [0] * 3, [0, 1, 2], [0]])
@pytest.mark.filterwarnings("error")
def test_degenerate_results_print(labels):
    n = len(labels)
    found = pickle.loads(pickle.dumps(gcl.evaluate(labels, ["<b>"] * n, X=X[:n])))
    assert found.n_clusters == max(labels) + 1
    assert "coverage" in repr(found)
    assert "<b>" not in found._repr_html_()


def test_bad_input_names_the_fix():
    with pytest.raises(ValueError, match=r"truth needs one label per row \(240\)"):
        gcl.evaluate(TRUTH, X, X=X)
    with pytest.raises(ValueError, match="one node per row"):
        gcl.evaluate(TRUTH, X=X, graph=gcl.knn_graph(X[:20]))
    with pytest.raises(AttributeError, match="Pass truth"):
        _ = gcl.evaluate(TRUTH, X=X).ari
