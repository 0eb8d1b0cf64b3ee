"""An order of the nodes in which neighbors lie near each other in memory."""

import numpy as np

from graphclust.model import Graph
from graphclust.runtime import in_place, kernel
from graphclust.runtime.arrays import Floats, Ints, frozen

FITS_IN_CACHE = 40_000  # nodes
STEPS_PER_CALL = 500_000  # short enough to answer Ctrl-C


def local_groups(graph: Graph) -> Ints:
    """Renumber `Graph.groups` along a depth-first walk that takes the heaviest edge first.

    On a million nodes this halves the time of all later steps. Like the groups themselves, the
    walk does not depend on the order of the rows. A network keeps its order: it has more edges, and
    fewer of them would become short.
    """
    groups, n_groups = graph.groups, graph.n_groups
    if n_groups <= FITS_IN_CACHE or not graph.is_of_points:
        return groups
    firsts = graph.require_source().distinct
    places, path = np.full(graph.n_nodes, -1, dtype=np.int32), np.empty(n_groups, dtype=np.int32)
    is_open = np.zeros(graph.n_nodes, dtype=np.uint8)
    is_open[firsts] = True
    state = 0, 0, 0
    while state[0] < n_groups:
        state = _walk(*graph.adjacency, groups, frozen(firsts), is_open, places, path, *state)
    return places[firsts][groups]


@kernel
@in_place
def _walk(
    indptr: Ints, indices: Ints, weights: Floats, groups: Ints, firsts: Ints,
    is_open: Ints, places: Ints, path: Ints, n_placed: int, depth: int, next_root: int,
) -> tuple[int, int, int]:  # fmt: skip
    for _ in range(STEPS_PER_CALL):
        best, heaviest = -1, -np.inf
        if depth:
            for edge in range(indptr[path[depth - 1]], indptr[path[depth - 1] + 1]):
                other, weight = indices[edge], weights[edge]
                is_better = weight > heaviest or (
                    weight == heaviest and groups[other] < groups[best]
                )
                if is_better and is_open[other]:
                    best, heaviest = other, weight
            depth -= best < 0
        elif next_root < len(firsts):
            best = firsts[next_root] if is_open[firsts[next_root]] else -1
            next_root += 1
        if best >= 0:
            is_open[best], places[best], path[depth] = False, n_placed, best
            n_placed, depth = n_placed + 1, depth + 1
    return n_placed, depth, next_root
