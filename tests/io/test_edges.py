import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.io import mmwrite

from graphclust import read_cluto
from graphclust.io.edges import read_edges

EDGES = {("Ann", "Bo"): 2.0, ("Bo", "NA"): 0.5, ("Ann", "Cy"): -1.0}
BODY = "".join(f"{tail},{head},{weight}\n" for (tail, head), weight in EDGES.items())


def edges_of(graph):
    return {tuple(sorted(ends)): w for *ends, w in graph.to_networkx().edges(data="weight")}


@pytest.fixture
def read(tmp_path):
    def read_text(text, name="edges.txt", **options):
        (tmp_path / name).write_text(text)
        return read_edges(tmp_path / name, **options)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        BODY.replace(",", "\t"),
        BODY.replace(",", "  "),
        BODY.replace(",", ";").replace(".", ","),
        "who,whom,liking\n" + BODY,
        "Friends, 2020\n\nSource,Target,Weight\n" + BODY,
        "% sym\n# three edges here\n" + BODY.replace(",", " ").replace("\nBo", "\n# a b\nBo"),
        "weight,to,from\n" + "".join(f"{w},{b},{a}\n" for (a, b), w in EDGES.items()),
        "Source,Target,Type,Id,Weight\n"
        + "".join(f"{a},{b},Undirected,7,{w}\n" for (a, b), w in EDGES.items()),
        BODY.replace("Ann,Bo,2.0", "Ann,Bo,1.5\nBo,Ann,0.5"),
    ],
)
def test_every_way_to_save_edges_gives_the_same_graph(text, read):
    graph = read(text)
    assert edges_of(graph) == EDGES
    assert (graph.names.tolist(), graph.kind) == (["Ann", "Bo", "Cy", "NA"], "similarity")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0 1\n0 10\n2 1\n", [0, 1, 2, 10]),
        ("# FromNodeId\tToNodeId\n1\t2\n2\t3\n3\t5\n", [1, 2, 3, 5]),
        ("1,x\n2,1\n2,x\n", ["1", "2", "x"]),
        ("#a #b\n#b #c\n#c #a\n", ["#a", "#b", "#c"]),
        ("007,7\n7,8\n8,007\n", ["007", "7", "8"]),
    ],
)
def test_a_list_without_weights_keeps_every_edge_and_name(text, names, read):
    graph = read(text)
    assert (graph.names.tolist(), graph.n_edges, {*graph.weights}) == (names, 3, {1})


def test_columns_say_what_the_edges_are_and_options_overrule_them(read):
    assert read("a,b,distance\n" + BODY.replace("-", "")).kind == "distance"
    text = "Source,Target,Type\nb,a,Directed\n"
    assert read(text).to_scipy().toarray().tolist() == [[0, 0], [1, 0]]
    assert not read(text, directed=False).directed
    text = "n,p,q,m\n3,a,b,4\n"
    assert edges_of(read(text, source="p", target="q", weight="m")) == {("a", "b"): 4}
    assert edges_of(read(text, source="p", target="q", weight=False)) == {("a", "b"): 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to,x,y\na,b,1,2\n", "weight=False"),
        ("1 2 1600000000\n2 3 1600000500\n", "weight=False"),
        ("from,to,weight\na,b,1\nb,c,\n", "row 1, which is no weight"),
        ("from,to\na,b\nc,\n", "names no node in row 1"),
        ("from\na\nb\n", "two ends"),
    ],
)
def test_an_unclear_or_bad_list_is_explained(text, message, read):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("g.gml", nx.write_gml),
        ("g.gexf", nx.write_gexf),
        ("g.net", nx.write_pajek),
        ("g.txt", nx.write_edgelist),
        ("g.txt.gz", nx.write_weighted_edgelist),
        ("g.parquet", lambda graph, path: nx.to_pandas_edgelist(graph).to_parquet(path)),
        ("g.csv", lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(path)),
    ],
)
def test_what_networkx_writes_comes_back(name, write, tmp_path):
    graph = nx.Graph()
    graph.add_weighted_edges_from((*ends, weight) for ends, weight in EDGES.items())
    write(graph, tmp_path / name)
    assert edges_of(read_edges(tmp_path / name)) == EDGES


def test_gml_and_pajek_as_other_tools_write_them(read):
    edge = "edge [ source 1 target 2 value 1.5 ]"
    graph = read(f"graph\n[ node [ id 1 ] node [ id 2 ] {edge} {edge} ]", "g.gml")
    assert edges_of(graph) == {(1, 2): 3}
    assert edges_of(read("*Vertices 3\n*Edges\n1 2 4\n2 3 1\n", "g.net")) == {(1, 2): 4, (2, 3): 1}


def test_adjacency_matrices_of_cluto_and_matrix_market(read, tmp_path):
    matrix = np.array([[0, 0.5, 0.25], [0.5, 0, 0], [0.25, 0, 0]])
    mmwrite(tmp_path / "g.mtx", matrix)
    dense = "3\n" + pd.DataFrame(matrix).to_csv(sep=" ", header=False, index=False)
    for graph in (
        read(dense, "g.graph"),
        read("3 4\n2 0.5 3 0.25\n1 0.5\n1 0.25\n", "g.graph"),
        read_edges(tmp_path / "g.mtx"),
    ):
        assert graph.to_scipy().toarray().tolist() == matrix.tolist()
    with pytest.raises(ValueError, match="CLUTO's graph format"):
        read_cluto(tmp_path / "g.graph")
    with pytest.raises(ValueError, match="METIS"):
        read("3 2\n2 3\n1\n1\n", "metis.graph")
