"""Neighbor lists that run on for as long as the distance stays that of the k-th neighbor."""

from typing import cast

import numpy as np

from graphclust.measures import Measure
from graphclust.model import Adjacency, Source
from graphclust.neighbors.duplicates import pairs_of_copies
from graphclust.neighbors.indexes.base import Index
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime import require_memory
from graphclust.runtime.arrays import Floats, Ints

BYTES_PER_TIE = 96
GROWTH = 4
SAMPLE_ROWS = 15


def lists_with_ties(source: Source, index: Index, lists: NeighborLists, *, once: bool) -> Adjacency:
    """Add to the exact lists of all rows every other row that is as near as the last listed one.

    Rows that have nothing in common all tie under a bounded measure, and are not added.
    """
    last = lists.distances[source.distinct, -1]
    is_open = (last != 1) | (not cast(Measure, source.measure).bounded)
    pending, length = np.flatnonzero(is_open), lists.ids.shape[1]
    if len(pending) > 100 * SAMPLE_ROWS:  # refuse at once what is plainly too large
        sample = _tied_groups(index, last, pending[:SAMPLE_ROWS], length)[0]
        _require_room(len(pending) * np.median(np.unique(sample, return_counts=True)[1]))
    tails, heads = _tied_groups(index, last, pending, length)
    sizes = np.bincount(source.groups)
    _require_room(float(sizes[tails] @ (np.minimum(sizes, 1) if once else sizes)[heads]))
    tails, heads, _ = pairs_of_copies(source, tails, heads, every_head=not once)
    tails, heads = tails[tails != heads], heads[tails != heads]

    is_kept = (lists.distances < lists.distances[:, -1:]) | ~is_open[source.groups, None]
    distances = np.append(lists.distances[is_kept], last[source.groups[tails]])
    tails, heads = np.append(np.nonzero(is_kept)[0], tails), np.append(lists.ids[is_kept], heads)
    order = np.argsort(tails, kind="stable")
    return Adjacency.from_sorted(tails[order], heads[order], distances[order], source.n_rows)


def _tied_groups(index: Index, last: Floats, pending: Ints, length: int) -> tuple[Ints, Ints]:
    """Return the pairs of distinct rows that are exactly ``last[first of the pair]`` apart."""
    tails, heads = [pending[:0]], [pending[:0]]
    length += 2  # for the row itself, and for one that shows where the ties end
    while len(pending):
        length = min(length, index.rows.size)
        _require_room(len(pending) * length / GROWTH)
        ids, distances = index.nearest(index.rows.take(pending), length)
        is_done = (distances[:, -1] > last[pending]) | (length == index.rows.size)
        is_tie = (distances == last[pending, None]) & is_done[:, None]
        tails.append(pending[np.nonzero(is_tie)[0]])
        heads.append(ids[is_tie])
        pending, length = pending[~is_done], GROWTH * length
    return np.concatenate(tails), np.concatenate(heads)


def _require_room(n_ties: float) -> None:
    advice = 'Pass duplicates="once" or keep_ties=False'
    require_memory(BYTES_PER_TIE * n_ties, f"Keeping some {n_ties:,.0f} tied neighbors", advice)
