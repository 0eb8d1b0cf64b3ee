"""The form of a graph that community detection works on."""

from graphclust.model import Adjacency, Graph


def affinities(graph: Graph) -> Adjacency:
    """Return undirected similarities between the graph's groups of equal rows, in order of rank."""
    simple = graph.to_undirected().to_similarity()
    if simple.weights.min(initial=0) < 0:
        raise ValueError(
            f"Communities need similarities of at least 0, got {simple.weights.min():g}. "
            "Drop the negative edges with graph.select_edges(graph.weights >= 0)."
        )
    return simple.adjacency.contracted(graph.groups, graph.n_groups)
