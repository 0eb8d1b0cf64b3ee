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
from graphclust.runtime.arrays import Array, Floats, Ints, keeping_clusters, owners_of, sums_by

Result = TypeVar("Result", bound=Clustering)

N_ROUNDS = 2
CLEAR_LEAD = 3
SAMPLE_EDGES = 30_000

# Where a walk may end: in slot 0 for noise, or else in the slot after the cluster's id.
_END = np.dtype([("slot", np.int32), ("chance", np.float32)], align=True)


@records_call
def smooth_borders(clustering: Result) -> Result:
    """Move each node to the cluster in which two random steps from it most likely end.

    Steps that would end in a cluster only by chance do not count, or the largest would swallow
    the rest where many links cross borders. A node stays where it is if one step already leads
    there three times as often as to any other cluster. All this is done twice. Noise stays noise,
    and no cluster is left empty.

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
    edges, by_chance = nodes.edges, _by_chance(nodes.edges, labels, n_ids)
    homes, near = np.empty((2, len(labels), 2), _END)
    homes["slot"], homes["chance"] = labels[:, None] + 1, 0.5
    changed = np.arange(len(labels))
    for _ in range(N_ROUNDS):
        _after_step(edges, homes, by_chance, changed, near, changed)
        is_home = near["slot"][:, 0] == labels + 1
        is_sure = is_home & (near["chance"][:, 0] > CLEAR_LEAD * near["chance"][:, 1])
        unsure = np.flatnonzero(~is_sure & (labels != NOISE))
        far, moved = np.empty((len(unsure), 2), _END), labels.copy()
        _after_step(edges, near, by_chance, unsure, far, np.arange(len(unsure)))
        moved[unsure] = np.where(far["slot"][:, 0] == 0, labels[unsure], far["slot"][:, 0] - 1)
        labels, before = keeping_clusters(labels, moved), labels
        if not len(movers := np.flatnonzero(labels != before)):
            break
        homes["slot"][movers] = labels[movers, None] + 1
        changed = np.flatnonzero(np.bincount(edges.to_scipy()[movers].indices))
    return clustering.replace(node_labels=labels[nodes.groups])


def _by_chance(edges: Adjacency, labels: Ints, n_ids: int) -> Floats:
    """Return the share of steps that end in each cluster if all links across borders are random."""
    sample = np.arange(0, len(edges.indices), 1 + len(edges.indices) // SAMPLE_EDGES)
    tails, heads = np.searchsorted(edges.indptr, sample, "right") - 1, edges.indices[sample]
    weights = edges.weights[sample] / (edges.weights[sample].sum() or 1)
    shares = sums_by(labels[heads] + 1, weights, n_ids + 1)
    across = weights[labels[tails] != labels[heads]].sum()
    return shares * min(across / max(1 - (shares**2).sum(), 1e-12), 1)


def _after_step(
    edges: Adjacency, ends: Array, by_chance: Floats, nodes: Ints, out: Array, places: Ints
) -> None:
    """Put at ``places`` the two likeliest ends of a walk from ``nodes`` that is one step longer."""
    room = 2 * int(np.diff(edges.indptr).max())

    def step(start: int, stop: int) -> None:
        pulls, reached = np.zeros(len(by_chance)), np.empty(room, np.uint32)
        part = nodes[start:stop], out.ravel(), places[start:stop]
        _step(*edges, ends.ravel(), by_chance, *part, pulls, reached)

    run_in_chunks(step, len(nodes), chunk=max(2048, len(nodes) // 32))


@kernel
@in_place
def _step(
    indptr: Ints, indices: Ints, weights: Floats, ends: Any, by_chance: Floats,
    nodes: Ints, out: Any, places: Ints, pulls: Floats, reached: Ints,
) -> None:  # fmt: skip
    last_edge = np.uint64(len(indices) - 1)
    for position in range(len(nodes)):
        node, at = nodes[position], 2 * places[position]
        total, mass, n_reached = 1e-300, 0.0, 0
        for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            prefetch(ends, 2 * indices[min(edge + np.uint64(48), last_edge)])
            total += weights[edge]
            for place in range(2):
                end = ends[np.uint64(2 * indices[edge] + place)]
                slot: Any = np.uint32(end.slot)
                reached[np.uint64(n_reached)] = slot
                n_reached += pulls[slot] == 0
                pulls[slot] += weights[edge] * end.chance
                mass += weights[edge] * end.chance
        first, second, most, next_most, pulls[0] = 0, 0, 0.0, 0.0, 0.0
        for place in range(n_reached):
            slot = reached[place]
            pull = pulls[slot] - mass * by_chance[slot]
            if pull > most:
                first, second, most, next_most = slot, first, pull, most
            elif pull > next_most:
                second, next_most = slot, pull
            pulls[slot] = 0
        out[at].slot, out[at].chance = first, most / total
        out[at + 1].slot, out[at + 1].chance = second, next_most / total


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
