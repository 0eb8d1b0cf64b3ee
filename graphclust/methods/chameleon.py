"""CHAMELEON."""

from typing import Any

from graphclust.measures import Metric
from graphclust.methods.neighbor_based import NeighborEstimator, neighbor_graph, searched
from graphclust.model import Clustering, Graph
from graphclust.partition.balanced.chameleon import chameleon_tree
from graphclust.partition.thresholds import separating_cut
from graphclust.prepare import Weighting
from graphclust.runtime import Seed

NEIGHBORS, NEIGHBORS_PER_ROOT = 30, 0.6  # with short lists, chance decides the weight of a cut


class Chameleon(NeighborEstimator):
    """Clusters of any shape, merged by how they compare inside (Karypis, Han and Kumar 1999).

    The graph is `knn_graph`, and the cut `chameleon_tree`: METIS cuts the graph into small parts,
    which merge if they are as tightly linked to each other as within.

    Parameters
    ----------
    n_clusters : int, optional
        By default that of `separating_cut`. If the data's graph has more components, the nearest
        of them are joined.
    n_neighbors : int, optional
        By default 30, or fewer for few rows. A graph is used as it is.
    max_part_size, min_counted_size, n_init, alpha
        See `chameleon_tree`.
    min_cluster_size : int, default=1
        Smaller clusters are noise.
    metric, weighting
        See `as_source`.
    exact
        See `knn_graph`.
    random_state : int, default=0
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    dendrogram_ : Dendrogram
        Its leaves are the parts, and its heights the scores, which are not monotone.

    Examples
    --------
    >>> Chameleon(2, n_neighbors=2).fit_predict([[0], [1], [3], [20], [21], [23]])
    array([0, 0, 0, 1, 1, 1])
    """

    _finer = "Raise n_clusters or lower max_part_size"
    _fuller = "Lower min_cluster_size"

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_neighbors: int | None = None,
        max_part_size: int | None = None,
        min_counted_size: int | None = None,
        min_cluster_size: int = 1,
        n_init: int | None = None,
        alpha: float = 2.0,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
        exact: bool | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.max_part_size = max_part_size
        self.min_counted_size = min_counted_size
        self.min_cluster_size = min_cluster_size
        self.n_init = n_init
        self.alpha = alpha
        self.metric = metric
        self.weighting = weighting
        self.exact = exact
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        is_built = isinstance(X, Graph) and not (X.directed or X.is_implicit)
        if not is_built or self.n_neighbors is not None:
            X = neighbor_graph(self, X, NEIGHBORS, per_root=NEIGHBORS_PER_ROOT)
        tree = self.dendrogram_ = chameleon_tree(
            X,
            self.n_clusters,
            max_part_size=self.max_part_size,
            min_counted_size=self.min_counted_size,
            n_init=self.n_init,
            alpha=self.alpha,
            random_state=self.random_state,
        )
        if self.n_clusters is None:
            result = separating_cut(tree, min_cluster_size=self.min_cluster_size)
        else:
            count = min(self.n_clusters, tree.n_leaves)
            result = tree.cut(count, min_cluster_size=self.min_cluster_size)
        return result.with_params(
            method="Chameleon", min_cluster_size=self.min_cluster_size, **searched(X)
        )
