"""How poorly each row belongs, from its distances to its 40 nearest rows.

Two signs count. *Isolation* is a row's mean distance to its ten nearest rows, over the same for its
neighbors, much as in the local outlier factor (Breunig et al. 2000). Outliers that come as a small
group hide each other from that. So *remoteness* is the mean distance to the 21st to 40th nearest,
over the usual one, or over the usual one of the row's cluster if that is more. The logarithm of
each becomes a robust z-score, and the score is their soft maximum, log(exp(z1) + exp(z2)).
"""

from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np

from graphclust.algorithms.cut_scores import node_weights
from graphclust.model import NOISE, Clustering, Distances, Members, Source
from graphclust.neighbors.cache import index_of, quick_search
from graphclust.neighbors.indexes.base import Rows
from graphclust.neighbors.lists import NeighborLists
from graphclust.neighbors.search import search
from graphclust.refine.edits import without_rows
from graphclust.runtime import check_number, one_blas_thread, require_memory
from graphclust.runtime.arrays import Bools, Floats, Ints

Result = TypeVar("Result", bound=Clustering)

N_NEIGHBORS = 40
THRESHOLD = 2.5
LEAST_SIMILARITY = 1e-3
LEAST_SPREAD = 0.01  # of a logarithm: distances within a percent of each other are alike
TOP_OF_GRAPH = 4.0  # the score of a node without any weight in its own cluster


@dataclass(frozen=True, eq=False)
class OutlierScorer:
    """The scores of a source's rows, and what it takes to score new rows on the same scale.

    ``spacing`` and ``allowance`` are logarithms, one per distinct row. ``center`` and ``spread``
    are those of the two signs.
    """

    source: Source
    n_neighbors: int
    is_exact: bool
    spacing: Floats
    allowance: Floats
    center: Floats
    spread: Floats
    scores: Floats

    @classmethod
    def fit(cls, source: Source, labels: Ints) -> Self:
        n_distinct = len(source.distinct)
        k = min(N_NEIGHBORS, max(n_distinct // 5, 4), n_distinct - 1)
        require_memory(32 * n_distinct * k, "Scoring outliers", "Score a sample of the rows")
        with one_blas_thread():
            index = index_of(source, k + 1)
            lists, is_exact, _ = search(index, index.rows, k + 1)
        near = NeighborLists(lists.ids[:, 1:], lists.distances[:, 1:])  # each row finds itself
        spacing, reach = _log_distances(source, near)
        is_blank = source.is_blank[source.distinct]
        is_real = ~is_blank | is_blank.all()
        allowance = _allowance(reach, np.where(is_real, labels[source.distinct], NOISE), k)
        signs = np.stack([spacing - spacing[near.ids].mean(axis=1), reach - allowance])
        low, center, high = np.quantile(signs[:, is_real], [0.25, 0.5, 0.75], axis=1)
        spread = np.maximum((high - low) / 1.35, LEAST_SPREAD)
        scores = _combined(signs, center, spread)
        scores[np.bincount(source.groups) > N_NEIGHBORS] = scores.min()  # common, so no outlier
        scores[is_blank] = max(float(scores.max()), THRESHOLD) + 1
        return cls(source, k, is_exact, spacing, allowance, center, spread, scores[source.groups])

    def __call__(self, X: Any) -> Floats:
        """Score rows as the user has them. A fitted row gets its score back."""
        source, k = self.source, self.n_neighbors
        rows = source.transform(X)
        queries = Rows.all_of(rows)
        near = (
            index_of(source).nearest(queries, k)
            if self.is_exact
            else quick_search(source, k)(queries)
        )
        spacing, reach = _log_distances(source, near)
        isolation = spacing - self.spacing[near.ids].mean(axis=1)
        signs = np.stack([isolation, reach - self.allowance[near.ids[:, 0]]])
        twins = source.find(rows)
        return np.where(twins >= 0, self.scores[twins], _combined(signs, self.center, self.spread))


@dataclass(frozen=True, eq=False)
class Fence:
    """Marks the new rows that score above what `drop_outliers` let stay."""

    scorer: OutlierScorer
    threshold: float

    def __call__(self, X: Any) -> Bools:
        return self.scorer(X) > self.threshold


def scorer_of(result: Clustering) -> OutlierScorer | None:
    """Fit a scorer to the rows before any projection, if the result has rows to compare."""
    source = result.graph.source
    if source is None or result.graph.has_other_views or len(source.in_columns.distinct) < 2:
        return None
    source.check_unchanged()
    return OutlierScorer.fit(source.in_columns, result.labels)


def scores_by_edges(result: Clustering) -> Floats:
    """Score each row by the share of its node's weight that does not go to its own cluster."""
    graph = result.graph
    if graph.is_of_points and graph.n_groups == 1:
        return np.zeros(graph.n_nodes)
    edges = graph.to_undirected().to_similarity().adjacency
    pulls = edges._replace(weights=np.maximum(edges.weights, 0))  # a negative edge holds nothing
    weights = node_weights(pulls, result.node_labels)
    shares = weights[0] / np.maximum(weights.sum(axis=0), 1e-300) * (result.node_labels != NOISE)
    best = np.zeros(len(result.labels))
    np.maximum.at(best, graph.members.rows, shares[graph.members.owners])
    return TOP_OF_GRAPH * (1 - best)


def without_outliers(result: Result, share: float | None, threshold: float | None) -> Result:
    """See `Clustering.drop_outliers`."""
    if share is not None and threshold is not None:
        raise ValueError("Give either share or threshold.")
    if share is None:
        limit = THRESHOLD if threshold is None else check_number(threshold, "threshold")
    else:  # rows of equal score stay together
        n_dropped = round(check_number(share, "share", maximum=1) * len(result.labels))
        limit = float(np.append(np.sort(result.outlier_scores)[::-1], -np.inf)[n_dropped])
    edit = f"drop outliers above {limit:.3g}"
    edited = without_rows(result, result.outlier_scores > limit, edit)
    if (scorer := (result.origin or result)._scorer) is None:
        return edited
    earlier = result.fence.threshold if isinstance(result.fence, Fence) else np.inf
    return edited._copy(fence=Fence(scorer, min(limit, earlier)))


def _log_distances(source: Source, near: NeighborLists) -> tuple[Floats, Floats]:
    """Return the log of the mean length to the first quarter of each list, and to its last half."""
    lengths, k, kind = near.distances, near.ids.shape[1], Distances.under(source.measure)
    if kind.bounded:  # such distances crowd below 1, and their odds do not
        lengths = lengths / np.maximum(1 - lengths, LEAST_SIMILARITY)
    lengths = np.sqrt(np.abs(lengths)) if kind.squared else lengths
    means = lengths[:, : max(k // 4, 1)].mean(axis=1), lengths[:, k // 2 :].mean(axis=1)
    spacing, reach = np.log(np.clip(means, 1e-300, 1e300))
    return spacing, reach


def _allowance(reach: Floats, labels: Ints, k: int) -> Floats:
    """Return by how much each row's cluster is sparser than usual, if it has over ``k`` rows."""
    clusters, usual = Members.from_labels(labels, labels.max() + 1), np.median(reach)
    allowance = np.zeros(len(reach))
    for id_ in np.flatnonzero(clusters.sizes > k).tolist():
        allowance[clusters[id_]] = np.median(reach[clusters[id_]]) - usual
    return np.maximum(allowance, 0)


def _combined(signs: Floats, center: Floats, spread: Floats) -> Floats:
    return np.logaddexp(*((signs - center[:, None]) / spread[:, None]))
