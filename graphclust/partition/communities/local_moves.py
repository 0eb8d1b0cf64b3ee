"""The step that Louvain and Leiden share: moving single nodes to better communities.

Moving node i into community C gains ``w(i, C) - (v[i] * v[C]).real``, where w is the weight between
them and v holds the scaled volumes of `scaled_volumes`, summed over C.

A sweep over many nodes is cut into rounds of tasks. Each task moves its own nodes in a private copy
of the labels, and the copies are merged after the round. The tasks are the same for any number of
threads, and so is the result.
"""

from typing import Any

import numpy as np

from graphclust.algorithms.prefetch import prefetch, prefetch_row
from graphclust.model import Adjacency
from graphclust.runtime import current_settings, in_place, kernel, progress_bar, run_tasks
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, frozen

# The tasks of a round do not see each other's moves, so fewer rounds would need more sweeps.
N_ROUNDS, MOST_TASKS = 8, 4
LEAST_SHARE = 3000  # nodes in a task
BLOCK, WINDOW = 256, 16_384  # nodes that stay in sequence; nodes whose edges fit in the cache
# Late visits move few nodes, and on a large graph the next level does that more cheaply.
VISITS_PER_NODE = 4
SPARE_VISITS = 500_000
SPARE_SHARE = 32  # nodes for each label that a shrunk table keeps free
ROUNDING = 1e-10  # a smaller relative gain is no reason to move

_NO_FENCES = frozen([], np.int32)
_ENTRIES = {
    "f": np.dtype([("link", float), ("volume", float)], align=True),
    "c": np.dtype([("link", float), ("volume", complex)], align=True),
}


def scaled_volumes(edges: Adjacency, resolution: float) -> Array:
    """Return v such that chance puts the weight ``(v[i] * v[j]).real`` between nodes i and j.

    That is ``resolution * k[i] * k[j] / k.sum()`` for the strengths k. Negative weights have
    strengths of their own, whose term is subtracted; as imaginary parts they do so by themselves.
    """
    if edges.weights.min(initial=0) < 0:
        positive, negative = (
            scaled_volumes(edges._replace(weights=np.maximum(sign * edges.weights, 0)), resolution)
            for sign in (1, -1)
        )
        return positive + 1j * negative
    strengths = edges.strengths
    return np.asarray(strengths * (np.sqrt(resolution) / np.sqrt(strengths.sum() or 1)))


def totals_of(labels: Ints, volumes: Array, n_labels: int) -> Array:
    """Add up the volumes in each community. Unlike `sums_by`, this takes complex ones."""
    totals = np.zeros(n_labels, dtype=volumes.dtype)
    np.add.at(totals, labels, volumes)
    return totals


