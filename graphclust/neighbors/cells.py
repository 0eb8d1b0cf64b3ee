"""Sketched rows sorted into k-means cells, and how far a query must be from each cell."""

import threading
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphclust.neighbors.index import Rows
from graphclust.neighbors.sketch import Sketch, as_probes
from graphclust.runtime import kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, group_by, starts_of_runs
from graphclust.runtime.memory import scratch_array

SAMPLED_PER_CELL = 24
LLOYD_STEPS = 3


class Placed(NamedTuple):
    """Rows in the order of their cells."""

    rows: Rows
    points: Floats
    homes: Ints
    origins: Ints  # where each stood before sorting

    def take(self, positions: Ints | slice) -> "Placed":
        return Placed(self.rows.take(positions), *(part[positions] for part in self[1:]))


class Cells:
    """A partition of the indexed rows, with a separating slab between each pair of cells."""

    def __init__(self, sketch: Sketch, rows: Rows, cell_size: int) -> None:
        self.sketch = sketch
        points = self._sketched(rows)
        centers = _lloyd(sketch, points, max(1, rows.size // cell_size))
        self.centers = sketch.of_centers(centers)
        homes, self.setbacks = self._settle(points)
        self.placed = self._sorted(rows, points, homes)
        self.offsets = np.searchsorted(self.placed.homes, np.arange(len(centers) + 1))
        self.slopes = _slopes(centers).astype(sketch.dtype)

    def place(self, rows: Rows) -> Placed:
        """Sort new rows by their nearest cell."""
        points = self._sketched(rows)
        homes = run_in_chunks(lambda a, b: self._leads(points[a:b])[0], rows.size, chunk=512)
        return self._sorted(rows, points, np.concatenate(homes))

    def gaps(self, queries: Placed) -> Floats:
        """Return a lower bound on the squared distance from each query to each cell's rows."""
        leads = self._leads(queries.points, queries.homes)[1]
        _leads_to_gaps(leads, queries.homes, self.setbacks, self.slopes)
        return leads

    def runs(self, queries: Placed) -> list[tuple[int, slice]]:
        """Return each home cell with the stretch of queries that live in it."""
        starts = np.flatnonzero(starts_of_runs(queries.homes)).tolist()
        stops = [*starts[1:], len(queries.homes)]
        return [(queries.homes[a], slice(a, b)) for a, b in zip(starts, stops, strict=True)]

    def _sketched(self, rows: Rows) -> Floats:
        points = scratch_array((rows.size, self.sketch.width), self.sketch.dtype, like=rows.data)

        def fill(start: int, stop: int) -> None:
            for first in range(start, stop, 256):  # a block that stays in the cache
                part = slice(first, min(first + 256, stop))
                points[part] = self.sketch(rows.take(part))

        run_in_chunks(fill, rows.size, label="Projecting")
        return points

    def _settle(self, points: Floats) -> tuple[Ints, Floats]:
        """Return each point's cell, and ``setbacks[a, b]``: the least lead of b's rows over a."""
        homes = np.empty(len(points), dtype=np.int32)
        least_leads = np.full((len(self.centers),) * 2, np.inf, dtype=points.dtype)
        lock = threading.Lock()

        def settle(start: int, stop: int) -> None:
            homes[start:stop], leads = self._leads(points[start:stop])
            with lock:
                _lower(least_leads, homes[start:stop], leads)

        run_in_chunks(settle, len(points), chunk=1024, label="Indexing")
        return homes, np.ascontiguousarray(least_leads.T)

    def _leads(self, points: Floats, homes: Ints | None = None) -> tuple[Ints, Floats]:
        """Return each point's cell, and at least how much farther every center is, squared."""
        scores = as_probes(points) @ self.centers.T
        if homes is None:
            homes = scores.argmin(axis=1).astype(np.int32)
        rounding = 3 * self.sketch.margin * (points[:, -2] + self.centers[homes, -2]) + 1e-29
        scores -= (scores[np.arange(len(points)), homes] + rounding)[:, None]
        return homes, scores

    def _sorted(self, rows: Rows, points: Floats, homes: Ints) -> Placed:
        order = group_by(homes, len(self.centers))[1].astype(np.int32)
        moved = scratch_array(points.shape, points.dtype, like=rows.data)
        run_in_chunks(lambda a, b: points.take(order[a:b], 0, moved[a:b], "clip"), rows.size)
        return Placed(rows.take(order), moved, homes[order], order)


def _lloyd(sketch: Sketch, points: Floats, n_cells: int) -> Floats:
    """Return rough k-means centers, each near enough rows to fill a matrix product."""
    sample = np.asarray(points[-SAMPLED_PER_CELL * n_cells :])
    probes, centers = as_probes(sample), sample[:n_cells, :-3]
    for step in range(LLOYD_STEPS):
        homes = _nearest_center(probes, sketch.of_centers(centers))
        counts = np.bincount(homes, minlength=len(centers))
        shares = (1 / counts[homes]).astype(sample.dtype)
        means = sparse.csc_array((shares, homes, np.arange(len(homes) + 1))) @ sample[:, :-3]
        least = min(counts.max(), SAMPLED_PER_CELL // 4 if step == LLOYD_STEPS - 1 else 1)
        centers = means[counts[: len(means)] >= least]
    return centers


def _nearest_center(probes: Floats, centers: Floats) -> Ints:
    parts = run_in_chunks(lambda a, b: (probes[a:b] @ centers.T).argmin(1), len(probes), chunk=1024)
    return np.concatenate(parts)


def _slopes(centers: Floats) -> Floats:
    """Return how much distance one unit of lead is worth, between each two centers."""
    from scipy.spatial.distance import pdist, squareform

    lengths = squareform(pdist(centers))
    return np.divide(0.5, lengths, out=np.zeros_like(lengths), where=lengths > 1e-18)


@kernel
def _lower(setbacks: Floats, homes: Ints, leads: Floats) -> None:
    for row in range(len(homes)):
        lowest, lead = setbacks[homes[row]], leads[row]
        for cell in range(len(lead)):
            lowest[cell] = min(lowest[cell], lead[cell])


@kernel
def _leads_to_gaps(leads: Floats, homes: Ints, setbacks: Floats, slopes: Floats) -> None:
    for row in range(len(homes)):
        lead, setback, slope = leads[row], setbacks[homes[row]], slopes[homes[row]]
        for cell in range(len(lead)):
            gap = (lead[cell] + setback[cell]) * slope[cell]
            lead[cell] = gap * gap if gap > 0 else 0
