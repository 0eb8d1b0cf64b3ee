"""What the preparation of columns measures. Rows are read in hash order, so sums repeat exactly."""

from typing import Literal

import numpy as np
from scipy import sparse

from graphclust.model import Source
from graphclust.runtime import kernel, one_blas_thread, progress_bar, run_in_chunks
from graphclust.runtime.arrays import Bools, Floats, Ints, Matrix, frozen, owners_of

Scaling = Literal["standard", "robust", "mad", "mean-absolute", "range"]
MAD_TO_SD = 1.4826
CHUNK_VALUES = 2**20
COMPARED_AT_ONCE = 256


def origins_and_spreads(source: Source, method: Scaling) -> tuple[Floats, Floats]:
    """Return what `scale` subtracts from each column, and what it then divides by."""
    if source.is_sparse:
        origins, spreads = _of_sparse_columns(source.data[source.order].tocsc(), method)
    else:
        origins, spreads = _of_dense_columns(source.data, source.order, method)
    return origins, spreads


def uncorrelated(scores: Matrix, means: Floats, limit: float) -> Bools:
    """Mark each column whose absolute correlation with every earlier marked one is below ``limit``.

    The columns of ``scores`` have variance 1 and the given means.
    """
    n_rows, n_columns = scores.shape
    columns = scores.T.tocsr() if sparse.issparse(scores) else scores.T
    is_kept, starts = np.ones(n_columns, dtype=bool), range(0, n_columns, COMPARED_AT_ONCE)
    with one_blas_thread(), progress_bar("Comparing columns", len(starts)) as advance:
        for start in starts:
            block = start + np.flatnonzero(is_kept[start : start + COMPARED_AT_ONCE])
            if sparse.issparse(scores):
                repeats = _sparse_repeats(
                    columns[block] @ scores / n_rows, means[block], means, limit
                )
            else:
                is_close = np.abs(columns[block] @ scores[:, start:]) >= limit * n_rows
                repeats = [start + np.flatnonzero(row) for row in is_close]
            for column, others in zip(block, repeats, strict=True):
                if is_kept[column]:
                    is_kept[others[others > column]] = False
            advance()
    return is_kept


def _sparse_repeats(products: Matrix, own: Floats, means: Floats, limit: float) -> list[Ints]:
    """List the columns that each column of a block repeats, from their mean products."""
    correlations = products.data - own[owners_of(products.indptr)] * means[products.indices]
    # Columns that never meet correlate by their means alone, which takes a well filled one.
    filled = np.flatnonzero(np.abs(means) * np.abs(own).max(initial=0) >= limit)
    apart = np.abs(products[:, filled].toarray() - np.outer(own, means[filled])) >= limit
    is_close, ends = np.abs(correlations) >= limit, products.indptr
    return [
        np.append(products.indices[start:stop][is_close[start:stop]], filled[row])
        for start, stop, row in zip(ends[:-1], ends[1:], apart, strict=True)
    ]


def _of_dense_columns(data: Floats, rows: Ints, method: Scaling) -> Floats:
    if method in ("robust", "mad"):
        chunk = max(16, CHUNK_VALUES // len(data))
        parts = run_in_chunks(_by_medians, data.shape[1], data, method, chunk=chunk)
        return np.hstack([np.empty((2, 0)), *parts])
    if method == "range":
        lowest = data.min(axis=0).astype(np.float64)
        return np.array([lowest, data.max(axis=0) - lowest])
    means = _means(data, rows)
    _, absolute, squared = _mean_gaps(data, rows, means)
    return np.array([means, np.sqrt(squared) if method == "standard" else absolute])


def _by_medians(start: int, stop: int, data: Floats, method: Scaling) -> Floats:
    values = np.array(data[:, start:stop].T, order="C")
    lower, medians, upper = _quartiles(values)
    if method == "robust":
        return np.array([medians, upper - lower])
    return np.array([medians, MAD_TO_SD * _quartiles(np.abs(values - medians[:, None]))[1]])


def _quartiles(values: Floats) -> Floats:
    """Sort each row in place, which is several times as quick as `np.percentile`'s selection."""
    values.sort(axis=1)
    shares, places = np.modf(np.array([0.25, 0.5, 0.75]) * (values.shape[1] - 1))
    below, above = (
        values[:, p.astype(int)].astype(np.float64) for p in (places, places + (shares > 0))
    )
    return (below + shares * (above - below)).T


def _means(data: Floats, rows: Ints) -> Floats:
    """Average the gaps to one row, so that a constant column gives exactly its value."""
    first = data[rows[0]].astype(np.float64)
    return first + _mean_gaps(data, rows, first)[0]


def _mean_gaps(data: Floats, rows: Ints, origins: Floats) -> Floats:
    """Return the mean signed, absolute and squared gap of each column to its origin."""
    parts = frozen(data), frozen(rows, np.int32), origins
    chunk = max(256, CHUNK_VALUES // max(1, len(origins)))
    return np.sum(run_in_chunks(_sum_gaps, len(rows), *parts, chunk=chunk), axis=0) / len(rows)


@kernel
def _sum_gaps(start: int, stop: int, data: Floats, rows: Ints, origins: Floats) -> Floats:
    sums = np.zeros((3, len(origins)))
    signed, absolute, squared = sums[0], sums[1], sums[2]
    for place in range(start, stop):
        x = data[rows[place]]
        for j in range(len(x)):
            gap = x[j] - origins[j]
            signed[j] += gap
            absolute[j] += abs(gap)
            squared[j] += gap * gap
    return sums


def _of_sparse_columns(data: Matrix, method: Scaling) -> Floats:
    """Measure well filled columns as dense ones. The median and quartiles of the others are 0."""
    (n_rows, n_columns), counts, owners = data.shape, np.diff(data.indptr), owners_of(data.indptr)
    result = np.zeros((2, n_columns))
    if method == "range":
        result[0] = data.min(axis=0).toarray()
        result[1] = data.max(axis=0).toarray() - result[0]
    elif method in ("standard", "mean-absolute"):
        power, means = 2 if method == "standard" else 1, data.sum(axis=0) / n_rows
        stored = np.bincount(owners, np.abs(data.data - means[owners]) ** power, n_columns)
        result[:] = (
            means,
            ((stored + (n_rows - counts) * np.abs(means) ** power) / n_rows) ** (1 / power),
        )
    filled = np.flatnonzero(4 * (counts + 1) >= n_rows)
    result[:, filled] = _of_dense_columns(data[:, filled].toarray("C"), np.arange(n_rows), method)
    return result
