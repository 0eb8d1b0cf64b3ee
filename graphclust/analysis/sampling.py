"""Samples of rows that do not depend on the order of the input, and the distances among them."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Source
from graphclust.runtime.arrays import Floats, Ints, group_by, owners_of


def evenly(rows: Ints, size: int) -> Ints:
    """Pick up to ``size`` rows at even steps. In rank order, repeated rows keep their share."""
    return rows if len(rows) <= size else rows[np.arange(size) * len(rows) // size]


def evenly_by_group(rows: Ints, groups: Ints, quotas: Ints) -> tuple[Ints, Ints]:
    """Apply `evenly` within each group. Return the picks, group by group, and their groups."""
    offsets, order = group_by(groups, len(quotas))
    sizes = np.diff(offsets)
    counts = np.minimum(sizes, quotas)
    starts = np.append(0, np.cumsum(counts))
    owners = owners_of(starts)
    steps = (np.arange(len(owners)) - starts[owners]) * sizes[owners] // counts[owners]
    return rows[order[offsets[owners] + steps]], owners


def distances_to(source: Source, targets: Ints) -> Callable[[Ints], Floats]:
    """Return a function from rows to their distances from every target.

    It takes a matrix product where the measure allows, whose rounding is of no matter to a mean or
    a histogram.
    """
    measure, data = source.measure, source.data
    if not isinstance(measure, EmbeddedMeasure) or (source.is_sparse and not measure.embeds_sparse):
        others = data[targets]
        return lambda rows: measure.block(data[rows], others)

    points = measure.embed(data[targets]).astype(np.float64)
    origin = None if source.is_sparse else points.mean(axis=0)  # or an offset would cancel
    if origin is not None:
        points -= origin
    columns = -2 * (points.T.tocsr() if source.is_sparse else points.T)
    squares = _squared_lengths(points)
    at_one, at_two = measure.squared_gap(np.array([1.0, 2.0]))
    is_root = at_two > 3 * at_one  # gaps grow either with the distance or with its square

    def distances(rows: Ints) -> Floats:
        queries = measure.embed(data[rows])
        queries = queries.astype(np.float64) if origin is None else queries - origin
        gaps = queries @ columns
        gaps = gaps.toarray() if sparse.issparse(gaps) else gaps
        gaps += squares
        gaps += _squared_lengths(queries)[:, None]
        np.maximum(gaps, 0, out=gaps)
        return np.sqrt(gaps, out=gaps) if is_root else np.divide(gaps, at_one, out=gaps)

    return distances


def _squared_lengths(points: Floats) -> Floats:
    if sparse.issparse(points):
        return np.asarray(sparse.csr_array(points).power(2).sum(axis=1))
    return np.einsum("ij,ij->i", points, points)
