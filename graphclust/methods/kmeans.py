"""The k-means family."""

from typing import Any, Literal, Self, get_args

import numpy as np

from graphclust.fitting.center_graph import star_clustering
from graphclust.fitting.kmeans.centers import dense, unit_rows
from graphclust.fitting.kmeans.fit import (
    KINDS,
    NearestCenter,
    bisect_by_means,
    fit_centers,
    means_of_leaves,
)
from graphclust.measures import Metric, get_measure
from graphclust.methods.base import PredictingEstimator
from graphclust.model import NOISE, Clustering, Source
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.prepare import Weighting, as_source
from graphclust.runtime import Seed, check_choice, check_integer, check_sample_weight, check_seed
from graphclust.runtime.arrays import Floats

Variant = Literal["mean", "median", "spherical", "medoid", "bisecting"]
METRICS = {
    "mean": "euclidean",
    "median": "manhattan",
    "spherical": "cosine",
    "bisecting": "euclidean",
}


class KMeans(PredictingEstimator):
    """Assign each row to its nearest center and move the centers, until no label changes.

    The graph links each row to its center, by an edge as long as the row's cost. Its
    `connected_components` are the clusters.

    A pass costs rows × columns × ``n_clusters``. With many rows per cluster, the ``n_init`` runs
    see a sample, and the one that is cheapest on all rows is then continued on all rows.

    Parameters
    ----------
    n_clusters : int, default=8
    variant : {"mean", "median", "spherical", "medoid", "bisecting"}, optional
        By default the first of these that fits the metric.

        - "mean": squared Euclidean distance to the mean.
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
        The total cost, times the weights. Each cluster has its ``cost``, and its ``center`` or the
        number of its ``medoid`` row.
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
        random_state: Seed = 0,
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

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of ``X``. ``y`` is ignored.

        A ``sample_weight`` of 3 counts a row as three copies of it. A row of weight 0 moves no
        center, and still gets a label. Weights do not reach the preparation, such as tf-idf.
        """
        return self._fit(X, sample_weight=sample_weight)

    def _cluster(self, X: Any, sample_weight: Any = None) -> Clustering:
        source, variant = self._source_and_variant(X)
        n_clusters = check_n_clusters(self.n_clusters, source.n_rows)
        weights = check_sample_weight(1 if sample_weight is None else sample_weight, source.n_rows)
        if weights[~source.is_blank].any():  # blank rows are noise, and must not hold a center
            weights[source.is_blank] = 0
        options = {
            "n_init": check_integer(self.n_init, "n_init"),
            "max_iter": check_integer(self.max_iter, "max_iter"),
            "seed": check_seed(self.random_state),
        }
        params = {"method": "KMeans", "variant": variant, "n_clusters": n_clusters}
        self.__dict__.pop("dendrogram_", None)
        if variant == "bisecting":
            tree = bisect_by_means(source, weights, n_clusters, **options)
            self.dendrogram_ = tree.dendrogram(source, params)
            fit = means_of_leaves(source, weights, tree)
        else:
            start = self._given_centers((n_clusters, source.n_columns), variant)
            fit = fit_centers(KINDS[variant], source, weights, n_clusters, start, **options)
        centers, labels, costs, self.n_iter_ = fit

        # A medoid is named by its number: models go into files that must hold no row of the data.
        name, values = ("medoid", centers.tolist()) if variant == "medoid" else ("center", centers)
        totals = np.bincount(labels, weights * costs, minlength=len(centers)).tolist()
        models = [{name: value, "cost": cost} for value, cost in zip(values, totals, strict=True)]
        given = None if sample_weight is None else weights
        result = star_clustering(source, labels, costs, models, params, given)
        found = np.array([model[name] for model in result.models])
        self.cluster_centers_ = dense(source.data[found]) if variant == "medoid" else found
        self.inertia_ = float((weights * costs)[source.order].sum())
        if variant == "bisecting":
            return result.with_rule(tree)
        # Ties between centers must fall as they did in fitting, so the rule keeps that order.
        final = np.full(len(centers), NOISE)
        np.maximum.at(final, labels, result.labels)
        is_used = final != NOISE
        return result.with_rule(NearestCenter(variant, source, centers[is_used], final[is_used]))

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

    def _given_centers(self, shape: tuple[int, int], variant: str) -> Floats | None:
        if self.init is None:
            return None
        if isinstance(self.init, str) or np.shape(self.init) != shape:
            got = repr(self.init) if isinstance(self.init, str) else f"shape {np.shape(self.init)}"
            raise ValueError(
                f"init must be an array of shape {shape}, got {got}. Leave it out for k-means++."
            )
        centers = dense(as_source(self.init).data)
        return unit_rows(centers) if variant == "spherical" else centers
