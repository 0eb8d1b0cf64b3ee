"""The shared-nearest-neighbor graph."""

from typing import Literal

import numpy as np

from graphclust.model import Adjacency, Graph, SharedNeighbors, as_graph
from graphclust.runtime import check_choice, check_integer, configure, kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints


def snn_graph(
    knn: Graph,
    *,
    mutual: bool = True,
    weight: Literal["count", "jaccard", "rank"] = "count",
    min_shared: int = 1,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Graph:
    """Link neighbors by how many neighbors they share, in O(n k²) time.

    Each row counts among its own neighbors. Under cosine and other bounded measures, a listed
    row that has nothing in common with the row (distance 1) is not its neighbor.

    Parameters
    ----------
    knn : Graph
        A directed neighbor graph. In an undirected one, a node's list holds all its neighbors.
    mutual : bool, default=True
        Link only rows that list each other. If False, either listing will do.
    weight : {"count", "jaccard", "rank"}, default="count"
        The number of shared neighbors; that number over the size of the two lists' union; or the
        sum of ``(k + 1 - r) * (k + 1 - r')`` over their ranks in the lists, a row's own being 0.
    min_shared : int, default=1
        Rows that share fewer neighbors are not linked.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Graph
        An undirected similarity graph on the same nodes.

    Examples
    --------
    >>> snn_graph(knn_graph([[0], [1], [3], [7]], n_neighbors=2)).weights
    array([3., 3., 3., 3., 3., 3.])
    """
    check_choice(weight, "weight", ("count", "jaccard", "rank"))
    min_shared = check_integer(min_shared, "min_shared")
    knn = as_graph(knn)
    lists = true_neighbors(knn)
    with configure(n_jobs=n_jobs, progress=progress):
        edges = _link(lists, bool(mutual), weight, min_shared)
    params = {"builder": "snn_graph", "mutual": mutual, "weight": weight, "min_shared": min_shared}
    return knn.replace(
        edges=edges,
        kind="similarity",
        directed=False,
        weight_type=SharedNeighbors(weight, min_shared),
        edge_attributes={},
        params={**knn.params, **params},
    )


def true_neighbors(knn: Graph) -> Adjacency:
    """Return the lists of a neighbor graph without loops and rows that have nothing in common."""
    knn = knn if knn.directed else knn.to_undirected().to_directed()
    is_true = knn.tails != knn.indices
    if knn.bounded:
        is_true &= knn.weights != 1
    return (knn if is_true.all() else knn.select_edges(is_true)).adjacency


def _link(lists: Adjacency, mutual: bool, weight: str, min_shared: int) -> Adjacency:
    n_nodes, k = lists.n_nodes, int(np.diff(lists.indptr).max(initial=0))
    scores = np.empty(len(lists.indices))
    options = mutual, min_shared, weight == "jaccard", k + 1 if weight == "rank" else 0
    run_in_chunks(
        _score_edges, n_nodes, lists.indptr, lists.indices, *options, scores,
        chunk=max(2048, n_nodes // 256), label="Shared neighbors",
    )  # fmt: skip
    kept = scores > 0
    return Adjacency.from_pairs(lists.tails[kept], lists.indices[kept], scores[kept], n_nodes)


@kernel
def _score_edges(
    start: int, stop: int, indptr: Ints, indices: Ints,
    mutual: bool, min_shared: int, as_jaccard: bool, top_rank: int, scores: Floats,
) -> None:  # fmt: skip
    """Score each linked pair at one of its stored edges, and leave 0 at the others."""
    places = np.zeros(len(indptr) - 1, dtype=np.int32)  # 1 + the rank in the current node's list
    for node in range(start, stop):
        first, last = indptr[node], indptr[node + 1]
        places[node] = 1
        for edge in range(first, last):
            places[indices[edge]] = edge - first + 2
        for edge in range(first, last):
            other = indices[edge]
            theirs = indices[indptr[other] : indptr[other + 1]]
            shared, is_mutual = 1, False
            for rank in range(len(theirs)):
                shared += places[np.uint32(theirs[rank])] > 0
                is_mutual |= theirs[rank] == node
            if shared < min_shared or (other < node if is_mutual else mutual):
                scores[edge] = 0
            elif top_rank:
                scores[edge] = top_rank * (top_rank + 1 - places[other])
                for rank in range(len(theirs)):
                    if places[theirs[rank]]:
                        scores[edge] += (top_rank - 1 - rank) * (
                            top_rank + 1 - places[theirs[rank]]
                        )
            else:
                scores[edge] = shared / (
                    last - first + len(theirs) + 2 - shared if as_jaccard else 1
                )
        places[node] = 0
        for edge in range(first, last):
            places[indices[edge]] = 0
