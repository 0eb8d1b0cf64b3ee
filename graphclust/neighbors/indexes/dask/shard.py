"""The part of a distributed search that runs on a worker: some rows under an ordinary index."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphclust.model import Source
from graphclust.model.source import Distance
from graphclust.neighbors.indexes.base import Index, Rows
from graphclust.neighbors.indexes.dask.routing import Router
from graphclust.neighbors.lists import EMPTY, NeighborLists
from graphclust.neighbors.search import planned_search, search
from graphclust.runtime import require_memory
from graphclust.runtime.arrays import Floats, Ints, Matrix

BLOCK = 8192

Pairs = tuple[Ints, Ints, Floats]


class Parcel(NamedTuple):
    """Queries on their way to another shard."""

    positions: Ints
    rows: Matrix


class Shard:
    """Answers in the ids of the whole source. ``misses`` of 0 asks for exact search."""

    def __init__(
        self,
        data: Matrix,
        ids: Ints,
        measure: Distance,
        router: Router | None,
        build: Callable[[Source], Index],
    ) -> None:
        source = Source(data, measure, np.asarray)
        self.index, self.ids, self.router = build(source), ids[source.distinct], router

    def __sizeof__(self) -> int:
        return 2 * int(self.index.rows.data.nbytes)  # so that Dask moves queries, and not shards

    def own_neighbors(self, k: int, misses: float) -> NeighborLists:
        length = min(k, len(self.ids))
        found = search(self.index, self.index.rows, length, min_recall=1 - 4 * misses)
        return self._in_whole_ids(found.lists, k)

    def neighbors(self, parcel: Parcel, k: int, misses: float) -> tuple[Ints, NeighborLists]:
        queries, length = Rows.all_of(parcel.rows), min(k, len(self.ids))
        if not queries.size:
            return parcel.positions, NeighborLists.empty(0, k)
        if misses and queries.size > 256:
            lists = planned_search(self.index, length, misses)(queries)
        else:
            lists = self.index.nearest(queries, length)
        return parcel.positions, self._in_whole_ids(lists, k)

    def parcels(self, reach: Floats, stretch: float, targets: Ints) -> dict[int, Parcel]:
        """Pack the rows whose ``reach``, shrunk by ``stretch``, extends to a target, if any do."""
        rows, targets = self.index.rows, np.asarray(targets, dtype=int)
        reach, parts = np.broadcast_to(reach, rows.size), []
        for start in range(0, rows.size, BLOCK):
            part = rows.take(slice(start, start + BLOCK))
            is_needed = np.ones((part.size, len(targets)), dtype=bool)
            if self.router is not None:
                limits = stretch * self.router.measure.squared_gap(reach[start : start + BLOCK])
                is_needed = self.router.gaps(part.load())[:, targets] <= limits[:, None]
            parts.append(sparse.csr_array(is_needed))
        by_target = sparse.vstack(parts, format="csc")
        chosen = np.split(by_target.indices.astype(np.int32), by_target.indptr[1:-1])
        return {
            target: Parcel(positions, rows.take(positions).load())
            for target, positions in zip(targets.tolist(), chosen, strict=False)
            if len(positions)
        }

    def merged(
        self, own: NeighborLists, *answers: tuple[Ints, NeighborLists]
    ) -> tuple[Ints, NeighborLists]:
        lists = NeighborLists(own.ids.copy(), own.distances.copy())  # Dask may reuse its inputs
        for positions, found in answers:
            lists.absorb(positions, found)
        return self.ids, lists

    def pairs_within(self, parcel: Parcel | None, radius: float) -> Pairs:
        """Pair the parcel's positions, or without one the shard's own ids, with close rows."""
        queries = self.index.rows if parcel is None else Rows.all_of(parcel.rows)
        names = self.ids if parcel is None else parcel.positions
        batches: list[Pairs] = [(names[:0], self.ids[:0], np.empty(0))]
        n_pairs = 0

        def collect(positions: Ints, ids: Ints, distances: Floats) -> None:
            nonlocal n_pairs
            n_pairs += len(ids)
            require_memory(32 * n_pairs, "Listing the close pairs of a shard", "Lower the radius")
            batches.append((names[positions], self.ids[ids], distances))

        if queries.size:
            self.index.within(queries, radius, collect)
        tails, heads, distances = map(np.concatenate, zip(*batches, strict=True))
        return tails, heads, distances

    def _in_whole_ids(self, lists: NeighborLists, k: int) -> NeighborLists:
        padding = (0, 0), (0, k - lists.ids.shape[1])
        return NeighborLists(
            np.pad(self.ids[lists.ids], padding, constant_values=EMPTY),
            np.pad(lists.distances, padding, constant_values=np.inf),
        )
