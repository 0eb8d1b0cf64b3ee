"""The decorators that compile hot loops."""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from graphclust.runtime.kernel_cache import KernelCache
from graphclust.runtime.progress import wants_progress

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILING = "graphclust is compiling its kernels. This takes some seconds, the first time only."
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, so that `run_in_chunks` can spread it.

    numba's own ``parallel=True`` does not survive a fork or calls from two threads.
    """
    return _compile(function, fastmath=False)


def summing_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered so that they vectorize. NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def in_place(function: Function) -> Function:
    """Below `kernel`, promise to neither make nor return an array, nor to copy a slice.

    numba then counts no references, which saves a quarter of the time to compile.
    """
    vars(function)["is_in_place"] = True
    return function


def inner_kernel(function: Function) -> Function:
    """Compile an `in_place` function into the kernels that call it. From Python it is not compiled.

    That saves the code which would convert its arguments.
    """
    register: Any = register_jitable
    return cast(Function, register(_nrt=False, fastmath=False, **_OPTIONS)(function))


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    jit: Any = numba.njit
    counts_references = not getattr(function, "is_in_place", False)
    compiled = jit(nogil=True, fastmath=fastmath, _nrt=counts_references, **_OPTIONS)(function)
    if _is_ours(function):  # the cache would not notice a change in other code
        with suppress(RuntimeError):  # a read-only install has nowhere to keep a cache
            compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def _is_ours(function: Callable[..., Any]) -> bool:
    return str(function.__module__).startswith("graphclust.")


class _CompileNotice(event.Listener):
    """Explains the wait, once in a process. numba calls it only for what is not in the cache."""

    is_given = False

    def on_start(self, event: Any) -> None:
        if not self.is_given and _is_ours(event.data["dispatcher"].py_func) and wants_progress():
            self.is_given = True
            print(COMPILING, file=sys.stderr, flush=True)

    def on_end(self, event: Any) -> None:
        pass


class _CollectorPause(event.Listener):
    """Holds off the garbage collector, whose scans add a tenth to the time of compiling."""

    def __init__(self) -> None:
        self.was_enabled: list[bool] = []  # for each nested call; numba compiles under a lock

    def on_start(self, event: Any) -> None:
        if _is_ours(event.data["dispatcher"].py_func):
            self.was_enabled.append(gc.isenabled())
            gc.disable()

    def on_end(self, event: Any) -> None:
        if _is_ours(event.data["dispatcher"].py_func) and self.was_enabled.pop():
            gc.enable()


event.register("numba:compile", _CompileNotice())
event.register("numba:compile", _CollectorPause())

if hasattr(os, "register_at_fork"):
    # A fork waits for any compilation: the child would inherit a lock that nobody will release.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )
