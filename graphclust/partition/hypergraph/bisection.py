"""Cutting some of a hypergraph's items in two."""

from functools import cached_property

import numpy as np

from graphclust.model.hypergraph import Hypergraph
from graphclust.partition.hypergraph.fiduccia_mattheyses import Pins, best_of_all, pins_of
from graphclust.partition.hypergraph.multilevel import multilevel_bisection
from graphclust.runtime.arrays import Bools, Floats, Ints, offsets_of, owners_of

MOST_ENUMERATED = 14  # up to this many items, every cut is tried
ITEMS_PER_TRIAL = 16
LEAST_TRIALS = 2


class Part:
    """Some items, the hyperedges that lie inside them, and the weight of those that were cut.

    ``pins`` numbers the items by their positions in ``items``.
    """

    def __init__(self, items: Ints, touching: Pins, edge_sizes: Ints) -> None:
        self.items, self._touching, self._edge_sizes = items, touching, edge_sizes

    @classmethod
    def whole(cls, hypergraph: Hypergraph, item_weights: Floats) -> "Part":
        members = hypergraph.hyperedges
        pins = pins_of(
            offsets_of(members.sizes), members.rows, hypergraph.hyperedge_weights, item_weights
        )
        return cls(np.arange(members.n_rows), pins, members.sizes)

    def subset(self, chosen: Ints) -> "Part":
        """Return the part of the items at these positions."""
        old = self._touching
        degrees = old.item_offsets[chosen + 1] - old.item_offsets[chosen]
        offsets = offsets_of(degrees)
        at = np.arange(offsets[-1]) + np.repeat(old.item_offsets[chosen] - offsets[:-1], degrees)
        kept, edges = np.unique(old.edges[at], return_inverse=True)
        pins = pins_of(offsets, edges, old.item_weights[chosen], old.edge_weights[kept]).dual()
        return Part(self.items[chosen], pins, self._edge_sizes[kept])

    def induced(self, mask: Bools) -> "Part":
        return self.subset(np.flatnonzero(mask))

    def halves(self, sides: Bools) -> tuple["Part", "Part"]:
        return self.induced(~sides), self.induced(sides)

    @cached_property
    def weight(self) -> float:
        return float(self._touching.item_weights.sum())

    @cached_property
    def pins(self) -> Pins:
        """The hyperedges that a cut of this part could still cut."""
        old = self._touching
        sizes = np.diff(old.edge_offsets)
        is_live = (sizes == self._edge_sizes) & (sizes > 1)
        items = old.items[np.repeat(is_live, sizes)]
        weights = old.item_weights if self.weight > 0 else np.ones(len(self.items))
        return pins_of(offsets_of(sizes[is_live]), items, old.edge_weights[is_live], weights)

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
        n_trials = min(n_trials, LEAST_TRIALS + n_items // ITEMS_PER_TRIAL)
        return multilevel_bisection(pins, limits, n_trials, seed) == 1
