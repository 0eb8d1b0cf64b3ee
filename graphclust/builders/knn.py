"""The k-nearest-neighbor graph."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from graphclust.builders.cross_neighbors import (
    checked_batches,
    edges_into_groups,
    rows_of_batches,
    shares_of,
    stacked,
)
from graphclust.measures import Metric
from graphclust.model import Adjacency, Distances, Graph, NeighborSearch, Source, as_graph, is_graph
from graphclust.neighbors.cache import index_of
from graphclust.neighbors.duplicates import lists_of_rows
from graphclust.neighbors.search import search
from graphclust.neighbors.ties import lists_with_ties
from graphclust.prepare import Weighting, as_source
from graphclust.prepare.remote import as_searchable
from graphclust.runtime import (
    check_choice,
    check_integer,
    check_number,
    configure,
    one_blas_thread,
    require_memory,
    warn_caller,
)

SORTING_BYTES = 72  # per edge, where lists from several searches are merged


def knn_graph(
    X: Any,
    n_neighbors: int = 15,
    *,
    metric: Metric | None = None,
    weighting: Weighting | None = None,
    exact: bool | None = None,
    min_recall: float = 0.95,
    duplicates: Literal["each", "once"] = "each",
    keep_ties: bool = False,
    batches: Any = None,
    among: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Graph:
    """Link each row to its nearest other rows.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame, list of texts or Graph
        The rows. A graph gives each node's closest edges, with no new search, so an edge that was
        removed stays away. Only another ``metric``, or more than an unedited neighbor graph holds,
        searches its data again; to do so for any graph, pass ``graph.source``.
    n_neighbors : int, default=15
        Lowered, with a warning, if there are not that many other rows.
    metric, weighting
        See `as_source`.
    exact : bool, optional
        By default, search is approximate where that saves time. True forces exact search. False
        prefers approximate search, which still turns exact where it cannot do better.
    min_recall : float, default=0.95
        The least share of true neighbors that approximate search may find, measured on a sample.
    duplicates : {"each", "once"}, default="each"
        With "once", equal rows take one place in a list, so that they cannot fill it.
    keep_ties : bool, default=False
        Also list every row that is exactly as near as the last neighbor, unless it has nothing in
        common with the row. Lists then differ in length, and search is exact.
    batches : one label per row, optional
        Take an equal share of the neighbors, and at least one, from each batch, so that a shift
        between batches cannot keep them apart. The node attribute ``batch`` holds the labels.
    among : data, optional
        Find the neighbors among these other rows. ``X`` is prepared in the same way as they are.
        The nodes are the rows of ``X``, marked by the attribute ``is_query``, and then those of
        ``among``, which list no neighbors.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Graph
        A directed distance graph. Each list is ordered nearest first, and ties go to the lowest
        rank. ``params`` records ``exact`` and ``estimated_recall``, and ``n_ties`` if kept.

    Examples
    --------
    >>> knn_graph([[0], [1], [3], [9]], n_neighbors=2).indices.reshape(4, 2)
    array([[1, 2],
           [0, 2],
           [1, 0],
           [2, 1]], dtype=int32)
    """
    n_neighbors = check_integer(n_neighbors, "n_neighbors")
    check_choice(exact, "exact", (None, True, False))
    check_number(min_recall, "min_recall", maximum=1)
    check_choice(duplicates, "duplicates", ("each", "once"))
    X = as_graph(X) if is_graph(X) else X
    wanted = NeighborSearch(n_neighbors, bool(exact), duplicates, bool(keep_ties))
    with configure(n_jobs=n_jobs, progress=progress), one_blas_thread():
        if batches is not None or among is not None:
            if keep_ties or (batches is not None and among is not None):
                raise ValueError("Choose only one of batches, among and keep_ties.")
            source = as_source(X if among is None else among, metric=metric, weighting=weighting)
            options = {"exact": exact, "min_recall": min_recall}
            if among is None:
                return _across_batches(source, batches, wanted, options)
            return _among(stacked(X, source), source.n_rows, wanted, options)
        is_explicit = isinstance(X, Graph) and not X.is_implicit
        if is_explicit and not X.is_of_points:
            return _nearest_edges(X, n_neighbors, keep_ties)
        source = as_searchable(X, metric=metric, weighting=weighting)
        if is_explicit and X.source is source and (not X.has_whole_lists or _answers(X, wanted)):
            return _nearest_edges(X, n_neighbors, keep_ties)
        return _search(source, wanted, keep_ties or exact, min_recall)


def _answers(graph: Graph, wanted: NeighborSearch) -> bool:
    """Tell whether a graph's whole lists hold the neighbors that are asked for."""
    done = graph.search
    return (
        done is not None
        and done.n_neighbors >= wanted.n_neighbors
        and done.exact >= wanted.exact
        and done.keep_ties >= wanted.keep_ties
        and (done.duplicates == wanted.duplicates or not graph.require_source().has_duplicates)
    )


