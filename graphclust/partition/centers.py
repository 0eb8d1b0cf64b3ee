"""The kinds of center that k-means can use, each with the cost that it minimizes."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.model import Source
from graphclust.runtime import require_memory, run_in_chunks, run_tasks
from graphclust.runtime.arrays import Array, Floats, Ints, Matrix, group_by

CHUNK_VALUES = 2**17  # of the rows that a task converts to float64: about a core's cache
MEDOID_EXACT = 1024  # the largest cluster whose medoid is sought among all members
MEDOID_JURY, MEDOID_FINALISTS = 256, 32


class Centers(ABC):
    """How centers are placed among the rows of a source, and how far rows are from them."""

    power = 1  # a row's cost is its distance to this power
    is_metric = True  # if so, a center's move bounds the change in every distance to it

    def __init__(self, source: Source) -> None:
        self.data, self.measure = source.data, source.measure

    def at(self, rows: Ints) -> Array:
        """Return centers placed on these rows."""
        return dense(self.data[rows])

    def points(self, centers: Array) -> Matrix:
        """Return the coordinates of centers."""
        return centers

    def distances(self, rows: Matrix, centers: Array) -> Floats:
        """Return the distance from each row to each center."""
        return self.measure.block(rows, self.points(centers))

    def shifts(self, old: Array, new: Array) -> Floats:
        """Return how far each center moved."""
        return np.linalg.norm(new - old, ord=self.power, axis=1)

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
        width = self.data.nnz / self.data.shape[0] if sparse.issparse(self.data) else None
        return int(max(256, CHUNK_VALUES / max(n_centers, width or self.data.shape[1])))


class Means(Centers):
    """Squared Euclidean distance, from matrix products about an origin among the centers."""

    power = 2

    def distances(self, rows: Matrix, centers: Array) -> Floats:
        if not sparse.issparse(rows):
            origin = centers.mean(axis=0)
            rows, centers = rows - origin, centers - origin
        squares = rows @ centers.T
        squares *= -2
        squares += squared_lengths(centers)
        squares += squared_lengths(rows)[:, None]
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)

    def updated(
        self, centers: Array, rows: Ints, labels: Ints, before: Ints, totals: dict[str, Floats]
    ) -> Array:
        moved = np.flatnonzero(labels != before)

        def change(start: int, stop: int) -> Floats:
            part = moved[start:stop]
            owners = np.column_stack([labels[part], before[part]]).ravel() % (len(centers) + 1)
            signs = np.tile([1.0, -1.0], len(part)), owners, 2 * np.arange(len(part) + 1)
            flow = sparse.csc_array(signs, shape=(len(centers) + 1, len(part)))
            return dense(flow @ self._terms(self.data[rows[part]]))[:-1]

        chunk = max(self.chunk(1), len(moved) // 64 + 1)
        totals["sums"] = sum(run_in_chunks(change, len(moved), chunk=chunk), totals.get("sums", 0))
        divisors = self._divisors(totals["sums"], np.bincount(labels, minlength=len(centers)))
        return np.divide(totals["sums"], divisors, out=centers.copy(), where=divisors > 0)

    def _terms(self, rows: Matrix) -> Matrix:
        return rows

    def _divisors(self, sums: Floats, counts: Ints) -> Array:
        return counts[:, None]


class Directions(Means):
    """Spherical k-means. The distance is the chord between unit vectors; the cost, 1 - cosine."""

    def at(self, rows: Ints) -> Array:
        return dense(unit_rows(self.data[rows]))

    def distances(self, rows: Matrix, centers: Array) -> Floats:
        rows = rows.astype(np.float64, copy=False)
        lengths = np.sqrt(squared_lengths(rows))
        cosines = rows @ centers.T / np.where(lengths > 0, lengths, 1)[:, None]
        return np.sqrt(np.maximum(2 - 2 * cosines, 0))

    def costs(self, distances: Floats) -> Floats:
        return distances**2 / 2

    def _terms(self, rows: Matrix) -> Matrix:
        return unit_rows(rows)

    def _divisors(self, sums: Floats, counts: Ints) -> Array:
        return (np.sqrt(squared_lengths(sums)) * (counts > 0))[:, None]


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
        right = self.data[others]
        totals = run_in_chunks(
            lambda start, stop: self.measure.block(self.data[rows[start:stop]], right).sum(axis=1),
            len(rows),
            chunk=max(8, CHUNK_VALUES // len(others)),
        )
        return np.concatenate(totals)


def require_room_for_centers(source: Source, n_clusters: int) -> None:
    n_bytes = 4 * 8 * n_clusters * source.n_columns
    require_memory(n_bytes, f"Keeping {n_clusters:,} centers", "Lower n_clusters")


def dense(rows: Matrix) -> Floats:
    return np.asarray(rows.toarray() if sparse.issparse(rows) else rows, dtype=np.float64)


def squared_lengths(rows: Matrix) -> Floats:
    if sparse.issparse(rows):
        return rows.power(2).sum(axis=1)
    return np.einsum("ij,ij->i", rows, rows)


def unit_rows(rows: Matrix) -> Matrix:
    """Scale rows to length 1, in float64. A row of zeros stays as it is."""
    rows = rows.astype(np.float64, copy=False)
    lengths = np.sqrt(squared_lengths(rows))
    scales = 1 / np.where(lengths > 0, lengths, 1)
    return sparse.diags_array(scales) @ rows if sparse.issparse(rows) else rows * scales[:, None]
