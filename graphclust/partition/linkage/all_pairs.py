"""Linkage on all pairs, in one condensed matrix that is updated in place.

Reading a column of that matrix costs some thirty times as much as reading a row. So, as long as
many clusters are each other's nearest, all such pairs merge at once in a pass along the rows. That
gives the same tree for every linkage but centroid, since a merge brings no third cluster closer.

The rest is Müllner's generic algorithm (2011). Each row knows a lower bound on its distance to the
later rows, and is scanned again only when that bound is the lowest. A merged cluster takes the
earlier row, so that a hub soon holds its own distances and stops invalidating those of others.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from graphclust.algorithms.prefetch import prefetch
from graphclust.algorithms.priority_queue import new_queue, set_priority
from graphclust.measures.blocks import Tiles
from graphclust.model.source import Distance
from graphclust.runtime import kernel, progress_bar, require_memory, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, Matrix, inverse_of

Linkage = Literal["single", "complete", "average", "centroid", "ward"]
LINKAGES = get_args(Linkage)
SINGLE, COMPLETE, AVERAGE, CENTROID, WARD = range(5)
EUCLIDEAN_LINKAGES = ("centroid", "ward")

Pairs = tuple[Ints, Ints, Floats, Floats, Floats]  # the two rows, their distance and their sizes

TILE_ROWS, TILE_COLUMNS = 128, 512
ROWS_PER_PIVOT = 128
MERGES_PER_CALL = 256
LEAST_SHARE = 0.01  # of the clusters; with fewer pairs a pass does not pay
CACHED_ITEMS = 800  # nor with so few clusters that their columns stay in the cache
RUN = 256
STALE = -1


class _Clusters(NamedTuple):
    """The clusters that are left: where the row of each starts, its size and its id in the tree."""

    starts: Ints
    sizes: Floats
    ids: Ints


def new_condensed(n_items: int, advice: str) -> Floats:
    """Return room for one value per pair, unless that passes the memory limit."""
    n_pairs = n_items * (n_items - 1) // 2
    require_memory(8 * n_pairs, f"The matrix of all pairs of {n_items:,} rows", advice)
    return np.empty(n_pairs)


def link_rows(
    measure: Distance, rows: Matrix, sizes: Ints, linkage: Linkage, matrix: Floats
) -> tuple[Ints, Floats]:
    """Like `link_all_pairs`, but first fill ``matrix`` with the distances between ``rows``."""
    n_items, starts = len(sizes), row_starts(len(sizes))
    # A merge reads a column only between its two rows, so rows that are alike go side by side.
    tiles, pivots = Tiles(measure, rows), slice(0, 1 + n_items // ROWS_PER_PIVOT)
    cells = run_in_chunks(lambda a, b: tiles(slice(a, b), pivots).argmin(axis=1), n_items)
    order = np.argsort(np.concatenate(cells), kind="stable")
    tiles = Tiles(measure, rows[order])

    def fill(top: int, bottom: int) -> None:
        for left in range(top, n_items, TILE_COLUMNS):
            tile = tiles(slice(top, bottom), slice(left, left + TILE_COLUMNS))
            if not _store(np.ascontiguousarray(tile, np.float64), top, left, starts, matrix):
                raise ValueError("Some distances are too large to compute. Scale the data down.")

    run_in_chunks(fill, n_items, chunk=TILE_ROWS, label="Distances")
    merges, heights = link_all_pairs(matrix, sizes[order], linkage)
    return np.append(order, n_items + np.arange(len(merges)))[merges], heights


def row_starts(n_items: int) -> Ints:
    """Return the offsets for which the pair i < j stands at ``starts[i] + j``."""
    items = np.arange(n_items)
    return items * (2 * n_items - items - 3) // 2 - 1


def link_all_pairs(matrix: Floats, sizes: Floats | Ints, linkage: Linkage) -> tuple[Ints, Floats]:
    """Merge items of the given sizes into one tree, overwriting their condensed distances."""
    n_items, rule = len(sizes), LINKAGES.index(linkage)
    clusters = _Clusters(row_starts(n_items), np.array(sizes, np.float64), np.arange(n_items))
    if linkage in EUCLIDEAN_LINKAGES:
        run_in_chunks(_square, n_items, rule == WARD, *clusters[:2], matrix, chunk=256)
    merges, heights = np.empty((n_items - 1, 2), dtype=np.int64), np.empty(n_items - 1)
    with progress_bar("Merging", None) as advance:
        if rule != CENTROID and n_items > CACHED_ITEMS:
            clusters = _merge_in_passes(rule, matrix, clusters, merges, heights, advance)
        _merge_one_by_one(rule, matrix, clusters, merges, heights, advance)
    if linkage in EUCLIDEAN_LINKAGES:
        heights = np.sqrt(np.maximum(heights, 0))
    if rule == CENTROID:
        return merges, heights
    _lift_above_children(merges, heights)
    order = np.argsort(heights, kind="stable")
    return np.append(np.arange(n_items), n_items + inverse_of(order))[merges[order]], heights[order]


def _merge_in_passes(
    rule: int,
    matrix: Floats,
    clusters: _Clusters,
    merges: Ints,
    heights: Floats,
    advance: Callable[[], None],
) -> _Clusters:
    """Merge mutually nearest pairs while there are many, and return the clusters that are left."""
    (starts, sizes, ids), n_done = clusters, 0
    firsts = seconds = np.empty(0, dtype=np.int64)
    while True:
        gaps, steps = matrix[starts[firsts] + seconds], n_done + np.arange(len(firsts))
        merges[steps], heights[steps] = np.column_stack([ids[firsts], ids[seconds]]), gaps
        pairs = firsts, seconds, gaps, sizes[firsts], sizes[seconds]
        _unite_rows(rule, matrix, starts, sizes, pairs)
        sizes[firsts] += sizes[seconds]
        ids[firsts], n_done = len(merges) + 1 + steps, n_done + len(firsts)
        kept = np.delete(np.arange(len(ids)), seconds)
        state, chunk = (rule, matrix, starts, sizes, kept, pairs), max(512, len(kept) // 16)
        found = run_in_chunks(_unite_columns, len(kept), *state, chunk=chunk)
        places = np.arange(len(kept))
        starts, sizes, ids = starts[kept] + kept - places, sizes[kept], ids[kept]
        least, choices = map(np.array, zip(*found, strict=True))
        nearest = choices[least.argmin(axis=0), places]
        firsts = np.flatnonzero((nearest[nearest] == places) & (places < nearest))
        seconds = nearest[firsts]
        advance()
        if len(firsts) < LEAST_SHARE * len(kept) or len(kept) <= CACHED_ITEMS:
            return _Clusters(starts, sizes, ids)


def _merge_one_by_one(
    rule: int,
    matrix: Floats,
    clusters: _Clusters,
    merges: Ints,
    heights: Floats,
    advance: Callable[[], None],
) -> None:
    n_left = len(clusters.ids)
    scores, winners = new_queue(n_left)
    for item in range(n_left - 1):  # any lower bound will do to start with
        set_priority(item, np.inf, scores, winners)
    state = matrix, *clusters, np.full(n_left, STALE), np.arange(n_left), scores, winners
    for first in range(len(merges) + 1 - n_left, len(merges), MERGES_PER_CALL):
        _merge(first, min(first + MERGES_PER_CALL, len(merges)), rule, *state, merges, heights)
        advance()


@kernel
def _store(tile: Floats, top: int, left: int, starts: Ints, matrix: Floats) -> bool:
    """Copy the part of a tile above the diagonal, and tell whether it is finite."""
    is_finite = True
    for row in range(len(tile)):
        skipped = max(0, top + row + 1 - left)
        values, target = tile[row, skipped:], matrix[starts[top + row] + left + skipped :]
        for column in range(len(values)):
            target[column] = values[column]
            is_finite &= values[column] < np.inf
    return is_finite


@kernel
def _square(
    start: int, stop: int, is_ward: bool, starts: Ints, sizes: Floats, matrix: Floats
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
def _unite_rows(rule: int, matrix: Floats, starts: Ints, sizes: Floats, pairs: Pairs) -> None:
    """Make the first row of each pair that of its union. Only rows not yet changed are read."""
    firsts, seconds, gaps, first_sizes, second_sizes = pairs
    for pair in range(len(firsts)):
        a, b, gap = firsts[pair], seconds[pair], gaps[pair]
        size_a, size_b = first_sizes[pair], second_sizes[pair]
        for c in range(a + 1, b):
            at, to_b = np.uint64(starts[a] + c), matrix[np.uint64(starts[c] + b)]
            matrix[at] = _updated(rule, matrix[at], to_b, gap, size_a, size_b, sizes[c])
        row, other = matrix[starts[a] + b + 1 :], matrix[starts[b] + b + 1 :]
        later = sizes[b + 1 :]
        for j in range(len(later)):
            row[j] = _updated(rule, row[j], other[j], gap, size_a, size_b, later[j])


@kernel
def _unite_columns(
    start: int,
    stop: int,
    rule: int,
    matrix: Floats,
    starts: Ints,
    sizes: Floats,
    kept: Ints,
    pairs: Pairs,
) -> tuple[Floats, Ints]:
    """Unite the pairs within some rows and close the gaps. Return the least distances seen."""
    firsts, seconds, gaps, first_sizes, second_sizes = pairs
    least, nearest = np.full(len(kept), np.inf), np.zeros(len(kept), dtype=np.int64)
    for place in range(start, stop):
        c = kept[place]
        old, size = starts[c], sizes[c]
        for pair in range(len(firsts) - 1, -1, -1):
            if firsts[pair] <= c:
                break
            at, to_b = np.uint64(old + firsts[pair]), matrix[np.uint64(old + seconds[pair])]
            a, b = first_sizes[pair], second_sizes[pair]
            matrix[at] = _updated(rule, matrix[at], to_b, gaps[pair], a, b, size)
        new, own = np.uint64(old + c - place), least[place]
        for run in range(place + 1, len(kept), RUN):
            # Two loops, so that the second vectorizes. It leaves the row's own minimum to a third.
            first, last = np.uint64(run), np.uint64(min(run + RUN, len(kept)))
            for other in range(first, last):
                matrix[new + other] = matrix[np.uint64(old + kept[other])]
            is_closer = False
            for other in range(first, last):
                distance = matrix[new + other]
                nearest[other] = place if distance < least[other] else nearest[other]
                least[other] = distance if distance < least[other] else least[other]
                is_closer |= distance < own
            if is_closer:
                for other in range(first, last):
                    if matrix[new + other] < own:
                        own, nearest[place] = matrix[new + other], other
        least[place] = own
    return least, nearest


@kernel
def _lift_above_children(merges: Ints, heights: Floats) -> None:
    """Undo any rounding that put a merge below one of its parts."""
    for step in range(len(merges)):
        for side in range(2):
            part = merges[step, side] - len(merges) - 1
            if part >= 0:
                heights[step] = max(heights[step], heights[part])


@kernel
def _merge(
    first: int,
    last: int,
    rule: int,
    matrix: Floats,
    starts: Ints,
    sizes: Floats,
    ids: Ints,
    nearest: Ints,
    active: Ints,
    scores: Floats,
    winners: Ints,
    merges: Ints,
    heights: Floats,
) -> None:
    """Make some of the merges. ``active`` lists the rows in use, and a score is minus a bound."""
    for step in range(first, last):
        n_active = len(merges) + 1 - step
        while nearest[winners[1]] == STALE:
            item: Any = np.int64(winners[1])  # one type, so that set_priority compiles once
            least = np.inf
            for place in range(n_active - 1, -1, -1):
                other = active[place]
                if other == item:
                    break
                if matrix[starts[item] + other] <= least:
                    least, nearest[item] = matrix[starts[item] + other], other
            set_priority(item, -least, scores, winners)
        a: Any = np.int64(winners[1])
        b, gap = nearest[a], -scores[a]
        merges[step, 0], merges[step, 1], heights[step] = ids[a], ids[b], gap
        size_a, size_b, n_kept = sizes[a], sizes[b], 0
        for place in range(n_active):
            c, ahead = active[place], starts[active[min(place + 24, n_active - 1)]]
            prefetch(matrix, ahead + a)  # down a column, each value is in another cache line
            prefetch(matrix, ahead + b)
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
                set_priority(c, -distance, scores, winners)
            elif nearest[c] == a or nearest[c] == b:
                nearest[c] = a if c < a and -distance == scores[c] else STALE
        sizes[a], ids[a], nearest[a] = size_a + size_b, len(merges) + 1 + step, STALE
        set_priority(a, np.inf, scores, winners)
        set_priority(b, -np.inf, scores, winners)
