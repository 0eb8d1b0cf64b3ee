"""Edges as three plain arrays, the form that kernels take."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.algorithms.prefetch import prefetch, prefetch_row
from graphclust.runtime import in_place, kernel, run_tasks
from graphclust.runtime.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    frozen,
    group_by,
    offsets_of,
    owners_of,
    starts_of_runs,
)

COMBINERS = (np.add, np.minimum, np.maximum)
EDGES_PER_TASK = 500_000
MIXER, HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Adjacency(NamedTuple):
    """Compressed sparse rows in which, unlike in SciPy, a stored zero never vanishes."""

    indptr: Ints
    indices: Ints
    weights: Floats

    @classmethod
    def of(cls, indptr: Ints, indices: Ints, weights: Floats) -> "Adjacency":
        """Fix the types once, so that each kernel compiles once."""
        return cls(frozen(indptr, np.int64), frozen(indices, np.int32), frozen(weights, np.float64))

    @classmethod
    def from_sorted(cls, tails: Ints, heads: Ints, weights: Floats, n_nodes: int) -> "Adjacency":
        """Take edges ``tail -> head`` whose tails are in rising order."""
        return cls.of(offsets_of(np.bincount(tails, minlength=n_nodes)), heads, weights)

    @classmethod
    def from_pairs(cls, tails: Ints, heads: Ints, weights: Floats, n_nodes: int) -> "Adjacency":
        """Take each undirected edge once and store it both ways, with every row sorted."""
        pairs = frozen(tails, np.int32), frozen(heads, np.int32), frozen(weights, np.float64)
        ends = np.append(tails, heads[tails != heads])
        indptr = offsets_of(np.bincount(ends, minlength=n_nodes))
        unsorted = np.empty(len(ends), np.int32), np.empty(len(ends))
        _store_both_ways(*pairs, indptr.copy(), *unsorted)
        return cls.of(indptr, *unsorted).transposed()

    @property
    def n_nodes(self) -> int:
        return len(self.indptr) - 1

    @property
    def tails(self) -> Ints:
        """The node that each stored edge leaves."""
        return owners_of(self.indptr)

    @property
    def strengths(self) -> Floats:
        """The total weight at each node."""
        return np.asarray(self.to_scipy().sum(axis=1))

    def contracted(
        self, groups: Ints, n_groups: int, combine: np.ufunc = np.add, *, sort: bool = True
    ) -> "Adjacency":
        """Make each group one node, and ``combine`` parallel edges into one.

        Edges inside a group become a loop. Nodes of group -1 are dropped. ``sort`` puts each row
        in order, which reverses directed edges.
        """
        offsets, nodes = group_by(groups + 1, n_groups + 1)
        given = *Adjacency.of(*self), frozen(groups, np.int32), nodes, COMBINERS.index(combine)
        rooms = offsets_of(np.diff(self.indptr)[nodes])[offsets[1:]]  # edges before each group
        n_tasks = min(max(int(rooms[-1]) // EDGES_PER_TASK, 1), 16)
        cuts = np.searchsorted(rooms, np.arange(n_tasks + 1) * (rooms[-1] / n_tasks))
        cuts[-1], degrees = n_groups, np.empty(n_groups, dtype=np.int64)
        places = offsets_of(np.minimum(np.diff(rooms[cuts]), np.diff(cuts) * n_groups))
        indices, weights = np.empty(places[-1], dtype=np.int32), np.empty(places[-1])

        def contract(task: int) -> int:
            (start, stop), at = cuts[task : task + 2], places[task]
            rows, slots = offsets[start + 1 : stop + 2], np.full(n_groups, -1)
            return _contract(*given, rows, slots, degrees[start:stop], indices[at:], weights[at:])

        ends = offsets_of(np.array(run_tasks(contract, range(n_tasks))))
        for values in (indices, weights):  # in place, since fresh memory is slow and scarce
            for at, (start, stop) in zip(places[1:-1], pairwise(ends[1:]), strict=True):
                values[start:stop] = values[at : at + stop - start]
            values.resize(ends[-1], refcheck=False)
        edges = Adjacency.of(offsets_of(degrees), indices, weights)
        return edges.transposed() if sort else edges

    def induced(self, keep: Bools) -> "Adjacency":
        """Return the graph among the marked nodes, which keep their order."""
        kept = np.flatnonzero(np.repeat(keep, np.diff(self.indptr)) & keep[self.indices])
        indptr = np.append(np.searchsorted(kept, self.indptr[:-1][keep]), len(kept))
        new_id = np.cumsum(keep, dtype=np.int32) - 1
        return Adjacency.of(indptr, new_id[self.indices[kept]], self.weights[kept])

    def transposed(self) -> "Adjacency":
        """Reverse every edge, which also sorts every row."""
        flipped = self.to_scipy().tocsc()
        return Adjacency.of(flipped.indptr, flipped.indices, flipped.data)

    @property
    def is_symmetric(self) -> bool:
        """Whether each edge is also stored the other way, with the very same weight."""
        return not _asymmetry(self.indptr, self.indices, self.weights.view(np.uint64))

    @property
    def is_sorted_and_simple(self) -> bool:
        """Whether each node lists its neighbors in rising order, and none twice."""
        return bool(self.to_scipy().has_canonical_format)

    @property
    def has_loops(self) -> bool:
        marked = self._replace(weights=np.ones(len(self.indices), bool))
        return bool(marked.to_scipy().diagonal().any())

    def mirror_weights(self) -> Floats | None:
        """Return the weight of the reverse of each edge, or None if some edge has no reverse."""
        tails, heads = self.tails, self.indices
        forth, back = sort_edges(tails, heads, self.n_nodes), sort_edges(heads, tails, self.n_nodes)
        if (tails[forth] != heads[back]).any() or (heads[forth] != tails[back]).any():
            return None
        mirrored = np.empty(len(heads))
        mirrored[forth] = self.weights[back]
        return mirrored

    def to_scipy(self) -> sparse.csr_array:
        """Return a SciPy view of the same weights."""
        narrow = len(self.indices) < 2**31  # or SciPy would widen, and so copy, the indices
        indptr = self.indptr.astype(np.int32) if narrow else self.indptr
        return sparse.csr_array((self.weights, self.indices, indptr), (self.n_nodes, self.n_nodes))


def sort_edges(tails: Ints, heads: Ints, n_nodes: int) -> Ints:
    """Return the stable order by tail, then head, in linear time."""
    by_head = group_by(heads, n_nodes)[1]
    return by_head[group_by(tails[by_head], n_nodes)[1]]


def closest_of_each_pair(edges: Adjacency, costs: Floats) -> Ints:
    """Return, for each pair of different nodes, the stored edge of least cost between them."""
    tails, heads = edges.tails, edges.indices
    low, high = np.minimum(tails, heads), np.maximum(tails, heads)
    order = sort_edges(low, high, edges.n_nodes)
    order = order[(low != high)[order]]
    pair, costs = np.cumsum(starts_of_runs(low[order], high[order])) - 1, costs[order]
    is_best = costs == np.minimum.reduceat(costs, np.flatnonzero(starts_of_runs(pair)))[pair]
    return order[is_best][starts_of_runs(pair[is_best])]


@kernel
@in_place
def _asymmetry(indptr: Ints, indices: Ints, weight_bits: Array) -> int:
    """Sum the hashes of the edges, negated where head < tail: 0 if all edges are mirrored.

    One pass in storage order is many times quicker than looking up every reverse edge.
    """
    total = np.uint64(0)
    for tail in range(len(indptr) - 1):
        for edge in range(indptr[tail], indptr[tail + 1]):
            head: Any = np.int64(indices[edge])
            mixed = np.uint64(min(tail, head) << 32 | max(tail, head)) * MIXER
            mixed = (mixed ^ mixed >> HALF ^ weight_bits[edge]) * MIXER
            mixed = (mixed ^ mixed >> HALF) * MIXER
            total += (mixed ^ mixed >> HALF) * np.uint64(np.sign(head - tail))
    return total  # type: ignore[return-value]


@kernel
@in_place
def _store_both_ways(
    tails: Ints, heads: Ints, given: Floats, next_slot: Ints, indices: Ints, weights: Floats
) -> None:
    for edge in range(len(tails)):
        tail, head = tails[edge], heads[edge]
        indices[next_slot[tail]], weights[next_slot[tail]] = head, given[edge]
        next_slot[tail] += 1
        if head != tail:
            indices[next_slot[head]], weights[next_slot[head]] = tail, given[edge]
            next_slot[head] += 1


@kernel
@in_place
def _contract(
    starts: Ints, heads: Ints, given: Floats, groups: Ints, nodes: Ints, rule: int,
    offsets: Ints, slots: Ints, degrees: Ints, indices: Ints, weights: Floats,
) -> int:  # fmt: skip
    filled, last = 0, len(nodes) - 1
    for group in range(len(degrees)):
        first = filled
        for place in range(offsets[group], offsets[group + 1]):
            prefetch(starts, nodes[min(place + 16, last)])
            prefetch_row(heads, starts[nodes[min(place + 8, last)]])
            prefetch_row(given, starts[nodes[min(place + 8, last)]])
            for edge in range(np.uint64(starts[nodes[place]]), np.uint64(starts[nodes[place] + 1])):
                other, weight = groups[np.uint32(heads[edge])], given[edge]
                if other < 0:
                    continue
                slot = slots[other]
                if slot < first:
                    slots[other], indices[filled], weights[filled] = filled, other, weight
                    filled += 1
                elif rule == 0:
                    weights[slot] += weight
                elif (weight < weights[slot]) == (rule == 1):
                    weights[slot] = weight
        degrees[group] = filled - first
    return filled
