"""The choice among cuts of one graph, for methods whose paper leaves a threshold to the user."""

from collections.abc import Iterator

import numpy as np

from graphclust.algorithms.union_find import set_labels, unite
from graphclust.model import NOISE, Clustering, Dendrogram, Graph, records_call
from graphclust.partition.separation import Separation
from graphclust.runtime.arrays import Floats, Ints, group_by

MOST_THRESHOLDS = 32


def least_cluster_size(graph: Graph) -> int:
    """Return the size below which a piece that a chosen threshold leaves is noise.

    A few rows at the rim of any cluster list only each other, so this is a quarter of a list.
    """
    return max(2, graph.search.n_neighbors // 4 if graph.search else 0)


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
    """Return the least edge strength to keep, so that the components are best separated."""
    thresholds = _thresholds_among(strengths[np.isfinite(strengths)])
    if len(thresholds) == 0:
        return 1.0
    separation, clean = Separation(graph), {}

    def cuts() -> Iterator[Ints]:
        for threshold, labels in components_by_threshold(graph, strengths, thresholds):
            if separation.breaks_cleanly(labels):
                clean[threshold] = separation.strict_modularity(labels)
            yield labels

    if (best := separation.best(cuts())) is not None:
        return float(thresholds[::-1][best])
    return max(clean, key=clean.__getitem__, default=float(thresholds[0]))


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
    """Return the number of clusters at which a tree's clusters are best separated in a graph."""
    separation, leaves = Separation(graph), np.empty(graph.n_groups, dtype=np.int64)
    leaves[graph.groups] = tree.leaves
    unsupported = np.inf if tree.kind == "distance" else 0
    n_apart = 1 + np.count_nonzero(tree.heights == unsupported)
    more = np.geomspace(1, tree.n_leaves - n_apart + 1, 2 * MOST_THRESHOLDS).round().astype(int)
    counts = np.unique(n_apart - 1 + more)
    cuts = (np.append(tree.roots_after(tree.n_leaves - count), NOISE)[leaves] for count in counts)
    return int(counts[separation.best(cuts) or 0])
