"""Linkage on all pairs, in one condensed matrix that is updated in place.

This is Müllner's generic algorithm (2011). Each row knows a lower bound on its distance to the
later rows, and is scanned again only when that bound is the lowest. A merged cluster takes the
earlier row, so that a hub soon holds its own distances and stops invalidating those of others.
"""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np

from graphclust.partition.tournament import new_tournament, post_score
from graphclust.runtime import kernel, progress_bar, require_memory, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints

Linkage = Literal["single", "complete", "average", "centroid", "ward"]
LINKAGES = get_args(Linkage)
SINGLE, COMPLETE, AVERAGE, CENTROID, WARD = range(5)
EUCLIDEAN_LINKAGES = ("centroid", "ward")

Block = Callable[[slice, slice], Floats]  # the distances between two ranges of items

TILE_ROWS, TILE_COLUMNS = 128, 2048
MERGES_PER_CALL = 256
STALE = -1


def condense(block: Block, n_items: int, advice: str) -> Floats:
    """Return the distance of each pair in SciPy's order, computing them tile by tile."""
    n_pairs = n_items * (n_items - 1) // 2
    require_memory(8 * n_pairs, f"The matrix of all pairs of {n_items:,} rows", advice)
    matrix, starts = np.empty(n_pairs), row_starts(n_items)

    def fill(top: int, bottom: int) -> None:
        for left in range(top, n_items, TILE_COLUMNS):
            tile = block(slice(top, bottom), slice(left, min(left + TILE_COLUMNS, n_items)))
            _store(np.ascontiguousarray(tile, dtype=np.float64), top, left, starts, matrix)

    run_in_chunks(fill, n_items, chunk=TILE_ROWS, label="Distances")
    return matrix


def row_starts(n_items: int) -> Ints:
    """Return the offsets for which the pair i < j stands at ``starts[i] + j``."""
    items = np.arange(n_items)
    return items * (2 * n_items - items - 3) // 2 - 1


def link_all_pairs(matrix: Floats, sizes: Floats | Ints, linkage: Linkage) -> tuple[Ints, Floats]:
    """Merge items of the given sizes into one tree, overwriting their condensed distances."""
    n_items, rule = len(sizes), LINKAGES.index(linkage)
    sizes, starts = np.array(sizes, dtype=np.float64), row_starts(n_items)
    if linkage in EUCLIDEAN_LINKAGES:
        run_in_chunks(_square, n_items, linkage == "ward", sizes, starts, matrix, chunk=256)
    scores, winners = new_tournament(n_items)
    for item in range(n_items - 1):  # any lower bound will do to start with
        post_score(item, np.inf, scores, winners)
    nearest, active, ids = np.full(n_items, STALE), np.arange(n_items), np.arange(n_items)
    merges, heights = np.empty((n_items - 1, 2), dtype=np.int64), np.empty(n_items - 1)
    state = matrix, starts, sizes, nearest, active, ids, scores, winners, merges, heights
    firsts = range(0, n_items - 1, MERGES_PER_CALL)
    with progress_bar("Merging", len(firsts)) as advance:
        for first in firsts:
            _merge(first, min(first + MERGES_PER_CALL, n_items - 1), rule, *state)
            advance()
    if linkage in EUCLIDEAN_LINKAGES:
        heights = np.sqrt(np.maximum(heights, 0))
    # Rounding must not make a monotone linkage seem to fall.
    return merges, heights if linkage == "centroid" else np.maximum.accumulate(heights)


@kernel
def _store(tile: Floats, top: int, left: int, starts: Ints, matrix: Floats) -> None:
    for row in range(len(tile)):
        skipped = max(0, top + row + 1 - left)
        values, target = tile[row, skipped:], matrix[starts[top + row] + left + skipped :]
        for column in range(len(values)):
            target[column] = values[column]


@kernel
def _square(
    start: int, stop: int, is_ward: bool, sizes: Floats, starts: Ints, matrix: Floats
) -> None:
    for item in range(start, stop):
        a, others, row = sizes[item], sizes[item + 1 :], matrix[starts[item] + item + 1 :]
        for j in range(len(others)):
            row[j] *= row[j] * (2 * a * others[j] / (a + others[j]) if is_ward else 1.0)


@kernel
def _updated(
    rule: int, to_a: float, to_b: float, gap: float, a: float, b: float, c: float
) -> float:
    """Return the distance from a cluster of size c to the union of two, by Lance and Williams."""
    if rule == AVERAGE:
        return (a * to_a + b * to_b) / (a + b)
    if rule == WARD:
        return ((a + c) * to_a + (b + c) * to_b - c * gap) / (a + b + c)
    if rule == CENTROID:
        return (a * to_a + b * to_b - a * b / (a + b) * gap) / (a + b)
    return min(to_a, to_b) if rule == SINGLE else max(to_a, to_b)


@kernel
def _merge(
    first: int,
    last: int,
    rule: int,
    matrix: Floats,
    starts: Ints,
    sizes: Floats,
    nearest: Ints,
    active: Ints,
    ids: Ints,
    scores: Floats,
    winners: Ints,
    merges: Ints,
    heights: Floats,
) -> None:
    """Make some of the merges. ``active`` lists the rows in use, and a score is minus a bound."""
    for step in range(first, last):
        n_active = len(sizes) - step
        while nearest[winners[1]] == STALE:
            item, least = np.int64(winners[1]), np.inf
            for place in range(n_active - 1, -1, -1):
                other = active[place]
                if other == item:
                    break
                if matrix[starts[item] + other] <= least:
                    least, nearest[item] = matrix[starts[item] + other], other
            post_score(item, -least, scores, winners)
        a = np.int64(winners[1])
        b, gap = nearest[a], -scores[a]
        merges[step, 0], merges[step, 1], heights[step] = ids[a], ids[b], gap
        size_a, size_b, n_kept = sizes[a], sizes[b], 0
        for place in range(n_active):
            c = active[place]
            active[n_kept] = c
            n_kept += c != b
            if c in (a, b):
                continue
            at_a = starts[c] + a if c < a else starts[a] + c
            at_b = starts[c] + b if c < b else starts[b] + c
            distance = _updated(rule, matrix[at_a], matrix[at_b], gap, size_a, size_b, sizes[c])
            matrix[at_a] = distance
            if c < a and -distance > scores[c]:
                nearest[c] = a
                post_score(c, -distance, scores, winners)
            elif nearest[c] == a or nearest[c] == b:
                nearest[c] = a if c < a and -distance == scores[c] else STALE
        sizes[a], ids[a], nearest[a] = size_a + size_b, len(sizes) + step, STALE
        post_score(a, np.inf, scores, winners)
        post_score(b, -np.inf, scores, winners)
