"""One index per source, kept for as long as the source lives and never pickled with it."""

from collections.abc import Callable
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from graphclust.model import Source
from graphclust.neighbors.choice import build_index
from graphclust.neighbors.index import Index, Rows
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime import one_blas_thread

SHORT_LISTS = 32  # one index serves all lists up to this length
SAMPLE_ROWS = 64
MISSES = 0.02

Search = Callable[[Rows], NeighborLists]

_indexes: WeakKeyDictionary[Source, tuple[int, Index]] = WeakKeyDictionary()
_searches: WeakKeyDictionary[Source, dict[int, Search]] = WeakKeyDictionary()


def index_of(source: Source, k: int | None = None) -> Index:
    """Return an index of the source, building it only if none suits.

    Exact search may use any index. Approximate search depends on how the index was built, so it
    passes ``k``, the length of its lists, and gets the same answer whatever ran before.
    """
    length = max(k or 0, SHORT_LISTS)
    kept = _indexes.get(source)
    if kept is None or (k is not None and kept[0] != length):
        kept = _indexes[source] = length, build_index(source, length)
    return kept[1]


def quick_search(source: Source, k: int) -> Search:
    """Return an approximate search for batches of new rows too small to plan one of their own.

    It is planned once, against the exact neighbors of a sample of the source's own rows.
    """
    searches = _searches.setdefault(source, {})
    if k not in searches:
        searches[k] = _planned(index_of(source), k)
    return searches[k]


def _planned(index: Index, k: int) -> Search:
    if not index.exact_cost():
        return partial(index.nearest, k=k)
    sample = index.rows.take(slice(SAMPLE_ROWS))
    with one_blas_thread():
        shortcut = index.shortcut(sample, index.nearest(sample, k), MISSES)

    def search(queries: Rows) -> NeighborLists:
        lists = shortcut.search(queries)
        unfilled = np.flatnonzero(np.isinf(lists.distances[:, -1]))
        if len(unfilled):
            lists.put(unfilled, index.nearest(queries.take(unfilled), k))
        return lists

    return search
