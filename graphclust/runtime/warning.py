"""Warnings that point at the user's own line, and a thread-safe way to ignore some."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

_ignored: ContextVar[tuple[type[Warning], ...]] = ContextVar("graphclust_ignored", default=())


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn, pointing at the first line of code outside this package."""
    if issubclass(category, _ignored.get()):
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("graphclust."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


class _MatchesIgnored(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return issubclass(category, _ignored.get())


class _IgnoredHere(Warning, metaclass=_MatchesIgnored):
    """In a filter, this stands for the categories that the warning's own thread ignores."""


@contextmanager
def ignoring_warnings(category: type[Warning] = Warning) -> Iterator[None]:
    """Ignore warnings of ``category`` in this thread, and in the tasks that it runs.

    Use it in place of `warnings.catch_warnings`, which swaps the filters of the whole process:
    two threads that overlap in it can leave one's filter in force for good.
    """
    filters: Any = warnings.filters
    entry = ("ignore", None, _IgnoredHere, None, 0)
    token = _ignored.set((*_ignored.get(), category))
    filters.insert(0, entry)
    try:
        yield
    finally:
        _ignored.reset(token)
        with suppress(ValueError):  # the block may have reset the filters
            filters.remove(entry)
