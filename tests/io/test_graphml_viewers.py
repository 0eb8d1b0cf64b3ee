"""Trips through Gephi and Cytoscape, imitated from what their importers and exporters do."""

from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

import graphclust as gcl

TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.graphml"


def through_gephi(path):
    """Gephi reads weights as float32, deletes edges of weight 0, and drops graph attributes."""
    network = nx.read_graphml(path)
    network.graph.clear()
    network.remove_edges_from(
        [(a, b) for a, b, weight in network.edges(data="weight") if np.float32(weight) == 0]
    )
    nx.write_graphml(network, path)


def through_cytoscape(path):
    """Cytoscape declares the graph's keys but writes no values, and a key's id is its name."""
    network = nx.read_graphml(path)
    ids = {node: str(1060 - 3 * place) for place, node in enumerate(network)}
    elements = [
        ("node", {"id": ids[node]}, {"SUID": int(ids[node]), "name": node, **data})
        for node, data in network.nodes(data=True)
    ] + [
        ("edge", {"source": ids[a], "target": ids[b]}, {"SUID": 7, "name": f"{a} (-) {b}", **data})
        for a, b, data in network.edges(data=True)
    ]
    root, graph = (
        ElementTree.Element("graphml"),
        ElementTree.Element("graph", edgedefault="directed"),
    )
    keys = {}
    for tag, attributes, data in elements:
        element = ElementTree.SubElement(graph, tag, attributes)
        for name, value in {**data, "shared name": data["name"], "selected": False}.items():
            keys[tag, name] = TYPES[type(value)]
            ElementTree.SubElement(element, "data", key=name).text = str(value)
    keys |= {("graph", name): "string" for name in ("name", "weight", "size", "graphclust_version")}
    for (tag, name), kind in keys.items():
        ElementTree.SubElement(
            root, "key", {"for": tag, "attr.name": name, "attr.type": kind}, id=name
        )
    root.append(graph)
    path.write_bytes(ElementTree.tostring(root))


def chain(**fields):
    fields = {"kind": "distance", "names": list("abcd"), **fields}
    return gcl.Graph.from_edges(4, [0, 1, 2], [1, 2, 3], [0.0, 0.5, 1.0], **fields)


@pytest.mark.parametrize("bounded", [False, True])
def test_gephi_keeps_every_edge_and_pulls_near_rows_hardest(bounded, path):
    gcl.write_graphml(chain(weight_type=gcl.model.facts.Distances("any", bounded)), path)
    through_gephi(path)
    graph = gcl.read_graphml(path)
    near, middle, far = graph.weights[graph.once]
    assert (graph.kind, near > middle > far > 0) == ("similarity", True)
    graph = gcl.read_graphml(path, weight="distance")
    assert (graph.kind, graph.weights[graph.once].tolist()) == ("distance", [0, 0.5, 1])


def test_a_similarity_of_zero_is_an_edge_in_gephi_too(path):
    gcl.write_graphml(chain(kind="similarity"), path)
    assert gcl.read_graphml(path).weights.min() == 0
    through_gephi(path)
    graph = gcl.read_graphml(path)
    assert graph.weights[graph.once].tolist() == pytest.approx([0, 0.5, 1])


def test_networkx_is_not_told_that_the_strengths_are_distances(path):
    gcl.write_graphml(chain(), path)
    assert gcl.Graph.from_networkx(nx.read_graphml(path)).kind == "similarity"


def test_names_survive_a_viewer_that_removes_a_node(path):
    gcl.write_graphml(chain(), path)
    through_gephi(path)
    nx.write_graphml(nx.read_graphml(path).subgraph(["n1", "n3"]), path)
    assert sorted(gcl.read_graphml(path).names) == ["b", "d"]


@pytest.mark.parametrize("directed", [False, True])
def test_a_file_from_cytoscape_has_its_names_direction_and_types(directed, path):
    graph = chain(directed=directed, node_attributes={"size": [1, 2, 3, 4]})
    gcl.write_graphml(gcl.Clustering(graph, [0, 0, 1, 1]), path)
    through_cytoscape(path)
    seen = gcl.read_graphml(path)
    assert (seen.names.tolist(), seen.directed, seen.n_edges) == (list("abcd"), directed, 3)
    assert {name: column.tolist() for name, column in seen.node_attributes.items()} == {
        "cluster": [0, 0, 1, 1],
        "size": [1, 2, 3, 4],
        "label": list("abcd"),
    }
    assert gcl.read_graphml(path, directed=not directed).directed != directed


def test_edges_both_ways_show_that_a_network_of_cytoscape_is_directed(path):
    nx.write_graphml(nx.DiGraph(["ab", "ba", "bc"]), path)
    through_cytoscape(path)
    graph = gcl.read_graphml(path)
    assert (graph.directed, graph.names.tolist()) == (True, ["a", "b", "c"])


def test_a_hyperedge_is_shown_as_its_items(path):
    hypergraph = gcl.Hypergraph.from_hyperedges([["tea", "milk"], list("abcdefgh")])
    gcl.write_graphml(hypergraph, path)
    nodes = nx.read_graphml(path).nodes
    for shown in ("label", "name"):
        assert [nodes[id_][shown] for id_ in ("n0", "n10", "n11")] == [
            "tea",
            "{tea, milk}",
            "{a, b, c, d, e, f, …}",
        ]
    assert gcl.read_graphml(path).names.tolist() == hypergraph.names.tolist()
