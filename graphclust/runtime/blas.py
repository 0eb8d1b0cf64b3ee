"""Holding BLAS to one thread, since it rounds differently on two."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any


class _SharedLimit:
    """Where a library has one thread count for the process, the last caller to leave resets it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.n_holders = 0
        self.counts: dict[Any, int] = {}


class _Holder(threading.local):
    is_holding = False


_shared, _thread = _SharedLimit(), _Holder()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _SharedLimit.__init__(_shared))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread for the calls of this thread."""
    if _thread.is_holding:
        yield
        return
    own: dict[Any, int] = {}
    with _shared.lock:
        for library in _libraries().lib_controllers:
            counts = own if _counts_per_thread(library) else _shared.counts
            counts.setdefault(library, library.get_num_threads())
        _set_counts(dict.fromkeys(_libraries().lib_controllers, 1))
        _shared.n_holders += 1
    try:
        _thread.is_holding = True
        yield
    finally:
        _thread.is_holding = False
        with _shared.lock:
            _shared.n_holders -= 1
            if _shared.n_holders == 0:
                own, _shared.counts = own | _shared.counts, {}
            _set_counts(own)


def limit_helper_thread() -> None:
    """Extend the limit to a thread of our own, while its caller is inside `one_blas_thread`."""
    if not _thread.is_holding:  # a count of its own stays, and a shared one is its caller's
        with _shared.lock:
            _set_counts(dict.fromkeys(_libraries().lib_controllers, 1))
        _thread.is_holding = True


def _set_counts(counts: dict[Any, int]) -> None:
    changes = [
        (library, count)
        for library, count in counts.items()
        if not _has_one_pool(library) or library.get_num_threads() != count
    ]
    for library, count in changes:
        library.set_num_threads(count)
    if changes:  # threadpoolctl ignores other threads until this one has left a with block
        with _libraries().limit(limits=None):
            pass


def _has_one_pool(library: Any) -> bool:
    """Tell whether this is the OpenBLAS of NumPy's and SciPy's wheels, or one like it."""
    return bool(library.internal_api == "openblas" and library.threading_layer != "openmp")


@cache
def _counts_per_thread(library: Any) -> bool:
    """Try it out: for MKL and OpenMP it depends on the system and on threadpoolctl's version."""
    if _has_one_pool(library):
        return False
    count = library.get_num_threads()
    with ThreadPoolExecutor(1) as other:
        other.submit(library.set_num_threads, 2 if count == 1 else 1).result()
    is_per_thread: bool = library.get_num_threads() == count
    library.set_num_threads(count)
    return is_per_thread


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  (kernels call SciPy's BLAS, so it must be loaded by now)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
