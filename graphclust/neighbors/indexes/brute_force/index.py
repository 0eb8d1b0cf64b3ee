"""Exact search under any measure, by sweeping tiles of bounds."""

import threading
from collections.abc import Callable, Iterator

import numpy as np

from graphclust.algorithms.simd import LANES, lanes_at_most, trailing_zeros
from graphclust.measures.base import EmbeddedMeasure
from graphclust.measures.columnwise import ColumnwiseMeasure, Hamming, Jaccard, PackedJaccard
from graphclust.measures.correlation import AbsoluteCorrelation, Correlation
from graphclust.model import Source
from graphclust.neighbors.indexes.base import Index, Rows, Visitor, empty_pairs
from graphclust.neighbors.indexes.brute_force.bounds import Bounds, CorrelationBounds, FormulaBounds
from graphclust.neighbors.indexes.brute_force.set_bounds import OverlapBounds, is_binary
from graphclust.neighbors.indexes.brute_force.sparse_bounds import SharedColumnBounds
from graphclust.neighbors.lists import EMPTY, NeighborLists
from graphclust.runtime import kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints

FIRST_WIDTH = 64  # tiles start narrow, so that limits fall before many pairs have passed them
UNPAIRED = 2**40

# For a stretch of rows: the largest bound of interest, and the last id of interest at that bound.
Limits = Callable[[int, int], tuple[Floats, Ints]]


class TiledIndex(Index):
    """An index that looks at every pair once, in memory that does not grow with their number."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.bounds = _bounds_for(source, self.rows)

    def nearest(self, queries: Rows, k: int) -> NeighborLists:
        lists = NeighborLists.empty(queries.size, k)
        self.improve(queries, lists)
        return lists

    def improve(
        self, queries: Rows, lists: NeighborLists, labels: tuple[Ints, Ints] | None = None
    ) -> None:
        """Offer each list all rows that can enter it, but for those with its query's label.

        ``labels`` holds those of the queries and those of the indexed rows.
        """
        lock = threading.Lock()

        def limits(start: int, stop: int) -> tuple[Floats, Ints]:
            with lock:
                distances = lists.distances[start:stop, -1].copy()
                ids = lists.ids[start:stop, -1].copy()
            return self.bounds.limits(distances), ids

        def sweep(start: int, stop: int) -> None:
            for positions, ids, bounds in self._sweep(queries, start, stop, limits):
                if labels is not None:
                    kept = labels[0][positions] != labels[1][ids]
                    positions, ids, bounds = positions[kept], ids[kept], bounds[kept]
                distances = self._measured(queries, positions, ids, bounds)
                with lock:  # the outcome does not depend on the order of the offers
                    lists.offer(positions, ids, distances)
                    if queries is self.rows:
                        lists.offer(ids, positions, distances)

        run_in_chunks(sweep, queries.size, chunk=self.bounds.height, label="Exact neighbors")

    def within(self, queries: Rows, radius: float, visit: Visitor) -> None:
        longest = max(self.bounds.height, self.bounds.width)
        limit, last_ids = (
            self.bounds.limits(np.full(longest, radius)),
            np.full(longest, EMPTY, "i4"),
        )

        def limits(start: int, stop: int) -> tuple[Floats, Ints]:
            return limit[: stop - start], last_ids[: stop - start]

        def sweep(start: int, stop: int) -> None:
            for positions, ids, bounds in self._sweep(queries, start, stop, limits):
                distances = self._measured(queries, positions, ids, bounds)
                close = distances <= radius
                if queries is self.rows:
                    close &= positions != ids
                visit(positions[close], ids[close], distances[close])

        run_in_chunks(sweep, queries.size, chunk=self.bounds.height, label="Neighbors")

    def _measured(self, queries: Rows, positions: Ints, ids: Ints, bounds: Floats) -> Floats:
        return bounds if self.bounds.is_exact else self.distances(queries, positions, ids)

    def _sweep(
        self, queries: Rows, start: int, stop: int, limits: Limits
    ) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Yield the pairs within a limit. Among the indexed rows, each meets none after itself."""
        is_paired, height = queries is self.rows, stop - start
        end = stop if is_paired else self.rows.size
        widest = min(self.bounds.width, end)
        fill = self.bounds.filler(queries.take(slice(start, stop)))
        room = height * widest
        scores, found = np.empty(room + LANES), empty_pairs(room, np.float64)
        row_limits, row_ids = np.full(widest + LANES, -np.inf), np.zeros(widest, np.int32)
        first = 0
        while first < end:
            width = min(max(first, FIRST_WIDTH), widest, end - first)
            fill(first, scores[: height * width].reshape(height, width))
            if is_paired:
                row_limits[:width], row_ids[:width] = limits(first, first + width)
            own_limits, own_ids = limits(start, stop)
            n_found = _scan(
                scores, width, start, first, start - first if is_paired else UNPAIRED,
                own_limits, own_ids, row_limits, row_ids, found[0], found[1], found[2],
            )  # fmt: skip
            if n_found:
                yield found[0][:n_found], found[1][:n_found], found[2][:n_found]
            first += width


def _bounds_for(source: Source, rows: Rows) -> Bounds:
    measure = source.measure
    if isinstance(measure, Jaccard | PackedJaccard):
        return OverlapBounds(measure, rows)
    if isinstance(measure, Hamming) and is_binary(rows):
        return OverlapBounds(measure, rows)
    if isinstance(measure, Correlation | AbsoluteCorrelation):
        return CorrelationBounds(measure, rows)
    if source.is_sparse and isinstance(measure, ColumnwiseMeasure | EmbeddedMeasure):
        return SharedColumnBounds(measure, rows)
    if isinstance(measure, ColumnwiseMeasure):
        return FormulaBounds(measure, rows)
    return Bounds(measure, rows)


@kernel
def _scan(
    scores: Floats, width: int, first_query: int, first_row: int, diagonal: int,
    limits: Floats, last_ids: Ints, row_limits: Floats, row_last_ids: Ints,
    found_queries: Ints, found_rows: Ints, found_bounds: Floats,
) -> int:  # fmt: skip
    n_found = 0
    for place in range(len(limits)):
        query, limit, stop = first_query + place, limits[place], min(width, diagonal + place + 1)
        for at in range(0, stop, LANES):
            hits = lanes_at_most(scores, place * width + at, row_limits, at, limit)
            hits &= (1 << min(LANES, stop - at)) - 1
            while hits:
                lane = at + trailing_zeros(hits)
                hits &= hits - 1
                row, bound = first_row + lane, scores[place * width + lane]
                found_queries[n_found], found_rows[n_found] = query, row
                found_bounds[n_found] = bound
                suits_query = bound < limit or (bound == limit and row <= last_ids[place])
                other = row_limits[lane]
                suits_row = bound < other or (bound == other and query <= row_last_ids[lane])
                n_found += suits_query | suits_row
    return n_found
