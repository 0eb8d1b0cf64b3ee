import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from graphclust import Graph, MemoryLimitError, as_source, configure
from graphclust.model import Distances, as_graph


def edges_of(graph):
    return list(zip(graph.tails, graph.indices, graph.weights, strict=True))


def random_edges(n_nodes=12, n_edges=150):
    rng = np.random.default_rng(0)
    return (*rng.integers(n_nodes, size=(2, n_edges)), rng.integers(5, size=n_edges).astype(float))


def test_an_undirected_edge_is_stored_both_ways_and_a_loop_once():
    graph = Graph.from_edges(
        4, [2, 1, 0], [0, 1, 2], [0, 5, 7], kind="distance", edge_attributes={"id": list("abc")}
    )
    assert edges_of(graph) == [(0, 2, 0), (0, 2, 7), (1, 1, 5), (2, 0, 0), (2, 0, 7)]
    assert graph.edge_attributes["id"].tolist() == list("acbac")
    assert (graph.n_edges, graph.degrees.tolist()) == (3, [2, 1, 2, 0])


@pytest.mark.parametrize(("kind", "order"), [("distance", [3, 1, 2]), ("similarity", [2, 1, 3])])
def test_neighbors_come_nearest_first_so_that_a_smaller_k_is_a_slice(kind, order):
    graph = Graph.from_edges(4, [0, 0, 0], [1, 2, 3], [2, 3, 1], kind=kind, directed=True)
    assert graph.indices.tolist() == order
    assert graph.nearest(2).indices.tolist() == order[:2]
    assert graph.nearest(2).params["n_neighbors"] == 2
    with pytest.raises(ValueError, match="directed"):
        graph.to_undirected().nearest(1)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("kind", "best"), [("distance", min), ("similarity", max)])
def test_to_undirected_adds_parallel_similarities_and_keeps_the_closer_way(directed, kind, best):
    tails, heads, weights = random_edges()
    parallel = {}
    for tail, head, weight in zip(tails, heads, weights, strict=True):
        parallel.setdefault((tail, head) if directed else tuple(sorted((tail, head))), []).append(
            weight
        )
    expected = {}
    for (tail, head), values in parallel.items():
        weight = min(values) if kind == "distance" else sum(values)
        for pair in ((tail, head), (head, tail)) if tail != head else ():
            expected[pair] = best(weight, expected.get(pair, weight))
    graph = Graph.from_edges(
        12, tails, heads, weights, kind=kind, directed=directed, edge_attributes={"w": weights}
    ).to_undirected()
    assert edges_of(graph) == sorted((*pair, weight) for pair, weight in expected.items())
    if kind == "distance":
        assert_array_equal(graph.edge_attributes["w"], graph.weights)


def test_to_undirected_drops_the_loops_of_an_otherwise_simple_graph():
    graph = Graph.from_edges(3, [0, 1, 1], [1, 1, 2], [4, 5, 6], kind="similarity")
    assert edges_of(graph.to_undirected()) == [(0, 1, 4), (1, 0, 4), (1, 2, 6), (2, 1, 6)]


def test_a_graph_without_edges_passes_every_transform():
    graph = Graph.from_edges(3, [], [], kind="distance", directed=True)
    assert graph.nearest(1).to_undirected().to_similarity().to_distance().n_edges == 0


def test_kinds_convert_by_their_stated_rules():
    graph = Graph.from_edges(4, [0, 0, 0], [1, 2, 3], [0, 0.2, 0.6], kind="distance", directed=True)
    assert_allclose(graph.to_similarity().weights, [1, 1 / 1.5, 1 / 2.5])
    assert_allclose(
        graph.replace(weight_type=Distances("cosine", bounded=True)).to_similarity().weights,
        [1, 0.8, 0.4],
    )
    assert graph.with_weights([5, 3, 0], kind="similarity").to_distance().weights.tolist() == [
        0,
        2,
        5,
    ]


@pytest.mark.parametrize("edges_per_task", [1000, 100, 1])
def test_contracting_sums_parallel_edges_as_a_matrix_product_does(edges_per_task, monkeypatch):
    monkeypatch.setattr("graphclust.model.adjacency.EDGES_PER_TASK", edges_per_task)
    graph = Graph.from_edges(12, *random_edges(), kind="similarity")
    groups = np.arange(12) % 4 - 1
    member = (groups == np.arange(3)[:, None]).astype(float)
    expected = member @ graph.to_scipy().toarray() @ member.T
    assert_allclose(graph.adjacency.contracted(groups, 3).to_scipy().toarray(), expected)


def test_a_complete_graph_is_computed_only_when_asked_for_and_within_the_limit():
    X = np.random.default_rng(0).normal(size=(70, 3))
    graph = Graph(None, kind="distance", source=as_source(X))
    with configure(memory_limit=1000):
        assert (graph.is_implicit, graph.n_edges) == (True, 70 * 69 // 2)
        with pytest.raises(MemoryLimitError, match="knn_graph"):
            graph.to_scipy()
    assert_allclose(graph.to_scipy().toarray(), cdist(X, X))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"heads": [3]}, "from 0 to 2"),
        ({"tails": [-1]}, "from 0 to 2"),
        ({"tails": [0.5]}, "integers"),
        ({"heads": [1, 2]}, "one length"),
        ({"weights": [np.nan]}, "Edge 0 has weight nan"),
        ({"weights": ["far"]}, "numbers"),
        ({"weights": [1, 2]}, "Expected 1 edge weights"),
        ({"kind": "affinity"}, "kind must be"),
        ({"names": ["a"]}, "one value per node"),
        ({"node_attributes": {"size": [1]}}, "'size' needs one value per node"),
        ({"edge_attributes": {"size": [1, 2]}}, "'size' needs one value per edge"),
    ],
)
def test_bad_edges_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        Graph.from_edges(3, **{"tails": [0], "heads": [1], "kind": "distance", **changes})


def test_what_is_missing_is_named():
    with pytest.raises(TypeError, match="knn_graph"):
        as_graph(np.eye(2))
    with pytest.raises(ValueError, match="Pass X"):
        Graph.from_edges(1, [], [], kind="distance").require_source()
