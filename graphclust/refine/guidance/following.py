"""From the cuts of a graph, one that agrees with what is known of its nodes."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from graphclust.model import NOISE, Clustering, Graph
from graphclust.neighbors.subset import nearest_among
from graphclust.partition.communities.similarities import distinct_nodes
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.refine.guidance.coloring import color_blocks, fewest_colors
from graphclust.refine.guidance.constraints import Constraints
from graphclust.refine.guidance.regrouping import merge_by_links, merge_to_count, split_by_links
from graphclust.refine.guidance.spreading import Spreading
from graphclust.refine.walks import memberships_of
from graphclust.runtime.arrays import Bools, Ints, inverse_of, sums_by

Cutter = Callable[[int | None], Ints]  # labels the nodes with so many clusters, or as it sees fit


def guided_labels(
    constraints: Constraints, cut: Cutter, n_clusters: int | None, min_cluster_size: int
) -> tuple[Ints, list[str | None]]:
    """Return the label of each node, with the largest cluster first, and each cluster's name."""
    graph, names = constraints.graph, constraints.names
    if n_clusters is not None:
        n_clusters = _checked_count(constraints, n_clusters)
    if names:
        labels = _from_known(constraints, cut, n_clusters)
    else:
        labels = _regrouped(constraints, cut, n_clusters)
    labels = _obeying(constraints, labels, n_clusters)
    is_kept = sums_by(labels + 1, graph.sample_weight)[1:] >= min_cluster_size
    is_kept[labels[constraints.is_mentioned & (labels != NOISE)]] = True  # noise obeys no link
    ids, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    kept = [id_ for id_ in ids[np.lexsort((firsts, -sizes))] if id_ != NOISE and is_kept[id_]]
    new_ids = np.full(len(is_kept) + 1, NOISE)
    new_ids[kept] = np.arange(len(kept))
    return new_ids[labels], [names[id_] if id_ < len(names) else None for id_ in kept]


def possible_counts(constraints: Constraints) -> tuple[int, int]:
    """Return a least and a greatest number of clusters with which all constraints can be obeyed."""
    classes = constraints.block_classes
    return fewest_colors(constraints.conflicts, classes), len(classes)


def _checked_count(constraints: Constraints, n_clusters: int) -> int:
    graph, n_names = constraints.graph, len(constraints.names)
    n_blocks = len(constraints.block_classes)
    count = check_n_clusters(n_clusters, graph.n_nodes, max(graph.n_groups, n_blocks))
    if count < n_names:
        raise ValueError(
            f"n_clusters={count} is less than the {n_names} labels in known. Ask for at least "
            f"{n_names}, and merge clusters of the result."
        )
    if count > n_blocks:
        raise ValueError(
            f"n_clusters={count} is more than the {n_blocks} sets of rows that known and must_link "
            "leave apart."
        )
    return count


def _pieces(graph: Graph, cut: Cutter, clusters: Ints) -> Ints:
    return cut(min(graph.n_groups, 2 * int(clusters.max()) + 5))


def _from_known(constraints: Constraints, cut: Cutter, count: int | None) -> Ints:
    graph, n_classes = constraints.graph, len(constraints.names)
    nodes, clusters = distinct_nodes(graph), cut(None)
    spreading = Spreading(graph, constraints.block_classes[constraints.blocks], n_classes)
    pieces, clusters = _pieces(graph, cut, clusters)[nodes.firsts], clusters[nodes.firsts]
    new, labels = spreading.new_clusters(clusters, pieces)
    if count is not None and (wanted := count - n_classes) != new.max() + 1:
        choices = new if wanted <= new.max() else cut(min(count, graph.n_groups))[nodes.firsts]
        new = spreading.least_known(choices, wanted)
        labels = spreading.spread(clusters, new)
    if count is not None:  # a new cluster that was asked for must not be overrun
        is_lost = (new != NOISE) & ~np.isin(new + n_classes, labels) & ~spreading.is_known
        labels[is_lost] = n_classes + new[is_lost]
    return _placed(graph, labels[nodes.groups], (clusters != NOISE)[nodes.groups])


def _placed(graph: Graph, labels: Ints, needs_label: Bools) -> Ints:
    """Label the parts that no path leads to: by the nearest row, or as the largest cluster."""
    if not (is_left := needs_label & (labels == NOISE)).any():
        return labels
    if not graph.is_of_points:
        return np.where(is_left, np.bincount(labels + 1)[1:].argmax(), labels)
    firsts = graph.require_source().distinct
    of_groups, left = labels[firsts], is_left[firsts]
    near = nearest_among(graph.require_source(), firsts[left], firsts[of_groups != NOISE], 1)
    of_groups[left] = labels[near.ids[:, 0]]
    return of_groups[graph.groups]


def _regrouped(constraints: Constraints, cut: Cutter, count: int | None) -> Ints:
    graph = constraints.graph
    first = cut(count and min(count, graph.n_groups))
    must, cannot = first[constraints.must], first[constraints.cannot]
    is_torn = (cannot[:, 0] == cannot[:, 1]).any()
    if not is_torn and (must[:, 0] == must[:, 1]).all():
        return first
    parts = first if count is None else cut(None)
    if is_torn:
        parts = split_by_links(constraints, parts, _pieces(graph, cut, np.maximum(parts, first)))
    if count is None:
        return merge_by_links(constraints, parts)
    return merge_to_count(constraints, first, parts, count)


def _obeying(constraints: Constraints, labels: Ints, count: int | None) -> Ints:
    """Put each block in one cluster, and blocks in conflict in different ones."""
    graph, blocks, fixed = constraints.graph, constraints.blocks, constraints.block_classes
    n_ids = count or max(int(labels.max()) + 1, len(constraints.names), 1)
    rows = np.flatnonzero(labels != NOISE)
    likings = sparse.csr_array((np.ones(len(rows)), (rows, labels[rows])), (len(labels), n_ids))
    if constraints.has_links:
        walks = memberships_of(Clustering(graph, labels, verbatim=True))
        walks.resize(likings.shape)
        likings = walks + 0.01 * likings
    order = inverse_of(graph.rank)
    members = sparse.csr_array((graph.sample_weight[order] + 1e-9, (blocks[order], order)))
    colors = color_blocks(constraints.conflicts, members @ likings, fixed, count)
    if count is not None:
        _fill_empty_clusters(colors, fixed, (members @ likings).tocsc(), count)
    return colors[blocks]


def _fill_empty_clusters(colors: Ints, fixed: Ints, likings: sparse.csc_array, count: int) -> None:
    """Give each cluster that links have emptied the block that likes it best."""
    for empty in np.setdiff1d(np.arange(count), colors).tolist():
        is_spare = (fixed == NOISE) & (
            (np.bincount(colors + 1)[colors + 1] > 1) | (colors == NOISE)
        )
        colors[np.argmax(is_spare * (1 + likings[:, [empty]].toarray().ravel()))] = empty
