"""Short random walks, which tidy the borders of clusters and measure membership."""

import numpy as np
from scipy import sparse

from graphclust.model import NOISE, Adjacency
from graphclust.refine.placement import winners_of
from graphclust.runtime.arrays import Ints, owners_of

N_ROUNDS = 2


def transitions(edges: Adjacency) -> sparse.csr_array:
    """Return the chance of each step. A node without edges has no steps."""
    totals = np.repeat(np.maximum(edges.strengths, 1e-300), np.diff(edges.indptr))
    return edges._replace(weights=edges.weights / totals).to_scipy()


def smoothed(steps: sparse.csr_array, labels: Ints) -> Ints:
    """Move each node to the cluster in which two steps from it most likely end."""
    for _ in range(N_ROUNDS):
        winners = winners_of(_landings(steps, labels))[0]
        labels = keeping_clusters(labels, np.where(winners == NOISE, labels, winners))
    return labels


def keeping_clusters(old: Ints, new: Ints) -> Ints:
    """Return the new labels, but give a cluster that would be left empty its old nodes back."""
    n_clusters = int(old.max()) + 1
    while (is_empty := np.bincount(new, minlength=n_clusters) == 0).any():
        new = np.where(is_empty[old], old, new)
    return new


def membership_shares(steps: sparse.csr_array, labels: Ints) -> sparse.csr_array:
    """Return where two steps end, as shares of 1, with a node's own cluster raised to the top."""
    shares, own = _landings(steps, labels), _indicator(labels)
    is_own = shares.indices == labels[owners_of(shares.indptr)]
    rivals = sparse.csr_array((shares.data * ~is_own, shares.indices, shares.indptr), shares.shape)
    shares = shares.maximum(sparse.diags_array(1.001 * winners_of(rivals)[1] + 1e-12) @ own)
    shares.data /= np.repeat(shares.sum(axis=1), np.diff(shares.indptr))
    return shares


def _indicator(labels: Ints) -> sparse.csr_array:
    starts = np.arange(len(labels) + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(len(labels)), labels.astype(np.int32), starts))


def _landings(steps: sparse.csr_array, labels: Ints) -> sparse.csr_array:
    return steps @ (steps @ _indicator(labels))
