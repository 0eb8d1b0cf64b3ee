"""The hot loop of exact dense search: one matrix product per tile, then a scan for low bounds."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from graphclust.algorithms.simd import LANES, lanes_at_most, trailing_zeros
from graphclust.neighbors.indexes.base import BATCH, empty_pairs
from graphclust.runtime import kernel
from graphclust.runtime.arrays import Floats, Ints

TILE_WIDTH = 512
TILE_HEIGHT = 256
UNPAIRED = -(2**40)


def tiles_of(offsets: Ints) -> Ints:
    """Cut the cells into pieces of even width. Each row holds a cell, a start and a stop."""
    tiles = []
    for cell, (start, stop) in enumerate(pairwise(offsets.tolist())):
        n_pieces = -(-(stop - start) // TILE_WIDTH)
        cuts = [start + (stop - start) * i // max(n_pieces, 1) for i in range(n_pieces + 1)]
        tiles += [(cell, cuts[i], cuts[i + 1]) for i in range(n_pieces)]
    return np.array(tiles, dtype=np.int64)


def screen(
    probes: Floats,
    limits: Floats,
    gaps: Floats,
    reaches: Floats,
    points: Floats,
    point_limits: Floats,
    tiles: Ints,
    own_start: int = UNPAIRED,
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield batches of (probe, point, bound) whose bound is within the limit of either.

    A probe meets only the cells whose gap is within its reach. If the probes are the points from
    ``own_start`` on, each meets no point before itself. Limits may be lowered between batches.
    """
    is_near = np.logical_or.reduce(gaps <= reaches[:, None])[tiles[:, 0]] & (
        tiles[:, 2] > own_start
    )
    tiles = tiles[is_near]
    if own_start == UNPAIRED:  # near cells first, so that limits fall early
        tiles = tiles[np.argsort(gaps[::16].sum(axis=0)[tiles[:, 0]], kind="stable")]
    found = empty_pairs(BATCH + len(probes) * TILE_WIDTH, probes.dtype)
    chosen = np.empty(len(probes), np.int32)
    gathered = np.empty((TILE_HEIGHT, probes.shape[1]), probes.dtype)
    scores = np.zeros(TILE_HEIGHT * TILE_WIDTH + LANES, probes.dtype)
    while len(tiles):
        n_done, n_found = _screen_tiles(
            probes, limits, gaps, reaches, points, point_limits, tiles, own_start,
            chosen, gathered, scores, *found,
        )  # fmt: skip
        tiles = tiles[n_done:]
        yield found[0][:n_found], found[1][:n_found], found[2][:n_found]


@kernel
def _screen_tiles(
    probes: Floats, limits: Floats, gaps: Floats, reaches: Floats,
    points: Floats, point_limits: Floats, tiles: Ints, own_start: int,
    chosen: Ints, gathered: Floats, scores: Floats,
    found_probes: Ints, found_points: Ints, found_bounds: Floats,
) -> tuple[int, int]:  # fmt: skip
    n_found = 0
    for tile in range(len(tiles)):
        cell, start, stop = tiles[tile, 0], tiles[tile, 1], tiles[tile, 2]
        width, n_chosen = stop - start, 0
        for probe in range(min(len(probes), stop - own_start)):
            chosen[n_chosen] = probe
            n_chosen += gaps[probe, cell] <= reaches[probe]

        for first in range(0, n_chosen, TILE_HEIGHT):
            height = min(TILE_HEIGHT, n_chosen - first)
            block = probes[chosen[first] : chosen[first] + height]
            if chosen[first + height - 1] - chosen[first] >= height:
                block = gathered[:height]
                for row in range(height):
                    given = probes[chosen[first + row]]
                    for column in range(len(given)):
                        block[row, column] = given[column]
            np.dot(block, points[start:stop].T, scores[: height * width].reshape(height, width))

            for row in range(height):
                probe = chosen[first + row]
                for at in range(max(start, own_start + probe), stop, LANES):
                    offset = row * width + at - start
                    hits = lanes_at_most(scores, offset, point_limits, at, limits[probe])
                    hits &= (1 << min(LANES, stop - at)) - 1
                    while hits:
                        lane = trailing_zeros(hits)
                        hits &= hits - 1
                        found_probes[n_found], found_points[n_found] = probe, at + lane
                        found_bounds[n_found] = scores[offset + lane]
                        n_found += 1
        if n_found >= BATCH or tile >= 64:
            return tile + 1, n_found
    return len(tiles), n_found
