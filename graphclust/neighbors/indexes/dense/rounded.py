"""The hot loop of approximate dense search, on rows that are rounded to one byte a column.

A row is stored as its offset v from the middle of its cell, and a query that visits the cell is
rounded as its offset w from there. In ``|w|² + |v|² - 2 w v`` only the product is rounded, so the
error is small against the size of the cell, however tight that is and wherever it lies.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from graphclust.algorithms import vectors
from graphclust.algorithms.byte_products import HEIGHT, LONGEST, ZERO, byte_products
from graphclust.algorithms.simd import LANES, trailing_zeros
from graphclust.algorithms.vectors import aligned, at_most, filled, inlined, load, maximum, store
from graphclust.neighbors.indexes.dense.cells import Cells, Placed, Visits
from graphclust.runtime import in_place, inner_kernel, kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, offsets_of
from graphclust.runtime.memory import scratch_array

# The cosine assumed between what a projection leaves out of two neighbors. It must be over 1/2, or
# rows that lie outside the projection would seem nearer to those inside it than to each other.
ALIGNMENT = 0.6
SLACK = 1.3  # times |w| and the step of v: two standard deviations of the rounding error
MEDIAN_ROWS = 15


class RoundedRows(NamedTuple):
    """The indexed rows in panels of ``LANES``. Each cell starts a new panel."""

    middles: Floats
    offsets: Ints  # each cell's first row
    first_panels: Ints
    codes: Ints  # panel, word of four columns, lane
    terms: Floats  # panel, (squared length, step, length left out by the projection), lane

    @classmethod
    def of(cls, cells: Cells) -> "RoundedRows":
        placed, sizes = cells.placed, np.diff(cells.offsets)
        picks = cells.offsets[:-1, None] + np.arange(MEDIAN_ROWS) % np.maximum(sizes, 1)[:, None]
        some = np.sort(placed.points.take(picks, axis=0, mode="clip")[..., :-3], axis=1)
        middles, first_panels = _padded(some[:, MEDIAN_ROWS // 2]), offsets_of(-(-sizes // LANES))
        shape = int(first_panels[-1]), -(-some.shape[2] // 4), LANES
        codes = aligned(shape, np.int32, partial(scratch_array, like=placed.rows.data))
        terms = aligned((len(codes), 3, LANES), np.float32, np.zeros)
        terms[:, 0] = np.nan  # an empty lane is within no limit
        rows = cls(middles, cells.offsets, first_panels, codes, terms)

        def encode(start: int, stop: int) -> None:
            part = placed.take(slice(start, stop))
            places = np.arange(start, stop) - (cells.offsets - LANES * first_panels)[part.homes]
            row = np.empty(middles.shape[1], np.int8)
            no_shift, (offsets, left_out) = np.zeros(len(row), np.float32), rows.relative(part)
            _encode(offsets, left_out, places, codes, terms, no_shift, row, row.view(np.int32))

        run_in_chunks(encode, placed.rows.size, chunk=2048)
        return rows

    def relative(self, queries: Placed) -> tuple[Floats, Floats]:
        """Return the offsets from the middles of the queries' own cells, and what is left out."""
        offsets = aligned((len(queries.homes), self.middles.shape[1]), np.float32, np.zeros)
        _subtract_middles(queries.points, queries.homes, self.middles, offsets)
        return offsets, queries.points[:, -3].astype(np.float32)


