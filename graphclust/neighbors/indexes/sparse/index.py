"""Search of sparse rows through an inverted index."""

import threading
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
from scipy import sparse

from graphclust.algorithms.simd import LANES
from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Source
from graphclust.neighbors.indexes.base import Index, Rows, Shortcut, Visitor
from graphclust.neighbors.indexes.sparse.postings import COMMON_SHARE, Postings, Side, scan
from graphclust.neighbors.indexes.sparse.pruned import Lines, Scorer, heaviest_ids, highest_products
from graphclust.neighbors.lists import EMPTY, LowestScores, NeighborLists
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, Matrix, owners_of

POSTING_COST = 60  # in multiply-adds of a matrix product
ROW_COST = 12
CHUNK = 512
MOST_PENDING = 16  # candidates per place in the lists, beyond which they are measured at once
BUDGET = 60  # postings that approximate search first reads, for each neighbor
CUT_POSTING_COST = 120
SCORING_COST = 40  # of one entry of a row
DEPTH = 16  # how many of a neighbor's neighbors are tried
PASS_GAIN = 20  # about how many times fewer neighbors are missed after `_descend`
MOST_PASSES = 4
UNSETTLED = 0.1  # the share of new neighbors from which a row takes part in another pass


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
        self.column_sizes = lengths = np.diff(self.postings.starts)
        self.column_costs = POSTING_COST * np.minimum(lengths, COMMON_SHARE * self.rows.size / 2)

    def exact_cost(self) -> float:
        return self._cost(self.points[:: max(1, self.rows.size // 256)]) / 2

    def nearest(self, queries: Rows, k: int) -> NeighborLists:
        is_paired = queries is self.rows and not self._has_short_columns(self.points, k)
        return self._pair_up(k) if is_paired else self._exact(queries, k)

    def within(self, queries: Rows, radius: float, visit: Visitor) -> None:
        score = float(self._scores_at(np.array(radius)))
        limit = score + self.margin * (score + 2 * self.embedding.bounded)

        def search(start: int, stop: int) -> None:
            points, own_start = (
                self._points(queries, slice(start, stop)),
                start if queries is self.rows else -1,
            )
            side = self._side(points, limit)
            for positions, ids, _ in scan(self.postings, points, side, self.side, 0, own_start):
                self.visit_close(queries, positions + start, ids, radius, visit)

        run_in_chunks(search, queries.size, chunk=CHUNK, label="Neighbors")

    def shortcut(
        self, sample: Rows, truth: NeighborLists, misses: float, are_indexed: bool = False
    ) -> Shortcut:
        """Raise the effort until the sample misses few enough, or exact search would be quicker."""
        k, exact_cost = truth.ids.shape[1], self.exact_cost() * (1 if are_indexed else 2)
        if self._has_short_columns(points := self._embedded(sample), k):
            n_met = self.column_sizes[points.indices].sum() / sample.size
            exact_cost = min(exact_cost, CUT_POSTING_COST * n_met)
        row_cost = SCORING_COST * (30 + self.points.nnz / self.rows.size)
        is_open = self._is_open(points, self._scores_at(truth.distances[:, -1]))
        fixed = 2 * self.exact_cost() * is_open.mean() + k * row_cost
        fixed += are_indexed * row_cost * k * min(k, DEPTH) / 3
        # `_descend` cannot be tried on a sample.
        allowed = misses * (PASS_GAIN if are_indexed else 1)
        budget, length = BUDGET * k, k + k // 4
        while (cost := fixed + CUT_POSTING_COST * budget + row_cost * length) < exact_cost:
            search = partial(self._approximate, k=k, budget=budget, length=length)
            if 1 - search(sample).recalls(truth).mean() <= allowed:
                return Shortcut(search, cost, exact_cost)
            budget, length = 3 * budget, 3 * length // 2
        return Shortcut(partial(self.nearest, k=k), exact_cost, exact_cost)

    def _approximate(self, queries: Rows, k: int, budget: int, length: int) -> NeighborLists:
        points, (rows, columns) = self._points(queries, None), self._lines
        found, own = NeighborLists.empty(queries.size, k), Lines.of_rows(points)
        bases = self.side.bases[: 0 if self.embedding.bounded else None]
        scorer = Scorer(rows, bases, own, self._side(points, 0).bases, found, points.shape[1])
        # Queries with the same heaviest column read the same postings and rows, from the cache.
        order = np.argsort(heaviest_ids(own), kind="stable")
        is_cut = _in_parts(scorer.offer_by_postings, order, columns, budget, length)
        if queries is self.rows:
            _descend(scorer, order, is_cut)
        lists = NeighborLists.empty(queries.size, k)

        def measure(start: int, stop: int) -> None:
            positions, ids = found.take(order[start:stop]).as_pairs()
            positions = order[start:stop][positions]
            lists.offer(positions, ids, self.distances(queries, positions, ids))

        run_in_chunks(measure, queries.size, label="Distances")
        unsure = np.flatnonzero(self._is_open(points, found.distances[:, -1]))
        lists.put(unsure, self._exact(queries.take(unsure), k))
        return lists

    def _is_open(self, points: Matrix, scores: Floats) -> Bools:
        """Mark the queries whose scores a row with no column in common could match."""
        return scores >= self._side(points, 0).bases + self.side.bases.min()

    @cached_property
    def _lines(self) -> tuple[Lines, Lines]:
        return Lines.of_rows(self.points), Lines.by_weight(self.postings)

    def _scores_at(self, distances: Floats) -> Floats:
        return self.embedding.squared_gap(distances) * self.scale**2 / 2 - self.embedding.bounded

    def _exact(self, queries: Rows, k: int) -> NeighborLists:
        lists = NeighborLists.empty(queries.size, k)

        def search(start: int, stop: int) -> None:
            points = self._points(queries, slice(start, stop))
            batches: Iterator[tuple[Any, ...]]
            if self._has_short_columns(points, k):
                columns = Lines(*self.postings[:3])
                batches = highest_products(columns, self.rows.size, points, k, 2 * self.margin)
            else:
                side = self._side(points, self._first_limit(points))
                batches = scan(self.postings, points, side, self.side, k)
            for positions, ids, *_ in batches:
                positions += start
                lists.offer(positions, ids, self.distances(queries, positions, ids))

        chunk = int(np.clip(queries.size // 8 + 1, CHUNK // 4, 2 * CHUNK))
        run_in_chunks(search, queries.size, chunk=chunk, label="Neighbors")
        return self._filled(queries, lists)

    def _has_short_columns(self, points: Matrix, k: int) -> bool:
        """Tell whether it is quicker to look at the rows that queries meet than at all rows."""
        n_met = self.column_sizes[points.indices].sum() / points.shape[0]
        is_quicker = n_met < self.rows.size / 4 + 100 * k
        return bool(is_quicker and self._first_limit(points) < 0)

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

    def _points(self, queries: Rows, part: slice | None) -> Matrix:
        if queries is self.rows:
            return self.points if part is None else self.points[part]
        return self._embedded(queries if part is None else queries.take(part))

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

    def _cost(self, points: Matrix) -> float:
        lookups = self.column_costs[points.indices].sum() / points.shape[0]
        return float(lookups + ROW_COST * self.rows.size)


def _descend(scorer: Scorer, order: Ints, is_cut: Bools) -> None:
    """Let rows try their neighbors' neighbors, for as long as that changes their lists much."""
    lists, owners, unsettled = scorer.lists, np.arange(len(order)), order[is_cut]
    k = lists.ids.shape[1]
    lists.add_reverse(owners, order)
    for step in range(MOST_PASSES):
        if len(unsettled):
            depth = min(k, DEPTH * (step + 1))
            gains = _in_parts(scorer.offer_by_neighbors, unsettled, lists.ids.copy(), depth)
            if gains.any():
                lists.add_reverse(owners, unsettled[gains > 0])
            unsettled = unsettled[gains > UNSETTLED * k]


def _in_parts(work: Callable[..., Array], queries: Ints, *options: Any) -> Array:
    def run(start: int, stop: int) -> Array:
        return work(queries[start:stop], *options)

    return np.concatenate(run_in_chunks(run, len(queries), chunk=4 * CHUNK, label="Neighbors"))
