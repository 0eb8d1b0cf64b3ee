"""Methods that trust a link only if the neighbor lists of both ends support it."""

import math
from typing import Any, Literal

from graphclust.builders.mutual import mutual_tree
from graphclust.builders.snn import snn_graph
from graphclust.measures import Metric, get_measure
from graphclust.methods.neighbor_based import NeighborEstimator, neighbor_graph, searched
from graphclust.model import Clustering, Graph, SharedNeighbors
from graphclust.partition.components import connected_components
from graphclust.partition.density.cores import density_cores
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.partition.thresholds import best_threshold, least_cluster_size
from graphclust.prepare import Weighting
from graphclust.runtime import check_integer, check_number

SHARED_NEIGHBORS = 20
MUTUAL_NEIGHBORS = 15


class JarvisPatrick(NeighborEstimator):
    """Connected components of the shared-nearest-neighbor graph (Jarvis and Patrick 1973).

    Two rows are linked if each lists the other and their lists, which include the rows themselves,
    share at least ``min_shared`` rows. After the search this takes O(n k²) time.

    Parameters
    ----------
    n_neighbors : int, optional
        By default 20, or fewer for few rows. A neighbor graph or an SNN graph is used as it is.
    min_shared : int, optional
        One more than the paper's threshold and than ``kt`` in R's ``jpclust``. By default the value
        whose components separate best, since one stray link fuses two clusters.
    min_cluster_size : int, optional
        Smaller components are noise. By default 2, or a quarter of ``n_neighbors`` if
        ``min_shared`` is left to be chosen. The paper has 1.
    metric, weighting
        See `as_source`.
    exact, keep_ties
        See `knn_graph`.
    n_jobs, progress
        See `set_config`.

    Examples
    --------
    >>> JarvisPatrick(2, min_shared=3).fit_predict([[0], [1], [3], [20], [21], [23], [50]])
    array([ 0,  0,  0,  1,  1,  1, -1])
    """

    _finer = "Raise min_shared or lower n_neighbors"
    _fuller = _coarser = "Lower min_shared or raise n_neighbors"

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        min_shared: int | None = None,
        min_cluster_size: int | None = None,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
        exact: bool | None = None,
        keep_ties: bool = False,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.min_shared = min_shared
        self.min_cluster_size = min_cluster_size
        self.metric = metric
        self.weighting = weighting
        self.exact = exact
        self.keep_ties = keep_ties
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        min_shared = self.min_shared
        if min_shared is not None:
            min_shared = check_integer(min_shared, "min_shared")
        snn = shared_neighbor_graph(self, X, SHARED_NEIGHBORS)
        if isinstance(snn.weight_type, SharedNeighbors) and snn.weight_type.weight != "count":
            raise ValueError('Jarvis-Patrick needs an SNN graph with weight="count".')
        min_size = _min_size(self, snn, 2 if min_shared else None)
        if min_shared is None:
            min_shared = math.ceil(best_threshold(snn, snn.weights))
        graph = snn.select_edges(snn.weights >= min_shared).with_params(min_shared=min_shared)
        result = connected_components(graph, min_cluster_size=min_size)
        return result.with_params(method="JarvisPatrick", min_shared=min_shared, **searched(graph))


class SNNDensity(NeighborEstimator):
    """DBSCAN on the shared-nearest-neighbor graph (Ertöz, Steinbach and Kumar 2003).

    Shared neighbors do not depend on scale, so clusters may differ in density. The graph is
    `snn_graph` and the cut `density_cores`; after the search they take O(n k²) time.

    Parameters
    ----------
    n_neighbors : int, optional
        By default 20, or fewer for few rows. A neighbor graph or an SNN graph is used as it is.
    eps : int, optional
        The least number of shared neighbors that counts; one more than in R's ``sNNclust``.
    min_samples : int, optional
        See `density_cores`, also for the default of ``eps``.
    min_cluster_size : int, optional
        Smaller clusters are noise. By default 1, or a quarter of ``n_neighbors`` without ``eps``.
    metric, weighting
        See `as_source`.
    exact, keep_ties
        See `knn_graph`.
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    core_sample_indices_ : ndarray of int
        The cores. Each row's density is in ``clustering_.row_attributes``.

    Examples
    --------
    >>> SNNDensity(2, eps=3, min_samples=3).fit_predict([[0], [1], [3], [20], [21], [23], [50]])
    array([ 0,  0,  0,  1,  1,  1, -1])
    """

    _finer = "Raise eps or min_samples"
    _fuller = _coarser = "Lower eps or min_samples, or raise n_neighbors"

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        eps: float | None = None,
        min_samples: int | None = None,
        min_cluster_size: int | None = None,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
        exact: bool | None = None,
        keep_ties: bool = False,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.eps = eps
        self.min_samples = min_samples
        self.min_cluster_size = min_cluster_size
        self.metric = metric
        self.weighting = weighting
        self.exact = exact
        self.keep_ties = keep_ties
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def core_sample_indices_(self) -> Any:
        return self.clustering_.row_attributes["core"].nonzero()[0]

    def _cluster(self, X: Any) -> Clustering:
        eps = None if self.eps is None else check_number(self.eps, "eps")
        snn = shared_neighbor_graph(self, X, SHARED_NEIGHBORS)
        min_size = _min_size(self, snn, None if eps is None else 1)
        result = density_cores(snn, eps, min_samples=self.min_samples, min_cluster_size=min_size)
        return result.with_params(method="SNNDensity", **searched(snn))


