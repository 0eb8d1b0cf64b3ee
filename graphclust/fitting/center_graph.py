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
    weights: Floats | None = None,
) -> Clustering:
    """Link each row that is not noise to its center, at its cost. Each star is a cluster.

    The centers follow the rows as nodes, in the order of the clusters' final labels. Clusters are
    numbered by falling total weight, then by lowest row.
    """
    ids, lowest = np.unique(labels, return_index=True)
    ids = ids[np.lexsort((lowest, -np.bincount(labels + 1, weights)[ids + 1]))]
    ids, numbers = ids[ids != NOISE], np.full(len(models) + 1, NOISE)
    numbers[ids] = np.arange(len(ids))
    labels, n_centers = numbers[labels], len(ids)
    rows = np.flatnonzero(labels != NOISE)
    edges = rows, source.n_rows + labels[rows], costs[rows]
    graph = graph_with_hubs(source, edges, "center", n_centers, builder="stars")
    node_labels = np.append(labels, np.arange(n_centers))
    models, is_weighted = [models[old] for old in ids], weights is not None
    return Clustering(
        graph, node_labels, labels=labels, models=models, params=params, verbatim=is_weighted
    )


def graph_with_hubs(
    source: Source, edges: tuple[Ints, Ints, Floats], role: str, n_hubs: int, *, builder: str
) -> Graph:
    """Return a distance graph of the rows, followed by ``n_hubs`` nodes that stand for none.

    The node of a row without an edge stands for no row either, so that row stays noise in any cut.
    """
    n_rows, names = source.n_rows, source.row_names
    is_linked = np.bincount(edges[0], minlength=n_rows)[:n_rows] > 0
    return Graph.from_edges(
        n_rows + n_hubs,
        *edges,
        kind="distance",
        names=None if names is None else [*names.tolist(), *(f"{role} {i}" for i in range(n_hubs))],
        node_attributes={f"is_{role}": np.arange(n_rows + n_hubs) >= n_rows},
        node_rows=Members.from_labels(
            np.where(is_linked, np.arange(n_rows), NOISE), n_rows + n_hubs
        ),
        params={"builder": builder, **source.measure.params},
        source=source,
    )
