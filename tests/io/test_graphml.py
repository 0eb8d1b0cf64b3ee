"""Round trips through our own format, and how other libraries see it."""

import datetime as dt
import gzip
import re
import uuid
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial import KDTree
from sklearn.datasets import make_blobs

import graphclust as gcl
from graphclust import Clustering, Dendrogram, Graph, Hypergraph, Members, as_source
from graphclust.cli.arguments import ESTIMATORS
from graphclust.io.graphml import read_graphml, write_graphml
from graphclust.model.facts import FACTS, Distances, NeighborSearch

VERSION_1, VERSION_2 = (Path(__file__).parent / f"version{number}" for number in (1, 2))

COLUMNS = {
    "wide integers": [2**53, 2**53 + 1, -(2**63), 2**63 - 1],
    "huge integers": [2**64, 1, None, -(10**30)],
    "unsigned": np.array([2**64 - 1, 0, 1, 2], dtype=np.uint64),
    "int8": np.array([-128, 0, 1, 127], dtype=np.int8),
    "float32": np.array([0.1, np.nan, 3e38, 1e-45], dtype=np.float32),
    "floats": [3e-308, -0.0, np.inf, -np.inf],
    "NaN and missing": [np.nan, None, 0.1 + 0.2, 1.0],
    "booleans": [np.True_, False, True, False],
    "booleans with a gap": [True, None, False, True],
    "integers with a gap": [None, 2**53 + 1, 0, -1],
    "all missing": [None] * 4,
    "mixed": [1, "1", 1.0, True],
    "duplicates": ["a", "a", "b", None],
    "markup": ["<script>&amp;]]>", "\"'", "=1+1", "é😀"],
    "white space": ["", " ", "a\r\nb\r", "\t c\n"],
    "control": ["\x00", "\x07\\u0007", "\ud800", "\uffff\\"],
    "containers": [[1, [2.5, None]], (1, "a"), {"$tuple": 1, 2: "\x01"}, frozenset({1, "x"})],
    "others": [b"\xff", Decimal("1.10"), uuid.UUID(int=7), 1 + 2j],
    "times": [dt.date(2020, 1, 2), dt.datetime(2020, 1, 2, 3), dt.time(4), dt.timedelta(1, 2, 3)],
    "pandas": [pd.Timestamp("2020-01-01 00:00:00.000000001", tz="Europe/Oslo"), pd.NA, pd.NaT, {3}],
    "spans": [pd.Period("2020Q1"), pd.Interval(0, 1.5), pd.Timedelta(5), np.datetime64("2020-01")],
}


