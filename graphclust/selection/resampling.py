"""Smaller versions of data or of a graph, drawn by content so that row order does not matter."""

from typing import Any, NamedTuple

import numpy as np

from graphclust.builders.knn import knn_graph
from graphclust.builders.mst import mst_graph
from graphclust.builders.proximity import proximity_graph
from graphclust.model import Graph, Source
from graphclust.prepare.tables import take_rows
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
    return Resample(take_rows(X, rows), rows)


def _is_rebuildable(graph: Graph) -> bool:
    """Thinning would shorten neighbor lists and shatter a tree, so those are built again."""
    is_unedited = graph.is_implicit or graph.has_whole_lists or graph.is_spanning_tree
    return graph.is_of_points and is_unedited


def _rebuilt(graph: Graph, source: Source) -> Graph:
    if graph.is_implicit:
        return proximity_graph(source)
    if graph.is_spanning_tree or graph.search is None:
        return mst_graph(source)
    k, duplicates, keep_ties = (
        graph.search.n_neighbors,
        graph.search.duplicates,
        graph.search.keep_ties,
    )
    return knn_graph(source, k, duplicates=duplicates, keep_ties=keep_ties)


def _thinned(graph: Graph, share: float, rng: np.random.Generator) -> Graph:
    # The product of two random odd numbers gives both ways of an edge, and all copies, one lot.
    lots = (rng.integers(2**64, size=graph.n_groups, dtype=np.uint64) | np.uint64(1))[graph.groups]
    return graph.select_edges(lots[graph.tails] * lots[graph.indices] < share * 2.0**64)
