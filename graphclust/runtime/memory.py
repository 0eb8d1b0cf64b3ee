"""The one place where work is refused, or moved to disk, for its size."""

import errno
import math
import os
import shutil
import tempfile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from graphclust.runtime.settings import current_settings

SMALL_COPY = 2**26


class MemoryLimitError(MemoryError, ValueError):
    """The work would allocate more than ``memory_limit``; other options may make it fit."""


def require_memory(n_bytes: float, work: str, advice: str) -> None:
    """Refuse ``work`` if it needs more than the limit. ``advice`` names the option to change."""
    limit = current_settings().memory_limit
    if n_bytes > limit:
        raise MemoryLimitError(
            f"{work} needs about {_readable(n_bytes)}, over the memory limit of "
            f"{_readable(limit)}. {advice}, or raise the limit with "
            "graphclust.set_config(memory_limit=...)."
        )


def scratch_array(shape: tuple[int, ...], dtype: Any, *, like: Any) -> NDArray[Any]:
    """Allocate a working copy of the data ``like``: in a temporary file if that is on disk too.

    A copy that would take over a quarter of the memory limit also goes to a file.
    """
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    allowed = SMALL_COPY if is_on_disk(like) else np.inf
    if n_bytes <= min(allowed, current_settings().memory_limit / 4):
        return np.empty(shape, dtype)
    with tempfile.TemporaryFile() as file:  # the mapping outlives the file's name
        try:
            _reserve(file, n_bytes)
        except OSError as error:
            raise OSError(
                error.errno,
                f"A working copy of {_readable(n_bytes)} does not fit in the temporary folder "
                f"{tempfile.gettempdir()} ({error.strerror}). Free some space there, or set the "
                "environment variable TMPDIR to a folder on a larger disk.",
            ) from None
        return np.asarray(np.memmap(file, dtype, "r+", shape=shape))


def _reserve(file: IO[bytes], n_bytes: int) -> None:
    """Claim the disk space now, since a write to a map that finds none kills the process."""
    if shutil.disk_usage(tempfile.gettempdir()).free < n_bytes:  # refuse without filling the disk
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    try:
        os.posix_fallocate(file.fileno(), 0, n_bytes)
    except (AttributeError, OSError):  # macOS, Windows and some file systems lack the call
        for start in range(0, n_bytes, SMALL_COPY):
            file.write(bytes(min(SMALL_COPY, n_bytes - start)))
        file.flush()


def is_on_disk(array: Any) -> bool:
    """Tell whether an array is a memory map or a view of one."""
    while isinstance(array, np.ndarray) and not isinstance(array, np.memmap):
        array = array.base
    return isinstance(array, np.memmap)


def _readable(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.3g} MB"
