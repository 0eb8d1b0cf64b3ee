"""The decorators that compile hot loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, so that `run_in_chunks` can spread it.

    numba's own ``parallel=True`` does not survive a fork or calls from two threads.
    """
    return _compile(function, fastmath=False)


def summing_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered so that they vectorize. NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    jit: Any = numba.njit
    compiled = jit(nogil=True, error_model="numpy", fastmath=fastmath, no_cfunc_wrapper=True)(
        function
    )
    with suppress(RuntimeError):  # a read-only install has nowhere to keep a cache
        compiled.enable_caching()
    return cast(Function, compiled)
