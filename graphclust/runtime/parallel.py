"""The thread pool. Work is cut into fixed chunks, so results never depend on the thread count."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, TypeVar

from graphclust.runtime.blas import limit_helper_thread, one_blas_thread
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
    n_threads, results = current_settings().n_threads, []
    with one_blas_thread(), progress_bar(label, len(tasks)) as advance:
        is_shared = n_threads > 1 and len(tasks) > 1
        outcomes = _shared_map(work, tasks, n_threads) if is_shared else (work(t) for t in tasks)
        try:
            for result in outcomes:
                results.append(result)
                advance()
        except BaseException:
            outcomes.close()
            _helpers.dismiss()
            raise
    return results


def _shared_map(
    work: Callable[[Task], Result], tasks: Sequence[Task], n_threads: int
) -> Generator[Result, None, None]:
    """Yield results and raise errors in order, as `map` does, while helpers share the work."""
    with configure(n_jobs=1):  # nested calls stay in their thread
        context = copy_context()
    context.run(shows_bars.set, False)
    futures: list[Future[Result]] = [Future() for _ in tasks]
    waiting = deque(zip(tasks, futures, strict=True))

    def run_next() -> bool:
        try:
            task, future = waiting.popleft()
        except IndexError:
            return False
        try:
            result = context.copy().run(work, task)
        except BaseException as error:
            waiting.clear()
            future.set_exception(error)
        else:
            future.set_result(result)
        return True

    def help_out() -> None:
        limit_helper_thread()
        while run_next():
            pass

    with _helpers.lent(n_threads - 1) as pool:
        try:
            jobs = [pool.submit(help_out) for _ in range(min(n_threads, len(tasks)) - 1)]
            for future in futures:
                while not future.done() and run_next():
                    pass
                yield future.result()
        finally:
            waiting.clear()
        wait([job for job in jobs if not job.cancel()])


class _Helpers(threading.local):
    """Each calling thread keeps its helpers, since a new thread often starts on a busy core.

    They end with their caller, after an error, and before a fork.
    """

    def __init__(self) -> None:
        self.idle: dict[int, ThreadPoolExecutor] = {}

    @contextmanager
    def lent(self, size: int) -> Iterator[ThreadPoolExecutor]:
        pool = self.idle.pop(size, None) or ThreadPoolExecutor(size, "graphclust")
        try:
            yield pool
        finally:
            self.dismiss()
            self.idle[size] = pool

    def dismiss(self) -> None:
        while self.idle:
            self.idle.popitem()[1].shutdown(cancel_futures=True)


_helpers = _Helpers()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_helpers.dismiss)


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
