"""The result of cutting a graph."""

from graphclust.model.clustering.about import About
from graphclust.model.clustering.cluster import Cluster
from graphclust.model.clustering.labels import NOISE
from graphclust.model.clustering.result import Clustering

__all__ = ["NOISE", "About", "Cluster", "Clustering"]
