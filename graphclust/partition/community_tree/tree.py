"""A hierarchy of communities, in which each split has a confidence."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from graphclust.model import Dendrogram, Graph, as_graph
from graphclust.model.call import records_call
from graphclust.model.immutable import FrozenMap
from graphclust.partition.communities.similarities import distinct_nodes
from graphclust.partition.community_tree.average_linkage import link_merges
from graphclust.partition.community_tree.graph_features import graph_features
from graphclust.partition.community_tree.heights import heights_of
from graphclust.partition.community_tree.leaf_search import find_leaves, weakened_between
from graphclust.partition.community_tree.leaves import Leaves, has_all_neighbors
from graphclust.partition.community_tree.mixture_features import best_mixture, mixture_features
from graphclust.partition.community_tree.row_features import row_features
from graphclust.partition.community_tree.rules import Curves, rules
from graphclust.partition.community_tree.ward import reordered, ward_merges
from graphclust.partition.linkage.disconnected import joined_dendrogram
from graphclust.runtime import check_integer, one_blas_thread
from graphclust.runtime.arrays import Floats

MANY_DIMENSIONS = 10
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
    leaves: Leaves, tree: Dendrogram, features: dict[str, Floats], rule: Curves
) -> CommunityTree:
    """Give the merges their heights, and sort them by these."""
    heights = heights_of(leaves, tree, features, rule)
    order = np.argsort(-heights, kind="stable")
    merges = reordered(tree.merges, order)
    result = CommunityTree(
        tree.graph, merges, heights[order], kind="similarity", leaves=tree.leaves
    )
    measured = {name: values[order] for name, values in features.items()}
    unjudged = {"by_centers" if tree.kind == "distance" else "by_links": tree}
    return result._copy(communities=leaves, features=measured, **unjudged)
