"""The neighbor graph that `cluster` starts from, with its options chosen from the data."""

from typing import Any

import numpy as np

from graphclust.algorithms.union_find import components_of_pairs
from graphclust.builders.affinity import affinity_graph, as_lengths, intrinsic_dimension, is_line
from graphclust.builders.knn import knn_graph
from graphclust.builders.whitening import whiten
from graphclust.measures import Metric
from graphclust.model import Graph, Source, as_graph, is_graph
from graphclust.prepare import Weighting
from graphclust.prepare.automatic.preprocess import preprocess
from graphclust.prepare.remote import as_searchable
from graphclust.prepare.text.documents import has_vocabulary
from graphclust.runtime.arrays import evenly

LINE_FACTOR = 4
DOCUMENT_FACTOR = 2.5
LONGEST_GIVEN_LISTS = 100
NEAR_COPY = 1e-5  # of the typical distance between two rows
FEWEST_NEAR_COPIES = 0.01  # as a share of the rows, for a second search to be worth its time


def compared_rows(X: Any, metric: Metric | None, weighting: Weighting | None) -> Any:
    """Return the `Source` whose rows `cluster` compares, or the `Graph` that it was given."""
    rows = prepared_rows(X, metric, weighting)
    is_automatic = isinstance(rows, Source) and metric is weighting is None
    # `preprocess` leaves a Source as it is, whose columns the user has prepared.
    return whiten(rows) if is_automatic and rows.preparation is not None else rows


def prepared_rows(X: Any, metric: Metric | None, weighting: Weighting | None) -> Any:
    """Return what `compared_rows` does, before any whitening."""
    if is_graph(X):
        X = as_graph(X)
        if not X.is_implicit and metric is None:
            return X
    if metric is not None or weighting is not None:
        return as_searchable(X, metric=metric, weighting=weighting)
    return preprocess(X)


def similarity_graph(
    rows: Source | Graph, n_neighbors: int | None = None, exact: bool | None = None
) -> Graph:
    """Return the graph that `cluster` cuts."""
    if isinstance(rows, Graph) and not rows.n_nodes:
        raise ValueError("The graph has no nodes, so there is nothing to cluster.")
    if isinstance(rows, Graph) and rows.kind == "similarity":
        return rows
    return affinity_graph(adaptive_knn_graph(rows, n_neighbors, exact=exact))


def adaptive_knn_graph(
    X: Any, n_neighbors: int | None = None, *, exact: bool | None = None
) -> Graph:
    """Link each row to its nearest distinct rows, as many as suit the data.

    That is 15, and fewer among few rows. Documents get 2.5 times as many, since their nearest
    neighbors are less reliable. Rows along a line get 4 times as many, since chance gaps there are
    wide. Rows closer than 1e-5 of the typical distance count as equal.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame, list of texts, Source or Graph
        A distance graph gives its own shortest edges.
    n_neighbors : int, optional
        Use this number instead.
    exact : bool, optional
        See `knn_graph`.

    Examples
    --------
    >>> adaptive_knn_graph(np.random.default_rng(0).normal(size=(1000, 8)))
    Graph(1,000 nodes, 15,000 edges, directed, distance)
    """
    if is_graph(X) and not (graph := as_graph(X)).is_implicit:
        return _of_edges(graph, n_neighbors, exact)
    source = as_searchable(X)
    if (n_distinct := len(source.distinct)) == 1:
        return Graph.from_edges(
            source.n_rows, [], [], kind="distance", directed=True, source=source
        )
    k = n_neighbors or _usual_neighbors(n_distinct, source)
    knn = knn_graph(
        source, k if n_neighbors is None else n_neighbors, exact=exact, duplicates="once"
    )
    if (merged := _without_near_copies(knn)) is not None:
        return adaptive_knn_graph(merged, n_neighbors, exact=exact)
    if n_neighbors is None and is_line(intrinsic_dimension(knn)) and n_distinct // 5 > k:
        wider = knn_graph(
            source, min(LINE_FACTOR * k, n_distinct // 5), exact=exact, duplicates="once"
        )
        return wider if is_line(intrinsic_dimension(wider)) else knn
    return knn


def _of_edges(graph: Graph, k: int | None, exact: bool | None) -> Graph:
    if k is None:
        longest = int(graph.degrees.max(initial=1))
        has_lists = graph.directed and longest <= LONGEST_GIVEN_LISTS
        k = longest if has_lists else _usual_neighbors(graph.n_groups, None)
    if graph.has_whole_lists and graph.n_groups > 1:
        return knn_graph(graph, min(k, graph.n_groups - 1), exact=exact, duplicates="once")
    return knn_graph(graph, k)


def _usual_neighbors(n_rows: int, source: Source | None) -> int:
    k = int(np.clip(round(n_rows**0.37), 9, 15))
    if source is not None and has_vocabulary(source):
        k = int(DOCUMENT_FACTOR * k)
    elif source is not None and source.n_columns > 3:
        k = max(k, min(15, n_rows // 8))
    return min(k, max((n_rows - 1) // 4, min(2, n_rows // 2 - 1), 1))


def _without_near_copies(knn: Graph) -> Source | None:
    """Return the source with near-copies made equal, or None if it has too few."""
    source = knn.require_source()
    if source.is_remote:
        return None
    sample, firsts = evenly(source.distinct, 200), source.distinct
    limit = NEAR_COPY * np.median(as_lengths(source.distances(sample, np.roll(sample, 1)), source))
    nearest = as_lengths(knn.weights[knn.indptr[firsts]], source)
    if np.count_nonzero(nearest < limit) <= FEWEST_NEAR_COPIES * len(firsts):
        return None
    is_close, groups = as_lengths(knn.weights, source) < limit, source.groups
    sets = components_of_pairs(
        groups[knn.tails[is_close]], groups[knn.indices[is_close]], len(firsts)
    )
    hosts = firsts[np.unique(sets, return_index=True)[1]][sets]
    is_wide = (
        as_lengths(source.distances(firsts, hosts), source) > 10 * limit
    )  # a chain, not copies
    hosts = np.where(np.bincount(sets, is_wide)[sets] > 0, firsts, hosts)
    if np.count_nonzero(hosts != firsts) <= FEWEST_NEAR_COPIES * len(firsts) / 2:
        return None
    return source.with_fields(data=source.data[hosts[groups]], base=source.in_columns)