def _nearest_edges(graph: Graph, k: int, keep_ties: bool) -> Graph:
    """Read the neighbors off a graph's own edges."""
    if not graph.has_whole_lists:
        graph = graph.without_parallel_edges().to_directed()
        graph = graph.select_edges(graph.tails != graph.indices)
    if not keep_ties:
        return graph.nearest(k)
    if graph.search is not None and graph.search.n_neighbors == k and graph.has_whole_lists:
        return graph
    last = np.minimum(graph.indptr[:-1] + k, graph.indptr[1:])[graph.tails] - 1
    is_tie = (graph.weights == graph.weights[last]) & ~(graph.bounded & (graph.weights == 1))
    trimmed = graph.select_edges((np.arange(len(last)) <= last) | is_tie)
    search = replace(graph.search or NeighborSearch(k), n_neighbors=k, keep_ties=True)
    trimmed = trimmed.replace(search=search, has_whole_lists=graph.has_whole_lists)
    return trimmed.with_params(n_neighbors=k)


def _search(source: Source, wanted: NeighborSearch, exact: bool | None, min_recall: float) -> Graph:
    n_rows, once = source.n_rows, wanted.duplicates == "once"
    k = _at_most(wanted.n_neighbors, (len(source.distinct) if once else n_rows) - 1)
    _require_room(n_rows, k)
    length = min(k + 1, len(source.distinct))  # each row finds itself too
    index = index_of(source, length)
    found = search(index, index.rows, length, exact=exact, min_recall=min_recall)
    lists = lists_of_rows(source, found.lists, k, once=once)
    edges = Adjacency.of(np.arange(n_rows + 1) * k, lists.ids.ravel(), lists.distances.ravel())
    ties = {}
    if wanted.keep_ties and k:
        edges = lists_with_ties(source, index, lists, once=once)
        ties["n_ties"] = len(edges.indices) - n_rows * k
    done = replace(wanted, n_neighbors=k)
    graph = _graph_of(source, done, edges, found.exact, found.recall, has_whole_lists=True)
    return graph.with_params(**ties)


def _across_batches(
    source: Source, batches: Any, wanted: NeighborSearch, options: dict[str, Any]
) -> Graph:
    labels = checked_batches(batches, source.n_rows, source.index)
    groups = rows_of_batches(labels, source)
    counts, once = shares_of(wanted.n_neighbors, len(groups)), wanted.duplicates == "once"
    _require_room(source.n_rows, sum(counts), SORTING_BYTES)
    found = edges_into_groups(source, np.arange(source.n_rows), groups, counts, once, **options)
    done = replace(wanted, n_neighbors=sum(counts))
    graph = _graph_of(source, done, *found, node_attributes={"batch": labels})
    return graph.with_params(n_batches=len(groups))


def _among(
    source: Source, n_targets: int, wanted: NeighborSearch, options: dict[str, Any]
) -> Graph:
    """Link the first rows of a source to their nearest among its last ``n_targets``."""
    queries, targets = np.split(np.arange(source.n_rows), [-n_targets])
    k, once = _at_most(wanted.n_neighbors, n_targets), wanted.duplicates == "once"
    _require_room(len(queries), k, SORTING_BYTES)
    found = edges_into_groups(source, queries, [targets], [k], once, **options)
    marks = {"is_query": np.arange(source.n_rows) < len(queries)}
    return _graph_of(source, replace(wanted, n_neighbors=k), *found, node_attributes=marks)


def _at_most(k: int, n_others: int) -> int:
    if k > n_others:
        warn_caller(f"n_neighbors={k} is more than the {n_others} other rows; using {n_others}.")
    return min(k, n_others)


def _require_room(n_rows: int, k: int, per_edge: int = 24) -> None:
    work = f"A graph of {n_rows:,} rows with {k:,} neighbors"
    require_memory(per_edge * n_rows * k, work, "Lower n_neighbors")


def _graph_of(
    source: Source, done: NeighborSearch, edges: Adjacency, exact: bool, recall: float, **more: Any
) -> Graph:
    params = {
        "builder": "knn_graph",
        "n_neighbors": done.n_neighbors,
        **source.measure.params,
        "exact": exact,
        "estimated_recall": recall,
        "duplicates": done.duplicates,
    }
    return Graph(
        edges,
        kind="distance",
        directed=True,
        params=params,
        source=source,
        weight_type=Distances.under(source.measure),
        search=replace(done, exact=bool(exact)),
        **more,
    )
