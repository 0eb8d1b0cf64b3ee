"""From a table to a matrix of finite floats."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.prepare.tables import Table
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Array, Bools, Floats, Matrix, frozen
from graphclust.runtime.memory import is_on_disk, scratch_array

MANY_ENTRIES = 100_000
LARGEST_VALUE = 1e150  # sums of squares overflow beyond this
SMALLEST_SCALE = 1e-155  # squares vanish below this, and with them all distances


class MissingValueError(ValueError):
    """The data has NaN where a number is needed."""


def is_sparse(table: Table) -> bool:
    """Tell whether the values are a sparse matrix, or a frame of sparse columns."""
    if not hasattr(table.values, "iloc"):
        return bool(sparse.issparse(table.values))
    return all(getattr(dtype, "fill_value", None) == 0 for dtype in table.values.dtypes)


def as_matrix(table: Table, *, gaps: bool = False) -> Matrix:
    """Return the values as a C-ordered float array, or as a canonical CSR array if sparse.

    The result is a copy, unless the values are a memory map in that form already.
    """
    values = table.values
    if hasattr(values, "iloc"):
        values = _frame_values(table)
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported. Give real and imaginary parts as columns.")
    if sparse.issparse(values):
        matrix = canonical_csr(values)
    elif values.dtype.kind in "biuf":
        matrix = _as_floats(values)
    else:
        matrix = frozen(_object_values(table, values))
    check_finite(table, matrix, gaps=gaps)
    return matrix


def canonical_csr(values: Matrix) -> sparse.csr_array:
    """Return a float64 copy with sorted columns and no repeated or zero entries."""
    matrix = sparse.csr_array(values, dtype=np.float64, copy=True)
    if matrix.nnz > MANY_ENTRIES and not matrix.has_sorted_indices:  # as from a vectorizer
        run_in_chunks(_sort_rows, matrix.shape[0], matrix, chunk=2048)
        matrix.has_sorted_indices = True
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if max(matrix.nnz, *matrix.shape) < 2**31:
        matrix.indptr, matrix.indices = (
            part.astype(np.int32, copy=False) for part in (matrix.indptr, matrix.indices)
        )
    return matrix


def _sort_rows(start: int, stop: int, matrix: sparse.csr_array) -> None:
    entries = slice(matrix.indptr[start], matrix.indptr[stop])
    offsets = matrix.indptr[start : stop + 1] - entries.start
    part = sparse.csr_array(
        (matrix.data[entries], matrix.indices[entries], offsets), (stop - start, matrix.shape[1])
    )
    part.sort_indices()
    matrix.data[entries], matrix.indices[entries] = part.data, part.indices


def _as_floats(values: Array) -> Floats:
    dtype = _exact_float(values.dtype)
    if values.dtype == dtype and values.flags.c_contiguous and is_on_disk(values):
        return frozen(values)
    matrix = scratch_array(values.shape, dtype, like=values)
    step = max(64, 2**17 // values.shape[1])  # rows that stay in the cache while they are turned
    run_in_chunks(lambda a, b: np.copyto(matrix[a:b], values[a:b]), len(values), chunk=step)
    return frozen(matrix)


def _exact_float(dtype: np.dtype[Any]) -> type:
    return np.float32 if np.can_cast(dtype, np.float32) else np.float64


def _frame_values(table: Table) -> Matrix:
    frame = table.values
    if is_sparse(table):
        return frame.sparse.to_coo()
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biufc" for dtype in frame.dtypes):
        return frame.to_numpy(dtype=np.result_type(*set(frame.dtypes)))
    for column, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf" and not holds_numbers(frame.iloc[:, column]):
            raise ValueError(
                f"X has text or other non-numeric values in {table.name_column(column)} "
                f"(dtype {dtype}). Drop or encode that column, or make it the index if it names "
                'the rows. For mixed columns pass preprocess(X), or use metric="gower".'
            )
    columns = [column.to_numpy(np.float64, na_value=np.nan) for _, column in frame.items()]
    return np.array(columns).T


def holds_numbers(column: Any) -> bool:
    """Tell whether a pandas column of objects holds nothing but numbers and gaps."""
    from pandas.api.types import infer_dtype

    numeric = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")
    return infer_dtype(column) in numeric


def _object_values(table: Table, values: Array) -> Array:
    import pandas as pd

    wordy = str, bytes, np.datetime64, np.timedelta64  # NumPy would make numbers of some of these
    if any(issubclass(kind, wordy) for kind in set(map(type, values.flat))):
        cell, value = next(item for item in np.ndenumerate(values) if isinstance(item[1], wordy))
        raise ValueError(
            f"X has the non-numeric value {str(value)!r} in {table.locate(*cell)}. "
            'Convert that column to numbers, drop it, or use metric="gower".'
        )
    return np.where(pd.isna(values), np.nan, values).astype(np.float64)


def check_finite(table: Table, matrix: Matrix, *, gaps: bool = False) -> None:
    """Refuse infinite and huge values, and NaN unless ``gaps`` are allowed."""

    def is_bad(values: Floats) -> Bools | None:
        if float(values.min()) >= -LARGEST_VALUE and float(values.max()) <= LARGEST_VALUE:
            return None
        sizes = np.abs(values, dtype=np.float64)
        return sizes > LARGEST_VALUE if gaps else ~(sizes <= LARGEST_VALUE)

    if (found := find_value(table, matrix, is_bad)) is None:
        return
    value, place = found
    if np.isfinite(value):
        raise ValueError(f"X has {value:g} in {place}, too large to square. Rescale the data.")
    raise (MissingValueError if np.isnan(value) else ValueError)(
        f"X has {'NaN' if np.isnan(value) else 'infinity'} in {place}. "
        "Drop such rows or fill the values in, for example with sklearn's SimpleImputer."
    )


def check_not_pairwise(matrix: Matrix) -> None:
    """Refuse a square, symmetric matrix with a zero diagonal, which holds pairs and not rows."""
    n_rows = matrix.shape[0]
    if matrix.shape != (n_rows, n_rows) or n_rows < 3:
        return
    rounding = 1e-6 * max(float(matrix.max()), -float(matrix.min()))
    if not rounding or np.abs(matrix.diagonal()).max() > rounding:
        return
    step = n_rows if sparse.issparse(matrix) else 256
    blocks = (slice(start, start + step) for start in range(0, n_rows, step))
    if all(abs(matrix[block] - matrix[:, block].T).max() <= rounding for block in blocks):
        raise ValueError(
            "X is square and symmetric with a zero diagonal, so it looks like distances or links "
            'between rows. Pass Graph.from_scipy(X, kind="distance") or kind="similarity". '
            'If these are rows to compare, pass as_source(X, metric="euclidean").'
        )


def check_scale(matrix: Matrix) -> None:
    """Refuse a matrix in which every value is tiny, unless they are all 0."""
    entries, largest = matrix.data if sparse.issparse(matrix) else matrix.reshape(-1), 0.0
    for start in range(0, len(entries), 2**14):
        largest = max(largest, float(np.abs(entries[start : start + 2**14]).max()))
        if largest >= SMALLEST_SCALE:
            return
    if largest:
        raise ValueError(
            f"No value of X is larger than {largest:g}, too small to square. Rescale the data."
        )


def find_value(
    table: Table, matrix: Matrix, mark: Callable[[Floats], Bools | None]
) -> tuple[float, str] | None:
    """Return the first stored value that is marked, with its row and column in words."""
    entries = matrix.data if sparse.issparse(matrix) else matrix.reshape(-1)

    def first_marked(start: int, stop: int) -> int | None:
        marks = mark(entries[start:stop])
        return start + int(marks.argmax()) if marks is not None and marks.any() else None

    for entry in run_in_chunks(first_marked, len(entries), chunk=2**20):
        if entry is None:
            continue
        row, column = divmod(entry, matrix.shape[1])
        if sparse.issparse(matrix):
            row = int(np.searchsorted(matrix.indptr, entry, side="right")) - 1
            column = matrix.indices[entry]
        return entries[entry], table.locate(row, int(column))
    return None
