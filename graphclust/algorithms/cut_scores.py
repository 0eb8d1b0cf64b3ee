"""Scores of a partition of a graph: the weight inside its clusters, and the weight between them.

``edges`` are the compressed sparse rows of an undirected graph, and the label -1 is noise.
"""

from typing import NamedTuple

import numpy as np

from graphclust.runtime import kernel
from graphclust.runtime.arrays import Bools, Floats, Ints, frozen

Edges = tuple[Ints, Ints, Floats]


class Cuts(NamedTuple):
    """The scores of each cluster, and the modularity of all."""

    n_nodes: Ints
    cohesion: Floats
    coupling: Floats
    conductance: Floats
    modularity: float


def node_weights(edges: Edges, labels: Ints | Bools) -> Floats:
    """Return each node's weight of edges into its own cluster, into others, and into noise."""
    weights = np.zeros((len(edges[0]) - 1, 3))
    _add_by_destination(*edges, frozen(labels, np.int32), weights)
    return weights.T


def cut_weight(edges: Edges, side: Bools) -> float:
    """Return the weight of the edges that leave the marked side."""
    return float(node_weights(edges, side)[1, side].sum())


def cuts_of(edges: Edges, labels: Ints, n_clusters: int) -> Cuts:
    """Score clusters by their edges. To modularity, each noise node is a cluster of its own."""
    weights = node_weights(edges, labels)
    n_nodes, inside, between, to_noise = (
        np.bincount(labels + 1, values, n_clusters + 1)[1:] for values in (None, *weights)
    )
    total, volumes = weights.sum(), inside + between + to_noise
    of_noise = weights[:, labels < 0].sum(axis=0)
    cuts = between + to_noise
    with np.errstate(divide="ignore", invalid="ignore"):
        conductance = np.where(cuts > 0, cuts / np.minimum(volumes, total - volumes), 0)
        expected = (np.square(volumes).sum() + np.square(of_noise).sum()) / total
        return Cuts(
            n_nodes,
            inside / n_nodes,
            between / n_nodes,
            np.where(volumes > 0, conductance, np.nan),
            float((inside.sum() - expected) / total),
        )


@kernel
def _add_by_destination(
    indptr: Ints, indices: Ints, weights: Floats, labels: Ints, totals: Floats
) -> None:
    for node in range(len(totals)):
        for edge in range(indptr[node], indptr[node + 1]):
            label = labels[indices[edge]]
            totals[node, 2 if label < 0 else int(label != labels[node])] += weights[edge]
