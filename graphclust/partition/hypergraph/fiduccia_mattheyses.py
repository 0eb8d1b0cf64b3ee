"""Moving single items between the two sides of a hypergraph, judged by the true cut."""

import heapq
from typing import Any, NamedTuple

import numpy as np

from graphclust.runtime import kernel
from graphclust.runtime.arrays import Array, Floats, Ints

MOST_PASSES = 12
LEAST_PATIENCE = 100  # moves without a new best, after which a pass gives up


class Pins(NamedTuple):
    """A hypergraph as kernels take it: the hyperedges of each item, and the reverse."""

    item_offsets: Ints
    edges: Ints
    edge_offsets: Ints
    items: Ints
    edge_weights: Floats
    item_weights: Floats


class Quality(NamedTuple):
    """Lower is better, and balance comes first."""

    excess: float  # the weight by which the sides pass their limits
    cut: float


def refine(pins: Pins, sides: Array, limits: Floats) -> Quality:
    """Improve ``sides`` (0 or 1 per item) in place, by passes of Fiduccia and Mattheyses (1982)."""
    patience = LEAST_PATIENCE + len(sides) // 50
    for _ in range(MOST_PASSES):
        excess, cut, n_kept = _one_pass(pins, sides, limits, patience)
        if n_kept == 0:
            break
    return Quality(excess, cut)


@kernel
def _one_pass(pins: Pins, sides: Array, limits: Floats, patience: int) -> tuple[float, float, int]:
    """Move each item at most once, best gain first, and keep the best state on the way.

    Return its excess, its cut and the number of moves that led to it.
    """
    item_offsets, edges, edge_offsets, items, edge_weights, item_weights = pins
    counts, loads, cut = _tally(pins, sides)
    n_items, best = len(sides), (_excess(loads, limits), cut)
    gains, stamps = np.zeros(n_items), np.arange(n_items)  # a stamp of -1 locks an item
    queues = [(0.0, 0, 0)][:0], [(0.0, 0, 0)][:0]
    for item in range(n_items):
        side = sides[item]
        is_candidate = loads[side] > limits[side]
        for at in range(item_offsets[item], item_offsets[item + 1]):
            edge = edges[at]
            is_whole = counts[edge, 1 - side] == 0
            gains[item] += edge_weights[edge] * (int(counts[edge, side] == 1) - int(is_whole))
            is_candidate |= not is_whole
        if is_candidate or item_offsets[item] == item_offsets[item + 1]:
            heapq.heappush(queues[side], (-gains[item], -item, item))
    moved, clock = np.empty(n_items, np.int64), n_items
    n_moved, n_best, n_on_zero = 0, 0, n_items - int(sides.sum())
    while n_moved - n_best < patience:
        side = -1
        for origin in range(2):
            queue = queues[origin]
            while queue and -queue[0][1] != stamps[queue[0][2]]:
                heapq.heappop(queue)
            # A side may pass its limit by one item, or a tight balance would allow no move.
            is_open = len(queue) > 0 and loads[1 - origin] <= limits[1 - origin]
            if is_open and (side < 0 or queue[0] < queues[0][0]):
                side = origin
        if side < 0:
            break
        item = heapq.heappop(queues[side])[2]
        sides[item], stamps[item], moved[n_moved] = 1 - side, -1, item
        loads[side] -= item_weights[item]
        loads[1 - side] += item_weights[item]
        cut, n_moved, n_on_zero = cut - gains[item], n_moved + 1, n_on_zero + 2 * side - 1
        for at in range(item_offsets[item], item_offsets[item + 1]):
            edge = edges[at]
            left, joined = counts[edge, side] - 1, counts[edge, 1 - side]
            counts[edge, side], counts[edge, 1 - side] = left, joined + 1
            if left > 1 and joined > 1:
                continue
            if_behind = int(joined == 0) + int(left == 1)
            if_ahead = -int(left == 0) - int(joined == 1)
            for pin in range(edge_offsets[edge], edge_offsets[edge + 1]):
                other: Any = np.int64(items[pin])
                change = if_behind if sides[other] == side else if_ahead
                if change and stamps[other] >= 0:
                    gains[other] += change * edge_weights[edge]
                    stamps[other] = clock = clock + 1  # among equal gains, the latest goes first
                    heapq.heappush(queues[sides[other]], (-gains[other], -clock, other))
        if 0 < n_on_zero < n_items and (_excess(loads, limits), cut) < best:
            best, n_best = (_excess(loads, limits), cut), n_moved
    for index in range(n_best, n_moved):
        sides[moved[index]] ^= 1
    return best[0], best[1], n_best


@kernel
def best_of_all(pins: Pins, limits: Floats) -> int:
    """Try every bisection, one move apart. Return the best, as a bit for each item's side."""
    item_offsets, edges, _, _, edge_weights, item_weights = pins
    n_items = len(item_weights)
    counts, loads, cut = _tally(pins, np.zeros(n_items, np.int8))
    best, best_code, code = (np.inf, np.inf), 0, 0
    for step in range(1, 2 ** (n_items - int(limits[0] == limits[1]))):
        item = 0
        while not step >> item & 1:
            item += 1
        side, code = code >> item & 1, code ^ 1 << item
        loads[side] -= item_weights[item]
        loads[1 - side] += item_weights[item]
        for at in range(item_offsets[item], item_offsets[item + 1]):
            edge = edges[at]
            counts[edge, side] -= 1
            cut += edge_weights[edge] * (
                int(counts[edge, 1 - side] == 0) - int(counts[edge, side] == 0)
            )
            counts[edge, 1 - side] += 1
        if code != 2**n_items - 1 and (_excess(loads, limits), cut) < best:
            best, best_code = (_excess(loads, limits), cut), code
    return best_code


@kernel
def _tally(pins: Pins, sides: Array) -> tuple[Ints, Floats, float]:
    """Return each hyperedge's items on either side, the weight of either side, and the cut."""
    item_offsets, edges, _, _, edge_weights, item_weights = pins
    counts, loads, cut = np.zeros((len(edge_weights), 2), np.int32), np.zeros(2), 0.0
    for item in range(len(sides)):
        loads[sides[item]] += item_weights[item]
        for at in range(item_offsets[item], item_offsets[item + 1]):
            counts[edges[at], sides[item]] += 1
    for edge in range(len(edge_weights)):
        if counts[edge, 0] and counts[edge, 1]:
            cut += edge_weights[edge]
    return counts, loads, cut


@kernel
def _excess(loads: Floats, limits: Floats) -> float:
    return max(0.0, loads[0] - limits[0]) + max(0.0, loads[1] - limits[1])
