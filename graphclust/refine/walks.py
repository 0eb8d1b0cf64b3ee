"""Short random walks, which smooth the borders of clusters and measure membership."""

from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from graphclust.algorithms.prefetch import prefetch
from graphclust.model import NOISE, Adjacency, Clustering
from graphclust.model.call import records_call
from graphclust.partition.communities.similarities import distinct_nodes
from graphclust.refine.placement import winners_of
from graphclust.runtime import in_place, kernel, run_in_chunks
from graphclust.runtime.arrays import Array, Floats, Ints, keeping_clusters, owners_of

Result = TypeVar("Result", bound=Clustering)

N_ROUNDS = 2

# Where a walk may end: in slot 0 for noise, or else in the slot after the cluster's id.
_END = np.dtype([("slot", np.int32), ("chance", np.float32)], align=True)


@records_call
def smooth_borders(clustering: Result) -> Result:
    """Move each node to the cluster in which two random steps from it most likely end.

    This is done twice. Noise stays noise, and no cluster is left empty.

    Examples
    --------
    >>> import networkx as nx
    >>> off_by_one = gcl.Clustering(nx.barbell_graph(10, 0), np.arange(20) // 11)
    >>> smooth_borders(off_by_one).sizes
    array([10, 10])
    """
    nodes, n_ids = distinct_nodes(clustering.graph), clustering.n_ids
    labels = clustering.node_labels[nodes.firsts]
    if not 1 < n_ids < len(labels):
        return clustering
    for _ in range(N_ROUNDS):
        ends = np.empty((len(labels), 2), _END)
        ends["slot"], ends["chance"] = labels[:, None] + 1, 0.5
        for _ in range(2):
            ends = _after_step(nodes.edges, ends, n_ids)
        best = ends["slot"][:, 0] - 1
        stays = (best == NOISE) | (labels == NOISE)
        moved = keeping_clusters(labels, np.where(stays, labels, best))
        if np.array_equal(moved, labels):
            break
        labels = moved
    return clustering.replace(node_labels=labels[nodes.groups])


def _after_step(edges: Adjacency, ends: Array, n_ids: int) -> Array:
    """Return, for each node, the two likeliest ends of a walk that is one step longer."""
    new_ends = np.empty_like(ends)

    def step(start: int, stop: int) -> None:
        most_links = np.diff(edges.indptr[start : stop + 1]).max()
        pulls, reached = np.zeros(n_ids + 1), np.empty(2 * most_links, np.uint32)
        _step(*edges, ends.ravel(), new_ends.ravel(), pulls, reached, start, stop)

    run_in_chunks(step, len(ends), chunk=16_384)
    return new_ends


@kernel
@in_place
def _step(
    indptr: Ints, indices: Ints, weights: Floats, ends: Any, new_ends: Any,
    pulls: Floats, reached: Ints, start: int, stop: int,
) -> None:  # fmt: skip
    last_edge = np.uint64(len(indices) - 1)
    for node in range(start, stop):
        total, n_reached = 1e-300, 0
        for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            prefetch(ends, 2 * indices[min(edge + np.uint64(48), last_edge)])
            total += weights[edge]
            for place in range(2):
                end = ends[np.uint64(2 * indices[edge] + place)]
                slot: Any = np.uint32(end.slot)
                reached[np.uint64(n_reached)] = slot
                n_reached += pulls[slot] == 0
                pulls[slot] += weights[edge] * end.chance
        first, second, most, next_most, pulls[0] = 0, 0, 0.0, 0.0, 0.0
        for place in range(n_reached):
            slot = reached[place]
            if pulls[slot] > most:
                first, second, most, next_most = slot, first, pulls[slot], most
            elif pulls[slot] > next_most:
                second, next_most = slot, pulls[slot]
            pulls[slot] = 0
        new_ends[2 * node].slot, new_ends[2 * node].chance = first, most / total
        new_ends[2 * node + 1].slot, new_ends[2 * node + 1].chance = second, next_most / total


def memberships_of(clustering: Clustering) -> sparse.csr_array:
    """Return where two steps from each row end, with the row's own cluster raised to the top."""
    graph, nodes = clustering.graph, distinct_nodes(clustering.graph)
    labels = clustering.node_labels[nodes.firsts].astype(np.int32)
    labels[labels == NOISE] = clustering.n_ids
    own = sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))
    steps = _as_shares(nodes.edges.to_scipy())
    shares = steps @ (steps @ own)
    is_own = shares.indices == labels[owners_of(shares.indptr)]
    rivals = sparse.csr_array((shares.data * ~is_own, shares.indices, shares.indptr), shares.shape)
    shares = shares.maximum(sparse.diags_array(1.001 * winners_of(rivals)[1] + 1e-12) @ own)
    shares = _as_shares(shares)[nodes.groups]
    shares.resize(graph.n_nodes, clustering.n_ids)
    if graph.node_rows is None:
        return shares
    return _as_shares(graph.members.to_scipy().T.tocsr()) @ shares


def _as_shares(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1e-300)) @ matrix
