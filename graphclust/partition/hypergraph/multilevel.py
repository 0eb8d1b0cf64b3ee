"""Multilevel bisection, as in hMETIS (Karypis et al. 1999).

Items that share heavy hyperedges are merged, again and again. The smallest hypergraph is cut, and
the cut is carried back and refined on each level.
"""

from collections.abc import Iterable
from operator import itemgetter

import numpy as np

from graphclust.partition.hypergraph.fiduccia_mattheyses import Pins, pins_of, refine
from graphclust.runtime import kernel, run_tasks
from graphclust.runtime.arrays import Array, Floats, Ints, sums_by

COARSEST = 60, 240  # items, in alternate trials; a small, dense hypergraph is best cut as it is
LARGEST_GROUP = 5  # items that one level may merge
ROOM = 2  # mean items by which a side may pass its limit on a coarse level
RATED_PINS = 32  # of a hyperedge; rating all pairs of a large one would take quadratic time
TRIALS_PER_RUN = 8  # they share the first levels, which cost the most
SHARED_SHRINKING = 8

Level = tuple[Pins, Ints]  # a hypergraph, and the merged item that each of its items joins
Cut = tuple[tuple[float, float], Array]  # as `refine` scores it, and each item's side


def multilevel_bisection(pins: Pins, limits: Floats, n_trials: int, seed: int) -> Array:
    """Return the sides, 0 or 1, of the lightest cut found that keeps the sides within limits."""
    shared_size = max(len(pins.item_weights) // SHARED_SHRINKING, max(COARSEST))
    heaviest = 3 * float(limits.min()) / min(COARSEST)

    def refined(level: Pins, sides: Array) -> Cut:
        room = 0 if level is pins else ROOM * level.item_weights.mean()
        return refine(level, sides, limits + room), sides

    def carried_back(cuts: Iterable[Cut], levels: list[Level]) -> Cut:
        cut = min(cuts, key=itemgetter(0))
        for level, groups in reversed(levels):
            cut = refined(level, cut[1][groups])
        return cut

    def trial(level: Pins, number: int, rng: np.random.Generator) -> Cut:
        levels, coarsest = _coarsened(level, COARSEST[number % 2], heaviest, rng)
        items = np.arange(len(coarsest.item_weights))
        # Refining grows side 1 from one item until side 0 is light enough: to its least weight
        # from one start, and to its even share from the other.
        least, even = ((items == item).astype(np.int8) for item in rng.choice(items, 2))
        refine(coarsest, even, limits * pins.item_weights.sum() / limits.sum())
        return carried_back((refined(coarsest, sides) for sides in (least, even)), levels)

    def run(trials: range) -> Cut:
        rng = np.random.default_rng([seed, trials.start])
        levels, middle = _coarsened(pins, shared_size, heaviest, rng)
        return carried_back((trial(middle, number, rng) for number in trials), levels)

    runs = [range(n_trials)[at : at + TRIALS_PER_RUN] for at in range(0, n_trials, TRIALS_PER_RUN)]
    return carried_back(run_tasks(run, runs) if len(runs) > 1 else map(run, runs), [])[1]


def _coarsened(
    pins: Pins, size: int, heaviest: float, rng: np.random.Generator
) -> tuple[list[Level], Pins]:
    """Merge items until at most ``size`` are left. Return the finer levels, and the last."""
    levels = []
    while (n_items := len(pins.item_weights)) > size:
        strengths = pins.edge_weights / np.sqrt(np.diff(pins.edge_offsets) - 1)
        groups, n_groups = _merge(pins, strengths, rng.permutation(n_items), heaviest)
        if n_groups > 0.9 * n_items:
            break
        levels.append((pins, groups))
        keys = rng.integers(1, 2**63, n_groups)
        pins = pins_of(*_contract(pins, groups, keys), sums_by(groups, pins.item_weights))
    return levels, pins


@kernel
def _merge(pins: Pins, strengths: Floats, order: Ints, heaviest: float) -> tuple[Ints, int]:
    """Move each item in turn to the group whose items share the most strength with it on average.

    Return each item's group, and the number of groups.
    """
    item_offsets, edges, edge_offsets, items, _, item_weights = pins
    n_items = len(item_weights)
    groups, loads, sizes = np.arange(n_items), item_weights.copy(), np.ones(n_items, np.int64)
    ratings, met, last_lone = np.zeros(n_items), np.empty(n_items + 1, np.int64), -1
    for item in order:
        best, top, n_met = groups[item], 0.0, 0
        sizes[best] -= 1
        loads[best] -= item_weights[item]
        for at in range(item_offsets[item], item_offsets[item + 1]):
            start, stop = edge_offsets[edges[at]], edge_offsets[edges[at] + 1]
            if stop - start > RATED_PINS:
                start += item % (stop - start - RATED_PINS + 1)
                stop = start + RATED_PINS
            strength = strengths[edges[at]]
            for pin in range(np.uint64(start), np.uint64(stop)):  # unsigned indices are faster
                other = np.uint32(items[pin])
                met[np.uint64(n_met)] = group = np.uint32(groups[other])
                n_met += ratings[group] == 0
                ratings[group] += strength * (other != item) + 1e-300  # never 0
        is_lone = n_met == 0
        if is_lone and last_lone >= 0:  # items in no hyperedge gather too
            met[0], ratings[groups[last_lone]], n_met = groups[last_lone], 1, 1
        for place in range(n_met):
            choice, size = met[place], sizes[met[place]]
            is_light = loads[choice] + item_weights[item] <= heaviest
            if is_light and 0 < size < LARGEST_GROUP and ratings[choice] > top * size:
                best, top = choice, ratings[choice] / size
            ratings[choice] = 0
        groups[item], last_lone = best, item if is_lone else last_lone
        sizes[best] += 1
        loads[best] += item_weights[item]
    n_groups = 0
    for item in range(n_items):
        met[item], n_groups = n_groups, n_groups + (sizes[item] > 0)
    for item in range(n_items):
        groups[item] = met[groups[item]]
    return groups, n_groups


@kernel
def _contract(pins: Pins, groups: Ints, keys: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the offsets, groups and weights of the hyperedges that span several groups.

    Equal hyperedges become one. They are found by the sum of their groups' random ``keys``.
    """
    _, _, edge_offsets, items, edge_weights, _ = pins
    n_edges = len(edge_weights)
    offsets, members = np.zeros(n_edges + 1, edge_offsets.dtype), np.empty_like(items)
    weights, sums = np.zeros(n_edges), np.empty(n_edges, np.int64)
    last_seen, table = np.full(len(keys), -1), np.full(2 * n_edges + 1, -1)
    n_kept = 0
    for edge in range(n_edges):
        end, total = np.int64(offsets[n_kept]), 0
        for pin in range(edge_offsets[edge], edge_offsets[edge + 1]):
            members[end] = group = groups[items[pin]]
            is_new = last_seen[group] != edge
            last_seen[group], end, total = edge, end + is_new, total + is_new * keys[group]
        if end - offsets[n_kept] < 2:
            continue
        slot = ((total >> 16) & 0xFFFFFFFF) * len(table) >> 32
        while table[slot] >= 0 and sums[table[slot]] != total:
            slot = (slot + 1) % len(table)
        if table[slot] < 0:
            table[slot], sums[n_kept], offsets[n_kept + 1] = n_kept, total, end
            n_kept += 1
        weights[table[slot]] += edge_weights[edge]
    return offsets[: n_kept + 1], members[: offsets[n_kept]], weights[:n_kept]
