"""The loops that apply any formula to rows: pair by pair, or a tile at a time."""

import numpy as np
from scipy import sparse

from graphclust.measures.formulas import Formula, finish, fold
from graphclust.runtime import kernel
from graphclust.runtime.arrays import Floats, Ints, Matrix, csr_parts, frozen

Parts = tuple[Ints, Ints, Floats]

PANEL = 128  # rows that are turned on their side at a time, so that one lane serves each
DEPTH = 24  # columns of them that fit in the fastest cache
HEIGHT = 256  # rows that pass a panel before the next is turned


def fold_pairs(formula: Formula, left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats:
    """Apply the formula to each ``left[rows[p]]`` and ``right[others[p]]``."""
    rows, others, out = frozen(rows, np.int32), frozen(others, np.int32), np.empty(len(rows))
    if sparse.issparse(left):
        _sparse_pairs(formula, csr_parts(left), rows, csr_parts(right), others, out)
    else:
        _dense_pairs(formula, frozen(left), rows, frozen(right), others, out)
    return out


def fold_tile(formula: Formula, left: Floats, right: Floats, others: Ints, out: Floats) -> None:
    """Fill ``out[i, j]`` for the dense rows ``left[i]`` and ``right[others[j]]``."""
    right, others = frozen(right), frozen(others, np.int32)
    for start in range(0, len(left), HEIGHT):
        part = slice(start, start + HEIGHT)
        _tile(formula, frozen(left[part], np.float64), right, others, out[part])


def fold_block(formula: Formula, left: Floats, right: Floats) -> Floats:
    """Apply the formula to every dense row of ``left`` with every row of ``right``."""
    out = np.empty((len(left), len(right)))
    fold_tile(formula, left, right, np.arange(len(right)), out)
    return out


@kernel
def _dense_pairs(
    formula: Formula, left: Floats, rows: Ints, right: Floats, others: Ints, out: Floats
) -> None:
    for pair in range(len(out)):
        row, other, top, bottom = np.uint32(rows[pair]), np.uint32(others[pair]), 0.0, 0.0
        for column in range(left.shape[1]):
            x, y = np.float64(left[row, column]), np.float64(right[other, column])
            top, bottom = fold(formula, top, bottom, x, y, column)
        out[pair] = finish(formula, top, bottom)


@kernel
def _sparse_pairs(
    formula: Formula, left: Parts, rows: Ints, right: Parts, others: Ints, out: Floats
) -> None:
    (x_starts, x_columns, xs), (y_starts, y_columns, ys) = left, right
    for pair in range(len(out)):
        i, i_end = x_starts[rows[pair]], x_starts[rows[pair] + 1]
        j, j_end = y_starts[others[pair]], y_starts[others[pair] + 1]
        top = bottom = 0.0
        while i < i_end or j < j_end:
            x_column = x_columns[np.uint64(i)] if i < i_end else 2**62
            y_column = y_columns[np.uint64(j)] if j < j_end else 2**62
            in_x, in_y = x_column <= y_column, y_column <= x_column
            # Multiplying by the flags avoids two branches that cannot be predicted.
            x = xs[np.uint64(i)] * in_x if i < i_end else 0.0
            y = ys[np.uint64(j)] * in_y if j < j_end else 0.0
            top, bottom = fold(formula, top, bottom, x, y, min(x_column, y_column))
            i += in_x
            j += in_y
        out[pair] = finish(formula, top, bottom)


@kernel
def _tile(formula: Formula, left: Floats, right: Floats, others: Ints, out: Floats) -> None:
    n_rows, last = len(left), left.shape[1] - 1
    panel = np.empty((DEPTH, PANEL))
    tops, bottoms = np.empty((n_rows, PANEL)), np.empty((n_rows, PANEL))
    for first in range(0, len(others), PANEL):
        width = min(PANEL, len(others) - first)
        for row in range(n_rows):
            for lane in range(width):
                tops[row, lane] = bottoms[row, lane] = 0.0
        for start in range(0, last + 1, DEPTH):
            # Columns go four at a time. Those past the last are zeros, which change nothing.
            depth = min(DEPTH, (last - start) // 4 * 4 + 4)
            for lane in range(width):
                other = np.uint32(others[first + lane])
                for place in range(depth):
                    column = np.uint64(start + place)
                    panel[place, lane] = right[other, column] if start + place <= last else 0.0
            for row in range(n_rows):
                for place in range(0, depth, 4):
                    at = start + place
                    b, c, d = min(at + 1, last), min(at + 2, last), min(at + 3, last)
                    xa, xb = left[row, at], left[row, b] if b > at else 0.0
                    xc, xd = left[row, c] if c > b else 0.0, left[row, d] if d > c else 0.0
                    for lane in range(width):
                        top, bottom = tops[row, lane], bottoms[row, lane]
                        top, bottom = fold(formula, top, bottom, xa, panel[place, lane], at)
                        top, bottom = fold(formula, top, bottom, xb, panel[place + 1, lane], b)
                        top, bottom = fold(formula, top, bottom, xc, panel[place + 2, lane], c)
                        top, bottom = fold(formula, top, bottom, xd, panel[place + 3, lane], d)
                        tops[row, lane], bottoms[row, lane] = top, bottom
        for row in range(n_rows):
            for lane in range(width):
                result = finish(formula, tops[row, lane], bottoms[row, lane])
                out[row, np.uint64(first + lane)] = result
