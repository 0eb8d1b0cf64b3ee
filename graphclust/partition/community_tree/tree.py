"""A hierarchy of communities, in which each split has a confidence."""

import heapq
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from graphclust.model import Dendrogram, Graph, as_graph
from graphclust.model.call import records_call
from graphclust.model.immutable import FrozenMap
from graphclust.partition.communities.similarities import distinct_nodes
from graphclust.partition.community_tree.average_linkage import link_merges
from graphclust.partition.community_tree.graph_features import (
    from_below,
    graph_features,
    parents_of,
)
from graphclust.partition.community_tree.leaves import (
    Leaves,
    find_leaves,
    has_all_neighbors,
    has_few_patterns,
    weakened_between,
)
from graphclust.partition.community_tree.mixture_features import best_mixture, mixture_features
from graphclust.partition.community_tree.row_features import row_features
from graphclust.partition.community_tree.rules import rules, score
from graphclust.partition.community_tree.ward import reordered, ward_merges
from graphclust.partition.linkage.disconnected import joined_dendrogram
from graphclust.runtime import check_integer, one_blas_thread
from graphclust.runtime.arrays import Bools, Floats, Ints

MANY_DIMENSIONS = 10
SURELY_UNLIKE = 0.15
MOST_FOR_WARD = 400  # leaves; among more, the links are reliable


class CommunityTree(Dendrogram):
    """The `Dendrogram` that `community_tree` returns. Its leaves are small communities.

    The height of a merge is the estimated probability that two rows, one from each side, belong to
    one class. Heights never rise from one merge to the next.
    """

    @property
    def confidence(self) -> Floats:
        """For each merge, the confidence that its sides are different classes: 1 - its height."""
        return 1 - self.heights

    @cached_property
    def features(self) -> Mapping[str, Floats]:
        """The named measurements that the heights come from, each with one value per merge."""
        with one_blas_thread():
            return FrozenMap(split_features(self.communities, self))

    @cached_property
    def communities(self) -> Leaves:
        labels = self.leaves[distinct_nodes(self.graph).firsts]
        return Leaves(self.graph, labels, np.zeros_like(labels))

    @cached_property
    def by_links(self) -> Dendrogram:
        """The same leaves in the order of average linkage."""
        return merge_by_links(self.communities)

    @cached_property
    def by_centers(self) -> Dendrogram:
        """The same leaves under Ward's linkage, for a graph whose rows have coordinates."""
        return merge_by_centers(self.communities)


@records_call
def community_tree(graph: Graph, *, min_leaves: int = 1) -> CommunityTree:
    """Find many small communities, merge them into a tree, and judge each split of it.

    Louvain's method at a high resolution gives the leaves. They merge by average linkage: the pair
    with the most weight between them, relative to chance, goes first. A fitted rule then estimates
    from the graph, and from the rows if the graph has them, whether the two sides of each merge
    are one class. Nothing here is random.

    Parameters
    ----------
    graph : Graph
        Any similarity graph; best, one from `affinity_graph`. A network's stray nodes, and its
        components of under ten nodes beside a far larger one, are in no leaf: cuts make them noise.
    min_leaves : int, default=1
        Find at least so many leaves.

    Returns
    -------
    CommunityTree
        Cut it with `natural_cut` or `counted_cut`.

    Examples
    --------
    >>> import networkx as nx
    >>> tree = community_tree(nx.barbell_graph(20, 0))
    >>> bool(tree.confidence[-1] > 0.9)
    True
    """
    graph = as_graph(graph)
    if not graph.n_nodes:
        raise ValueError("The graph has no nodes, so there is nothing to cluster.")
    with one_blas_thread():
        leaves = find_leaves(graph, check_integer(min_leaves, "min_leaves"))
        rule, tree = rules()["splits"][leaves.kind], merge_leaves(leaves)
        result = judged(leaves, tree, split_features(leaves, tree), rule)
        if leaves.kind == "shapes" and _has_round_groups(result):
            tree = result.by_centers
            result = judged(leaves, tree, split_features(leaves, tree), rule)
        return result


def _has_round_groups(tree: CommunityTree) -> bool:
    """Tell whether Gaussians fit Ward's tree better, with hardly more clusters than this has."""
    n_found = 1 + int(np.count_nonzero(tree.confidence > 0.5))
    if tree.n_leaves > MOST_FOR_WARD:
        return False
    score, n_components = best_mixture(tree.communities, tree.by_centers)
    return n_components <= 1.25 * n_found and score > best_mixture(tree.communities, tree)[0]


def merge_leaves(leaves: Leaves) -> Dendrogram:
    """Merge by the links or, where categories leave gaps all over the graph, by the centers."""
    return merge_by_centers(leaves) if leaves.kind == "categories" else merge_by_links(leaves)


def merge_by_centers(leaves: Leaves) -> Dendrogram:
    merges = ward_merges(leaves.centers, leaves.sizes)
    nodes = leaves.labels[leaves.nodes.groups]
    return Dendrogram(leaves.graph, merges, np.arange(len(merges)), leaves=nodes)


def merge_by_links(leaves: Leaves) -> Dendrogram:
    """Score a pair by its link over the link that clusters of such volumes would have by chance.

    In many dimensions that is the product of the volumes. In few, clusters touch only along a
    border, so it grows more slowly; or a long shape would lose its ends before its halves met.
    """
    links, dimension = leaves.links, leaves.graph.dimension or np.inf
    broad = np.zeros(len(leaves) + 1, dtype=np.int64)
    broad[leaves.labels] = leaves.broad
    exponent = None if dimension >= MANY_DIMENSIONS else 1 + max(dimension, 1) / MANY_DIMENSIONS
    merges, scores = link_merges(weakened_between(links, broad[:-1]), links.strengths, exponent)
    nodes = leaves.labels[leaves.nodes.groups]
    graph, by_data = leaves.graph, has_all_neighbors(leaves.graph)
    return joined_dendrogram(
        graph, merges, scores, kind="similarity", leaves=nodes, by_data=by_data
    )


def split_features(leaves: Leaves, tree: Dendrogram) -> dict[str, Floats]:
    features = graph_features(leaves, tree)
    if leaves.points is not None:
        features |= row_features(leaves, tree)
    if leaves.kind == "shapes":
        features |= mixture_features(leaves, tree, features["gain"])
    return features


def judged(
    leaves: Leaves, tree: Dendrogram, features: dict[str, Floats], rule: Any
) -> CommunityTree:
    """Give the merges their heights, and sort them by these.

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
    heights = _pooled(tree.merges, likeness * most_across(likeness), pairs)
    order = np.argsort(-heights, kind="stable")
    merges = reordered(tree.merges, order)
    result = CommunityTree(
        tree.graph, merges, heights[order], kind="similarity", leaves=tree.leaves
    )
    measured = {name: values[order] for name, values in features.items()}
    unjudged = {"by_centers" if tree.kind == "distance" else "by_links": tree}
    return result._copy(communities=leaves, features=measured, **unjudged)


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
