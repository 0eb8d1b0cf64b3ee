"""Search among some of a source's rows."""

import numpy as np

from graphclust.model import Source
from graphclust.neighbors.indexes.base import Index, Rows
from graphclust.neighbors.indexes.registry import build_index
from graphclust.neighbors.lists import NeighborLists
from graphclust.neighbors.search import search
from graphclust.runtime.arrays import Ints


def index_among(source: Source, rows: Ints) -> Index:
    """Index some of ``source.distinct``, given in that order. Ids are positions in ``rows``."""
    return build_index(source.subset(rows))


def nearest_among(
    source: Source, queries: Ints, targets: Ints, k: int, *, exact: bool | None = True
) -> NeighborLists:
    """List the ``k`` nearest targets of each query. Both are taken from ``source.distinct``."""
    asked = Rows(source.data, queries.astype(np.int32))
    found = search(index_among(source, targets), asked, min(k, len(targets)), exact=exact).lists
    return NeighborLists(targets[found.ids], found.distances)
