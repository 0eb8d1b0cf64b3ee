"""The best cut of a merge tree into a given number of clusters, and its most stable numbers."""

import numpy as np

from graphclust.model import Dendrogram
from graphclust.partition.communities.tree import MergeTree
from graphclust.runtime.arrays import Floats, Ints, sums_by

MOST_COMPARED = 300  # clusters; beyond that, one wasted place matters too little to search
N_DEPTHS = 16
N_FINALISTS = 3
MOST_MOVES = 200
BALANCE = 1.2
LEAST_LEAK = 1e-4
N_LEVELS = 5
LEVEL_RATIO = 1.3


def counted_cut(tree: MergeTree, n_clusters: int) -> Ints:
    """Label the leaves with exactly ``n_clusters`` clusters.

    In a plain cut, a small tight group can take a place while two large classes stay fused. So
    deeper cuts are tried too, their smallest clusters joining the neighbor that they link to most.
    The best few then trade leaves for as long as that improves them.
    """
    deepest = min(2 * n_clusters + 6, tree.n_leaves)
    if not 1 < n_clusters <= MOST_COMPARED:
        return level_labels(tree.dendrogram, n_clusters)
    depths = np.unique(np.linspace(n_clusters, deepest, N_DEPTHS).round().astype(int))
    cuts = [_absorbed(tree, depth, n_clusters) for depth in depths]
    by_quality = {round(cut_quality(tree, cut), 9): cut for cut in cuts}
    finalists = [_climbed(tree, by_quality[key]) for key in sorted(by_quality)[-N_FINALISTS:]]
    return max(finalists, key=lambda cut: cut_quality(tree, cut))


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


def _absorbed(tree: MergeTree, depth: int, n_clusters: int) -> Ints:
    """Cut into ``depth`` clusters, and absorb the smallest."""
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
    return np.unique(hosts, return_inverse=True)[1][labels]


def _nearest_in_tree(dendrogram: Dendrogram, labels: Ints, guest: int, depth: int) -> Floats:
    """Count each cluster's leaves in the smallest branch that holds the guest and others."""
    is_guest = labels == guest
    is_mixed = (dendrogram.totals(is_guest) > 0) & (dendrogram.totals(~is_guest) > 0)
    branch = int(np.argmax(is_mixed))
    is_near = dendrogram.roots_after(branch - dendrogram.n_leaves + 1) == branch
    return np.bincount(labels[is_near & ~is_guest], minlength=depth).astype(float)


def _climbed(tree: MergeTree, labels: Ints) -> Ints:
    """Move one leaf at a time to a linked cluster, taking the move that gains most."""
    labels, volumes, links = labels.copy(), tree.volumes, tree.links
    tails, heads, weights = links.tails, links.indices, links.weights
    loops, n_clusters = links.to_scipy().diagonal(), int(labels.max()) + 1
    for _ in range(MOST_MOVES):
        slots = tails * np.int64(n_clusters) + labels[heads]
        pulls = sums_by(slots, weights, tree.n_leaves * n_clusters).reshape(-1, n_clusters)
        can_move = (labels[tails] != labels[heads]) & (np.bincount(labels) > 1)[labels[tails]]
        leaves, new = tails[can_move], labels[heads[can_move]]
        if not len(leaves):
            break
        old, volume, loop = labels[leaves], volumes[leaves], loops[leaves]
        shares = sums_by(labels, volumes)
        inside = sums_by(labels, pulls[np.arange(len(labels)), labels])
        before = _worth(shares, inside)
        gains = _worth(shares[new] + volume, inside[new] + 2 * pulls[leaves, new] + loop)
        gains += _worth(shares[old] - volume, inside[old] - 2 * pulls[leaves, old] + loop)
        gains -= before[new] + before[old]
        if gains.max() < 1e-6:
            break
        labels[leaves[gains.argmax()]] = new[gains.argmax()]
    return labels


def cut_quality(tree: MergeTree, labels: Ints) -> float:
    """Score labels of the leaves. Scores of different trees over one graph can be compared."""
    owners, weights = labels[tree.links.tails], tree.links.weights
    inside = sums_by(owners, weights * (owners == labels[tree.links.indices]))
    return float(_worth(sums_by(owners, weights), inside).sum())


def _worth(shares: Floats, inside: Floats) -> Floats:
    """Reward clusters that leak little and are of similar size, each by its share of the weight."""
    shares = np.clip(shares, 1e-12, 1 - 1e-12)
    leaks = np.maximum(shares - inside, 0) / (shares * (1 - shares))
    return -shares * (np.log(leaks + LEAST_LEAK) + BALANCE * np.log(shares))
