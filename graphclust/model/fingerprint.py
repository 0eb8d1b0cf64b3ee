"""A hash of each row's content, the same for any dtype and for sparse or dense storage."""

import numpy as np
from scipy import sparse

from graphclust.model.remote import RemoteMatrix
from graphclust.runtime import in_place, inner_kernel, kernel, run_in_chunks
from graphclust.runtime.arrays import Array, Floats, Ints, Matrix, csr_parts, frozen


def fingerprint_rows(data: Matrix) -> Array:
    """Return 64 bits per row. Rows with equal fingerprints are treated as equal."""
    if isinstance(data, RemoteMatrix):
        return data.per_row(fingerprint_rows)
    prints = np.empty(data.shape[0], dtype=np.uint64)
    if sparse.issparse(data):
        run_in_chunks(_hash_sparse, len(prints), *csr_parts(data), prints)
    else:
        chunk = max(1, 2**21 // max(1, data.shape[1]))
        values = frozen(data, np.float64 if data.size < 2**19 else None)  # one kernel to compile
        run_in_chunks(_hash_dense, len(prints), values, prints, chunk=chunk)
    return prints


@inner_kernel
def _hash_entry(value: float, column: int) -> np.uint64:
    # Zeros add nothing, so it does not matter whether they are stored.
    bits = np.float64(value).view(np.uint64)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    bits += np.uint64(column) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31)) if value != 0 else np.uint64(0)


@kernel
@in_place
def _hash_dense(start: int, stop: int, data: Floats, prints: Array) -> None:
    for row in range(start, stop):
        total = np.uint64(0)
        for column in range(data.shape[1]):
            total += _hash_entry(data[row, column], column)
        prints[row] = total


@kernel
@in_place
def _hash_sparse(
    start: int, stop: int, indptr: Ints, columns: Ints, values: Floats, prints: Array
) -> None:
    for row in range(start, stop):
        total = np.uint64(0)
        for entry in range(indptr[row], indptr[row + 1]):
            total += _hash_entry(values[entry], columns[entry])
        prints[row] = total
