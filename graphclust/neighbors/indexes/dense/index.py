"""Search of dense rows in k-means cells.

Approximate search visits only the nearest cells, guesses the distances from `rounded` rows, and
measures a shortlist. Exact search starts from such lists, and measures every pair whose bound it
cannot rule out.
"""

import threading
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple, cast

import numpy as np

from graphclust.algorithms.simd import LANES
from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Source
from graphclust.neighbors.indexes.base import Index, Rows, Shortcut, Visitor
from graphclust.neighbors.indexes.dense.cells import Cells, Placed
from graphclust.neighbors.indexes.dense.rounded import ALIGNMENT, RoundedRows, Shortlists
from graphclust.neighbors.indexes.dense.scan import UNPAIRED, screen
from graphclust.neighbors.indexes.dense.sketch import Sketch, as_probes
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime import one_blas_thread, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, inverse_of

CELL_SIZE = 200
FEW_ROWS = 1000  # up to here, one product of everything is quicker than ruling out cells
ALL_PAIRS_ROWS = 3000  # and up to here it is about as quick, with far less to compile
LEAST_STRETCH = 0.8  # over the local dimension: the fewer directions, the farther a step in each
UNUSUAL = 1.5  # times what the projection leaves out of nine rows in ten
MEASURING_COST = 10  # of one column of one pair, in multiply-adds of a matrix product
SCANNING_COST = 16  # of one bound
BYTE_COST = 0.35  # of a product of bytes, which is less on some processors and more on others
REVERSE_GAIN = 1.5  # how many times fewer neighbors are missed after `add_reverse`
GUESSED_SHARE = 0.2  # of the rows, that approximate search of large data meets at most
COSTLY_QUERY = 1e6  # multiply-adds from which even a few queries are worth two threads
LOOSENESS = 3  # exact search starts from a guess, and so visits more than hindsight would


class Effort(NamedTuple):
    """How hard approximate search works, relative to a query's k-th best squared distance."""

    stretch: float  # cells up to this share of it away are visited
    leeway: float  # rows up to this share beyond it are measured
    most_left_out: float = np.inf  # rows that the projection shortens by more are searched exactly


