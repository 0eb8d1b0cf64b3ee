"""Placing rows among clustered ones: their neighbors, a vote, and a rule for too far."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphclust.model import NOISE, Clustering, Distances, Source
from graphclust.neighbors.cache import index_of, quick_search
from graphclust.neighbors.indexes.base import Rows
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime.arrays import Bools, Floats, Ints, Matrix, owners_of

N_VOTERS = 10
DECAY = 0.8  # of a vote from one neighbor to the next; no two sets of voters can tie
FAR = 2.0  # times the radius of the nearest row's own neighborhood


def place_rows(clustering: Clustering, rows: Matrix) -> Ints:
    """Label prepared rows by the vote of their nearest clustered rows, among which noise votes too.

    A row that was clustered keeps its label. One that `is_far` is noise.
    """
    source = clustering.graph.require_source()
    twins = source.find(rows)
    labels, new = clustering.labels[twins], np.flatnonzero(twins < 0)
    if len(new):
        near = nearest_rows(
            source, Rows(rows, new.astype(np.int32)), exact=clustering.graph.is_exact
        )
        shares = vote(source, near, clustering.labels, clustering.n_ids)
        winners, won = winners_of(shares)
        abstained = 1 - shares.sum(axis=1)
        labels[new] = np.where((won < abstained) | is_far(source, near), NOISE, winners)
    return labels


@dataclass(frozen=True)
class NearestCore:
    """Labels prepared rows as DBSCAN labels borders: by the nearest core within ``eps``."""

    eps: float

    def __call__(self, clustering: Clustering, rows: Matrix) -> Ints:
        source = clustering.graph.require_source()
        twins = source.find(rows)
        labels, new = clustering.labels[twins], np.flatnonzero(twins < 0).astype(np.int32)
        labels[new], k = NOISE, N_VOTERS
        while len(new):
            near = nearest_rows(source, Rows(rows, new), k)
            is_close = near.distances <= self.eps
            is_host = is_close & clustering.row_attributes["core"][near.ids]
            has_host = is_host.any(axis=1)
            hosts = near.ids[has_host, is_host[has_host].argmax(axis=1)]
            labels[new[has_host]] = clustering.labels[hosts]
            new, k = new[~has_host & is_close[:, -1] & (k < len(source.distinct))], 4 * k
        return labels


def nearest_rows(
    source: Source, queries: Rows, k: int = N_VOTERS, *, exact: bool = True
) -> NeighborLists:
    """List the nearest rows of the source for each query. Equal rows take one place."""
    k = min(k, len(source.distinct))
    found = index_of(source).nearest(queries, k) if exact else quick_search(source, k)(queries)
    return NeighborLists(source.distinct[found.ids], found.distances)


def vote(
    source: Source,
    near: NeighborLists,
    labels: Ints,
    n_clusters: int,
    may_vote: Bools | bool = True,
) -> sparse.csr_array:
    """Return each query's share of votes for each cluster. What is missing from 1 went to noise.

    Nearer rows count more, and a row that has nothing in common with the query has no vote.
    """
    weights = DECAY ** np.arange(near.ids.shape[1]) * (
        may_vote & ~_is_unrelated(source, near.distances)
    )
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    choices = labels[near.ids]
    counts = (choices != NOISE) & (weights > 0)
    ballots = weights[counts], (np.nonzero(counts)[0], choices[counts])
    return sparse.csr_array(ballots, shape=(len(choices), n_clusters))


def winners_of(shares: sparse.csr_array) -> tuple[Ints, Floats]:
    """Return each row's best cluster and its share, or noise and 0 where nobody voted."""
    winners, won = np.full(shares.shape[0], NOISE), np.zeros(shares.shape[0])
    rows = owners_of(shares.indptr)
    np.maximum.at(won, rows, shares.data)
    is_best = shares.data == won[rows]
    winners[rows[is_best]] = shares.indices[is_best]
    return winners, won


def is_far(source: Source, near: NeighborLists) -> Bools:
    """Mark the queries whose `remoteness` is over `FAR`."""
    nearest, others = near.ids[:, :1], near.ids[:, 1:]
    # The nearest row's closest companion in the list clears most queries without a second search.
    gaps = source.distances(np.repeat(nearest, others.shape[1]), others.ravel())
    closest = gaps.reshape(others.shape).min(axis=1) if others.size else np.zeros(len(nearest))
    is_suspect = _ratio(source, near.distances[:, 0], closest) > FAR
    if is_suspect.any():
        is_suspect[is_suspect] = remoteness(source, near.take(np.flatnonzero(is_suspect))) > FAR
    return is_suspect


def remoteness(source: Source, near: NeighborLists) -> Floats:
    """Return each query's distance to its nearest row, over that row's to its own last neighbor.

    Under a bounded measure distances cannot grow, so the fall in similarity counts if it is more.
    """
    nearest, positions = np.unique(near.ids[:, 0], return_inverse=True)
    own = nearest_rows(source, Rows(source.data, nearest), N_VOTERS + 1)
    return _ratio(source, near.distances[:, 0], own.distances[positions, -1])


def _ratio(source: Source, distances: Floats, usual: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.where(distances > 0, distances / usual, 0)
        if Distances.under(source.measure).bounded:
            ratios = np.maximum(ratios, np.where(distances < 1, (1 - usual) / (1 - distances), 0))
    return np.where(_is_unrelated(source, distances), np.inf, ratios)


def _is_unrelated(source: Source, distances: Floats) -> Bools:
    return (distances == 1) & Distances.under(source.measure).bounded
