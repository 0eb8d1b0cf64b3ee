"""The best cut of a merge tree into a given number of clusters, and its most stable numbers."""

import numpy as np

from graphclust.model import Dendrogram
from graphclust.partition.merge_tree import MergeTree
from graphclust.runtime.arrays import Floats, Ints

MOST_COMPARED = 300  # clusters; beyond that, one wasted place matters too little to search
N_DEPTHS = 24
BALANCE = 1.4
LEAST_LEAK = 1e-4
N_LEVELS = 5
LEVEL_RATIO = 1.3


def counted_cut(tree: MergeTree, n_clusters: int) -> Ints:
    """Label the leaves with exactly ``n_clusters`` clusters.

    In a plain cut, a small tight group can take a place while two large classes stay fused. So
    deeper cuts are tried too, their smallest clusters joining the neighbor that they link to most.
    """
    deepest = min(2 * n_clusters + 6, tree.n_leaves)
    if not 1 < n_clusters <= MOST_COMPARED:
        return level_labels(tree.dendrogram, n_clusters)
    depths = np.unique(np.linspace(n_clusters, deepest, N_DEPTHS).round().astype(int))
    candidates = [_absorbed(tree, depth, n_clusters) for depth in depths]
    return max(candidates, key=lambda candidate: _quality(candidate[1]))[0]


def stable_levels(dendrogram: Dendrogram, chosen: int) -> tuple[int, ...]:
    """Return ``chosen`` and the counts that last longest as the height falls, well spread."""
    top = np.log(np.maximum(dendrogram.heights[::-1], 1e-9))[: max(2, dendrogram.n_leaves // 2)]
    counts = np.arange(2, len(top) + 1)
    lives = np.diff(top) * np.sqrt(counts)  # merges crowd together further down
    levels = [int(chosen)]
    for count in counts[np.argsort(-lives, kind="stable")[: np.count_nonzero(lives > 0)]].tolist():
        if all(max(count / level, level / count) > LEVEL_RATIO for level in levels):
            levels.append(count)
        if len(levels) == N_LEVELS:
            break
    return tuple(sorted(levels))


def level_labels(dendrogram: Dendrogram, n_clusters: int) -> Ints:
    """Label the leaves by a plain cut, without gaps."""
    roots = dendrogram.roots_after(dendrogram.n_leaves - n_clusters)
    return np.unique(roots, return_inverse=True)[1]


def _absorbed(tree: MergeTree, depth: int, n_clusters: int) -> tuple[Ints, Floats]:
    """Cut into ``depth`` clusters and absorb the smallest. Returns leaf labels and their links."""
    labels = level_labels(tree.dendrogram, depth)
    links = tree.links.contracted(labels, depth).to_scipy().toarray()
    hosts, volumes = np.arange(depth), links.sum(axis=1)
    for _ in range(depth - n_clusters):
        guest = int(np.argmin(volumes))
        pulls = np.where(np.isfinite(volumes), links[guest], 0)
        pulls[guest] = 0
        if not pulls.any():
            pulls = _nearest_in_tree(tree.dendrogram, hosts[labels], guest, depth)
        host = int(np.argmax(pulls))
        links[host] += links[guest]
        links[:, host] += links[:, guest]
        volumes[host], volumes[guest] = volumes[host] + volumes[guest], np.inf
        hosts[hosts == guest] = host
    kept, hosts = np.unique(hosts, return_inverse=True)
    return hosts[labels], links[np.ix_(kept, kept)]


def _nearest_in_tree(dendrogram: Dendrogram, labels: Ints, guest: int, depth: int) -> Floats:
    """Count each cluster's leaves in the smallest branch that holds the guest and others."""
    is_guest = labels == guest
    is_mixed = (dendrogram.totals(is_guest) > 0) & (dendrogram.totals(~is_guest) > 0)
    branch = int(np.argmax(is_mixed))
    is_near = dendrogram.roots_after(branch - dendrogram.n_leaves + 1) == branch
    return np.bincount(labels[is_near & ~is_guest], minlength=depth).astype(float)


def _quality(links: Floats) -> float:
    """Reward clusters that leak little and are of similar size, each by its share of the weight."""
    shares = np.clip(links.sum(axis=1), 1e-12, 1 - 1e-12)
    leaks = np.maximum(shares - links.diagonal(), 0) / (shares * (1 - shares))
    return float(-shares @ (np.log(leaks + LEAST_LEAK) + BALANCE * np.log(shares)))
