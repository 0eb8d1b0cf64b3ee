"""The choice between exact and approximate search, and the check that keeps it honest."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from graphclust.neighbors.audit import repair_weak_groups
from graphclust.neighbors.indexes.base import Index, Rows
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime import one_blas_thread

MIN_RECALL = 0.95
SAMPLE_ROWS = 256  # to plan a search; half as many others measure its mean recall
# Costs count the multiply-adds of a float32 matrix product; a core does about 5e10 a second.
CHEAP = 2e10
TOO_COSTLY = 3e14

Search = Callable[[Rows], NeighborLists]


class RecallError(ValueError):
    """Approximate search cannot reach ``min_recall`` at a reasonable cost."""


class Found(NamedTuple):
    lists: NeighborLists
    exact: bool
    recall: float


def search(
    index: Index,
    queries: Rows,
    k: int,
    *,
    exact: bool | None = None,
    min_recall: float = MIN_RECALL,
) -> Found:
    """Find the ``k`` nearest indexed rows, approximately where that is quicker and good enough.

    The queries must be in random order. An approximate search is planned on the exact neighbors
    of the first few, and its recall is measured on the next. If that is too low, the search is
    run again with more effort, and then exactly. Last, `audit` checks the rare kinds of rows.
    """
    full_cost = index.exact_cost() * queries.size
    is_small = queries.size < 4 * SAMPLE_ROWS or (exact is None and full_cost <= CHEAP)
    if exact or is_small or min_recall == 1 or full_cost == 0:
        return Found(index.nearest(queries, k), exact=True, recall=1.0)

    planning = queries.take(slice(SAMPLE_ROWS))
    sample = planning, index.nearest(planning, k)
    checking, are_indexed = np.arange(SAMPLE_ROWS, SAMPLE_ROWS * 3 // 2), queries is index.rows
    for misses in planned_misses(min_recall):
        with one_blas_thread():
            shortcut = index.shortcut(*sample, misses, are_indexed)
        if min(shortcut.cost, shortcut.exact_cost) * queries.size > TOO_COSTLY:
            raise _recall_error(index, *sample, queries.size, min_recall)
        if shortcut.cost >= shortcut.exact_cost * (0.7 if exact is None else 1):
            break
        lists = shortcut.search(queries)
        found = lists.take(checking)
        truth = index.made_exact(queries.take(checking), found)
        recall = float(found.recalls(truth, int(are_indexed)).mean())
        if recall >= min_recall:
            repair_weak_groups(index, queries, lists, min_recall)
            return Found(lists, exact=False, recall=recall)
    return Found(index.nearest(queries, k), exact=True, recall=1.0)


def planned_search(index: Index, k: int, misses: float) -> Search:
    """Return an approximate search for batches of new rows too small to plan one of their own.

    It is planned against the exact neighbors of a few of the indexed rows.
    """
    if not index.exact_cost():
        return partial(index.nearest, k=k)
    sample = index.rows.take(slice(SAMPLE_ROWS // 4))
    with one_blas_thread():
        shortcut = index.shortcut(sample, index.nearest(sample, k), misses)

    def filled(queries: Rows) -> NeighborLists:
        lists = shortcut.search(queries)
        unfilled = np.flatnonzero(np.isinf(lists.distances[:, -1]))
        if len(unfilled):
            lists.put(unfilled, index.nearest(queries.take(unfilled), k))
        return lists

    return filled


def planned_misses(min_recall: float) -> tuple[float, float]:
    """Return the share of neighbors that a first and a second attempt may plan to miss."""
    return _misses_allowed(min_recall), _misses_allowed(min_recall) / 5


def _misses_allowed(min_recall: float) -> float:
    return (1 - min_recall) / 4  # well clear of the minimum, since a sample is noisy


def _recall_error(
    index: Index, sample: Rows, truth: NeighborLists, n_queries: int, min_recall: float
) -> RecallError:
    advice = "Reduce the number of columns, or pass exact=True to wait for the exact answer."
    for lower in (0.9, 0.8, 0.6, 0.3, 0.0):
        shortcut = index.shortcut(sample, truth, _misses_allowed(lower))
        if shortcut.cost * n_queries <= TOO_COSTLY:
            recall = shortcut.search(sample).recalls(truth).mean()
            advice = f"Within it, min_recall={lower} reaches a recall of {recall:.2f}. {advice}"
            break
    return RecallError(
        f"These rows have too little structure to reach min_recall={min_recall} within the limit "
        f"of {TOO_COSTLY:.0e} operations. {advice}"
    )
