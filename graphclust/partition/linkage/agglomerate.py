"""Hierarchical clustering of any graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphclust.algorithms.union_find import find_root, roots_of
from graphclust.model import Adjacency, Dendrogram, Graph, Source, as_graph, records_call
from graphclust.partition.linkage.all_pairs import (
    EUCLIDEAN_LINKAGES,
    LINKAGES,
    Linkage,
    link_all_pairs,
    link_rows,
    new_condensed,
    row_starts,
)
from graphclust.partition.linkage.centroid import merge_centroids
from graphclust.partition.linkage.disconnected import joined_dendrogram, joins_by_data
from graphclust.partition.linkage.greedy import merge_greedily
from graphclust.runtime import check_choice, configure, kernel, one_blas_thread, require_memory
from graphclust.runtime.arrays import Floats, Ints, frozen, starts_of_runs

ABSENT_EDGE = 2.0  # the distance that it counts as, in multiples of the longest edge
PAST_THE_LIMIT = (
    'Use average linkage on a neighbor graph: agglomerate(knn_graph(X), linkage="average") or '
    "Agglomerative(n_neighbors=15)"
)


@records_call
def agglomerate(
    graph: Graph,
    linkage: Linkage = "average",
    *,
    join_nearest: bool | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Dendrogram:
    """Merge the two closest clusters again and again, starting from single nodes.

    On a complete graph the tree is SciPy's, and takes about n² time and 4 n² bytes. On a sparse
    graph only clusters that share an edge merge, in time near linear in the edges; centroid and
    Ward linkage measure all neighbors of each new cluster. Components are joined last, at infinite
    distance or similarity 0.

    Parameters
    ----------
    graph : Graph
        Distances or similarities. Directions are ignored, and equal rows merge first.
    linkage : {"average", "single", "complete", "centroid", "ward"}
        The distance between two clusters.

        - "average" (UPGMA), "complete" and "single": the mean, the farthest and the closest over
          all pairs of their nodes. An absent edge counts as similarity 0, or as twice the longest
          edge. Complete linkage so builds cliques, which then join in the order of average
          linkage. Negative similarities can rank below absent edges, and so take n² memory.
        - "centroid": the distance between their means. "ward": the root of twice the rise in
          squared error. Both need Euclidean data or a complete graph of Euclidean distances, and
          an absent edge only forbids a merge. Their heights may fall, Ward's only if sparse.
    join_nearest : bool, optional
        Join the components in the order of their rows' distances, and not smallest first. This
        reads the graph's data, so by default it is done only for an unedited `knn_graph` or
        `radius_graph`.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Dendrogram
        Its leaves are the nodes, and its heights are of the graph's kind.

    Examples
    --------
    >>> from graphclust import proximity_graph
    >>> tree = agglomerate(proximity_graph([[0], [1], [5], [7]]))
    >>> tree.heights
    array([1. , 2. , 5.5])
    >>> tree.cut(n_clusters=2).labels
    array([0, 0, 1, 1])
    """
    graph = as_graph(graph)
    check_choice(linkage, "linkage", LINKAGES)
    if graph.n_nodes == 0:
        raise ValueError("The graph has no nodes to merge.")
    by_data = joins_by_data(graph, join_nearest)
    params = {"method": "agglomerate", "linkage": linkage}
    with configure(n_jobs=n_jobs, progress=progress), one_blas_thread():
        merges, heights = _merge_groups(graph, linkage)
        return dendrogram_of_groups(graph, merges, heights, params, by_data)


def dendrogram_of_groups(
    graph: Graph, merges: Ints, heights: Floats, params: Mapping[str, Any], by_data: bool = True
) -> Dendrogram:
    """Turn merges of ``graph.groups`` into a tree over the nodes, with equal rows merged first."""
    n_nodes, n_twins = graph.n_nodes, graph.n_nodes - graph.n_groups
    order = graph.require_source().order if graph.is_of_points else np.arange(n_nodes)
    is_first = starts_of_runs(graph.groups[order])
    so_far = np.where(is_first, order, n_nodes + np.cumsum(~is_first) - 1)
    twins = np.flatnonzero(~is_first)
    ids = np.append(so_far[np.roll(is_first, -1)], n_nodes + n_twins + np.arange(len(merges)))
    closest = heights.min(initial=0) if graph.kind == "distance" else heights.max(initial=1)
    return joined_dendrogram(
        graph,
        np.vstack([np.column_stack([so_far[twins - 1], order[twins]]), ids[merges]]),
        np.append(np.full(n_twins, closest), heights),
        kind=graph.kind,
        params=params,
        by_data=by_data,
    )


def merge_graph(tree: Dendrogram) -> Graph:
    """Return a spanning tree of the leaves with one edge per merge, as long as its height.

    The edge attribute ``merge`` is the number of the step.
    """
    graph = tree.graph
    delegates = np.append(graph.rank, np.zeros(len(tree.merges), dtype=np.int32))
    _elect(tree.merges, delegates)
    tails, heads = np.argsort(graph.rank)[delegates[tree.merges]].T
    steps = {"merge": np.arange(len(tails))}
    forest = Graph.from_edges(
        graph.n_nodes, tails, heads, tree.heights, kind=tree.kind, edge_attributes=steps
    )
    params = {**graph.params, "builder": "merge_graph"}
    return graph.replace(edges=forest.edges, edge_attributes=forest.edge_attributes, params=params)


def _merge_groups(graph: Graph, linkage: Linkage) -> tuple[Ints, Floats]:
    sizes = np.bincount(graph.groups)
    if graph.is_implicit:
        source = graph.require_source()
        if linkage in EUCLIDEAN_LINKAGES:
            _euclidean_source(graph, linkage)
        matrix = new_condensed(len(sizes), PAST_THE_LIMIT)
        return link_rows(source.measure, source.data[source.distinct], sizes, linkage, matrix)
    sign = 1 if graph.kind == "distance" else -1
    graph = graph.to_undirected()
    is_signed = sign < 0 and graph.weights.min(initial=0) < 0
    if is_signed or len(graph.indices) == graph.n_nodes * (graph.n_nodes - 1):
        merges, costs = link_all_pairs(_stored_pairs(graph, linkage), sizes, linkage)
        return merges, sign * costs
    if linkage == "single":
        merges, costs = _link_by_shortest_edges(graph, sign * graph.weights)
        return merges, sign * costs
    if linkage in EUCLIDEAN_LINKAGES:
        return _link_centroids(graph, sizes, linkage)
    absent = ABSENT_EDGE * graph.weights.max(initial=0) if graph.kind == "distance" else 0.0
    gains = _between_groups(graph, sign * (absent - graph.weights), np.add)
    if linkage == "average":
        merges, scores = merge_greedily(gains, sizes)
        return merges, absent - sign * scores
    closeness = _between_groups(graph, -sign * graph.weights, np.minimum)
    cliques, scores = merge_greedily(closeness, sizes, "complete")
    merges = np.vstack([cliques, _average_linkage_after(cliques, gains, sizes)])
    return merges, np.append(-sign * scores, np.full(len(merges) - len(cliques), absent))


def _average_linkage_after(merges: Ints, gains: Adjacency, sizes: Ints) -> Ints:
    """Return the further merges of the clusters that ``merges`` leave."""
    n_made = len(sizes) + len(merges)
    parents = np.arange(n_made)
    parents[merges] = np.arange(len(sizes), n_made)[:, None]
    roots, owners = np.unique(roots_of(parents)[: len(sizes)], return_inverse=True)
    later = merge_greedily(gains.contracted(owners, len(roots)), np.bincount(owners, sizes))[0]
    return np.append(roots, n_made + np.arange(len(later)))[later]


def _between_groups(graph: Graph, weights: Floats, combine: np.ufunc) -> Adjacency:
    adjacency = graph.adjacency._replace(weights=weights)
    return adjacency.contracted(graph.groups, graph.n_groups, combine)


def _stored_pairs(graph: Graph, linkage: Linkage) -> Floats:
    if linkage in EUCLIDEAN_LINKAGES and (graph.kind != "distance" or graph.is_of_points):
        _euclidean_source(graph, linkage)
    matrix = new_condensed(graph.n_groups, "Drop the negative edges")
    matrix[:] = 0
    _spread(*graph.adjacency, graph.groups, row_starts(graph.n_groups), matrix)
    return matrix if graph.kind == "distance" else np.negative(matrix, out=matrix)


def _euclidean_source(graph: Graph, linkage: Linkage) -> Source:
    if graph.kind != "distance" or not graph.is_of_points:
        raise ValueError(
            f'linkage="{linkage}" needs a distance graph that is complete or was built from data, '
            f'got {graph!r}. Use linkage="average".'
        )
    source = graph.require_source()
    if source.measure.name != "euclidean":
        raise ValueError(
            f'linkage="{linkage}" needs Euclidean distances, got metric="{source.measure.name}". '
            'Use metric="euclidean" or linkage="average".'
        )
    return source


def _link_centroids(graph: Graph, sizes: Ints, linkage: Linkage) -> tuple[Ints, Floats]:
    source = _euclidean_source(graph, linkage)
    n_bytes = 8 * len(sizes) * source.n_columns
    require_memory(n_bytes, "A centroid for each row", 'Use linkage="average"')
    centers = source.data[source.distinct].astype(np.float64, copy=False)
    centers = centers.toarray() if source.is_sparse else centers
    adjacency = _between_groups(graph, graph.weights, np.add)
    return merge_centroids(adjacency, centers, sizes, ward=linkage == "ward")


def _link_by_shortest_edges(graph: Graph, costs: Floats) -> tuple[Ints, Floats]:
    """Single linkage by Kruskal's algorithm."""
    once, n_groups = graph.once, graph.n_groups
    tails, heads = graph.groups[graph.tails[once]], graph.groups[graph.indices[once]]
    costs = costs[once]
    order = np.argsort(costs)
    if not starts_of_runs(costs[order]).all():
        pairs = np.minimum(tails, heads).astype(np.int64) * n_groups + np.maximum(tails, heads)
        order = np.lexsort((pairs, costs))
    merges, used = np.empty((n_groups, 2), dtype=np.int64), np.empty(n_groups, dtype=np.int64)
    n_merges = _kruskal(
        frozen(tails[order]), frozen(heads[order]), np.arange(2 * n_groups), merges, used
    )
    return merges[:n_merges], costs[order[used[:n_merges]]]


@kernel
def _spread(
    indptr: Ints, indices: Ints, weights: Floats, groups: Ints, starts: Ints, matrix: Floats
) -> None:
    for node in range(len(groups)):
        for edge in range(indptr[node], indptr[node + 1]):
            if groups[node] < groups[indices[edge]]:
                matrix[starts[groups[node]] + groups[indices[edge]]] = weights[edge]


@kernel
def _kruskal(tails: Ints, heads: Ints, parents: Ints, merges: Ints, used: Ints) -> int:
    n_merges = 0
    for edge in range(len(tails)):
        a, b = find_root(parents, tails[edge]), find_root(parents, heads[edge])
        if a != b:
            parents[a] = parents[b] = len(used) + n_merges
            merges[n_merges, 0], merges[n_merges, 1], used[n_merges] = a, b, edge
            n_merges += 1
    return n_merges


@kernel
def _elect(merges: Ints, delegates: Ints) -> None:
    for step in range(len(merges)):
        lowest = min(delegates[merges[step, 0]], delegates[merges[step, 1]])
        delegates[len(merges) + 1 + step] = lowest
