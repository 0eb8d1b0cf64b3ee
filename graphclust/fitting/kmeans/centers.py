"""The kinds of center that k-means can use, each with the cost that it minimizes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.fitting.kmeans.row_products import add_rows, multiply_rows, root_of_sums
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

    def __init__(self, source: Source, weights: Floats) -> None:
        """``weights`` says how many times each row of the source counts."""
        self.data, self.measure, self.weights = source.data, source.measure, weights
        self.source = source

    def among(self, rows: Ints, weights: Floats) -> "Centers":
        """Return the same kind with these weights, ready for many runs on these rows alone."""
        local = copy(self)
        local.weights = np.empty(len(self.weights))
        local.weights[rows] = weights
        return local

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
            products, row_squares = multiply_rows(data, rows, origin, axes)
            root_of_sums(products, row_squares, center_squares)
            return products

        return distances

    def updated(
        self, centers: Array, rows: Ints, labels: Ints, before: Ints, totals: dict[str, Floats]
    ) -> Array:
        sums = totals.setdefault("sums", np.zeros(centers.shape))
        moved = np.flatnonzero(labels != before)
        factors = self._factors(rows[moved])
        add_rows(self.data, rows[moved], factors, labels[moved], sums)
        if before[0] >= 0:  # not the first pass
            add_rows(self.data, rows[moved], -factors, before[moved], sums)
        divisors = self._divisors(sums, np.bincount(labels, self.weights[rows], len(centers)))
        return np.divide(sums, divisors[:, None], out=centers.copy(), where=divisors[:, None] > 0)

    def _factors(self, rows: Ints) -> Floats:
        """Return what each row is multiplied by before it is summed."""
        return self.weights[rows]

    def _divisors(self, sums: Floats, counts: Array) -> Array:
        return counts


class Directions(Means):
    """Spherical k-means. The distance is the chord between unit vectors; the cost, 1 - cosine."""

    def __init__(self, source: Source, weights: Floats) -> None:
        super().__init__(source, weights)
        rows, zeros = np.arange(source.n_rows), np.zeros(source.n_columns)
        squares = multiply_rows(self.data, rows, zeros, zeros[:, None])[1]
        self._inverse_lengths = _unit_factors(squares)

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

    def _factors(self, rows: Ints) -> Floats:
        return self.weights[rows] * self._inverse_lengths[rows]

    def _divisors(self, sums: Floats, counts: Array) -> Array:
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
        rows, weights, median = self.data[members], self.weights[members], np.zeros(len(center))
        columns: Any = slice(None)
        if sparse.issparse(rows):  # a column that is mostly zeros has median 0
            held = np.bincount(rows.indices, np.repeat(weights, np.diff(rows.indptr)), len(center))
            columns = np.flatnonzero(2 * held >= weights.sum())
            rows = rows[:, columns].toarray()
        median[columns] = _weighted_medians(rows, weights)
        return median


class Medoids(_Recomputed):
    """Any measure. A center is the index of the member with the least total distance."""

    is_metric = False

    def among(self, rows: Ints, weights: Floats) -> Centers:
        local = super().among(rows, weights)
        if len(rows) > MEDOID_EXACT:
            return local
        return _TabledMedoids(self.source, local.weights, rows)

    def at(self, rows: Ints) -> Array:
        return np.array(rows, dtype=np.int64)

    def points(self, centers: Array) -> Matrix:
        return self.data[centers]

    def _best(self, members: Ints, center: Any) -> Any:
        candidates, weights = members, self.weights[members]
        if len(members) > MEDOID_EXACT:
            estimates = self._total_distances(members, *by_weight(members, weights, MEDOID_JURY))
            candidates = members[np.argsort(estimates, kind="stable")[:MEDOID_FINALISTS]]
        if center in members:  # it stays unless another is better, so the cost never rises
            candidates = np.append(center, candidates)
        return candidates[self._total_distances(candidates, members, weights).argmin()]

    def _total_distances(self, rows: Ints, others: Ints, weights: Floats) -> Floats:
        tiles = Tiles(self.measure, self.data[np.append(rows, others)])
        totals = run_in_chunks(
            lambda start, stop: tiles(slice(start, stop), slice(len(rows), None)) @ weights,
            len(rows),
            chunk=max(MEDOID_FINALISTS, CHUNK_DISTANCES // len(others)),
        )
        return np.concatenate(totals)


class _TabledMedoids(Medoids):
    """Medoids among so few rows that all their distances are measured once and looked up."""

    def __init__(self, source: Source, weights: Floats, rows: Ints) -> None:
        super().__init__(source, weights)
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
        add_rows(self.table, places, self.weights[rows], labels, sums)
        ranked = np.lexsort((rows != centers[labels], sums[labels, places], labels))
        best, centers = ranked[starts_of_runs(labels[ranked])], centers.copy()
        centers[labels[best]] = rows[best]
        return centers


def by_weight(rows: Ints, weights: Floats, size: int) -> tuple[Ints, Floats]:
    """Draw ``size`` times in proportion to weight. Return the rows drawn, and how often each was.

    The rows come in hash order, so evenly spaced draws are a fair sample.
    """
    totals = np.cumsum(weights)
    counts = np.diff(np.floor(totals * (size / totals[-1]) + 0.5), prepend=0)
    return rows[counts > 0], counts[counts > 0]


def _weighted_medians(rows: Floats, weights: Floats) -> Floats:
    """Return each column's median, as if each row were repeated as often as its weight says."""
    total = weights.sum()
    if total <= 4 * len(rows) and (weights % 1 == 0).all():  # a plain sort is far quicker
        ranked = np.repeat(rows.T, weights.astype(np.intp), axis=1)
        ranked.sort(axis=1)
        return ranked[:, [int(total - 1) // 2, int(total) // 2]].mean(axis=1, dtype=np.float64)
    order = np.argsort(rows, axis=0)
    shares = np.cumsum(weights[order], axis=0) / total
    middle = np.array([(shares < 0.5 + slack).sum(axis=0) for slack in (-1e-12, 1e-12)])
    ends = np.take_along_axis(rows, np.take_along_axis(order, middle, axis=0), axis=0)
    return ends.mean(axis=0, dtype=np.float64)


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
