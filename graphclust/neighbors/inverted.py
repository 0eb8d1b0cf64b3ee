"""Search of sparse rows through an inverted index."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from scipy import sparse

from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Source
from graphclust.neighbors.index import BATCH, Index, Rows, Shortcut, Visitor, shortlist_length
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime import kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, Matrix, csr_parts, owners_of
from graphclust.runtime.lanes import LANES, lanes_at_most, trailing_zeros

COMMON_SHARE = 0.125  # a column this full is quicker to add as a vector, and takes no more room
POSTING_COST = 30  # in multiply-adds of a matrix product
ROW_COST = 8
CHUNK = 256


class Postings(NamedTuple):
    """The embedded rows by column, in float32."""

    starts: Ints
    ids: Ints
    values: Floats
    slots: Ints  # where each column is in `common`, or -1
    common: Floats
    halves: Floats  # half of each row's squared length, rounded down by its slack
    slacks: Floats


class InvertedIndex(Index):
    """An index for sparse rows, under a measure with a Euclidean embedding.

    A query's score for row y is ``|y|² / 2 - x y``, which orders the rows as their distance does.
    """

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.embedding = cast(EmbeddedMeasure, source.measure)
        self.points = self.embedding.embed(self.rows.load())
        self.scale = 1 / max(np.abs(self.points.data).max(initial=0), 1e-150)
        self.points = self.points * self.scale
        self.margin = (np.diff(self.points.indptr).max() + 8) * 2 * float(np.finfo(np.float32).eps)
        self.postings, self.offset = self._invert()
        lengths = np.diff(self.postings.starts)
        self.column_costs = POSTING_COST * np.minimum(lengths, COMMON_SHARE * self.rows.size / 2)

    def exact_cost(self) -> float:
        return self._cost(self.points)

    def nearest(self, queries: Rows, k: int) -> NeighborLists:
        return self._search(queries, k, k, np.inf)

    def within(self, queries: Rows, radius: float, visit: Visitor) -> None:
        gap = self.embedding.squared_gap(np.array(radius)) * self.scale**2

        def search(start: int, stop: int) -> None:
            points = self._points(queries, start, stop)
            limits = gap / 2 * (1 + self.margin) - _halves(points) - self.offset
            for positions, ids, _ in self._candidates(points, 0, limits):
                kept = ids > positions + start if queries is self.rows else slice(None)
                self.visit_close(queries, positions[kept] + start, ids[kept], radius, visit)

        run_in_chunks(search, queries.size, chunk=CHUNK, label="Neighbors")

    def shortcut(self, sample: Rows, truth: NeighborLists, misses: float) -> Shortcut:
        """Look up only each query's most telling columns, and measure a longer shortlist."""
        k, points = truth.ids.shape[1], self._points(sample, 0, sample.size)
        exact_cost, longest = self._cost(points), min(12 * k, self.rows.size)
        for budget in exact_cost / np.array([32, 16, 8, 4, 2]):
            shortlists, pruned = (
                NeighborLists.empty(sample.size, longest),
                self._pruned(points, budget),
            )
            for batch in self._candidates(pruned, longest):
                shortlists.offer(*batch)
            if self.best_of(sample, *shortlists.as_pairs(), k).recall(truth, 0) >= 1 - misses / 2:
                length = shortlist_length(shortlists, truth, misses / 2)
                measuring = length * POSTING_COST * (200 + 3 * points.nnz / sample.size)
                search = partial(self._search, k=k, length=length, budget=budget)
                return Shortcut(search, self._cost(pruned) + measuring, exact_cost)
        return Shortcut(partial(self.nearest, k=k), exact_cost, exact_cost)

    def _search(self, queries: Rows, k: int, length: int, budget: float) -> NeighborLists:
        lists = NeighborLists.empty(queries.size, k)

        def search(start: int, stop: int) -> None:
            points = self._pruned(self._points(queries, start, stop), budget)
            for positions, ids, _ in self._candidates(points, length):
                positions = positions + start
                lists.offer(positions, ids, self.distances(queries, positions, ids))

        run_in_chunks(search, queries.size, chunk=CHUNK, label="Neighbors")
        return lists

    def _candidates(
        self, points: Matrix, k: int, limits: Floats | None = None
    ) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Yield the pairs that may be among a query's ``k`` nearest, or else within its limit."""
        n_queries, n_rows = points.shape[0], self.rows.size
        slacks = 4 * self.margin * _halves(points) + 1e-30
        limits = np.full(n_queries, np.inf) if limits is None else limits + slacks
        # Under a bounded measure, all rows that share nothing with the query tie.
        most_ties = k if k and self.embedding.bounded else n_rows
        found = *np.empty((2, BATCH + n_rows), np.int32), np.empty(BATCH + n_rows, np.float32)
        scores, no_limits = np.empty_like(self.postings.halves), np.full(LANES, -np.inf, np.float32)
        first = 0
        while first < n_queries:
            first, n_found = _scan(
                self.postings, *csr_parts(points), first, limits, slacks, most_ties,
                np.empty(k), scores, no_limits, *found,
            )  # fmt: skip
            yield found[0][:n_found], found[1][:n_found], found[2][:n_found]

    def _points(self, queries: Rows, start: int, stop: int) -> Matrix:
        if queries is self.rows:
            return self.points[start:stop]
        points = self.embedding.embed(queries.take(slice(start, stop)).load()) * self.scale
        np.clip(points.data, -1e15, 1e15, out=points.data)
        return points

    def _pruned(self, points: Matrix, budget: float) -> Matrix:
        """Keep in each row the entries that weigh most for their cost, until the budget is spent."""
        if budget == np.inf:
            return points
        rows, costs = owners_of(points.indptr), self.column_costs[points.indices]
        order = np.lexsort((costs / points.data**2, rows))
        spent = np.cumsum(costs[order]) - costs[order]
        kept = order[spent - spent[points.indptr[rows]] <= budget]
        entries = points.data[kept], (rows[kept], points.indices[kept])
        return sparse.csr_array(entries, shape=points.shape)

    def _cost(self, points: Matrix) -> float:
        lookups = self.column_costs[points.indices].sum() / points.shape[0]
        return float(lookups + ROW_COST * self.rows.size)

    def _invert(self) -> tuple[Postings, float]:
        """Return the postings, and a constant that their scores leave out."""
        columns = self.points.astype(np.float32).tocsc()
        is_common = np.diff(columns.indptr) > COMMON_SHARE * self.rows.size
        halves = _halves(self.points)
        slacks = 4 * self.margin * halves
        lowered = halves - slacks / 2
        offset = float(lowered.min()) if self.embedding.bounded else 0.0
        if self.embedding.bounded:  # all rows have one length, so untouched ones score exactly 0
            lowered[:] = 0
        postings = Postings(
            columns.indptr.astype(np.uint64),
            columns.indices.astype(np.uint32),
            columns.data,
            np.where(is_common, np.cumsum(is_common) - 1, -1),
            np.ascontiguousarray(columns[:, is_common].T.toarray()),
            np.append(lowered, np.full(LANES, np.nan)).astype(np.float32),
            slacks,
        )
        return postings, offset


