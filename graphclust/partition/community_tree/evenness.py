"""Making the clusters of a cut more even, by moving small clusters and single leaves."""

from typing import Any

import numpy as np

from graphclust.model import Adjacency
from graphclust.runtime import in_place, inner_kernel, kernel
from graphclust.runtime.arrays import Floats, Ints, sums_by

MOST_ROUNDS = 30
BALANCE = 1.2
LEAST_LEAK = 1e-3
WEAKEST_PULL = 0.25  # of a leaf's strongest, for a move to be tried


@inner_kernel
def worth(volumes: Any, inside: Any, balance: float) -> Any:
    """Reward clusters that leak little and are of similar size, each by its share of the weight."""
    shares = np.minimum(np.maximum(volumes, 1e-12), 1 - 1e-12)
    leaks = np.maximum(shares - inside, 0.0) / (shares * (1 - shares))
    return -shares * (np.log(leaks + LEAST_LEAK) + balance * np.log(shares))


def weights_of(links: Adjacency, labels: Ints) -> tuple[Floats, Floats]:
    """Return each cluster's share of all weight, and the share that stays inside it."""
    table = _contracted(links, labels)
    return table.sum(axis=1), table.diagonal().copy()


def evenness(links: Adjacency, labels: Ints) -> float:
    return float(worth(*weights_of(links, labels), BALANCE).sum())


def absorbed(links: Adjacency, labels: Ints, n_clusters: int) -> Ints:
    """Give the smallest cluster to the one that it links to most, until ``n_clusters`` are left."""
    table, hosts = _contracted(links, labels), np.arange(labels.max() + 1)
    _absorb(table, table.sum(axis=1), hosts, len(hosts) - n_clusters)
    return np.unique(hosts, return_inverse=True)[1][labels]


def evened(links: Adjacency, labels: Ints) -> Ints:
    """Move leaves to linked clusters for as long as that raises the `evenness`."""
    labels, counts = labels.astype(np.int64), np.bincount(labels)
    _even(*links, labels, counts, *weights_of(links, labels), np.empty(len(counts)))
    return labels


def _contracted(links: Adjacency, labels: Ints) -> Floats:
    side = int(labels.max()) + 1
    pairs = (side * labels).repeat(np.diff(links.indptr)) + labels.take(links.indices)
    return sums_by(pairs, links.weights, side * side).reshape(side, side)


@kernel
@in_place
def _absorb(links: Floats, volumes: Floats, hosts: Ints, n_guests: int) -> None:
    for _ in range(n_guests):
        guest, host, most = 0, 0, -1.0
        for other in range(len(hosts)):
            guest = other if volumes[other] < volumes[guest] else guest
        volume, volumes[guest] = volumes[guest], np.inf
        for other in range(len(hosts)):
            if links[guest, other] > most and volumes[other] < np.inf:
                host, most = other, links[guest, other]
        volumes[host] += volume
        for other in range(len(hosts)):
            if links[guest, other]:
                links[host, other] += links[guest, other]
                links[other, host] += links[guest, other]
            hosts[other] = host if hosts[other] == guest else hosts[other]


@kernel
@in_place
def _even(
    indptr: Ints, indices: Ints, weights: Floats, labels: Ints, counts: Ints,
    volumes: Floats, inside: Floats, pulls: Floats,
) -> None:  # fmt: skip
    for _ in range(MOST_ROUNDS):
        n_moved = 0
        for leaf in range(len(labels)):
            old, volume, loop, strongest = labels[leaf], 0.0, 0.0, 1e-12
            if counts[old] == 1:
                continue
            for cluster in range(len(pulls)):
                pulls[cluster] = 0
            for edge in range(indptr[leaf], indptr[leaf + 1]):
                volume, cluster = volume + weights[edge], labels[indices[edge]]
                if indices[edge] == leaf:
                    loop = weights[edge]
                else:
                    pulls[cluster] += weights[edge]
                    strongest = max(strongest, pulls[cluster] * (cluster != old))
            volumes[old] -= volume
            inside[old] -= 2 * pulls[old] + loop
            new, most = old, -np.inf
            for cluster in range(len(pulls)):
                if cluster == old or pulls[cluster] > WEAKEST_PULL * strongest:
                    joined = volumes[cluster] + volume, inside[cluster] + 2 * pulls[cluster] + loop
                    gain = worth(joined[0], joined[1], BALANCE) + 1e-6 * (cluster == old)
                    gain -= worth(volumes[cluster], inside[cluster], BALANCE)
                    if gain > most:
                        new, most = cluster, gain
            volumes[new] += volume
            inside[new] += 2 * pulls[new] + loop
            labels[leaf], n_moved = new, n_moved + (new != old)
            counts[old] -= 1
            counts[new] += 1
        if not n_moved:
            return
