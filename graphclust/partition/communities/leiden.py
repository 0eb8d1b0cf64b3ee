"""Leiden communities: Louvain's, improved by moving connected parts of them."""

import numpy as np

from graphclust.algorithms.prefetch import prefetch, prefetch_row
from graphclust.algorithms.union_find import find_root, roots_of, set_labels
from graphclust.model import Adjacency, Clustering, Graph, as_graph, warns_if_degenerate
from graphclust.partition.communities.local_moves import (
    LocalMoves,
    scaled_volumes,
    totals_of,
    visiting_order,
    without_gaps,
)
from graphclust.partition.communities.louvain import louvain_labels
from graphclust.partition.communities.node_order import local_groups
from graphclust.runtime import (
    Seed,
    check_number,
    check_seed,
    configure,
    current_settings,
    in_place,
    kernel,
    run_in_chunks,
    run_tasks,
)
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, frozen

MOST_ITERATIONS = 10
SMALL_GRAPH = 100_000  # stored edges; there an iteration takes milliseconds
LEAST_GAIN = 1e-3  # of modularity, for another iteration on a larger graph to be worth its time
# On a larger graph, Louvain's result stands if moving single nodes gains less than the first of
# these, and the chance term of modularity, which bounds the gain of any split, is below the second.
LEAST_NODE_GAIN, LEAST_CHANCE = 1e-4, 5e-3


