"""Divisive hierarchies as estimators."""

from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from graphclust.builders.knn import knn_graph
from graphclust.builders.mst import mst_graph
from graphclust.fitting.kmeans.centers import Means
from graphclust.fitting.kmeans.fit import bisect_by_means
from graphclust.fitting.split_tree import principal_plane, split_by_planes
from graphclust.measures import Metric
from graphclust.methods.agglomerative import on_forest
from graphclust.methods.base import GraphEstimator, PredictingEstimator
from graphclust.model import Clustering, Dendrogram, Graph, Source
from graphclust.partition.divisive import bisection_tree
from graphclust.partition.linkage.agglomerate import agglomerate
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.prepare import Weighting, as_source
from graphclust.runtime import Seed, check_choice, check_seed

Split = Literal["metis", "two-means", "mst"]
TWO_MEANS = {"n_init": 5, "max_iter": 300}


class Divisive(GraphEstimator):
    """Split one cluster in two, again and again, until there are ``n_clusters``.

    Parameters
    ----------
    n_clusters : int, default=2
    split : {"metis", "two-means", "mst"}, default="metis"
        - "metis": the `bisection_tree` of the neighbor graph, which takes the bisection of least
          normalized cut.
        - "two-means": split the leaf of greatest scatter, which is its height, by the best of five
          two-means. The graph is the tree of splits, as in `PDDP`.
        - "mst": delete the longest edge of the minimum spanning tree. This is single linkage, and
          the graph is the forest that is left.

        A `Graph` in place of data is cut as it is, except by "two-means".
    n_neighbors : int, default=15
        For the neighbor graph of "metis".
    metric, weighting
        See `as_source`. "two-means" is always Euclidean.
    random_state : int, default=0
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    dendrogram_ : Dendrogram
        The splits. Its leaves are the clusters, or the rows for "mst".

    Examples
    --------
    >>> Divisive(2, split="mst").fit_predict([[0], [1], [2], [8], [9]])
    array([0, 0, 0, 1, 1])
    """

    _finer = "Try another split, or lower n_clusters if few rows are distinct"

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        split: Split = "metis",
        n_neighbors: int = 15,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.split = split
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.weighting = weighting
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        check_choice(self.split, "split", get_args(Split))
        seed = check_seed(self.random_state)
        params = {"method": "Divisive", "split": self.split}
        if self.split == "two-means":
            source = euclidean_source(X, self.metric, self.weighting, 'split="two-means"')
            n_clusters = check_n_clusters(self.n_clusters, source.n_rows)
            tree = bisect_by_means(
                source, np.ones(source.n_rows), n_clusters, seed=seed, **TWO_MEANS
            )
            self.dendrogram_ = tree.dendrogram(source, params)
            return _all_leaves(self.dendrogram_, n_clusters)
        graph = self._graph(X)
        n_clusters = check_n_clusters(self.n_clusters, graph.n_nodes)
        if self.split == "mst":
            self.dendrogram_ = agglomerate(graph, "single")
            return on_forest(self.dendrogram_.cut(n_clusters).with_params(**params))
        self.dendrogram_ = bisection_tree(graph, n_clusters, random_state=seed)
        return _all_leaves(self.dendrogram_, n_clusters).with_params(**params)

    def _graph(self, X: Any) -> Graph:
        options: dict[str, Any] = {"metric": self.metric, "weighting": self.weighting}
        if isinstance(X, Graph) and not X.is_implicit and not any(options.values()):
            return X
        if self.split == "mst":
            return mst_graph(X, **options)
        return knn_graph(X, self.n_neighbors, duplicates="once", **options)


class PDDP(PredictingEstimator):
    """Principal direction divisive partitioning (Boley 1998).

    The leaf of greatest scatter is split by the plane through its mean that is normal to its
    leading principal axis. Sparse data is centered implicitly. Each level of the tree costs a few
    dozen passes over the data. A leaf's scatter is the sum of squared distances to its mean.

    The graph is the tree of splits. Each row is linked to its leaf by an edge of length 0, and each
    leaf to the leaf that it was split from, by an edge as long as the scatter before that split.
    So ``agglomerate(graph_, "single").cut(n_clusters)`` gives the clusters.

    Parameters
    ----------
    n_clusters : int, default=2
    weighting
        See `as_source`. The rows are taken as they are, in Euclidean space.
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    dendrogram_ : Dendrogram
        The splits, whose leaves are the clusters.
    means_, directions_ : ndarray of shape (n_splits, n_features)
        The plane of each split, first split first.

    Examples
    --------
    >>> PDDP(2).fit([[0], [1], [2], [8], [9]]).predict([[-1], [7]])
    array([0, 1])
    """

    _finer = "Lower n_clusters if few rows are distinct, or scale the columns"

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        weighting: Weighting | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.weighting = weighting
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        source = euclidean_source(X, None, self.weighting, "PDDP")
        n_clusters = check_n_clusters(self.n_clusters, source.n_rows)
        kind, find_plane = Means(source, np.ones(source.n_rows)), partial(principal_plane, source)
        tree = split_by_planes(kind, source.order, n_clusters, find_plane)
        planes = np.reshape(tree.planes, (-1, 2, source.n_columns))
        self.means_, self.directions_ = planes[:, 0], planes[:, 1]
        self.dendrogram_ = tree.dendrogram(source, {"method": "PDDP"})
        return _all_leaves(self.dendrogram_, n_clusters).with_rule(tree)


def euclidean_source(
    X: Any, metric: Metric | None, weighting: Weighting | None, user: str
) -> Source:
    """Prepare data for a method that knows no other distance."""
    source = as_source(X, metric=metric or "euclidean", weighting=weighting)
    if source.measure.name != "euclidean":
        raise ValueError(
            f'{user} is Euclidean, got metric="{source.measure.name}". Leave metric out.'
        )
    return source


def _all_leaves(tree: Dendrogram, n_asked: int) -> Clustering:
    return tree.cut(tree.n_leaves).with_params(n_clusters=n_asked)
