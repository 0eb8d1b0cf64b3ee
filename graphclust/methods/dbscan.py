"""DBSCAN."""

from typing import Any

import numpy as np

from graphclust.builders.density.dbscan_forest import core_forest
from graphclust.builders.knn import knn_graph
from graphclust.measures import Metric
from graphclust.methods.neighbor_based import NeighborEstimator, source_of_rows
from graphclust.model import Clustering, Graph, Source
from graphclust.model.degenerate import GIANT_SHARE
from graphclust.partition.density.cores import choose_eps, components_of_cores, density_cores
from graphclust.prepare import Weighting
from graphclust.refine.placement import place_near_cores
from graphclust.runtime import check_integer, check_number
from graphclust.runtime.arrays import Ints

JUDGED_NEIGHBORS = 15


class DBSCAN(NeighborEstimator):
    """Clusters of rows that have many others close by (Ester et al. 1996).

    The graph links rows within ``eps``, and is cut as by `density_cores`. From data, ``graph_`` is
    only a forest whose trees are the clusters, so memory is linear in the rows whatever ``eps``.
    Search is exact. Unlike in the paper, a border row joins its nearest core, not the first.

    Parameters
    ----------
    eps : float, optional
        The largest distance of neighbors. By default the knee of the sorted distances that make
        each row a core, unless another radius separates the rows better.
    min_samples : int, optional
        The number of rows within ``eps``, itself included, that makes a row a core. By default
        twice the number of columns, kept between √n / 4 and √n / 2, and then between 4 and 20.
    min_cluster_size : int, default=1
        Smaller clusters are noise.
    metric, weighting
        See `as_source`.
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    core_sample_indices_ : ndarray of int
        The cores. `predict` gives a new row the cluster of the nearest, if within ``eps``.

    Examples
    --------
    >>> DBSCAN(1.0, min_samples=3).fit_predict([[0], [1], [2], [9], [20], [21], [22]])
    array([ 0,  0,  0, -1,  1,  1,  1])
    """

    _finer = "Lower eps or raise min_samples"
    _fuller = "Raise eps or lower min_samples"

    def __init__(
        self,
        eps: float | None = None,
        *,
        min_samples: int | None = None,
        min_cluster_size: int = 1,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.min_cluster_size = min_cluster_size
        self.metric = metric
        self.weighting = weighting
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def core_sample_indices_(self) -> Ints:
        return np.flatnonzero(self.clustering_.row_attributes["core"])

    def _cluster(self, X: Any) -> Clustering:
        eps = None if self.eps is None else check_number(self.eps, "eps")
        if isinstance(X, Graph):
            eps = X.params.get("radius") if eps is None else eps
            if not X.is_of_points:
                return self._cut_imported(X, eps)
        source = source_of_rows(X, self.metric, self.weighting)
        min_samples = self._min_samples(source.n_rows, source.n_columns)
        if isinstance(X, Graph) and X.source is source and _holds_pairs_within(X, eps):
            return self._cut(X, eps, min_samples)
        if eps is not None:
            return self._span(source, eps, min_samples)
        knn = knn_graph(source, min(max(min_samples, JUDGED_NEIGHBORS), source.n_rows - 1))
        eps = choose_eps(knn, min_samples)
        result = self._span(source, eps, min_samples)
        if _is_giant(result):  # outliers can set a radius that bridges gaps which no list crosses
            closer = self._span(source, choose_eps(knn, min_samples, eps / 2), min_samples)
            if closer.coverage >= GIANT_SHARE and not _is_giant(closer):
                return closer
        return result

    def _span(self, source: Source, eps: float, min_samples: int) -> Clustering:
        params = {"method": "DBSCAN", "eps": eps, "min_samples": min_samples}
        forest = core_forest(source, eps, min_samples)
        return components_of_cores(forest, params, self.min_cluster_size)

    def _cut_imported(self, graph: Graph, eps: float | None) -> Clustering:
        if graph.kind != "distance":
            raise ValueError(
                f"DBSCAN needs distances, got {graph!r}. Use graph.to_distance() or density_cores."
            )
        min_samples = self._min_samples(graph.n_nodes, 2)
        if eps is None:
            eps = choose_eps(knn_graph(graph, max(min_samples, JUDGED_NEIGHBORS)), min_samples)
        return self._cut(graph, eps, min_samples)

    def _cut(self, graph: Graph, eps: float | None, min_samples: int) -> Clustering:
        options = {"min_samples": min_samples, "min_cluster_size": self.min_cluster_size}
        return density_cores(graph, eps, **options).with_params(method="DBSCAN")

    def _min_samples(self, n_rows: int, n_columns: int) -> int:
        if self.min_samples is None:
            root = n_rows**0.5
            return round(np.clip(np.clip(2 * n_columns, root / 4, root / 2), 4, 20))
        return check_integer(self.min_samples, "min_samples")

    def _predict(self, rows: Any) -> Ints:
        return place_near_cores(self.clustering_, rows)


def _is_giant(result: Clustering) -> bool:
    return bool(np.mean(result.labels == 0) >= GIANT_SHARE * result.coverage)


def _holds_pairs_within(graph: Graph, eps: float | None) -> bool:
    radius = graph.params.get("radius")
    return graph.params.get("builder") == "radius_graph" and radius is not None and eps <= radius
