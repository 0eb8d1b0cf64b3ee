"""The objects that every method shares. Nothing here clusters anything."""

from graphclust.model.adjacency import Adjacency
from graphclust.model.clustering import NOISE, Cluster, Clustering
from graphclust.model.degenerate import DegenerateClusteringWarning, warns_if_degenerate
from graphclust.model.dendrogram import Dendrogram
from graphclust.model.graph import Graph, Kind, check_graph
from graphclust.model.members import Members
from graphclust.model.source import Source

__all__ = [
    "NOISE",
    "Adjacency",
    "Cluster",
    "Clustering",
    "DegenerateClusteringWarning",
    "Dendrogram",
    "Graph",
    "Kind",
    "Members",
    "Source",
    "check_graph",
    "warns_if_degenerate",
]
