from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl

pytestmark = pytest.mark.filterwarnings("error::graphclust.DegenerateClusteringWarning")

SIZES = [110, 90, 70, 50]
TRUTH = np.repeat(range(4), SIZES)
RNG = np.random.default_rng(0)
CENTERS = 14 * ((np.arange(4)[:, None] + np.arange(4)) % 4)
X, NEW = (CENTERS[TRUTH] + scale * RNG.normal(size=(320, 4)) for scale in (1, 0.4))
SETS, NEW_SETS = 1.0 * (
    RNG.random((2, 320, 48)) < np.where(np.arange(48) // 12 == TRUTH[:, None], 0.7, 0.01)
)
METHODS = {
    "cluster": lambda: gcl.cluster(X),
    "leiden": lambda: gcl.leiden(gcl.knn_graph(X, 15), resolution=0.2),
    "KMeans": lambda: gcl.KMeans(4).fit(X).clustering_,
    "PDDP": lambda: gcl.PDDP(4).fit(X).clustering_,
    "Agglomerative": lambda: gcl.Agglomerative(4).fit(X).clustering_,
    "DBSCAN": lambda: gcl.DBSCAN(3).fit(X).clustering_,
    "GridClustering": lambda: gcl.GridClustering(8, min_count=1).fit(X).clustering_,
    "MAFIA": lambda: gcl.MAFIA().fit(X).clustering_,
    "refined": lambda: gcl.assign_noise(gcl.DBSCAN(1.5).fit(X).clustering_),
    "HypergraphClustering": lambda: gcl.HypergraphClustering().fit(SETS).clustering_,
}


@cache
def fitted(name="cluster"):
    return METHODS[name]()


def test_a_merge_takes_the_lowest_id_and_leaves_the_others_alone():
    result = fitted().rename(["a", "b", "c", "d"])
    merged = result.merge([2, "b"])
    assert_array_equal(merged.labels, np.array([0, 1, 1, 3])[TRUTH])
    assert (merged.n_clusters, merged.ids.tolist()) == (3, [0, 1, 3])
    assert (merged.names, merged.sizes.tolist()) == (("a", "b + c", None, "d"), [110, 160, 0, 50])
    assert [(c.label, c.size) for c in merged.clusters] == [(0, 110), (1, 160), (3, 50)]
    assert merged.clusters[3] is merged.clusters["d"] is merged.clusters[-1]
    assert merged.summary()["name"].to_dict() == {0: "a", 1: "b + c", 3: "d"}
    assert_array_equal(merged.to_frame()["name"], np.array(["a", "b + c", "b + c", "d"])[TRUTH])
    assert_array_equal(merged.memberships.argmax(axis=1), merged.labels)
    assert merged.compact().names == ("a", "b + c", "d")
    assert_array_equal(merged.compact().labels, np.array([0, 1, 1, 2])[TRUTH])
    assert_array_equal(result.labels, TRUTH)


def test_a_split_finds_the_parts_and_never_reuses_an_id():
    merged = fitted().merge([1, 2, 3], name="rest").rename({0: "rest 2"})
    for split in merged.split("rest"), merged.split(1, 3), merged.split(1, method=gcl.KMeans(3)):
        assert_array_equal(split.labels, np.array([0, 1, 4, 5])[TRUTH])
        assert split.names == ("rest 2", "rest 1", None, None, "rest 3", "rest 4")
        assert split.edits == ("merge 1, 2, 3", "split 1 into 1, 4, 5")
    assert fitted().split(0).n_clusters == 5  # asked to, it also divides a round cluster


def test_a_split_of_a_given_graph_cuts_only_its_edges():
    side = (np.arange(320) % 2 == 0) | (TRUTH > 0)
    knn = gcl.knn_graph(X, 30)
    graph = knn.select_edges(side[knn.tails] == side[knn.indices])
    split = gcl.connected_components(graph).merge([3, 2]).split(2, 2)
    assert adjusted_rand_score(split.labels, TRUTH + 9 * ~side) == 1
    network = gcl.leiden(nx.planted_partition_graph(3, 20, 0.8, 0.02, seed=0))
    assert adjusted_rand_score(network.merge([0, 1]).split(0, 2).labels, network.labels) == 1
    pairs = gcl.leiden(network.graph.contract(np.arange(60) // 2))
    assert adjusted_rand_score(pairs.merge([0, 1]).split(0, 2).labels, network.labels) == 1


@pytest.mark.parametrize("name", METHODS)
def test_edits_and_new_rows_agree_for_every_kind_of_result(name):
    result, new = fitted(name), NEW_SETS if name == "HypergraphClustering" else NEW
    rows, before = SETS if name == "HypergraphClustering" else X, result.predict(new)
    assert adjusted_rand_score(before, TRUTH) > 0.95
    merged = result.rename({3: "last"}).merge([1, 2])
    assert_array_equal(merged.predict(new), np.where(before == 2, 1, before))
    split = merged.split(1, 2)
    assert adjusted_rand_score(split.labels, result.labels) > 0.98
    assert adjusted_rand_score(split.predict(new), before) > 0.98
    halved = split.split(0, 2).drop("last")
    assert_array_equal(halved.predict(rows), halved.labels)
    assert set(halved.predict(new)[before == 0]) <= {0, halved.ids[-1]}
    assert (halved.predict(new)[before == 3] == -1).all()
    assert_array_equal(halved.labels == 1, split.labels == 1)
    for cluster in halved.clusters:
        assert set(np.flatnonzero(halved.labels == cluster.label)) <= set(cluster.members)
    assert set(halved.node_labels) <= {-1, *halved.ids}


def test_a_split_obeys_links_and_can_divide_a_known_class():
    known = np.where(np.arange(320) % 10 == 0, np.array(["a", "a", "c", "d"])[TRUTH], None)
    result = gcl.cluster(X, known=known, must_link=[(0, 110)]).rename({"d": "last"})
    split = result.split("a", 2)
    assert adjusted_rand_score(split.labels, TRUTH) > 0.98
    assert split.labels[0] == split.labels[110]
    assert {"c", "last"} <= set(result.recut(result.n_clusters).names)


def test_only_the_clusters_that_changed_lose_their_models():
    merged = fitted("KMeans").merge([0, 1])
    assert merged.clusters[0].model == {}
    assert_array_equal(merged.clusters[3].center, fitted("KMeans").clusters[3].center)


def test_new_rows_follow_the_noise_that_was_assigned():
    rows = [[0], [1], [4], [20], [21], [22]]
    result = gcl.DBSCAN(1, min_samples=2).fit(rows).clustering_
    assert result.predict([[4.2], [0.5]]).tolist() == [-1, 1]
    assert gcl.assign_noise(result).predict([[4.2], [0.5]]).tolist() == [0, 0]


def test_other_cuts_keep_about_and_the_names_that_still_fit():
    edited = fitted().with_about(TRUTH).rename({0: "a", 3: "d"}).merge([1, 2], name="both")
    assert edited.finer().n_clusters > 3 > edited.coarser().n_clusters
    assert edited.recut(4).names == ("a", None, None, "d")
    assert edited.finer().about is edited.about


def test_refiners_keep_the_ids_and_names_of_an_edited_result():
    edited = fitted().rename({3: "d"}).merge([1, 2]).drop_outliers(0.1)
    assert_array_equal(gcl.assign_noise(edited).labels, np.array([0, 1, 1, 3])[TRUTH])
    assert gcl.assign_noise(edited).names[3] == "d"
    assert gcl.merge_small(edited, 60).ids.tolist() == [0, 1]


def test_names_can_be_swapped_and_taken_away():
    named = fitted().rename({0: "a", 1: "b"})
    assert named.rename({"a": "b", "b": "a"}).names[:2] == ("b", "a")
    assert named.rename(pd.Series({"a": None, 2: "c"})).names == (None, "b", "c", None)
    assert named.names_of([1, -1, 3]).tolist() == ["b", None, "cluster 3"]
    assert named.rename({0: "cluster 2"}).display_names[2] == "cluster 2 (unnamed)"
    assert gcl.stability(named, n_resamples=1).mean > 0.9  # a name changes no label


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r: r.merge([1, 1]), "two different"),
        (lambda r: r.merge([0, -1]), "no cluster -1"),
        (lambda r: r.merge([0, 1]).split(1), "no cluster 1. The ids are 0, 2, 3"),
        (lambda r: r.rename({0: "a"}).drop("b"), "no cluster 'b'.* the names a"),
        (lambda r: r.rename({0: "a", 1: "a"}), "2 clusters would be named 'a'"),
        (lambda r: r.rename({0: " "}), "blank"),
        (lambda r: r.rename({0: 5}), "must be a text"),
        (lambda r: r.rename(["a"]), "per cluster"),
        (lambda r: r.rename("a"), "must be a dict"),
        (lambda r: r.split(3, 51), "50 distinct rows, too few for 51"),
        (lambda r: r.split(3, 1), "n_clusters"),
        (lambda r: r.split(3, method="DBSCAN", eps=99), "found no parts"),
        (lambda r: gcl.leiden(nx.path_graph(9)).predict(X), "imported graph has none"),
    ],
)
def test_a_wrong_edit_is_refused_with_its_cause(edit, message):
    with pytest.raises((TypeError, ValueError), match=message):
        edit(fitted())


