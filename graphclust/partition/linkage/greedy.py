"""Greedy merging on a sparse graph: contract the edge of highest score, again and again.

Growing a cluster lowers the score of all its edges, and visiting them at each merge would be
quadratic at a hub. So each edge waits in the heap of its larger end, under a key that leaves that
end's size out. Keys are upper bounds, corrected only when they reach the top, and a priority
queue of the heaps finds the best edge. A merge moves only the shorter of two lists of edges, and
finds parallel edges in a hash table.
"""

from typing import Any, Literal

import numpy as np

from graphclust.algorithms.priority_queue import new_queue, set_priority
from graphclust.model import Adjacency
from graphclust.runtime import in_place, inner_kernel, kernel, progress_bar, require_memory
from graphclust.runtime.arrays import Array, Floats, Ints

Rule = Literal["average", "complete", "goodness"]
AVERAGE, COMPLETE, GOODNESS = range(3)
RULE_CODES = {"average": AVERAGE, "complete": COMPLETE, "goodness": GOODNESS}
NONE = -1
BYTES_PER_EDGE = 100
STEPS_PER_CALL = 2**20

# Records keep together what is read together. Edge e has the halves 2e and 2e + 1, each in the
# linked list of the cluster at its end. A heap entry counts only while its edge points to it.
EDGE = np.dtype([("link", "f8"), ("entry", "i4"), ("next_in_bucket", "i4")], align=True)
HALF = np.dtype([("end", "i4"), ("next", "i4")], align=True)
ENTRY = np.dtype([("key", "f8"), ("left", "i4"), ("right", "i4"), ("edge", "i4")], align=True)
CLUSTER = np.dtype(
    [("size", "f8"), ("id", "i4"), ("first", "i4"), ("n_halves", "i4"), ("heap", "i4")], align=True
)
Scoring = tuple[int, float, float]  # the rule, its exponent and the size of a reference partner


def merge_greedily(
    adjacency: Adjacency, sizes: Floats | Ints, rule: Rule = "average", *, exponent: float = 2.0
) -> tuple[Ints, Floats]:
    """Merge adjacent clusters, best pair first, until each component is one cluster.

    Parameters
    ----------
    adjacency : Adjacency
        Similarities of an undirected graph. Loops are ignored.
    sizes : array
        The size of each node. A cluster's size is their sum.
    rule : str
        The score of two clusters of sizes a and b, from the edges between them. "average": their
        sum / (a b). "goodness": their sum / ((a + b)^e - a^e - b^e), as in ROCK. Both need weights
        of at least 0. "complete": the lightest, if each of the a b pairs of nodes has an edge;
        otherwise the two do not merge. It takes all sizes as 1.
    exponent : float
        The e of "goodness"; above 1.

    Returns
    -------
    merges, scores : ndarray
        As `Dendrogram` takes them. Scores never rise, except under "goodness".
    """
    n_nodes, tails = adjacency.n_nodes, adjacency.tails
    upward = np.flatnonzero(tails < adjacency.indices)
    n_edges = len(upward)
    require_memory(BYTES_PER_EDGE * n_edges, f"Merging along {n_edges:,} edges", "Keep fewer edges")
    sizes = np.maximum(sizes, 1e-150, dtype=np.float64)  # so that no score is 0 / 0
    partner, tallies = 1.0, np.ones(0)
    if rule == "complete":  # a tally counts the edges of the input that an edge stands for
        sizes, tallies = np.ones(n_nodes), np.ones(n_edges)
    if rule == "goodness":  # as a cluster grows, it falls most slowly against such a partner
        partner = float(sizes.min(initial=np.inf) if exponent <= 2 else sizes.sum())
    scoring = RULE_CODES[rule], float(exponent), partner

    edges, halves = np.zeros(n_edges, EDGE), np.zeros(2 * n_edges, HALF)
    edges["link"], edges["entry"] = adjacency.weights[upward], NONE
    halves["end"][::2], halves["end"][1::2] = tails[upward], adjacency.indices[upward]
    clusters = np.zeros(n_nodes, CLUSTER)
    clusters["size"], clusters["id"] = sizes, np.arange(n_nodes)
    clusters["first"] = clusters["heap"] = NONE
    buckets = np.full(2 ** n_edges.bit_length(), NONE, dtype=np.int32)
    loose = np.arange(2 * n_edges - 2, -1, -2, dtype=np.int32)
    graph = edges, tallies, halves, clusters, buckets, loose
    queue = np.zeros(2 * n_edges, ENTRY), *new_queue(n_nodes)
    merges, scores = np.empty(2 * n_nodes, dtype=np.int64), np.empty(n_nodes)
    counts = np.array([n_edges, 0])  # of loose edges and of merges
    with progress_bar("Merging", None) as advance:
        while n_edges and _advance(scoring, *graph, *queue, merges, scores, counts):
            advance()
    merges, scores = merges.reshape(-1, 2)[: counts[1]], scores[: counts[1]]
    return merges, scores if rule == "goodness" else np.minimum.accumulate(scores)


