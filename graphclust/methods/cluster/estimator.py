"""The method to try first: nothing to tune."""

from typing import Any, Self

import numpy as np

from graphclust.builders.affinity import affinity_graph, is_line
from graphclust.builders.knn import has_whole_lists, knn_graph
from graphclust.measures import Metric
from graphclust.methods.cluster.hierarchy import CommunityHierarchy
from graphclust.methods.cluster.incremental import Growth
from graphclust.methods.neighbor_based import NeighborEstimator
from graphclust.model import Dendrogram, Graph, Source
from graphclust.model.leveled import LeveledClustering
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.prepare import Weighting
from graphclust.prepare.appending import appended
from graphclust.prepare.remote import as_searchable
from graphclust.refine.matching import with_earlier_ids
from graphclust.refine.vocabulary import has_vocabulary
from graphclust.runtime import check_integer, configure

LINE_FACTOR = 4
LONGEST_GIVEN_LISTS = 100


def cluster(
    X: Any, n_clusters: int | None = None, *, about: Any = None, **options: Any
) -> LeveledClustering:
    """Find the clusters in ``X``, and how many there are.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame, list of texts or Graph
        The rows. A distance graph gives the neighbors, and a similarity graph is cut as it is.
    n_clusters : int, optional
        Return exactly this many. By default the data decides, and data without structure gives
        one cluster and a warning.
    about : texts, DataFrame, AnnData or images, optional
        What the rows are, for descriptions and pictures. It never counts toward a distance.
    **options
        Any other option of `GraphClustering`, such as ``metric``.

    Returns
    -------
    LeveledClustering
        The ``labels``, the ``graph``, and the means to go ``coarser()`` or ``finer()``.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> gcl.cluster(make_moons(400, noise=0.05, random_state=0)[0])
    Clustering(2 clusters of 400 rows; sizes 200, 200)
    """
    return GraphClustering(n_clusters, **options).fit(X).clustering_.with_about(about)


class GraphClustering(NeighborEstimator):
    """Merge the fine communities of a neighbor graph into a tree, and cut where the data agrees.

    The graph is the `affinity_graph` of each row's nearest neighbors. Its communities merge by the
    weight between them over what chance would give. A split of that tree stands if it follows a
    gap, a neck, a valley of density or a bottleneck. Short random walks then tidy the borders, and
    documents move to the cluster whose vocabulary suits them. Beyond the search for neighbors, time
    and memory are about linear in the rows.

    Parameters
    ----------
    n_clusters : int, optional
        The exact number of clusters, at most that of the distinct rows. By default it is found.
    n_neighbors : int, optional
        By default 9 to 15, growing with the rows; more for documents and for rows along a line.
    metric, weighting
        See `as_source`.
    exact : bool, optional
        See `knn_graph`.
    min_cluster_size : int, default=1
        Clusters with fewer rows become noise.
    random_state : int, default=0
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    labels_ : ndarray of int
    graph_ : Graph
    clustering_ : LeveledClustering
    dendrogram_ : Dendrogram
    """

    clustering_: LeveledClustering
    _growth: Growth
    _finer = "No other structure stands out from chance; set a higher n_clusters to divide it"
    _fuller = "Lower min_cluster_size"

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_neighbors: int | None = None,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
        exact: bool | None = None,
        min_cluster_size: int = 1,
        random_state: int = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.weighting = weighting
        self.exact = exact
        self.min_cluster_size = min_cluster_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def dendrogram_(self) -> Dendrogram:
        return self.clustering_.dendrogram

    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Add rows to the graph, so that ``labels_`` covers all rows so far.

        New rows join the clusters of their neighbors. Once the data has grown by a tenth, or new
        rows form a group of their own, everything is cut afresh. Clusters that persist keep their
        ids, so ids no longer follow size and one may fall out of use. Texts keep their first
        vocabulary.
        """
        if not hasattr(self, "clustering_"):
            return self.fit(X)
        with configure(n_jobs=self.n_jobs, progress=self.progress):
            rows = self._prepare_new(X)
            source = appended(self.graph_.require_source(), X, rows)
            if grown := self._growth.add(self.clustering_, source, rows):
                self._growth, result = grown
            else:
                fresh = self._cluster(source)
                labels = with_earlier_ids(fresh.labels, self.clustering_.labels)
                result = LeveledClustering(
                    fresh.hierarchy, labels, params=fresh.params, verbatim=True
                )
                self._growth = Growth(result)
        return self._adopt(result)

    def _cluster(self, X: Any) -> LeveledClustering:
        seed = check_integer(self.random_state, "random_state", minimum=0)
        min_size = check_integer(self.min_cluster_size, "min_cluster_size")
        if not isinstance(X, Graph) or X.is_implicit or self.metric is not None:
            X = as_searchable(X, metric=self.metric, weighting=self.weighting)
        if self.n_clusters is not None:  # refused before the search, which may be long
            sizes = (X.n_nodes, X.n_groups) if isinstance(X, Graph) else (X.n_rows, len(X.distinct))
            check_n_clusters(self.n_clusters, *sizes)
        graph = self._graph_of_edges(X) if isinstance(X, Graph) else self._graph_of_rows(X)
        result = CommunityHierarchy(graph, min_size, seed).cut(self.n_clusters)
        self._growth = Growth(result)
        return result

    def _graph_of_rows(self, source: Source) -> Graph:
        n_distinct = len(source.distinct)
        if n_distinct == 1:
            return Graph.from_edges(source.n_rows, [], [], kind="similarity", source=source)
        if self.n_neighbors is not None:
            return self._searched(source, self.n_neighbors)
        k = _usual_neighbors(n_distinct, has_vocabulary(source))
        graph = self._searched(source, k)
        if is_line(graph.params["dimension"]) and n_distinct // 5 > k:
            wider = self._searched(source, min(LINE_FACTOR * k, n_distinct // 5))
            return wider if is_line(wider.params["dimension"]) else graph
        return graph

    def _graph_of_edges(self, graph: Graph) -> Graph:
        if not graph.n_nodes:
            raise ValueError("The graph has no nodes, so there is nothing to cluster.")
        if graph.kind == "similarity":
            return graph
        k, longest = self.n_neighbors, int(graph.degrees.max(initial=1))
        if k is None:
            has_lists = graph.directed and longest <= LONGEST_GIVEN_LISTS
            k = longest if has_lists else _usual_neighbors(graph.n_groups, False)
        if has_whole_lists(graph) and graph.n_groups > 1:
            return self._searched(graph, min(k, graph.n_groups - 1))
        lists = knn_graph(graph.replace(source=None), k)
        return affinity_graph(lists.replace(source=graph.source))

    def _searched(self, X: Source | Graph, k: int) -> Graph:
        return affinity_graph(knn_graph(X, k, exact=self.exact, duplicates="once"))


def _usual_neighbors(n_rows: int, are_documents: bool) -> int:
    k = int(np.clip(round(n_rows**0.37), 9, 15))
    if are_documents:  # their nearest neighbors are less reliable, so more must be heard
        k = int(2.5 * k)
    return min(k, max((n_rows - 1) // 4, min(2, n_rows // 2 - 1), 1))
