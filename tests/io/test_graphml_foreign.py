"""GraphML from other tools."""

import re

import igraph
import networkx as nx
import numpy as np
import pytest

from graphclust import Hypergraph, MemoryLimitError, configure
from graphclust.io.graphml import read_graphml, records, runs, write_graphml


@pytest.fixture
def read(tmp_path):
    def read_text(body, keys="", direction="undirected", **options):
        graph = f'<graph edgedefault="{direction}">{body}</graph>'
        (tmp_path / "g.graphml").write_text(f"<graphml>{keys}{graph}</graphml>", encoding="utf-8")
        return read_graphml(tmp_path / "g.graphml", **options)

    return read_text


def key(name, owner, type_, default=None):
    inner = "" if default is None else f"<default>{default}</default>"
    return f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{type_}">{inner}</key>'


def edge_list(graph):
    ends = graph.names[graph.tails], graph.names[graph.indices]
    return sorted(zip(*ends, graph.weights, strict=True))


@pytest.mark.parametrize(
    ("name", "n_nodes", "n_edges"),
    [
        ("gephi-quakers.graphml", 96, 162),
        ("yed-graph3.graphml", 16, 22),
        ("cytoscape-exptest.graphml", 41, 118),
        ("atted.graphml", 41, 118),
        ("igraph_sample.graphml.gz", 10_000, 9_999),
        ("networkx-football.graphml", 115, 613),
        ("primer-hyper.graphml", 7 + 4, 3 + 4 + 2 + 2),
    ],
)
def test_real_files_load_and_can_be_saved(name, n_nodes, n_edges, data_dir, tmp_path):
    graph = read_graphml(data_dir / "graphs" / name)
    assert (graph.n_nodes, graph.n_edges, graph.kind) == (n_nodes, n_edges, "similarity")
    write_graphml(graph, tmp_path / name)
    assert edge_list(read_graphml(tmp_path / name)) == edge_list(graph)


@pytest.mark.parametrize("cls", [nx.Graph, nx.DiGraph, nx.MultiGraph])
def test_a_large_file_from_networkx_equals_its_graph(cls, tmp_path):
    rng = np.random.default_rng(0)
    theirs = cls(title="random")
    theirs.add_nodes_from((f"é{n}" if n == 5 else f"v{n}", {"size": n}) for n in range(3000))
    ends = rng.choice(list(theirs), size=(4000, 2)).tolist()
    theirs.add_weighted_edges_from((*pair, rng.random()) for pair in ends)
    nx.write_graphml(theirs, tmp_path / "g.graphml")
    ours = read_graphml(tmp_path / "g.graphml")
    assert ours.names.tolist() == list(theirs)
    assert ours.node_attributes["size"].tolist() == list(range(3000))
    assert edge_list(ours) == sorted(theirs.to_directed().edges(data="weight"))
    assert ours.params == {"title": "random"}


def test_igraph_names_win_over_its_counting_ids(tmp_path):
    theirs = igraph.Graph.Formula("ann -- bob -- cy")
    theirs.write_graphml(str(tmp_path / "g.graphml"))
    assert read_graphml(tmp_path / "g.graphml").names.tolist() == ["ann", "bob", "cy"]


def test_types_defaults_and_undeclared_keys(read):
    keys = key("on", "node", "boolean", "false") + key("n", "all", "int")
    keys += key("Weight", "edge", "string") + '<key id="m" attr.name="n" attr.type="string"/>'
    graph = read(
        '<edge source="b" target="c"><data key="Weight"> 2.5 </data></edge>'
        '<node id="a"><data key="on">True</data><data key="n">3.0</data></node>'
        '<node id="b"><desc>x</desc><data key="m"><![CDATA[<i>]]></data><data key="u">1</data>'
        '</node><edge source="a" target="a"/>',
        keys,
        kind="distance",
    )
    assert {name: column.tolist() for name, column in graph.node_attributes.items()} == {
        "on": [True, False, False],
        "n": [3, "<i>", None],
        "u": [None, "1", None],
    }
    assert edge_list(graph) == [("a", "a", 1), ("b", "c", 2.5), ("c", "b", 2.5)]
    assert graph.kind == "distance"


def test_weight_names_the_attribute(read):
    body = '<edge source="a" target="b"><data key="cor">0.5</data></edge>'
    assert read(body, weight="cor").weights.tolist() == [0.5, 0.5]
    with pytest.raises(ValueError, match=r"weight='corr' is not among .*\['cor'\]"):
        read(body, weight="corr")


