"""The choice among cuts of one graph, for methods whose paper leaves a threshold to the user."""

from collections.abc import Iterator

import numpy as np

from graphclust.algorithms.union_find import set_labels, unite
from graphclust.model import NOISE, Clustering, Dendrogram, Graph, SharedNeighbors, records_call
from graphclust.runtime.arrays import Floats, Ints, group_by

JUDGED_ROWS = 8192
MOST_THRESHOLDS = 32
CLEAN_CUT_BONUS = 2.0
FEW_CLUSTERS_BONUS = 10.0  # over the cube of their number
STRAY_SHARE = 0.001  # of the edges: a cut through no more is nearly clean
LEAST_FLAT_SHARE = 0.6  # of their lists that neighbors share: 0.66 in a plane, less beyond


class Judge:
    """Scores partitions of ``graph.groups`` on the edges of a fair sample of the nodes."""

    def __init__(self, graph: Graph) -> None:
        tails = graph.groups[graph.tails]
        is_judged = tails < JUDGED_ROWS
        self.tails, self.heads = tails[is_judged], graph.groups[graph.indices[is_judged]]

    def modularity(self, labels: Ints) -> float:
        """Return the share of edges inside clusters, less the share that chance would put there."""
        inside, expected = self._shares(labels)
        return inside - expected

    def separation(self, labels: Ints) -> float:
        """Return a modularity that favors cuts through few edges, and doubles for none.

        Plain modularity would rather chop a long, even cluster into pieces than keep it whole.
        """
        inside, expected = self._shares(labels)
        return (inside - expected) * (CLEAN_CUT_BONUS if inside == 1 else inside**2)

    def wholeness(self, labels: Ints) -> float:
        """Return a separation that also favors a nearly clean cut, if it leaves few clusters.

        Chopping those gains most. With many, the bonus would only fuse the ones that touch.
        """
        inside, expected = self._shares(labels)
        bonus = min(2, FEW_CLUSTERS_BONUS * expected**3) * STRAY_SHARE / (STRAY_SHARE + 1 - inside)
        return (inside - expected) * max(inside**2 * (1 + bonus), CLEAN_CUT_BONUS * (inside == 1))

    def distinctness(self, labels: Ints) -> float:
        """Return a separation that minds cut edges less, for groups that always touch."""
        inside, expected = self._shares(labels)
        return (inside - expected) * (CLEAN_CUT_BONUS if inside == 1 else inside)

    def _shares(self, labels: Ints) -> tuple[float, float]:
        own, n_edges = labels[self.tails], max(1, len(self.tails))
        inside = np.count_nonzero((own == labels[self.heads]) & (own != NOISE))
        volumes = np.bincount(own + 1)[1:]
        return inside / n_edges, int(volumes @ volumes) / n_edges**2


def _thresholds_among(strengths: Floats) -> Floats:
    """Return the values worth trying, in rising order: all of them, or quantiles of many."""
    values = np.unique(strengths)
    if len(values) <= MOST_THRESHOLDS:
        return values
    return np.unique(np.quantile(strengths, np.linspace(0, 1, MOST_THRESHOLDS), method="lower"))


def components_by_threshold(
    graph: Graph, strengths: Floats, thresholds: Floats
) -> Iterator[tuple[float, Ints]]:
    """Yield the components of ``graph.groups`` under the edges at least as strong as a threshold.

    Thresholds are given rising and come back falling, so that each edge is added only once.
    """
    n_reached = np.searchsorted(thresholds, strengths, side="right")
    offsets, order = group_by(n_reached, len(thresholds) + 1)
    tails, heads = graph.groups[graph.tails[order]], graph.groups[graph.indices[order]]
    parents = np.arange(graph.n_groups, dtype=np.int32)
    for level in range(len(thresholds), 0, -1):
        added = slice(*offsets[level : level + 2])
        unite(parents, tails[added], heads[added])
        yield float(thresholds[level - 1]), set_labels(parents)


def best_threshold(graph: Graph, strengths: Floats) -> float:
    """Return the least edge strength to keep, so that the components separate best."""
    judge, thresholds = Judge(graph), _thresholds_among(strengths[np.isfinite(strengths)])
    cuts = components_by_threshold(graph, strengths, thresholds)
    score = judge.separation
    if isinstance(graph.weight_type, SharedNeighbors) and graph.search is not None:
        least = LEAST_FLAT_SHARE * (graph.search.n_neighbors + 1)
        is_flat = graph.n_edges > 0 and graph.weights.mean() >= least
        score = judge.wholeness if is_flat else judge.distinctness
    return -max(((score(labels), -value) for value, labels in cuts), default=(0, -1))[1]


@records_call
def separating_cut(tree: Dendrogram, *, min_cluster_size: int = 1) -> Clustering:
    """Cut a tree at the level whose clusters are best separated in its graph.

    Few edges should run between the clusters, and fewer than between arbitrary pieces of that size.

    Parameters
    ----------
    tree : Dendrogram
    min_cluster_size : int, default=1
        Smaller clusters are noise.

    Examples
    --------
    >>> separating_cut(gcl.agglomerate(knn_graph([[0], [1], [3], [20], [21], [23]], 2))).labels
    array([0, 0, 0, 1, 1, 1])
    """
    return tree.cut(best_n_clusters(tree, tree.graph), min_cluster_size=min_cluster_size)


def best_n_clusters(tree: Dendrogram, graph: Graph) -> int:
    """Return the number of clusters at which a tree separates the graph best."""
    judge, leaves = Judge(graph), np.empty(graph.n_groups, dtype=np.int64)
    leaves[graph.groups] = tree.leaves
    unsupported = np.inf if tree.kind == "distance" else 0
    n_apart = 1 + np.count_nonzero(tree.heights == unsupported)
    more = np.geomspace(1, tree.n_leaves - n_apart + 1, 2 * MOST_THRESHOLDS).round().astype(int)
    counts = np.unique(n_apart - 1 + more)
    cuts = (np.append(tree.roots_after(tree.n_leaves - count), NOISE)[leaves] for count in counts)
    return int(counts[np.argmax([judge.separation(labels) for labels in cuts])])
