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
from graphclust.model import NOISE, Clustering, Dendrogram, Graph, Source
from graphclust.model.degenerate import LEAST_COVERAGE
from graphclust.partition.density.cores import core_components
from graphclust.partition.linkage.disconnected import is_unedited
from graphclust.partition.separation import LEAST_GAIN, Separation
from graphclust.partition.thresholds import best_n_clusters
from graphclust.runtime import configure
from graphclust.runtime.arrays import Ints

JUDGED_NEIGHBORS = 10
GIANT_SHARE = 0.75
NARROWINGS, WIDENINGS = 0.9 ** np.arange(1, 6), 1.5 ** np.arange(1, 9)
FRAGMENT_SIZE, FRAGMENT_BORDER = 0.2, 0.1  # under this share of the rows; so many neighbors outside


class DENCLUE(NeighborEstimator):
    """Clusters around the maxima of a kernel density (Hinneburg and Keim 1998).

    The graph is `attractor_graph`, which also states the cost, and the clusters are its components.
    The method is meant for few columns: with many, prefer `SNNDensity`.

    Parameters
    ----------
    sigma : float, optional
        The width of the kernels. The default of `attractor_graph` is narrowed if that parts a giant
        cluster, and widened if it leaves fragments. For centered clusters it is widened to the
        level of ``dendrogram_`` at which the clusters are best separated.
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
            found = (self._widened if self.shape == "centered" else self._adjusted)(source, found)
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

    def _adjusted(self, source: Source, first: Attraction) -> Attraction:
        """Narrow the kernels if that parts a giant cluster, or else widen them past fragments."""
        separation = Separation(_neighbors(source))

        def labels_of(found: Attraction) -> Ints:
            return core_components(found.graph).labels[source.distinct]

        best, labels = first, labels_of(first)
        gain = separation.gain(labels)
        if separation.breaks_cleanly(labels):
            return first
        if np.mean(labels == 0) > GIANT_SHARE * np.mean(labels != NOISE):
            needed = max(0, gain) + LEAST_GAIN
            for sigma in first.sigma * NARROWINGS:
                finer = labels_of(found := self._attract(source, sigma))
                if (finer_gain := separation.gain(finer)) > needed:
                    best, needed = found, finer_gain
                elif best is first and gain <= LEAST_GAIN and separation.breaks_cleanly(finer):
                    return found
                elif best is not first or np.mean(finer != NOISE) < LEAST_COVERAGE:
                    break
            if best is not first:
                return best
        for sigma in first.sigma * WIDENINGS:
            is_small = np.bincount(labels + 1)[1:] < FRAGMENT_SIZE * len(labels)
            has_fragment = (separation.border_shares(labels)[is_small] >= FRAGMENT_BORDER).any()
            if not has_fragment and (gain >= 0 or source.n_columns > 1):  # a line breaks cleanly
                break
            labels = labels_of(found := self._attract(source, sigma))
            if (wider_gain := separation.gain(labels)) < gain and gain > LEAST_GAIN:
                break
            best, gain = found, wider_gain
        return best


def _neighbors(source: Source) -> Graph:
    return knn_graph(source, min(JUDGED_NEIGHBORS, source.n_rows - 1)).to_undirected()
