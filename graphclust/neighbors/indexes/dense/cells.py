"""Sketched rows sorted into k-means cells, and how far a query must be from each cell."""

import threading
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphclust.algorithms.simd import LANES
from graphclust.neighbors.indexes.base import Rows
from graphclust.neighbors.indexes.dense.scan import tiles_of
from graphclust.neighbors.indexes.dense.sketch import Sketch, as_probes
from graphclust.runtime import in_place, kernel, run_in_chunks
from graphclust.runtime.arrays import Bools, Floats, Ints, group_by, starts_of_runs
from graphclust.runtime.memory import scratch_array

SAMPLED_PER_CELL = 24
LLOYD_STEPS = 3
LLOYD_ROWS = 12_000  # few cells can afford a larger sample


class Placed(NamedTuple):
    """Rows in the order of their cells."""

    rows: Rows
    points: Floats
    homes: Ints
    origins: Ints  # where each stood before sorting
    are_indexed: bool = False

    def take(self, positions: Ints | slice) -> "Placed":
        arrays = self.points[positions], self.homes[positions], self.origins[positions]
        return Placed(self.rows.take(positions), *arrays, self.are_indexed)


class Visits(NamedTuple):
    """Runs of queries that share a home, each with a cell that some of them may need to visit.

    A query's gap to the cell is ``(scores[line + query] - bases[query] + setback) * slope``.
    """

    starts: Ints
    stops: Ints
    homes: Ints
    cells: Ints
    lines: Ints
    setbacks: Floats
    slopes: Floats
    scores: Floats
    bases: Floats


