"""The hot loops of sparse search whose cost does not grow with the number of rows.

A query looks only at the rows that it meets in its columns. Where these are short, as for short
texts, it reads them whole. Otherwise each column lists its rows by falling weight, and a query
reads only its start: more of it where its own weight is high. The rows with the best partial scores
are scored in full. Indexed rows then try their neighbors' neighbors, which finds most of the rest.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from graphclust.algorithms import vectors
from graphclust.algorithms.popcount import count_bits
from graphclust.algorithms.prefetch import prefetch, prefetch_row
from graphclust.algorithms.simd import LANES, trailing_zeros
from graphclust.algorithms.vectors import aligned, at_most, inlined, load
from graphclust.neighbors.indexes.base import BATCH
from graphclust.neighbors.indexes.sparse.postings import Postings
from graphclust.neighbors.lists import EMPTY, NeighborLists, insert
from graphclust.runtime import in_place, inner_kernel, kernel, run_in_chunks
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, Matrix, offsets_of

WEIGHT_CLASSES = 64  # order enough within a column
AHEAD = 6  # rows to prefetch


class Lines(NamedTuple):
    """The rows or the columns of a float32 matrix."""

    starts: Ints
    ids: Ints
    values: Floats

    @classmethod
    def of_rows(cls, points: Matrix) -> "Lines":
        ids = points.indices.astype(np.int32, copy=False).view(np.uint32)
        return cls(points.indptr.astype(np.uint64), ids, points.data)

    @classmethod
    def by_weight(cls, postings: Postings) -> "Lines":
        """Return the columns, each with its largest values first."""
        given = cls(postings.starts, postings.ids, postings.values)
        lines = cls(given.starts, np.empty_like(given.ids), np.empty_like(given.values))
        run_in_chunks(
            lambda a, b: _sort_by_weight(a, b, given, lines, np.empty(WEIGHT_CLASSES, np.uint64)),
            len(given.starts) - 1,
        )
        return lines


class Scorer(NamedTuple):
    """Offers rows to the lists of queries, by the score ``base + base' - product``."""

    rows: Lines
    bases: Floats  # empty if all are 0
    queries: Lines
    query_bases: Floats
    lists: NeighborLists
    n_columns: int

    def offer_by_postings(self, part: Ints, columns: Lines, budget: int, length: int) -> Bools:
        """Offer about ``length`` rows after ``budget`` postings. Mark the queries that had more."""
        longest = int((self.queries.starts[part + 1] - self.queries.starts[part]).max())
        room, is_cut = budget + longest + 2 * LANES, np.empty(len(part), dtype=bool)
        unmet = np.float32(self.bases.min() if len(self.bases) else 0)
        _offer_by_postings(
            self, part, columns, budget, length, unmet, is_cut, *self._zeros(np.float32),
            np.empty(longest, np.uint64), np.empty(room, np.uint32), aligned((room,), np.float32),
        )  # fmt: skip
        return is_cut

    def offer_by_neighbors(self, part: Ints, ids: Ints, depth: int) -> Ints:
        """Offer ``depth`` neighbors of each neighbor, and count those that enter."""
        gains, chosen = np.empty(len(part), np.int64), np.empty(ids.shape[1] * depth + 1, np.uint32)
        _offer_by_neighbors(self, part, ids, depth, gains, *self._zeros(np.int32), chosen)
        return gains

    def _zeros(self, dtype: type) -> tuple[Array, Floats]:
        """Return a place for each row, and one for each column."""
        return np.zeros(len(self.rows.starts) - 1, dtype), np.zeros(self.n_columns, np.float32)


def highest_products(
    columns: Lines, n_rows: int, points: Matrix, k: int, margin: float
) -> Iterator[tuple[Ints, Ints]]:
    """Yield batches of (query, row) that hold each query's ``k`` highest positive products.

    Whole columns are read, and rows within ``margin`` of the last are kept, so this is exact.
    """
    queries, first = Lines.of_rows(points), 0
    ends = columns.starts[queries.ids + 1]
    sizes = offsets_of((ends - columns.starts[queries.ids]).astype(np.int64))[points.indptr]
    room, products = int(np.diff(sizes).max()) + LANES, np.zeros(n_rows, np.float32)
    positions, ids = np.empty((2, BATCH + room), np.int32)
    buffers = products, np.empty(room, np.uint32), aligned((room,), np.float32), positions, ids
    while first < points.shape[0]:
        first, n_found = _highest(columns, queries, first, ends, k, margin, *buffers)
        yield positions[:n_found], ids[:n_found]


