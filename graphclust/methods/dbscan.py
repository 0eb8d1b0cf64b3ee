"""DBSCAN."""

from typing import Any, Self

import numpy as np

from graphclust.builders.density.dbscan_forest import core_forest
from graphclust.builders.knn import knn_graph
from graphclust.measures import Metric
from graphclust.methods.neighbor_based import NeighborEstimator, source_of_rows
from graphclust.model import NOISE, Clustering, Graph, Source
from graphclust.model.degenerate import GIANT_SHARE
from graphclust.partition.density.cores import (
    choose_eps,
    core_components,
    density_cores,
)
from graphclust.prepare import Weighting
from graphclust.refine.placement import NearestCore
from graphclust.runtime import check_integer, check_number, check_sample_weight
from graphclust.runtime.arrays import Floats, Ints

JUDGED_NEIGHBORS = 15
MOST_REPEATED_ROWS = 1_000_000  # on which the default eps is chosen for weighted rows


class DBSCAN(NeighborEstimator):
    """Clusters of rows that have many others close by (Ester et al. 1996).

    The graph links rows within ``eps``, and is cut as by `density_cores`. From data, ``graph_`` is
    only a forest whose trees are the clusters, so memory is linear in the rows whatever ``eps``.
    Search is exact. Unlike in the paper, a border row joins its nearest core, not the first.
    A graph that is passed in place of the data is cut as it is: only its edges make neighbors.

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
    eps_ : float
        The radius that was used.
    core_sample_indices_ : ndarray of int
        The cores. `predict` gives a new row the cluster of the nearest, if within ``eps``.

    Examples
    --------
    >>> DBSCAN(1.0, min_samples=3).fit_predict([[0], [1], [2], [9], [20], [21], [22]])
    array([ 0,  0,  0, -1,  1,  1,  1])
    """

    _finer = "Lower eps or raise min_samples"
    _fuller = "Raise eps or lower min_samples"
    _coarser = "Raise eps or min_cluster_size"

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

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of ``X``. A row of ``sample_weight`` 3 counts as three equal rows."""
        return self._fit(X, sample_weight=sample_weight)

    def _cluster(self, X: Any, sample_weight: Any = None) -> Clustering:
        eps = None if self.eps is None else check_number(self.eps, "eps")
        min_size = check_integer(self.min_cluster_size, "min_cluster_size", minimum=0)
        is_built = isinstance(X, Graph) and not X.is_implicit
        if not is_built or (X.is_of_points and self._asks_for_search(X, eps)):
            X = source_of_rows(X, self.metric, self.weighting)
        n_rows, weights = X.n_nodes if isinstance(X, Graph) else X.n_rows, sample_weight
        if weights is not None:
            weights = check_sample_weight(weights, n_rows)
        source = X.source if isinstance(X, Graph) else X
        total = n_rows if weights is None else weights.sum()
        min_samples = self._min_samples(total, 2 if source is None else source.n_columns)
        if isinstance(X, Graph):
            eps = _eps_of_graph(X, eps, min_samples)
            result = density_cores(X, eps, min_samples=min_samples, sample_weight=weights)
        else:
            eps, result = _cut_rows(X, eps, min_samples, weights)
        if min_size > 1:
            is_small = np.bincount(result.labels + 1, weights)[result.labels + 1] < min_size
            result = result.replace(node_labels=np.where(is_small, NOISE, result.labels))
        self.eps_ = eps
        chosen = {} if eps is None else {"eps": eps}
        return result.with_rule(None if eps is None else NearestCore(eps)).with_params(
            method="DBSCAN", **chosen, min_samples=min_samples, min_cluster_size=min_size
        )

    def _asks_for_search(self, graph: Graph, eps: float | None) -> bool:
        """Tell whether the options ask for pairs that the graph was not built to hold."""
        if eps is not None and graph.radius is not None and eps > graph.radius:
            return True
        return source_of_rows(graph, self.metric, self.weighting) is not graph.source

    def _min_samples(self, n_rows: float, n_columns: int) -> int:
        if self.min_samples is None:
            root = n_rows**0.5
            return round(np.clip(np.clip(2 * n_columns, root / 4, root / 2), 4, 20))
        return check_integer(self.min_samples, "min_samples")


def _is_giant(result: Clustering) -> bool:
    return bool(np.mean(result.labels == 0) >= GIANT_SHARE * result.coverage)


def _eps_of_graph(graph: Graph, eps: float | None, min_samples: int) -> float | None:
    if graph.kind != "distance" and eps is not None:
        raise ValueError(
            f"eps needs distances, got {graph!r}. Use graph.to_distance() or density_cores."
        )
    if graph.kind != "distance" or eps is not None:
        return eps
    lists = graph if graph.directed else knn_graph(graph, max(min_samples, JUDGED_NEIGHBORS))
    return graph.radius or choose_eps(lists, min_samples)


def _cut_rows(
    source: Source, eps: float | None, min_samples: int, weights: Floats | None
) -> tuple[float, Clustering]:
    """Return the radius, which is chosen if not given, and the clusters."""

    def cut(radius: float) -> tuple[float, Clustering]:
        return radius, core_components(core_forest(source, radius, min_samples, weights))

    if eps is not None:
        return cut(eps)
    rows = source if weights is None else _repeated(source, weights)
    knn = knn_graph(rows, min(max(min_samples, JUDGED_NEIGHBORS), rows.n_rows - 1))
    eps, result = cut(choose_eps(knn, min_samples))
    if _is_giant(result):  # outliers can set a radius that bridges gaps which no list crosses
        smaller, closer = cut(choose_eps(knn, min_samples, eps / 2))
        if closer.coverage >= GIANT_SHARE and not _is_giant(closer):
            return smaller, closer
    return eps, result


def _repeated(source: Source, weights: Floats) -> Source:
    """Repeat each row by its weight, rounded up. Very heavy weights are scaled down first."""
    scale = min(1, float(max(MOST_REPEATED_ROWS, source.n_rows) / weights.sum()))
    rows = np.repeat(np.arange(source.n_rows), np.ceil(scale * weights).astype(np.int64))
    return source.subset(rows) if len(rows) > 1 else source
