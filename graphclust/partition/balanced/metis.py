"""Balanced cuts. pymetis checks almost nothing, so `bisect` alone calls it."""

from typing import Any

import numpy as np

from graphclust.algorithms.cut_scores import cut_weight
from graphclust.model import Adjacency, Clustering, Graph, as_graph, warns_if_degenerate
from graphclust.partition.balanced.recursion import MINOR_SHARE, Piece, pack, repeated_bisection
from graphclust.partition.components import component_labels
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.runtime import (
    ProcessLock,
    Seed,
    check_number,
    check_seed,
    configure,
    kernel,
)
from graphclust.runtime.arrays import Bools, Floats, Ints, group_by, sums_by

TIGHT = 0.03  # METIS's own tolerance
LOOSE = 0.8  # lets a side shrink to a tenth
CLEAR_GAIN = 2.0  # how many times sparser a loose cut must be to displace the tight one
WEIGHT_STEPS = 10_000
LARGEST_TOTAL = 2**30  # safe for a METIS built with 32-bit integers too

_one_call_at_a_time = ProcessLock()  # METIS draws from the C library's one generator


@warns_if_degenerate(finer="Lower imbalance, or n_clusters if few rows are distinct")
def metis_partition(
    graph: Graph,
    n_clusters: int,
    *,
    imbalance: float | None = None,
    random_state: Seed = 0,
    progress: bool | None = None,
) -> Clustering:
    """Cut a graph into exactly ``n_clusters`` parts of similar size, cutting little weight.

    The parts come from repeated bisection by METIS (Karypis and Kumar 1998), in time about
    proportional to the edges times log ``n_clusters``.

    Parameters
    ----------
    graph : Graph
        Directions are ignored, and distances are converted by `Graph.to_similarity`.
    n_clusters : int
    imbalance : float, optional
        The share by which a part may exceed the mean size, as far as METIS achieves it. By default
        structure comes before balance: components stay apart, and an uneven bisection is taken
        if it cuts under half the weight of the even one, per pair of rows that it parts.
    random_state : int, default=0
    progress : bool, optional
        See `set_config`.

    Examples
    --------
    >>> path = Graph.from_edges(6, [0, 1, 2, 3, 4], [1, 2, 3, 4, 5], kind="similarity")
    >>> metis_partition(path, 3).labels
    array([0, 0, 1, 1, 2, 2])
    """
    graph = as_graph(graph)
    n_clusters = check_n_clusters(n_clusters, graph.n_nodes)
    seed = check_seed(random_state)
    if imbalance is not None:
        imbalance = check_number(imbalance, "imbalance")
    adjacency, sizes = cuttable(graph)
    with configure(progress=progress):
        n_parts = min(n_clusters, graph.n_groups)
        labels = metis_labels(adjacency, n_parts, sizes, imbalance=imbalance, seed=seed)
    params = {"n_clusters": n_clusters, "imbalance": imbalance, "random_state": seed}
    return Clustering(graph, labels[graph.groups], params={"method": "metis_partition", **params})


def cuttable(graph: Graph) -> tuple[Adjacency, Floats]:
    """Return the symmetric similarities between a graph's groups, and the size of each."""
    adjacency = graph.to_undirected().to_similarity().adjacency
    sizes = np.bincount(graph.groups, np.maximum(graph.members.sizes, 1))
    return adjacency.contracted(graph.groups, graph.n_groups), sizes.astype(np.float64)


