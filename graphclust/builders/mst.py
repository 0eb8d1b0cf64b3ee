"""The minimum spanning tree."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphclust.measures import Metric
from graphclust.model import Adjacency, Distances, Graph, as_graph, is_graph
from graphclust.neighbors.spanning_tree.boruvka import spanning_edges
from graphclust.prepare import Weighting, as_source
from graphclust.runtime import configure


def mst_graph(
    X: Any,
    *,
    metric: Metric | None = None,
    weighting: Weighting | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Graph:
    """Link all rows by the n - 1 edges of least total length. The tree is exact for any measure.

    Deleting its longest edges is single linkage. It costs about one exact neighbor search, in
    memory linear in the rows; groups that lie far apart add searches between them.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame, list of texts or Graph
        The rows. A graph stands for its data. An imported graph, which has none, gives the
        spanning forest of its own edges: the shortest distances or the largest similarities.
    metric, weighting
        See `as_source`.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Graph
        An undirected distance graph. Ties go to the lowest ranks, and each copy of a row hangs
        from the first one.

    Examples
    --------
    >>> tree = mst_graph([[0], [0], [4]])
    >>> tree.weights[tree.once]
    array([0., 4.])
    """
    X = as_graph(X) if is_graph(X) else X
    with configure(n_jobs=n_jobs, progress=progress):
        if isinstance(X, Graph) and X.source is None:
            return _forest_of(X.to_undirected()).with_params(builder="mst_graph")
        source = as_source(X, metric=metric, weighting=weighting)
        edges = Adjacency.from_pairs(*spanning_edges(source), source.n_rows)
    params = {"builder": "mst_graph", **source.measure.params}
    return Graph(
        edges,
        kind="distance",
        params=params,
        source=source,
        weight_type=Distances.under(source.measure),
        is_spanning_tree=True,
    )


def _forest_of(graph: Graph) -> Graph:
    tails, heads = graph.tails, graph.indices
    costs = graph.weights if graph.kind == "distance" else -graph.weights
    # Each edge's two directions sort side by side. SciPy gets its place, as it would lose a 0.
    order = np.lexsort((np.maximum(tails, heads), np.minimum(tails, heads), costs))
    once, shape = order[::2], (graph.n_nodes, graph.n_nodes)
    places = sparse.csr_array((np.arange(1.0, len(once) + 1), (tails[once], heads[once])), shape)
    chosen = csgraph.minimum_spanning_tree(places).data.astype(np.int64) - 1
    keep = np.zeros(len(order), dtype=bool)
    keep[order.reshape(-1, 2)[chosen]] = True
    return graph.select_edges(keep)
