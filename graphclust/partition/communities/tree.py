"""A hierarchy of communities: many fine ones, merged along their strongest links."""

from typing import NamedTuple

import numpy as np

from graphclust.model import Adjacency, Dendrogram, Graph
from graphclust.partition.communities.louvain import louvain
from graphclust.partition.linkage.disconnected import joined_dendrogram
from graphclust.partition.linkage.greedy import merge_greedily
from graphclust.runtime.arrays import Floats, Ints

LEAST_RESOLUTION = 8.0
RESOLUTION_PER_ROOT = 1 / 6
MANY_DIMENSIONS = 10


class MergeTree(NamedTuple):
    """A dendrogram whose height is the weight between two clusters over what chance would give."""

    dendrogram: Dendrogram
    leaves: Ints  # the leaf of each group of equal rows
    links: Adjacency  # between leaves, as shares of all weight; a loop holds the weight inside

    @property
    def n_leaves(self) -> int:
        return self.links.n_nodes

    @property
    def volumes(self) -> Floats:
        return self.links.strengths


def merge_tree(
    graph: Graph, groups: Ints, edges: Adjacency, least_leaves: int, seed: int
) -> MergeTree:
    """Build the tree over ``edges``, the graph's similarities between its ``groups``."""
    leaves = _fine_communities(edges, least_leaves, seed)
    links = edges.contracted(leaves, int(leaves.max()) + 1)
    links = Adjacency.of(links.indptr, links.indices, links.weights / (links.weights.sum() or 1))
    merges, heights = _merges(links, graph.params.get("dimension", np.inf))
    dendrogram = joined_dendrogram(graph, merges, heights, kind="similarity", leaves=leaves[groups])
    return MergeTree(dendrogram, leaves, links)


def _merges(links: Adjacency, dimension: float) -> tuple[Ints, Floats]:
    """Score a pair by its link over the link that clusters of such volumes would have by chance.

    In many dimensions that is the product of the volumes. In few, clusters touch only along a
    border, so it grows more slowly; or a long shape would lose its ends before its halves met.
    """
    if dimension >= MANY_DIMENSIONS:
        return merge_greedily(links, links.strengths)
    exponent = 1 + max(dimension, 1) / MANY_DIMENSIONS
    merges, scores = merge_greedily(links, links.strengths, "goodness", exponent=exponent)
    return merges, np.minimum.accumulate(scores)


def _fine_communities(edges: Adjacency, least: int, seed: int) -> Ints:
    resolution = max(LEAST_RESOLUTION, RESOLUTION_PER_ROOT * edges.n_nodes**0.5)
    while 2 * least < edges.n_nodes and resolution < edges.n_nodes:
        labels = louvain(edges, resolution, seed)
        n_found = int(labels.max()) + 1
        if n_found >= least:
            return labels
        resolution *= 2 * least / n_found
    return np.arange(edges.n_nodes)
