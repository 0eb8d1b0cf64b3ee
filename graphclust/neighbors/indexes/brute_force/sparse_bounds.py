"""Bounds for sparse rows, at a cost that follows the columns which they share.

A formula's totals for two rows are their totals against a row of zeros, corrected in each shared
column. The corrections cancel much of those totals, so the result is lowered by a margin.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from graphclust.measures.base import EmbeddedMeasure
from graphclust.measures.columnwise import ColumnwiseMeasure
from graphclust.measures.formulas import (
    Formula,
    Gaps,
    GapsOverSums,
    LargestGap,
    Mismatches,
    SquaredGaps,
    finish,
    fold,
)
from graphclust.model.source import Distance
from graphclust.neighbors.indexes.base import Rows
from graphclust.neighbors.indexes.brute_force.bounds import Bounds, Filler, formula_limits
from graphclust.runtime import kernel
from graphclust.runtime.arrays import Floats, Ints, Matrix, csr_parts, frozen


class Entries(NamedTuple):
    """Sparse rows or columns, and the totals of each row against zeros."""

    offsets: Ints
    indices: Ints
    values: Floats
    tops: Floats
    bottoms: Floats


class SharedColumnBounds(Bounds):
    """Bounds for sparse rows under a columnwise measure, or one that embeds them."""

    is_exact = False
    height, width = 64, 4096

    def __init__(self, measure: Distance, rows: Rows) -> None:
        super().__init__(measure, rows)
        self.formula: Formula = SquaredGaps()
        if isinstance(measure, ColumnwiseMeasure):
            self.formula = measure.formula(rows.data.shape[1])
        points = self._points(rows)
        self.postings = self._entries(points, points.tocsc())
        self.longest = int(np.diff(points.indptr).max())
        self.is_whole = self._sums_exactly(points)

    def filler(self, queries: Rows) -> Filler:
        points = self._points(queries)
        n_terms = self.longest + np.diff(points.indptr).max() + 8
        # With no margin, the many ties among counts need not be measured.
        is_whole = self.is_whole and self._sums_exactly(points)
        margin = 0.0 if is_whole else 8 * n_terms * float(np.finfo(np.float64).eps)
        cursors = self.postings.offsets[points.indices]
        is_largest = isinstance(self.formula, LargestGap)
        entries = self._entries(points, points)
        return partial(_fill, self.formula, is_largest, margin, entries, cursors, self.postings)

    def limits(self, distances: Floats) -> Floats:
        return formula_limits(self.measure, distances)

    def _points(self, rows: Rows) -> Matrix:
        block = rows.load()
        return self.measure.embed(block) if isinstance(self.measure, EmbeddedMeasure) else block

    def _sums_exactly(self, points: Matrix) -> bool:
        if isinstance(self.formula, Gaps | GapsOverSums):
            values = points.data
            return bool((values == np.rint(values)).all() and np.abs(values).sum() < 2**50)
        return isinstance(self.formula, Mismatches | LargestGap)

    def _entries(self, points: Matrix, stored: Matrix) -> Entries:
        tops, bottoms = np.empty((2, points.shape[0]))
        _fold_with_zeros(self.formula, *csr_parts(points), tops, bottoms)
        offsets, indices = frozen(stored.indptr, np.int64), frozen(stored.indices, np.uint32)
        return Entries(offsets, indices, frozen(stored.data, np.float64), tops, bottoms)


@kernel
def _fold_with_zeros(
    formula: Formula, offsets: Ints, columns: Ints, values: Floats, tops: Floats, bottoms: Floats
) -> None:
    for row in range(len(tops)):
        top = bottom = 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            top, bottom = fold(formula, top, bottom, values[entry], 0.0, columns[entry])
        tops[row], bottoms[row] = top, bottom


@kernel
def _fill(
    formula: Formula, is_largest: bool, margin: float, queries: Entries, cursors: Ints,
    postings: Entries, start: int, tile: Floats,
) -> None:  # fmt: skip
    offsets, ids, values = postings[:3]
    width = tile.shape[1]
    row_tops, row_bottoms = postings.tops[start:], postings.bottoms[start:]
    tops, bottoms = np.empty(width), np.empty(width)
    for query in range(len(tile)):
        own_top, own_bottom = queries.tops[query], queries.bottoms[query]
        for lane in range(width):
            both = max(own_top, row_tops[lane]) if is_largest else own_top + row_tops[lane]
            tops[lane], bottoms[lane] = both * (1 - margin), own_bottom + row_bottoms[lane]
        for entry in range(queries.offsets[query], queries.offsets[query + 1]):
            column, x, cursor = queries.indices[entry], queries.values[entry], cursors[entry]
            end = offsets[column + 1]
            x_top, x_bottom = fold(formula, 0.0, 0.0, x, 0.0, column)
            while cursor < end and ids[np.uint64(cursor)] < start + width:
                at, y = np.uint64(ids[np.uint64(cursor)] - start), values[np.uint64(cursor)]
                top, bottom = fold(formula, 0.0, 0.0, x, y, column)
                y_top, y_bottom = fold(formula, 0.0, 0.0, 0.0, y, column)
                if not is_largest:
                    tops[at] += top - (x_top + y_top)
                    bottoms[at] += bottom - (x_bottom + y_bottom)
                elif max(x_top, y_top) >= tops[at]:  # the largest value may have met its match
                    tops[at] = top
                cursor += 1
            cursors[entry] = cursor
        for lane in range(width):
            tile[query, lane] = finish(formula, tops[lane], bottoms[lane]) * (1 - margin)