def heaviest_ids(lines: Lines) -> Ints:
    """Return where each line has its largest value."""
    ids = np.zeros(len(lines.starts) - 1, np.uint32)
    run_in_chunks(_find_heaviest, len(ids), lines, ids)
    return ids


@kernel
@in_place
def _find_heaviest(start: int, stop: int, lines: Lines, ids: Ints) -> None:
    for line in range(start, stop):
        peak = np.float32(0)
        for entry in range(lines.starts[line], lines.starts[line + 1]):
            if lines.values[entry] > peak:
                peak, ids[line] = lines.values[entry], lines.ids[entry]


@kernel
@in_place
def _sort_by_weight(start: int, stop: int, given: Lines, out: Lines, places: Ints) -> None:
    for column in range(start, stop):
        first, end, peak = given.starts[column], given.starts[column + 1], np.float32(1e-30)
        for entry in range(first, end):
            peak = max(peak, abs(given.values[entry]))
        n_classes = np.minimum(WEIGHT_CLASSES, np.int64(end - first))
        scale = np.float32(n_classes - 0.5) / peak
        for class_ in range(n_classes):
            places[class_] = 0
        for entry in range(first, end):
            places[np.uint32(abs(given.values[entry]) * scale)] += np.uint64(1)
        for class_ in range(n_classes):
            end -= places[class_]
            places[class_] = end
        for entry in range(first, given.starts[column + 1]):
            own = np.uint32(abs(given.values[entry]) * scale)
            out.ids[places[own]], out.values[places[own]] = given.ids[entry], given.values[entry]
            places[own] += np.uint64(1)


@inner_kernel
def _share_out(columns: Lines, queries: Lines, query: int, budget: int, ends: Ints) -> bool:
    """Cut a query's columns in proportion to its squared weights, and tell if none is cut."""
    first, stop, rate = queries.starts[query], queries.starts[query + 1], 0.0
    for _ in range(3):  # short columns leave more for the others
        left, claims = float(budget), 1e-200
        for entry in range(first, stop):
            column, claim = queries.ids[entry], np.float64(queries.values[entry]) ** 2
            size = np.float64(columns.starts[column + 1] - columns.starts[column])
            left -= size if size <= rate * claim else 0.0
            claims += 0.0 if size <= rate * claim else claim
        rate = max(rate, left / claims)
    is_whole = True
    for entry in range(first, stop):
        start, end = columns.starts[queries.ids[entry]], columns.starts[queries.ids[entry] + 1]
        share = min(rate * np.float64(queries.values[entry]) ** 2 + 1, np.float64(end - start))
        ends[entry - first] = start + np.uint64(share)
        is_whole &= ends[entry - first] == end
        prefetch_row(columns.ids, start)
        prefetch_row(columns.values, start)
    return is_whole


@inner_kernel
def _read(
    columns: Lines, queries: Lines, query: int, ends: Ints, products: Floats, met: Ints,
    partials: Floats,
) -> int:  # fmt: skip
    """List the rows that a query meets, each with minus its product, or with 0 if met again."""
    first, n_met = queries.starts[query], np.uint64(0)
    for entry in range(first, queries.starts[query + 1]):
        weight = queries.values[entry]
        for posting in range(columns.starts[queries.ids[entry]], ends[entry - first]):
            met[n_met] = row = columns.ids[posting]
            products[row] -= weight * columns.values[posting]
            n_met += np.uint64(1)
    for place in range(n_met):
        row = met[place]
        partials[place], products[row] = products[row], 0
    vectors.store(partials, n_met, vectors.filled(np.inf))
    return np.int64(n_met)  # type: ignore[return-value]


@inner_kernel
def _keep_below(partials: Floats, n_met: int, limit: Any, met: Ints) -> int:
    n_kept = 0
    for at in range(0, n_met, LANES):
        hits = _below(partials, at, limit)
        while hits:
            met[np.uint32(n_kept)] = met[np.uint32(at + trailing_zeros(hits))]
            hits &= hits - 1
            n_kept += 1
    return n_kept


@inlined
def _below(partials: Floats, at: int, limit: Any) -> Any:
    return ~at_most(limit, load(partials, at)) & (2**LANES - 1)


