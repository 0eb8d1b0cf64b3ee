"""Principal component analysis: the directions in which rows vary most.

scikit-learn's rounds by the order of the rows and the number of threads, and takes long to import.
"""

from typing import Any

import numpy as np
from scipy import sparse

from graphclust.runtime import one_blas_thread, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, Matrix

SPARE_AXES = 14
N_POWER_STEPS = 2
LARGEST_SQUARE = 2000  # the side up to which a scatter or Gram matrix is the quickest exact way
BLOCK_ROWS = 2048


def principal_axes(sample: Floats, n_axes: int) -> tuple[Floats, Floats]:
    """Return up to ``n_axes`` axes, as columns, and the variance along each, largest first.

    Wide samples go through a randomized range finder (Halko, Martinsson and Tropp 2011), so that
    the time is linear in the columns.
    """
    gaps = sample - sample.mean(axis=0, dtype=np.float64).astype(sample.dtype)
    width = n_axes + SPARE_AXES
    with one_blas_thread():
        basis = np.eye(gaps.shape[1]) if gaps.shape[1] <= 2 * width else _range(gaps, width)
        reduced = (gaps @ basis.astype(gaps.dtype)).astype(np.float64)
        axes, variances = _leading(reduced.T @ reduced / len(gaps), n_axes)
        return basis @ axes, variances


def is_flat(variances: Floats) -> bool:
    """Tell whether the first three principal axes hold nearly all of the variance."""
    return bool(variances[:3].sum() >= 0.97 * variances.sum())


def exact_axes(
    data: Matrix, order: Ints, n_axes: int, *, centered: bool
) -> tuple[Floats, Floats, Floats]:
    """Return the origin, the leading axes as columns, and each one's share of the sum of squares.

    The rows are summed in ``order``. The largest loading of each axis is positive.
    """
    is_narrow = not sparse.issparse(data) and data.shape[1] <= min(len(order), LARGEST_SQUARE)
    solve = _of_scatter if is_narrow else _of_rows
    with one_blas_thread():
        origin, axes, shares = solve(data, order, n_axes, centered)
    largest = axes[np.abs(axes).argmax(axis=0), np.arange(n_axes)]
    return origin, axes * np.sign(largest), shares


def _leading(scatter: Floats, n_axes: int) -> tuple[Floats, Floats]:
    side = len(scatter)
    if side > max(200, 5 * n_axes):
        from scipy.linalg import eigh

        values, axes = eigh(scatter, subset_by_index=(side - n_axes, side - 1))
    else:
        values, axes = np.linalg.eigh(scatter)
    return axes[:, : -n_axes - 1 : -1], np.maximum(values[: -n_axes - 1 : -1], 0)


def _range(gaps: Floats, width: int) -> Floats:
    gaps = gaps / (np.abs(gaps).max() or 1)
    basis = np.random.default_rng(0).normal(size=(gaps.shape[1], width))
    for _ in range(1 + N_POWER_STEPS):
        basis = np.linalg.qr((gaps.T @ (gaps @ basis.astype(gaps.dtype))).astype(np.float64))[0]
    return basis


def _of_scatter(
    data: Floats, order: Ints, n_axes: int, centered: bool
) -> tuple[Floats, Floats, Floats]:
    """Sum the scatter matrix block by block, so that the rows may be on disk."""
    head, n_columns = data[order[:256]], data.shape[1]
    guess = (head.mean(axis=0, dtype=np.float64) * centered).astype(data.dtype)  # no digits cancel
    is_moderate = 1e-10 < np.abs(head - guess).max() < 1e10  # so float32 can hold the squares
    dtype = data.dtype if is_moderate else np.float64

    def scatter(start: int, stop: int) -> Floats:
        """Return the scatter about the guess, with the summed gaps as a last line."""
        total = np.zeros((n_columns + 1, n_columns))
        for rows in np.split(order[start:stop], range(BLOCK_ROWS, stop - start, BLOCK_ROWS)):
            gaps = data.take(rows, axis=0).astype(dtype, copy=False)
            gaps -= guess
            total[:-1] += gaps.T @ gaps
            total[-1] += np.ones(len(rows), dtype) @ gaps
        return total

    chunk = max(BLOCK_ROWS, -(-len(order) // 16))
    total: Any = sum(run_in_chunks(scatter, len(order), chunk=chunk, label="Covariances"))
    shift = total[-1] / len(order) * centered
    total = total[:-1] - len(order) * np.outer(shift, shift)
    axes, squares = _leading(total, n_axes)
    return guess + shift, axes, squares / np.trace(total)


def _of_rows(
    data: Matrix, order: Ints, n_axes: int, centered: bool
) -> tuple[Floats, Floats, Floats]:
    """Find the leading combinations of the rows, which span the axes."""
    from scipy.sparse.linalg import aslinearoperator, svds

    data = data[order].astype(np.float64, copy=False)
    origin, is_full = np.asarray(data.mean(axis=0)) * centered, n_axes == min(data.shape)
    if sparse.issparse(data) and not is_full:  # centered only implicitly
        total = np.square(data.data).sum() - len(order) * np.square(origin).sum()
        means = aslinearoperator(np.ones((len(order), 1))) @ aslinearoperator(origin[None])
        gaps = aslinearoperator(data) - means
    else:
        gaps = data.toarray() if sparse.issparse(data) else data  # no larger than the result
        gaps -= origin
        total = np.einsum("ij,ij", gaps, gaps)
    if is_full:
        _, values, axes = np.linalg.svd(gaps, full_matrices=False)
    elif isinstance(gaps, np.ndarray) and len(gaps) <= LARGEST_SQUARE:
        mixtures = _leading(gaps @ gaps.T, n_axes)[0]
        _, values, axes = np.linalg.svd(mixtures.T @ gaps, full_matrices=False)
    else:
        start = np.random.default_rng(0).normal(size=min(data.shape))
        _, values, axes = svds(gaps, n_axes, tol=1e-5, v0=start, return_singular_vectors="vh")
    falling = np.argsort(-values, kind="stable")
    return origin, axes[falling].T, values[falling] ** 2 / total