def _halves(points: Matrix) -> Floats:
    return np.bincount(owners_of(points.indptr), points.data**2 / 2, minlength=points.shape[0])


@kernel
def _score(postings: Postings, columns: Ints, weights: Floats, scores: Floats) -> None:
    starts, ids, values, slots, common, halves, _ = postings
    for row in range(len(scores)):
        scores[row] = halves[row]
    for entry in range(len(columns)):
        column, weight = columns[entry], np.float32(weights[entry])
        if slots[column] >= 0:
            full = common[slots[column]]
            for row in range(len(full)):
                scores[row] -= weight * full[row]
        else:
            for posting in range(starts[column], starts[column + 1]):
                scores[ids[posting]] -= weight * values[posting]


@kernel
def _replace_largest(heap: Floats, value: float) -> None:
    parent, child = 0, 1
    while child < len(heap):
        child += child + 1 < len(heap) and heap[child + 1] > heap[child]
        if heap[child] <= value:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = value


@kernel
def _scan(
    postings: Postings, starts: Ints, columns: Ints, weights: Floats, first: int,
    limits: Floats, slacks: Floats, most_ties: int, heap: Floats, scores: Floats, no_limits: Floats,
    found_queries: Ints, found_ids: Ints, found_scores: Floats,
) -> tuple[int, int]:  # fmt: skip
    n_found, row_slacks = 0, postings.slacks
    for query in range(first, len(limits)):
        start, stop = starts[query], starts[query + 1]
        _score(postings, columns[start:stop], weights[start:stop], scores)
        # The heap holds the lowest upper bounds so far; its largest is the limit.
        heap[:] = np.inf
        limit, end, n_ties = limits[query], n_found, 0
        for at in range(0, len(row_slacks), LANES):
            hits = lanes_at_most(scores, at, no_limits, 0, np.float32(limit))
            while hits:
                row = at + trailing_zeros(hits)
                hits &= hits - 1
                n_ties += scores[row] == 0
                if scores[row] == 0 and n_ties > most_ties:
                    continue
                found_ids[end] = row
                end += 1
                upper = scores[row] + row_slacks[row] + slacks[query]
                if len(heap) and upper < heap[0]:
                    _replace_largest(heap, upper)
                    limit = heap[0]
        for place in range(n_found, end):
            row = found_ids[place]
            found_queries[n_found], found_ids[n_found] = query, row
            found_scores[n_found] = scores[row]
            n_found += scores[row] <= limit
        if n_found >= BATCH:
            return query + 1, n_found
    return len(limits), n_found
