"""From neighbors among distinct rows to neighbors among all rows."""

import numpy as np

from graphclust.model import Source
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime import kernel
from graphclust.runtime.arrays import Floats, Ints, offsets_of


def lists_of_rows(source: Source, lists: NeighborLists, k: int, *, once: bool) -> NeighborLists:
    """Give each row its ``k`` nearest other rows, from the lists of the distinct ones.

    A row's own copies come first. With ``once``, only the first of equal rows is ever listed.
    """
    sizes = np.bincount(source.groups)
    repeated = source.distinct[sizes > 1]
    own_distances = np.zeros(len(sizes))  # not always 0: under cosine, zeros are unlike themselves
    own_distances[sizes > 1] = source.distances(repeated, repeated)
    result = NeighborLists(np.empty((source.n_rows, k), np.int32), np.empty((source.n_rows, k)))
    listed = np.minimum(sizes, 1) if once else sizes
    _expand(*lists, own_distances, source.groups, source.order, offsets_of(sizes), listed, *result)
    return result


@kernel
def _expand(
    near_groups: Ints, near_distances: Floats, own_distances: Floats,
    groups: Ints, order: Ints, starts: Ints, listed: Ints, ids: Ints, distances: Floats,
) -> None:  # fmt: skip
    k = ids.shape[1]
    for row in range(len(groups)):
        own, filled = groups[row], 0
        for place in range(-1, near_groups.shape[1]):
            group = own if place < 0 else near_groups[own, place]
            if place >= 0 and group == own:
                continue
            distance = own_distances[own] if place < 0 else near_distances[own, place]
            for position in range(starts[group], starts[group] + listed[group]):
                if filled == k:
                    break
                ids[row, filled], distances[row, filled] = order[position], distance
                filled += order[position] != row
