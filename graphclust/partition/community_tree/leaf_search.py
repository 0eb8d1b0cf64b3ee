"""Finding the leaves of a community tree: small communities inside broad ones."""

from collections import deque
from itertools import chain

import numpy as np

from graphclust.algorithms.union_find import components_of_pairs
from graphclust.model import NOISE, Adjacency, Graph
from graphclust.partition.communities.local_moves import scaled_volumes, without_gaps
from graphclust.partition.communities.louvain import Level, louvain, louvain_levels
from graphclust.partition.communities.similarities import distinct_nodes
from graphclust.partition.community_tree.leaves import Leaves, has_few_dimensions, has_few_patterns
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Bools, Ints, sums_by
from graphclust.runtime.memory import scratch_array

BROAD_RESOLUTION, LEAST_RESOLUTION = 0.8, 6.0
BETWEEN_BROAD = 0.2  # of their weight is left to links between broad communities
MANY_NODES = 40_000  # among more, leaves are larger than the first communities of Louvain's method
MOST_BY_CHANCE = 0.5  # of the weight inside; the halves of a random graph share about a quarter
LEAST_COMPONENT = 10  # nodes


def find_leaves(graph: Graph, least: int = 1) -> Leaves:
    """Find at least ``least`` small communities inside broad ones.

    Alone, small communities would follow chance links across the borders of broad ones. Shapes in
    few dimensions have no such links, and broad communities would cut long ones in two.
    """
    edges = distinct_nodes(graph).edges
    nodes = np.arange(edges.n_nodes)
    broad: Ints = np.zeros_like(nodes)
    if has_few_patterns(graph):
        return Leaves(graph, nodes, broad)
    resolution = max(LEAST_RESOLUTION, 0.8 * edges.n_nodes**0.37)
    single = start = Level(nodes, edges)
    if not has_few_dimensions(graph):
        broad, start = _broad_communities(edges)
        if edges.n_nodes <= MANY_NODES:
            start = single
        elif (is_large := _might_be_halved(start, broad, resolution)).any():
            labels, start = _dissolved(start.labels, is_large), single  # frees the old level first
            start = Level(labels, edges.contracted(labels, int(labels.max()) + 1, sort=False))
    while 2 * least < edges.n_nodes and resolution < edges.n_nodes:
        links = _weakened(start, broad)
        found = _without_strays(graph, start, louvain(links, resolution))
        if (n_found := int(found.max()) + 1) >= least:
            return Leaves(graph, found, broad)
        start, resolution = single, resolution * 2 * least / max(n_found, 1)
    kept = _without_strays(graph, single, nodes)
    return Leaves(graph, kept if kept.max() + 1 >= least else nodes, broad)


def _broad_communities(edges: Adjacency) -> tuple[Ints, Level]:
    """Also return the first communities on the way, which need not be found again."""
    volumes, rng = scaled_volumes(edges, BROAD_RESOLUTION), np.random.default_rng(0)
    levels = louvain_levels(edges, volumes, rng)
    single = next(levels)
    first = next(levels, single)
    return deque(chain([first], levels), maxlen=1)[0].labels, first


def _might_be_halved(level: Level, broad: Ints, resolution: float) -> Bools:
    """Mark the communities that are too large for this resolution."""
    links = _weakened(level, broad)
    return scaled_volumes(links, resolution) ** 2 > MOST_BY_CHANCE * links.to_scipy().diagonal()


def _dissolved(labels: Ints, is_marked: Bools) -> Ints:
    """Turn the marked communities back into single nodes."""
    nodes, names = np.arange(len(labels)), np.empty(len(is_marked), np.int64)
    names[labels] = nodes
    return without_gaps(np.where(is_marked[labels], nodes, names[labels]))


def _weakened(level: Level, broad: Ints) -> Adjacency:
    labels = np.empty(level.edges.n_nodes, np.int32)
    labels[level.labels] = broad
    return weakened_between(level.edges, labels) if labels.any() else level.edges


def weakened_between(edges: Adjacency, labels: Ints) -> Adjacency:
    labels, factors = labels.astype(np.int32), np.array([1, BETWEEN_BROAD])
    weights = scratch_array(edges.weights.shape, np.float64, like=edges.weights)

    def weaken(start: int, stop: int) -> None:
        offsets = edges.indptr[start : stop + 1]
        span = slice(offsets[0], offsets[-1])
        is_between = labels[start:stop].repeat(np.diff(offsets)) != labels.take(edges.indices[span])
        np.multiply(edges.weights[span], factors.take(is_between), out=weights[span])

    run_in_chunks(weaken, edges.n_nodes)
    return Adjacency.of(edges.indptr, edges.indices, weights)


def _without_strays(graph: Graph, level: Level, groups: Ints) -> Ints:
    """Label the nodes by the ``groups`` of a level's communities.

    Drop rows with nothing to compare, and a network's components that are tiny beside others.
    """
    labels, n_labels = groups[level.labels], int(groups.max()) + 1
    is_kept = sums_by(groups, np.diff(level.edges.indptr)) > 0
    if graph.spacing is None:
        links = level.edges.contracted(groups, n_labels, sort=False)
        components = components_of_pairs(links.tails, links.indices, n_labels)
        sizes = sums_by(components[labels], distinct_nodes(graph).sizes)[components]
        is_kept = sizes >= min(float(sizes.max()) ** 0.5, LEAST_COMPONENT)
    return np.where(is_kept, np.cumsum(is_kept) - 1, NOISE)[labels]
