import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import graphclust as gcl
from graphclust.builders.combine import combine_graphs

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(size=(40, 3)), index=[f"r{row}" for row in range(40)])
BUILDERS = {
    "knn": lambda X: gcl.knn_graph(X, 5),
    "radius": lambda X: gcl.radius_graph(X, 1.2),
    "snn": lambda X: gcl.snn_graph(gcl.knn_graph(X, 8)),
    "complete": gcl.proximity_graph,
}


def dense(graph):
    return graph.to_scipy().toarray()


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_subgraph_is_a_block_of_the_matrix(builder):
    graph = BUILDERS[builder](FRAME).replace(node_attributes={"row": np.arange(40)})
    nodes = np.random.default_rng(1).permutation(40)[:25]
    for chosen in (nodes, FRAME.index[nodes]):
        part = graph.subgraph(chosen)
        assert_allclose(dense(part), dense(graph)[np.ix_(nodes, nodes)])
        assert part.names.tolist() == FRAME.index[nodes].tolist()
        assert_array_equal(part.node_attributes["row"], nodes)
        assert_array_equal(part.source.data, FRAME.to_numpy()[nodes])
    assert (part.has_whole_lists, part.radius) == (False, graph.radius)
    assert graph.subgraph(np.arange(40) < 3).names.tolist() == ["r0", "r1", "r2"]


def test_a_subgraph_keeps_edge_attributes_and_the_rows_of_cells():
    club = gcl.Graph.from_networkx(nx.karate_club_graph(), kind="similarity")
    marked = club.replace(edge_attributes={"twice": 2 * club.weights}).subgraph([33, 0, 8, 2])
    assert_array_equal(marked.edge_attributes["twice"], 2 * marked.weights)
    cells = club.contract(np.arange(34) // 10).subgraph([3, 1])
    assert [rows.tolist() for rows in cells.members] == [[30, 31, 32, 33], list(range(10, 20))]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([0, 0], "distinct"),
        ([40], "from 0 to 39"),
        (["x"], "no node named 'x'"),
        ([True], "per node"),
    ],
)
def test_bad_nodes_are_refused(nodes, message):
    with pytest.raises(ValueError, match=message):
        BUILDERS["knn"](FRAME).subgraph(nodes)


def test_contracting_adds_similarities_and_keeps_the_shortest_distance():
    labels = np.arange(40) % 5 - 1
    snn, members = BUILDERS["snn"](FRAME), labels[:, None] == np.arange(4)
    expected = members.T @ dense(snn) @ members * (1 - np.eye(4))
    assert_allclose(dense(snn.contract(labels)), expected)
    closest = [[cdist(FRAME[a], FRAME[b]).min() for a in members.T] for b in members.T]
    assert_allclose(dense(gcl.proximity_graph(FRAME).contract(labels)), closest)


@pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")
def test_a_cut_of_a_contracted_graph_labels_the_rows_under_their_names():
    attributes = {"same": ["a", "a", "b", "b", "c"], "mixed": [1, 2, 3, 3, 4]}
    graph = gcl.Graph.from_edges(
        5, [0, 1, 2], [1, 2, 3], kind="similarity", names=list("vwxyz"), node_attributes=attributes
    )
    small = graph.contract(["p", "p", "q", "q", None])
    assert small.names.tolist() == ["p", "q"]
    assert small.node_attributes["same"].tolist() == ["a", "b"]
    assert small.node_attributes["mixed"].tolist() == [None, 3]
    frame = gcl.connected_components(small).to_frame()
    assert frame.cluster.to_dict() == {"v": 0, "w": 0, "x": 0, "y": 0, "z": -1}
    assert graph.contract(gcl.connected_components(graph)).members.sizes.tolist() == [4, 1]


def test_combined_weights_are_the_weighted_sum_with_rows_matched_by_name():
    first, other = BUILDERS["snn"](FRAME), FRAME + RNG.normal(size=(40, 3)) / 2
    second, shuffled = BUILDERS["snn"](other), BUILDERS["snn"](other[::-1])
    total = dense(first) + 3 * dense(second)
    union = combine_graphs([first, shuffled], weights=[1, 3])
    assert_allclose(dense(union), total)
    assert union.source is first.source
    both = combine_graphs([first, shuffled.to_networkx()], how="intersection", weights=[1, 3])
    assert_allclose(dense(both), total * (dense(first) * dense(second) > 0))
    assert combine_graphs([first, second], weights=[1, 0]).n_edges == first.n_edges


def test_rows_that_are_equal_in_one_view_can_part_in_another():
    truth = np.arange(60) % 2
    alike = gcl.knn_graph(np.zeros((60, 1)), 3)
    apart = gcl.knn_graph(RNG.normal(size=(60, 2)) + 50 * truth[:, None], 20)
    result = gcl.leiden(combine_graphs([alike, apart], weights=[0.01, 1]))
    assert_array_equal(result.labels, truth)


