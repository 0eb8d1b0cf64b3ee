"""Fitted steps that map prepared rows to new ones, and how a `Source` takes one on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from graphclust.model import Source
from graphclust.model.remote import RemoteMatrix
from graphclust.prepare.numbers import canonical_csr
from graphclust.runtime import in_place, run_in_chunks, summing_kernel
from graphclust.runtime.arrays import Floats, Ints, Matrix, frozen, owners_of
from graphclust.runtime.memory import scratch_array

Step: TypeAlias = Callable[[Any], Matrix]
CHUNK_VALUES = 2**18


def followed_by(source: Source, step: Step, **changes: Any) -> Source:
    """Apply a step to the rows of a source, and to all new rows that it will transform.

    The step is a frozen dataclass that treats each row alone. ``changes`` replace other fields,
    such as ``column_names`` or ``measure``. A Dask array stays on its workers.
    """
    if source.is_remote:
        first, chunks = step(source.data[:1]), source.data.array
        shape = chunks.chunks[0], first.shape[1:]
        data = RemoteMatrix(chunks.map_blocks(step, chunks=shape, meta=first[:0]))
    else:
        data = step(source.data)
    return source.with_fields(data=data, transform=Chain(source.transform, step), **changes)


def map_rows(function: Callable[[Floats], Floats], data: Floats, width: int, dtype: Any) -> Floats:
    """Apply a function to dense rows in small blocks. Large results go to a temporary file."""
    result = scratch_array((len(data), width), dtype, like=data)

    def fill(start: int, stop: int) -> None:
        result[start:stop] = function(data[start:stop])

    run_in_chunks(fill, len(data), chunk=1 + CHUNK_VALUES // max(width, data.shape[1]))
    return frozen(result)


@dataclass(frozen=True)
class Chain:
    """One transform after another."""

    first: Step
    then: Step

    def __call__(self, X: Any) -> Matrix:
        return self.then(self.first(X))


def steps_of(transform: Step) -> list[Step]:
    """List the single steps of a transform, in the order in which they are applied."""
    if isinstance(transform, Chain):
        return steps_of(transform.first) + steps_of(transform.then)
    return [transform]


@dataclass(frozen=True)
class Rescale:
    """``(x - origins) / divisors``. Sparse rows are only divided."""

    origins: Floats
    divisors: Floats

    def __call__(self, data: Matrix) -> Matrix:
        if sparse.issparse(data):
            scaled = canonical_csr(data)
            scaled.data /= self.divisors[scaled.indices]
            return scaled
        return map_rows(self._rescale, data, data.shape[1], np.float64)

    def _rescale(self, rows: Floats) -> Floats:
        gaps = rows - self.origins
        return np.divide(gaps, self.divisors, out=gaps)


@dataclass(frozen=True)
class Select:
    """Some of the columns."""

    columns: Ints

    def __call__(self, data: Matrix) -> Matrix:
        selected = data[:, self.columns]
        return canonical_csr(selected) if sparse.issparse(data) else frozen(selected)


@dataclass(frozen=True)
class Project:
    """The linear map ``(x - origin) @ axes``, whose product is in the type of ``axes``."""

    origin: Floats
    axes: Floats

    def __call__(self, data: Matrix) -> Floats:
        if sparse.issparse(data):
            return frozen(data @ self.axes - np.einsum("i,ij", self.origin, self.axes))
        n_columns, n_axes = self.axes.shape
        origin = self.origin.astype(np.result_type(data.dtype, self.axes.dtype))
        padded = np.zeros((n_axes + -n_axes % 5, n_columns), self.axes.dtype)
        padded[:n_axes] = self.axes.T
        result = scratch_array((len(data), n_axes), self.axes.dtype, like=data)

        def project(start: int, stop: int) -> None:
            gaps, sums = np.empty(n_columns, padded.dtype), np.zeros(len(padded) + 1, padded.dtype)
            _project(frozen(data[start:stop]), origin, padded, gaps, sums, result[start:stop])

        run_in_chunks(project, len(data), chunk=1 + CHUNK_VALUES // n_columns)
        return frozen(result)


@summing_kernel
@in_place
def _project(
    data: Floats, origin: Floats, axes: Floats, gaps: Floats, sums: Floats, result: Floats
) -> None:
    # Unlike BLAS, this rounds a row alike wherever it stands. Five axes share each pass over it.
    for row in range(len(data)):
        for j in range(len(gaps)):
            gaps[j] = data[row, j] - origin[j]  # before float32 could round a far row away
        for k in range(0, len(axes), 5):
            a = b = c = d = e = sums[-1]  # zero, in the type of the axes
            for j in range(len(gaps)):
                a += gaps[j] * axes[k, j]
                b += gaps[j] * axes[k + 1, j]
                c += gaps[j] * axes[k + 2, j]
                d += gaps[j] * axes[k + 3, j]
                e += gaps[j] * axes[k + 4, j]
            sums[k], sums[k + 1], sums[k + 2], sums[k + 3], sums[k + 4] = a, b, c, d, e
        for k in range(result.shape[1]):
            result[row, k] = sums[k]


@dataclass(frozen=True)
class TfIdf:
    """Counts as ``(1 + log count) * idf``, in sparse rows of length 1."""

    idf: Floats

    @classmethod
    def fit(cls, counts: Matrix) -> Self:
        """Learn ``idf = 1 + log((1 + rows) / (1 + rows that have the column))``."""
        n_rows, n_columns = counts.shape
        n_having = np.bincount(counts.indices, minlength=n_columns)
        return cls(1 + np.log((1 + n_rows) / (1 + n_having)))

    def __call__(self, counts: Matrix) -> Matrix:
        matrix = canonical_csr(counts)
        if matrix.data.min(initial=1) < 1:
            entry = np.argmin(matrix.data)
            raise ValueError(
                f"tf-idf needs counts, but X has {matrix.data[entry]:g} in row "
                f"{owners_of(matrix.indptr)[entry]}, column {matrix.indices[entry]}. "
                "Pass the raw counts, or leave weighting out."
            )
        run_in_chunks(self._weigh, matrix.shape[0], matrix, chunk=2048)
        return matrix

    def _weigh(self, start: int, stop: int, matrix: Matrix) -> None:
        entries = slice(matrix.indptr[start], matrix.indptr[stop])
        values = (1 + np.log(matrix.data[entries])) * self.idf[matrix.indices[entries]]
        sizes = np.diff(matrix.indptr[start : stop + 1])
        sizes = sizes[sizes > 0]
        lengths = np.sqrt(np.add.reduceat(values**2, np.cumsum(sizes) - sizes))
        matrix.data[entries] = values / np.repeat(lengths, sizes)


@dataclass(frozen=True)
class Normalize:
    """Dense rows scaled to length 1. A row of zeros stays as it is."""

    def __call__(self, data: Floats) -> Floats:
        return map_rows(self._normalize, data, data.shape[1], data.dtype)

    def _normalize(self, rows: Floats) -> Floats:
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return rows / np.where(lengths > 0, lengths, 1)
