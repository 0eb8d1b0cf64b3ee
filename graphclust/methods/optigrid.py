"""Clustering by cuts through the valleys of histograms."""

from typing import Any

import numpy as np

from graphclust.builders.grid.boxes import RuleWriter, label_by_boxes, node_boxes
from graphclust.builders.grid.cells import dense_values
from graphclust.builders.grid.cut_tree import cut_tree
from graphclust.methods.base import PredictingEstimator
from graphclust.model import NOISE, Clustering
from graphclust.runtime.arrays import Ints


class OptiGrid(PredictingEstimator):
    """Recursive axis-parallel cuts at the deepest valleys (Hinneburg and Keim 1999).

    The graph is the tree of cells, with node 0 as its root, and the clusters are the leaves that
    have a peak. Each has ``features``, ``boxes`` and a ``rule``. A level of the tree takes time
    linear in the data. It suits groups that some column parts from each other; for groups that
    are spread over all values in most columns, use `CLIQUE`.

    Unlike in the paper, the noise level follows from each histogram, and each leaf is trimmed to
    its peak, so that background rows are noise.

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

    def _cluster(self, X: Any) -> Clustering:
        tree = cut_tree(
            X,
            n_cuts=self.n_cuts,
            noise_level=self.noise_level,
            min_cluster_size=self.min_cluster_size,
        )
        is_cluster = tree.members.sizes > 0
        writer, (features, boxes) = RuleWriter(tree.require_source()), node_boxes(tree)
        return Clustering(
            tree,
            np.where(is_cluster, np.cumsum(is_cluster) - 1, NOISE),
            models=[writer.model_of_bounding(features, box) for box in boxes[is_cluster]],
            params={"method": "OptiGrid", "min_cluster_size": self.min_cluster_size},
        )

    def _predict(self, rows: Any) -> Ints:
        models = self.clustering_.models
        return label_by_boxes(dense_values(rows), models, range(len(models)))
