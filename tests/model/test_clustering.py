import warnings

import numpy as np
import pandas as pd
import pytest

import graphclust as gcl
from graphclust import Clustering, DegenerateClusteringWarning, Graph, Members, as_source
from graphclust.model import warns_if_degenerate


def nodes(n_nodes, **fields):
    return Graph.from_edges(n_nodes, [], [], kind="similarity", **fields)


def test_clusters_are_numbered_by_falling_size_then_lowest_row():
    result = Clustering(nodes(8), [9, 4, 4, 9, 2, 2, 2, -1], models=[{"id": i} for i in range(10)])
    assert result.labels.tolist() == [1, 2, 2, 1, 0, 0, 0, -1]
    assert result.original_ids.tolist() == [c.id for c in result.clusters] == [2, 9, 4]
    assert [c.members.tolist() for c in result.clusters] == [[4, 5, 6], [0, 3], [1, 2]]
    assert (result.sizes.tolist(), result.coverage) == ([3, 2, 2], 7 / 8)


def test_small_clusters_become_noise_and_verbatim_keeps_the_ids():
    assert Clustering(nodes(3), [0, 2, 2], min_cluster_size=2).labels.tolist() == [-1, 0, 0]
    assert Clustering(nodes(3), [0, 2, 2], verbatim=True).labels.tolist() == [0, 2, 2]


def test_equal_rows_get_equal_labels():
    graph = nodes(4, source=as_source([[1], [2], [1], [3]]))
    assert Clustering(graph, [0, 1, 1, 1]).labels.tolist() == [0, 1, 0, 1]


def test_labels_are_lifted_through_cells_and_centers():
    graph = nodes(4, node_rows=Members.from_sets([[4], [0, 1], [3], []], 6))
    result = Clustering(graph, [0, 1, 1, 0])
    assert result.labels.tolist() == [0, 0, -1, 0, 1, -1]
    assert result.node_labels.tolist() == [1, 0, 0, 1]
    assert result.clusters[1].nodes.tolist() == [0, 3]


def test_a_shared_row_is_a_member_of_both_and_labeled_with_the_larger():
    graph = nodes(2, node_rows=Members.from_sets([[0, 1], [1, 2, 3]], 4))
    result = Clustering(graph, [0, 1])
    assert result.labels.tolist() == [1, 0, 0, 0]
    assert [c.members.tolist() for c in result.clusters] == [[1, 2, 3], [0, 1]]


def test_a_method_may_label_the_rows_itself():
    graph = nodes(2, node_rows=Members.from_sets([[0], [1]], 3))
    result = Clustering(graph, [0, 1], labels=[1, 1, 0])
    assert (result.labels.tolist(), result.node_labels.tolist()) == ([0, 0, 1], [1, 0])


def test_replace_derives_what_follows_from_new_labels():
    result = Clustering(nodes(3), [0, 0, 1], models=[{"a": 1}, {"a": 2}], params={"k": 2})
    changed = result.replace(node_labels=[0, 1, 1]).with_params(more=1)
    assert (changed.labels.tolist(), changed.clusters[0].a) == ([1, 0, 0], 2)
    assert (changed.params, result.params) == ({"k": 2, "more": 1}, {"k": 2})
    with pytest.raises(AttributeError, match=r"holds \['a'\]"):
        _ = result.clusters[0].center


def test_the_frames_carry_the_names_of_the_rows():
    graph = nodes(3, source=as_source(pd.DataFrame({"x": [1, 2, 3]}, index=list("abc"))))
    result = Clustering(graph, [1, 0, 0], row_attributes={"core": [True, False, True]})
    assert result.to_frame().loc["a"].tolist() == [1, True]
    assert result.summary().loc[0].tolist() == [2, 2 / 3, "b, c"]
    assert len(Clustering(graph, [-1] * 3).summary()) == 0


