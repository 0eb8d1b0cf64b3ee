"""New graphs on other nodes: some of them, or groups of them."""

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from graphclust.model.adjacency import Adjacency, sort_edges
from graphclust.model.graph.checks import checked_groups, checked_nodes
from graphclust.model.immutable import agreed_values
from graphclust.model.members import matched_by_name
from graphclust.runtime.arrays import starts_of_runs

if TYPE_CHECKING:
    from graphclust.model.graph.core import Graph

G = TypeVar("G", bound="Graph")


def subgraph(graph: G, nodes: Any) -> G:
    """See `Graph.subgraph`."""
    if getattr(nodes, "dtype", None) == np.bool_:
        nodes = matched_by_name(nodes, graph.names)
    nodes = checked_nodes(nodes, graph.n_nodes, graph.names)
    place = np.full(graph.n_nodes, -1)
    place[nodes] = np.arange(len(nodes))
    fields: dict[str, Any] = {
        "names": None if graph.names is None else graph.names[nodes],
        "node_attributes": {name: values[nodes] for name, values in graph.node_attributes.items()},
        "spacing": None if graph.spacing is None else graph.spacing[nodes],
        "weight_type": graph.weight_type,
        "radius": graph.radius,
    }
    if graph.node_rows is not None:
        fields["node_rows"] = graph.node_rows.merged(place, len(nodes))
    elif graph.source is not None:
        fields["source"] = graph.source.subset(nodes)
    if graph.is_implicit:
        return graph.replace(**fields)
    tails, heads = place[graph.tails], place[graph.indices]
    kept = np.flatnonzero((tails >= 0) & (heads >= 0))
    within = np.zeros_like(kept) if graph.directed else heads[kept]  # lists keep their order
    kept = kept[sort_edges(tails[kept], within, len(nodes))]
    return graph.replace(
        edges=Adjacency.from_sorted(tails[kept], heads[kept], graph.weights[kept], len(nodes)),
        edge_attributes={name: values[kept] for name, values in graph.edge_attributes.items()},
        **fields,
    )


def contracted(graph: "Graph", labels: Any) -> dict[str, Any]:
    """Return the arguments of `Graph.from_edges` for `Graph.contract`, with parallel edges."""
    labels = matched_by_name(getattr(labels, "node_labels", labels), graph.names)
    groups, names = checked_groups(labels, graph.n_nodes)
    tails, heads = groups[graph.tails], groups[graph.indices]
    kept = graph.once & (tails != heads) & (tails >= 0) & (heads >= 0)
    order = np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :]
    starts = np.flatnonzero(starts_of_runs(groups[order]))
    columns = {k: agreed_values(v[order], starts) for k, v in graph.node_attributes.items()}
    return {
        "n_nodes": len(names),
        "tails": tails[kept],
        "heads": heads[kept],
        "weights": graph.weights[kept],
        "kind": graph.kind,
        "directed": graph.directed,
        "names": None if names.tolist() == list(range(len(names))) else names,
        "node_attributes": columns,
        "edge_attributes": {name: values[kept] for name, values in graph.edge_attributes.items()},
        "node_rows": graph.members.merged(groups, len(names)),
        "given_row_names": graph.row_names if graph.source is None else None,
        "params": {**graph.params, "builder": "contract"},
        "source": graph.source,
        "weight_type": graph.weight_type if graph.kind == "distance" else None,
        "has_other_views": graph.has_other_views,
    }
