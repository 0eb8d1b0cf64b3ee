"""Overlapping clusters, each in its own few columns."""

from typing import Any

from graphclust.builders.grid.boxes import label_by_boxes
from graphclust.builders.subspace.cover import with_rules
from graphclust.builders.subspace.graph import Output, subspace_graph
from graphclust.methods.grid import CellEstimator
from graphclust.model import Clustering, Graph
from graphclust.runtime import check_integer


class SubspaceEstimator(CellEstimator):
    """Base of the estimators whose clusters each have their own columns, boxes and rule."""

    def _cluster(self, X: Any) -> Clustering:
        check_integer(self.min_cluster_size, "min_cluster_size")
        return with_rules(super()._cluster(X)).with_rule(label_by_boxes)


class CLIQUE(SubspaceEstimator):
    """Subspace clusters from the dense units of an even grid (Agrawal et al. 1998).

    The graph is `subspace_graph`: cells, linked where they share a face. Its
    `connected_components` are the clusters, which may overlap. Each has
    ``members``, ``features``, ``boxes`` and a ``rule`` in the user's columns and units. In
    ``labels_`` a row takes its cluster with the most features, then the most members.

    The paper reports every dense unit, which gives hundreds of clusters for ten true ones. By
    default, dense units of two columns are instead grown into boxes that fit their rows, and only
    the cells inside significant boxes are nodes. ``output="all"`` gives the paper's graph.

    Parameters
    ----------
    bins, density, output, prune, max_units
        See `subspace_graph`.
    min_cluster_size : int, default=1
        Clusters with fewer rows are dropped.
    n_jobs, progress
        See `set_config`.

    Examples
    --------
    >>> from graphclust.datasets import make_subspaces
    >>> X, truth = make_subspaces(n_clusters=2, n_relevant=3)
    >>> found = CLIQUE().fit(X).clustering_.clusters
    >>> sorted(c.features.tolist() for c in found) == sorted(c.features.tolist() for c in truth)
    True
    """

    _finer = "Lower density, or change bins"

    def __init__(
        self,
        bins: int = 10,
        *,
        density: float | None = None,
        output: Output = "clean",
        prune: bool = False,
        max_units: int = 100_000,
        min_cluster_size: int = 1,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.bins = bins
        self.density = density
        self.output = output
        self.prune = prune
        self.max_units = max_units
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.progress = progress

    def _build(self, X: Any) -> Graph:
        return subspace_graph(
            X,
            check_integer(self.bins, "bins", minimum=2),
            density=self.density,
            output=self.output,
            prune=self.prune,
            max_units=self.max_units,
        )


class MAFIA(SubspaceEstimator):
    """`CLIQUE` on bins that follow each column's histogram (Goil, Nagesh and Choudhary 1999).

    The default output departs from the paper as that of `CLIQUE` does. Also, histograms have 10
    to 100 windows, and windows that differ only by chance share a bin.
    The bins of the columns that vary are in ``graph_.params["edges"]``.

    Parameters
    ----------
    alpha, beta, output, max_units
        See `subspace_graph`.
    min_cluster_size : int, default=1
        Clusters with fewer rows are dropped.
    n_jobs, progress
        See `set_config`.

    Examples
    --------
    >>> from graphclust.datasets import make_subspaces
    >>> MAFIA().fit(make_subspaces(n_clusters=4)[0]).clustering_.n_clusters
    4
    """

    _finer = "Lower alpha or beta"

    def __init__(
        self,
        *,
        alpha: float = 1.5,
        beta: float = 0.25,
        output: Output = "clean",
        max_units: int = 100_000,
        min_cluster_size: int = 1,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.output = output
        self.max_units = max_units
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.progress = progress

    def _build(self, X: Any) -> Graph:
        return subspace_graph(
            X,
            "adaptive",
            alpha=self.alpha,
            beta=self.beta,
            output=self.output,
            max_units=self.max_units,
        )
