"""Rows that stay on Dask's workers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphclust.runtime import configure, require_memory
from graphclust.runtime.arrays import Array, Ints, offsets_of


class RemoteMatrix:
    """A Dask array in chunks of whole rows. Indexing it fetches the rows that are asked for."""

    ndim = 2

    def __init__(self, array: Any) -> None:
        self.array = array
        self.shape: tuple[int, int] = array.shape
        self.dtype, self.size = array.dtype, array.size
        self.chunks = array.to_delayed().ravel().tolist()

    def per_row(self, function: Callable[[Array], Array]) -> Array:
        """Run a function on each chunk where it lies, and return its one value per row."""
        import dask

        return np.concatenate(dask.compute(*(remote_call(function, c) for c in self.chunks)))

    def gathered(self, rows: Ints) -> Any:
        """Return a delayed array of ``rows``, which are in rising order."""
        starts = offsets_of(np.array(self.array.chunks[0]))
        picks = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        pieces = [
            remote_call(np.take, chunk, own - start, 0)
            for chunk, own, start in zip(self.chunks, picks, starts, strict=False)
            if len(own)
        ]
        return remote_call(np.concatenate, pieces)

    def min(self) -> float:
        return float(self.array.min().compute())

    def __getitem__(self, key: Any) -> Array:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        rows = np.arange(len(self))[rows]
        needed, places = np.unique(rows, return_inverse=True)
        require_memory(
            2 * rows.size * self.shape[1] * self.dtype.itemsize,
            "This step works on one machine, and fetching its rows from the Dask array",
            "Use a method that only searches for neighbors, such as cluster",
        )
        if not len(needed):
            return np.empty((0, self.shape[1]), self.dtype)[:, columns]
        return self.gathered(needed).compute()[places, columns]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype=dtype)

    def __len__(self) -> int:
        return self.shape[0]


def remote_call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return a delayed call that keeps to one thread, since Dask fills the cores itself."""
    import dask

    return dask.delayed(_in_one_thread)(function, *arguments)


def _in_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    with configure(n_jobs=1, progress=False):
        return function(*arguments)