def exactly(value):
    """Return a form of the value that differs if a type, a dtype or the sign of a zero does."""
    if isinstance(value, Graph):
        fields = "kind directed indptr indices weights names node_attributes edge_attributes"
        fields += " node_rows row_names params spacing " + " ".join(FACTS)
        return type(value), [exactly(getattr(value, name)) for name in fields.split()]
    if isinstance(value, Clustering):
        fields = "graph labels node_labels members models row_attributes row_names params"
        fields += " names edits"
        fields += " levels dendrogram" * hasattr(value, "levels")
        return type(value), [exactly(getattr(value, name)) for name in fields.split()]
    if isinstance(value, Dendrogram):
        return [
            exactly(getattr(value, name))
            for name in ("merges", "heights", "kind", "leaves", "params")
        ]
    if isinstance(value, Members):
        return value.n_rows, [rows.tolist() for rows in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, exactly(value.tolist())
    if isinstance(value, Mapping):
        return [(key, exactly(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [exactly(item) for item in value]
    return type(value), value if isinstance(value, set | frozenset) else repr(value)


def square(**fields):
    fields = {"kind": "distance", **fields}
    return Graph.from_edges(4, [0, 1, 2, 3], [1, 2, 3, 0], [0.0, 0.1, 1 / 3, 1e300], **fields)


def samples():
    """What the files of each version were written from. They must never be written again."""
    columns = {name: COLUMNS[name] for name in COLUMNS if name not in ("pandas", "spans")}
    cells = Graph.from_edges(
        3,
        [0],
        [1],
        kind="similarity",
        node_rows=Members.from_sets([[0, 1, 4], [1, 2], []], 5),
        given_row_names=["a", "b", 3, "d", "e"],
    )
    baskets = Hypergraph.from_hyperedges([["tea", "milk"], ["milk", "eggs", "rye"]], [0.5, 2])
    return {
        "graph": square(
            directed=True,
            names=COLUMNS["mixed"],
            node_attributes=columns,
            edge_attributes={"rank": [1, 2, 3, 4]},
            params={"builder": "knn_graph", "n_neighbors": 1, "exact": True},
            search=NeighborSearch(1),
            has_whole_lists=True,
        ),
        "clustering": Clustering(
            square(names=list("abcd")),
            [0, 0, 1, -1],
            members=Members.from_sets([[0, 1, 2], [2]], 4),
            labels=[0, 0, 1, -1],
            models=[{"center": np.array([0.5, 1], np.float32)}, {"terms": ["x", "y"]}],
            row_attributes={"role": ["core", "core", "border", None]},
            params={"method": "by hand", "eps": 0.25},
        ),
        "cells": Clustering(
            cells,
            [0, 1, -1],
            models=[{"box": np.eye(2)}, {"features": (1, 2)}],
            row_attributes={"depth": [1.0, 2, 3, 4, 5]},
        ),
        "hypergraph": baskets,
    }


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.graphml"


def assert_round_trip(obj, path):
    write_graphml(obj, path)
    assert exactly(read_graphml(path)) == exactly(obj)


@pytest.mark.parametrize("name", COLUMNS)
def test_every_kind_of_column_comes_back_and_other_libraries_open_the_file(name, path):
    column = COLUMNS[name]
    graph = square(
        names=column,
        node_attributes={name: column},
        edge_attributes={name: column},
        params={name: column if isinstance(column, np.ndarray) else column[1:]},
    )
    assert_round_trip(graph, path)
    assert nx.read_graphml(path).number_of_edges() == 4
    assert igraph.Graph.Read_GraphML(str(path)).ecount() == 4


@pytest.mark.parametrize("name", samples())
def test_each_sort_of_object_comes_back(name, path):
    assert_round_trip(samples()[name], path)


@pytest.mark.parametrize("name", samples())
@pytest.mark.parametrize("folder", [VERSION_1, VERSION_2])
def test_files_of_each_version_still_open(folder, name):
    assert exactly(read_graphml(folder / f"{name}.graphml")) == exactly(samples()[name])


def test_numpy_scalars_come_back_as_those_of_python(path):
    values = [np.True_, np.str_("a"), np.int8(1), np.float32(0.5)]
    write_graphml(square(names=np.array(values, object), params={"k": np.int64(3)}), path)
    assert exactly(read_graphml(path).names.tolist()) == exactly([True, "a", 1, 0.5])
    assert exactly(read_graphml(path).params) == exactly({"k": 3})


def test_a_newer_version_is_refused(path):
    write_graphml(square(), path)
    path.write_text(path.read_text().replace('"G0">2<', '"G0">3<'))
    with pytest.raises(ValueError, match=r"version 3 .* Upgrade graphclust"):
        read_graphml(path)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("n_edges", [0, 20_000])
def test_random_multigraphs_with_weights_of_any_bits_come_back(directed, n_edges, path):
    rng = np.random.default_rng(0)
    weights = rng.integers(2**64, size=n_edges, dtype=np.uint64).view(np.float64)
    weights[~np.isfinite(weights)] = 0
    graph = Graph.from_edges(
        90,
        *rng.integers(80, size=(2, n_edges)),
        weights,
        kind="similarity",
        directed=directed,
        edge_attributes={"number": np.arange(n_edges)},
    )
    assert_round_trip(graph, path)


def test_neighbors_keep_their_order_even_if_the_weights_do_not_follow_it(path):
    graph = Graph.from_edges(4, [0, 0, 0], [3, 1, 2], [1, 2, 3], kind="distance", directed=True)
    assert_round_trip(graph.with_weights([5, 9, 7], kind="similarity"), path)


def test_kind_overrides_the_file_and_neighbors_are_nearest_first_again(path):
    graph = Graph.from_edges(3, [0, 0], [1, 2], [1, 2], kind="distance", directed=True)
    write_graphml(graph, path)
    assert read_graphml(path, kind="similarity").indices.tolist() == [2, 1]


def test_another_attribute_can_be_the_weight(path):
    write_graphml(square(edge_attributes={"flow": [4, 4, 4, 4]}), path)
    assert set(read_graphml(path, weight="flow").weights) == {4}


def test_attributes_may_have_the_names_that_the_format_uses(path):
    taken = {name: [7, 8, 9, 10] for name in ("name", "cluster", "label", "rows", "", '\x01"<')}
    graph = square(
        names=list("abcd"),
        node_attributes=taken,
        edge_attributes={"weight": [1, 2, 3, 4], "distance": [0] * 4, "Weight": [5, 6, 7, 8]},
        params={"graphclust_version": 9},
    )
    assert_round_trip(Clustering(graph, [0, 0, 1, 1], row_attributes=taken), path)
    first = nx.read_graphml(path).nodes["n0"]
    assert (first["name"], first["cluster"]) == ("a", 0)
    assert_round_trip(square(node_attributes=taken), path)


def test_empty_and_unusual_clusterings_come_back(path):
    assert_round_trip(Clustering(Graph.from_edges(0, [], [], kind="distance"), []), path)
    assert_round_trip(Clustering(square(), [-1] * 4), path)
    assert_round_trip(Clustering(square(), [3, 3, 0, 1], verbatim=True), path)
    assert_round_trip(Clustering(square(), [0, 0, 1, 1], labels=[0, 1, 1, -1]), path)
    assert_round_trip(Clustering(samples()["hypergraph"], [0, 0, 1, 1, 0, 1]), path)


def test_the_names_of_a_frame_come_back_without_its_data(path):
    frame = pd.DataFrame({"x": [0.0, 1, 5]}, index=pd.date_range("2020", periods=3))
    source = as_source(frame)
    assert_round_trip(Graph(None, kind="distance", source=source), path)
    cells = Members.from_sets([[0, 1], [2]], 3)
    grid = Graph.from_edges(2, [], [], kind="distance", node_rows=cells, source=source)
    assert_round_trip(Clustering(grid, [0, 1]), path)
    assert read_graphml(path).to_frame().index.tolist() == frame.index.tolist()
    assert read_graphml(path).graph.source is None


def test_networkx_and_igraph_see_names_clusters_weights_and_parameters(path):
    write_graphml(samples()["clustering"], path)
    seen = nx.read_graphml(path)
    assert dict(seen.nodes(data="cluster")) == {"n0": 0, "n1": 0, "n2": 1, "n3": -1}
    assert seen.nodes["n2"] == {
        "name": "c",
        "label": "c",
        "cluster": 1,
        "clusters": "0 1",
        "role": "border",
    }
    assert seen.edges["n2", "n3"]["distance"] == 1 / 3
    assert seen.graph["eps"] == 0.25
    seen = igraph.Graph.Read_GraphML(str(path))
    assert seen.vs["name"] == list("abcd")
    assert sorted(seen.es["distance"]) == [0.0, 0.1, 1 / 3, 1e300]


def test_a_clustering_that_networkx_edited_is_still_right(path):
    write_graphml(Clustering(square(names=list("abcd")), [0, 0, 1, 1], params={"k": 2}), path)
    edited = nx.read_graphml(path)
    edited.remove_node("n0")
    edited.add_node("new", name="e", color="red")
    edited.nodes["n3"]["cluster"] = 2
    nx.write_graphml(edited, path)
    result = read_graphml(path)
    assert result.to_frame()["cluster"].to_dict() == {"b": 0, "c": 1, "d": 2, "e": -1}
    assert result.graph.node_attributes["color"].tolist() == [None, None, None, "red"]
    assert result.params == {"k": 2}


def test_a_clustering_survives_igraph_which_makes_doubles_of_integers(path):
    write_graphml(samples()["cells"], path)
    igraph.Graph.Read_GraphML(str(path)).write_graphml(str(path))
    assert_array_equal(read_graphml(path).labels, samples()["cells"].labels)


def test_compressed_files_hold_the_same_text(path):
    packed = path.with_suffix(".graphml.gz")
    assert_round_trip(square(), packed)
    write_graphml(square(), path)
    assert gzip.decompress(packed.read_bytes()) == path.read_bytes()


@pytest.mark.parametrize(
    ("obj", "message"),
    [
        (square(node_attributes={"odd": [object()] * 4}), "In 'odd', a object cannot be saved"),
        (square(params={"metric": len}), "params"),
        (gcl.KMeans(), "Fit an estimator first"),
    ],
)
def test_a_failed_write_leaves_the_old_file_whole(obj, message, path):
    path.write_text("old")
    with pytest.raises(TypeError, match=message):
        write_graphml(obj, path)
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def blobs():
    X, _ = make_blobs(120, n_features=3, random_state=1)
    return pd.DataFrame(X, index=[f"<{row}>" for row in range(120)], columns=["a", "b", "c"])


def baskets():
    return gcl.datasets.make_baskets(120, 18, n_clusters=3)[0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ESTIMATORS)
def test_the_result_of_every_estimator_comes_back(name, path):
    data = baskets() if name in ("ROCK", "HypergraphClustering") else blobs()
    result = getattr(gcl, name)().fit(data).clustering_
    assert_round_trip(result, path)
    seen = igraph.Graph.Read_GraphML(str(path))
    assert (seen.vs["cluster"], seen.ecount()) == (
        result.node_labels.tolist(),
        result.graph.n_edges,
    )


@pytest.mark.parametrize(
    "build",
    [
        lambda: gcl.knn_graph(blobs(), 3, metric=lambda a, b: abs(a - b).sum()),
        lambda: gcl.knn_graph(gcl.scale(blobs().assign(d=1)), 3, metric="l3"),
        lambda: gcl.knn_graph(blobs().assign(d=["x", None] * 60), 3, metric="gower"),
        lambda: gcl.radius_graph(blobs(), 1.0),
        lambda: gcl.proximity_graph(blobs()[:9]),
        lambda: gcl.leiden(gcl.snn_graph(gcl.knn_graph(blobs(), 9))),
        lambda: gcl.cut_hypergraph(gcl.itemset_hypergraph(baskets()), 3),
        lambda: gcl.cluster([[1.0, 2.0]]),
    ],
)
def test_what_builders_and_partitioners_make_comes_back(build, path):
    assert_round_trip(build(), path)


def test_a_restored_result_of_cluster_can_be_cut_again_until_a_tool_removes_a_node(path):
    result = gcl.cluster(blobs())
    write_graphml(result, path)
    restored = read_graphml(path)
    assert restored.recut(5).n_clusters == 5
    assert_array_equal(restored.recut(3).labels, result.recut(3).labels)
    np.testing.assert_allclose(restored.memberships.toarray(), result.memberships.toarray(), 1e-5)
    edited = nx.read_graphml(path)
    edited.remove_node("n0")
    nx.write_graphml(edited, path)
    assert type(read_graphml(path)) is Clustering
    assert_array_equal(read_graphml(path).labels, result.labels[1:])


def test_a_layout_has_the_attributes_that_gephi_reads_and_changes_nothing_else(path):
    graph = gcl.knn_graph(blobs().to_numpy()[:, :2], 3)
    graph = graph.replace(node_attributes={"x": ["mine"] * 120})
    result = Clustering(graph, np.arange(120) % 3 - 1)
    write_graphml(result, path, layout=True)
    assert exactly(read_graphml(path)) == exactly(result)
    nodes = pd.DataFrame([values for _, values in nx.read_graphml(path).nodes(data=True)])
    assert np.ptp(nodes[["x", "y"]].values) > 100
    assert nodes["label"].tolist() == [str(node) for node in range(120)]
    assert nodes["color"].tolist() == [
        f"#{r:02x}{g:02x}{b:02x}" for r, g, b in nodes[[*"rgb"]].values
    ]
    assert len(nodes[["cluster", "color"]].drop_duplicates()) == nodes["color"].nunique() == 3


def test_names_are_strings_since_cytoscape_takes_no_others(path):
    assert_round_trip(square(names=[10, 20, 30, 40]), path)
    assert nx.read_graphml(path).nodes["n1"]["name"] == "20"


def test_a_result_of_cluster_in_version_1_still_opens_with_its_tree():
    result = read_graphml(VERSION_1 / "leveled.graphml")
    assert result.labels.tolist() == [0] * 5 + [1] * 5
    assert result.levels == (2, 3, 4)
    assert result.dendrogram.leaves.tolist() == [0, 0, 2, 1, 4, 6, 5, 7, 3, 7]
    assert result.dendrogram.cut(2).labels.tolist() == result.labels.tolist()
    assert list(result.graph.node_attributes) == ["spacing"]
    assert_array_equal(result.graph.spacing, result.graph.node_attributes["spacing"])
    assert result.graph.dimension == result.graph.params["dimension"]


def test_facts_about_the_edges_do_not_outlive_an_edit_or_another_kind(path):
    write_graphml(gcl.knn_graph(blobs(), 3), path)
    assert read_graphml(path).has_whole_lists
    assert read_graphml(path, kind="similarity").weight_type is None
    edited = nx.read_graphml(path)
    edited.remove_edge(*next(iter(edited.edges)))
    nx.write_graphml(edited, path)
    graph = read_graphml(path)
    assert (graph.has_whole_lists, graph.weight_type) == (False, Distances("euclidean"))


def test_estimators_and_graphs_of_other_libraries_can_be_written(path):
    model, network = gcl.KMeans(3).fit(blobs()), nx.les_miserables_graph()
    write_graphml(model, path)
    assert exactly(read_graphml(path)) == exactly(model.clustering_)
    for other in (network, igraph.Graph.from_networkx(network, "name")):
        write_graphml(other, path)
        assert nx.utils.edges_equal(
            read_graphml(path).to_networkx().edges(data="weight"), network.edges(data="weight")
        )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        *(
            getattr(gcl, name)()
            for name in ESTIMATORS
            if name not in ("ROCK", "HypergraphClustering")
        ),
        *(gcl.KMeans(4, metric=metric) for metric in ("euclidean", "cityblock", "chebyshev")),
        gcl.KMeans(60),
        gcl.Divisive(60),
    ],
    ids=repr,
)
def test_no_file_holds_a_row_of_the_data(model, path):
    X = blobs().to_numpy()
    X = np.vstack([X, [X[0] + 100] * 2, X[1] - 100 + np.c_[[-1, 0, 1]]])
    write_graphml(model.fit(X), path)
    numbers = np.array(re.findall(r"-?\d+\.\d+(?:e-?\d+)?", path.read_text()), dtype=float)
    windows = np.lib.stride_tricks.sliding_window_view(np.append(numbers, [0, 0, 0]), 3)
    assert KDTree(X).query(windows)[0].min() > 1e-4


@pytest.mark.parametrize("build", [gcl.cluster, gcl.KMeans(3).fit, gcl.proximity_graph])
def test_a_layout_of_two_columns_keeps_neighbors_near_but_is_not_the_data(build, path):
    X = make_blobs(150, centers=[[0, 0], [9, 0], [0, 30]], random_state=0)[0]
    write_graphml(build(X), path, layout=True)
    seen = igraph.Graph.Read_GraphML(str(path))
    points = np.column_stack([seen.vs["x"], seen.vs["y"], np.ones(seen.vcount())])[: len(X)]
    assert np.abs(points @ np.linalg.lstsq(points, X)[0] - X).mean() > 0.3
    nearest = KDTree(points).query(points, 2)[1][:, 1]
    assert np.median(np.linalg.norm(X - X[nearest], axis=1)) < 0.6


@pytest.mark.parametrize("write", [write_graphml, gcl.write_labels])
def test_a_read_only_file_is_refused_even_for_root(write, tmp_path):
    path = tmp_path / "old.csv"
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        write(samples()["clustering"], path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("method", [gcl.cluster, lambda X, k: gcl.KMeans(k).fit(X).clustering_])
def test_names_and_the_gaps_that_edits_leave_come_back(method, path):
    result = method(blobs(), 5).merge([0, 1], name="<b>&\x07").drop(4).rename({2: "two"})
    assert_round_trip(result, path)
    assert read_graphml(path).ids.tolist() == [0, 2, 3]
    nodes = nx.read_graphml(path).nodes.values()
    assert {node["cluster"]: node.get("cluster_name") for node in nodes} == {
        0: "<b>&\\u0007",
        2: "two",
        3: "cluster 3",
        -1: None,
    }


def test_an_edited_result_in_version_2_still_opens_with_its_names():
    result = read_graphml(VERSION_2 / "edited.graphml")
    assert (result.labels.tolist(), result.names) == ([0, 0, 2, -1], ("near", None, None, None))
    assert len(result.edits) == 2


def test_a_result_of_cluster_in_version_2_still_opens_with_its_confidence():
    result = read_graphml(VERSION_2 / "leveled.graphml")
    assert result.labels.tolist() == result.dendrogram.cut(2).labels.tolist() == [0] * 5 + [1] * 5
    assert result.dendrogram.confidence[-1] == result.dendrogram.confidence.max() > 0
    assert len(result.graph.spacing) == 10


def test_a_result_from_graphml_can_be_saved(tmp_path):
    result = read_graphml(VERSION_1 / "leveled.graphml")
    gcl.save(result, tmp_path / "result.gcl")
    assert exactly(gcl.load(tmp_path / "result.gcl")) == exactly(result)
