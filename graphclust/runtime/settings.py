"""Settings that apply to every call: threads, progress bars and the memory limit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from graphclust.runtime.checks import check_choice, check_integer, check_number


@dataclass(frozen=True)
class Settings:
    n_jobs: int = -1
    progress: bool | None = None
    memory_limit: float = 4e9

    def __post_init__(self) -> None:
        if self.n_jobs != -1:
            check_integer(self.n_jobs, "n_jobs (or -1 for all cores)")
        check_choice(self.progress, "progress", (None, True, False))
        check_number(self.memory_limit, "memory_limit (in bytes)", minimum=1)

    @property
    def n_threads(self) -> int:
        if self.n_jobs != -1:
            return self.n_jobs
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1


_defaults = Settings()
_override: ContextVar[Settings | None] = ContextVar("graphclust_settings", default=None)


def current_settings() -> Settings:
    """Return the settings in force."""
    return _override.get() or _defaults


def set_config(
    *, n_jobs: int | None = None, progress: bool | None = None, memory_limit: float | None = None
) -> None:
    """Change settings for the whole process. An option left as None keeps its value.

    Parameters
    ----------
    n_jobs : int, optional
        Number of threads; at first -1, which is all cores. Results do not depend on it.
    progress : bool, optional
        Whether work that lasts over a second shows a bar. At first it does so in a terminal
        or a notebook, and not when the output is redirected.
    memory_limit : float, optional
        Bytes that one step may allocate; at first 4e9. Larger work is refused before it starts.
    """
    global _defaults
    _defaults = _updated(_defaults, n_jobs=n_jobs, progress=progress, memory_limit=memory_limit)


@contextmanager
def configure(
    *, n_jobs: int | None = None, progress: bool | None = None, memory_limit: float | None = None
) -> Iterator[None]:
    """Apply the options of `set_config` inside a ``with`` block, for this thread only."""
    token = _override.set(
        _updated(current_settings(), n_jobs=n_jobs, progress=progress, memory_limit=memory_limit)
    )
    try:
        yield
    finally:
        _override.reset(token)


def _updated(settings: Settings, **options: Any) -> Settings:
    return replace(settings, **{key: value for key, value in options.items() if value is not None})
