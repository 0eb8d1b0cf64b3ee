"""What the estimators that search for neighbors share."""

from typing import Any

from graphclust.builders.knn import knn_graph
from graphclust.measures import Metric
from graphclust.methods.base import PredictingEstimator
from graphclust.model import Graph, Source
from graphclust.prepare import Weighting
from graphclust.prepare.remote import as_searchable

NEIGHBORS_PER_ROOT = 1.3  # few rows make small clusters, which long lists would run out of


class NeighborEstimator(PredictingEstimator):
    """Base of the estimators that place new rows by their neighbors among the fitted ones.

    A fitted row gets its label back. A new row follows the vote of its ten nearest fitted rows, and
    is noise if it lies over twice as far from the nearest as that row's own ten neighbors do.
    """


def source_of_rows(X: Any, metric: Metric | None, weighting: Weighting | None) -> Source:
    """Prepare data as `as_source` does, and refuse a row that has no others."""
    source = as_searchable(X, metric=metric, weighting=weighting)
    if source.n_rows < 2:
        raise ValueError("X has 1 sample, which has no neighbors. Pass at least 2 rows.")
    return source


def neighbor_graph(
    estimator: Any, X: Any, most: int, per_root: float = NEIGHBORS_PER_ROOT
) -> Graph:
    """Return the neighbor graph that an estimator's options ask for.

    Without ``n_neighbors``, a neighbor graph is used as it is, and data gets up to ``most``.
    """
    k, metric, weighting = estimator.n_neighbors, estimator.metric, estimator.weighting
    keep_ties = getattr(estimator, "keep_ties", False)
    if not isinstance(X, Graph):
        X = source_of_rows(X, metric, weighting)
        metric = weighting = None
    elif k is None and X.directed:
        if (metric, weighting, estimator.exact, keep_ties) == (None, None, None, False):
            return X
        k = X.search.n_neighbors if X.search else max(1, int(X.degrees.max(initial=0)))
    if k is None:
        n_rows = X.n_nodes if isinstance(X, Graph) else X.n_rows
        k = max(1, min(most, round(per_root * n_rows**0.5), n_rows - 1))
    search = X.search if isinstance(X, Graph) else None
    return knn_graph(
        X,
        k,
        metric=metric,
        weighting=weighting,
        exact=estimator.exact,
        duplicates=search.duplicates if search else "each",
        keep_ties=keep_ties,
    )


def searched(graph: Graph) -> dict[str, Any]:
    """Return what a result should repeat of how its neighbors were found."""
    facts: dict[str, Any] = {"n_neighbors": graph.search.n_neighbors} if graph.search else {}
    return facts | ({"metric": graph.source.measure.name} if graph.search and graph.source else {})
