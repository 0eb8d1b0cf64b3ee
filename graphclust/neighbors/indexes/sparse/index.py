"""Search of sparse rows through an inverted index."""

import threading
from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np
from scipy import sparse

from graphclust.algorithms.simd import LANES
from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Source
from graphclust.neighbors.indexes.base import Index, Rows, Shortcut, Visitor
from graphclust.neighbors.indexes.sparse.postings import COMMON_SHARE, Postings, Side, scan
from graphclust.neighbors.lists import EMPTY, LowestScores, NeighborLists
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, Matrix, owners_of

POSTING_COST = 60  # in multiply-adds of a matrix product
ROW_COST = 12
CHUNK = 512
MOST_PENDING = 16  # candidates per place in the lists, beyond which they are measured at once


class InvertedIndex(Index):
    """An index for sparse rows, under a measure with a Euclidean embedding.

    A pair's score is half its squared distance. Under a bounded measure all rows have one length,
    which the score leaves out, so that rows with nothing in common score exactly 0.
    """

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.embedding = cast(EmbeddedMeasure, source.measure)
        largest = np.abs(source.data.data).max(initial=1e-150)
        self.scale = 1.0 if self.embedding.bounded else 1 / largest
        blocks = run_in_chunks(
            lambda a, b: self._embedded(self.rows.take(slice(a, b))), self.rows.size, chunk=2048
        )
        self.points = sparse.vstack(blocks, format="csr")
        self.margin = (np.diff(self.points.indptr).max() + 8) * 2 * float(np.finfo(np.float32).eps)
        self.lowest_value = self.points.data.min(initial=0)
        self.postings = Postings.of(self.points)
        self.side = self._side(self.points, -np.inf)
        lengths = np.diff(self.postings.starts)
        self.column_costs = POSTING_COST * np.minimum(lengths, COMMON_SHARE * self.rows.size / 2)

    def exact_cost(self) -> float:
        return self._cost(self.points[:: max(1, self.rows.size // 256)]) / 2

    def nearest(self, queries: Rows, k: int) -> NeighborLists:
        return self._pair_up(k) if queries is self.rows else self._search(queries, k, k, np.inf)

    def within(self, queries: Rows, radius: float, visit: Visitor) -> None:
        half_gap = self.embedding.squared_gap(np.array(radius)) * self.scale**2 / 2
        limit = (
            half_gap + self.margin * (half_gap + self.embedding.bounded) - self.embedding.bounded
        )

        def search(start: int, stop: int) -> None:
            points, own_start = (
                self._points(queries, start, stop),
                start if queries is self.rows else -1,
            )
            side = self._side(points, limit)
            for positions, ids, _ in scan(self.postings, points, side, self.side, 0, own_start):
                self.visit_close(queries, positions + start, ids, radius, visit)

        run_in_chunks(search, queries.size, chunk=CHUNK, label="Neighbors")

    def shortcut(self, sample: Rows, truth: NeighborLists, misses: float) -> Shortcut:
        """Look up only each query's most telling columns, and measure a longer shortlist."""
        k, points = truth.ids.shape[1], self._embedded(sample)
        exact_cost, longest = self.exact_cost(), min(12 * k, self.rows.size)
        for budget in exact_cost / np.array([16, 8, 4, 2]):
            shortlists, pruned = (
                NeighborLists.empty(sample.size, longest),
                self._pruned(points, budget),
            )
            for batch in self._candidates(pruned, longest):
                shortlists.offer(*batch)
            found = self._filled(sample, self.best_of(sample, *shortlists.as_pairs(), k))
            if found.recalls(truth).mean() >= 1 - misses / 2:
                length = _shortlist_length(shortlists, truth, misses / 2)
                measuring = length * POSTING_COST * (200 + 2 * points.nnz / sample.size)
                search = partial(self._search, k=k, length=length, budget=budget)
                return Shortcut(search, self._cost(pruned) + measuring, exact_cost)
        return Shortcut(partial(self.nearest, k=k), exact_cost, exact_cost)

    def _search(self, queries: Rows, k: int, length: int, budget: float) -> NeighborLists:
        lists = NeighborLists.empty(queries.size, k)

        def search(start: int, stop: int) -> None:
            points = self._pruned(self._points(queries, start, stop), budget)
            for positions, ids, _ in self._candidates(points, length):
                positions += start
                lists.offer(positions, ids, self.distances(queries, positions, ids))

        run_in_chunks(search, queries.size, chunk=CHUNK, label="Neighbors")
        return self._filled(queries, lists)

    def _pair_up(self, k: int) -> NeighborLists:
        """Search the indexed rows themselves, scoring each pair once for both of its rows."""
        side = self._side(self.points, self._first_limit(self.points))
        lists, lowest = NeighborLists.empty(self.rows.size, k), LowestScores(self.rows.size, k)
        pending: list[tuple[Ints, Ints, Floats]] = []
        lock, n_pending = threading.Lock(), 0

        def settle(later: Ints, earlier: Ints, scores: Floats) -> None:
            kept = scores <= np.maximum(side.limits[later], side.limits[earlier])
            later, earlier = later[kept], earlier[kept]
            distances = self.distances(self.rows, later, earlier)
            with lock:
                lists.offer(later, earlier, distances)
                lists.offer(earlier, later, distances)

        def search(start: int, stop: int) -> None:
            nonlocal n_pending
            own = Side(*(part[start:stop] for part in side))
            for later, earlier, scores in scan(
                self.postings, self.points[start:stop], own, side, k, start
            ):
                later += start
                uppers, is_other = (
                    scores + side.slacks[later] + side.slacks[earlier],
                    later != earlier,
                )
                with lock:
                    lowest.add(later, uppers, side.limits)
                    lowest.add(earlier[is_other], uppers[is_other], side.limits)
                    kept = scores <= np.maximum(side.limits[later], side.limits[earlier])
                    n_pending += int(np.count_nonzero(kept))
                # Waiting pays, as limits keep falling.
                if n_pending < MOST_PENDING * lists.ids.size:
                    pending.append((later[kept], earlier[kept], scores[kept]))
                else:
                    settle(later, earlier, scores)

        run_in_chunks(search, self.rows.size, chunk=CHUNK, label="Neighbors")
        run_in_chunks(lambda a, b: settle(*pending[a]), len(pending), chunk=1, label="Distances")
        return self._filled(self.rows, lists)

    def _candidates(self, points: Matrix, k: int) -> Iterator[tuple[Ints, Ints, Floats]]:
        return scan(
            self.postings, points, self._side(points, self._first_limit(points)), self.side, k
        )

    def _first_limit(self, points: Matrix) -> float:
        """Rule out the many rows with nothing in common, where none can be farther than they."""
        has_no_negatives = min(points.data.min(initial=0), self.lowest_value) >= 0
        return -1e-37 if self.embedding.bounded and has_no_negatives else np.inf

    def _filled(self, queries: Rows, lists: NeighborLists) -> NeighborLists:
        """Complete short lists with the first rows, which win the tie for the largest distance."""
        short, k = np.flatnonzero(lists.ids[:, -1] == EMPTY), lists.ids.shape[1]
        positions, ids = np.repeat(short, k), np.tile(np.arange(k), len(short))
        lists.offer(positions, ids, self.distances(queries, positions, ids))
        return lists

    def _points(self, queries: Rows, start: int, stop: int) -> Matrix:
        if queries is self.rows:
            return self.points[start:stop]
        return self._embedded(queries.take(slice(start, stop)))

    def _embedded(self, rows: Rows) -> Matrix:
        points = self.embedding.embed(rows.load())
        values = np.clip(points.data * self.scale, -1e15, 1e15).astype(np.float32)
        return sparse.csr_array((values, points.indices, points.indptr), points.shape)

    def _side(self, points: Matrix, limit: float) -> Side:
        n_rows = points.shape[0]
        if self.embedding.bounded:
            bases, slacks = np.zeros(n_rows), np.full(n_rows, self.margin)
        else:
            halves = np.bincount(owners_of(points.indptr), points.data**2, minlength=n_rows) / 2
            bases, slacks = halves * (1 - 2 * self.margin) - 1e-30, 4 * self.margin * halves + 3e-30
        limits = np.full(n_rows + LANES, limit, dtype=np.float32)
        return Side(bases.astype(np.float32), slacks.astype(np.float32), limits)

    def _pruned(self, points: Matrix, budget: float) -> Matrix:
        """Keep each row's entries that weigh most for their cost, until the budget is spent."""
        if budget == np.inf:
            return points
        rows, costs = owners_of(points.indptr), self.column_costs[points.indices]
        order = np.lexsort((-(points.data**2) / (costs + 1), rows))
        spent = np.cumsum(costs[order]) - costs[order]
        kept = order[spent - spent[points.indptr[rows]] <= budget]
        entries = points.data[kept], (rows[kept], points.indices[kept])
        return sparse.csr_array(entries, shape=points.shape)

    def _cost(self, points: Matrix) -> float:
        lookups = self.column_costs[points.indices].sum() / points.shape[0]
        return float(lookups + ROW_COST * self.rows.size)


def _shortlist_length(shortlists: NeighborLists, truth: NeighborLists, misses: float) -> int:
    """Return how long shortlists must be to hold all but ``misses`` of the true rows in them."""
    places = np.nonzero([np.isin(*row) for row in zip(shortlists.ids, truth.ids, strict=True)])[1]
    needed = np.quantile(places, 1 - misses, method="higher") + 1 if len(places) else 0
    return max(int(needed), truth.ids.shape[1])
