"""Euclidean and cosine distance: the measures that a matrix product can search."""

import numpy as np
from scipy import sparse

from graphclust.algorithms.prefetch import prefetch_row
from graphclust.measures.base import EmbeddedMeasure
from graphclust.measures.folding import Parts, fold_block, fold_pairs
from graphclust.measures.formulas import Angles, SquaredGaps
from graphclust.runtime import in_place, inner_kernel, kernel, summing_kernel
from graphclust.runtime.arrays import Floats, Ints, Matrix, csr_parts, frozen

AHEAD = 6  # pairs whose rows are fetched from memory before their turn


class Euclidean(EmbeddedMeasure):
    """Straight-line distance, from direct differences so that nothing cancels."""

    name = "euclidean"

    def pairs(self, left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats:
        return np.sqrt(_squared_gaps(left, rows, right, others))

    def block(self, left: Matrix, right: Matrix) -> Floats:
        squares = SquaredEuclidean().block(left, right)
        return np.sqrt(squares, out=squares)

    def embed(self, rows: Matrix) -> Matrix:
        return rows

    def squared_gap(self, distances: Floats) -> Floats:
        return distances * distances

    def distance_at(self, squared_gaps: Floats) -> Floats:
        return np.sqrt(squared_gaps)


class SquaredEuclidean(EmbeddedMeasure):
    """The square of the straight-line distance."""

    name = "sqeuclidean"

    def pairs(self, left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats:
        return _squared_gaps(left, rows, right, others)

    def block(self, left: Matrix, right: Matrix) -> Floats:
        if sparse.issparse(left):
            return super().block(left, right)
        return fold_block(SquaredGaps(), left, right)

    def embed(self, rows: Matrix) -> Matrix:
        return rows

    def squared_gap(self, distances: Floats) -> Floats:
        return distances

    def distance_at(self, squared_gaps: Floats) -> Floats:
        return squared_gaps


class Cosine(EmbeddedMeasure):
    """One minus the cosine of the angle. A row of zeros is at distance 1 from every row."""

    name = "cosine"
    bounded = True

    def pairs(self, left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats:
        rows, others, out = frozen(rows, np.int32), frozen(others, np.int32), np.empty(len(rows))
        if sparse.issparse(left):
            spread = np.zeros(left.shape[1])
            _sparse_cosine(csr_parts(left), rows, csr_parts(right), others, spread, out)
        else:
            _dense_cosine(frozen(left), rows, frozen(right), others, out)
        return out

    def block(self, left: Matrix, right: Matrix) -> Floats:
        if sparse.issparse(left):
            return super().block(left, right)
        return fold_block(Angles(), self.embed(left)[:, :-1], self.embed(right)[:, :-1])

    def embed(self, rows: Matrix) -> Matrix:
        """Scale rows to unit length. A row of zeros gets an axis of its own."""
        if sparse.issparse(rows):
            return _sparse_units(rows)
        units = np.empty((len(rows), rows.shape[1] + 1))
        units[:, :-1] = rows
        lengths = np.sqrt(np.einsum("ij,ij->i", units[:, :-1], units[:, :-1]))
        units[:, -1] = lengths == 0
        units /= np.where(lengths > 0, lengths, 1)[:, None]
        return units

    def squared_gap(self, distances: Floats) -> Floats:
        return 2 * distances + 1e-14  # the subtraction from 1 leaves an absolute error

    def distance_at(self, squared_gaps: Floats) -> Floats:
        return squared_gaps / 2


def _sparse_units(rows: Matrix) -> Matrix:
    (n_rows, n_columns), structure = rows.shape, (rows.indices, rows.indptr)
    squares = sparse.csr_array((rows.data * rows.data, *structure), rows.shape)
    lengths = np.sqrt(squares @ np.ones(n_columns))
    values = rows.data / np.repeat(np.where(lengths > 0, lengths, 1), np.diff(rows.indptr))
    units = sparse.csr_array((values, *structure), (n_rows, n_columns + 1))
    empty = np.flatnonzero(lengths == 0).astype(rows.indices.dtype)
    if not len(empty):
        return units
    axis = np.ones(len(empty)), (empty, np.full_like(empty, n_columns))
    return units + sparse.csr_array(axis, units.shape)


def _squared_gaps(left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats:
    if sparse.issparse(left):
        return fold_pairs(SquaredGaps(), left, rows, right, others)
    # Search measures so many wide pairs that the sum is worth reordering into lanes.
    rows, others, out = frozen(rows, np.int32), frozen(others, np.int32), np.empty(len(rows))
    _dense_squares(frozen(left), rows, frozen(right), others, out)
    return out


@inner_kernel
def _fetch_ahead(rows: Floats, picks: Ints, pair: int) -> None:
    prefetch_row(rows, np.int64(picks[min(pair + AHEAD, len(picks) - 1)]) * rows.shape[1])


@summing_kernel
@in_place
def _dense_squares(left: Floats, rows: Ints, right: Floats, others: Ints, out: Floats) -> None:
    for pair in range(len(out)):
        _fetch_ahead(right, others, pair)
        x, y = left[rows[pair]], right[others[pair]]
        total = 0.0
        for column in range(len(x)):
            gap = np.float64(x[column]) - np.float64(y[column])
            total += gap * gap
        out[pair] = total


@kernel
def cosine_distance(product: float, x_square: float, y_square: float) -> float:
    """Return one minus the cosine, from a dot product and two squared lengths."""
    if product == 0:
        return 1.0
    lengths = np.sqrt(x_square * y_square)  # one root keeps equal rows at exactly 0
    if not 1e-150 < lengths < 1e150:
        lengths = np.sqrt(x_square) * np.sqrt(y_square)
    return min(max(1 - product / lengths, 0.0), 2.0)


@summing_kernel
@in_place
def _dense_cosine(left: Floats, rows: Ints, right: Floats, others: Ints, out: Floats) -> None:
    for pair in range(len(out)):
        _fetch_ahead(right, others, pair)
        x, y = left[rows[pair]], right[others[pair]]
        product = x_square = y_square = 0.0
        for column in range(len(x)):
            a, b = np.float64(x[column]), np.float64(y[column])
            product += a * b
            x_square += a * a
            y_square += b * b
        out[pair] = cosine_distance(product, x_square, y_square)


@kernel
@in_place
def _sparse_cosine(
    left: Parts, rows: Ints, right: Parts, others: Ints, spread: Floats, out: Floats
) -> None:
    # A left row is spread out once for all of its consecutive pairs.
    (x_starts, x_columns, x), (y_starts, y_columns, y) = left, right
    pair = 0
    while pair < len(out):
        row = rows[pair]
        x_square = 0.0
        for i in range(x_starts[row], x_starts[row + 1]):
            spread[x_columns[i]] = x[i]
            x_square += x[i] * x[i]
        while pair < len(out) and rows[pair] == row:
            ahead = y_starts[others[min(pair + AHEAD, len(out) - 1)]]
            prefetch_row(y_columns, ahead)
            prefetch_row(y, ahead)
            prefetch_row(y, ahead + 32)
            product = y_square = 0.0
            for j in range(
                np.uint64(y_starts[others[pair]]), np.uint64(y_starts[others[pair] + 1])
            ):
                product += spread[np.uint32(y_columns[j])] * y[j]
                y_square += y[j] * y[j]
            out[pair] = cosine_distance(product, x_square, y_square)
            pair += 1
        for i in range(x_starts[row], x_starts[row + 1]):
            spread[x_columns[i]] = 0.0
