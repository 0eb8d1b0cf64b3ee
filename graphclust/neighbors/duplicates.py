"""From neighbors among distinct rows to neighbors among all rows."""

import numpy as np

from graphclust.model import Source
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime import in_place, kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, offsets_of, owners_of


def lists_of_rows(source: Source, lists: NeighborLists, k: int, *, once: bool) -> NeighborLists:
    """Give each row its ``k`` nearest other rows, from the lists of the distinct ones.

    A row's own copies come first. With ``once``, only the first of equal rows is ever listed.
    """
    sizes = np.bincount(source.groups)
    repeated = source.distinct[sizes > 1]
    own_distances = np.zeros(len(sizes))  # not always 0: under cosine, zeros are unlike themselves
    own_distances[sizes > 1] = source.distances(repeated, repeated)
    result = NeighborLists(np.empty((source.n_rows, k), np.int32), np.empty((source.n_rows, k)))
    starts: Ints
    if once or not source.has_duplicates:
        listed, starts = source.distinct, np.arange(len(sizes) + 1)
    else:
        listed, starts = source.order, offsets_of(sizes)
    copies = source.groups, listed, starts.astype(np.int32)
    run_in_chunks(_expand, source.n_rows, *lists, own_distances, *copies, *result, chunk=16384)
    return result


def pairs_of_copies(
    source: Source, tails: Ints, heads: Ints, *, every_head: bool = True
) -> tuple[Ints, Ints, Ints]:
    """Pair every copy of each tail, a distinct row, with every copy of its head, or with the first.

    Returns the two rows of each new pair, and the position of the pair that it came from.
    """
    sizes = np.bincount(source.groups)
    n_heads = sizes[heads] if every_head else np.ones(len(heads), dtype=np.int64)
    starts, offsets = offsets_of(sizes), offsets_of(sizes[tails] * n_heads)
    pair = owners_of(offsets)
    tail_copy, head_copy = np.divmod(np.arange(len(pair)) - offsets[pair], n_heads[pair])
    tails, heads = starts[tails[pair]] + tail_copy, starts[heads[pair]] + head_copy
    return source.order[tails], source.order[heads], pair


def edges_of_rows(
    source: Source, tails: Ints, heads: Ints, weights: Floats
) -> tuple[Ints, Ints, Floats]:
    """Turn undirected edges of distinct rows into edges of all copies. A loop links its copies."""
    if not source.has_duplicates:
        return source.distinct[tails], source.distinct[heads], weights
    rows, others, pair = pairs_of_copies(source, tails, heads)
    kept = (tails != heads)[pair] | (rows < others)
    return rows[kept], others[kept], weights[pair[kept]]


@kernel
@in_place
def _expand(
    start: int, stop: int, near_groups: Ints, near_distances: Floats, own_distances: Floats,
    groups: Ints, listed: Ints, starts: Ints, ids: Ints, distances: Floats,
) -> None:  # fmt: skip
    k = ids.shape[1]
    for row in range(start, stop):
        own, filled = groups[row], 0
        for place in range(-1, near_groups.shape[1]):
            group = own if place < 0 else near_groups[own, place]
            if place >= 0 and group == own:
                continue
            distance = own_distances[own] if place < 0 else near_distances[own, place]
            for position in range(starts[group], starts[group + 1]):
                if filled == k:
                    break
                ids[row, filled], distances[row, filled] = listed[position], distance
                filled += listed[position] != row
