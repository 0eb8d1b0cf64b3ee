"""ROCK's hierarchy over a link graph, and the level at which to cut it."""

import math
from dataclasses import replace

import numpy as np

from graphclust.model import (
    NOISE,
    Clustering,
    Dendrogram,
    Graph,
    Links,
    records_call,
    warns_if_degenerate,
)
from graphclust.partition.communities.similarities import affinities
from graphclust.partition.linkage.greedy import merge_greedily
from graphclust.partition.thresholds import best_n_clusters
from graphclust.runtime import check_integer, check_number

OUTLIER_SHARE = 0.02  # of the mean cluster size
USUAL_SIMILARITY = 0.5


@records_call
def rock_tree(graph: Graph, *, min_similarity: float | None = None) -> Dendrogram:
    """Merge the two clusters with the most links for their sizes, as ROCK does, while any remain.

    The goodness of merging clusters of sizes a and b is the weight between them over
    ``(a + b)^e - a^e - b^e``, where ``e = 1 + 2 (1 - θ) / (1 + θ)``.

    Parameters
    ----------
    graph : Graph
        A `link_graph`, or any graph, whose similarities then count as links.
    min_similarity : float, optional
        θ. By default that of the link graph, and 0.5 for any other.

    Returns
    -------
    Dendrogram
        Each set of equal rows is a leaf. A row with no link and no copy is in none.

    Examples
    --------
    >>> rock_tree(gcl.link_graph(["ab bc ac".split(), "ab bc".split(), "bc ac".split()], 0.3))
    Dendrogram(3 leaves over 3 nodes, similarity)
    """
    links = _links_of(graph)
    if min_similarity is not None:
        links = replace(links, min_similarity=check_number(min_similarity, "min_similarity"))
    if links.min_similarity >= 1:
        raise ValueError("min_similarity must be below 1, at which no links are expected.")
    adjacency, sizes = affinities(graph), np.bincount(graph.groups)
    is_sampled = np.arange(len(sizes)) < (links.sample_size or len(sizes))
    is_leaf = (np.diff(adjacency.indptr) > 0) | ((sizes > 1) & is_sampled)
    is_leaf[0] |= not is_leaf.any()  # a tree needs a leaf
    exponent = 1 + 2 * neighbor_exponent(links.min_similarity)
    merges, scores = merge_greedily(
        adjacency.induced(is_leaf), sizes[is_leaf], "goodness", exponent=exponent
    )
    leaves = np.where(is_leaf, np.cumsum(is_leaf) - 1, NOISE)[graph.groups]
    params: dict[str, object] = {"method": "rock", "min_similarity": links.min_similarity}
    params["sample_size"] = links.sample_size or graph.n_groups
    return Dendrogram(graph, merges, scores, kind="similarity", leaves=leaves, params=params)


@warns_if_degenerate(finer="Raise min_similarity", fuller="Lower min_similarity")
def rock_cut(
    tree: Dendrogram, n_clusters: int | None = None, *, min_cluster_size: int | None = None
) -> Clustering:
    """Cut a `rock_tree` so that ``n_clusters`` remain beside the outliers.

    Parameters
    ----------
    tree : Dendrogram
    n_clusters : int, optional
        Clusters without a link between them never merge, so more may remain. By default the number
        of `separating_cut`.
    min_cluster_size : int, optional
        Smaller clusters are noise and do not count toward ``n_clusters``. By default 2, or a
        fiftieth of the mean cluster size if ``n_clusters`` is given. In a sample, each row counts
        for the rows that it stands for.
    """
    graph = tree.graph
    count = None if n_clusters is None else check_integer(n_clusters, "n_clusters")
    if min_cluster_size is None:
        min_cluster_size = max(2, int(OUTLIER_SHARE * graph.n_nodes / count)) if count else 2
    share = (_links_of(graph).sample_size or graph.n_groups) / graph.n_groups
    least = math.ceil(share * check_integer(min_cluster_size, "min_cluster_size"))
    level = _level_with(tree, count, least) if count else best_n_clusters(tree, graph)
    result = tree.cut(level, min_cluster_size=least)
    return result.with_params(
        n_clusters=count or result.n_clusters, min_cluster_size=min_cluster_size
    )


def neighbor_exponent(min_similarity: float) -> float:
    """Return the paper's f(θ): a row of a cluster of n rows is expected to have n^f neighbors."""
    return (1 - min_similarity) / (1 + min_similarity)


def _links_of(graph: Graph) -> Links:
    return graph.weight_type if isinstance(graph.weight_type, Links) else Links(USUAL_SIMILARITY)


def _level_with(tree: Dendrogram, n_clusters: int, min_size: float) -> int:
    """Return into how many clusters to cut, so that ``n_clusters`` have ``min_size`` rows.

    Only clusters with links are merged, so more may remain. If no level has so many, the last
    with the most is taken.
    """
    n_merges = np.count_nonzero(tree.heights > 0)
    is_large = tree.totals(np.bincount(tree.leaves + 1)[1:]) >= min_size
    changes = is_large[tree.n_leaves :][:n_merges] - is_large[tree.merges[:n_merges]].sum(axis=1)
    n_large = np.cumsum(np.append(is_large[: tree.n_leaves].sum(), changes))
    return int(tree.n_leaves - np.flatnonzero(n_large >= min(n_clusters, int(n_large.max())))[-1])
