"""Moving single items between the two sides of a hypergraph, judged by the true cut."""

from typing import NamedTuple

import numpy as np

from graphclust.algorithms.priority_queue import new_queue, set_priority
from graphclust.runtime import kernel
from graphclust.runtime.arrays import Array, Floats, Ints, group_by, owners_of

MOST_PASSES = 12
PATIENCE = 2.0  # times the root of the items: moves without a new best that end a pass


class Pins(NamedTuple):
    """A hypergraph as kernels take it: the hyperedges of each item, and the reverse."""

    item_offsets: Ints
    edges: Ints
    edge_offsets: Ints
    items: Ints
    edge_weights: Floats
    item_weights: Floats

    def dual(self) -> "Pins":
        """Return the hypergraph in which items and hyperedges have changed places."""
        return Pins(*self[2:4], *self[:2], self.item_weights, self.edge_weights)


def pins_of(edge_offsets: Ints, items: Ints, edge_weights: Floats, item_weights: Floats) -> Pins:
    """Add the reverse lists. All arrays are fresh copies of one type, so kernels compile once."""
    item_offsets, order = group_by(items, len(item_weights))
    forward = edge_offsets.astype(np.int64), items.astype(np.int32)
    weights = edge_weights.astype(np.float64), item_weights.astype(np.float64)
    return Pins(item_offsets, owners_of(edge_offsets)[order], *forward, *weights)


def refine(pins: Pins, sides: Array, limits: Floats) -> tuple[float, float]:
    """Improve ``sides`` (0 or 1 per item) in place, by passes of Fiduccia and Mattheyses (1982).

    Return the weight by which the sides pass their limits, and the cut. Lower is better.
    """
    score, tree = new_queue(len(sides))
    scores, trees = np.array([score, score]), np.array([tree, tree])
    patience = int(PATIENCE * len(sides) ** 0.5)
    for _ in range(MOST_PASSES):
        excess, cut, n_kept = _one_pass(pins, sides, limits, patience, scores, trees)
        if n_kept == 0:
            break
    return excess, cut


@kernel
def _one_pass(
    pins: Pins, sides: Array, limits: Floats, patience: int, scores: Floats, trees: Ints
) -> tuple[float, float, int]:
    """Move each item at most once, best gain first, and keep the best state on the way.

    Each side has a queue. Return the excess, the cut and the number of moves that were kept.
    """
    item_offsets, edges, edge_offsets, items, edge_weights, item_weights = pins
    counts, loads, cut = _tally(pins, sides)
    n_items, best = len(sides), (_excess(loads, limits), cut)
    gains, is_queued = np.zeros(n_items), np.zeros(n_items, np.bool_)
    for edge in range(len(edge_weights)):
        is_cut = (counts[edge, 0] > 0) & (counts[edge, 1] > 0)
        for pin in range(edge_offsets[edge], edge_offsets[edge + 1]):
            item = items[pin]
            gains[item] += edge_weights[edge] * ((counts[edge, sides[item]] == 1) - 1 + is_cut)
            is_queued[item] |= is_cut
    scores[:] = -np.inf
    for item in range(n_items):
        side = sides[item]
        is_free = item_offsets[item] == item_offsets[item + 1]
        if is_queued[item] or is_free or loads[side] > limits[side]:
            set_priority(item, gains[item], scores[side], trees[side])
    tick = 1e-9 * edge_weights.sum() / (1 + len(edge_weights)) / n_items
    moved, changed = np.empty(n_items, np.int64), np.empty(n_items + 1, np.int64)
    changed_at = np.zeros(n_items, np.int64)  # the number of a move; the highest locks an item
    n_moved, n_best, n_on_zero = 0, 0, n_items - int(sides.sum())
    while n_moved - n_best < patience:
        side, top = -1, -np.inf
        for origin in range(2):
            # A side may pass its limit by one item, or a tight balance would allow no move.
            if loads[1 - origin] <= limits[1 - origin] and scores[origin, trees[origin, 1]] > top:
                side, top = origin, scores[origin, trees[origin, 1]]
        if side < 0:
            break
        item = trees[side, 1] + 0  # as 64 bits, so that set_priority compiles once
        set_priority(item, -np.inf, scores[side], trees[side])
        sides[item], changed_at[item], moved[n_moved] = 1 - side, n_items, item
        loads[side] -= item_weights[item]
        loads[1 - side] += item_weights[item]
        cut, n_moved, n_on_zero = cut - gains[item], n_moved + 1, n_on_zero + 2 * side - 1
        n_changed = 0
        for at in range(item_offsets[item], item_offsets[item + 1]):
            edge = edges[at]
            left, joined = counts[edge, side] - 1, counts[edge, 1 - side]
            counts[edge, side], counts[edge, 1 - side] = left, joined + 1
            if left > 1 and joined > 1:
                continue
            if_behind = edge_weights[edge] * (int(joined == 0) + int(left == 1))
            if_ahead = -edge_weights[edge] * (int(left == 0) + int(joined == 1))
            for pin in range(edge_offsets[edge], edge_offsets[edge + 1]):
                changed[n_changed] = other = items[pin]
                gains[other] += if_behind if sides[other] == side else if_ahead
                n_changed += changed_at[other] < n_moved
                changed_at[other] = max(changed_at[other], n_moved)
        for place in range(n_changed):  # among equal gains, the latest to change goes first
            other, its_side = changed[place], sides[changed[place]]
            set_priority(other, gains[other] + tick * n_moved, scores[its_side], trees[its_side])
        if 0 < n_on_zero < n_items and (_excess(loads, limits), cut + tick) < best:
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
