"""Connected components: each part of the graph that no edge leaves is a cluster."""

import numpy as np

from graphclust.algorithms.union_find import components_of_pairs
from graphclust.model import Adjacency, Clustering, Graph, as_graph, warns_if_degenerate
from graphclust.runtime.arrays import Bools, Ints


@warns_if_degenerate(
    finer="Keep fewer edges: lower n_neighbors or radius, or raise min_shared",
    fuller="Keep more edges, or lower min_cluster_size",
    coarser="Keep more edges, or raise min_cluster_size",
)
def connected_components(graph: Graph, *, min_cluster_size: int = 1) -> Clustering:
    """Make each connected part of the graph a cluster, in time linear in the edges.

    Parameters
    ----------
    graph : Graph
        Any graph. Directions and weights are ignored, and equal rows count as connected.
    min_cluster_size : int, default=1
        Components with fewer rows are noise.

    Examples
    --------
    >>> graph = Graph.from_edges(5, [0, 2, 3], [1, 3, 4], kind="similarity")
    >>> connected_components(graph).labels
    array([1, 1, 0, 0, 0])
    """
    graph = as_graph(graph)
    if graph.is_implicit:
        labels: Ints = np.zeros(graph.n_nodes, dtype=np.int64)
    else:
        labels = label_components(graph)
    params = {"method": "connected_components", "min_cluster_size": min_cluster_size}
    return Clustering(graph, labels, params=params, min_cluster_size=min_cluster_size)


def label_components(graph: Graph, kept: Bools | slice = slice(None)) -> Ints:
    """Label each node by its component under the kept edges, with equal rows connected."""
    tails, heads = graph.groups[graph.tails[kept]], graph.groups[graph.indices[kept]]
    return components_of_pairs(tails, heads, graph.n_groups)[graph.groups]


def component_labels(adjacency: Adjacency) -> Ints:
    """Return the component of each node, numbered by lowest node."""
    return components_of_pairs(adjacency.tails, adjacency.indices, adjacency.n_nodes)
