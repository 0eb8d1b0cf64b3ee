"""CHAMELEON."""

from typing import Any

from graphclust.measures import Metric
from graphclust.methods.neighbor_based import NeighborEstimator, neighbor_graph, searched
from graphclust.model import Clustering, Graph
from graphclust.partition.chameleon import chameleon_tree
from graphclust.partition.choice import best_n_clusters
from graphclust.prepare import Weighting
from graphclust.runtime import check_integer, check_number

NEIGHBORS = 10
PART_SHARE = 0.025
SMALLEST_LIMIT = 10
PARTS_PER_CLUSTER = 3


class Chameleon(NeighborEstimator):
    """Clusters of any shape, merged by how they compare inside (Karypis, Han and Kumar 1999).

    The graph links each row to its nearest neighbors. METIS cuts it into small parts, and the two
    clusters with the highest RI · RC^α merge first: their total and their mean edge weight to each
    other, relative to those of their own bisections. There is no noise. Each merge bisects its
    result, so time is that of some twenty bisections of the whole graph.

    Parameters
    ----------
    n_clusters : int, optional
        By default the number that separates the graph best. If the graph has more components, the
        nearest of them are joined.
    n_neighbors : int, optional
        By default 10, or fewer for few rows. A graph is used as it is.
    max_part_size : int, optional
        The most rows of a part. By default 2.5% of the rows, and less for many clusters.
    alpha : float, default=2
        The weight of closeness against interconnectivity.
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

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_neighbors: int | None = None,
        max_part_size: int | None = None,
        alpha: float = 2.0,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
        exact: bool | None = None,
        random_state: int = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.max_part_size = max_part_size
        self.alpha = alpha
        self.metric = metric
        self.weighting = weighting
        self.exact = exact
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        alpha = check_number(self.alpha, "alpha")
        seed = check_integer(self.random_state, "random_state", minimum=0)
        asked = 1 if self.n_clusters is None else check_integer(self.n_clusters, "n_clusters")
        is_built = isinstance(X, Graph) and not (X.directed or X.is_implicit)
        graph = X if is_built and self.n_neighbors is None else neighbor_graph(self, X, NEIGHBORS)
        graph = graph.to_undirected().to_similarity()
        if asked > graph.n_nodes:
            raise ValueError(f"n_clusters={asked} is more than the {graph.n_nodes} rows.")
        limit = self._part_limit(int(graph.members.sizes.sum()), asked)
        while True:
            params = {"method": "Chameleon", "max_part_size": limit, "alpha": alpha}
            tree = chameleon_tree(graph, limit, alpha, seed, params | searched(graph))
            if tree.n_leaves >= asked or limit == 1:
                break
            limit //= 2
        self.dendrogram_ = tree
        if self.n_clusters is None:
            return tree.cut(best_n_clusters(tree, graph))
        return tree.cut(min(asked, tree.n_leaves)).with_params(n_clusters=asked)

    def _part_limit(self, n_rows: int, n_clusters: int) -> int:
        if self.max_part_size is not None:
            return check_integer(self.max_part_size, "max_part_size")
        share = min(PART_SHARE, 1 / (PARTS_PER_CLUSTER * n_clusters))
        return max(SMALLEST_LIMIT, int(share * n_rows))
