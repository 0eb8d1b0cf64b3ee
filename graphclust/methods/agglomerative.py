"""Agglomerative clustering as an estimator."""

from typing import Any

from graphclust.builders.knn import knn_graph
from graphclust.builders.mst import mst_graph
from graphclust.builders.proximity import proximity_graph
from graphclust.measures import Metric
from graphclust.methods.base import GraphEstimator
from graphclust.model import Clustering, Dendrogram, Graph
from graphclust.partition.linkage.agglomerate import agglomerate, merge_graph
from graphclust.partition.linkage.all_pairs import EUCLIDEAN_LINKAGES, LINKAGES, Linkage
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.prepare import Weighting
from graphclust.runtime import check_choice, check_number


class Agglomerative(GraphEstimator):
    """Merge the closest clusters until ``n_clusters`` are left, or none are within ``height``.

    Graph: all pairs of rows, their minimum spanning tree for single linkage, their neighbor graph
    if ``n_neighbors`` is given, or the `Graph` that is passed in place of data. Cut: `agglomerate`.
    All pairs take 4 n² bytes, so about 31,000 distinct rows fit the default memory limit.

    Parameters
    ----------
    n_clusters : int, optional
        2 unless ``height`` is given.
    linkage : {"average", "single", "complete", "centroid", "ward"}, optional
        By default Ward for all pairs of Euclidean data, else average.
    height : float, optional
        Keep the merges up to this distance, or down to this similarity.
    n_neighbors : int, optional
        Merge along the neighbor graph, in memory linear in the rows. 15 is a good start.
    metric, weighting
        See `as_source`. For centroid and Ward linkage, sparse data is Euclidean too.
    min_cluster_size : int, default=1
        Smaller clusters of the cut become noise.
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    dendrogram_ : Dendrogram
        The whole tree, which can be cut again.
    graph_ : Graph
        In place of all pairs, a forest with one edge per merge below the cut.

    Examples
    --------
    >>> Agglomerative(2, linkage="average").fit_predict([[0], [1], [2], [8], [9]])
    array([0, 0, 0, 1, 1])
    """

    _finer = "Raise n_clusters or lower height, or try linkage='ward' or n_neighbors=15"
    _fuller = "Lower min_cluster_size"

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        linkage: Linkage | None = None,
        height: float | None = None,
        n_neighbors: int | None = None,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
        min_cluster_size: int = 1,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.height = height
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.weighting = weighting
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        check_choice(self.linkage, "linkage", (None, *LINKAGES))
        graph, n_clusters = self._graph(X), self.n_clusters
        if self.height is None:
            n_clusters = check_n_clusters(2 if n_clusters is None else n_clusters, graph.n_nodes)
        elif n_clusters is None:
            check_number(self.height, "height", minimum=float("-inf"))
        else:
            raise ValueError("Give n_clusters or height, not both.")
        is_euclidean = graph.is_implicit and graph.require_source().measure.name == "euclidean"
        linkage = self.linkage or ("ward" if is_euclidean else "average")
        self.dendrogram_ = _tree(graph, linkage)
        cut = self.dendrogram_.cut(
            n_clusters, height=self.height, min_cluster_size=self.min_cluster_size
        )
        cut = cut.with_params(method="Agglomerative")
        return on_forest(cut) if graph.is_implicit else cut

    def _graph(self, X: Any) -> Graph:
        metric, weighting = self.metric, self.weighting
        if isinstance(X, Graph) and (metric, weighting, self.n_neighbors) == (None, None, None):
            return X
        if metric is None and self.linkage in EUCLIDEAN_LINKAGES and not isinstance(X, Graph):
            metric = "euclidean"
        if self.n_neighbors is None:
            return proximity_graph(X, metric=metric, weighting=weighting)
        return knn_graph(X, self.n_neighbors, metric=metric, weighting=weighting, duplicates="once")


def on_forest(cut: Clustering) -> Clustering:
    """Drop the edges between clusters, so that the graph's components are the clusters."""
    graph, labels = cut.graph, cut.node_labels
    is_inside = (labels[graph.tails] == labels[graph.indices]) & (labels[graph.indices] >= 0)
    return cut.replace(graph=graph.select_edges(is_inside))


def _tree(graph: Graph, linkage: Linkage) -> Dendrogram:
    """Return the hierarchy, over a spanning tree if the graph is complete and implicit."""
    if not graph.is_implicit:
        return agglomerate(graph, linkage)
    if linkage == "single":
        return agglomerate(mst_graph(graph.source), linkage)
    tree = agglomerate(graph, linkage)
    return Dendrogram(merge_graph(tree), tree.merges, tree.heights, params=tree.params)
