"""Disjoint sets, held as a forest in one array of parents. A root is its own parent."""

import numpy as np

from graphclust.runtime import kernel
from graphclust.runtime.arrays import Bools, Ints, frozen


@kernel
def find_root(parents: Ints, node: int) -> int:
    """Return the root of a node's tree, and halve the path to it on the way."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


def roots_of(parents: Ints) -> Ints:
    """Return the root of every node."""
    while not np.array_equal(grandparents := parents[parents], parents):
        parents = grandparents
    return grandparents


def unite(parents: Ints, tails: Ints, heads: Ints) -> Bools:
    """Join the sets at the ends of each edge in turn, and mark the edges that joined two.

    ``parents`` is changed in place. The lower root stays, so a set's root is its lowest node.
    """
    has_joined = np.empty(len(tails), dtype=bool)
    _unite(parents, frozen(tails, np.int32), frozen(heads, np.int32), has_joined)
    return has_joined


def set_labels(parents: Ints) -> Ints:
    """Number the sets from 0 in the order of their roots, and return each node's number."""
    is_root = parents == np.arange(len(parents))
    return (np.cumsum(is_root, dtype=parents.dtype) - 1)[roots_of(parents)]


def components_of_pairs(tails: Ints, heads: Ints, n_nodes: int) -> Ints:
    """Return the component of each node under the edges ``tail - head``."""
    parents = np.arange(n_nodes, dtype=np.int32)
    unite(parents, tails, heads)
    return set_labels(parents)


@kernel
def _unite(parents: Ints, tails: Ints, heads: Ints, has_joined: Bools) -> None:
    for edge in range(len(tails)):
        a, b = find_root(parents, tails[edge]), find_root(parents, heads[edge])
        parents[max(a, b)], has_joined[edge] = min(a, b), a != b
