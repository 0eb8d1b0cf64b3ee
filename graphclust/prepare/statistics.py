"""What the preparation of columns measures. Rows are read in hash order, so sums repeat exactly."""

from typing import Literal

import numpy as np
from scipy import sparse

from graphclust.model import Source
from graphclust.runtime import one_blas_thread, progress_bar, run_in_chunks
from graphclust.runtime.arrays import Bools, Floats, Ints, Matrix, owners_of

Scaling = Literal["standard", "robust", "mad", "mean-absolute", "range"]
MAD_TO_SD = 1.4826
CHUNK_VALUES = 2**20
COMPARED_AT_ONCE = 256
WIDEST_COVARIANCE = 2000  # columns up to which their covariance matrix is the quickest way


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
    from sklearn.decomposition import PCA, TruncatedSVD
    from sklearn.utils.extmath import svd_flip

    data = source.data[source.order].astype(np.float64, copy=False)
    origin = np.asarray(data.mean(axis=0)) * centered
    n_rows, n_columns = data.shape
    if n_axes == min(data.shape) and source.is_sparse:  # it is then no larger than the result
        data = data.toarray()
    if sparse.issparse(data):
        total = data.power(2).sum() - n_rows * np.square(origin).sum()
    else:
        data -= origin
        total = np.einsum("ij,ij", data, data)
    if total <= 0 or (centered and len(source.distinct) == 1):
        raise ValueError("The rows of X are all equal, so they have no axes to project on.")
    with one_blas_thread():
        if not sparse.issparse(data) and centered and n_columns <= min(n_rows, WIDEST_COVARIANCE):
            model = PCA(n_axes, svd_solver="covariance_eigh").fit(data)
        elif n_axes == min(data.shape):  # beyond ARPACK
            _, values, axes = np.linalg.svd(data, full_matrices=False)
            return origin, svd_flip(None, axes, u_based_decision=False)[1], values**2 / total
        elif centered:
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


def _of_dense_columns(data: Matrix, rows: Ints | slice, method: Scaling) -> Floats:
    def measure(start: int, stop: int) -> Floats:
        block = data[:, start:stop]
        block = block.toarray() if sparse.issparse(block) else block
        values = np.ascontiguousarray(block[rows].T, dtype=np.float64)
        lowest, ranges = values.min(axis=1), np.ptp(values, axis=1)
        if method == "range":
            return np.array([lowest, ranges])
        origins = np.median(values, axis=1) if method in ("robust", "mad") else values.mean(axis=1)
        origins = np.where(ranges > 0, origins, lowest)  # the mean of equal values may be off
        values -= origins[:, None]
        if method == "standard":
            spreads = np.sqrt(np.square(values).mean(axis=1))
        elif method == "robust":
            spreads = np.subtract(*np.percentile(values, [75, 25], axis=1))
        elif method == "mad":
            spreads = MAD_TO_SD * np.median(np.abs(values), axis=1)
        else:
            spreads = np.abs(values).mean(axis=1)
        return np.array([origins, spreads])

    chunk = max(8, CHUNK_VALUES // data.shape[0])
    return np.hstack([np.empty((2, 0)), *run_in_chunks(measure, data.shape[1], chunk=chunk)])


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
    result[:, filled] = _of_dense_columns(data[:, filled], slice(None), method)
    return result
