"""The form of a graph that community detection works on."""

from graphclust.model import Adjacency, Graph
from graphclust.runtime.arrays import Ints


def affinities(graph: Graph, groups: Ints | None = None) -> Adjacency:
    """Return undirected similarities between the graph's groups of equal rows.

    ``groups`` may number these in another order than that of rank.
    """
    simple = graph.to_undirected().to_similarity()
    if simple.weights.min(initial=0) < 0:
        raise ValueError(
            f"Communities need similarities of at least 0, got {simple.weights.min():g}. "
            "Drop the negative edges with graph.select_edges(graph.weights >= 0)."
        )
    return simple.adjacency.contracted(graph.groups if groups is None else groups, graph.n_groups)
