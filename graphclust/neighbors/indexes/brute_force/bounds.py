"""Lower bounds on distances, a tile at a time: what the tiled index needs of a measure."""

from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np
from scipy import sparse

from graphclust.measures.base import EmbeddedMeasure
from graphclust.measures.columnwise import ColumnwiseMeasure
from graphclust.measures.correlation import Correlation
from graphclust.measures.folding import fold_tile
from graphclust.measures.formulas import PoweredGaps, PoweredGapsFromBelow
from graphclust.model.source import Distance
from graphclust.neighbors.indexes.base import Rows
from graphclust.runtime.arrays import Floats, Matrix, frozen

# Fills a tile with the bounds from some queries to the indexed rows from a given one on.
# It is called for consecutive tiles, from the first row on, and none spans a multiple of `width`.
Filler = Callable[[int, Floats], None]


class Bounds:
    """The distances themselves, from the measure pair by pair. Subclasses know quicker ways."""

    is_exact = True  # whether the bounds are the distances, to the last bit
    height, width = 16, 1024  # of a tile; the width is a power of 2

    def __init__(self, measure: Distance, rows: Rows) -> None:
        self.measure, self.rows = measure, rows

    def filler(self, queries: Rows) -> Filler:
        def fill(start: int, tile: Floats) -> None:
            picks = np.repeat(queries.picks, tile.shape[1])
            others = np.tile(self.rows.picks[start : start + tile.shape[1]], queries.size)
            tile.flat[:] = self.measure.pairs(queries.data, picks, self.rows.data, others)

        return fill

    def limits(self, distances: Floats) -> Floats:
        """Return the bound that a pair at each distance cannot exceed."""
        return distances


class FormulaBounds(Bounds):
    """Bounds for dense rows under a columnwise measure."""

    height, width = 256, 1024

    def __init__(self, measure: ColumnwiseMeasure, rows: Rows) -> None:
        super().__init__(measure, rows)
        self.formula, self.is_exact = measure.formula(rows.data.shape[1]), measure.power == 1
        if isinstance(self.formula, PoweredGaps):
            self.formula = PoweredGapsFromBelow(measure.power)

    def filler(self, queries: Rows) -> Filler:
        return partial(self._fill, frozen(queries.load(), np.float64))

    def limits(self, distances: Floats) -> Floats:
        return formula_limits(self.measure, distances)

    def _fill(self, queries: Floats, start: int, tile: Floats) -> None:
        others = self.rows.picks[start : start + tile.shape[1]]
        fold_tile(self.formula, queries, self.rows.data, others, tile)


class CorrelationBounds(Bounds):
    """Bounds from matrix products, for the correlations that have no embedding to search."""

    is_exact = False
    height, width = 256, 512

    def __init__(self, measure: Distance, rows: Rows) -> None:
        super().__init__(measure, rows)
        self.units, self.offsets = _standardized(rows.load())
        self.slack = 8 * (rows.data.shape[1] + 8) * float(np.finfo(np.float64).eps)

    def filler(self, queries: Rows) -> Filler:
        return partial(self._fill, *_standardized(queries.load()))

    def limits(self, distances: Floats) -> Floats:
        return distances - 1 + self.slack

    def _fill(self, units: Matrix, offsets: Floats, start: int, tile: Floats) -> None:
        others = slice(start, start + tile.shape[1])
        if sparse.issparse(units):
            (self.units[others] @ units.T).toarray(out=tile.T)
            tile -= np.outer(offsets, self.offsets[others])
        else:
            np.matmul(units, self.units[others].T, out=tile)
        if not isinstance(self.measure, Correlation):
            np.abs(tile, out=tile)
        np.negative(tile, out=tile)


def formula_limits(measure: Distance, distances: Floats) -> Floats:
    """Return at least what the measure's formula, or its embedding, gives at these distances."""
    if isinstance(measure, EmbeddedMeasure):
        return measure.squared_gap(distances) * (1 + 1e-12)
    power = cast(ColumnwiseMeasure, measure).power
    with np.errstate(over="ignore"):
        return distances if power == 1 else (distances * (1 + 1e-12)) ** power * (1 + 1e-12)


def _standardized(rows: Matrix) -> tuple[Matrix, Floats]:
    """Return u and a such that the correlation of two rows is ``u u' - a a'``."""
    n_rows, n_columns = rows.shape
    if not sparse.issparse(rows):
        return Correlation().embed(rows)[:, :-1].copy(), np.zeros(n_rows)
    # Rows that are mostly full are centered outright, since their means could cancel badly.
    is_full = np.diff(rows.indptr) > n_columns / 2
    means = np.where(is_full, 0, rows.sum(axis=1) / n_columns)
    lengths = np.sqrt(np.maximum(rows.power(2).sum(axis=1) - n_columns * means**2, 0))
    scales = np.divide(1, lengths, out=np.zeros(n_rows), where=(lengths > 0) & ~is_full)
    units = sparse.diags_array(scales) @ rows
    if is_full.any():
        centered = sparse.csr_array(_standardized(rows[is_full].toarray())[0])
        units += sparse.eye_array(n_rows, format="csc")[:, is_full] @ centered
    return sparse.csr_array(units), means * scales * np.sqrt(n_columns)
