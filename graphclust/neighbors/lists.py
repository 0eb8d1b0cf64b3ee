"""The nearest rows found so far, for each query."""

from typing import Any, NamedTuple

import numpy as np

from graphclust.algorithms.prefetch import prefetch
from graphclust.algorithms.vectors import inlined
from graphclust.runtime import in_place, kernel, run_in_chunks
from graphclust.runtime.arrays import Bools, Floats, Ints, frozen, inverse_of

EMPTY = np.iinfo(np.int32).max


class NeighborLists(NamedTuple):
    """One row per query, sorted by distance and then by id, whatever order they came in."""

    ids: Ints
    distances: Floats

    @classmethod
    def empty(cls, n_queries: int, length: int) -> "NeighborLists":
        shape = (n_queries, length)
        return cls(np.full(shape, EMPTY, dtype=np.int32), np.full(shape, np.inf))

    def offer(self, queries: Ints, ids: Ints, distances: Floats) -> None:
        """Insert each ``ids[p]`` into the list of ``queries[p]``, if it is near enough and new."""
        offers = frozen(queries, np.int32), frozen(ids, np.int32), frozen(distances, np.float64)
        _offer(self.ids, self.distances, *offers)

    def absorb(self, queries: Ints, others: "NeighborLists") -> None:
        """Offer each of ``queries`` its list from ``others``."""
        self.offer(
            queries.repeat(others.ids.shape[1]), others.ids.ravel(), others.distances.ravel()
        )

    def add_reverse(self, owners: Ints, part: Ints) -> None:
        """Offer the rows of some lists to the rows that they list. List i is that of ``owners[i]``.

        A pair that approximate search misses from one end, it often finds from the other.
        """
        owners, part = frozen(owners, np.int32), frozen(part, np.int32)
        places, k = inverse_of(owners), self.ids.shape[1]

        def missing(start: int, stop: int) -> Ints:
            is_missing = np.zeros((stop - start, k), dtype=bool)
            _mark_one_way(part[start:stop], *self, owners, places, is_missing)
            return start * k + np.flatnonzero(is_missing)

        positions, slots = np.divmod(np.concatenate(run_in_chunks(missing, len(part))), k)
        rows = part[positions]
        self.offer(places[self.ids[rows, slots]], owners[rows], self.distances[rows, slots])

    def take(self, queries: Ints | slice) -> "NeighborLists":
        return NeighborLists(self.ids[queries], self.distances[queries])

    def put(self, queries: Ints | slice, lists: "NeighborLists") -> None:
        self.ids[queries], self.distances[queries] = lists

    def as_pairs(self) -> tuple[Ints, Ints]:
        """Return the query and the id of every filled place."""
        queries = np.repeat(np.arange(len(self.ids), dtype=np.int32), self.ids.shape[1])
        if (self.ids[:, -1] != EMPTY).all():
            return queries, self.ids.ravel()
        is_filled = self.ids.ravel() != EMPTY
        return queries[is_filled], self.ids.ravel()[is_filled]

    def recalls(self, truth: "NeighborLists", skip: int = 0) -> Floats:
        """Return the share of each list, after ``skip`` places, that is as near as the true one."""
        skip = min(skip, self.ids.shape[1] - 1)
        return (self.distances[:, skip:] <= truth.distances[:, -1:]).mean(axis=1)


class LowestScores:
    """The ``k`` lowest scores of each query so far. Without ids, they are quicker to keep."""

    def __init__(self, n_queries: int, k: int, dtype: Any = np.float32) -> None:
        self.falling = np.full((n_queries, k + 1), np.inf, dtype=dtype)
        self.falling[:, k] = -np.inf

    def add(self, queries: Ints, scores: Floats, limits: Floats) -> None:
        """Take in more scores, and lower each query's limit to its ``k``-th lowest."""
        _add_scores(self.falling, queries, scores, limits)


@kernel
@in_place
def _add_scores(falling: Floats, queries: Ints, scores: Floats, limits: Floats) -> None:
    for pair in range(len(queries)):
        query, score = np.uint32(queries[pair]), scores[pair]
        if score < falling[query, 0]:
            for slot in range(falling.shape[1] - 1):
                falling[query, slot] = max(
                    falling[query, slot + 1], min(falling[query, slot], score)
                )
            limits[query] = min(limits[query], falling[query, 0])


@kernel
@in_place
def _mark_one_way(
    part: Ints, ids: Ints, distances: Floats, owners: Ints, places: Ints, marks: Bools
) -> None:
    k = ids.shape[1]
    for position in range(len(part)):
        row, owner = np.uint32(part[position]), owners[part[position]]
        for slot in range(k):  # these loads wait for nothing, so they overlap
            other = places[min(np.uint32(ids[row, slot]), np.uint32(len(places) - 1))]
            is_near = distances[row, slot] < distances[np.uint32(other), k - 1]
            marks[position, slot] = is_near
            prefetch(ids, np.int64(other) * k)
        for slot in range(k):
            if marks[position, slot]:
                other, place = np.uint32(places[np.uint32(ids[row, slot])]), np.uint32(0)
                while place < k and ids[other, place] != owner:
                    place = np.uint32(place + 1)
                marks[position, slot] = place == k


@kernel
@in_place
def _offer(ids: Ints, distances: Floats, queries: Ints, new_ids: Ints, new: Floats) -> None:
    for pair in range(len(queries)):
        insert(ids, distances, np.uint32(queries[pair]), new_ids[pair], new[pair])


@inlined
def insert(ids: Ints, distances: Floats, query: Any, id_: Any, distance: float) -> bool:
    """In a kernel, put a row in a query's list if it is near enough and new, and tell if it was."""
    last = ids.shape[1] - 1
    if distance > distances[query, last]:
        return False
    place = 0
    for slot in range(last + 1):  # counting beats searching: there is no branch to mispredict
        place += distances[query, slot] < distance
    while place <= last and distances[query, place] == distance and ids[query, place] < id_:
        place += 1
    if place > last or ids[query, place] == id_:
        return False
    while place <= last and id_ != EMPTY:
        at = np.uint32(place)
        ids[query, at], id_ = id_, ids[query, at]
        distances[query, at], distance = distance, distances[query, at]
        place += 1
    return True