@pytest.mark.parametrize("labels", [[0, 1], [0, 1, -2], [0.0, 1, 2], [[0, 1, 2]]])
def test_bad_labels_are_refused(labels):
    with pytest.raises(ValueError, match="3 integers"):
        Clustering(nodes(3), labels)


def test_merged_members_are_the_unions_of_python_sets():
    rng = np.random.default_rng(0)
    sets = [np.flatnonzero(rng.random(30) < 0.2) for _ in range(12)]
    labels = rng.integers(-1, 4, size=12)
    merged = Members.from_sets(sets, 30).merged(labels, 5)
    expected = [
        sorted({row for at in np.flatnonzero(labels == label) for row in sets[at]})
        for label in range(5)
    ]
    assert [rows.tolist() for rows in merged] == expected
    assert [np.flatnonzero(row).tolist() for row in merged.to_scipy().toarray()] == expected
    assert merged.overlaps


@warns_if_degenerate(finer="Cut finer", fuller="Keep more")
def cut(labels, **params):
    return Clustering(nodes(len(labels)), labels, params=params)


@pytest.mark.parametrize(
    ("labels", "params", "message"),
    [
        ([0] * 99 + [1], {}, "One cluster holds 99% of the rows. Cut finer"),
        ([0, 1, -1, -1, -1], {}, "60% of the rows are noise. Keep more"),
        ([0, 0, 1, 1], {"n_clusters": 3}, "Found 2 clusters, not n_clusters=3. Cut finer"),
    ],
)
def test_a_degenerate_result_warns_at_the_line_of_the_caller(labels, params, message):
    with pytest.warns(DegenerateClusteringWarning, match=message) as caught:
        cut(labels, **params)
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error::graphclust.DegenerateClusteringWarning")
@pytest.mark.parametrize("seed", range(3))
def test_a_shattered_result_warns_and_many_small_real_groups_do_not(seed):
    rng = np.random.default_rng(seed)
    with pytest.warns(DegenerateClusteringWarning, match="shattered into"):
        gcl.connected_components(gcl.radius_graph(rng.normal(size=(2000, 2)), 0.06))
    groups = np.repeat(rng.normal(size=(200, 5)) * 100, 5, axis=0) + rng.normal(size=(1000, 5))
    assert gcl.connected_components(gcl.knn_graph(groups, 4)).n_clusters == 200


@pytest.mark.filterwarnings("error::graphclust.DegenerateClusteringWarning")
@pytest.mark.parametrize("seed", range(3))
def test_many_real_groups_are_not_shattered_because_some_of_them_touch(seed):
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(60, 8)) * 10
    centers[:15] = centers[15:30] + 1.4
    truth = np.repeat(range(60), 20)
    graph = gcl.knn_graph(centers[truth] + rng.normal(size=(1200, 8)), 25)
    inside = graph.select_edges(truth[graph.tails] == truth[graph.indices])
    assert gcl.connected_components(inside).n_clusters == 60


def test_examples_are_typical_rows_even_where_the_rows_are_sorted():
    values = np.r_[np.linspace(0, 1, 301), np.linspace(9, 10, 101)]
    graph = gcl.radius_graph(pd.DataFrame(values, index=values.round(3).astype(str)), 0.1)
    shown = gcl.connected_components(graph).summary().examples
    for examples, middle in zip(shown, [0.5, 9.5], strict=True):
        assert np.abs(np.array(examples.split(", "), dtype=float) - middle).max() < 0.15
    star = Graph.from_edges(5, [4] * 4, range(4), kind="similarity", names=list("abcde"))
    assert Clustering(star, [0] * 5).summary().examples[0].startswith("e")


def test_only_the_outermost_call_warns_and_a_sound_result_does_not():
    with warnings.catch_warnings(record=True, action="always") as caught:
        cut([0, 0, 1, 1])
        cut([0] * 10_000 + [1] * 30)
        cut([0, 0], n_clusters=1)
        warns_if_degenerate(finer="Outer advice")(cut)([0, 0])
    assert ["Outer advice" in str(warning.message) for warning in caught] == [True]