@inner_kernel
def _limit_for(partials: Floats, n_met: int, high: Any, wanted: int) -> Any:
    """Find by bisection a limit, up to ``high``, with a few more than ``wanted`` scores below."""
    lows = vectors.filled(high)
    for at in range(0, n_met, LANES):
        lows = vectors.minimum(lows, load(partials, at))
    low = -vectors.largest(lows * -1)
    for _ in range(20):
        middle = (low + high) * np.float32(0.5)
        count = 0
        for at in range(0, n_met, LANES):
            count += count_bits(_below(partials, at, middle))
        low, high = (middle, high) if count < wanted else (low, middle)
        if wanted <= count <= 1.2 * wanted:
            break
    return high


@inner_kernel
def _score(scorer: Scorer, query: int, chosen: Ints, n_chosen: int, spread: Floats) -> int:
    """Score some rows in full and offer them to a query. Return how many entered its list."""
    (starts, columns, values), bases, queries, query_bases, (ids, scores), _ = scorer
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        spread[queries.ids[entry]] = queries.values[entry]
    n_entered = 0
    for slot in range(-AHEAD, n_chosen):
        if slot + AHEAD < n_chosen:
            prefetch_row(columns, starts[chosen[slot + AHEAD]])
            prefetch_row(values, starts[chosen[slot + AHEAD]])
        if slot >= 0:
            row, product = chosen[slot], np.float32(0)
            for entry in range(starts[row], starts[row + 1]):
                product += spread[columns[entry]] * values[entry]
            score = bases[row] + query_bases[query] - product if len(bases) else -product
            n_entered += insert(ids, scores, np.uint32(query), np.int32(row), np.float64(score))
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        spread[queries.ids[entry]] = 0
    return n_entered


@kernel
@in_place
def _highest(
    columns: Lines, queries: Lines, first: int, ends: Ints, k: int, margin: float,
    products: Floats, met: Ints, partials: Floats, positions: Ints, ids: Ints,
) -> tuple[int, int]:  # fmt: skip
    n_found, zero = 0, np.float32(0)
    for query in range(first, len(queries.starts) - 1):
        own = ends[queries.starts[query] :]
        n_met = _read(columns, queries, query, own, products, met, partials)
        limit = min(np.float32(_limit_for(partials, n_met, zero, k) + margin), zero)
        for slot in range(_keep_below(partials, n_met, limit, met)):
            positions[n_found], ids[n_found] = query, met[slot]
            n_found += 1
        if n_found >= BATCH:
            return query + 1, n_found
    return len(queries.starts) - 1, n_found


@kernel
@in_place
def _offer_by_postings(
    scorer: Scorer, part: Ints, columns: Lines, budget: int, length: int, unmet: Any,
    is_cut: Bools, products: Floats, spread: Floats, ends: Ints, met: Ints, partials: Floats,
) -> None:  # fmt: skip
    queries, bases = scorer.queries, scorer.bases
    for position in range(len(part)):
        query = part[position]
        is_cut[position] = not _share_out(columns, queries, query, budget, ends)
        n_met = _read(columns, queries, query, ends, products, met, partials)
        for place in range(n_met if len(bases) else 0):
            partials[place] += bases[met[place]]
        n_chosen = _keep_below(partials, n_met, _limit_for(partials, n_met, unmet, length), met)
        for slot in range(n_chosen):
            prefetch(scorer.rows.starts, met[slot])
        _score(scorer, query, met, n_chosen, spread)


@kernel
@in_place
def _offer_by_neighbors(
    scorer: Scorer, part: Ints, ids: Ints, depth: int, gains: Ints, seen_by: Ints, spread: Floats,
    chosen: Ints,
) -> None:  # fmt: skip
    for position in range(len(part)):
        query, mark, n_listed, n_chosen = part[position], position + 1, 0, 0
        while n_listed < ids.shape[1] and ids[query, n_listed] != EMPTY:
            seen_by[ids[query, n_listed]] = mark
            prefetch(ids, np.int64(ids[query, n_listed]) * ids.shape[1])
            n_listed += 1
        for slot in range(n_listed):
            neighbor = np.uint32(ids[query, slot])
            for place in range(depth):
                row = np.uint32(ids[neighbor, place])
                if row != EMPTY:
                    chosen[np.uint32(n_chosen)] = row
                    n_chosen += seen_by[row] != mark
                    seen_by[row] = mark
        for slot in range(n_chosen):
            prefetch(scorer.rows.starts, chosen[slot])
        gains[position] = _score(scorer, query, chosen, n_chosen, spread)