@warns_if_degenerate(finer="Raise resolution", fuller="Lower resolution or min_cluster_size")
def leiden(
    graph: Graph,
    *,
    resolution: float = 1.0,
    min_cluster_size: int = 1,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Clustering:
    """Find connected communities of high modularity (Traag, Waltman and van Eck 2019).

    Modularity is the share of the weight that lies inside communities, less ``resolution`` times
    the share that would if the edges were rewired at random and each node kept its total weight.
    The search starts from Louvain's communities. Each iteration then splits them into connected
    parts and moves those, until modularity hardly gains. Where a large graph has hundreds of
    communities and no single node gains by moving, they are only split into their components.

    Negative weights, as in a matrix of correlations, push their nodes apart. The aim is then the
    signed modularity of Gómez, Jensen and Arenas (2009), ``(P * Q_pos - N * Q_neg) / (P + N)``.
    Here P and N are the total positive and negative weight, and each Q is the modularity of the
    edges of that sign. Communities are connected by positive edges.

    Parameters
    ----------
    graph : Graph
        Directions and loops are ignored, and distances become similarities by
        `Graph.to_similarity`.
    resolution : float, default=1.0
        Higher values give more and smaller clusters.
    min_cluster_size : int, default=1
        Communities with fewer rows are noise.
    random_state : int, RandomState, Generator or None, default=0
        Sets the order in which nodes are visited.
    n_jobs, progress
        See `set_config`.

    Examples
    --------
    >>> tails, heads = [0, 0, 1, 2, 3, 3, 4], [1, 2, 2, 3, 4, 5, 5]
    >>> leiden(Graph.from_edges(6, tails, heads, kind="similarity")).labels
    array([0, 0, 0, 1, 1, 1])
    """
    graph = as_graph(graph)
    resolution = check_number(resolution, "resolution", exclusive=True)
    seed = check_seed(random_state)
    with configure(n_jobs=n_jobs, progress=progress):
        edges, groups = graph.to_undirected().to_similarity().adjacency, graph.groups
        if graph.is_of_points:  # equal rows become one node, in an order that their content fixes
            groups = local_groups(graph)
            edges = edges.contracted(groups, graph.n_groups)
        labels, modularity = leiden_labels(edges, resolution, seed)
    params = {
        "method": "leiden",
        "resolution": resolution,
        "min_cluster_size": min_cluster_size,
        "random_state": seed,
        "modularity": modularity,
    }
    return Clustering(graph, labels[groups], params=params, min_cluster_size=min_cluster_size)


def leiden_labels(edges: Adjacency, resolution: float, seed: int = 0) -> tuple[Ints, float]:
    """Return connected communities, numbered without gaps, and their modularity."""
    rng, volumes = np.random.default_rng(seed), scaled_volumes(edges, resolution)
    total = float(abs(volumes.sum()) ** 2 / resolution)  # of all stored weights, without sign
    if total == 0:
        return np.arange(edges.n_nodes), 0.0
    is_large = len(edges.indices) > SMALL_GRAPH
    labels = louvain_labels(edges, volumes, rng)
    for iteration in range(MOST_ITERATIONS):
        moves = LocalMoves(edges, volumes, labels)
        labels = moves.settle(visiting_order(edges.n_nodes, rng))
        is_settled = is_large and 2 * moves.gain / total < LEAST_NODE_GAIN
        if is_settled and _chance(labels, np.abs(volumes)) / total < LEAST_CHANCE:
            break
        labels, gain_of_parts = _move_parts(edges, volumes, labels, rng)
        gain = 2 * (moves.gain + gain_of_parts) / total
        if (gain < LEAST_GAIN) if is_large else (gain == 0 and iteration > 0):
            break
    labels = frozen(_connected(edges, labels))
    inside = sum(run_in_chunks(_weight_inside, edges.n_nodes, *edges, labels, chunk=2**16))
    return labels, (inside - _chance(labels, volumes)) / total


def _chance(labels: Ints, volumes: Array) -> float:
    """Return the weight that chance would put inside the communities."""
    return float(np.square(totals_of(labels, volumes, int(labels.max()) + 1)).real.sum())


def _move_parts(
    edges: Adjacency, volumes: Array, communities: Ints, rng: np.random.Generator
) -> tuple[Ints, float]:
    """Split the communities into parts, move these as single nodes, and repeat with the parts."""
    labels: Ints = np.arange(edges.n_nodes, dtype=np.int32)
    gain = 0.0
    while True:
        alone = LocalMoves(edges, volumes, np.arange(edges.n_nodes))
        parts = without_gaps(alone.merge_within(communities, visiting_order(edges.n_nodes, rng)))
        n_parts = int(parts.max()) + 1
        if n_parts == edges.n_nodes:
            return labels, gain
        # Each community goes by the number of one of its parts, which leaves the others' free.
        names, start = np.empty(edges.n_nodes, np.int32), np.empty(n_parts, np.int32)
        start[parts] = communities
        names[start] = np.arange(n_parts)
        labels, edges = parts[labels], edges.contracted(parts, n_parts, sort=False)
        volumes = totals_of(parts, volumes, n_parts)
        moves = LocalMoves(edges, volumes, names[start])
        communities = moves.settle(visiting_order(n_parts, rng))
        gain += moves.gain


def _connected(edges: Adjacency, labels: Ints) -> Ints:
    """Split each community into its components.

    Two edges at each node join nearly all of a community. Only the nodes that they leave outside
    its main piece need all their edges read (the Afforest of Sutton, Ben-Nun and Barak 2018).
    """
    labels, parents = frozen(labels, np.int32), np.arange(edges.n_nodes, dtype=np.int32)
    n_tasks = current_settings().n_threads if len(edges.indices) > SMALL_GRAPH else 1
    tasks = labels % n_tasks  # no two tasks touch one community

    def link(is_chosen: Bools | bool, most: int) -> None:
        shares = [np.flatnonzero(is_chosen & (tasks == task)) for task in range(n_tasks)]
        run_tasks(lambda nodes: _link(*edges, labels, nodes, most, parents), shares)

    link(True, 2)
    roots, main = roots_of(parents), np.empty(edges.n_nodes, np.int32)
    main[labels] = roots
    link(roots != main[labels], len(edges.indices))
    return set_labels(parents)


@kernel
@in_place
def _link(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    labels: Ints,
    nodes: Ints,
    most: int,
    parents: Ints,
) -> None:
    for place in range(len(nodes)):
        prefetch_row(indices, indptr[nodes[min(place + 8, len(nodes) - 1)]])
        prefetch(weights, indptr[nodes[min(place + 8, len(nodes) - 1)]])
        node, n_linked = nodes[place], 0
        for edge in range(indptr[node], indptr[node + 1]):
            if labels[indices[edge]] == labels[node] and weights[edge] > 0:
                a, b = find_root(parents, node), find_root(parents, indices[edge])
                parents[max(a, b)], n_linked = min(a, b), n_linked + 1
                if n_linked == most:
                    break


@kernel
@in_place
def _weight_inside(
    start: int, stop: int, indptr: Ints, indices: Ints, weights: Floats, labels: Ints
) -> float:
    inside = 0.0
    for node in range(start, stop):
        for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            inside += weights[edge] * (labels[np.uint32(indices[edge])] == labels[node])
    return inside
