"""The one place where a degenerate result is reported."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from numbers import Integral
from typing import NamedTuple, ParamSpec, TypeVar

import numpy as np

from graphclust.model.call import records_call
from graphclust.model.clustering import Clustering
from graphclust.model.hypergraph import Hypergraph
from graphclust.model.views import counted
from graphclust.runtime import warn_caller
from graphclust.runtime.arrays import Ints, evenly

GIANT_SHARE = 0.95
LEAST_COVERAGE = 0.5
LEAST_GROUP = 10  # rows; a cluster this large beside a giant is a finding, not a crumb
SMALL, MANY_SMALL, SMALL_SHARE = 100, 50, 0.1  # rows in a small cluster; their number; their rows
FEWEST_NEW_ROWS = 5
N_PROBES, LEAST_APART = 64, 0.5
COARSER = "Join them with merge_small, or choose options that give fewer clusters"

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", bound=Clustering)

_is_inner_call: ContextVar[bool] = ContextVar("graphclust_inner_call", default=False)


class DegenerateClusteringWarning(UserWarning):
    """The result is one giant cluster, mostly noise, shattered, or not the number asked for."""


class Advice(NamedTuple):
    """What to change for more clusters, for less noise, and for fewer clusters."""

    finer: str
    fuller: str | None
    coarser: str


def warns_if_degenerate(
    *, finer: str, fuller: str | None = None, coarser: str = COARSER
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Make a function warn about its result, unless another such function called it.

    Only the outermost call knows the options that the user can change. ``finer`` says how to get
    more clusters, ``coarser`` how to get fewer, and ``fuller`` how to get less noise. Leave
    ``fuller`` out for a method that is meant to pick out a few rows or small groups. The function
    also records its call, as under `records_call`.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        signature = inspect.signature(function)

        @wraps(function)
        def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            with no_degenerate_warnings():
                result = function(*args, **kwargs)
            asked = (signature.bind_partial(*args).arguments | kwargs).get("n_clusters")
            warn_if_degenerate(result, asked, Advice(finer, fuller, coarser))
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


def warn_if_degenerate(result: Clustering, asked: object, advice: Advice) -> None:
    """Warn about a result, for which the option ``n_clusters`` was ``asked``."""
    count = int(asked) if isinstance(asked, Integral) else None
    if not _is_inner_call.get() and (complaint := _complaint(result, count, advice)):
        warn_caller(complaint, DegenerateClusteringWarning)


def warn_of_new_rows(result: Clustering, labels: Ints, is_of_other_size: bool) -> None:
    """Warn if new rows are all noise, unlike the fitted ones, or if their values are off scale."""
    n_rows = len(labels)
    if n_rows < FEWEST_NEW_ROWS or _is_inner_call.get():
        return
    if (labels < 0).all() and (1 - result.coverage) ** n_rows < 0.001:
        found = "are far from every cluster, and get -1"
    elif is_of_other_size:
        found = "have far larger or far smaller values than the fitted ones"
    else:
        return
    warn_caller(
        f"All {n_rows:,} new rows {found}. Check that they have the units and the columns of the "
        "fitted rows, and were scaled in the same way.",
        DegenerateClusteringWarning,
    )


def _complaint(result: Clustering, asked: int | None, advice: Advice) -> str | None:
    n_rows, (finer, fuller, coarser) = len(result.labels), advice
    if asked == 1 or n_rows <= 1:
        return None
    if result.n_clusters == 0 or (fuller and result.coverage < LEAST_COVERAGE):
        return f"{1 - result.coverage:.0%} of the rows are noise. {fuller or finer}."
    if asked is not None and result.n_clusters != asked:
        change = finer if result.n_clusters < asked else fuller or "Raise n_clusters"
        return f"Found {counted(result.n_clusters, 'cluster')}, not n_clusters={asked}. {change}."
    sizes = np.bincount(result.labels + 1)[1:]
    others = np.sort(sizes)[:-1]
    has_rare_groups = 2 * others[others >= LEAST_GROUP].sum() > others.sum()
    if (largest := int(sizes.max(initial=0))) >= GIANT_SHARE * n_rows and not has_rare_groups:
        return f"One cluster holds {100 * largest // n_rows}% of the rows. {finer}."
    if asked is None and fuller and _is_shattered(result, sizes):
        return (
            f"The rows are shattered into {result.n_clusters:,} clusters, mostly small pieces that "
            f"do not stand apart from the rows around them. {coarser}."
        )
    return None


def _is_shattered(result: Clustering, sizes: Ints) -> bool:
    """Tell whether there are many small clusters, and most of a sample lie amid other rows."""
    if isinstance(result.graph, Hypergraph):  # its clusters are of items, not of rows
        return False
    small, source = (sizes > 0) & (sizes < SMALL), result.graph.source
    if np.count_nonzero(small) < MANY_SMALL or sizes[small].sum() < SMALL_SHARE * sizes.sum():
        return False
    if source is None or source.is_remote or result.graph.has_other_views:
        return bool(2 * np.count_nonzero(sizes == 1) > sizes.sum())
    labels = result.labels
    rows = source.order[np.append(small, False)[labels[source.order]]]
    probes = evenly(rows[np.sort(np.unique(labels[rows], return_index=True)[1])], N_PROBES)
    n_apart = 0
    for batch in np.array_split(probes, 8):  # a few rows of distances at a time
        block = source.measure.block(source.data[batch], source.data)
        for row, distances in zip(batch, block, strict=True):
            is_own = labels == labels[row]
            own = np.sort(distances[is_own])[1 : LEAST_GROUP + 1]
            n_apart += bool(len(own) and own[-1] < distances[~is_own].min())
    return n_apart < LEAST_APART * len(probes)
