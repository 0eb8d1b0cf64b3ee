"""New graphs on the same nodes: trimmed, directed, undirected or simple."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from graphclust.model.adjacency import Adjacency, closest_of_each_pair, sort_edges
from graphclust.model.immutable import agreed_values
from graphclust.runtime import check_integer
from graphclust.runtime.arrays import Array, Floats, Ints, starts_of_runs

if TYPE_CHECKING:
    from graphclust.model.graph.core import Graph

G = TypeVar("G", bound="Graph")


def stored(
    n_nodes: int, tails: Ints, heads: Ints, weights: Floats, kind: str, directed: bool
) -> tuple[Adjacency, Ints]:
    """Store listed edges as a graph does. Also return each stored edge's place in the list."""
    if directed:
        given = np.lexsort((weights if kind == "distance" else -weights, tails))
        edges = Adjacency.from_sorted(tails[given], heads[given], weights[given], n_nodes)
    else:  # the edges' numbers travel in place of their weights
        edges = Adjacency.from_pairs(tails, heads, np.arange(float(len(tails))), n_nodes)
        given = edges.weights.astype(np.int64)
        edges = edges._replace(weights=weights[given])
    return edges, given


def with_edges(graph: G, chosen: Array, **fields: Any) -> G:
    """Keep the stored edges that a mask or an index picks. Their tails must stay in order."""
    kept = graph.tails[chosen], graph.indices[chosen], graph.weights[chosen]
    return graph.replace(
        edges=Adjacency.from_sorted(*kept, graph.n_nodes),
        edge_attributes={name: values[chosen] for name, values in graph.edge_attributes.items()},
        weight_type=graph.weight_type,
        **fields,
    )


def nearest(graph: G, n_neighbors: int) -> G:
    """See `Graph.nearest`."""
    k = check_integer(n_neighbors, "n_neighbors")
    if not graph.directed:
        raise ValueError(f"Only a directed neighbor graph can be trimmed, got {graph!r}.")
    if k >= graph.degrees.max(initial=0):
        return graph
    lists, search = graph.to_directed(), graph.search
    if search is not None and k <= search.n_neighbors:
        search = replace(search, n_neighbors=k, keep_ties=False)
    return with_edges(
        lists,
        np.arange(len(graph.indices)) - graph.indptr[graph.tails] < k,
        search=search,
        has_whole_lists=graph.has_whole_lists and search is not graph.search,
        params={**graph.params, "n_neighbors": k},
    )


def to_directed(graph: G) -> G:
    """See `Graph.to_directed`."""
    if graph.has_whole_lists:
        return graph
    tails, costs = graph.tails, _costs(graph)
    if graph.directed and ((costs[1:] >= costs[:-1]) | (tails[1:] != tails[:-1])).all():
        return graph
    order = np.lexsort(
        (costs, tails) if graph.directed else (graph.rank[graph.indices], costs, tails)
    )
    return with_edges(graph, order, directed=True)


def to_undirected(graph: G) -> G:
    """See `Graph.to_undirected`."""
    if graph.is_implicit:
        return graph
    if not graph.directed and graph._is_simple:
        return graph
    if not graph.directed and graph.adjacency.is_sorted_and_simple:
        return with_edges(graph, graph.tails != graph.indices)
    simple = graph.without_parallel_edges() if graph.kind == "similarity" else graph
    best = closest_of_each_pair(simple.adjacency, _costs(simple))
    columns = {name: values[best] for name, values in simple.edge_attributes.items()}
    return _from_listed(simple, best, simple.weights[best], columns, directed=False)


def without_parallel_edges(graph: G) -> G:
    """See `Graph.without_parallel_edges`."""
    if graph.is_implicit or graph.has_whole_lists or graph.adjacency.is_sorted_and_simple:
        return graph
    tails, heads = graph.tails, graph.indices
    order = sort_edges(tails, heads, graph.n_nodes)
    order = order[graph.once[order]]
    starts = np.flatnonzero(starts_of_runs(tails[order], heads[order]))
    if len(starts) == len(order):
        return graph
    combine = np.add if graph.kind == "similarity" else np.minimum
    weights = combine.reduceat(graph.weights[order], starts)
    columns = {k: agreed_values(v[order], starts) for k, v in graph.edge_attributes.items()}
    return _from_listed(graph, order[starts], weights, columns, directed=graph.directed)


def _from_listed(
    graph: G, chosen: Ints, weights: Floats, columns: Mapping[str, Array], *, directed: bool
) -> G:
    """Keep some stored edges, among which an undirected one is listed once."""
    listed = graph.n_nodes, graph.tails[chosen], graph.indices[chosen], weights
    edges, given = stored(*listed, graph.kind, directed)
    return graph.replace(
        edges=edges,
        edge_attributes={name: column[given] for name, column in columns.items()},
        directed=directed,
        weight_type=graph.weight_type,
    )


def _costs(graph: G) -> Floats:
    """The weights, signed so that less is closer."""
    return graph.weights if graph.kind == "distance" else -graph.weights
