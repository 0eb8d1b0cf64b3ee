"""`cluster` as a scikit-learn estimator, which can also take more rows."""

from typing import Any, Self

from graphclust.measures import Metric
from graphclust.methods.cluster.function import FINER, FULLER, cluster
from graphclust.methods.cluster.incremental import Growth
from graphclust.methods.neighbor_based import NeighborEstimator
from graphclust.model import Call, Dendrogram
from graphclust.model.degenerate import no_degenerate_warnings
from graphclust.model.leveled import LeveledClustering
from graphclust.prepare import Weighting
from graphclust.prepare.appending import appended, with_new_terms
from graphclust.refine.guidance.constraints import is_guided
from graphclust.refine.matching import with_earlier_ids
from graphclust.runtime import Seed, configure


class GraphClustering(NeighborEstimator):
    """Merge the fine communities of a neighbor graph into a tree, and cut it where classes part.

    This is `cluster` as an estimator. It has the same parameters, but for ``about``, and for those
    about single rows, which `fit` takes.

    Attributes
    ----------
    labels_ : ndarray of int
    graph_ : Graph
    clustering_ : LeveledClustering
    dendrogram_ : Dendrogram
    """

    clustering_: LeveledClustering
    _growth: Growth
    _finer, _fuller = FINER, FULLER

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_neighbors: int | None = None,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
        exact: bool | None = None,
        min_cluster_size: int = 1,
        random_state: Seed = 0,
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

    def fit(
        self,
        X: Any,
        y: object = None,
        sample_weight: Any = None,
        *,
        known: Any = None,
        must_link: Any = None,
        cannot_link: Any = None,
        batches: Any = None,
    ) -> Self:
        """Cluster the rows of ``X``. ``y`` is ignored. See `cluster` for the other arguments."""
        links = {"must_link": must_link, "cannot_link": cannot_link}
        return self._fit(X, sample_weight=sample_weight, known=known, batches=batches, **links)

    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Add rows to the graph, so that ``labels_`` covers all rows so far.

        New rows join the clusters of their neighbors. Once the data has grown by a tenth, or new
        rows form a group of their own, everything is cut afresh. Clusters that persist keep their
        ids, so ids no longer follow size and one may fall out of use. Only then do texts gain
        new words; a few texts that have no others are noise until more like them arrive.
        """
        if not hasattr(self, "clustering_"):
            return self.fit(X)
        if (
            is_guided(self.graph_)
            or {"batch", "sample_weight"} & self.graph_.node_attributes.keys()
        ):
            raise ValueError(
                "partial_fit cannot follow a fit with known, links, sample_weight or batches. "
                "Label the new rows with predict, or fit all rows again."
            )
        with configure(n_jobs=self.n_jobs, progress=self.progress):
            rows = self._prepare_new(X)
            source = appended(self.graph_.require_source(), X, rows)
            if grown := self._growth.add(self.clustering_, source, rows):
                self._growth, result = grown
            else:
                with no_degenerate_warnings():
                    fresh = self._cluster(with_new_terms(source.in_columns))
                labels = with_earlier_ids(fresh.labels, self.clustering_.labels)
                result = LeveledClustering(
                    fresh.hierarchy, labels, params=fresh.params, verbatim=True
                )
                self._growth = Growth(result)
        return self._adopt(result.with_call(Call(type(self), self.get_params(deep=False))))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.metric is None and self.weighting is None
        return tags

    def _cluster(self, X: Any, **guidance: Any) -> LeveledClustering:
        result = cluster(X, **guidance, **self.get_params(deep=False))
        self._growth = Growth(result)
        return result
