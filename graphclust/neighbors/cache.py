"""One index per source, kept for as long as the source lives and never pickled with it."""

from functools import partial
from weakref import WeakKeyDictionary

from graphclust.model import Source
from graphclust.neighbors.indexes.base import Index
from graphclust.neighbors.indexes.registry import build_index
from graphclust.neighbors.search import Search, planned_search

SHORT_LISTS = 32  # one index serves all lists up to this length
MISSES = 0.02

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
        kept = _indexes[source] = length, _built(source, length)
    return kept[1]


def quick_search(source: Source, k: int) -> Search:
    """Return the source's `planned_search`, which is planned only once."""
    searches = _searches.setdefault(source, {})
    if k not in searches:
        searches[k] = planned_search(index_of(source), k, MISSES)
    return searches[k]


def _built(source: Source, length: int) -> Index:
    if not source.is_remote:
        return build_index(source, length)
    from graphclust.neighbors.indexes.dask.index import DistributedIndex  # Dask is optional

    return DistributedIndex(source, partial(build_index, k=length))
