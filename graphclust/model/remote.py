"""Rows that stay on Dask's workers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphclust.runtime import configure, require_memory
from graphclust.runtime.arrays import Array


class RemoteMatrix:
    """A Dask array in chunks of whole rows. Indexing it fetches the rows that are asked for."""

    ndim = 2

    def __init__(self, array: Any) -> None:
        self.array = array
        self.shape: tuple[int, int] = array.shape
        self.dtype = array.dtype

    def per_row(self, function: Callable[[Array], Array]) -> Array:
        """Run a function on each chunk where it lies, and return its one value per row."""
        import dask

        chunks = self.array.to_delayed().ravel()
        return np.concatenate(dask.compute(*(remote_call(function, chunk) for chunk in chunks)))

    def min(self) -> float:
        return float(self.array.min().compute())

    def __getitem__(self, key: Any) -> Array:
        part = self.array[key]
        require_memory(
            part.nbytes,
            "This step works on one machine, and fetching its rows from the Dask array",
            "Use a method that only searches for neighbors, such as cluster",
        )
        return np.ascontiguousarray(part.compute())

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
