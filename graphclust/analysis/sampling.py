"""Samples of rows that do not depend on the order of the input, and the distances among them."""

from collections.abc import Callable

import numpy as np

from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Source
from graphclust.runtime import kernel
from graphclust.runtime.arrays import Floats, Ints, Matrix, csr_parts, group_by, owners_of

Parts = tuple[Ints, Ints, Floats]
WIDE = 100


def evenly_by_group(rows: Ints, groups: Ints, quotas: Ints) -> tuple[Ints, Ints]:
    """Apply `evenly` within each group. Return the picks, group by group, and their groups."""
    offsets, order = group_by(groups, len(quotas))
    sizes = np.diff(offsets)
    counts = np.minimum(sizes, quotas)
    starts = np.append(0, np.cumsum(counts))
    owners = owners_of(starts)
    steps = (np.arange(len(owners)) - starts[owners]) * sizes[owners] // counts[owners]
    return rows[order[offsets[owners] + steps]], owners


def distance_blocks(source: Source, rows: Ints, targets: Ints) -> Callable[[int, int], Floats]:
    """Return a function that measures from ``rows[start:stop]`` to every target.

    It takes a matrix product where the measure allows, whose rounding is of no matter to a mean or
    a histogram.
    """
    measure, data = source.measure, source.data
    if not isinstance(measure, EmbeddedMeasure) or (source.is_sparse and not measure.embeds_sparse):
        others = data[targets]
        return lambda start, stop: measure.block(data[rows[start:stop]], others)

    needed, places = np.unique(
        np.append(source.rank[rows], source.rank[targets]), return_inverse=True
    )
    points = measure.embed(data[source.order[needed]])
    prepare = _sparse_gaps if source.is_sparse else _dense_gaps
    gaps_of = prepare(points, places[: len(rows)], places[len(rows) :])

    def distances(start: int, stop: int) -> Floats:
        gaps = gaps_of(start, stop)
        return measure.distance_at(np.maximum(gaps, 0, out=gaps))

    return distances


def _dense_gaps(points: Floats, rows: Ints, targets: Ints) -> Callable[[int, int], Floats]:
    # Wide rows are seldom so close that float32 would cancel, and their product is the whole cost.
    dtype = points.dtype if points.shape[1] > WIDE else np.float64
    points = np.subtract(points, points.mean(axis=0), dtype=dtype)
    squares, ones = np.einsum("ij,ij->i", points, points), np.ones(len(points), dtype)
    left = np.column_stack([points, squares, ones])[rows]
    right = np.column_stack([-2 * points, ones, squares])[targets]
    return lambda start, stop: left[start:stop] @ right.T


def _sparse_gaps(points: Matrix, rows: Ints, targets: Ints) -> Callable[[int, int], Floats]:
    squares = np.bincount(owners_of(points.indptr), np.square(points.data), points.shape[0])
    left, right = csr_parts(points), csr_parts(points[targets].T.tocsr())

    def gaps(start: int, stop: int) -> Floats:
        found = np.add.outer(squares[rows[start:stop]], squares[targets], dtype=np.float64)
        _subtract_products(left, rows[start:stop], right, found)
        return found

    return gaps


@kernel
def _subtract_products(points: Parts, rows: Ints, postings: Parts, gaps: Floats) -> None:
    # SciPy would build this product as a sparse matrix, though nearly all of it is filled.
    (starts, columns, values), (firsts, holders, weights) = points, postings
    for place in range(len(rows)):
        line = gaps[place]
        for entry in range(starts[rows[place]], starts[rows[place] + 1]):
            column, twice = columns[entry], 2 * values[entry]
            for other in range(np.uint64(firsts[column]), np.uint64(firsts[column + 1])):
                line[np.uint32(holders[other])] -= twice * weights[other]
