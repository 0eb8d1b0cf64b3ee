"""Louvain communities by a queue of local moves: several times quicker than a trip to igraph."""

import numpy as np

from graphclust.model import Adjacency
from graphclust.runtime import kernel, progress_bar
from graphclust.runtime.arrays import Floats, Ints, sums_by

VISITS_PER_CALL = 500_000  # short enough to answer Ctrl-C
# Late visits move few nodes, and on a large graph the next level does that more cheaply.
VISITS_PER_NODE = 3
SPARE_VISITS = 1_000_000
WINDOW = 16_384


def louvain(edges: Adjacency, resolution: float, seed: int = 0) -> Ints:
    """Return the community of each node, numbered without gaps."""
    labels: Ints = np.arange(edges.n_nodes)
    rng, volumes = np.random.default_rng(seed), edges.strengths
    price = resolution / max(volumes.sum(), 1e-300)
    while True:
        order = _shuffled(edges.n_nodes, rng)
        moved = move_nodes(edges, np.arange(edges.n_nodes), volumes, price, order)
        n_communities = int(moved.max(initial=-1)) + 1
        if n_communities == edges.n_nodes:
            return labels
        labels, edges = moved[labels], edges.contracted(moved, n_communities)
        volumes = sums_by(moved, volumes)


def _shuffled(n_nodes: int, rng: np.random.Generator) -> Ints:
    """Shuffle the nodes within windows that fit in the cache."""
    windows = np.array_split(np.arange(n_nodes), 1 + n_nodes // WINDOW)
    return np.concatenate([rng.permutation(window) for window in windows])


def move_nodes(edges: Adjacency, labels: Ints, volumes: Floats, price: float, order: Ints) -> Ints:
    """Move nodes while that raises the weight inside clusters less ``price * volume**2``.

    Returns the labels renumbered without gaps, in their old order.
    """
    n_nodes = edges.n_nodes
    labels, queue = labels.astype(np.int32), order.astype(np.int32)
    totals, pulls = sums_by(labels, volumes, n_nodes), np.zeros(n_nodes)
    is_queued, touched = np.ones(n_nodes, dtype=np.uint8), np.empty(n_nodes + 1, dtype=np.int32)
    front, back = 0, n_nodes
    with progress_bar("Communities", None) as advance:
        while front < min(back, VISITS_PER_NODE * n_nodes + SPARE_VISITS):
            front, back = _visit(
                *edges,
                volumes,
                price,
                labels,
                totals,
                pulls,
                touched,
                queue,
                is_queued,
                front,
                back,
            )
            advance()
    is_used = np.bincount(labels, minlength=n_nodes) > 0
    return (np.cumsum(is_used, dtype=np.int32) - 1)[labels]


@kernel
def _visit(
    indptr: Ints, indices: Ints, weights: Floats, volumes: Floats, price: float,
    labels: Ints, totals: Floats, pulls: Floats, touched: Ints,
    queue: Ints, is_queued: Ints, front: int, back: int,
) -> tuple[int, int]:  # fmt: skip
    stop = front + VISITS_PER_CALL
    while front < min(back, stop):
        node = queue[front % len(queue)]
        front += 1
        is_queued[node] = False
        first, last, n_touched = np.uint64(indptr[node]), np.uint64(indptr[node + 1]), 0
        for edge in range(first, last):
            label = np.uint32(labels[np.uint32(indices[edge])])
            weight = weights[edge] if indices[edge] != node else 0.0
            touched[n_touched] = label
            n_touched += (pulls[label] == 0) & (weight > 0)
            pulls[label] += weight

        old = best = labels[node]
        totals[old] -= volumes[node]
        cost = price * volumes[node]
        best_gain = pulls[old] - cost * totals[old] + 1e-10 * volumes[node]  # no move on rounding
        for place in range(n_touched):
            label = touched[place]
            gain = pulls[label] - cost * totals[label]
            if gain > best_gain:
                best, best_gain = label, gain
            pulls[label] = 0
        labels[node] = best
        totals[best] += volumes[node]

        if best != old:
            for edge in range(first, last):
                other = np.uint32(indices[edge])
                if labels[other] != best and not is_queued[other]:
                    queue[back % len(queue)], is_queued[other] = other, True
                    back += 1
    return front, back
