"""Progress bars that appear only when work turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from graphclust.runtime.settings import current_settings
from graphclust.runtime.warning import ignoring_warnings

QUIET_SECONDS = 1.0

shows_bars = ContextVar("graphclust_shows_bars", default=True)  # False in the pool's threads


@contextmanager
def progress_bar(label: str | None, total: int | None) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each of ``total`` steps. No label means no bar."""
    visible = label is not None and shows_bars.get() and wants_progress()
    show_at = time.monotonic() + QUIET_SECONDS
    bar: Any = None
    n_done = 0

    def advance() -> None:
        nonlocal bar, n_done
        n_done += 1
        if bar is not None:
            bar.update()
        elif visible and time.monotonic() >= show_at:
            with ignoring_warnings():  # a text bar will do without widgets
                from tqdm.auto import tqdm
            bar = tqdm(desc=label, total=total, initial=n_done, leave=False, unit="step")

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()


def wants_progress() -> bool:
    """Tell whether to report progress: as set, or else if someone seems to be watching."""
    choice = current_settings().progress
    if choice is not None:
        return choice
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())
