"""The k-means family."""

from typing import Any, Literal, get_args

import numpy as np

from graphclust.fitting.center_graph import star_clustering
from graphclust.fitting.kmeans.centers import (
    Centers,
    Directions,
    Means,
    Medians,
    Medoids,
    dense,
    require_room_for_centers,
    unit_rows,
)
from graphclust.fitting.kmeans.lloyd import alternate, assign, best_start
from graphclust.fitting.split_tree import mean_and_costs
from graphclust.measures import Metric, get_measure
from graphclust.methods.base import PredictingEstimator
from graphclust.methods.divisive import bisect_by_means
from graphclust.model import Clustering, Members, Source
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.prepare import Weighting, as_source
from graphclust.runtime import check_choice, check_integer
from graphclust.runtime.arrays import Array, Floats, Ints

Variant = Literal["mean", "median", "spherical", "medoid", "bisecting"]
KINDS: dict[str, type[Centers]] = {
    "mean": Means,
    "median": Medians,
    "spherical": Directions,
    "medoid": Medoids,
}
METRICS = {
    "mean": "euclidean",
    "median": "manhattan",
    "spherical": "cosine",
    "bisecting": "euclidean",
}


class KMeans(PredictingEstimator):
    """Assign each row to its nearest center and move the centers, until no label changes.

    Graph: a star around each center, with each row's cost on its edge. The stars are the clusters.
    A pass costs rows × columns × ``n_clusters``. With many rows per cluster, the ``n_init`` runs
    see a sample, and the one that is cheapest on all rows is then continued on all rows.

    Parameters
    ----------
    n_clusters : int, default=8
    variant : {"mean", "median", "spherical", "medoid", "bisecting"}, optional
        By default the first of these that fits the metric.

        - "mean": squared Euclidean distance to the mean. The runs are scikit-learn's.
        - "median": city-block distance to the median of each column.
        - "spherical": cosine distance to the mean direction (Dhillon and Modha 2001).
        - "medoid": any metric, to the member with the least total distance. In a cluster of over
          1,024 rows, only the 32 that do best against a sample are tried.
        - "bisecting": split the costliest cluster by two-means until there are enough (Steinbach,
          Karypis and Kumar 2000, who split the largest). It also sets ``dendrogram_``.
    metric, weighting
        See `as_source`. A variant other than "medoid" implies its metric.
    init : array of shape (n_clusters, n_features), optional
        Centers for a single run, in place of k-means++. Not for "medoid" or "bisecting".
    n_init : int, default=10
        The number of runs, or of trials for each split.
    max_iter : int, default=300
    random_state : int, default=0
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    inertia_ : float
        The total cost. Each cluster has its ``center``, ``cost`` and perhaps ``medoid`` row.
    n_iter_ : int
        The passes over all rows, or the splits.

    Examples
    --------
    >>> model = KMeans(2, variant="median").fit([[0], [1], [5], [20], [22]])
    >>> model.cluster_centers_.ravel(), model.inertia_
    (array([ 1., 21.]), 7.0)
    """

    _finer = "Lower n_clusters if few rows are distinct, or scale the columns"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        variant: Variant | None = None,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
        init: Any = None,
        n_init: int = 10,
        max_iter: int = 300,
        random_state: int = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.variant = variant
        self.metric = metric
        self.weighting = weighting
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        source, variant = self._source_and_variant(X)
        n_clusters = check_n_clusters(self.n_clusters, source.n_rows)
        require_room_for_centers(source, n_clusters)
        options = {
            "n_init": check_integer(self.n_init, "n_init"),
            "max_iter": check_integer(self.max_iter, "max_iter"),
            "seed": check_integer(self.random_state, "random_state", minimum=0),
        }
        params = {"method": "KMeans", "variant": variant, "n_clusters": n_clusters}
        self.__dict__.pop("dendrogram_", None)
        if variant == "bisecting":
            centers, labels, costs = self._bisect(source, n_clusters, options, params)
        else:
            centers, labels, costs = self._alternate(source, variant, n_clusters, options)
        totals = np.bincount(labels, costs, minlength=len(centers)).tolist()
        points = dense(source.data[centers]) if variant == "medoid" else centers
        models = [
            {"center": point, "cost": cost} for point, cost in zip(points, totals, strict=True)
        ]
        if variant == "medoid":
            models = [{**m, "medoid": int(row)} for m, row in zip(models, centers, strict=True)]
        result = star_clustering(source, labels, costs, models, params)
        self.cluster_centers_ = np.array([model["center"] for model in result.models])
        self.inertia_ = float(costs[source.order].sum())
        # Ties between centers must fall as they did in fitting, so `_centers` keeps that order.
        used, firsts = np.unique(labels, return_index=True)
        self._centers, self._center_labels = centers[used], result.labels[firsts]
        return result

    def _predict(self, rows: Any) -> Any:
        variant = self.clustering_.params["variant"]
        if variant == "bisecting":
            return self._tree.predict(rows, self.clustering_.labels)
        kind = KINDS[variant](self.graph_.require_source())
        return self._center_labels[
            assign(kind, rows, np.arange(rows.shape[0]), self._centers).labels
        ]

    def _source_and_variant(self, X: Any) -> tuple[Source, str]:
        check_choice(self.variant, "variant", (None, *get_args(Variant)))
        implied = METRICS.get(self.variant or "")
        source = as_source(X, metric=self.metric or implied, weighting=self.weighting)
        fitting = [
            v for v, name in METRICS.items() if get_measure(name).params == source.measure.params
        ]
        variant = self.variant or (fitting[0] if fitting else "medoid")
        if implied and variant not in fitting:
            raise ValueError(
                f'variant="{variant}" minimizes {implied} distance, got metric='
                f'"{source.measure.name}". Leave metric out, or use variant="medoid".'
            )
        if self.init is not None and variant in ("medoid", "bisecting"):
            raise ValueError(f'variant="{variant}" takes no init. Leave init out.')
        return source, variant

    def _alternate(
        self, source: Source, variant: str, n_clusters: int, options: dict[str, int]
    ) -> tuple[Array, Ints, Floats]:
        kind = KINDS[variant](source)
        if self.init is None:
            start = best_start(kind, source.order, min(n_clusters, len(source.distinct)), **options)
        else:
            start = self._given_centers((n_clusters, source.n_columns))
            start = unit_rows(start) if variant == "spherical" else start
        centers, _, self.n_iter_ = alternate(kind, source.order, start, options["max_iter"])
        labels, distances, _ = assign(kind, source.data, source.distinct, centers)
        return centers, labels[source.groups], kind.costs(distances)[source.groups]

    def _bisect(
        self, source: Source, n_clusters: int, options: dict[str, int], params: dict[str, Any]
    ) -> tuple[Array, Ints, Floats]:
        self._tree = bisect_by_means(source, n_clusters, **options)
        self.dendrogram_ = self._tree.dendrogram(source, params)
        labels, self.n_iter_ = self._tree.splits.leaves, len(self._tree.planes)
        centers, costs = np.empty((self.n_iter_ + 1, source.n_columns)), np.empty(source.n_rows)
        for leaf, places in enumerate(Members.from_labels(labels[source.order], len(centers))):
            rows = source.order[places]
            centers[leaf], costs[rows] = mean_and_costs(source, rows)
        return centers, labels, costs

    def _given_centers(self, shape: tuple[int, int]) -> Floats:
        if isinstance(self.init, str) or np.shape(self.init) != shape:
            got = repr(self.init) if isinstance(self.init, str) else f"shape {np.shape(self.init)}"
            raise ValueError(
                f"init must be an array of shape {shape}, got {got}. Leave it out for k-means++."
            )
        return dense(as_source(self.init).data)
