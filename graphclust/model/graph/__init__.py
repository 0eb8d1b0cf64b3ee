"""The one graph model that every method builds and cuts."""

from graphclust.model.graph.core import Graph, Kind
from graphclust.model.graph.foreign import as_graph, is_graph

__all__ = ["Graph", "Kind", "as_graph", "is_graph"]
