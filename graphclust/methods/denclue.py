"""DENCLUE."""

from functools import cached_property
from typing import Any

import numpy as np

from graphclust.builders.density.attractor import (
    GROWTH,
    Attraction,
    Shape,
    as_euclidean_source,
    attract,
    tree_over_sigma,
)
from graphclust.builders.knn import knn_graph
from graphclust.methods.neighbor_based import NeighborEstimator
from graphclust.model import Clustering, Dendrogram, Graph, Source
from graphclust.model.degenerate import LEAST_COVERAGE
from graphclust.partition.density.cores import LEAST_SEPARATION, core_components
from graphclust.partition.linkage.disconnected import is_unedited
from graphclust.partition.thresholds import Judge, best_n_clusters
from graphclust.runtime import configure

JUDGED_NEIGHBORS = 10
GIANT_SHARE = 0.75
NARROWINGS = 0.9 ** np.arange(1, 6)


class DENCLUE(NeighborEstimator):
    """Clusters around the maxima of a kernel density (Hinneburg and Keim 1998).

    The graph is `attractor_graph`, which also states the cost, and the clusters are its components.
    The method is meant for few columns: with many, prefer `SNNDensity`.

    Parameters
    ----------
    sigma : float, optional
        The width of the kernels. The default of `attractor_graph` is narrowed if it gives one giant
        cluster. For centered clusters it is widened to the level of ``dendrogram_`` that separates
        the rows best.
    min_density, shape
        See `attractor_graph`.
    min_cluster_size : int, default=1
        Smaller clusters are noise.
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    sigma_ : float
        The width that was used.
    attractors_ : ndarray
        The position of each maximum. Each row's ``attractor``, ``density`` and
        ``attractor_density`` are in ``clustering_.row_attributes``.
    dendrogram_ : Dendrogram
        The attractors, merging as σ grows by 30% a level, with σ as height and no noise. It is
        built on first use.

    Examples
    --------
    >>> DENCLUE(1.0, min_density=1.2).fit_predict([[0], [1], [9], [10], [20]])
    array([ 0,  0,  1,  1, -1])
    """

    _finer = "Lower sigma or raise min_density"
    _fuller = "Raise sigma or lower min_density"
    _coarser = "Raise sigma"
    _takes_sparse = False

    def __init__(
        self,
        sigma: float | None = None,
        *,
        min_density: float | None = None,
        shape: Shape = "arbitrary",
        min_cluster_size: int = 1,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.sigma = sigma
        self.min_density = min_density
        self.shape = shape
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.progress = progress

    @cached_property
    def dendrogram_(self) -> Dendrogram:
        with configure(n_jobs=self.n_jobs, progress=self.progress):
            return tree_over_sigma(self.graph_, self.attractors_, self.sigma_)

    def _cluster(self, X: Any) -> Clustering:
        self.__dict__.pop("dendrogram_", None)
        if isinstance(X, Graph) and not is_unedited(X):
            raise ValueError(
                "DENCLUE climbs the density of rows, and cannot follow a graph's edges. Pass the "
                "data, or cut the graph with core_components or density_cores."
            )
        source = as_euclidean_source(X)
        found = self._attract(source, self.sigma)
        if self.sigma is None and source.n_rows > 1:
            found = (self._widened if self.shape == "centered" else self._narrowed)(source, found)
        self.attractors_, self.sigma_ = found.attractors, found.sigma
        result = core_components(found.graph, min_cluster_size=self.min_cluster_size)
        kernel = {"sigma": found.sigma, "min_density": found.min_density}
        result = result.replace(models=[kernel] * result.n_clusters)
        return result.with_params(method="DENCLUE", **kernel, shape=self.shape)

    def _attract(self, source: Source, sigma: float | None) -> Attraction:
        return attract(source, sigma, self.min_density, self.shape)

    def _widened(self, source: Source, first: Attraction) -> Attraction:
        tree = tree_over_sigma(first.graph, first.attractors, first.sigma)
        n_merges = tree.n_leaves - best_n_clusters(tree, _neighbors(source))
        levels = np.concatenate([[first.sigma], tree.heights, tree.heights[-1:]])
        low, high = levels[n_merges], levels[min(n_merges + 1, len(levels) - 1)] / GROWTH
        return self._attract(source, float(np.sqrt(low * max(low, high))))

    def _narrowed(self, source: Source, first: Attraction) -> Attraction:
        result = core_components(first.graph)
        if result.sizes.max(initial=0) <= GIANT_SHARE * result.coverage * source.n_rows:
            return first
        judge, best = Judge(_neighbors(source)), first
        best_score = max(judge.modularity(result.labels[source.distinct]), LEAST_SEPARATION)
        for sigma in first.sigma * NARROWINGS:
            found = self._attract(source, sigma)
            result = core_components(found.graph)
            score = judge.modularity(result.labels[source.distinct])
            if score > best_score:
                best, best_score = found, score
            elif best is not first or result.coverage < LEAST_COVERAGE:
                break  # narrower kernels only break the clusters up further
        return best


def _neighbors(source: Source) -> Graph:
    return knn_graph(source, min(JUDGED_NEIGHBORS, source.n_rows - 1))
