"""The graph of mutual neighborhood values, and its hierarchy."""

import numpy as np

from graphclust.builders.snn import true_neighbors
from graphclust.model import Dendrogram, Graph, as_graph, records_call
from graphclust.model.adjacency import sort_edges
from graphclust.partition.linkage.agglomerate import agglomerate
from graphclust.partition.linkage.disconnected import joins_by_data
from graphclust.runtime.arrays import starts_of_runs


def mutual_graph(knn: Graph) -> Graph:
    """Link rows that list each other, by the sum of their places in each other's list.

    This is the mutual neighborhood value of Gowda and Krishna (1978). Places count from 1.

    Parameters
    ----------
    knn : Graph
        A directed neighbor graph. In an undirected one, a node's list holds all its neighbors.

    Returns
    -------
    Graph
        An undirected distance graph. Its edge attribute ``gap`` is the weight in ``knn``, negated
        if that is a similarity.

    Examples
    --------
    >>> mutual_graph(knn_graph([[0], [1], [3], [9]], n_neighbors=2)).weights
    array([2., 4., 2., 3., 4., 3.])
    """
    knn = as_graph(knn)
    lists = true_neighbors(knn)
    tails, heads = lists.tails, lists.indices
    places = np.arange(len(heads)) - lists.indptr[tails] + 1
    low, high = np.minimum(tails, heads), np.maximum(tails, heads)
    order = sort_edges(low, high, knn.n_nodes)
    repeats = np.flatnonzero(~starts_of_runs(low[order], high[order]))
    out, back = order[repeats - 1], order[repeats]
    linked = Graph.from_edges(
        knn.n_nodes,
        low[out],
        high[out],
        places[out] + places[back],
        kind="distance",
        edge_attributes={"gap": lists.weights[out] * (1 if knn.kind == "distance" else -1)},
    )
    params = {name: value for name, value in knn.params.items() if name != "bounded"}
    return knn.replace(
        edges=linked.edges,
        kind="distance",
        directed=False,
        edge_attributes=linked.edge_attributes,
        params={**params, "builder": "mutual_graph"},
    )


@records_call
def mutual_tree(graph: Graph, *, join_nearest: bool | None = None) -> Dendrogram:
    """Merge nodes by rising mutual neighborhood value, and the closer pair first among equals.

    Parameters
    ----------
    graph : Graph
        A `mutual_graph`, or any graph, of which that is then built.
    join_nearest : bool, optional
        See `agglomerate`.

    Examples
    --------
    >>> mutual_tree(knn_graph([[0], [1], [3], [9]], n_neighbors=2)).cut(height=2).labels
    array([0, 0, 1, 2])
    """
    join_nearest = joins_by_data(graph, join_nearest)
    if "gap" not in graph.edge_attributes:
        graph = mutual_graph(graph)
    gaps = graph.edge_attributes["gap"]
    gaps = gaps - gaps.min(initial=0)
    fractions = gaps / (2 * gaps.max(initial=0) or 1)  # values are whole, so this only breaks ties
    ordered = graph.with_weights(graph.weights + fractions, kind="distance")
    tree = agglomerate(ordered, "single", join_nearest=join_nearest)
    return Dendrogram(graph, tree.merges, np.floor(tree.heights), params={"method": "mutual_tree"})