@kernel
@in_place
def _advance(
    scoring: Scoring,
    edges: Array,
    tallies: Floats,
    halves: Array,
    clusters: Array,
    buckets: Ints,
    loose: Ints,
    entries: Array,
    bounds: Floats,
    winners: Ints,
    merges: Ints,
    scores: Floats,
    counts: Ints,
) -> bool:
    """Do a bounded share of the work, and tell whether any is left."""
    for _ in range(STEPS_PER_CALL):
        owner = NONE
        if counts[0]:
            counts[0] -= 1
            entry = _attach(loose[counts[0]], edges, tallies, halves, clusters, buckets, entries)
            if entry == NONE:
                continue
        else:
            owner = winners[1]
            if bounds[owner] == -np.inf:
                return False
            entry = clusters[owner].heap
            right: Any = np.int64(entries[entry].right)  # one type, so that _meld compiles once
            clusters[owner].heap = _meld(entries, entries[entry].left, right)
        edge, a, b = entries[entry].edge, owner, owner
        if edges[edge].entry == entry:
            a, b = halves[2 * edge].end, halves[2 * edge + 1].end
            if clusters[b].size > clusters[a].size:
                a, b = b, a
            divisor = _divisor(scoring, clusters[a].size, clusters[b].size)
            key = edges[edge].link / (divisor / _divisor(scoring, clusters[a].size, scoring[2]))
            if len(tallies) and tallies[edge] < clusters[a].size * clusters[b].size:
                key = -np.inf
            if owner != a or key < entries[entry].key:
                entries[entry].key, entries[entry].left, entries[entry].right = key, NONE, NONE
            else:
                step = counts[1]
                merges[2 * step], merges[2 * step + 1] = clusters[a].id, clusters[b].id
                scores[step] = edges[edge].link / divisor
                if clusters[b].n_halves > clusters[a].n_halves:
                    a, b = b, a
                clusters[a].size += clusters[b].size
                clusters[a].id = len(clusters) + step
                entry, clusters[b].heap = clusters[b].heap, NONE
                counts[0] = _detach(b, a, edges, halves, clusters, buckets, loose)
                counts[1] += 1
            clusters[a].heap = _meld(entries, clusters[a].heap, entry)
        for cluster in (a, b):
            top, bound = clusters[cluster].heap, -np.inf
            if top != NONE:
                bound = entries[top].key / _divisor(scoring, clusters[cluster].size, scoring[2])
            if bound != bounds[cluster]:
                set_priority(cluster, bound, bounds, winners)
    return True


@inner_kernel
def _divisor(scoring: Scoring, a: float, b: float) -> float:
    if scoring[0] == GOODNESS:
        return (a + b) ** scoring[1] - a ** scoring[1] - b ** scoring[1]
    return a * b if scoring[0] == AVERAGE else 1.0


@inner_kernel
def _meld(entries: Array, a: int, b: int) -> int:
    """Unite two skew heaps, and return the entry on top."""
    top = parent = NONE
    while True:
        if a == NONE or (b != NONE and entries[b].key > entries[a].key):
            a, b = b, a
        if parent == NONE:
            top = a
        else:
            entries[parent].left = a
        if b == NONE:
            return top
        parent, a = a, entries[a].right
        entries[parent].right = entries[parent].left


@inner_kernel
def _bucket(a: int, b: int, n_buckets: int) -> int:
    return ((a * b + (a ^ b)) * 0x2545F4914F6CDD1D >> 32) & (n_buckets - 1)


@inner_kernel
def _attach(
    half: int,
    edges: Array,
    tallies: Floats,
    halves: Array,
    clusters: Array,
    buckets: Ints,
    entries: Array,
) -> int:
    """Put a loose edge into the graph. Return the heap entry that this makes necessary, if any."""
    edge, a, b = half >> 1, halves[half].end, halves[half ^ 1].end
    bucket = _bucket(a, b, len(buckets))
    twin = buckets[bucket]
    while twin != NONE:
        x, y = halves[2 * twin].end, halves[2 * twin + 1].end
        if (x == a and y == b) or (x == b and y == a):
            if len(tallies) == 0:
                edges[twin].link += edges[edge].link
            else:
                tallies[twin] += tallies[edge]
                if edges[edge].link < edges[twin].link:
                    edges[twin].link = edges[edge].link
            entry = len(edges) + edge  # an edge dies once, so this entry is free
            edges[edge].entry, edges[twin].entry, entries[entry].edge = NONE, entry, twin
            return entry
        twin = edges[twin].next_in_bucket
    edges[edge].next_in_bucket, buckets[bucket] = buckets[bucket], edge
    halves[half].next, clusters[a].first = clusters[a].first, half
    clusters[a].n_halves += 1
    if edges[edge].entry != NONE:
        return NONE
    halves[half ^ 1].next, clusters[b].first = clusters[b].first, half ^ 1
    clusters[b].n_halves += 1
    edges[edge].entry = entries[edge].edge = edge
    return edge


@inner_kernel
def _detach(
    old: int, new: int, edges: Array, halves: Array, clusters: Array, buckets: Ints, loose: Ints
) -> int:
    """Turn the edges of one cluster into loose edges of another, and count them."""
    n_loose, half = 0, clusters[old].first
    while half != NONE:
        edge, other = half >> 1, halves[half ^ 1].end
        if edges[edge].entry != NONE:
            bucket = _bucket(old, other, len(buckets))
            before = buckets[bucket]
            if before == edge:
                buckets[bucket] = edges[edge].next_in_bucket
            else:
                while edges[before].next_in_bucket != edge:
                    before = edges[before].next_in_bucket
                edges[before].next_in_bucket = edges[edge].next_in_bucket
            if other == new:
                edges[edge].entry = NONE
            else:
                halves[half].end, loose[n_loose] = new, half
                n_loose += 1
        half = halves[half].next
    return n_loose
