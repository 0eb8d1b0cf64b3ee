"""ROCK's hierarchy over a link graph, and the level at which to cut it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphclust.model import NOISE, Dendrogram, Graph
from graphclust.partition.linkage.greedy import merge_greedily


def neighbor_exponent(min_similarity: float) -> float:
    """Return the paper's f(θ): a row of a cluster of n rows is expected to have n^f neighbors."""
    return (1 - min_similarity) / (1 + min_similarity)


def merge_by_links(graph: Graph, params: Mapping[str, Any]) -> Dendrogram:
    """Merge the two clusters with the most links for their sizes, until no links remain.

    Each set of equal rows is a leaf. A row with no link and no copy is in none.
    """
    adjacency = graph.adjacency.contracted(graph.groups, graph.n_groups)
    sizes = np.bincount(graph.groups)
    is_sampled = np.arange(len(sizes)) < graph.params.get("sample_size", len(sizes))
    is_leaf = (np.diff(adjacency.indptr) > 0) | ((sizes > 1) & is_sampled)
    is_leaf[0] |= not is_leaf.any()  # a tree needs a leaf
    exponent = 1 + 2 * neighbor_exponent(graph.params["min_similarity"])
    merges, scores = merge_greedily(
        adjacency.induced(is_leaf), sizes[is_leaf], "goodness", exponent=exponent
    )
    leaves = np.where(is_leaf, np.cumsum(is_leaf) - 1, NOISE)[graph.groups]
    return Dendrogram(graph, merges, scores, kind="similarity", leaves=leaves, params=params)


def level_with(tree: Dendrogram, n_clusters: int, min_size: float) -> int:
    """Return into how many clusters to cut, so that ``n_clusters`` have ``min_size`` rows.

    Only clusters with links are merged, so more may remain. If no level has so many, the last
    with the most is taken.
    """
    n_merges = np.count_nonzero(tree.heights > 0)
    is_large = tree.totals(np.bincount(tree.leaves + 1)[1:]) >= min_size
    changes = is_large[tree.n_leaves :][:n_merges] - is_large[tree.merges[:n_merges]].sum(axis=1)
    n_large = np.cumsum(np.append(is_large[: tree.n_leaves].sum(), changes))
    return int(tree.n_leaves - np.flatnonzero(n_large >= min(n_clusters, n_large.max()))[-1])
