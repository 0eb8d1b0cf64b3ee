"""Conversion between a Graph and the graphs of SciPy, networkx and igraph.

Each ``edges_of_*`` function returns the arguments of ``Graph.from_edges``.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.model.adjacency import Adjacency
from graphclust.model.facts import UNKNOWN_EDGES, facts_from_json, facts_to_json
from graphclust.runtime import require_memory
from graphclust.runtime.arrays import Array, Floats, Ints, offsets_of, owners_of


class Tables(NamedTuple):
    """A graph as other libraries take it, with each undirected edge listed once."""

    n_nodes: int
    directed: bool
    names: Array | None
    node_columns: Mapping[str, Array]
    ends: Ints
    edge_columns: Mapping[str, Array]
    attributes: Mapping[str, Any]


def adjacency_of_matrix(matrix: Any, kind: str, directed: bool | None) -> tuple[Adjacency, bool]:
    """Return the entries off the diagonal, and whether they are directed."""
    if not sparse.issparse(matrix):
        matrix = np.asarray(matrix)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"A matrix of {kind} values must be square, got shape {matrix.shape}. "
            "For rows of data, use a builder such as knn_graph."
        )
    read = _sparse_entries if sparse.issparse(matrix) else _dense_entries
    edges, mirrored = read(matrix, kind)
    is_finite = np.isfinite(edges.weights)
    if not is_finite.all():
        edge = np.argmin(is_finite)
        raise ValueError(
            f"The matrix has {edges.weights[edge]} in row {edges.tails[edge]}, column "
            f"{edges.indices[edge]}; weights cannot be NaN or infinite. Leave such edges out."
        )
    if directed or (mirrored is not None and np.array_equal(edges.weights, mirrored)):
        return edges, bool(directed)
    if mirrored is not None and np.allclose(edges.weights, mirrored, rtol=1e-10, atol=0):
        return edges._replace(weights=np.minimum(edges.weights, mirrored)), False
    if directed is False:
        raise ValueError(
            "The matrix is not symmetric. Import it with directed=True and call to_undirected()."
        )
    return edges, True


def _sparse_entries(matrix: Any, kind: str) -> tuple[Adjacency, Floats | None]:
    """Return the edges and, if each has one, the weights of their opposites."""
    entries = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    entries.sum_duplicates()
    tails = owners_of(entries.indptr)
    kept = tails != entries.indices
    listed = tails[kept], entries.indices[kept], entries.data[kept]
    edges = Adjacency.from_sorted(*listed, matrix.shape[0])
    back = edges.transposed()
    return edges, back.weights if all(map(np.array_equal, edges[:2], back[:2])) else None


def _dense_entries(matrix: Array, kind: str) -> tuple[Adjacency, Floats | None]:
    n = len(matrix)
    require_memory(24 * n * n, f"A graph of {n:,} x {n:,} values", "Use knn_graph")
    is_edge = matrix != (np.inf if kind == "distance" else 0)
    np.fill_diagonal(is_edge, False)
    heads = np.broadcast_to(np.arange(n, dtype=np.int32), (n, n))[is_edge]
    edges = Adjacency.of(offsets_of(is_edge.sum(axis=1)), heads, matrix[is_edge])
    strips = (np.s_[:, start : start + 64] for start in range(0, n, 64))  # these stay in the cache
    if all(np.array_equal(matrix[strip], matrix.T[strip]) for strip in strips):
        return edges, edges.weights
    return edges, matrix.T[is_edge] if np.array_equal(is_edge, is_edge.T) else None


def edges_of_networkx(
    graph: Any, kind: str | None, weight: str, default_kind: str | None = None
) -> dict[str, Any]:
    position = {node: index for index, node in enumerate(graph)}
    tails, heads, records = [], [], []
    for tail, head, record in graph.edges(data=True):  # kept tuples would wake the collector
        tails.append(position[tail])
        heads.append(position[head])
        records.append(record)
    node_columns = _transposed([record for _, record in graph.nodes(data=True)])
    is_numbered = all(type(node) is int and node == index for node, index in position.items())
    return {
        "n_nodes": len(position),
        "tails": tails,
        "heads": heads,
        "directed": graph.is_directed(),
        "names": node_columns.pop("name", None) if is_numbered else list(position),
        "node_attributes": node_columns,
        **_split_weights(_transposed(records), weight),
        **_graph_fields(graph.graph, kind, default_kind),
    }


def edges_of_igraph(
    graph: Any, kind: str | None, weight: str, default_kind: str | None = None
) -> dict[str, Any]:
    ends = np.array(graph.get_edgelist(), dtype=np.int64).reshape(-1, 2)
    node_columns = {name: graph.vs[name] for name in graph.vs.attributes()}
    return {
        "n_nodes": graph.vcount(),
        "tails": ends[:, 0],
        "heads": ends[:, 1],
        "directed": graph.is_directed(),
        "names": node_columns.pop("name", None),
        "node_attributes": node_columns,
        **_split_weights({name: graph.es[name] for name in graph.es.attributes()}, weight),
        **_graph_fields({name: graph[name] for name in graph.attributes()}, kind, default_kind),
    }


def _transposed(records: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}


def _split_weights(columns: dict[str, list[Any]], weight: str) -> dict[str, Any]:
    spellings = (name for name in columns if str(name).lower() == weight)  # Gephi's is "Weight"
    weights = columns.pop(weight if weight in columns else next(spellings, weight), None)
    if weights is not None:
        weights = [1.0 if value is None else value for value in weights]
    return {"weights": weights, "edge_attributes": columns}


def _graph_fields(
    attributes: Mapping[str, Any], kind: str | None, default_kind: str | None
) -> dict[str, Any]:
    params = dict(attributes)
    recorded_kind = params.pop("graphclust_kind", default_kind)
    if kind is None and recorded_kind is None:
        raise ValueError('Say what the weights mean: pass kind="distance" or kind="similarity".')
    node_rows = params.pop("graphclust_members", None)
    facts = facts_from_json(json.loads(params.pop("graphclust_facts", "{}")))
    if kind not in (None, recorded_kind):
        facts.pop("weight_type", None)
    return {"kind": kind or recorded_kind, "node_rows": node_rows, "params": params, **facts}


def tables_of(graph: Any) -> Tables:
    """Lay a `Graph` out for `to_networkx` or `to_igraph`."""
    attributes = {**graph.params, "graphclust_kind": graph.kind}
    if graph.node_rows is not None:
        attributes["graphclust_members"] = graph.node_rows
    # Edges are edited freely in the other library, so claims that none is missing stay behind.
    if facts := {k: v for k, v in facts_to_json(graph).items() if k not in UNKNOWN_EDGES}:
        attributes["graphclust_facts"] = json.dumps(facts)
    once, columns = graph.once, _joined("weight", graph.weights, graph.edge_attributes)
    ends = np.column_stack([graph.tails[once], graph.indices[once]])
    nodes = graph.n_nodes, graph.directed, graph.names, graph.node_attributes
    return Tables(
        *nodes, ends, {name: values[once] for name, values in columns.items()}, attributes
    )


def _joined(name: str, column: Array | None, attributes: Mapping[str, Array]) -> dict[str, Array]:
    if column is None:
        return dict(attributes)
    if name in attributes:
        raise ValueError(
            f"The attribute {name!r} would be overwritten by the graph's own {name}s. "
            "Rename it first, with graph.replace(...)."
        )
    return {name: column, **attributes}


def _records(columns: Mapping[str, Array], length: int) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = [{} for _ in range(length)]
    for name, column in columns.items():
        for record, value in zip(records, column.tolist(), strict=True):
            if value is not None:
                record[name] = value
    return records


def to_networkx(graph: Tables) -> Any:
    import networkx as nx

    keys, node_columns = list(range(graph.n_nodes)), graph.node_columns
    if graph.names is not None:
        if len(set(graph.names.tolist()) - {None}) == graph.n_nodes:
            keys = graph.names.tolist()
        else:
            node_columns = _joined("name", graph.names, node_columns)
    ends = graph.ends
    has_parallel = len(np.unique(ends[:, 0] * np.int64(graph.n_nodes) + ends[:, 1])) < len(ends)
    classes = (nx.MultiGraph, nx.MultiDiGraph) if has_parallel else (nx.Graph, nx.DiGraph)
    result = classes[graph.directed]()
    result.graph.update(graph.attributes)
    result.add_nodes_from(zip(keys, _records(node_columns, graph.n_nodes), strict=True))
    records = _records(graph.edge_columns, len(ends))
    result.add_edges_from(
        (keys[tail], keys[head], record)
        for (tail, head), record in zip(ends.tolist(), records, strict=True)
    )
    return result


def to_igraph(graph: Tables) -> Any:
    import igraph

    result = igraph.Graph(
        n=graph.n_nodes, directed=graph.directed, graph_attrs=dict(graph.attributes)
    )
    result.add_edges(graph.ends)
    for name, column in _joined("name", graph.names, graph.node_columns).items():
        result.vs[name] = column.tolist()
    for name, column in graph.edge_columns.items():
        result.es[name] = column.tolist()
    return result
