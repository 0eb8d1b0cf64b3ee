"""From the features of each split to the probability that its sides are one class."""

import heapq

import numpy as np

from graphclust.model import Dendrogram
from graphclust.partition.community_tree.graph_features import from_below, parents_of
from graphclust.partition.community_tree.leaves import Leaves, has_few_patterns
from graphclust.partition.community_tree.rules import Curves, score
from graphclust.runtime.arrays import Bools, Floats, Ints

SURELY_UNLIKE = 0.15


def heights_of(
    leaves: Leaves, tree: Dendrogram, features: dict[str, Floats], rule: Curves
) -> Floats:
    """Return for each merge the probability that two rows from its two sides share a class.

    The rule estimates how alike the classes of two sides are, from 0 to 1. Sides that each hold
    several classes have few pairs of one class even if they are alike. So with S for the ordered
    pairs of one class inside a side, the pairs across number ``likeness * sqrt(S_a * S_b)``.
    """
    likeness = 0.5 + 0.5 * np.tanh(score(rule, features) / 2)  # the logistic function
    if leaves.kind in ("points", "shapes"):
        likeness += (1 - likeness) * _within_a_gaussian(tree.merges, features)
    if leaves.kind != "categories":
        likeness *= features["is_linked"] * (not has_few_patterns(leaves.graph))
    pairs = tree.totals(leaves.sizes)[tree.merges].prod(axis=1)

    def most_across(alike: Floats | Bools) -> Floats:
        own: Floats = np.append(leaves.sizes**2, alike)
        inside = from_below(
            tree.merges, own, lambda a, b, share: a + b + 2 * share * (a * b) ** 0.5
        )
        return np.sqrt(inside[tree.merges].prod(axis=1))

    # The rule is fitted mostly on sides of one class each. One that surely has several is unlike.
    likeness *= most_across(likeness > SURELY_UNLIKE) / pairs
    return _pooled(tree.merges, likeness * most_across(likeness), pairs)


def _within_a_gaussian(merges: Ints, features: dict[str, Floats]) -> Floats:
    """Return nearly 1 for the splits inside a large cluster that looks like one Gaussian.

    There, two Gaussians fit worse than one, at its own split and on average at those below.
    Classes in real data are seldom so large and so plain, so a fitted rule would cut such a cloud.
    """
    n_leaves, sizes = len(merges) + 1, np.exp(features["smaller_size"])
    losses = -0.05 - features["gain"]
    total = from_below(merges, np.pad(sizes * losses, (n_leaves, 0)), lambda *parts: sum(parts))
    is_plain = (features["dip_z_score"] < 2) & (features["separation"] < np.log(3))
    is_cloud = is_plain & (total[n_leaves:] > 0) & (sizes > 30) & (features.get("mixture", -1) < 0)
    shares = is_cloud * np.interp(losses, [0, 0.1], [0, 0.9])
    parents = parents_of(merges)[n_leaves:] - n_leaves
    for step in np.flatnonzero(is_plain)[::-1].tolist():
        shares[step] = max(shares[step], shares[parents[step]])
    return shares


def _pooled(merges: Ints, alike: Floats, pairs: Floats) -> Floats:
    """Return ``alike / pairs``, pooled wherever a merge would stand above one that it contains.

    This is isotonic regression on a tree. Any threshold on the result then gives the cut with the
    highest sum of ``alike - threshold * pairs``, as dynamic programming would.
    """
    n_leaves, sums, counts = len(merges) + 1, alike.tolist(), pairs.tolist()
    hosts = list(range(len(merges)))
    below: list[list[tuple[float, int]]] = [[] for _ in range(n_leaves)]  # heaps of blocks
    for step, (a, b) in enumerate(merges.tolist()):
        fewer, heap = sorted((below[a], below[b]), key=len)
        for block in fewer:
            heapq.heappush(heap, block)
        while heap and heap[0][0] < sums[step] / counts[step]:
            guest = heapq.heappop(heap)[1]
            sums[step] += sums[guest]
            counts[step] += counts[guest]
            hosts[guest] = step
        heapq.heappush(heap, (sums[step] / counts[step], step))
        below.append(heap)
    for step in reversed(range(len(merges))):
        hosts[step] = hosts[hosts[step]]
    return np.minimum((np.array(sums) / np.array(counts))[np.array(hosts, dtype=np.int64)], 1)
