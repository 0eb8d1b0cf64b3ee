"""Graphs from the documents of other tools."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphclust.io.graphml.document import KIND_KEY, Document, Hyperedges, take_weights
from graphclust.model import Graph, Kind
from graphclust.model.hypergraph import IS_HYPEREDGE, NODE_WEIGHT, Hypergraph
from graphclust.runtime.arrays import Array, Floats


def from_document(document: Document, kind: Kind | None, weight: str | None) -> Graph:
    params = dict(document.graph_values)
    recorded_kind = params.pop(KIND_KEY, "similarity")
    recorded_kind = "distance" if weight == "distance" else recorded_kind
    fields: dict[str, Any] = {"kind": kind or recorded_kind, "params": params}
    names, weights = _take_names(document), document.take_weights(weight)
    if document.hyperedges is not None:
        return _in_incidence_form(document, document.hyperedges, names, weights, weight, fields)
    flags = document.node_columns.get(IS_HYPEREDGE)
    cls = Hypergraph if flags is not None and flags.dtype == bool else Graph
    return cls.from_edges(
        len(names),
        document.tails,
        document.heads,
        weights,
        directed=document.directed,
        names=names,
        node_attributes=document.node_columns,
        edge_attributes=document.edge_columns,
        **fields,
    )


def _take_names(document: Document) -> list[Any]:
    """Return the ids, or the attribute ``name`` where ids are just 0, 1, ... or like ``n7``."""
    ids = document.node_ids
    if "name" in document.node_columns and all(
        id_ == str(node) or (id_[:1] == "n" and id_[1:].isdigit()) for node, id_ in enumerate(ids)
    ):
        return list(document.node_columns.pop("name").tolist())
    return ids


def _in_incidence_form(
    document: Document,
    hyperedges: Hyperedges,
    item_names: list[Any],
    pair_weights: Floats,
    weight: str | None,
    fields: dict[str, Any],
) -> Hypergraph:
    """Make a node of each hyperedge and of each edge, which is a hyperedge of two items."""
    n_items, n_sets, n_pairs = len(item_names), len(hyperedges.ids), len(pair_weights)
    weights = np.append(take_weights(hyperedges.columns, weight, n_sets), pair_weights)
    pairs = n_sets + np.arange(n_pairs)
    pins = np.column_stack(
        [
            np.concatenate([hyperedges.owners, pairs, pairs]),
            np.concatenate([hyperedges.nodes, document.tails, document.heads]),
        ]
    )
    owners, items = np.unique(pins, axis=0).T
    item_weights = take_weights(document.node_columns, NODE_WEIGHT, n_items)
    ids = [*hyperedges.ids, *[None] * n_pairs]
    columns = _stacked(
        (document.node_columns, n_items),
        (hyperedges.columns, n_sets),
        (document.edge_columns, n_pairs),
    )
    columns[IS_HYPEREDGE] = np.arange(n_items + len(ids)) >= n_items
    columns[NODE_WEIGHT] = np.append(item_weights, weights)
    return Hypergraph.from_edges(
        n_items + len(ids),
        items,
        n_items + owners,
        weights[owners],
        names=item_names + [id_ or f"hyperedge {index}" for index, id_ in enumerate(ids)],
        node_attributes=columns,
        **fields,
    )


def _stacked(*tables: tuple[Mapping[str, Array], int]) -> dict[str, Any]:
    """Put tables of the given lengths one below another, with None where one lacks a column."""
    return {
        name: [
            value
            for columns, length in tables
            for value in (columns[name].tolist() if name in columns else [None] * length)
        ]
        for name in dict.fromkeys(name for columns, _ in tables for name in columns)
    }