class Cells:
    """A partition of the indexed rows, with a separating slab between each pair of cells."""

    def __init__(self, sketch: Sketch, rows: Rows, cell_size: int) -> None:
        self.sketch = sketch
        points = self._sketched(rows)
        n_cells = rows.size // cell_size
        centers = _lloyd(sketch, points, n_cells) if n_cells > 1 else points[:1, :-3]
        centers, lengths = _in_tour_order(centers)
        self.centers = sketch.of_centers(centers)
        homes, self.setbacks = self._settle(points)
        self.placed = self._sorted(rows, points, homes)._replace(are_indexed=True)
        self.offsets = np.searchsorted(self.placed.homes, np.arange(len(centers) + 1))
        self.tiles = tiles_of(self.offsets)
        # How much distance one unit of lead is worth, between each two centers.
        self.slopes: Floats = np.zeros(lengths.shape, dtype=sketch.dtype)
        np.divide(0.5, lengths, out=self.slopes, where=lengths > 1e-18)

    def place(self, rows: Rows) -> Placed:
        """Sort new rows by their nearest cell."""
        points = self._sketched(rows)
        homes = run_in_chunks(lambda a, b: self._nearest(points[a:b])[0], rows.size, chunk=512)
        return self._sorted(rows, points, np.concatenate(homes))

    def gaps(self, queries: Placed, cells: Ints | None = None) -> Floats:
        """Return a lower bound on the squared distance from each query to each cell's rows.

        ``cells``, in rising order, must include the queries' own.
        """
        cells = np.arange(len(self.centers)) if cells is None else cells
        scores = as_probes(queries.points) @ self.centers[cells].T
        bases = self._bases(
            queries.points, queries.homes, scores, cells.searchsorted(queries.homes)
        )
        homes, places = np.unique(queries.homes, return_inverse=True)
        setbacks, slopes = (table[homes].take(cells, 1) for table in (self.setbacks, self.slopes))
        _scores_to_gaps(scores, bases, places, setbacks, slopes)
        return scores

    def in_reach(self, queries: Placed, reaches: Floats) -> tuple[Floats, Ints]:
        """Return `gaps` to only the cells that may be within reach, and tiles that match them."""
        if not queries.are_indexed:
            return self.gaps(queries), self.tiles
        is_near = np.logical_or.reduce(self._near_homes(queries, reaches))
        tiles = self.tiles[is_near[self.tiles[:, 0]]]
        tiles[:, 0] = (np.cumsum(is_near) - 1)[tiles[:, 0]]
        return self.gaps(queries, np.flatnonzero(is_near)), tiles

    def home_visits(self, queries: Placed) -> Visits:
        """Send each query to its own cell."""
        starts, stops, homes = _runs(queries)
        zeros = np.zeros(queries.rows.size + LANES, np.float32)
        return Visits(starts, stops, homes, homes, 0 * homes, zeros, zeros, zeros, zeros)

    def further_visits(self, queries: Placed, reaches: Floats) -> Visits:
        """Send queries to the other cells that may be within reach, those nearest home first."""
        starts, stops, homes = _runs(queries)
        is_near = self._near_homes(queries, reaches)
        cells, size = np.flatnonzero(np.logical_or.reduce(is_near)), queries.rows.size
        scores: Floats = np.empty((len(cells) + LANES // size + 1, size), self.sketch.dtype)
        scores[len(cells) :] = 0  # room for reading a whole vector
        np.matmul(self.centers[cells], as_probes(queries.points).T, out=scores[: len(cells)])
        bases = self._bases(
            queries.points, queries.homes, scores.T, cells.searchsorted(queries.homes)
        )
        is_near[np.arange(len(homes)), homes] = False
        runs, others = np.nonzero(is_near)
        order = np.lexsort((-self.slopes[homes[runs], others], runs))
        runs, others = runs[order], others[order]
        pairs = homes[runs], others
        numbers = (
            self.setbacks[pairs],
            self.slopes[pairs],
            scores.ravel(),
            np.pad(bases, (0, LANES)),
        )
        return Visits(
            starts[runs], stops[runs], *pairs, size * cells.searchsorted(others),
            *(part.astype(np.float32, copy=False) for part in numbers),
        )  # fmt: skip

    def _near_homes(self, queries: Placed, reaches: Floats) -> Bools:
        """Mark, for each run of queries, the cells that no slab puts out of its reach."""
        starts, _, homes = _runs(queries)
        longest = np.sqrt(np.fmax(np.fmax.reduceat(reaches, starts), 0))
        is_near = np.tile(np.diff(self.offsets) > 0, (len(homes), 1))
        if queries.are_indexed:  # new rows may lie inside the slabs
            with np.errstate(invalid="ignore"):  # an empty cell has no setback
                slabs = (self.setbacks[homes] + self.setbacks[:, homes].T) * self.slopes[homes]
            is_near &= slabs <= 1.001 * longest[:, None]
        is_near[np.arange(len(homes)), homes] = True
        return is_near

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
            for first in range(start, stop, 256):  # a block that stays in the cache
                part = slice(first, min(first + 256, stop))
                homes[part], scores = self._nearest(points[part])
                bases = self._bases(points[part], homes[part], scores, homes[part])
                with lock:
                    _lower(least_leads, homes[part], scores, bases)

        run_in_chunks(settle, len(points), label="Indexing")
        return homes, np.ascontiguousarray(least_leads.T)

    def _nearest(self, points: Floats) -> tuple[Ints, Floats]:
        """Return each point's cell, and its squared distance to every center."""
        scores = as_probes(points) @ self.centers.T
        return scores.argmin(axis=1).astype(np.int32), scores

    def _bases(self, points: Floats, homes: Ints, scores: Floats, columns: Ints) -> Floats:
        """Return what to take off the scores to get leads: how much farther each center is."""
        rounding = 3 * self.sketch.margin * (points[:, -2] + self.centers[homes, -2]) + 1e-29
        return scores[np.arange(len(points)), columns] + rounding

    def _sorted(self, rows: Rows, points: Floats, homes: Ints) -> Placed:
        order = group_by(homes, len(self.centers))[1].astype(np.int32)
        moved = scratch_array(points.shape, points.dtype, like=rows.data)
        run_in_chunks(lambda a, b: points.take(order[a:b], 0, moved[a:b], "clip"), rows.size)
        return Placed(rows.take(order), moved, homes[order], order)


def _runs(queries: Placed) -> tuple[Ints, Ints, Ints]:
    """Return the start, the stop and the home of each run of queries that share a cell."""
    starts = np.flatnonzero(starts_of_runs(queries.homes))
    return starts, np.append(starts[1:], len(queries.homes)), queries.homes[starts].astype(np.int64)


def _lloyd(sketch: Sketch, points: Floats, n_cells: int) -> Floats:
    """Return rough k-means centers, each near enough rows to fill a matrix product."""
    n_sampled = int(np.clip(LLOYD_ROWS / n_cells, SAMPLED_PER_CELL, 3 * SAMPLED_PER_CELL)) * n_cells
    sample = np.asarray(points[-n_sampled:])
    probes, centers = as_probes(sample), sample[:n_cells, :-3]
    for step in range(LLOYD_STEPS):
        homes = _nearest_center(probes, sketch.of_centers(centers))
        counts = np.bincount(homes, minlength=len(centers))
        shares = (1 / counts[homes]).astype(sample.dtype)
        means = sparse.csc_array((shares, homes, np.arange(len(homes) + 1))) @ sample[:, :-3]
        least = min(int(counts.max()), SAMPLED_PER_CELL // 4 if step == LLOYD_STEPS - 1 else 1)
        centers = means[counts[: len(means)] >= least]
    return centers


def _nearest_center(probes: Floats, centers: Floats) -> Ints:
    parts = run_in_chunks(lambda a, b: (probes[a:b] @ centers.T).argmin(1), len(probes), chunk=1024)
    return np.concatenate(parts)


def _in_tour_order(centers: Floats) -> tuple[Floats, Floats]:
    """Put near centers side by side, so that a run of queries shares the cells that it visits.

    Also returns the distances between them.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import pdist, squareform

    lengths = pdist(centers)
    order = leaves_list(linkage(lengths, "ward")) if len(lengths) else np.zeros(1, dtype=int)
    return centers[order], squareform(lengths)[np.ix_(order, order)]


@kernel
@in_place
def _lower(setbacks: Floats, homes: Ints, scores: Floats, bases: Floats) -> None:
    for row in range(len(homes)):
        lowest, score, base = setbacks[homes[row]], scores[row], bases[row]
        for cell in range(len(score)):
            lowest[cell] = min(lowest[cell], score[cell] - base)


@kernel
@in_place
def _scores_to_gaps(
    scores: Floats, bases: Floats, homes: Ints, setbacks: Floats, slopes: Floats
) -> None:
    for row in range(len(homes)):
        score, base, setback, slope = (
            scores[row],
            bases[row],
            setbacks[homes[row]],
            slopes[homes[row]],
        )
        for cell in range(len(score)):
            gap = (score[cell] - base + setback[cell]) * slope[cell]
            score[cell] = gap * gap if gap > 0 else 0
