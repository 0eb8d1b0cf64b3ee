"""The cuts of a community tree that are likeliest to match the true classes."""

from typing import Any

import numpy as np

from graphclust.model import NOISE, Clustering, Dendrogram, warns_if_degenerate
from graphclust.partition.community_tree.tree import CommunityTree
from graphclust.runtime.arrays import Ints, sums_by

DOUBTFUL_HEIGHT, HOPELESS_HEIGHT = 0.65, 0.9  # a split above the first stands only if none is below
DOUBTS = np.arange(-2.0, 3.0)  # shifts of the heights' log odds
# A crumb has few rows, also against the typical cluster, and some of its links lead out of it.
CRUMB_ROWS, CRUMB_SHARE, CRUMB_LEAK = 10, 0.1, 0.02
N_LEVELS = 5
LEVEL_RATIO = 1.25
ODDS = (-1.0, 1.0, -2.0, 2.0, -3.0, 3.0)  # the same for other levels, most plausible first


@warns_if_degenerate(finer="Use counted_cut", fuller="Lower min_cluster_size")
def natural_cut(tree: CommunityTree, *, min_cluster_size: int = 1) -> Clustering:
    """Cut the tree where the expected adjusted Rand index against the true classes is highest.

    Parameters
    ----------
    tree : CommunityTree
        From `community_tree`.
    min_cluster_size : int, default=1
        Clusters with fewer rows become noise.

    Examples
    --------
    >>> import networkx as nx
    >>> natural_cut(gcl.community_tree(nx.ring_of_cliques(4, 10)))
    Clustering(4 clusters of 40 rows; sizes 10, 10, 10, 10)
    """
    check_tree(tree)
    params = {"method": "natural_cut", "min_cluster_size": min_cluster_size}
    labels = np.append(natural_labels(tree), NOISE)[tree.leaves]
    return Clustering(tree.graph, labels, params=params, min_cluster_size=min_cluster_size)


def level(tree: Dendrogram, n_clusters: int) -> Ints:
    """Undo the last merges until ``n_clusters`` are left, and label the leaves."""
    return np.unique(tree.roots_after(tree.n_leaves - n_clusters), return_inverse=True)[1]


def check_tree(tree: object) -> None:
    if not isinstance(tree, CommunityTree):
        raise TypeError(f"tree must come from community_tree(graph), got {tree!r}.")


def natural_labels(tree: CommunityTree, shift: float = 0) -> Ints:
    """Label the leaves by the best level. Its crumbs join the cluster that they link to most."""
    labels, leaves = level(tree, natural_depth(tree, shift)), tree.communities
    sizes = sums_by(labels, leaves.sizes)
    is_small = sizes < min(CRUMB_ROWS, float(CRUMB_SHARE * (sizes @ sizes) / sizes.sum()))
    if not is_small.any():
        return labels
    links = leaves.links.contracted(labels, len(sizes), sort=False)
    tails, pulls = links.tails, links.weights * ~is_small[links.indices]
    hosts = np.arange(len(sizes))
    least_pull = CRUMB_LEAK * links.strengths * (sizes > 3)  # three rows are never a group
    is_crumb = is_small & (sums_by(tails, pulls, len(sizes)) > least_pull)
    order = np.flatnonzero(is_crumb[tails])
    order = order[np.lexsort((links.indices[order], pulls[order]))]
    hosts[tails[order]] = links.indices[order]  # the last, and so the strongest, stays
    return np.unique(hosts, return_inverse=True)[1][labels]


def natural_count(tree: CommunityTree, shift: float = 0) -> int:
    return int(natural_labels(tree, shift).max()) + 1


def natural_depth(tree: CommunityTree, shift: float = 0) -> int:
    """Return the best number of clusters, after adding ``shift`` to the heights' log odds."""
    if tree.n_leaves == 1:
        return 1
    sizes = tree.communities.sizes
    pairs = 2 * tree.totals(sizes)[tree.merges].prod(axis=1)
    # The heights tend to err together, so the index is averaged over higher and lower ones.
    doubts = DOUBTS[1:-1] if tree.communities.kind == "documents" else DOUBTS
    odds = tree.heights * np.exp(shift + doubts[:, None])
    variants = odds / (odds + 1 - tree.heights)
    in_leaves = np.full((len(doubts), 1), sizes @ sizes)
    joined = np.append(in_leaves[0], pairs).cumsum()
    right = np.hstack([in_leaves, pairs * variants]).cumsum(axis=1)
    n_merges = expected_ari(right, joined, right[:, -1:], joined[-1]).sum(axis=0).argmax()
    heights = variants[len(doubts) // 2]
    fewest = np.count_nonzero(heights > DOUBTFUL_HEIGHT)
    if fewest == len(heights) and tree.communities.kind not in ("shapes", "flat"):
        fewest = np.count_nonzero(heights > HOPELESS_HEIGHT)  # any classes overlap
    return tree.n_leaves - int(max(n_merges, fewest))


def expected_ari(right: Any, joined: Any, true: Any, total: float) -> Any:
    """Return the index from the pairs in one cluster and class, in one cluster, class, and all."""
    chance = joined * true / total
    return (right - chance) / ((joined + true) / 2 - chance + 1e-12 * total)


def likely_counts(tree: CommunityTree, chosen: int) -> tuple[int, ...]:
    """Return ``chosen`` and the best counts if classes were broader or narrower, well spread."""
    levels = [chosen]
    spare: Ints = np.rint(max(chosen, 2) * 1.5 ** np.array([-1, 1, -2, 2, 3, 4])).astype(int)
    for count in [*(natural_count(tree, shift) for shift in ODDS), *spare.tolist()]:
        is_new = all(max(count, level) >= LEVEL_RATIO * min(count, level) for level in levels)
        if is_new and 1 < count <= tree.n_leaves and len(levels) < N_LEVELS:
            levels.append(count)
    return tuple(sorted(levels))
