"""Clustering by cuts through the valleys of histograms."""

from typing import Any

from graphclust.builders.grid.cut_tree import cut_tree, leaf_cells
from graphclust.methods.subspace import SubspaceEstimator
from graphclust.model import Graph


class OptiGrid(SubspaceEstimator):
    """Recursive axis-parallel cuts at the deepest valleys (Hinneburg and Keim 1999).

    The data is cut where a column's histogram has a deep valley, and each part is cut again. A
    part that has a peak and no valley is a cluster, with ``features``, ``boxes`` and a ``rule``.
    A level of cuts takes time linear in the data. The method suits groups that some column
    separates; for groups that are spread over all values in most columns, use `CLIQUE`.

    The graph's nodes are the cells of a small grid over each such part. Cells are linked where
    they share a face and no cut runs between them, so the `connected_components` are the clusters.

    Unlike in the paper, the noise level follows from each histogram, and each part is trimmed to
    its peak, so that background rows are noise. The paper also does not divide a part into cells.

    Parameters
    ----------
    n_cuts : int, default=1
        Cuts made in a cell at once (q).
    noise_level : float, optional
        The rows that a bin must exceed to be a peak; a cell of m rows has √m bins per column,
        within 10 to 100. By default what chance can add to the histogram's lower quartile.
    min_cluster_size : int, default=10
        Cells with fewer rows are noise.
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    tree_ : Graph
        The tree of cuts, with node 0 as its root. It is set by fitting data, not a graph of cells.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> OptiGrid().fit(make_blobs(900, 30, centers=3, random_state=0)[0]).clustering_.n_clusters
    3
    """

    _finer = "Lower noise_level or min_cluster_size"

    def __init__(
        self,
        *,
        n_cuts: int = 1,
        noise_level: float | None = None,
        min_cluster_size: int = 10,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_cuts = n_cuts
        self.noise_level = noise_level
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.progress = progress

    def _build(self, X: Any) -> Graph:
        self.tree_ = cut_tree(
            X,
            n_cuts=self.n_cuts,
            noise_level=self.noise_level,
            min_cluster_size=self.min_cluster_size,
        )
        return leaf_cells(self.tree_)