class MutualNeighbors(NeighborEstimator):
    """Single linkage on mutual neighborhood values (Gowda and Krishna 1978).

    The value of two rows that list each other is the sum of their places in the two lists. Pairs
    merge by rising value, and by distance among equals. After the search this takes O(n k log n).

    Parameters
    ----------
    n_neighbors : int, optional
        By default 15, or fewer for few rows. A neighbor graph is used as it is.
    n_clusters : int, optional
        Cut the tree here. If the data's graph has more components, the nearest of them are joined.
    max_value : int, optional
        Or merge only pairs up to this value. By default the one that separates the rows best.
    min_cluster_size : int, optional
        Smaller clusters are noise. By default 1, or a quarter of ``n_neighbors`` if the cut is left
        to be chosen.
    metric, weighting
        See `as_source`.
    exact
        See `knn_graph`.
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    dendrogram_ : Dendrogram
        All merges, with the values as heights.

    Examples
    --------
    >>> MutualNeighbors(2).fit_predict([[0], [1], [3], [20], [21], [23], [50]])
    array([ 0,  0,  0,  1,  1,  1, -1])
    """

    _finer = "Lower max_value or n_neighbors"
    _fuller = "Raise n_neighbors or lower min_cluster_size"
    _coarser = "Raise max_value, n_neighbors or min_cluster_size"

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        n_clusters: int | None = None,
        max_value: int | None = None,
        min_cluster_size: int | None = None,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
        exact: bool | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_clusters = n_clusters
        self.max_value = max_value
        self.min_cluster_size = min_cluster_size
        self.metric = metric
        self.weighting = weighting
        self.exact = exact
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        if self.n_clusters is not None and self.max_value is not None:
            raise ValueError("Give n_clusters or max_value, not both.")
        is_mutual = isinstance(X, Graph) and "gap" in X.edge_attributes and not self.n_neighbors
        tree = mutual_tree(X if is_mutual else neighbor_graph(self, X, MUTUAL_NEIGHBORS))
        self.dendrogram_, graph = tree, tree.graph
        min_size = _min_size(self, graph, 1 if self.n_clusters or self.max_value else None)
        params = {"method": "MutualNeighbors", "min_cluster_size": min_size, **searched(graph)}
        if self.n_clusters is not None:
            n_clusters = check_n_clusters(self.n_clusters, graph.n_nodes)
            return tree.cut(n_clusters, min_cluster_size=min_size).with_params(**params)
        value = self.max_value
        if value is None:
            value = max(2, int(-best_threshold(graph, -graph.weights)))
        value = check_integer(value, "max_value", minimum=2)
        result = tree.cut(height=value, min_cluster_size=min_size)
        return result.with_params(**params, max_value=value)


def _min_size(estimator: Any, graph: Graph, default: int | None) -> int:
    """Return ``min_cluster_size``. A method has no ``default`` where it chooses the threshold."""
    if estimator.min_cluster_size is not None:
        return estimator.min_cluster_size
    return default or least_cluster_size(graph)


def shared_neighbor_graph(
    estimator: Any,
    X: Any,
    most: int,
    *,
    weight: Literal["count", "rank"] = "count",
) -> Graph:
    """Return ``X`` if it is an SNN graph, and else build one on its neighbor lists."""
    if isinstance(X, Graph) and isinstance(X.weight_type, SharedNeighbors):
        built = searched(X)
        metric = estimator.metric and get_measure(estimator.metric).name
        for name, value in {"n_neighbors": estimator.n_neighbors, "metric": metric}.items():
            if value not in (None, built.get(name, value)):
                raise ValueError(
                    f"This SNN graph was built with {name}={built[name]!r}, not {value!r}. Leave "
                    f"{name} out to cut it as it is, or pass the data or its knn_graph."
                )
        return X
    return snn_graph(neighbor_graph(estimator, X, most), weight=weight)
