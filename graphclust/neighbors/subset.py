"""Search among some of a source's rows."""

from dataclasses import replace

import numpy as np

from graphclust.model import Source
from graphclust.neighbors.choice import build_index
from graphclust.neighbors.index import Index, Rows
from graphclust.neighbors.lists import NeighborLists
from graphclust.neighbors.search import search
from graphclust.runtime.arrays import Ints


def subset_of(source: Source, rows: Ints) -> Source:
    """Return a nameless source of the given rows. Some of ``source.distinct`` keep their order."""
    return replace(source, data=source.data[rows], row_names=None, texts=None)


def index_among(source: Source, rows: Ints) -> Index:
    """Index some of ``source.distinct``, given in that order. Ids are positions in ``rows``."""
    return build_index(subset_of(source, rows))


def nearest_among(
    source: Source, queries: Ints, targets: Ints, k: int, *, exact: bool | None = True
) -> NeighborLists:
    """List the ``k`` nearest targets of each query. Both are taken from ``source.distinct``."""
    asked = Rows(source.data, queries.astype(np.int32))
    found = search(index_among(source, targets), asked, min(k, len(targets)), exact=exact).lists
    return NeighborLists(targets[found.ids], found.distances)
