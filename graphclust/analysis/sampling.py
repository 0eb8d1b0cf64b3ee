"""Samples of rows that do not depend on the order of the input, and the distances among them."""

from collections.abc import Callable

import numpy as np

from graphclust.measures.blocks import Tiles
from graphclust.model import Source
from graphclust.runtime.arrays import Floats, Ints, group_by, owners_of


def evenly_by_group(rows: Ints, groups: Ints, quotas: Ints) -> tuple[Ints, Ints]:
    """Apply `evenly` within each group. Return the picks, group by group, and their groups."""
    offsets, order = group_by(groups, len(quotas))
    sizes = np.diff(offsets)
    counts = np.minimum(sizes, quotas)
    starts = np.append(0, np.cumsum(counts))
    owners = owners_of(starts)
    steps = (np.arange(len(owners)) - starts[owners]) * sizes[owners] // counts[owners]
    return rows[order[offsets[owners] + steps]], owners


def distance_blocks(source: Source, rows: Ints, targets: Ints) -> Callable[[int, int], Floats]:
    """Return a function that measures roughly from ``rows[start:stop]`` to every target."""
    tiles = Tiles(source.measure, source.data[np.append(rows, targets)], rough=True)
    to_targets = tiles.against(slice(len(rows), None))
    return lambda start, stop: to_targets(slice(start, stop))
