"""ROCK."""

from typing import Any

from graphclust.builders.link import ROUNDING, as_bounded_source, sampled_link_graph
from graphclust.measures import Metric
from graphclust.methods.neighbor_based import NeighborEstimator
from graphclust.model import Clustering, Graph, Links
from graphclust.partition.linkage.rock import neighbor_exponent, rock_cut, rock_tree
from graphclust.refine.extension import extend_sample
from graphclust.runtime import check_integer


class ROCK(NeighborEstimator):
    """Clusters of sets or categorical rows, by common neighbors (Guha, Rastogi and Shim 1999).

    The graph is `link_graph`, and the cut `rock_tree` and `rock_cut`. Rows without links are noise.
    As in the paper, large data is sampled, and each other row joins the cluster in which it has the
    most neighbors for its size. A graph that is passed in place of the data is merged as it is.

    Parameters
    ----------
    n_clusters, min_cluster_size
        See `rock_cut`.
    min_similarity, include_self, metric
        See `link_graph`.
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
        if isinstance(X, Graph) and not X.is_implicit:
            tree = rock_tree(X, min_similarity=self.min_similarity)
        else:
            options = self.min_similarity, self.include_self, self.sample_size
            tree = rock_tree(sampled_link_graph(as_bounded_source(X, self.metric), *options))
        self.dendrogram_ = tree
        result = rock_cut(tree, self.n_clusters, min_cluster_size=self.min_cluster_size)
        links, source = tree.graph.weight_type, tree.graph.source
        if isinstance(links, Links) and links.sample_size and source is not None:
            rule = 1 - links.min_similarity + ROUNDING, neighbor_exponent(links.min_similarity)
            labels = extend_sample(source, result.labels, links.sample_size, *rule)
            result = result.replace(node_labels=labels, min_cluster_size=self.min_cluster_size or 2)
        return result.with_params(method="ROCK")
