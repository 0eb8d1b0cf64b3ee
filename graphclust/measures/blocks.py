"""Distances between many rows of one matrix, from matrix products where the measure allows."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from graphclust.measures.base import EmbeddedMeasure
from graphclust.measures.folding import Parts
from graphclust.model.source import Distance
from graphclust.runtime import kernel
from graphclust.runtime.arrays import Floats, Matrix, csr_parts

NEAR = 1e-3  # of a row's squared length; below that, a product has lost over three digits
ORIGIN_ROWS = 255
WIDE = 100  # columns, from which rows are seldom so close that float32 would cancel


class Tiles:
    """Call it with two slices of ``rows`` for their distances, good to about twelve digits.

    With ``rough``, they are only good enough for a mean or a histogram, and come sooner.
    """

    def __init__(self, measure: Distance, rows: Matrix, *, rough: bool = False) -> None:
        self.measure, self.rows, self.rough = measure, rows, rough
        is_sparse = sparse.issparse(rows)
        if not isinstance(measure, EmbeddedMeasure) or (is_sparse and not measure.embeds_sparse):
            self.points = None
            return
        self.distance_at, points = measure.distance_at, measure.embed(rows)
        if is_sparse:
            self.points = points.astype(np.float64, copy=False)
        else:
            dtype = points.dtype if rough and points.shape[1] > WIDE else np.float64
            # Two more columns let one product give |x|² + |y|² - 2 x·y.
            self.points = np.ones((len(points), points.shape[1] + 2), dtype)
            origin = 0 if measure.bounded else _origin(points)
            np.subtract(points, origin, out=self.points[:, :-2], dtype=dtype)
        points = self.points if is_sparse else self.points[:, :-2]
        # Lengths of exactly 1 keep all rows that share nothing at one distance.
        self.squares = np.ones(rows.shape[0]) if measure.bounded else squared_lengths(points)
        if not is_sparse:
            self.points[:, -1] = self.squares

    def __call__(self, left: slice, right: slice) -> Floats:
        return self.against(right)(left)

    def against(self, right: slice) -> Callable[[slice], Floats]:
        """Return a function that measures from any slice of the rows to these."""
        if self.points is None:
            others = self.rows[right]
            return lambda left: self.measure.block(self.rows[left], others)
        gaps_of = self._squared_gaps(self.points, right)

        def distances(left: slice) -> Floats:
            gaps = gaps_of(left)
            if self.rough:
                return self.distance_at(np.maximum(gaps, 0, out=gaps))
            near = np.flatnonzero(gaps <= NEAR * self.squares[left, None])
            gaps.flat[near] = 0
            tile, (tails, heads) = self.distance_at(gaps), np.divmod(near, gaps.shape[1])
            tails, heads = tails + left.start, heads + right.start
            tile.flat[near] = self.measure.pairs(self.rows, tails, self.rows, heads)
            return tile

        return distances

    def _squared_gaps(self, points: Matrix, right: slice) -> Callable[[slice], Floats]:
        def of_dense(left: slice) -> Floats:
            factors = -2 * points[left]
            factors[:, -2], factors[:, -1] = self.squares[left], 1
            return factors @ points[right].T

        def of_sparse(left: slice) -> Floats:
            gaps = np.add.outer(self.squares[left], self.squares[right])
            _subtract_products(csr_parts(points), left.start, postings, gaps)
            return gaps

        if not sparse.issparse(points):
            return of_dense
        postings = csr_parts(points[right].T.tocsr())
        return of_sparse


def squared_lengths(rows: Matrix) -> Floats:
    if sparse.issparse(rows):
        return rows.power(2).sum(axis=1)
    return np.einsum("ij,ij->i", rows, rows)


def _origin(points: Floats) -> Floats:
    """Return a central point made of the data's own values, which keeps whole numbers exact."""
    sample = np.sort(points[:: 1 + len(points) // ORIGIN_ROWS], axis=0)
    return sample[len(sample) // 2]


@kernel
def _subtract_products(points: Parts, first: int, postings: Parts, gaps: Floats) -> None:
    # SciPy would build this product as a sparse matrix, though nearly all of it is filled.
    (starts, columns, values), (firsts, holders, weights) = points, postings
    for place in range(len(gaps)):
        line = gaps[place]
        for entry in range(starts[first + place], starts[first + place + 1]):
            column, twice = columns[entry], 2 * values[entry]
            for other in range(np.uint64(firsts[column]), np.uint64(firsts[column + 1])):
                line[np.uint32(holders[other])] -= twice * weights[other]
