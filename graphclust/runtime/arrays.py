"""Array types, and the few array operations that every layer needs."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphclust.runtime.kernels import in_place, kernel

Array: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any  # a two-dimensional NumPy array or a SciPy CSR array


def frozen(values: Any, dtype: Any = None) -> Array:
    """Return a contiguous read-only view, copying only if the type or layout demands it."""
    view = np.ascontiguousarray(values, dtype=dtype).view()
    view.flags.writeable = False
    return view


def dense(matrix: Matrix, dtype: Any = None) -> Array:
    """Return a dense or sparse matrix as an array."""
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, dtype)


def csr_parts(matrix: Matrix) -> tuple[Ints, Ints, Floats]:
    """Return the row offsets, columns and values of a CSR matrix, as kernels take them."""
    return frozen(matrix.indptr), frozen(matrix.indices), frozen(matrix.data, np.float64)


def offsets_of(counts: Ints) -> Ints:
    """Return where each of consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(counts) + 1, dtype=np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def owners_of(offsets: Ints) -> Ints:
    """Return, for each position, the run that it lies in."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def starts_of_runs(*keys: Array) -> Bools:
    """Mark the positions at which any of the keys differs from the position before."""
    is_start = np.ones(len(keys[0]), dtype=bool)
    is_start[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return is_start


def sums_by(keys: Ints, values: Array, n_keys: int = 0) -> Floats:
    """Add up the values of each key, for at least ``n_keys`` keys."""
    return np.bincount(keys, values, n_keys).astype(np.float64, copy=False)


def inverse_of(order: Ints) -> Ints:
    """Return the position of each index in the permutation ``order``."""
    positions = np.empty_like(order)
    positions[order] = np.arange(len(order), dtype=order.dtype)
    return positions


def keeping_clusters(old: Ints, new: Ints) -> Ints:
    """Return the new labels, but give a cluster that would be left empty its old nodes back."""
    is_used = np.bincount(old + 1) > 0
    while (is_lost := is_used & (np.bincount(new + 1, minlength=len(is_used)) == 0)).any():
        new = np.where(is_lost[old + 1], old, new)
    return new


def evenly(rows: Array, size: int, weights: Floats | None = None) -> Array:
    """Pick up to ``size`` rows at even steps. In rank order, repeated rows keep their share."""
    if weights is not None:  # as if each row stood there so many times
        ends = np.cumsum(weights)
        size = min(size, int(ends[-1]))
        return rows[np.searchsorted(ends, np.arange(size) * ends[-1] // size, side="right")]
    return rows if len(rows) <= size else rows[np.arange(size) * len(rows) // size]


def group_by(keys: Ints, n_keys: int) -> tuple[Ints, Ints]:
    """Sort by small non-negative integer keys, stably and in linear time.

    Returns ``offsets, order``: key ``g`` stands at ``order[offsets[g] : offsets[g + 1]]``.
    """
    offsets = offsets_of(np.bincount(keys, minlength=n_keys))
    order = np.empty(len(keys), dtype=np.int64)
    _place(frozen(keys, np.int32), offsets.copy(), order)
    return offsets, order


@kernel
@in_place
def _place(keys: Ints, next_slot: Ints, order: Ints) -> None:
    for position in range(len(keys)):
        order[next_slot[keys[position]]] = position
        next_slot[keys[position]] += 1
