"""Rows that stay on Dask's workers."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from graphclust.runtime import configure, require_memory
from graphclust.runtime.arrays import Array, Ints, offsets_of
from graphclust.runtime.settings import current_settings

FAN = 8  # in how many directions a block of rows is split at a time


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

        self.require_rows()
        return np.concatenate(dask.compute(*(remote_call(function, c) for c in self.chunks)))

    def gathered(self, rows: Ints) -> Any:
        """Return a delayed array of ``rows``, which are in rising order."""
        self.require_rows()
        starts = offsets_of(np.array(self.array.chunks[0]))
        picks = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        pieces = [
            remote_call(np.take, chunk, own - start, 0)
            for chunk, own, start in zip(self.chunks, picks, starts, strict=False)
            if len(own)
        ]
        return remote_call(np.concatenate, pieces)

    def dealt(self, targets: Ints, n_targets: int) -> dict[int, Any]:
        """Return a delayed array of the rows of each target, in order. Rows of -1 are left out.

        Rows move in rounds, or there would be a task for every pair of a chunk and a target.
        """
        self.require_rows()
        targets_by_chunk = np.split(targets, np.cumsum(self.array.chunks[0])[:-1])
        return _dealt(list(zip(self.chunks, targets_by_chunk, strict=True)), 0, n_targets)

    def require_rows(self) -> None:
        if is_lost(self.array):
            raise ValueError(
                "The rows of this Dask array were persisted on workers that are gone. Keep the "
                "Client open, or fit on an array that can be read again, such as da.from_zarr(...)."
            )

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


def is_lost(collection: Any) -> bool:
    """Tell whether Dask objects rest on results that were held by a client that has closed."""
    if "distributed" not in sys.modules:
        return False
    futures = sys.modules["distributed"].futures_of(collection)
    return any(future.cancelled() or future.client.status != "running" for future in futures)


def remote_call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return a delayed call under this memory limit, in one thread: Dask fills the cores."""
    import dask

    return dask.delayed(_on_worker)(current_settings().memory_limit, function, *arguments)


def _on_worker(memory_limit: float, function: Callable[..., Any], *arguments: Any) -> Any:
    with configure(n_jobs=1, progress=False, memory_limit=memory_limit):
        return function(*arguments)


def _dealt(blocks: list[tuple[Any, Ints]], first: int, stop: int) -> dict[int, Any]:
    """Deal blocks, each with the targets of its rows, to the targets from ``first`` to ``stop``."""
    step, dealt = -(-(stop - first) // FAN), {}
    for low in range(first, stop, step):
        high, pieces = min(low + step, stop), []
        for block, targets in blocks:
            if (is_taken := (targets >= low) & (targets < high)).any():
                pieces.append(
                    (remote_call(_marked, block, np.packbits(is_taken)), targets[is_taken])
                )
        if pieces and high - low == 1:
            dealt[low] = _joined(pieces)[0]
        elif pieces:
            joined = [_joined(pieces[at : at + FAN]) for at in range(0, len(pieces), FAN)]
            dealt |= _dealt(joined, low, high)
    return dealt


def _joined(pieces: list[tuple[Any, Ints]]) -> tuple[Any, Ints]:
    blocks, targets = zip(*pieces, strict=True)
    return remote_call(np.concatenate, list(blocks)), np.concatenate(targets)


def _marked(block: Array, bits: Array) -> Array:
    return block[np.unpackbits(bits, count=len(block)).view(bool)]