class Shortlists(NamedTuple):
    """For each query, the rows that seem to be within ``1 + leeway`` of its ``k``-th least guess.

    A guess is a range of squared distances. Where too many rows qualify, the query's leeway is
    lowered, and if that does not help, it is given up.
    """

    k: int
    leeways: Floats
    lowest: Floats  # the least upper ends, in rising order
    radii: Floats  # the k-th of these, or NaN if given up
    counts: Ints
    places: Ints
    guesses: Floats  # the lower ends

    @classmethod
    def empty(cls, n_queries: int, k: int, leeway: float) -> "Shortlists":
        lowest = aligned((n_queries, -(-k // LANES) * LANES), np.float32)
        lowest.fill(np.inf)
        radii, shape = (
            np.full(n_queries + LANES, np.inf, np.float32),
            (n_queries, 6 * k + 4 * LANES),
        )
        leeways = np.full(n_queries, min(leeway, 1e3), np.float32)
        lists = np.empty(shape, np.int32), np.empty(shape, np.float32)
        return cls(k, leeways, lowest, radii, np.zeros(n_queries, np.int64), *lists)

    def visit(
        self, rows: RoundedRows, queries: tuple[Floats, Floats], visits: Visits, stretches: Floats
    ) -> None:
        """Let each query meet the cells whose gap is at most its stretch times its radius."""
        rounded = aligned((HEIGHT, rows.middles.shape[1]), np.int8)
        stretches = np.append(stretches, np.zeros(LANES)).astype(np.float32)
        _visit(
            rows, *queries, visits, stretches, self, np.empty(len(stretches), np.int64),
            aligned(rounded.shape[1:], np.float32), rounded, rounded.view(np.int32),
            np.zeros(HEIGHT, np.int32), *aligned((2, HEIGHT, LANES), np.float32),
        )  # fmt: skip

    def as_pairs(self) -> tuple[Ints, Ints]:
        """Return each query beside the place of each of its rows."""
        pairs = np.empty((2, self.counts.sum()), np.int32)
        n_pairs = _list_pairs(self, pairs[0], pairs[1])
        return pairs[0, :n_pairs], pairs[1, :n_pairs]


def _padded(rows: Floats) -> Floats:
    return np.pad(rows.astype(np.float64), ((0, 0), (0, -rows.shape[1] % LANES)))


@kernel
@in_place
def _subtract_middles(points: Floats, homes: Ints, middles: Floats, offsets: Floats) -> None:
    for row in range(len(homes)):
        home = np.uint32(homes[row])
        for column in range(points.shape[1] - 3):
            offsets[row, column] = points[row, column] - middles[home, column]


@inlined
def _round(
    offsets: Floats, row: int, shift: Floats, most: int, out: Ints, at: int
) -> tuple[float, float, float]:
    """Round a row less a shift to ``-most..most``, and to a length of at most ``LONGEST``.

    Returns its square, its step and the sum of its bytes.
    """
    width, peaks, squares, sums = len(shift), filled(1e-30), filled(0), filled(0)
    for column in range(0, width, LANES):
        values = load(offsets, row * width + column) - load(shift, column)
        peaks, squares = maximum(maximum(values, values * -1), peaks), squares + values * values
    square = vectors.total(squares)
    # Rounding adds at most half a step to each column, and at most doubles it.
    length = np.float32(max(LONGEST - np.sqrt(width) / 2, LONGEST / 2))
    step = max(vectors.largest(peaks) * np.float32(1 / most), np.sqrt(square) / length)
    for column in range(0, width, LANES):
        values = load(offsets, row * width + column) - load(shift, column)
        values = vectors.rounded(values * (np.float32(1) / step))
        store(out, at + column, values)
        sums = sums + values
    return square, step, vectors.total(sums)


@kernel
@in_place
def _encode(
    offsets: Floats, left_out: Floats, places: Ints, codes: Ints, terms: Floats,
    no_shift: Floats, rounded: Ints, words: Ints,
) -> None:  # fmt: skip
    for row in range(len(places)):
        square, step, _ = _round(offsets, row, no_shift, ZERO - 1, rounded, 0)
        panel, lane = np.uint32(places[row] // LANES), np.uint32(places[row] % LANES)
        for word in range(codes.shape[1]):  # flipping a bit adds ZERO to a number of seven bits
            codes[panel, word, lane] = (words[word] & 0x7F7F7F7F) ^ (ZERO * 0x01010101)
        terms[panel, 0, lane] = square + left_out[row] * left_out[row]
        terms[panel, 1, lane], terms[panel, 2, lane] = step, left_out[row]


@inlined
def _limit(radii: Floats, leeways: Floats, query: Any) -> Any:
    return radii[query] * (np.float32(1) + leeways[query])


@inner_kernel
def _make_room(
    places: Ints, guesses: Floats, radii: Floats, leeways: Floats, query: Any, count: int
) -> int:
    """Drop the rows beyond the limit from a full list, and return how many are left."""
    while True:
        n_kept, limit = 0, _limit(radii, leeways, query)
        for slot in range(count):
            place, guess = places[query, slot], guesses[query, slot]
            places[query, np.uint32(n_kept)], guesses[query, np.uint32(n_kept)] = place, guess
            n_kept += guess <= limit
        count = n_kept
        if count <= places.shape[1] - 2 * LANES:
            return count
        if leeways[query] < 0.01:
            radii[query] = np.nan
            return count
        leeways[query] *= 0.8


@kernel
@in_place
def _visit(
    rows: RoundedRows, offsets: Floats, left_out: Floats, visits: Visits, stretches: Floats,
    lists: Shortlists, chosen: Ints, shift: Floats, rounded: Ints, words: Ints,
    totals: Ints, products: Floats, own: Floats,
) -> None:  # fmt: skip
    middles, first_rows, first_panels, codes, terms = rows
    k, leeways, lowest, radii, counts, places, guesses = lists
    room, width = places.shape[1] - LANES, len(shift)
    for visit in range(len(visits.cells)):
        cell, stop, n_chosen = visits.cells[visit], visits.stops[visit], 0
        for at in range(visits.starts[visit], stop, LANES):
            gaps = load(visits.scores, visits.lines[visit] + at) - load(visits.bases, at)
            gaps = maximum((gaps + visits.setbacks[visit]) * visits.slopes[visit], 0)
            hits = at_most(gaps * gaps, load(stretches, at) * maximum(filled(0), load(radii, at)))
            hits &= (1 << min(LANES, stop - at)) - 1
            while hits:
                chosen[n_chosen], n_chosen = at + trailing_zeros(hits), n_chosen + 1
                hits &= hits - 1
        for column in range(width if n_chosen else 0):
            shift[column] = middles[cell, column] - middles[visits.homes[visit], column]

        for first in range(0, n_chosen, HEIGHT):
            height = min(HEIGHT, n_chosen - first)
            for row in range(height):  # lower end = own 0 + |v|² + step (own 1 product + own 2)
                query = np.uint32(chosen[first + row])
                square, step, totals[row] = _round(offsets, query, shift, 127, rounded, row * width)
                slack, rest = np.float32(SLACK) * np.sqrt(square), left_out[query]
                own[row, 0], own[row, 1] = square + rest * rest, np.float32(-2) * step
                own[row, 2] = -slack
                own[row, 3], own[row, 4] = np.float32(-2 * ALIGNMENT) * rest, slack + slack

            for panel in range(first_panels[cell], first_panels[cell + 1]):
                byte_products(codes, panel, words, totals, products)
                at, start = (
                    3 * LANES * panel,
                    first_rows[cell] + LANES * (panel - first_panels[cell]),
                )
                squares, steps = load(terms, at), load(terms, at + LANES)
                rests = load(terms, at + 2 * LANES)
                for row in range(height):
                    query = np.uint32(chosen[first + row])
                    lower = (load(products, row * LANES) * own[row, 1] + own[row, 2]) * steps
                    lower = lower + squares + rests * own[row, 3] + own[row, 0]
                    hits = at_most(lower, _limit(radii, leeways, query))
                    if not hits:
                        continue
                    store(products, row * LANES, lower)
                    count = counts[query]
                    while hits:
                        lane = np.uint32(trailing_zeros(hits))
                        hits &= hits - 1
                        guess, slot = products[row, lane], np.uint32(count)
                        places[query, slot], guesses[query, slot] = start + lane, guess
                        upper = guess + own[row, 4] * terms[np.uint32(panel), 1, lane]
                        vectors.insert_sorted(lowest, query, upper)
                        count += 1
                    radii[query] = max(lowest[query, np.uint32(k - 1)], np.float32(0))
                    if count > room:
                        count = _make_room(places, guesses, radii, leeways, query, count)
                    counts[query] = count


@kernel
@in_place
def _list_pairs(lists: Shortlists, queries: Ints, places: Ints) -> int:
    n_pairs = np.uint64(0)
    for query in range(len(lists.counts)):
        limit = _limit(lists.radii, lists.leeways, query)
        for slot in range(lists.counts[query]):
            queries[n_pairs], places[n_pairs] = query, lists.places[query, slot]
            n_pairs += np.uint64(not lists.guesses[query, slot] > limit)
    return np.int64(n_pairs)  # type: ignore[return-value]
