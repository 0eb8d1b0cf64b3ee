"""Cutting some of a hypergraph's items in two."""

from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphclust.model import Adjacency
from graphclust.model.hypergraph import Hypergraph
from graphclust.partition.balanced.metis import bisect
from graphclust.partition.hypergraph.fiduccia_mattheyses import Pins, Quality, best_of_all, refine
from graphclust.partition.hypergraph.max_flow import least_cut_nearby
from graphclust.runtime import run_tasks
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, group_by, offsets_of, owners_of

MOST_ENUMERATED = 14  # up to this many items, trying every cut is quicker than METIS
LARGEST_CLIQUE = 32  # a larger hyperedge becomes a star, so that the expansion stays linear
ITEMS_PER_TRIAL = 16
LEAST_TRIALS = 2
ROOMY = 0.12  # every second trial gets this imbalance, in which METIS finds other cuts
LARGE_PART = 1000  # from this many items on, threads and flows pay
TRIALS_PER_FINALIST = 4
FREE_SHARES = (0.3, 0.15)


class Outcome(NamedTuple):
    quality: Quality
    sides: Array


_quality = attrgetter("quality")


class Part:
    """Some items, the hyperedges that lie inside them, and the weight of those that were cut.

    ``pins`` numbers the items by their positions in ``items``.
    """

    def __init__(self, items: Ints, touching: Pins, edge_sizes: Ints) -> None:
        self.items, self._touching, self._edge_sizes = items, touching, edge_sizes

    @classmethod
    def whole(cls, hypergraph: Hypergraph, item_weights: Floats) -> "Part":
        members = hypergraph.hyperedges
        offsets, order = group_by(members.rows, members.n_rows)
        pins = _pins(offsets, members.owners[order], hypergraph.hyperedge_weights, item_weights)
        return cls(np.arange(members.n_rows), pins, members.sizes)

    def subset(self, chosen: Ints) -> "Part":
        """Return the part of the items at these positions."""
        old = self._touching
        degrees = old.item_offsets[chosen + 1] - old.item_offsets[chosen]
        offsets = offsets_of(degrees)
        at = np.arange(offsets[-1]) + np.repeat(old.item_offsets[chosen] - offsets[:-1], degrees)
        kept, edges = np.unique(old.edges[at], return_inverse=True)
        pins = _pins(offsets, edges, old.edge_weights[kept], old.item_weights[chosen])
        return Part(self.items[chosen], pins, self._edge_sizes[kept])

    def halves(self, sides: Bools) -> tuple["Part", "Part"]:
        return self.subset(np.flatnonzero(~sides)), self.subset(np.flatnonzero(sides))

    @cached_property
    def weight(self) -> float:
        return float(self._touching.item_weights.sum())

    @cached_property
    def pins(self) -> Pins:
        """The hyperedges that a cut of this part could still cut."""
        old = self._touching
        is_live = (np.diff(old.edge_offsets) == self._edge_sizes) & (self._edge_sizes > 1)
        stays = is_live[old.edges]
        edges = (np.cumsum(is_live) - 1)[old.edges[stays]]
        weights = old.item_weights if self.weight > 0 else np.ones(len(self.items))
        return _pins(offsets_of(stays)[old.item_offsets], edges, old.edge_weights[is_live], weights)

    def least_fitness(self, sides: Bools) -> float:
        """Return the lower fitness of the two halves."""
        pins = self._touching
        present = np.diff(pins.edge_offsets)
        marked = np.bincount(owners_of(pins.edge_offsets), sides[pins.items], len(present))
        return min(
            pins.edge_weights[held == self._edge_sizes].sum()
            / (pins.edge_weights[held > 0].sum() or 1)
            for held in (marked, present - marked)
        )

    def bisect(self, limits: Floats, n_trials: int, seed: int) -> Bools:
        """Mark side 1 of the lightest cut found whose sides 0 and 1 weigh at most ``limits``."""
        pins, n_items = self.pins, len(self.items)
        if n_items <= MOST_ENUMERATED:
            return (best_of_all(pins, limits) >> np.arange(n_items)) & 1 == 1
        expansion, node_weights = self._expansion
        share, imbalance = limits[1] / limits.sum(), limits.sum() / node_weights.sum() - 1

        def trial(number: int) -> Outcome:
            slack = max(imbalance, ROOMY) if number % 2 else imbalance
            marks = bisect(
                expansion, node_weights, share=share, imbalance=slack, seed=seed + number
            )
            sides = marks[:n_items].astype(np.int8)
            if sides.min() == sides.max():  # the other side holds only the centers of stars
                sides[0] ^= 1
            return Outcome(refine(pins, sides, limits), sides)

        def polish(best: Outcome) -> Outcome:
            for free_share in FREE_SHARES if best.quality.cut > 0 else ():
                sides = least_cut_nearby(pins, best.sides, free_share)
                best = min(best, Outcome(refine(pins, sides, limits), sides), key=_quality)
            return best

        numbers = range(min(n_trials, LEAST_TRIALS + n_items // ITEMS_PER_TRIAL))
        if n_items < LARGE_PART:
            return min(map(trial, numbers), key=_quality).sides == 1
        ranked = sorted(run_tasks(trial, numbers, label="Cutting"), key=_quality)
        finalists = ranked[: max(1, len(ranked) // TRIALS_PER_FINALIST)]
        return min(run_tasks(polish, finalists), key=_quality).sides == 1

    @cached_property
    def _expansion(self) -> tuple[Adjacency, Floats]:
        """A graph for METIS, in which each pair of a hyperedge gains ``weight / (size - 1)``."""
        pins, n_items = self.pins, len(self.items)
        sizes, owners = np.diff(pins.edge_offsets), owners_of(pins.edge_offsets)
        is_star = sizes > LARGEST_CLIQUE
        n_nodes, in_star = n_items + np.count_nonzero(is_star), is_star[owners]
        # Each item meets all of a small hyperedge's items, or the center of a large one.
        centers = (n_items - 1 + np.cumsum(is_star))[owners]
        met = np.where(in_star, centers, pins.items)
        strengths = pins.edge_weights / np.where(is_star, sizes, sizes - 1)
        shape = len(sizes), n_nodes
        meets = sparse.csr_array((strengths[owners], met, pins.edge_offsets), shape)
        holds = sparse.csc_array((np.ones(len(met)), pins.items, pins.edge_offsets), shape[::-1])
        pairs = holds.tocsr() @ meets
        node_weights = np.append(pins.item_weights, np.zeros(n_nodes - n_items))
        return Adjacency.of(pairs.indptr, pairs.indices, pairs.data), node_weights


def _pins(item_offsets: Ints, edges: Ints, edge_weights: Floats, item_weights: Floats) -> Pins:
    edge_offsets, order = group_by(edges, len(edge_weights))
    items = owners_of(item_offsets)[order]
    return Pins(
        item_offsets, edges.astype(np.int32), edge_offsets, items, edge_weights, item_weights
    )