class DenseIndex(Index):
    """An index for dense rows of any width, under a measure with a Euclidean embedding."""

    def __init__(self, source: Source, k: int) -> None:
        super().__init__(source)
        self.sketch = Sketch(cast(EmbeddedMeasure, source.measure), self.rows)
        # Larger cells mean more rows to scan, and smaller ones more centers to compare.
        cell_size = max(CELL_SIZE, 6 * k, int(self.rows.size**0.65 / 7.5))
        cell_size = FEW_ROWS if self.rows.size <= FEW_ROWS else cell_size
        self.cells = Cells(self.sketch, self.rows, cell_size)
        self.placed = self.cells.placed
        if self.rows.size > ALL_PAIRS_ROWS:  # now, and not later in each thread that needs it
            self.rounded = RoundedRows.of(self.cells)
        self.no_limits: Floats = np.full(self.rows.size + LANES, -np.inf, dtype=self.sketch.dtype)

    @cached_property
    def rounded(self) -> RoundedRows:
        return RoundedRows.of(self.cells)

    def exact_cost(self) -> float:
        return self.rows.size * (self.sketch.width + SCANNING_COST) / 2

    @one_blas_thread()
    def nearest(self, queries: Rows, k: int) -> NeighborLists:
        placed = self._place(queries)
        if self.rows.size <= ALL_PAIRS_ROWS:
            return self._among_all(placed, k)
        is_projected = self.sketch.axes is not None
        effort = Effort(0.05, 0.05) if is_projected else Effort(0.0, 0.0)
        return self._completed(placed, self._guess(placed, k, effort)[0])

    @one_blas_thread()
    def made_exact(self, queries: Rows, lists: NeighborLists) -> NeighborLists:
        placed = self._place(queries)
        return self._completed(placed, lists.take(placed.origins))

    def traits(self, queries: Rows, lists: NeighborLists) -> list[Floats]:
        """Return how much of a row the projection leaves out, relative to its radius."""
        if self.sketch.axes is None or queries is not self.rows:
            return []
        residuals = self.placed.points[inverse_of(self.placed.origins), -3]
        return [2 * np.log2(np.maximum(self._left_out(residuals, lists), 0.125))]

    def _completed(self, placed: Placed, lists: NeighborLists) -> NeighborLists:
        """Measure all pairs that could enter the lists, and return these in the queries' order."""
        queries = placed.rows
        limits = np.append(self.sketch.limits(lists.distances[:, -1]), self.no_limits[:LANES])
        # Using each product for both of its rows halves the work, but rules out skipping cells.
        is_paired = placed is self.placed and self._share_in_reach(placed, limits) > 0.5
        lock = threading.Lock()

        def offer(positions: Ints, others: Ints, distances: Floats) -> None:
            lists.offer(positions, self.placed.origins[others], distances)
            limits[positions] = self.sketch.limits(lists.distances[positions, -1])

        def sweep(start: int, stop: int) -> None:
            for positions, others in self._sweep(placed, start, stop, limits, is_paired):
                distances = self.distances(placed.rows, positions, self.placed.origins[others])
                with lock:  # the outcome does not depend on the order of the offers
                    offer(positions, others, distances)
                    if is_paired:
                        offer(others, positions, distances)

        run_in_chunks(sweep, queries.size, chunk=self._chunk(queries), label="Exact neighbors")
        return lists.take(inverse_of(placed.origins))

    def within(self, queries: Rows, radius: float, visit: Visitor) -> None:
        placed = self._place(queries)
        limits = np.repeat(self.sketch.limits(np.array([radius])), queries.size)

        def sweep(start: int, stop: int) -> None:
            part = placed.take(slice(start, stop))
            own_start = start if placed is self.placed else UNPAIRED
            reaches = limits[start:stop]
            gaps, tiles = self.cells.in_reach(part, reaches)
            for probes, others, _ in screen(
                as_probes(part.points), reaches, gaps, reaches,
                self.placed.points, self.no_limits, tiles, own_start,
            ):  # fmt: skip
                ids = self.placed.origins[others]
                self.visit_close(queries, part.origins[probes], ids, radius, visit)

        run_in_chunks(sweep, queries.size, chunk=self._chunk(queries), label="Neighbors")

    def shortcut(
        self, sample: Rows, truth: NeighborLists, misses: float, are_indexed: bool = False
    ) -> Shortcut:
        if are_indexed and self.sketch.axes is None:  # a projection hides a pair from both ends
            misses = min(REVERSE_GAIN * misses, 1)
        placed = self._place(sample)
        truth, k = truth.take(placed.origins), truth.ids.shape[1]
        true_places = inverse_of(self.placed.origins)[truth.ids]
        probes, gaps = as_probes(placed.points, ALIGNMENT), self.cells.gaps(placed)

        listed, _, radii = self._shortlist(placed, k, Effort(0.0, 0.0))
        radii = radii[:, None]
        true_gaps = np.take_along_axis(gaps, self.placed.homes[true_places], axis=1)
        by_cells = misses if self.sketch.axes is None else 0.6 * misses  # the rest, by projection
        effort = Effort(_covering(true_gaps / radii, by_cells), leeway=0.0)
        if self.sketch.axes is not None:
            guesses = np.einsum("qc,qkc->qk", probes, self.placed.points[true_places])
            best = self._shortlist(placed, k, effort)[2][:, None]
            leeway = max(_covering(guesses / best, misses - by_cells) - 1, 0.0)
            usual = _covering(self._left_out(placed.points[:, -3], truth), 0.1)
            effort = Effort(effort.stretch, leeway, max(UNUSUAL * usual, 0.05))
            listed = self._shortlist(placed, k, effort)[0]  # only leeway lengthens the lists

        sizes, per_row = np.diff(self.cells.offsets), self.sketch.width + SCANNING_COST
        n_guessed = ((gaps <= effort.stretch * radii) @ sizes).mean()
        n_bounded = ((gaps <= self.sketch.limits(truth.distances[:, -1:])) @ sizes).mean()
        measuring = len(listed) / sample.size * self.rows.data.shape[1] * MEASURING_COST
        return Shortcut(
            partial(self._approximate, k=k, effort=effort),
            cost=(BYTE_COST * n_guessed + len(sizes)) * per_row + measuring,
            exact_cost=min(LOOSENESS * n_bounded * per_row, self.exact_cost()) + 4 * measuring,
        )

    def _among_all(self, queries: Placed, k: int) -> NeighborLists:
        """Bound every pair by one product, measure the likeliest, and then all that could win."""
        lists, n_rows = NeighborLists.empty(queries.rows.size, k), self.rows.size
        points = self.placed.points[inverse_of(self.placed.origins)].T
        n_sets = min(8 * k, n_rows)

        def search(start: int, stop: int) -> None:
            part = queries.take(slice(start, stop))
            bounds = as_probes(part.points) @ points
            # The k-th of the minima of many sets of rows is little above the k-th of all rows.
            least = bounds[:, : n_rows - n_rows % n_sets].reshape(len(bounds), -1, n_sets).min(1)
            first_limits = np.partition(least, k - 1, axis=1)[:, k - 1 : k]
            pairs = np.divmod(np.flatnonzero(bounds <= first_limits), n_rows)
            found = self.best_of(part.rows, *pairs, k)
            limits = self.sketch.limits(found.distances[:, -1:])
            unsure = np.flatnonzero(limits > first_limits)
            is_open = (bounds[unsure] > first_limits[unsure]) & (bounds[unsure] <= limits[unsure])
            positions, others = np.divmod(np.flatnonzero(is_open), n_rows)
            positions = unsure[positions]
            found.offer(positions, others, self.distances(part.rows, positions, others))
            lists.put(slice(start, stop), found)

        run_in_chunks(search, queries.rows.size, chunk=256, label="Neighbors")
        return lists.take(inverse_of(queries.origins))

    def _approximate(self, queries: Rows, k: int, effort: Effort) -> NeighborLists:
        placed = self._place(queries)
        lists, radii = self._guess(placed, k, effort)
        # The leeway was planned on typical rows, and says nothing of those in other directions.
        is_unusual = self._left_out(placed.points[:, -3], lists) > effort.most_left_out
        unsure = np.flatnonzero(is_unusual | np.isinf(radii))
        if len(unsure):
            part = placed.take(unsure)._replace(origins=np.arange(len(unsure)))
            lists.put(unsure, self._completed(part, lists.take(unsure)))
        if placed is self.placed:
            lists.add_reverse(placed.origins, np.arange(queries.size))
        return lists.take(inverse_of(placed.origins))

    def _left_out(self, residuals: Floats, lists: NeighborLists) -> Floats:
        """Return the squared length that the projection leaves out, over the squared radius."""
        return residuals**2 / np.maximum(self.sketch.limits(lists.distances[:, -1]), 1e-20)

    def _guess(self, queries: Placed, k: int, effort: Effort) -> tuple[NeighborLists, Floats]:
        """Measure each query's shortlist and keep the ``k`` nearest. Also return its radius."""
        lists, radii = NeighborLists.empty(queries.rows.size, k), np.empty(queries.rows.size)

        def search(start: int, stop: int) -> None:
            part = queries.take(slice(start, stop))
            positions, ids, radii[start:stop] = self._shortlist(part, k, effort)
            lists.take(slice(start, stop)).offer(
                positions, ids, self.distances(part.rows, positions, ids)
            )

        chunk = self._chunk(queries.rows, BYTE_COST * GUESSED_SHARE)
        run_in_chunks(search, queries.rows.size, chunk=chunk, label="Neighbors")
        return lists, radii

    def _shortlist(self, queries: Placed, k: int, effort: Effort) -> tuple[Ints, Ints, Floats]:
        """Return the pairs that seem nearest, and each query's radius: its ``k``-th best guess.

        The radius is infinite where rounded rows were too coarse to choose among.
        """
        size, offsets = queries.rows.size, self.rounded.relative(queries)
        lists = Shortlists.empty(size, k, effort.leeway)
        lists.visit(self.rounded, offsets, self.cells.home_visits(queries), np.ones(size))
        radii = lists.radii[:size]
        # In d dimensions, the mean squared distance within a ball is d / (d + 2) of the largest.
        with np.errstate(all="ignore"):
            means = lists.lowest[:, 1:k].sum(axis=1) / (k - 1)  # the least may be the row itself
            dimensions = np.fmin(np.fmax(2 * means / (radii - means), 1), 1000)
        stretches = np.maximum(LEAST_STRETCH / dimensions, effort.stretch)
        visits = self.cells.further_visits(queries, stretches * radii)
        lists.visit(self.rounded, offsets, visits, stretches)
        positions, places = lists.as_pairs()
        return positions, self.placed.origins[places], np.fmin(np.maximum(radii, 1e-29), np.inf)

    def _sweep(
        self, queries: Placed, start: int, stop: int, limits: Floats, is_paired: bool
    ) -> Iterator[tuple[Ints, Ints]]:
        """Yield every pair of positions whose bound is within the limit."""
        part, own = queries.take(slice(start, stop)), limits[start:stop]
        reaches = np.full_like(own, np.inf) if is_paired else own
        gaps, tiles = self.cells.in_reach(part, reaches)
        for probes, others, _ in screen(
            as_probes(part.points), own, gaps, reaches, self.placed.points,
            limits if is_paired else self.no_limits, tiles, start if is_paired else UNPAIRED,
        ):  # fmt: skip
            yield probes + start, others

    def _share_in_reach(self, queries: Placed, limits: Floats) -> float:
        sample = np.arange(0, queries.rows.size, max(1, queries.rows.size // 256))
        in_reach = self.cells.gaps(queries.take(sample)) <= limits[sample, None]
        return float((in_reach @ np.diff(self.cells.offsets)).mean() / self.rows.size)

    def _place(self, queries: Rows) -> Placed:
        return self.placed if queries is self.rows else self.cells.place(queries)

    def _chunk(self, queries: Rows, share: float = 1) -> int:
        """Return enough queries to fill the products, but few enough to answer Ctrl-C."""
        affordable = int(4e10 / (share * self.exact_cost()))
        is_costly = share * self.exact_cost() > COSTLY_QUERY
        least = min(max(-(-queries.size // 2), 16), 256) if is_costly else 256
        return int(np.clip(min(queries.size // 8, affordable), least, 2048))


def _covering(ratios: Floats, misses: float) -> float:
    return float(np.quantile(ratios, 1 - misses, method="higher"))
