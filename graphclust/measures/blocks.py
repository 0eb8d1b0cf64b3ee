"""Distances between many rows of one matrix, from matrix products where the measure allows."""

from typing import cast

import numpy as np
from scipy import sparse

from graphclust.measures.base import EmbeddedMeasure
from graphclust.model.source import Distance
from graphclust.runtime.arrays import Floats, Matrix

NEAR = 1e-3  # of a row's squared length; below that, a product has lost over three digits
ORIGIN_ROWS = 255


class Tiles:
    """Call it with two slices of ``rows`` for their distances, good to about twelve digits."""

    def __init__(self, measure: Distance, rows: Matrix) -> None:
        self.measure, self.rows, self.points = measure, rows, None
        is_sparse = sparse.issparse(rows)
        if measure.name in ("euclidean", "sqeuclidean"):
            self.points = rows.astype(np.float64)
            if not is_sparse:  # an origin made of the data's values keeps whole numbers exact
                sample = np.sort(rows[:: 1 + len(rows) // ORIGIN_ROWS], axis=0)
                self.points -= sample[len(sample) // 2]
            self.squares, self.factor = squared_lengths(self.points), -2.0
        elif measure.name == "cosine" or (measure.name == "correlation" and not is_sparse):
            self.points = cast(EmbeddedMeasure, measure).embed(rows)
            self.squares, self.factor = np.full(rows.shape[0], 0.5), -1.0

    def __call__(self, left: slice, right: slice) -> Floats:
        if self.points is None:
            return self.measure.block(self.rows[left], self.rows[right])
        tile = (self.factor * self.points[left]) @ self.points[right].T
        tile = tile.toarray() if sparse.issparse(tile) else tile
        tile += self.squares[right]
        tile += self.squares[left, None]
        near = np.flatnonzero(tile <= NEAR * self.squares[left, None])
        if self.measure.name == "euclidean":
            tile.flat[near] = 0
            np.sqrt(tile, out=tile)
        tails, heads = np.divmod(near, tile.shape[1])
        tails, heads = tails + left.start, heads + right.start
        tile.flat[near] = self.measure.pairs(self.rows, tails, self.rows, heads)
        return tile


def squared_lengths(rows: Matrix) -> Floats:
    if sparse.issparse(rows):
        return rows.power(2).sum(axis=1)
    return np.einsum("ij,ij->i", rows, rows)
