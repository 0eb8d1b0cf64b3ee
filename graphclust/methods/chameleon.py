"""CHAMELEON."""

from typing import Any

from graphclust.measures import Metric
from graphclust.methods.neighbor_based import NeighborEstimator, neighbor_graph, searched
from graphclust.model import Clustering, Graph
from graphclust.partition.balanced.chameleon import Plan, as_closeness, chameleon_tree
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.partition.thresholds import best_n_clusters
from graphclust.prepare import Weighting
from graphclust.runtime import check_integer, check_number

NEIGHBORS, NEIGHBORS_PER_ROOT = 30, 0.6  # with short lists, chance decides the weight of a cut
PART_SHARE = 0.01
SMALLEST_LIMIT = 10
PARTS_PER_CLUSTER = 3
MINOR_SHARE = 0.15  # of an even cluster's rows
MOST_RUNS, ROWS_OF_ALL_RUNS = 5, 50_000


class Chameleon(NeighborEstimator):
    """Clusters of any shape, merged by how they compare inside (Karypis, Han and Kumar 1999).

    The graph links each row to its nearest neighbors. METIS cuts it into small parts, and the two
    clusters with the highest RI · RC^α merge first: their total and their mean edge weight to each
    other, relative to those of their own bisections. There is no noise. A run takes the time of
    some ten bisections of the whole graph.

    Unlike in the paper, a merged cluster is not bisected afresh but sums the bisections of its
    parts, since one that has a thin neck would otherwise swallow all others.

    Parameters
    ----------
    n_clusters : int, optional
        By default the number that separates the graph best. If the graph has more components, the
        nearest of them are joined.
    n_neighbors : int, optional
        By default 30, or fewer for few rows. A graph is used as it is.
    max_part_size : int, optional
        The most rows of a part. By default 1% of the rows, and less for many clusters.
    min_cluster_size : int, optional
        A smaller cluster with an edge to another does not count toward ``n_clusters`` and is merged
        in time, so that strays take no place. By default 15% of an even share. The paper has 1.
    n_init : int, optional
        The number of runs, of which the one with the lowest normalized cut is kept. With
        ``n_clusters``, by default 5 up to 10,000 rows, falling to 1 above 25,000.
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
        min_cluster_size: int | None = None,
        n_init: int | None = None,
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
        graph = as_closeness(X)
        plan = self._plan(graph)
        params = {"method": "Chameleon", **plan._asdict(), **searched(graph)}
        tree = self.dendrogram_ = chameleon_tree(graph, plan, params)
        if self.n_clusters is None:
            return tree.cut(best_n_clusters(tree, graph))
        return tree.cut(min(plan.n_clusters, tree.n_leaves)).with_params(n_clusters=plan.n_clusters)

    def _plan(self, graph: Graph) -> Plan:
        n_rows, is_told = int(graph.members.sizes.sum()), self.n_clusters is not None
        n_clusters = check_n_clusters(self.n_clusters, graph.n_nodes) if is_told else 1
        part_share = min(PART_SHARE, 1 / (PARTS_PER_CLUSTER * n_clusters))
        defaults = {
            "min_cluster_size": max(1, int(MINOR_SHARE * n_rows / n_clusters)) if is_told else 1,
            "max_part_size": max(SMALLEST_LIMIT, int(part_share * n_rows)),
            "n_init": min(max(ROWS_OF_ALL_RUNS // max(n_rows, 1), 1), MOST_RUNS) if is_told else 1,
        }
        sizes = {
            name: default if (value := getattr(self, name)) is None else check_integer(value, name)
            for name, default in defaults.items()
        }
        seed = check_integer(self.random_state, "random_state", minimum=0)
        return Plan(n_clusters, alpha=check_number(self.alpha, "alpha"), random_state=seed, **sizes)
