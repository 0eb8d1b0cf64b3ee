"""Leiden communities, by igraph."""

import random
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from graphclust.model import Adjacency, Clustering, Graph, check_graph, warns_if_degenerate
from graphclust.partition.communities.louvain import louvain
from graphclust.partition.communities.node_order import local_groups
from graphclust.partition.communities.similarities import affinities
from graphclust.runtime import ProcessLock, check_integer, check_number, configure, progress_bar
from graphclust.runtime.arrays import Ints

MOST_ITERATIONS = 10
LEAST_GAIN = 1e-3  # of modularity, for another iteration to be worth its time

_igraph_lock = ProcessLock()


@warns_if_degenerate(finer="Raise resolution", fuller="Lower resolution or min_cluster_size")
def leiden(
    graph: Graph,
    *,
    resolution: float = 1.0,
    min_cluster_size: int = 1,
    random_state: int = 0,
    progress: bool | None = None,
) -> Clustering:
    """Find connected communities of high modularity (Traag, Waltman and van Eck 2019).

    igraph's Leiden starts from a quick Louvain solution, and iterates while modularity gains.
    It resets a generator given to ``igraph.set_random_number_generator`` to Python's own.

    Parameters
    ----------
    graph : Graph
        Directions are ignored, and distances become similarities by `Graph.to_similarity`.
    resolution : float, default=1.0
        Higher values give more and smaller clusters.
    min_cluster_size : int, default=1
        Communities with fewer rows are noise.
    random_state : int, default=0
    progress
        See `set_config`.

    Examples
    --------
    >>> tails, heads = [0, 0, 1, 2, 3, 3, 4], [1, 2, 2, 3, 4, 5, 5]
    >>> leiden(Graph.from_edges(6, tails, heads, kind="similarity")).labels
    array([0, 0, 0, 1, 1, 1])
    """
    check_graph(graph)
    resolution = check_number(resolution, "resolution", exclusive=True)
    random_state = check_integer(random_state, "random_state", minimum=0)
    groups = local_groups(graph)
    edges = affinities(graph, groups)
    with configure(progress=progress):
        labels, modularity = _refine(
            edges, louvain(edges, resolution, random_state), resolution, random_state
        )
    params = {
        "method": "leiden",
        "resolution": resolution,
        "min_cluster_size": min_cluster_size,
        "random_state": random_state,
        "modularity": modularity,
    }
    return Clustering(graph, labels[groups], params=params, min_cluster_size=min_cluster_size)


def _refine(edges: Adjacency, labels: Ints, resolution: float, seed: int) -> tuple[Ints, float]:
    import igraph

    once = edges.tails <= edges.indices
    tails, heads, weights = edges.tails[once], edges.indices[once], edges.weights[once]
    if not weights.any():
        return labels, 0.0
    weights = np.where(tails == heads, weights / 2, weights).tolist()  # igraph counts loops twice
    network = igraph.Graph(n=edges.n_nodes)
    network.add_edges(np.column_stack([tails, heads]))
    membership, quality, generator = labels.tolist(), -np.inf, random.Random(seed)
    with progress_bar("Leiden", None) as advance:
        for _ in range(MOST_ITERATIONS):
            with _igraph_turn(generator):
                found = network.community_leiden(
                    "modularity", weights, resolution, initial_membership=membership, n_iterations=1
                )
            membership, gain, quality = found.membership, found.quality - quality, found.quality
            if gain < LEAST_GAIN:
                break
            advance()
    return np.array(membership), float(quality)


@contextmanager
def _igraph_turn(generator: random.Random) -> Iterator[None]:
    """Lend igraph a generator, and hold back Ctrl-C, which can make it abort the interpreter."""
    import igraph

    interrupts: list[int] = []
    can_defer = threading.current_thread() is threading.main_thread()
    with _igraph_lock:
        if can_defer:
            handler = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
        igraph.set_random_number_generator(generator)
        try:
            yield
        finally:
            igraph.set_random_number_generator(random)
            if can_defer:
                signal.signal(signal.SIGINT, handler)
    if interrupts:
        signal.raise_signal(signal.SIGINT)
