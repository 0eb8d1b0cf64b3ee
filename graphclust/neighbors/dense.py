"""Search of dense rows by matrix products.

Exact and approximate search are one sweep over the cells. The exact one measures every pair whose
bound it cannot rule out. The approximate one visits only the nearest cells, and measures only a
shortlist.
"""

import threading
from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np

from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Source
from graphclust.neighbors.cells import Cells, Placed
from graphclust.neighbors.index import Index, Rows, Shortcut, Visitor, shortlist_length
from graphclust.neighbors.lists import NeighborLists
from graphclust.neighbors.screen import UNPAIRED, screen, tiles_of
from graphclust.neighbors.sketch import Sketch, as_probes
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, inverse_of
from graphclust.runtime.lanes import LANES

CELL_SIZE = 200
ALIGNMENT = 0.4  # the typical cosine between what a projection leaves out of two neighbors
MEASURING_COST = 10  # of one column of one pair, in multiply-adds of a matrix product
SCANNING_COST = 16  # of one bound


class DenseIndex(Index):
    """An index for dense rows of any width, under a measure with a Euclidean embedding."""

    def __init__(self, source: Source, k: int) -> None:
        super().__init__(source)
        self.sketch = Sketch(cast(EmbeddedMeasure, source.measure), self.rows)
        cell_size = max(CELL_SIZE, 6 * k, int(self.rows.size**0.5 / 2))
        self.cells = Cells(self.sketch, self.rows, cell_size)
        self.placed = self.cells.placed
        self.tiles = tiles_of(self.cells.offsets)
        self.no_limits: Floats = np.full(self.rows.size + LANES, -np.inf, dtype=self.sketch.dtype)

    def exact_cost(self) -> float:
        return self.rows.size * (self.sketch.width + SCANNING_COST) / 2

    def nearest(self, queries: Rows, k: int) -> NeighborLists:
        placed = self._place(queries)
        is_projected = self.sketch.axes is not None
        lists = self._guess(placed, k, *((0.05, 2 * k) if is_projected else (0.0, k)))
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
            for probes, others, _ in screen(
                as_probes(part.points), reaches, self.cells.gaps(part), reaches,
                self.placed.points, self.no_limits, self.tiles, own_start,
            ):  # fmt: skip
                ids = self.placed.origins[others]
                self.visit_close(queries, part.origins[probes], ids, radius, visit)

        run_in_chunks(sweep, queries.size, chunk=self._chunk(queries), label="Neighbors")

    def shortcut(self, sample: Rows, truth: NeighborLists, misses: float) -> Shortcut:
        placed = self._place(sample)
        truth, k = truth.take(placed.origins), truth.ids.shape[1]
        gaps, sizes = self.cells.gaps(placed), np.diff(self.cells.offsets)
        radii = self._home_bounds(placed, as_probes(placed.points, ALIGNMENT), k, k)[0]
        true_cells = self.placed.homes[inverse_of(self.placed.origins)[truth.ids]]
        needed = np.take_along_axis(gaps, true_cells, axis=1) / radii[:, None]
        stretch = float(np.quantile(needed, 1 - 0.6 * misses, method="higher"))

        length = min(k + 1, self.rows.size)
        if self.sketch.axes is not None:
            longest = min(8 * k, self.rows.size)
            shortlists = self._shortlists(placed, k, stretch, longest)
            length = shortlist_length(shortlists, truth, 0.4 * misses)

        per_row = self.sketch.width + SCANNING_COST
        n_scanned = ((gaps <= stretch * radii[:, None]) @ sizes).mean() + len(sizes)
        limits = self.sketch.limits(truth.distances[:, -1])
        exact_cost = min(((gaps <= limits[:, None]) @ sizes).mean(), self.rows.size / 2) * per_row
        measuring = length * self.rows.data.shape[1] * MEASURING_COST
        return Shortcut(
            partial(self._approximate, k=k, stretch=stretch, length=length),
            cost=n_scanned * per_row + measuring,
            exact_cost=exact_cost + measuring * (2 if self.sketch.axes is None else 8),
        )

    def _approximate(self, queries: Rows, k: int, stretch: float, length: int) -> NeighborLists:
        placed = self._place(queries)
        return self._guess(placed, k, stretch, length).take(inverse_of(placed.origins))

    def _guess(self, queries: Placed, k: int, stretch: float, length: int) -> NeighborLists:
        """Measure a shortlist of the given length for each query."""
        lists = NeighborLists.empty(queries.rows.size, k)

        def search(start: int, stop: int) -> None:
            part = queries.take(slice(start, stop))
            shortlists = self._shortlists(part, k, stretch, min(length, self.rows.size))
            lists.put(slice(start, stop), self.best_of(part.rows, *shortlists.as_pairs(), k))

        run_in_chunks(search, queries.rows.size, chunk=self._chunk(queries.rows), label="Neighbors")
        return lists

    def _shortlists(self, queries: Placed, k: int, stretch: float, length: int) -> NeighborLists:
        """List the rows that seem nearest, in the cells within ``stretch`` of a first guess."""
        probes = as_probes(queries.points, ALIGNMENT)
        radii, limits = self._home_bounds(queries, probes, k, length)
        reaches = np.where(np.isinf(radii), radii, stretch * np.nan_to_num(radii))
        shortlists = NeighborLists.empty(len(probes), length)
        for positions, others, guesses in screen(
            probes, limits, self.cells.gaps(queries), reaches,
            self.placed.points, self.no_limits, self.tiles,
        ):  # fmt: skip
            shortlists.offer(positions, self.placed.origins[others], guesses)
            np.minimum(limits, shortlists.distances[:, -1], out=limits, casting="same_kind")
        return shortlists

    def _home_bounds(
        self, queries: Placed, probes: Floats, k: int, length: int
    ) -> tuple[Floats, Floats]:
        """Return the ``k``-th and ``length``-th lowest guess among the rows of each home cell."""
        radii, limits = np.full((2, len(probes)), np.inf, dtype=probes.dtype)
        for cell, run in self.cells.runs(queries):
            start, stop = self.cells.offsets[cell : cell + 2]
            guesses = probes[run] @ self.placed.points[start : min(stop, start + 16 * CELL_SIZE)].T
            guesses.sort(axis=1)
            if guesses.shape[1] >= k:
                radii[run] = guesses[:, k - 1]
            if guesses.shape[1] >= length:
                limits[run] = guesses[:, length - 1]
        rounding = 4 * self.sketch.margin * probes[:, -1] + 1e-29
        return np.abs(radii) + rounding, limits + np.abs(limits) * 1e-4 + rounding

    def _sweep(
        self, queries: Placed, start: int, stop: int, limits: Floats, is_paired: bool
    ) -> Iterator[tuple[Ints, Ints]]:
        """Yield every pair of positions whose bound is within the limit."""
        part, own = queries.take(slice(start, stop)), limits[start:stop]
        reaches = np.full_like(own, np.inf) if is_paired else own
        for probes, others, _ in screen(
            as_probes(part.points), own, self.cells.gaps(part), reaches, self.placed.points,
            limits if is_paired else self.no_limits, self.tiles, start if is_paired else UNPAIRED,
        ):  # fmt: skip
            yield probes + start, others

    def _share_in_reach(self, queries: Placed, limits: Floats) -> float:
        sample = np.arange(0, queries.rows.size, max(1, queries.rows.size // 256))
        in_reach = self.cells.gaps(queries.take(sample)) <= limits[sample, None]
        return float((in_reach @ np.diff(self.cells.offsets)).mean() / self.rows.size)

    def _place(self, queries: Rows) -> Placed:
        return self.placed if queries is self.rows else self.cells.place(queries)

    def _chunk(self, queries: Rows) -> int:
        """Return enough queries to fill the products, but few enough to answer Ctrl-C."""
        affordable = int(4e10 / self.exact_cost())
        return int(np.clip(min(queries.size // 8, affordable), 256, 2048))