def test_graphs_that_cannot_be_combined_are_refused():
    graph = BUILDERS["knn"](FRAME)
    with pytest.raises(ValueError, match="same nodes"):
        combine_graphs([graph, graph.subgraph([0, 1])])
    with pytest.raises(ValueError, match="one number per graph"):
        combine_graphs([graph, graph], weights=[1])
    with pytest.raises(ValueError, match="must be a list"):
        combine_graphs(graph)
    with pytest.raises(ValueError, match="no node named 'xr0'"):
        combine_graphs([graph, BUILDERS["knn"](FRAME.set_axis(["xr0", *FRAME.index[1:]])[::-1])])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("copies", [1, 3])
def test_each_batch_gives_its_share_of_the_nearest_rows(form, copies):
    X = np.repeat(np.random.default_rng(2).normal(size=(90 // copies, 4)), copies, axis=0)
    batch = np.random.default_rng(3).permutation(np.repeat(["a", "b", "c"], [50, 38, 2]))
    graph = gcl.knn_graph(form(X), 10, metric="euclidean", batches=batch)
    distances = cdist(X, X) + np.diag(np.full(90, np.inf))
    assert_allclose(graph.weights, distances[graph.tails, graph.indices], atol=1e-7)
    for row in range(90):
        for name, share in zip("abc", [4, 3, 3], strict=True):
            expected = np.sort(distances[row, batch == name])[:share]
            found = graph.weights[(graph.tails == row) & (batch[graph.indices] == name)]
            assert_allclose(found, expected[np.isfinite(expected)], atol=1e-7)


def test_bad_batches_are_refused():
    with pytest.raises(ValueError, match="one label per row"):
        gcl.knn_graph(FRAME, batches=[0, 1])
    with pytest.raises(ValueError, match="no label for row 39"):
        gcl.knn_graph(FRAME, batches=["a"] * 39 + [None])


def test_neighbors_among_other_rows():
    graph = gcl.knn_graph(FRAME[:10], 4, among=FRAME[10:])
    assert_array_equal(
        graph.indices.reshape(10, 4), 10 + cdist(FRAME[:10], FRAME[10:]).argsort()[:, :4]
    )
    assert graph.names.tolist() == FRAME.index.tolist()
    assert_array_equal(graph.source.data, FRAME)
    texts = gcl.knn_graph(["green tea", "fast road"], 1, among=["road cars", "tea leaf", "sky"])
    assert texts.source.texts[texts.indices].tolist() == ["tea leaf", "road cars"]


def test_a_series_in_another_order_is_matched_to_the_nodes_by_name():
    graph = gcl.Graph.from_edges(4, [0, 1, 2], [1, 2, 3], kind="similarity", names=list("abcd"))
    groups = pd.Series([1, 0, 1, 0], index=list("dacb"))
    assert graph.subgraph(groups == 0).names.tolist() == ["a", "b"]
    assert graph.subgraph(pd.Series(list("dcba"))).names.tolist() == list("dcba")
    assert [rows.tolist() for rows in graph.contract(groups).members] == [[0, 1], [2, 3]]
    result = gcl.Clustering(
        graph.replace(node_attributes={"of": groups}), groups, row_attributes={"of": groups}
    )
    for column in (result.labels, result.row_attributes["of"], result.graph.node_attributes["of"]):
        assert column.tolist() == [0, 0, 1, 1]


def test_the_rows_of_a_square_frame_are_matched_to_its_columns():
    frame = pd.DataFrame([[0, 1, 5], [1, 0, 2], [5, 2, 0]], index=[*"abc"], columns=[*"abc"])
    graph = gcl.Graph.from_scipy(frame.iloc[[2, 0, 1]], kind="distance")
    assert graph.to_scipy().toarray().tolist() == frame.to_numpy().tolist()


def test_negative_distances_keep_their_order_as_similarities():
    graph = gcl.Graph.from_edges(4, [0, 1, 2], [1, 2, 3], [-3, -1, 3], kind="distance")
    assert graph.to_similarity().weights[graph.once] == pytest.approx([1, 2 / 3, 0.4])


def test_a_weight_with_a_capital_is_the_weight():
    assert gcl.as_graph(nx.Graph([(0, 1, {"Weight": 9})])).weights.tolist() == [9, 9]


@pytest.mark.parametrize("model", [gcl.PDDP(2), gcl.KMeans(2, metric="euclidean")], ids=repr)
def test_texts_without_a_word_are_noise_under_any_measure(model):
    texts = ["red wine", "red wine glass", "fast car", "fast car race", "", "of the"]
    assert (model.fit_predict(texts) == -1).tolist() == [False] * 4 + [True] * 2
    assert model.predict(["the", "wine", "car"]).tolist() == [-1, *model.labels_[[0, 2]]]