def test_finer_and_coarser_build_on_the_edits():
    edited = fitted().rename({0: "a", 1: "b", 3: "d"}).merge([0, 3]).drop_outliers(0.05)
    is_kept = edited.labels >= 0
    fine, coarse = edited.finer(), edited.coarser()
    assert fine.n_clusters > 4
    assert coarse.n_clusters < 3
    for inner, outer in [(fine, edited), (edited, coarse)]:
        assert_array_equal(inner.labels >= 0, outer.labels >= 0)
        assert all(len(set(outer.labels[c.members])) == 1 for c in inner.clusters)
    assert set(edited.ids) < set(fine.ids)
    assert coarse.names[0].startswith("a + d")
    assert np.mean(fine.predict(X)[is_kept] == fine.labels[is_kept]) > 0.95
    assert fitted().drop([0, 1, 2]).finer().n_clusters > 1
    assert fitted().split(0, 12).finer().n_clusters > 15


def test_coarser_obeys_the_links_after_an_edit():
    result = gcl.cluster(X, 6, cannot_link=[(0, 319), (5, 6)]).drop_outliers(0.01)
    counts = [result.n_clusters]
    for _ in range(3):
        result = result.coarser()
        counts.append(result.n_clusters)
        assert (result.labels[[0, 5]] != result.labels[[319, 6]]).all()
    assert counts[-1] < counts[1] < counts[0]


def test_another_cut_can_be_repeated():
    for result in fitted(), fitted().merge([0, 1]), gcl.merge_small(fitted(), 60):
        assert result.recut(2).call.options["n_clusters"] == 2
        assert gcl.stability(result.recut(4), n_resamples=1).mean == 1
