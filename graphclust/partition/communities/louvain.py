"""Louvain communities: move single nodes, make each community one node, and repeat."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphclust.model import Adjacency
from graphclust.partition.communities.local_moves import (
    LocalMoves,
    scaled_volumes,
    totals_of,
    visiting_order,
    without_gaps,
)
from graphclust.runtime.arrays import Array, Floats, Ints


class Level(NamedTuple):
    """The community of each node, and the graph in which each community is one node."""

    labels: Ints
    edges: Adjacency


def louvain(edges: Adjacency, resolution: float, seed: int = 0) -> Ints:
    """Return the community of each node, numbered without gaps (Blondel et al. 2008)."""
    return louvain_labels(edges, scaled_volumes(edges, resolution), np.random.default_rng(seed))


def louvain_labels(edges: Adjacency, volumes: Array, rng: np.random.Generator) -> Ints:
    """Like `louvain`, given the `scaled_volumes`."""
    return deque(louvain_levels(edges, volumes, rng), maxlen=1)[0].labels


def louvain_levels(edges: Adjacency, volumes: Array, rng: np.random.Generator) -> Iterator[Level]:
    """Yield the single nodes, and then ever larger communities."""
    labels: Ints = np.arange(edges.n_nodes, dtype=np.int32)
    while True:
        yield Level(labels, edges)
        moves = LocalMoves(edges, volumes, np.arange(edges.n_nodes))
        moved = without_gaps(moves.settle(visiting_order(edges.n_nodes, rng)))
        n_communities = int(moved.max(initial=-1)) + 1
        if n_communities == edges.n_nodes:
            return
        labels, edges = moved[labels], edges.contracted(moved, n_communities, sort=False)
        volumes = totals_of(moved, volumes, n_communities)


def move_nodes(edges: Adjacency, labels: Ints, volumes: Floats, price: float, order: Ints) -> Ints:
    """Move nodes while that raises the weight inside clusters less ``price * volume**2``.

    Returns the labels renumbered without gaps, in their old order.
    """
    return without_gaps(LocalMoves(edges, volumes * np.sqrt(price), labels).settle(order))
