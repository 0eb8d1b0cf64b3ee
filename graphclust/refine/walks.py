"""Short random walks, which smooth the borders of clusters and measure membership."""

from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from graphclust.model import NOISE, Clustering
from graphclust.model.call import records_call
from graphclust.partition.communities.similarities import distinct_nodes
from graphclust.refine.placement import winners_of
from graphclust.runtime import in_place, kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, keeping_clusters, owners_of

Result = TypeVar("Result", bound=Clustering)

N_ROUNDS = 2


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
        # Of where a walk ends, each node keeps the two likeliest clusters. Slot 0 is noise.
        ends = np.repeat(labels.astype(np.int32) + 1, 2).reshape(-1, 2)
        chances = np.full(ends.shape, 0.5, dtype=np.float32)
        for _ in range(2):
            before, (ends, chances) = (ends, chances), (np.zeros_like(ends), np.zeros_like(chances))
            step = partial(_step, *nodes.edges, *before, ends, chances)
            run_in_chunks(lambda *span, step=step: step(np.zeros(n_ids + 1), *span), len(labels))
        stays = (ends[:, 0] == 0) | (labels == NOISE)
        labels = keeping_clusters(labels, np.where(stays, labels, ends[:, 0] - 1))
    return clustering.replace(node_labels=labels[nodes.groups])


@kernel
@in_place
def _step(
    indptr: Ints, indices: Ints, weights: Floats, ends: Ints, chances: Floats,
    new_ends: Ints, new_chances: Floats, pulls: Floats, start: int, stop: int,
) -> None:  # fmt: skip
    for node in range(start, stop):
        total, first, second, most, next_most = 1e-300, 0, 0, 0.0, 0.0
        for edge in range(indptr[node], indptr[node + 1]):
            other = np.uint32(indices[edge])
            total += weights[edge]
            pulls[np.uint32(ends[other, 0])] += weights[edge] * chances[other, 0]
            pulls[np.uint32(ends[other, 1])] += weights[edge] * chances[other, 1]
        pulls[0] = 0
        for edge in range(indptr[node], indptr[node + 1]):
            for place in range(2):
                slot: Any = np.uint32(ends[np.uint32(indices[edge]), place])
                if pulls[slot] > most:
                    first, second, most, next_most = slot, first, pulls[slot], most
                elif pulls[slot] > next_most:
                    second, next_most = slot, pulls[slot]
                pulls[slot] = 0
        new_ends[node, 0], new_ends[node, 1] = first, second
        new_chances[node, 0], new_chances[node, 1] = most / total, next_most / total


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
