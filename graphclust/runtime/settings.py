"""Settings that apply to every call: threads, progress bars and the memory limit."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

from graphclust.runtime.checks import check_choice, check_number

CGROUP = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Settings:
    n_jobs: int = -1
    progress: bool | None = None
    memory_limit: float = 4e9

    def __post_init__(self) -> None:
        if (
            isinstance(self.n_jobs, bool)
            or not isinstance(self.n_jobs, Integral)
            or not self.n_jobs
        ):
            raise ValueError(
                "n_jobs must be a number of threads, -1 for all cores, -2 for all but one and so "
                f"on, got {self.n_jobs!r}."
            )
        check_choice(self.progress, "progress", (None, True, False))
        check_number(self.memory_limit, "memory_limit (in bytes)", minimum=1)

    @property
    def n_threads(self) -> int:
        return int(self.n_jobs if self.n_jobs > 0 else max(_usable_cores() + 1 + self.n_jobs, 1))


def _usable_cores() -> int:
    n_cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(n_cores or 1, _cpu_quota(CGROUP)))


@cache
def _cpu_quota(cgroup: Path) -> float:
    """Return how many cores' worth of time the container may use, as ``docker --cpus`` sets it."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, v1
        with suppress(OSError, ValueError):  # no such file, or "max"
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
            if quota > 0:
                return quota / period
    return math.inf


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
        Number of threads; at first -1, which is all cores that the process may use, within a
        container's CPU quota. -2 is all but one, and so on. Results do not depend on it.
    progress : bool, optional
        Whether work that lasts over a second shows a bar, and compiling is announced. At first
        this is so in a terminal or a notebook, and not when the output is redirected.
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
