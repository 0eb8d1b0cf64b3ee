"""What the preparation of columns measures. Rows are read in hash order, so sums repeat exactly."""

from typing import Literal

import numpy as np
from scipy import linalg, sparse

from graphclust.model import Source
from graphclust.runtime import kernel, one_blas_thread, progress_bar, run_in_chunks
from graphclust.runtime.arrays import Bools, Floats, Ints, Matrix, frozen, owners_of

Scaling = Literal["standard", "robust", "mad", "mean-absolute", "range"]
MAD_TO_SD = 1.4826
CHUNK_VALUES = 2**20
COMPARED_AT_ONCE = 256
WIDEST_SCATTER = 2000  # columns up to which their scatter matrix is the quickest way
SCATTER_ROWS = 1024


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


def leading_axes(source: Source, n_axes: int, *, centered: bool) -> tuple[Floats, Floats, Floats]:
    """Return the origin, the leading axes, and the share of the sum of squares along each."""
    if len(source.distinct) == 1 and (centered or not abs(source.data).sum()):
        raise ValueError("The rows of X are all equal, so they have no axes to project on.")
    is_narrow = not source.is_sparse and source.n_columns <= min(source.n_rows, WIDEST_SCATTER)
    with one_blas_thread():
        origin, axes, shares = (_of_scatter if is_narrow else _of_rows)(source, n_axes, centered)
    largest = np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1)
    return origin, axes * np.sign(largest), shares


def _of_scatter(source: Source, n_axes: int, centered: bool) -> tuple[Floats, Floats, Floats]:
    """Sum the scatter matrix in pieces; scikit-learn's would need a sorted copy of all rows."""
    data, order, n_columns = source.data, source.order, source.n_columns
    guess = _means(data, order[:SCATTER_ROWS]) * centered  # so near that no digits cancel below

    def scatter(start: int, stop: int) -> Floats:
        """Return the scatter about the guess, with the summed gaps as a last line."""
        total, block = np.zeros((n_columns + 1, n_columns)), np.empty((SCATTER_ROWS, n_columns))
        for first in range(start, stop, SCATTER_ROWS):
            rows = order[first : min(first + SCATTER_ROWS, stop)]
            part = block[: len(rows)]
            part[:] = data[rows]
            part -= guess
            total[:-1] += part.T @ part
            total[-1] += np.ones(len(rows)) @ part
        return total

    chunk = max(SCATTER_ROWS, -(-len(order) // 16))
    total = np.sum(run_in_chunks(scatter, len(order), chunk=chunk, label="Covariances"), axis=0)
    shift = total[-1] / len(order) * centered
    total = total[:-1] - len(order) * np.outer(shift, shift)
    values, axes = linalg.eigh(total, subset_by_index=(n_columns - n_axes, n_columns - 1))
    return guess + shift, axes.T[::-1], values[::-1] / np.trace(total)


def _of_rows(source: Source, n_axes: int, centered: bool) -> tuple[Floats, Floats, Floats]:
    from sklearn.decomposition import PCA, TruncatedSVD

    data = source.data[source.order].astype(np.float64, copy=False)
    origin, is_full = np.asarray(data.mean(axis=0)) * centered, n_axes == min(data.shape)
    if is_full and source.is_sparse:  # it is then no larger than the result
        data = data.toarray()
    if sparse.issparse(data):
        total = data.power(2).sum() - data.shape[0] * np.square(origin).sum()
    else:
        data -= origin
        total = np.einsum("ij,ij", data, data)
    if is_full:  # beyond ARPACK
        _, values, axes = np.linalg.svd(data, full_matrices=False)
        return origin, axes, values**2 / total
    if centered:
        model = PCA(n_axes, svd_solver="arpack", random_state=0).fit(data)
    else:
        model = TruncatedSVD(n_axes, algorithm="arpack", random_state=0).fit(data)
    return origin, model.components_, model.singular_values_**2 / total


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