def visiting_order(n_nodes: int, rng: np.random.Generator) -> Ints:
    """Return a random order. Many nodes are shuffled in blocks, which are quicker to read."""
    if n_nodes <= WINDOW:
        return rng.permutation(n_nodes).astype(np.int32)
    starts = np.arange(0, n_nodes, BLOCK, dtype=np.int32)
    starts = starts[np.argsort(starts // WINDOW + rng.random(len(starts)))]
    order = (starts[:, None] + np.arange(BLOCK, dtype=np.int32)).ravel()
    return np.asarray(order[order < n_nodes])


def without_gaps(labels: Ints) -> Ints:
    """Number the labels from 0, in their old order."""
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1).take(labels)


class LocalMoves:
    """Communities that single nodes move between. Their labels are below the number of nodes."""

    def __init__(self, edges: Adjacency, volumes: Array, labels: Ints) -> None:
        self.edges, self.volumes = Adjacency.of(*edges), frozen(volumes)
        self.labels = labels.astype(np.int32)
        self.gain = 0.0  # of all moves so far, in units of weight
        # A community's link to the node in hand lies beside its volume: one cache miss for both.
        self.table = np.zeros(len(labels), _ENTRIES[volumes.dtype.kind])
        self.table["volume"] = totals_of(labels, volumes, len(labels))
        self._n_free = len(labels)  # a node that leaves takes its own number, modulo this
        self._most_links = int(np.diff(edges.indptr).max(initial=0)) + 1
        self._copies: list[tuple[Ints, Array]] = []

    def settle(self, order: Ints) -> Ints:
        """Visit all nodes, and then those with a neighbor that moved, until none moves."""
        order = due = order.astype(np.int32)
        is_due, visits_left = np.ones(len(order), bool), VISITS_PER_NODE * len(order) + SPARE_VISITS
        with progress_bar("Communities", None) as advance:
            while len(due) and visits_left > 0:
                n_tasks = min(len(due) // (N_ROUNDS * LEAST_SHARE), MOST_TASKS) // 2 * 2
                if n_tasks:
                    self._shrink_table()
                    for nodes in np.array_split(due, N_ROUNDS):
                        self._run_round(np.array_split(nodes, n_tasks), _NO_FENCES, is_due)
                else:
                    self.gain += self._visit(due, _NO_FENCES, self.labels, self.table, is_due)
                visits_left -= len(due)
                due = order.compress(is_due.take(order))
                advance()
        return self.labels

    def merge_within(self, communities: Ints, order: Ints) -> Ints:
        """Do Leiden's refinement: each node that is still alone joins a part of its community.

        Every node must start alone, under its own number. All parts come out connected.
        """
        fences, is_joined = frozen(communities, np.int32), np.zeros(len(order), dtype=bool)
        if len(order) < N_ROUNDS * LEAST_SHARE:
            self._visit(order, fences, self.labels, self.table, is_joined)
        else:  # communities do not affect each other, so any split gives the same parts
            n_tasks = max(current_settings().n_threads, len(order) // 500_000)
            tasks = fences[order] % n_tasks
            self._run_round([order[tasks == task] for task in range(n_tasks)], fences, is_joined)
        return self.labels

    def _shrink_table(self) -> None:
        """Close the gaps between few labels, so that the table is quick to copy and to read."""
        is_used = np.bincount(self.labels) > 0
        n_used = int(np.count_nonzero(is_used))
        if (size := n_used + len(self.labels) // SPARE_SHARE) < len(self.table) * 3 // 4:
            used, self.table = self.table.compress(is_used), np.zeros(size, self.table.dtype)
            self.table[size - n_used :], self._n_free = used, size - n_used
            self.labels = (np.cumsum(is_used, dtype=np.int32) + (self._n_free - 1)).take(
                self.labels
            )
            self._copies.clear()

    def _run_round(self, shares: list[Ints], fences: Ints, marks: Bools) -> None:
        def move(nodes: Ints) -> tuple[Ints, float, Bools]:
            try:
                labels, table = self._copies.pop()
            except IndexError:
                labels, table = np.empty_like(self.labels), np.empty_like(self.table)
            labels[:], table.view(float)[:] = self.labels, self.table.view(float)
            own_marks = np.zeros_like(marks)
            gain = self._visit(nodes, fences, labels, table, own_marks)
            moved = labels.take(nodes)
            self._copies.append((labels, table))
            return moved, gain, own_marks

        results = run_tasks(move, shares)
        for nodes, (moved, gain, _) in zip(shares, results, strict=True):
            _merge(nodes, moved, self.volumes, self.labels, self.table, marks)
            self.gain += gain
        for _, _, own_marks in results:
            marks |= own_marks

    def _visit(self, nodes: Ints, fences: Ints, labels: Ints, table: Array, marks: Bools) -> float:
        linked = np.empty(self._most_links, np.uint32)
        given = *self.edges, self.volumes, nodes, fences
        return _visit(*given, labels, table, self._n_free, marks, linked)


@kernel
@in_place
def _visit(
    indptr: Ints, indices: Ints, weights: Floats, volumes: Array,
    nodes: Ints, fences: Ints, labels: Ints, table: Any, n_free: int, marks: Bools, linked: Ints,
) -> float:  # fmt: skip
    """Move each of the nodes to its best community, mark its neighbors, and return the gain.

    With ``fences``, a node may only join a label on its side, which is marked and then stays.
    Indexes are unsigned, which spares numba a test for negative ones.
    """
    is_refining, total_gain, last_edge = len(fences) > 0, 0.0, np.uint64(len(indices) - 1)
    for place in range(len(nodes)):
        ahead = indptr[nodes[min(place + 6, len(nodes) - 1)]]
        prefetch_row(indices, ahead)
        prefetch_row(weights, ahead)
        node = np.uint32(nodes[place])
        if is_refining and marks[node]:
            continue
        marks[node] = False
        first, last, n_linked = np.uint64(indptr[node]), np.uint64(indptr[node + 1]), 0
        for edge in range(first, last):
            prefetch(labels, indices[min(edge + np.uint64(64), last_edge)])
            prefetch(table, labels[np.uint32(indices[min(edge + np.uint64(24), last_edge)])])
            other = np.uint32(indices[edge])
            label = np.uint32(labels[other])
            linked[np.uint64(n_linked)] = label
            n_linked += table[label].link == 0
            table[label].link += weights[edge] if other != node else 0.0

        old, volume = np.uint32(labels[node]), volumes[node]
        staying = table[old].link - (volume * (table[old].volume - volume)).real
        best, best_gain = (
            old,
            staying + ROUNDING * (abs(table[old].link) + abs(volume * table[old].volume)),
        )
        table[old].link = 0.0
        free = np.uint32(node % n_free) if best_gain < 0 else old
        if free != old:  # it is better off alone, and that label is mostly free
            leaving = table[free].link - (volume * table[free].volume).real
            best, best_gain = (free, leaving) if leaving > best_gain else (best, best_gain)
        for slot in range(n_linked):
            label = linked[slot]
            link, table[label].link = table[label].link, 0.0
            if is_refining and fences[label] != fences[node]:
                link = 0.0
            gain = link - (volume * table[label].volume).real if link != 0 else -np.inf
            best = label if gain > best_gain else best
            best_gain = gain if gain > best_gain else best_gain
        if best == old:
            continue

        labels[node], total_gain = best, total_gain + best_gain - staying
        table[old].volume -= volume
        table[best].volume += volume
        if is_refining:
            marks[best] = True
        else:
            for edge in range(first, last):
                other = np.uint32(indices[edge])
                marks[other] |= labels[other] != best
    return total_gain


@kernel
@in_place
def _merge(
    nodes: Ints, moved: Ints, volumes: Array, labels: Ints, table: Any, marks: Bools
) -> None:
    for place in range(len(nodes)):
        node = np.uint32(nodes[place])
        old, new, marks[node] = np.uint32(labels[node]), np.uint32(moved[place]), False
        if new != old:
            labels[node] = new
            table[old].volume -= volumes[node]
            table[new].volume += volumes[node]
