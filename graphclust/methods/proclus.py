"""Projected clustering as an estimator."""

from typing import Any

import numpy as np
from scipy import sparse

from graphclust.fitting.center_graph import star_clustering
from graphclust.fitting.proclus import NearestMedoid, find_subspaces
from graphclust.methods.base import PredictingEstimator
from graphclust.model import NOISE, Clustering
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.prepare import as_source
from graphclust.runtime import Seed, check_choice, check_integer, check_number, check_seed


class PROCLUS(PredictingEstimator):
    """Find medoids whose clusters are each tight in their own columns (Aggarwal et al. 1999).

    The graph links each row to its medoid, and its `connected_components` are the clusters. An
    edge is as long as the mean absolute difference in that medoid's columns. If the spreads of the
    columns differ over fourfold, each is divided by its own, unless ``subspace_size`` is given.

    Unlike the paper, the search for medoids sees at most a few thousand rows, and the refinement
    is repeated and moves each medoid to the middle of its cluster. A constant column is not taken
    for a tight one.

    Parameters
    ----------
    n_clusters : int, default=3
    subspace_size : float, optional
        The mean number of columns per cluster (l), at least 2. By default each cluster takes the
        columns in which it is clearly tighter than the data as a whole.
    mark_noise : bool, default=True
        Call a row noise if, for every medoid, it is farther from it than the nearest other medoid.
    n_init : int, default=5
        The number of searches.
    random_state : int, default=0
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    medoid_indices_ : ndarray of int
        The row of each cluster's medoid.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The values of those rows.
    subspaces_ : list of ndarray
        The columns of each cluster. Clusters also have ``features`` and a ``medoid``.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((200, 5))
    >>> X[:120, [0, 1]], X[120:, [2, 4]] = 0.2, 0.7
    >>> PROCLUS(2).fit(X).subspaces_
    [array([0, 1]), array([2, 4])]
    """

    _finer = "Lower n_clusters, or change subspace_size"
    _fuller = "Pass mark_noise=False, or change subspace_size"
    _takes_sparse = False

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        subspace_size: float | None = None,
        mark_noise: bool = True,
        n_init: int = 5,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.subspace_size = subspace_size
        self.mark_noise = mark_noise
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        source = as_source(X, metric="manhattan")
        if sparse.issparse(source.data):
            raise ValueError("PROCLUS needs dense data, not sparse data or texts. Use X.toarray().")
        check_choice(self.mark_noise, "mark_noise", (True, False))
        n_clusters = check_n_clusters(self.n_clusters, source.n_rows)
        size, most = self.subspace_size, source.n_columns
        if size is not None:
            size = check_number(size, "subspace_size", minimum=min(2, most), maximum=most)
        n_medoids = min(n_clusters, len(source.distinct))
        model = find_subspaces(
            source,
            n_medoids,
            size,
            n_init=check_integer(self.n_init, "n_init"),
            seed=check_seed(self.random_state),
        )
        labels, costs = model.assign(source.data, mark_noise=self.mark_noise)
        models = [
            {"features": np.flatnonzero(columns), "medoid": int(row)}
            for row, columns in zip(model.medoids, model.columns, strict=True)
        ]
        size = size or float(model.columns.sum() / n_medoids)
        params = {"n_clusters": n_clusters, "subspace_size": size, "mark_noise": self.mark_noise}
        result = star_clustering(source, labels, costs, models, {"method": "PROCLUS", **params})
        self.medoid_indices_ = np.array([cluster["medoid"] for cluster in result.models])
        self.cluster_centers_ = source.data[self.medoid_indices_].astype(np.float64)
        self.subspaces_ = [cluster["features"] for cluster in result.models]
        medoid_labels = np.full(n_medoids + 1, NOISE)
        medoid_labels[labels] = result.labels
        return result.with_rule(NearestMedoid(model, self.mark_noise, medoid_labels))
