"""The best cut of a community tree into a given number of clusters."""

import numpy as np

from graphclust.model import NOISE, Clustering, warns_if_degenerate
from graphclust.partition.community_tree.candidates import Candidates
from graphclust.partition.community_tree.natural_cut import (
    check_tree,
    level,
    natural_count,
    natural_labels,
)
from graphclust.partition.community_tree.rules import rules, score
from graphclust.partition.community_tree.tree import CommunityTree, community_tree
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.runtime import one_blas_thread
from graphclust.runtime.arrays import Ints

LEAVES_PER_CLUSTER = 1.5
MOST_COMPARED = 300  # clusters; beyond that, one wasted place matters too little to search
MOST_LEAVES = 2500


@warns_if_degenerate(finer="Raise n_clusters", fuller="Lower min_cluster_size")
def counted_cut(tree: CommunityTree, n_clusters: int, *, min_cluster_size: int = 1) -> Clustering:
    """Put the leaves of the tree into exactly ``n_clusters`` clusters.

    If that is the count of `natural_cut`, the two agree. Otherwise a few cuts compete, among them
    the tree's own, one with even sizes and one by k-means, and a fitted rule picks the best. The
    stray nodes and small components of a network take up no cluster: they become noise.

    Parameters
    ----------
    tree : CommunityTree
        From `community_tree`. If it has too few leaves, a finer tree of its graph is built.
    n_clusters : int
        At most the number of distinct rows.
    min_cluster_size : int, default=1
        Clusters with fewer rows become noise.

    Examples
    --------
    >>> import networkx as nx
    >>> counted_cut(community_tree(nx.ring_of_cliques(4, 10)), 2).n_clusters
    2
    """
    check_tree(tree)
    n_clusters = check_n_clusters(n_clusters, tree.graph.n_nodes, tree.graph.n_groups)
    with one_blas_thread():
        tree = fine_enough(tree, n_clusters)
        labels = np.append(best_cut(tree, n_clusters), NOISE)
    params = {
        "method": "counted_cut",
        "n_clusters": n_clusters,
        "min_cluster_size": min_cluster_size,
    }
    return Clustering(
        tree.graph, labels[tree.leaves], params=params, min_cluster_size=min_cluster_size
    )


def fine_enough(tree: CommunityTree, n_clusters: int) -> CommunityTree:
    """Return the tree, or a finer one if it has too few leaves to choose among."""
    n_nodes = np.count_nonzero(tree.communities.labels != NOISE)
    wanted = max(min(int(LEAVES_PER_CLUSTER * n_clusters), int(n_nodes)), n_clusters)
    if tree.n_leaves >= wanted or natural_count(tree) == n_clusters:
        return tree
    return community_tree(tree.graph, min_leaves=wanted)


def best_cut(tree: CommunityTree, n_clusters: int) -> Ints:
    """Label the leaves."""
    is_large = n_clusters > MOST_COMPARED or tree.n_leaves > MOST_LEAVES
    if (natural := natural_labels(tree)).max() + 1 == n_clusters:
        return natural
    if is_large or n_clusters in (1, tree.n_leaves):
        return level(tree, n_clusters)
    candidates = Candidates(tree)
    cuts, rule = candidates.of_size(n_clusters), rules()["cuts"][tree.communities.kind]
    return cuts[int(score(rule, candidates.features(cuts)).argmax())]
