"""Clustering by the dense cells of one grid."""

from abc import abstractmethod
from typing import Any

from graphclust.builders.grid.boxes import is_of_cells
from graphclust.builders.grid.graph import CellAdjacency, grid_graph, label_by_cells
from graphclust.builders.grid.resolution import Bins
from graphclust.methods.base import PredictingEstimator
from graphclust.model import Clustering, Graph
from graphclust.partition.components import connected_components


class CellEstimator(PredictingEstimator):
    """Base of the estimators whose clusters are the connected components of a graph of cells.

    Such a graph, passed in place of data, is cut as it is.
    """

    min_cluster_size: int

    @abstractmethod
    def _build(self, X: Any) -> Graph: ...

    def _cluster(self, X: Any) -> Clustering:
        graph = X if is_of_cells(X) else self._build(X)
        clustering = connected_components(graph, min_cluster_size=self.min_cluster_size)
        return clustering.with_rule(label_by_cells).with_params(method=type(self).__name__)


class GridClustering(CellEstimator):
    """Connected dense cells of a grid over all columns.

    The graph is `grid_graph` and the cut is `connected_components`; rows in other cells are
    noise. Time and memory are linear in the data. Past a few columns nearly every row has a
    cell to itself: use `CLIQUE` or `OptiGrid` there.

    Parameters
    ----------
    bins, min_count, adjacency
        See `grid_graph`.
    min_cluster_size : int, default=1
        Components with fewer rows are noise.
    n_jobs, progress
        See `set_config`.

    Examples
    --------
    >>> model = GridClustering(4).fit([[0], [1], [2], [3], [5], [7], [8]])
    >>> model.labels_, model.predict([[7.5], [50]])
    (array([ 0,  0,  0,  0, -1,  1,  1]), array([ 1, -1]))
    """

    _finer = "Raise bins or min_count"
    _coarser = "Lower bins, or raise min_cluster_size"
    _fuller = "Lower bins or min_count; with many columns, use CLIQUE or OptiGrid"

    def __init__(
        self,
        bins: Bins | None = None,
        *,
        min_count: int | None = None,
        adjacency: CellAdjacency = "face",
        min_cluster_size: int = 1,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.bins = bins
        self.min_count = min_count
        self.adjacency = adjacency
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.progress = progress

    def _build(self, X: Any) -> Graph:
        return grid_graph(X, self.bins, min_count=self.min_count, adjacency=self.adjacency)
