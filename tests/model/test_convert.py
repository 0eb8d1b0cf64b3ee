import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from graphclust import Graph, Members

LIBRARIES = ["networkx", "igraph"]


def contents(graph):
    def listed(column):
        return None if column is None else [(type(value), value) for value in column.tolist()]

    edge_columns = (graph.tails, graph.indices, graph.weights, *graph.edge_attributes.values())
    return (
        (graph.kind, graph.directed, dict(graph.params), listed(graph.names)),
        {name: listed(column) for name, column in graph.node_attributes.items()},
        sorted(zip(*(column.tolist() for column in edge_columns), strict=True)),
        [rows.tolist() for rows in graph.members],
    )


def there_and_back(graph, library):
    return getattr(Graph, f"from_{library}")(getattr(graph, f"to_{library}")())


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "names", [None, ["a", 1, "1", (2, 3)], ["a", "a", None, "b"], [3, 2, 1, 0]]
)
def test_loops_parallel_edges_names_and_attributes_come_back(library, directed, names):
    graph = Graph.from_edges(
        4,
        [0, 0, 1, 2],
        [1, 1, 1, 0],
        [0.0, 0.1, 2, 3],
        kind="distance",
        directed=directed,
        names=names,
        node_attributes={"big": [2**53 + 1, 0, 1, 2], "gaps": [True, None, "x", 0.5]},
        edge_attributes={"id": [1, 2, 3, 4]},
        node_rows=Members.from_sets([[0, 1], [1], [], [4]], 5),
        params={"builder": "by hand"},
    )
    assert contents(there_and_back(graph, library)) == contents(graph)


@pytest.mark.parametrize("library", LIBRARIES)
def test_an_empty_graph_comes_back(library):
    graph = Graph.from_edges(0, [], [], kind="similarity")
    assert contents(there_and_back(graph, library)) == contents(graph)


def test_their_graphs_import_once_the_kind_is_given():
    karate = nx.karate_club_graph()
    graph = Graph.from_networkx(karate, kind="similarity")
    assert (graph.to_scipy() != nx.to_scipy_sparse_array(karate)).nnz == 0
    assert graph.node_attributes["club"][0] == "Mr. Hi"
    assert set(Graph.from_igraph(igraph.Graph.Ring(5), kind="distance").weights) == {1}
    with pytest.raises(ValueError, match="kind="):
        Graph.from_networkx(karate)


def test_an_attribute_is_never_silently_overwritten():
    graph = Graph.from_edges(2, [0], [1], kind="distance", edge_attributes={"weight": [9]})
    with pytest.raises(ValueError, match="Rename"):
        graph.to_igraph()


@pytest.mark.parametrize("directed", [False, True])
def test_scipy_keeps_edges_of_weight_zero(directed):
    graph = Graph.from_edges(3, [0, 1], [1, 2], [0, 4], kind="distance", directed=directed)
    assert contents(Graph.from_scipy(graph.to_scipy(), kind="distance")) == contents(graph)


def test_changing_the_scipy_matrix_leaves_the_graph_alone():
    graph = Graph.from_edges(2, [0], [1], [3], kind="distance")
    graph.to_scipy().data[:] = 0
    assert graph.weights.tolist() == [3, 3]


def test_in_a_dense_matrix_no_edge_is_infinitely_far_or_not_similar():
    values = np.array([[0, 0, np.inf], [0, 0, 2], [np.inf, 2, 0]])
    graph = Graph.from_scipy(pd.DataFrame(values, columns=list("abc")), kind="distance")
    assert (graph.weights.tolist(), graph.names.tolist()) == ([0, 0, 2, 2], list("abc"))
    assert Graph.from_scipy(np.nan_to_num(values, posinf=0), kind="similarity").n_edges == 1


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.ones((2, 3)), "square"),
        (sparse.csr_array([[0, 1], [2, 0]]), "not symmetric"),
        ([[0, np.nan], [np.nan, 0]], "NaN"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, message):
    with pytest.raises(ValueError, match=message):
        Graph.from_scipy(matrix, kind="distance", directed=False)