def test_an_undirected_edge_among_directed_ones_goes_both_ways(read):
    body = '<edge source="a" target="b"/><edge source="b" target="c" directed="false"/>'
    graph = read(body, direction="directed")
    assert graph.directed
    assert edge_list(graph) == [("a", "b", 1), ("b", "c", 1), ("c", "b", 1)]


def test_nested_graphs_are_flattened_and_drawn_labels_kept(read):
    drawing = '<data key="d"><y:Shape><y:NodeLabel>Top<y:Model/> </y:NodeLabel></y:Shape></data>'
    graph = read(
        f'<node id="g">{drawing}<graph><data key="t">inner</data><node id="g:a"/></graph>'
        '<data key="late">1</data></node><edge source="g:a" target="g"/>'
    )
    assert graph.names.tolist() == ["g", "g:a"]
    assert graph.node_attributes["label"].tolist() == ["Top", None]
    assert list(graph.node_attributes) == ["label", "late"]
    assert (graph.n_edges, graph.params) == (1, {})


def test_hyperedges_give_a_hypergraph_in_which_an_edge_is_a_pair(read):
    pins = "".join(f'<endpoint node="{node}"/>' for node in "abca")
    graph = read(
        f'<hyperedge id="h"><data key="weight">3</data><data key="topic">x</data>{pins}</hyperedge>'
        '<edge source="c" target="d"/>',
        key("weight", "all", "double"),
    )
    assert isinstance(graph, Hypergraph)
    assert [graph.item_names[items].tolist() for items in graph.hyperedges] == [
        ["a", "b", "c"],
        ["c", "d"],
    ]
    assert graph.hyperedge_weights.tolist() == [3, 1]
    assert graph.node_attributes["topic"].tolist() == [None] * 4 + ["x", None]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1", "cp1252"])
def test_the_declared_encoding_and_a_namespace_prefix_are_followed(encoding, tmp_path):
    (tmp_path / "g.graphml").write_text(
        f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>'
        '<g:graphml xmlns:g="x"><g:graph><g:node id="Zoë"/></g:graph></g:graphml>',
        encoding=encoding,
    )
    assert read_graphml(tmp_path / "g.graphml").names.tolist() == ["Zoë"]


@pytest.mark.parametrize(
    ("opening", "closing"), [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?x ", "?>"), ("<x>", "</x>")]
)
def test_the_shortcut_is_taken_but_never_for_edges_that_are_only_text(
    opening, closing, read, monkeypatch
):
    taken, add_run = [], records.Records.add_run
    monkeypatch.setattr(runs, "BLOCK_BYTES", 200)
    monkeypatch.setattr(records.Records, "add_run", lambda *a: taken.append(a) or add_run(*a))
    edges = '<edge source="a" target="b"/>\n' * 100
    assert read(edges + opening + edges + closing + edges).n_edges == 200
    assert len(taken) > 10
    with pytest.raises(ValueError, match="Line 101 "):
        read(edges + "<edge/>")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE graphml [<!ENTITY a "aa">]><graphml>&a;</graphml>', "DOCTYPE"),
        ("", "not well-formed"),
        ("<graphml><graph>", "cut short"),
        ("<gexf/>", "opens <gexf>"),
        ("<graphml/>", "no <graph>"),
        ("<graphml><graph/><graph/></graphml>", "second graph"),
        ('<graphml><node id="a"/><graph/></graphml>', "belongs inside <graph>"),
        ('<graphml><graph><edge source="a"/></graph></graphml>', "lacks its attribute 'target'"),
        ('<graphml><graph><node id="a"/><node id="a"/></graph></graphml>', "Two nodes have"),
        ('<?xml version="1.0" encoding="martian"?><graphml/>', "unknown encoding"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(text, message, tmp_path):
    (tmp_path / "bad.graphml").write_text(text)
    with pytest.raises(ValueError, match=rf"bad\.graphml.*{re.escape(message)}"):
        read_graphml(tmp_path / "bad.graphml")


@pytest.mark.parametrize(("value", "message"), [("heavy", "'weight' is declared"), ("NaN", "NaN")])
def test_a_bad_weight_is_refused(value, message, read):
    body = f'<edge source="a" target="b"><data key="weight">{value}</data></edge>'
    with pytest.raises(ValueError, match=message):
        read(body, key("weight", "edge", "double"))


def test_a_key_of_its_own_for_every_node_meets_the_memory_limit(read):
    body = "".join(f'<node id="{n}"><data key="k{n}">1</data></node>' for n in range(2000))
    with configure(memory_limit=1e6), pytest.raises(MemoryLimitError, match="attributes of"):
        read(body)
