"""Graphs and clusterings as documents of our own format, which docs/graphml.md describes.

What belongs to a node or an edge is stored on it, so a file stays right when another tool
reorders or removes some. The rest is in the manifest, a graph attribute that holds JSON.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from graphclust.io.graphml import foreign, hierarchy, version1, viewers
from graphclust.io.graphml.columns import (
    decode_sets,
    encode_sets,
    is_plain,
    xml_safe,
)
from graphclust.io.graphml.document import KIND_KEY, WEIGHT, Document, take_weights
from graphclust.io.graphml.manifest import ATTRIBUTE, COPY, ColumnSet, restore_columns
from graphclust.io.graphml.privacy import models_without_rows
from graphclust.io.graphml.values import from_json, python_scalar, to_json
from graphclust.model import NOISE, Adjacency, Clustering, Graph, Kind, Members
from graphclust.model.facts import UNKNOWN_EDGES, facts_from_json, facts_to_json
from graphclust.model.graph.checks import checked_weights
from graphclust.model.hypergraph import Hypergraph
from graphclust.model.leveled import LeveledClustering
from graphclust.runtime import MemoryLimitError, check_integer, require_memory
from graphclust.runtime.arrays import Array, Ints, group_by

VERSION = 2
VERSION_KEY, MANIFEST_KEY = "graphclust_version", "graphclust_manifest"
OWN, ROW_ATTRIBUTE = "own", "row attribute"  # the roles of columns, beside ATTRIBUTE and COPY


def to_document(obj: Graph | Clustering, drawing: Mapping[str, Array]) -> Document:
    graph = obj if isinstance(obj, Graph) else obj.graph
    nodes, edges, once = ColumnSet(), ColumnSet(), graph.once
    manifest: dict[str, Any] = {
        "hypergraph": isinstance(graph, Hypergraph),
        "kind": graph.kind,
        "size": [graph.n_nodes, graph.n_edges],
        "facts": facts_to_json(graph),
        "params": graph.params,
    }
    if isinstance(graph, Hypergraph):  # Cytoscape shows "name", so the true names yield that title
        nodes.add(COPY, {"name": viewers.labels_of(graph)})
    if graph.names is not None:
        nodes.add(OWN, {"name": graph.names})
    nodes.add(COPY, drawing)
    if isinstance(obj, Clustering):
        manifest["clustering"] = _store_clustering(obj, nodes)
    nodes.add(ATTRIBUTE, graph.node_attributes)
    if graph.node_rows is not None:
        manifest["rows"] = {"count": graph.node_rows.n_rows, "names": graph.row_names}
        nodes.add(OWN, {"rows": encode_sets(graph.node_rows)})
        nodes.add(COPY, {"n_rows": graph.node_rows.sizes})
    if graph.spacing is not None:
        nodes.add(OWN, {"spacing": graph.spacing})
    if (drawing or "name" in nodes.columns) and "label" not in nodes.columns:  # Gephi shows it
        nodes.add(COPY, {"label": viewers.labels_of(graph)})
    if graph.directed:
        nodes.add(COPY, {viewers.DIRECTED: np.ones(graph.n_nodes, dtype=bool)})
    if (strengths := viewers.strengths_of(graph)) is not None:
        edges.add(COPY, {WEIGHT: strengths[once]})
    manifest["weights"] = WEIGHT if strengths is None else graph.kind
    edges.add(OWN, {manifest["weights"]: graph.weights[once]})
    edges.add(ATTRIBUTE, {name: column[once] for name, column in graph.edge_attributes.items()})
    return Document(
        graph.directed,
        [f"n{node}" for node in range(graph.n_nodes)],
        graph.tails[once],
        graph.indices[once],
        nodes.columns,
        edges.columns,
        _graph_values(
            {**graph.params, **obj.params},
            {**manifest, "node_columns": nodes.entries, "edge_columns": edges.entries},
        ),
    )


def _store_clustering(result: Clustering, nodes: ColumnSet) -> dict[str, Any]:
    """Add the clustering's columns to ``nodes``, and return its part of the manifest."""
    models = models_without_rows(result)
    record = {"n_clusters": result.n_ids, "params": result.params, "models": models}
    record |= {"names": result.names if any(result.names) else (), "edits": result.edits}
    nodes.add(OWN, {"cluster": result.node_labels})
    if any(result.names):
        nodes.add(COPY, {"cluster_name": result.names_of(result.node_labels)})
    if isinstance(result, LeveledClustering):
        record["hierarchy"] = hierarchy.record_of(result.hierarchy)
        nodes.add(OWN, {"leaf": result.dendrogram.leaves})
    rows: dict[str, Array] = {}
    members, nodes_are_rows = result.members, result.graph.node_rows is None
    if not nodes_are_rows or not np.array_equal(result.labels, result.node_labels):
        rows["row_cluster"] = result.labels
    if members.overlaps or not np.array_equal(members.to_labels(), result.labels):
        rows["clusters"] = encode_sets(members.transposed())
    if not nodes_are_rows:
        return {**record, "rows": rows, "row_attributes": result.row_attributes}
    nodes.add(OWN, rows)
    nodes.add(ROW_ATTRIBUTE, result.row_attributes)
    return record


def _graph_values(params: dict[str, Any], manifest: dict[str, Any]) -> dict[str, Any]:
    try:
        text = xml_safe(to_json(manifest))
    except TypeError as error:
        raise TypeError(
            f"In the params, cluster models or rows, {error}. Convert it to text or numbers."
        ) from None
    shown = {
        name: python_scalar(value)
        for name, value in params.items()
        if name and type(name) is str and is_plain([name]) and is_plain([python_scalar(value)])
    }
    # The kind is that of the attribute "weight", for those who read the file through networkx.
    own = {VERSION_KEY: VERSION, KIND_KEY: "similarity", MANIFEST_KEY: text}
    return own | shown | own  # first in the file, and never replaced by a parameter


