"""What k-means does with chosen rows, dense or sparse: in float64, and without copying them."""

import numpy as np
from scipy import sparse

from graphclust.runtime import in_place, kernel, summing_kernel
from graphclust.runtime.arrays import Floats, Ints, Matrix, csr_parts, frozen

BLOCK_VALUES = 2**14  # that are converted at a time, so that they stay in the cache

Parts = tuple[Ints, Ints, Floats]


def multiply_rows(data: Matrix, rows: Ints, origin: Floats, axes: Floats) -> tuple[Floats, Floats]:
    """Return ``(data[rows] - origin) @ axes`` and the squared lengths of those differences.

    For sparse data the origin must be 0.
    """
    products, squares = np.zeros((len(rows), axes.shape[1])), np.empty(len(rows))
    rows, axes = frozen(rows, np.int32), frozen(axes)
    if sparse.issparse(data):
        _multiply_sparse(csr_parts(data), rows, axes, products, squares)
    else:
        block = np.empty((min(len(rows), 16 + BLOCK_VALUES // len(axes)), len(axes)))
        _multiply_dense(frozen(data), rows, frozen(origin), axes, block, products, squares)
    return products, squares


def add_rows(data: Matrix, rows: Ints, factors: Floats, labels: Ints, sums: Floats) -> None:
    """Add each of ``data[rows]``, times its factor, to the row of ``sums`` that its label names."""
    terms = frozen(rows, np.int32), frozen(factors), frozen(labels, np.int64)
    if sparse.issparse(data):
        _add_sparse(csr_parts(data), *terms, sums)
    else:
        _add_dense(frozen(data), *terms, sums)


def mean_of(data: Matrix, rows: Ints, weights: Floats) -> Floats:
    total = np.zeros((1, data.shape[1]))
    add_rows(data, rows, weights, np.zeros(len(rows), dtype=np.int64), total)
    return total[0] / weights.sum()


@kernel
@in_place
def root_of_sums(table: Floats, by_row: Floats, by_column: Floats) -> None:
    """Add to each cell, and take the root. NumPy is slow to broadcast over short rows."""
    for i in range(len(by_row)):
        for j in range(len(by_column)):
            table[i, j] = np.sqrt(max(table[i, j] + by_column[j] + by_row[i], 0.0))


@summing_kernel
def _multiply_dense(
    data: Floats,
    rows: Ints,
    origin: Floats,
    axes: Floats,
    block: Floats,
    products: Floats,
    squares: Floats,
) -> None:
    for first in range(0, len(rows), max(1, len(block))):
        height = min(len(block), len(rows) - first)
        for i in range(height):
            row, total = np.uint32(rows[first + i]), 0.0
            for j in range(len(origin)):
                block[i, j] = gap = data[row, j] - origin[j]
                total += gap * gap
            squares[first + i] = total
        np.dot(block[:height], axes, products[first : first + height])


@summing_kernel
def _multiply_sparse(
    data: Parts, rows: Ints, axes: Floats, products: Floats, squares: Floats
) -> None:
    starts, columns, values = data
    for i in range(len(rows)):
        x, at = values[starts[rows[i]] : starts[rows[i] + 1]], columns[starts[rows[i]] :]
        # Four entries share each loop over the axes, which is short and costly to enter.
        for j in range(0, len(x) - 3, 4):
            a, b, c, d = at[j], at[j + 1], at[j + 2], at[j + 3]
            p, q, r, s = x[j], x[j + 1], x[j + 2], x[j + 3]
            for k in range(axes.shape[1]):
                products[i, k] += p * axes[a, k] + q * axes[b, k] + r * axes[c, k] + s * axes[d, k]
        for j in range(len(x) - len(x) % 4, len(x)):
            for k in range(axes.shape[1]):
                products[i, k] += x[j] * axes[at[j], k]
        total = 0.0
        for j in range(len(x)):
            total += x[j] * x[j]
        squares[i] = total


@kernel
def _add_dense(data: Floats, rows: Ints, factors: Floats, labels: Ints, sums: Floats) -> None:
    for i in range(len(rows)):
        x, total, factor = data[rows[i]], sums[labels[i]], factors[i]
        for j in range(len(x)):
            total[j] += factor * x[j]


@kernel
def _add_sparse(data: Parts, rows: Ints, factors: Floats, labels: Ints, sums: Floats) -> None:
    starts, columns, values = data
    for i in range(len(rows)):
        for entry in range(starts[rows[i]], starts[rows[i] + 1]):
            sums[labels[i], columns[entry]] += factors[i] * values[entry]
