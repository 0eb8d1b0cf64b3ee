"""The objects that every method shares. Nothing here clusters anything."""

from graphclust.model.adjacency import Adjacency
from graphclust.model.call import Call, records_call
from graphclust.model.clustering import NOISE, About, Cluster, Clustering
from graphclust.model.degenerate import DegenerateClusteringWarning, warns_if_degenerate
from graphclust.model.dendrogram import Dendrogram
from graphclust.model.facts import Distances, Links, NeighborSearch, SharedNeighbors
from graphclust.model.graph import Graph, Kind, as_graph, is_graph
from graphclust.model.members import Members
from graphclust.model.source import Source

__all__ = [
    "NOISE",
    "About",
    "Adjacency",
    "Call",
    "Cluster",
    "Clustering",
    "DegenerateClusteringWarning",
    "Dendrogram",
    "Distances",
    "Graph",
    "Kind",
    "Links",
    "Members",
    "NeighborSearch",
    "SharedNeighbors",
    "Source",
    "as_graph",
    "is_graph",
    "records_call",
    "warns_if_degenerate",
]