def from_document(document: Document, kind: Kind | None, weight: str | None) -> Graph | Clustering:
    version = document.graph_values[VERSION_KEY]
    if version not in (1, VERSION):
        raise ValueError(
            f"It has version {version} of graphclust's format, and this release reads those "
            f"up to {VERSION}. Upgrade graphclust."
        )
    with _explaining_damage():
        manifest = {"weights": WEIGHT, **from_json(document.graph_values[MANIFEST_KEY])}
    if weight not in (None, WEIGHT, manifest["weights"]):  # the saved clusters belong to those
        for key in (VERSION_KEY, KIND_KEY, MANIFEST_KEY):
            document.graph_values.pop(key, None)
        return foreign.from_document(document, kind, weight)
    with _explaining_damage():
        n_nodes = len(document.node_ids)
        nodes = restore_columns(document.node_columns, manifest["node_columns"], n_nodes)
        graph = _restore_graph(document, manifest, nodes, kind)
        if "clustering" not in manifest:
            return graph
        return _restore_clustering(graph, manifest["clustering"], nodes)


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except MemoryLimitError:
        raise
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(
            f"Its attribute {MANIFEST_KEY} is damaged or no longer fits the graph ({error!r}). "
            f"Delete the attribute {VERSION_KEY} to read it as a plain graph."
        ) from None


def _restore_graph(
    document: Document,
    manifest: dict[str, Any],
    nodes: dict[str, dict[str, Array]],
    kind: Kind | None,
) -> Graph:
    own, n_nodes, tails = nodes.get(OWN, {}), len(document.node_ids), document.tails
    saved_kind = manifest.get("kind") or document.graph_values[KIND_KEY]
    weights = take_weights(document.edge_columns, manifest["weights"], len(tails))
    edges = restore_columns(document.edge_columns, manifest["edge_columns"], len(tails))[ATTRIBUTE]
    fields = {
        "kind": kind or saved_kind,
        "directed": document.directed,
        "names": own.get("name"),
        "node_attributes": nodes[ATTRIBUTE],
        "params": manifest["params"],
    }
    if "facts" not in manifest:
        fields |= version1.facts_of(manifest["params"], saved_kind, nodes[ATTRIBUTE], document)
    else:
        fields |= facts_from_json(manifest["facts"]) | {"spacing": own.get("spacing")}
        if manifest["size"] != [n_nodes, len(tails)]:  # another tool has edited the graph
            fields |= UNKNOWN_EDGES
    if fields["kind"] != saved_kind:
        fields |= {**UNKNOWN_EDGES, "weight_type": None}
    if fields.get("spacing") is not None and fields["spacing"].dtype == object:
        fields["spacing"] = None  # nodes that another tool added have none
    if "rows" in manifest:
        fields["node_rows"] = decode_sets(own["rows"], _checked_count(manifest["rows"]["count"]))
        fields["given_row_names"] = manifest["rows"]["names"]
    cls = Hypergraph if manifest["hypergraph"] else Graph
    if not document.directed or fields["kind"] != saved_kind:
        return cls.from_edges(
            n_nodes, tails, document.heads, weights, edge_attributes=edges, **fields
        )
    offsets, order = group_by(tails, n_nodes)  # neighbors stay in the order of the file
    return cls(
        Adjacency.of(offsets, document.heads[order], checked_weights(weights, len(tails))[order]),
        edge_attributes={name: column[order] for name, column in edges.items()},
        **fields,
    )


def _restore_clustering(
    graph: Graph, record: dict[str, Any], nodes: dict[str, dict[str, Array]]
) -> Clustering:
    rows = record.get("rows", nodes[OWN])
    node_labels = _as_labels(nodes[OWN]["cluster"])
    labels = _as_labels(rows["row_cluster"]) if "row_cluster" in rows else node_labels
    highest = int(max(labels.max(initial=NOISE), node_labels.max(initial=NOISE)))
    n_clusters = _checked_count(max(record["n_clusters"], highest + 1))
    members = Members.from_labels(labels, n_clusters)
    if "clusters" in rows:
        members = decode_sets(rows["clusters"], n_clusters).transposed()
    models, names = record["models"], record.get("names", ())
    fields: dict[str, Any] = {
        "labels": labels,
        "members": members,
        "models": [*models, *[{}] * (n_clusters - len(models))] if models else (),
        "names": [*names, *[None] * (n_clusters - len(names))],
        "row_attributes": record.get("row_attributes", nodes.get(ROW_ATTRIBUTE)),
        "params": record["params"],
        "verbatim": True,
    }
    saved = record.get("hierarchy")
    if saved is None or saved["n_nodes"] != graph.n_nodes:  # a tree does not outlive an edit
        result = Clustering(graph, node_labels, **fields)
    else:
        tree = hierarchy.restored(saved, graph, _as_labels(nodes[OWN]["leaf"]))
        result = LeveledClustering(tree, node_labels, **fields)
    return result._copy(edits=tuple(map(str, record.get("edits", ()))))


def _as_labels(column: Array) -> Ints:
    """Return cluster ids, with noise for the nodes that another tool added."""
    if column.dtype == object:
        return np.array([NOISE if label is None else label for label in column], dtype=np.int64)
    return column


def _checked_count(count: Any) -> int:
    count = check_integer(count, "A count of rows or clusters", minimum=0)
    require_memory(64 * count, f"A file of {count:,} rows or clusters", "Check the file")
    return count
