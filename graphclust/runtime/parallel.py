"""The thread pool. Work is cut into fixed chunks, so results never depend on the thread count."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from typing import Any, TypeVar

from graphclust.runtime.blas import limit_new_thread, one_blas_thread
from graphclust.runtime.progress import progress_bar, shows_bars
from graphclust.runtime.settings import configure, current_settings

Task = TypeVar("Task")
Result = TypeVar("Result")


def run_in_chunks(
    work: Callable[..., Result],
    n_items: int,
    *args: Any,
    chunk: int = 4096,
    label: str | None = None,
) -> list[Result]:
    """Call ``work(start, stop, *args)`` over ``range(n_items)`` and list the results in order."""
    return run_tasks(
        lambda start: work(start, min(start + chunk, n_items), *args),
        range(0, n_items, chunk),
        label=label,
    )


def run_tasks(
    work: Callable[[Task], Result], tasks: Sequence[Task], *, label: str | None = None
) -> list[Result]:
    """Map ``work`` over ``tasks`` in threads, under a progress bar called ``label``.

    Ctrl-C waits for the running tasks only, so keep each well under a second.
    """
    n_threads = min(current_settings().n_threads, len(tasks))
    results = []
    with one_blas_thread(), progress_bar(label, len(tasks)) as advance, ExitStack() as stack:
        outcomes: Iterator[Result] = map(work, tasks)
        if n_threads > 1:
            with configure(n_jobs=1):  # nested calls stay in their thread
                context = copy_context()
            context.run(shows_bars.set, False)
            pool = ThreadPoolExecutor(n_threads, "graphclust", initializer=limit_new_thread)
            stack.callback(pool.shutdown, cancel_futures=True)
            outcomes = pool.map(lambda task: context.copy().run(work, task), tasks)
        for outcome in outcomes:
            results.append(outcome)
            advance()
    return results


class ProcessLock:
    """A lock for a module to keep. A forked child gets it open, as it lacks the holding thread."""

    def __init__(self) -> None:
        self._renew()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()
