"""Clustering the rows of one cluster again."""

from typing import Any, TypeVar

import numpy as np

from graphclust.methods.cluster import function
from graphclust.methods.cluster.guided import guidance_of
from graphclust.model import NOISE, Clustering, Graph, Source
from graphclust.model.degenerate import DegenerateClusteringWarning, no_degenerate_warnings
from graphclust.model.views import counted
from graphclust.refine.edits import divided
from graphclust.runtime import check_integer, warn_caller
from graphclust.runtime.arrays import Ints

Result = TypeVar("Result", bound=Clustering)


def split(
    result: Result, cluster: Any, n_clusters: int | None, method: Any, options: dict[str, Any]
) -> Result:
    """See `Clustering.split`."""
    id_ = result.id_of(cluster)
    rows = result.members[id_]
    least = 2 if n_clusters is None else check_integer(n_clusters, "n_clusters", minimum=2)
    part = _part_of(result, id_) if len(rows) else None
    n_distinct = len(part.distinct) if isinstance(part, Source) else part.n_groups if part else 0
    if part is None or n_distinct < least:
        raise ValueError(
            f"Cluster {id_} has {counted(n_distinct, 'distinct row')}, too few for {least} parts."
        )
    if method is None and isinstance(part, Source) and result.graph.node_rows is None:
        options = _lasting_guidance(result.graph, rows) | options
    with no_degenerate_warnings():
        parts = _parts(part, n_clusters, method, options)
    is_of_nodes = isinstance(part, Graph) and part.node_rows is not None  # it labels all rows
    labels = parts.labels[rows] if is_of_nodes else parts.labels
    found = np.unique(labels[labels != NOISE])
    if len(found) < 2:
        raise ValueError(f"The method found no parts in cluster {id_}. Try other options.")
    if n_clusters is not None and len(found) != n_clusters:
        warn_caller(
            f"Cluster {id_} fell into {len(found)} parts, not n_clusters={n_clusters}.",
            DegenerateClusteringWarning,
        )
    by_size = Clustering(Graph.from_edges(len(rows), [], [], kind="distance"), labels)
    return divided(result, id_, by_size.labels)


def _parts(
    part: Source | Graph, n_clusters: int | None, method: Any, options: dict[str, Any]
) -> Clustering:
    if method is None:
        parts = function.cluster(part, n_clusters, **options)
        return parts.recut(2) if parts.n_clusters < 2 and n_clusters is None else parts
    from graphclust.selection.recipes import as_recipe  # it imports scikit-learn, which is slow

    count = {} if n_clusters is None else {"n_clusters": n_clusters}
    return as_recipe(method).with_options(**options, **count)(part)


def _lasting_guidance(graph: Graph, rows: Ints) -> dict[str, Any]:
    """Return the guidance that a split must follow. A known class may well be divided."""
    options = guidance_of(graph, rows)
    options.pop("known", None)
    options.pop("batches", None)  # they have been moved together already
    return {name: values for name, values in options.items() if len(values)}


def _part_of(result: Clustering, id_: int) -> Source | Graph:
    """Return the rows, or the edges among them if the result was cut from the user's own graph."""
    graph, made = result.graph, result.origin or result
    while made.call is not None and hasattr(made.call.input, "call"):
        made = made.call.input
    was_given = made.call is not None and made.call.input is not None
    if graph.source is None or (graph.node_rows is None and (was_given or graph.has_other_views)):
        return graph.subgraph(result.node_labels == id_)
    return graph.source.subset(result.members[id_])
