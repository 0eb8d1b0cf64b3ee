"""Taking the graphs of networkx and igraph wherever a `Graph` will do."""

import sys
from typing import Any

from graphclust.model.graph import convert
from graphclust.model.graph.core import Graph


def is_graph(value: object) -> bool:
    """Tell whether a value is a `Graph`, or a graph of networkx or igraph."""
    return isinstance(value, Graph) or _library_of(value) is not None


def as_graph(graph: Any, name: str = "graph") -> Graph:
    """Return a `Graph` as it is, and convert a graph of networkx or igraph.

    Its edge attribute ``weight``, 1 where absent, is a similarity, unless `Graph.to_networkx` or
    `Graph.to_igraph` recorded that it is a distance. Parallel similarities add up.
    """
    if isinstance(graph, Graph):
        return graph
    library = _library_of(graph)
    if library is None:
        raise TypeError(
            f"{name} must be a graphclust Graph, or a networkx or igraph graph, got "
            f"{type(graph).__name__}. Build one from rows with knn_graph(X), or from a matrix "
            "with Graph.from_scipy."
        )
    read = convert.edges_of_networkx if library == "networkx" else convert.edges_of_igraph
    converted = Graph.from_edges(**read(graph, None, "weight", default_kind="similarity"))
    return converted.without_parallel_edges()


def _library_of(value: object) -> str | None:
    for library in ("networkx", "igraph"):  # neither is imported: its graph implies that it is
        if isinstance(value, getattr(sys.modules.get(library), "Graph", ())):
            return library
    return None
