"""Smaller versions of data or of a graph, drawn by content so that row order does not matter."""

from typing import Any, NamedTuple

import numpy as np

from graphclust.builders.knn import knn_graph
from graphclust.model import Graph, Source
from graphclust.runtime.arrays import Ints


class Resample(NamedTuple):
    X: Any
    rows: Ints  # the original position of each of its rows


def resample(X: Any, source: Source | None, share: float, rng: np.random.Generator) -> Resample:
    """Keep a share of the rows or, of a graph that cannot be built again from those, of the edges.

    ``source`` is the prepared form of raw data, whose order decides the draw.
    """
    if isinstance(X, Graph) and not _is_rebuildable(X):
        return Resample(_thinned(X, share, rng), np.arange(X.members.n_rows))
    assert source is not None
    size = max(1, round(share * source.n_rows))
    rows = np.sort(source.order[rng.permutation(source.n_rows)[:size]])
    if isinstance(X, Graph):
        return Resample(_rebuilt(X, X.require_source().subset(rows)), rows)
    if isinstance(X, Source):
        return Resample(X.subset(rows), rows)
    from sklearn.utils import _safe_indexing

    return Resample(_safe_indexing(X, rows), rows)


def _is_rebuildable(graph: Graph) -> bool:
    """Thinning would shorten neighbor lists and shatter a tree, so those are built again."""
    if not graph.is_of_points or graph.is_implicit:
        return graph.is_implicit
    params, n_stored = graph.params, len(graph.indices)
    if params.get("builder") == "mst_graph":
        return graph.kind == "distance" and n_stored == 2 * (graph.n_nodes - 1)
    is_knn = params.get("builder") == "knn_graph" and graph.directed and graph.kind == "distance"
    return is_knn and n_stored == graph.n_nodes * params["n_neighbors"] + params.get("n_ties", 0)


def _rebuilt(graph: Graph, source: Source) -> Graph:
    params = graph.params
    if graph.is_implicit:
        return Graph(None, kind="distance", params=params, source=source)
    if params["builder"] == "mst_graph":
        from graphclust.builders.mst import mst_graph

        return mst_graph(source)
    options = {"duplicates": params["duplicates"], "keep_ties": "n_ties" in params}
    return knn_graph(source, params["n_neighbors"], **options)


def _thinned(graph: Graph, share: float, rng: np.random.Generator) -> Graph:
    # The product of two random odd numbers gives both ways of an edge, and all copies, one lot.
    lots = (rng.integers(2**64, size=graph.n_groups, dtype=np.uint64) | np.uint64(1))[graph.groups]
    return graph.select_edges(lots[graph.tails] * lots[graph.indices] < share * 2.0**64)
