"""Ward's and centroid linkage in which only clusters that share an edge may merge.

A merge moves a centroid, and so may bring any neighbor closer: each new cluster measures all of
its neighbors. An older cluster looks again only if its choice is the best and no longer exists.
"""

import numpy as np

from graphclust.algorithms.priority_queue import new_queue, set_priority
from graphclust.algorithms.union_find import find_root
from graphclust.model import Adjacency
from graphclust.runtime import progress_bar, summing_kernel
from graphclust.runtime.arrays import Floats, Ints

NONE = -1
WORK_PER_CALL = 2**27


def merge_centroids(
    adjacency: Adjacency, centers: Floats, sizes: Floats | Ints, *, ward: bool
) -> tuple[Ints, Floats]:
    """Merge until each component is one cluster, overwriting ``centers``."""
    n_nodes, (indptr, indices, _) = adjacency.n_nodes, adjacency
    # Each node's neighbors are a run of ``heads``, and a cluster is a ring of nodes with runs.
    runs = indptr[:-1].copy(), indptr[1:].copy(), indices.copy(), np.arange(n_nodes)
    parents, ids, seen = np.arange(n_nodes), np.arange(n_nodes), np.full(n_nodes, NONE)
    choices = np.zeros((n_nodes, 2), dtype=np.int64)
    merges, heights = np.empty((n_nodes, 2), dtype=np.int64), np.empty(n_nodes)
    counts = np.zeros(2, dtype=np.int64)  # of scans and of merges
    clusters = centers, np.array(sizes, dtype=np.float64), parents, ids, seen, choices
    state = *runs, *clusters, *new_queue(n_nodes), merges, heights, counts
    with progress_bar("Merging", None) as advance:
        while _advance(ward, *state):
            advance()
    return merges[: counts[1]], np.sqrt(heights[: counts[1]])


@summing_kernel
def _advance(
    ward: bool,
    starts: Ints,
    stops: Ints,
    heads: Ints,
    ring: Ints,
    centers: Floats,
    sizes: Floats,
    parents: Ints,
    ids: Ints,
    seen: Ints,
    choices: Ints,
    scores: Floats,
    winners: Ints,
    merges: Ints,
    heights: Floats,
    counts: Ints,
) -> bool:
    """Do a bounded share of the work, and tell whether any is left."""
    (n_nodes, n_columns), work = centers.shape, 0
    while work < WORK_PER_CALL:
        scan = a = counts[0]
        if scan >= n_nodes:
            a = winners[1]
            if scores[a] == -np.inf:
                return False
            b = choices[a, 0]
            if ids[b] == choices[a, 1]:
                step = counts[1]
                merges[step, 0], merges[step, 1], heights[step] = ids[a], ids[b], -scores[a]
                sizes[a] += sizes[b]
                for j in range(n_columns):
                    centers[a, j] += (centers[b, j] - centers[a, j]) * (sizes[b] / sizes[a])
                ids[a], ids[b], parents[b] = n_nodes + step, NONE, a
                ring[a], ring[b] = ring[b], ring[a]
                set_priority(b, -np.inf, scores, winners)
                counts[1] += 1
        counts[0] += 1
        least, seen[a], before, node = np.inf, scan, a, ring[a]
        while True:
            kept = starts[node]
            for edge in range(starts[node], stops[node]):
                b = find_root(parents, heads[edge])
                if seen[b] == scan:
                    continue
                seen[b], heads[kept] = scan, b
                kept += 1
                cost = 0.0
                for j in range(n_columns):
                    cost += (centers[a, j] - centers[b, j]) ** 2
                if ward:
                    cost *= 2 * sizes[a] * sizes[b] / (sizes[a] + sizes[b])
                if cost < least:
                    least, choices[a, 0], choices[a, 1] = cost, b, ids[b]
            work += (stops[node] - starts[node] + 1) * (n_columns + 32)
            stops[node] = kept
            if node == a:
                break
            if kept == starts[node]:
                ring[before] = ring[node]
            else:
                before = node
            node = ring[node]
        set_priority(a, -least, scores, winners)
    return True