def metis_labels(
    adjacency: Adjacency,
    n_parts: int,
    node_weights: Floats | None = None,
    *,
    imbalance: float | None = TIGHT,
    seed: int = 0,
) -> Ints:
    """Label the nodes with exactly ``n_parts`` parts, none empty, by repeated bisection.

    With ``imbalance=None``, structure comes before balance, as in `metis_partition`.
    """
    n_nodes = adjacency.n_nodes
    if not 1 <= n_parts <= n_nodes:
        raise ValueError(f"Cannot cut {n_nodes} nodes into {n_parts} parts.")
    weights = np.ones(n_nodes) if node_weights is None else node_weights

    def halve(part: Adjacency, own: Floats, count: int, slack: float) -> Bools:
        share = (count // 2) / count
        if imbalance is None:
            return natural_bisection(part, own, share=share, seed=seed)
        return bisect(part, own, share=share, imbalance=slack - 1, seed=seed)

    if imbalance is not None:
        heaviest = (1 + imbalance) * float(weights.sum()) / n_parts
        whole = adjacency, np.arange(n_nodes), n_parts
        return repeated_bisection([whole], weights, heaviest, halve)
    pieces = _share_among_components(adjacency, weights, n_parts)
    labels = repeated_bisection(pieces, weights, None, halve)
    if labels.min() < 0:
        _pack_leftovers(adjacency, weights, labels)
    return labels


def bisect(
    adjacency: Adjacency,
    node_weights: Floats | Ints | None = None,
    *,
    share: float = 0.5,
    imbalance: float = TIGHT,
    seed: int = 0,
) -> Bools:
    """Mark one side of a light cut. Neither side is empty.

    Parameters
    ----------
    adjacency : Adjacency
        Non-negative similarities of an undirected graph without parallel edges. Only edges
        toward a higher node are read, so loops are ignored and METIS always gets symmetry.
    node_weights : array, optional
        Non-negative; 1 by default. Whole numbers reach METIS as they are, zeros too.
    share : float
        The share of the node weight that the marked side should have.
    imbalance : float
        The share by which a side may exceed its target; 0.5 allows halves of 25% and 75%.
        METIS may miss it, so callers with a hard bound must check.
    seed : int
    """
    n_nodes = adjacency.n_nodes
    if n_nodes < 2 or not 0 < share < 1:
        raise ValueError(f"Cannot cut a share of {share} off a graph of {n_nodes} nodes.")
    pymetis = _pymetis()
    indptr, indices, weights = _metis_edges(adjacency)
    sizes = _metis_sizes(node_weights, n_nodes)
    tolerance = int(min(max(1000 * imbalance, 1), 999))
    # Only the k-way routine makes use of a wide tolerance, but it may leave a side empty.
    for recursive in (False, True) if imbalance > 0.1 else (True,):
        options = pymetis.Options(  # seeds 0 and 1 are the same to the C library
            seed=int(seed) % (2**31 - 1) + 1, ufactor=tolerance
        )
        with _one_call_at_a_time:
            parts = pymetis.part_graph(
                2,
                pymetis.CSRAdjacency(indptr, indices),
                vweights=sizes,
                eweights=weights if len(weights) else None,
                tpwgts=[float(share), 1 - float(share)],
                recursive=recursive,
                options=options,
            ).vertex_part
        side = np.asarray(parts) == 0
        if 0 < np.count_nonzero(side) < n_nodes:
            return side
        tolerance = min(tolerance, int(1000 * TIGHT))
    n_marked = int(np.searchsorted(np.cumsum(sizes), share * sizes.sum(), side="right"))
    return np.arange(n_nodes) < min(max(n_marked, 1), n_nodes - 1)


def natural_bisection(
    adjacency: Adjacency, node_weights: Floats, *, share: float = 0.5, seed: int = 0
) -> Bools:
    """Bisect at ``share``, unless an uneven cut is clearly sparser."""
    tight = bisect(adjacency, node_weights, share=share, seed=seed)
    loose = bisect(adjacency, node_weights, imbalance=LOOSE, seed=seed)
    tight_density, loose_density = (
        cut_weight(adjacency, side) / (node_weights[side].sum() * node_weights[~side].sum())
        for side in (tight, loose)
    )
    return loose if CLEAR_GAIN * loose_density < tight_density else tight


def _share_among_components(adjacency: Adjacency, weights: Floats, n_parts: int) -> list[Piece]:
    """Give the largest components a part each, and each further part to the most crowded."""
    components = component_labels(adjacency)
    totals, capacity = np.bincount(components, weights), np.bincount(components)
    by_size = np.argsort(-totals, kind="stable")[:n_parts]
    n_major = np.count_nonzero(totals[by_size] >= MINOR_SHARE * totals.sum() / n_parts)
    n_needed = np.searchsorted(np.cumsum(capacity[by_size]), n_parts) + 1
    chosen = by_size[: max(n_major, n_needed)]
    counts = np.ones(len(chosen), dtype=np.int64)
    for _ in range(n_parts - len(chosen)):
        counts[np.argmax(np.where(counts < capacity[chosen], totals[chosen] / counts, -1))] += 1
    offsets, order = group_by(components, len(totals))
    return [
        (
            adjacency.induced(components == component) if count > 1 else adjacency,
            order[offsets[component] : offsets[component + 1]],
            count,
        )
        for component, count in zip(chosen, counts.tolist(), strict=True)
    ]


def _pack_leftovers(adjacency: Adjacency, weights: Floats, labels: Ints) -> None:
    """Put each component that has no label into the lightest part, heaviest first."""
    is_left = labels < 0
    components = component_labels(adjacency.induced(is_left))
    totals = sums_by(components, weights[is_left])
    order, parts = np.argsort(-totals, kind="stable"), np.empty(len(totals), dtype=np.int64)
    parts[order] = pack(totals[order], sums_by(labels + 1, weights)[1:])
    labels[is_left] = parts[components]


def _pymetis() -> Any:
    try:
        import pymetis
    except ImportError:
        raise ImportError(
            "Balanced cuts need pymetis, which has wheels for macOS and for Linux on x86-64 only. "
            "Build it with `pip install pymetis`, or cut with leiden or agglomerate."
        ) from None
    return pymetis


def _metis_sizes(node_weights: Floats | Ints | None, n_nodes: int) -> Ints:
    if node_weights is None:
        return np.ones(n_nodes, dtype=np.int64)
    total = float(node_weights.sum())
    if len(node_weights) != n_nodes or not (node_weights.min() >= 0 and 0 < total < np.inf):
        raise ValueError(f"Expected {n_nodes} finite node weights, none negative and not all 0.")
    sizes = node_weights.astype(np.int64) if total <= LARGEST_TOTAL else None
    if sizes is None or (sizes != node_weights).any():
        sizes = np.ceil(node_weights * (LARGEST_TOTAL / 64 / total)).astype(np.int64)
    return sizes


def _metis_edges(adjacency: Adjacency) -> tuple[Ints, Ints, Ints]:
    indptr, indices, weights = Adjacency.of(*adjacency)
    n_nodes, top = adjacency.n_nodes, weights.max(initial=0)
    if not (weights.min(initial=0) >= 0 and top < np.inf):
        raise ValueError("A cut needs finite similarities of at least 0. Drop the other edges.")
    is_sound = len(weights) == len(indices) == indptr[-1]
    if not (is_sound and indices.min(initial=0) >= 0 and indices.max(initial=0) < n_nodes):
        raise ValueError(f"The edges do not fit a graph of {n_nodes} nodes.")
    steps = min(WEIGHT_STEPS, LARGEST_TOTAL / max(1, len(weights)))
    slots = np.zeros(n_nodes + 2, dtype=np.int64)
    heads, whole = np.empty((2, 2 * len(indices)), dtype=np.int64)
    _mirror(indptr, indices, weights, float(top or 1), float(steps), slots, heads, whole)
    return slots[:-1], heads[: slots[-1]], whole[: slots[-1]]


@kernel
def _mirror(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    top: float,
    steps: float,
    slots: Ints,
    heads: Ints,
    whole: Ints,
) -> None:
    """Store each upward edge both ways, with a weight of at least 1: zeros crash METIS."""
    n_nodes = len(indptr) - 1
    for node in range(n_nodes):
        for edge in range(indptr[node], indptr[node + 1]):
            if indices[edge] > node:
                slots[node + 2] += 1
                slots[indices[edge] + 2] += 1
    for node in range(n_nodes):
        slots[node + 2] += slots[node + 1]
    for node in range(n_nodes):
        for edge in range(indptr[node], indptr[node + 1]):
            other = indices[edge]
            if other > node:
                out, back = slots[node + 1], slots[other + 1]
                heads[out], heads[back] = other, node
                whole[out] = whole[back] = max(1, int(weights[edge] / top * steps + 0.5))
                slots[node + 1], slots[other + 1] = out + 1, back + 1
