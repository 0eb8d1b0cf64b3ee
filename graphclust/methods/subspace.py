"""Overlapping clusters, each in its own few columns."""

from abc import abstractmethod
from typing import Any

import numpy as np

from graphclust.builders.grid.boxes import label_by_boxes
from graphclust.builders.grid.cells import dense_values
from graphclust.builders.subspace.cover import describe_components
from graphclust.builders.subspace.graph import Output, subspace_graph
from graphclust.methods.base import PredictingEstimator
from graphclust.model import NOISE, Clustering, Graph, Members
from graphclust.partition.components import component_labels
from graphclust.runtime import check_integer
from graphclust.runtime.arrays import Ints


class SubspaceEstimator(PredictingEstimator):
    """Base of the estimators whose clusters are the components of a `subspace_graph`."""

    min_cluster_size: int

    @abstractmethod
    def _build(self, X: Any) -> Graph: ...

    def _cluster(self, X: Any) -> Clustering:
        least = check_integer(self.min_cluster_size, "min_cluster_size")
        is_built = isinstance(X, Graph) and X.params.get("builder") == "subspace_graph"
        graph = X if is_built else self._build(X)
        node_labels = component_labels(graph.adjacency)
        n_components = int(node_labels.max(initial=NOISE)) + 1
        models = describe_components(graph, Members.from_labels(node_labels, n_components))
        members = graph.members.merged(node_labels, n_components)
        labels = np.full(members.n_rows, NOISE)
        for label in _by_rising_claim(models, members.sizes, np.arange(n_components)):
            if members.sizes[label] >= least:
                labels[members[label]] = label
        return Clustering(
            graph,
            node_labels,
            labels=labels,
            members=members,
            models=models,
            params={"method": type(self).__name__, "min_cluster_size": least},
            min_cluster_size=least,
        )

    def _predict(self, rows: Any) -> Ints:
        result = self.clustering_
        order = _by_rising_claim(result.models, result.sizes, result.original_ids)
        return label_by_boxes(dense_values(rows), result.models, order)


def _by_rising_claim(models: Any, sizes: Ints, ids: Ints) -> list[int]:
    """A row takes its cluster with the most features, then the most members."""
    n_features = np.array([len(model["features"]) for model in models])
    return np.lexsort((-ids, sizes, n_features)).tolist()


class CLIQUE(SubspaceEstimator):
    """Subspace clusters from the dense units of an even grid (Agrawal et al. 1998).

    The graph is `subspace_graph` and its components are the clusters, which may overlap. Each has
    ``members``, ``features``, ``boxes`` and a ``rule`` in the user's columns and units. In
    ``labels_`` a row takes its cluster with the most features, then the most members.

    Unlike the paper, the default output is cleaned into one fitted box per significant cluster.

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

    Unlike the paper, histograms have 10 to 100 windows, and windows that differ only by chance
    share a bin. The bins of the columns that vary are in ``graph_.params["edges"]``.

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
