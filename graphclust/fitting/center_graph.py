"""The graph that a method with centers ends on: a star around each center."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from graphclust.model import NOISE, Clustering, Graph, Members, Source
from graphclust.runtime.arrays import Floats, Ints


def star_clustering(
    source: Source,
    labels: Ints,
    costs: Floats,
    models: Sequence[Mapping[str, Any]],
    params: Mapping[str, Any],
) -> Clustering:
    """Link each row that is not noise to its center, at its cost. Each star is a cluster.

    The centers follow the rows as nodes, in the order of the clusters' final labels.
    """
    numbered = Clustering(Graph(None, kind="distance", source=source), labels, models=models)
    labels, n_centers = numbered.labels, numbered.n_clusters
    rows = np.flatnonzero(labels != NOISE)
    edges = rows, source.n_rows + labels[rows], costs[rows]
    graph = graph_with_hubs(source, edges, "center", n_centers, builder="stars")
    node_labels = np.append(labels, np.arange(n_centers))
    return Clustering(graph, node_labels, labels=labels, models=numbered.models, params=params)


def graph_with_hubs(
    source: Source, edges: tuple[Ints, Ints, Floats], role: str, n_hubs: int, *, builder: str
) -> Graph:
    """Return a distance graph of the rows, followed by ``n_hubs`` nodes that stand for none."""
    n_rows, names = source.n_rows, source.row_names
    return Graph.from_edges(
        n_rows + n_hubs,
        *edges,
        kind="distance",
        names=None if names is None else [*names.tolist(), *(f"{role} {i}" for i in range(n_hubs))],
        node_attributes={f"is_{role}": np.arange(n_rows + n_hubs) >= n_rows},
        node_rows=Members.from_labels(np.arange(n_rows), n_rows + n_hubs),
        params={"builder": builder, **source.measure.params},
        source=source,
    )
