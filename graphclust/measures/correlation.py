"""Distances from Pearson's correlation between two rows."""

import numpy as np
from scipy import sparse

from graphclust.measures.base import EmbeddedMeasure, Measure
from graphclust.measures.folding import Parts, fold_block
from graphclust.measures.formulas import Angles
from graphclust.measures.products import Cosine, cosine_distance
from graphclust.runtime import kernel, summing_kernel
from graphclust.runtime.arrays import Floats, Ints, Matrix, csr_parts, frozen


class Correlation(EmbeddedMeasure):
    """One minus the correlation. A constant row is at distance 1 from every row."""

    name = "correlation"
    bounded = True
    embeds_sparse = False  # centering would fill the rows

    def pairs(self, left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats:
        rows, others, out = frozen(rows, np.int32), frozen(others, np.int32), np.empty(len(rows))
        if sparse.issparse(left):
            _sparse_pairs(csr_parts(left), rows, csr_parts(right), others, left.shape[1], out)
        else:
            _dense_pairs(frozen(left), rows, frozen(right), others, out)
        return out

    def block(self, left: Matrix, right: Matrix) -> Floats:
        if sparse.issparse(left):
            return super().block(left, right)
        return fold_block(Angles(), self.embed(left)[:, :-1], self.embed(right)[:, :-1])

    def embed(self, rows: Matrix) -> Matrix:
        centered = np.subtract(rows, rows[:, :1], dtype=np.float64)  # constant rows become exact 0
        centered -= centered.mean(axis=1, keepdims=True)
        return Cosine().embed(centered)

    def squared_gap(self, distances: Floats) -> Floats:
        return Cosine().squared_gap(distances)

    def distance_at(self, squared_gaps: Floats) -> Floats:
        return Cosine().distance_at(squared_gaps)


class AbsoluteCorrelation(Measure):
    """One minus the size of the correlation, so that a row and its mirror image are alike."""

    name = "abs_correlation"
    bounded = True

    def pairs(self, left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats:
        distances = Correlation().pairs(left, rows, right, others)
        return np.minimum(distances, 2 - distances)

    def block(self, left: Matrix, right: Matrix) -> Floats:
        distances = Correlation().block(left, right)
        return np.minimum(distances, 2 - distances)


@summing_kernel
def _mean(values: Floats, n_columns: int) -> float:
    """Return the mean of a row whose other columns are 0, exactly if the row is constant."""
    origin = np.float64(values[0]) if len(values) == n_columns else 0.0
    total = 0.0
    for column in range(len(values)):
        total += values[column] - origin if values[column] != origin else 0.0
    return origin + total / n_columns


@summing_kernel
def _dense_pairs(left: Floats, rows: Ints, right: Floats, others: Ints, out: Floats) -> None:
    for pair in range(len(out)):
        x, y = left[rows[pair]], right[others[pair]]
        x_mean, y_mean = _mean(x, len(x)), _mean(y, len(y))
        product = x_square = y_square = 0.0
        for column in range(len(x)):
            a, b = x[column] - x_mean, y[column] - y_mean
            product += a * b
            x_square += a * a
            y_square += b * b
        out[pair] = cosine_distance(product, x_square, y_square)


@kernel
def _sparse_pairs(
    left: Parts, rows: Ints, right: Parts, others: Ints, n_columns: int, out: Floats
) -> None:
    (x_starts, x_columns, x), (y_starts, y_columns, y) = left, right
    for pair in range(len(out)):
        i, i_end = x_starts[rows[pair]], x_starts[rows[pair] + 1]
        j, j_end = y_starts[others[pair]], y_starts[others[pair] + 1]
        x_mean, y_mean = _mean(x[i:i_end], n_columns), _mean(y[j:j_end], n_columns)
        product = x_square = y_square = 0.0
        n_empty = n_columns
        while i < i_end or j < j_end:
            in_x = j == j_end or (i < i_end and x_columns[i] <= y_columns[j])
            in_y = i == i_end or (j < j_end and y_columns[j] <= x_columns[i])
            a, b = (x[i] if in_x else 0.0) - x_mean, (y[j] if in_y else 0.0) - y_mean
            product, x_square, y_square = product + a * b, x_square + a * a, y_square + b * b
            i, j, n_empty = i + in_x, j + in_y, n_empty - 1
        out[pair] = cosine_distance(
            product + n_empty * (x_mean * y_mean),
            x_square + n_empty * (x_mean * x_mean),
            y_square + n_empty * (y_mean * y_mean),
        )
