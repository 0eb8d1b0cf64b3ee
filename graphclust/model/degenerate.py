"""The one place where a degenerate result is reported."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from numbers import Integral
from typing import ParamSpec, TypeVar

import numpy as np

from graphclust.model.call import records_call
from graphclust.model.clustering import Clustering
from graphclust.model.views import counted
from graphclust.runtime import warn_caller

GIANT_SHARE = 0.95
LEAST_COVERAGE = 0.5

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", bound=Clustering)

_is_inner_call: ContextVar[bool] = ContextVar("graphclust_inner_call", default=False)


class DegenerateClusteringWarning(UserWarning):
    """The result is one giant cluster, mostly noise, or not as many clusters as were asked for."""


def warns_if_degenerate(
    *, finer: str, fuller: str | None = None
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Make a function warn about its result, unless another such function called it.

    Only the outermost call knows the options that the user can change. ``finer`` says how to get
    more clusters and ``fuller`` how to get less noise, where noise is a fault. The function also
    records its call, as under `records_call`.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        signature = inspect.signature(function)

        @wraps(function)
        def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            with no_degenerate_warnings():
                result = function(*args, **kwargs)
            asked = (signature.bind_partial(*args).arguments | kwargs).get("n_clusters")
            warn_if_degenerate(result, asked, finer, fuller)
            return result

        return records_call(checked)

    return decorate


@contextmanager
def no_degenerate_warnings() -> Iterator[None]:
    """Leave results unchecked inside the block. Other threads are not affected."""
    token = _is_inner_call.set(True)
    try:
        yield
    finally:
        _is_inner_call.reset(token)


def warn_if_degenerate(result: Clustering, asked: object, finer: str, fuller: str | None) -> None:
    """Warn about a result, for which the option ``n_clusters`` was ``asked``."""
    count = int(asked) if isinstance(asked, Integral) else None
    if not _is_inner_call.get() and (complaint := _complaint(result, count, finer, fuller)):
        warn_caller(complaint, DegenerateClusteringWarning)


def _complaint(result: Clustering, asked: int | None, finer: str, fuller: str | None) -> str | None:
    n_rows = len(result.labels)
    if asked == 1 or n_rows <= 1:
        return None
    if result.n_clusters == 0 or (fuller and result.coverage < LEAST_COVERAGE):
        return f"{1 - result.coverage:.0%} of the rows are noise. {fuller or finer}."
    if asked is not None and result.n_clusters != asked:
        advice = finer if result.n_clusters < asked else fuller or "Raise n_clusters"
        return f"Found {counted(result.n_clusters, 'cluster')}, not n_clusters={asked}. {advice}."
    largest_share = np.bincount(result.labels + 1)[1:].max(initial=0) / n_rows
    if largest_share >= GIANT_SHARE:
        return f"One cluster holds {largest_share:.0%} of the rows. {finer}."
    return None
