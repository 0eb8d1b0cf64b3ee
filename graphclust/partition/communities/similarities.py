"""The form of a graph that community detection works on."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from graphclust.model import Adjacency, Graph
from graphclust.partition.communities.node_order import FITS_IN_CACHE, local_groups
from graphclust.runtime.arrays import Floats, Ints, inverse_of, sums_by


def affinities(graph: Graph, groups: Ints | None = None) -> Adjacency:
    """Return undirected similarities between the graph's groups of equal rows.

    ``groups`` may number these in another order than that of rank.
    """
    simple = graph.to_undirected().to_similarity()
    if simple.weights.min(initial=0) < 0:
        raise ValueError(
            f"Communities need similarities of at least 0, got {simple.weights.min():g}. "
            "Use leiden, in which negative edges push apart, or drop them with "
            "graph.select_edges(graph.weights >= 0)."
        )
    if not graph.is_of_points:  # each node is a group
        return simple.adjacency
    return simple.adjacency.contracted(graph.groups if groups is None else groups, graph.n_groups)


class DistinctNodes(NamedTuple):
    """A graph with each group of equal rows as one node, and without loops.

    Attributes
    ----------
    edges : Adjacency
        The similarities between the groups. Rows with nothing to compare have none.
    groups : ndarray of int
        The group of each node of the original graph.
    firsts : ndarray of int
        One node of each group.
    sizes : ndarray
        The number of nodes in each group, counted by their ``sample_weight``.
    """

    edges: Adjacency
    groups: Ints
    firsts: Ints
    sizes: Floats


_known: WeakKeyDictionary[Graph, DistinctNodes] = WeakKeyDictionary()


def distinct_nodes(graph: Graph) -> DistinctNodes:
    """Return the form that the stages of `cluster` share. It is kept as long as the graph lives."""
    if graph not in _known:
        groups = _numbered(graph)
        firsts = np.full(graph.n_groups, graph.n_nodes)
        np.minimum.at(firsts, groups, np.arange(graph.n_nodes))
        edges = affinities(graph, groups)
        # Links among copies would make every repeated row look like a cluster.
        is_blank = graph.blank_rows[firsts] if graph.is_of_points else np.zeros(len(firsts), bool)
        if edges.has_loops or not edges.weights.all() or is_blank.any():
            tails, heads = edges.tails, edges.indices
            is_kept = (tails != heads) & (edges.weights > 0) & ~is_blank[tails] & ~is_blank[heads]
            kept = tails[is_kept], heads[is_kept], edges.weights[is_kept]
            edges = Adjacency.from_sorted(*kept, edges.n_nodes)
        if graph.spacing is None:
            edges = _damped(edges)
        _known[graph] = DistinctNodes(edges, groups, firsts, sums_by(groups, graph.sample_weight))
    return _known[graph]


def _damped(edges: Adjacency) -> Adjacency:
    """Take log(1 + w / median) of long-tailed weights, or each heavy edge would be a cluster."""
    sample = np.sort(edges.weights[:: 1 + len(edges.weights) // 100_000])
    if not len(sample) or sample.std() <= sample.mean():
        return edges
    return Adjacency.of(*edges[:2], np.log1p(edges.weights / sample[len(sample) // 2]))


def _numbered(graph: Graph) -> Ints:
    """Number the groups by their spacing, which, unlike a hash, rounding hardly changes.

    The float32 and the float64 copy of a table are then visited in the same order.
    """
    if graph.spacing is None or not graph.is_of_points or graph.n_groups > FITS_IN_CACHE:
        return local_groups(graph)
    spacing = graph.spacing[graph.require_source().distinct]
    return inverse_of(np.argsort(spacing, kind="stable"))[graph.groups]
