"""ROCK."""

from typing import Any

from graphclust.builders.link import ROUNDING, as_bounded_source, sampled_link_graph
from graphclust.measures import Metric
from graphclust.methods.neighbor_based import NeighborEstimator
from graphclust.model import Clustering, Graph
from graphclust.partition.linkage.rock import level_with, merge_by_links, neighbor_exponent
from graphclust.partition.thresholds import best_n_clusters
from graphclust.refine.extension import extend_sample
from graphclust.runtime import check_integer

OUTLIER_SHARE = 0.02  # of an even cluster's rows


class ROCK(NeighborEstimator):
    """Clusters of sets or categorical rows, by common neighbors (Guha, Rastogi and Shim 1999).

    The graph is `link_graph`. The two clusters with the most links, relative to the number that
    their sizes predict, merge first. Rows without links are noise. As in the paper, large data is
    sampled, and each other row joins the cluster in which it has the most neighbors for its size.

    Parameters
    ----------
    n_clusters : int, optional
        Clusters without a link between them never merge, so more may remain. By default the number
        that separates the link graph best.
    min_similarity, include_self, metric
        See `link_graph`, whose result may be passed in place of the data.
    min_cluster_size : int, optional
        Smaller clusters are noise and do not count toward ``n_clusters``. By default 2, or a
        fiftieth of an even share of the rows if ``n_clusters`` is given.
    sample_size : int, optional
        The number of distinct rows that are merged. By default up to 10,000, or for a given
        ``min_similarity`` as many as have about five million links.
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    dendrogram_ : Dendrogram
        The merges of the sample, with their goodness as heights.

    Examples
    --------
    >>> ROCK(2, min_similarity=0.3).fit_predict([{*word} for word in "ab bc ac xy yz xz".split()])
    array([0, 0, 0, 1, 1, 1])
    """

    _finer = "Raise min_similarity"
    _fuller = "Lower min_similarity"

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        min_similarity: float | None = None,
        include_self: bool = False,
        min_cluster_size: int | None = None,
        sample_size: int | None = None,
        metric: Metric = "jaccard",
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.min_similarity = min_similarity
        self.include_self = include_self
        self.min_cluster_size = min_cluster_size
        self.sample_size = sample_size
        self.metric = metric
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        for name in ("n_clusters", "min_cluster_size", "sample_size"):
            if getattr(self, name) is not None:
                check_integer(getattr(self, name), name)
        graph = self._link(X)
        theta, size = (
            graph.params["min_similarity"],
            graph.params.get("sample_size", graph.n_groups),
        )
        params = {"method": "ROCK", "min_similarity": theta, "sample_size": size}
        tree = self.dendrogram_ = merge_by_links(graph, params)
        if self.n_clusters is None:
            min_size, level = self.min_cluster_size or 2, best_n_clusters(tree, graph)
        else:
            even_size = graph.n_nodes / self.n_clusters
            min_size = self.min_cluster_size or max(2, int(OUTLIER_SHARE * even_size))
            level = level_with(tree, self.n_clusters, min_size * size / graph.n_groups)
            params["n_clusters"] = int(self.n_clusters)
        labels = tree.cut(level).labels
        if size < graph.n_groups and graph.source is not None:
            rule = 1 - theta + ROUNDING, neighbor_exponent(theta)
            labels = extend_sample(graph.source, labels, size, *rule)
        params["min_cluster_size"] = min_size
        return Clustering(graph, labels, params=params, min_cluster_size=min_size)

    def _link(self, X: Any) -> Graph:
        is_linked = isinstance(X, Graph) and X.params.get("builder") == "link_graph"
        if is_linked and self.min_similarity in (None, X.params["min_similarity"]):
            return X
        source = as_bounded_source(X, self.metric)
        return sampled_link_graph(source, self.min_similarity, self.include_self, self.sample_size)
