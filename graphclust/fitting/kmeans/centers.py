"""The kinds of center that k-means can use, each with the cost that it minimizes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.fitting.kmeans.row_products import add_rows, multiply_rows
from graphclust.measures.blocks import Tiles, squared_lengths
from graphclust.model import Source
from graphclust.runtime import one_blas_thread, require_memory, run_in_chunks, run_tasks
from graphclust.runtime.arrays import Array, Floats, Ints, Matrix, group_by, starts_of_runs

CHUNK_DISTANCES, CHUNK_VALUES = 2**16, 2**21  # the most that one task computes, and reads
MEDOID_EXACT = 1024  # the largest cluster whose medoid is sought among all members
MEDOID_JURY, MEDOID_FINALISTS = 256, 32

Ruler = Callable[[Ints], Floats]  # gives the distance from each of some rows to each center


class Centers(ABC):
    """How centers are placed among the rows of a source, and how far rows are from them."""

    power = 1  # a row's cost is its distance to this power
    is_metric = True  # if so, a center's move bounds the change in every distance to it

    def __init__(self, source: Source) -> None:
        self.source, self.data, self.measure = source, source.data, source.measure

    def among(self, rows: Ints) -> "Centers":
        """Return the same kind, ready for many runs on these rows alone."""
        return self

    def at(self, rows: Ints) -> Array:
        """Return centers placed on these rows."""
        return dense(self.data[rows])

    def points(self, centers: Array) -> Matrix:
        """Return the coordinates of centers."""
        return centers

    def ruler(self, data: Matrix, centers: Array) -> Ruler:
        """Prepare to measure rows of ``data`` against these centers."""
        points = self.points(centers)
        return lambda rows: self.measure.block(data[rows], points)

    def shifts(self, old: Array, new: Array) -> Floats:
        """Return how far each center moved."""
        moves = new - old
        return np.abs(moves).sum(axis=1) if self.power == 1 else np.sqrt(squared_lengths(moves))

    def costs(self, distances: Floats) -> Floats:
        return distances**self.power

    @abstractmethod
    def updated(
        self, centers: Array, rows: Ints, labels: Ints, before: Ints, totals: dict[str, Floats]
    ) -> Array:
        """Return the best centers now that the labels of ``rows`` have changed from ``before``.

        ``totals`` lasts for one run. The center of a cluster without rows stays where it is.
        """

    def chunk(self, n_centers: int) -> int:
        """Return how many rows one task should measure."""
        width = 1 + self.data.size // self.data.shape[0]
        return max(64, min(CHUNK_DISTANCES // n_centers, CHUNK_VALUES // width))


class Means(Centers):
    """Squared Euclidean distance, from matrix products about an origin among the centers."""

    power = 2

    def ruler(self, data: Matrix, centers: Array) -> Ruler:
        origin = np.zeros(centers.shape[1])
        if not sparse.issparse(data):  # the median is not drawn away by a remote center
            origin = np.sort(centers, axis=0)[len(centers) // 2]
            centers = centers - origin
        axes, center_squares = np.multiply(centers.T, -2, order="C"), squared_lengths(centers)

        def distances(rows: Ints) -> Floats:
            squares, row_squares = multiply_rows(data, rows, origin, axes)
            squares += center_squares
            squares += row_squares[:, None]
            return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)

        return distances

    def updated(
        self, centers: Array, rows: Ints, labels: Ints, before: Ints, totals: dict[str, Floats]
    ) -> Array:
        sums = totals.setdefault("sums", np.zeros(centers.shape))
        for owners, sign in ((labels, 1), (before, -1)):
            moved = np.flatnonzero((labels != before) & (owners >= 0))
            add_rows(self.data, rows[moved], sign * self._factors[rows[moved]], owners[moved], sums)
        divisors = self._divisors(sums, np.bincount(labels, minlength=len(centers)))
        updated = sums / np.where(divisors > 0, divisors, 1)[:, None]
        updated[divisors == 0] = centers[divisors == 0]
        return updated

    @cached_property
    def _factors(self) -> Floats:
        """What each row is multiplied by before it is summed."""
        return np.ones(self.data.shape[0])

    def _divisors(self, sums: Floats, counts: Ints) -> Array:
        return counts


class Directions(Means):
    """Spherical k-means. The distance is the chord between unit vectors; the cost, 1 - cosine."""

    def at(self, rows: Ints) -> Array:
        return unit_rows(super().at(rows))

    def ruler(self, data: Matrix, centers: Array) -> Ruler:
        origin, axes = np.zeros(centers.shape[1]), np.ascontiguousarray(centers.T)

        def distances(rows: Ints) -> Floats:
            products, squares = multiply_rows(data, rows, origin, axes)
            return np.sqrt(np.maximum(2 - products * (2 * _unit_factors(squares))[:, None], 0))

        return distances

    def costs(self, distances: Floats) -> Floats:
        return distances**2 / 2

    @cached_property
    def _factors(self) -> Floats:
        rows, zeros = np.arange(self.data.shape[0]), np.zeros(self.data.shape[1])
        return _unit_factors(multiply_rows(self.data, rows, zeros, zeros[:, None])[1])

    def _divisors(self, sums: Floats, counts: Ints) -> Array:
        return np.sqrt(squared_lengths(sums)) * (counts > 0)


class _Recomputed(Centers):
    """Centers that are found afresh from the rows of each cluster that changed."""

    @abstractmethod
    def _best(self, members: Ints, center: Any) -> Any: ...

    def updated(
        self, centers: Array, rows: Ints, labels: Ints, before: Ints, totals: dict[str, Floats]
    ) -> Array:
        moved, (offsets, order) = labels != before, group_by(labels, len(centers))
        changed = np.intersect1d(np.append(labels[moved], before[moved]), labels).tolist()
        centers = centers.copy()
        centers[changed] = run_tasks(
            lambda c: self._best(rows[order[offsets[c] : offsets[c + 1]]], centers[c]), changed
        )
        return centers


class Medians(_Recomputed):
    """City-block distance to the median of each column."""

    def points(self, centers: Array) -> Matrix:
        return sparse.csr_array(centers) if sparse.issparse(self.data) else centers

    def _best(self, members: Ints, center: Any) -> Any:
        rows, median = self.data[members], np.zeros(len(center))
        columns: Any = slice(None)
        if sparse.issparse(rows):  # a column that is mostly zeros has median 0
            counts = np.bincount(rows.indices, minlength=len(center))
            columns = np.flatnonzero(2 * counts >= len(members))
            rows = rows[:, columns].toarray()
        ranked = np.ascontiguousarray(rows.T)
        ranked.sort(axis=1)  # quicker than np.median's two partitions
        middle = [(len(members) - 1) // 2, len(members) // 2]
        median[columns] = ranked[:, middle].mean(axis=1, dtype=np.float64)
        return median


class Medoids(_Recomputed):
    """Any measure. A center is the index of the member with the least total distance."""

    is_metric = False

    def among(self, rows: Ints) -> Centers:
        return _TabledMedoids(self.source, rows) if len(rows) <= MEDOID_EXACT else self

    def at(self, rows: Ints) -> Array:
        return np.array(rows, dtype=np.int64)

    def points(self, centers: Array) -> Matrix:
        return self.data[centers]

    def _best(self, members: Ints, center: Any) -> Any:
        candidates = members
        if len(members) > MEDOID_EXACT:  # members come in hash order, so a prefix is a sample
            estimates = self._total_distances(members, members[:MEDOID_JURY])
            candidates = members[np.argsort(estimates, kind="stable")[:MEDOID_FINALISTS]]
        if center in members:  # it stays unless another is better, so the cost never rises
            candidates = np.append(center, candidates)
        return candidates[self._total_distances(candidates, members).argmin()]

    def _total_distances(self, rows: Ints, others: Ints) -> Floats:
        tiles = Tiles(self.measure, self.data[np.append(rows, others)])
        totals = run_in_chunks(
            lambda start, stop: tiles(slice(start, stop), slice(len(rows), None)).sum(axis=1),
            len(rows),
            chunk=max(MEDOID_FINALISTS, CHUNK_DISTANCES // len(others)),
        )
        return np.concatenate(totals)


class _TabledMedoids(Medoids):
    """Medoids among so few rows that all their distances are measured once and looked up."""

    def __init__(self, source: Source, rows: Ints) -> None:
        super().__init__(source)
        everything = slice(0, len(rows))
        self.places = np.empty(source.n_rows, dtype=np.int64)
        self.places[rows] = np.arange(len(rows))
        with one_blas_thread():
            self.table = Tiles(self.measure, self.data[rows])(everything, everything)

    def ruler(self, data: Matrix, centers: Array) -> Ruler:
        distances = self.table[self.places[centers]].T
        return lambda rows: distances[self.places[rows]]

    def updated(
        self, centers: Array, rows: Ints, labels: Ints, before: Ints, totals: dict[str, Floats]
    ) -> Array:
        places, sums = self.places[rows], np.zeros((len(centers), len(self.table)))
        add_rows(self.table, places, np.ones(len(rows)), labels, sums)
        ranked = np.lexsort((rows != centers[labels], sums[labels, places], labels))
        best, centers = ranked[starts_of_runs(labels[ranked])], centers.copy()
        centers[labels[best]] = rows[best]
        return centers


def require_room_for_centers(source: Source, n_clusters: int) -> None:
    n_bytes = 4 * 8 * n_clusters * source.n_columns
    require_memory(n_bytes, f"Keeping {n_clusters:,} centers", "Lower n_clusters")


def dense(rows: Matrix) -> Floats:
    return np.asarray(rows.toarray() if sparse.issparse(rows) else rows, dtype=np.float64)


def unit_rows(rows: Floats) -> Floats:
    """Scale rows to length 1. A row of zeros stays as it is."""
    return rows * _unit_factors(squared_lengths(rows))[:, None]


def _unit_factors(squares: Floats) -> Floats:
    return 1 / np.sqrt(np.where(squares > 0, squares, 1))
