"""Clusters of dense nodes, with the nodes next to them as their border."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphclust.model import NOISE, Clustering, Graph, as_graph, warns_if_degenerate
from graphclust.partition.components import label_components
from graphclust.partition.separation import LEAST_GAIN, Separation
from graphclust.partition.thresholds import best_threshold, components_by_threshold
from graphclust.runtime import check_integer, check_number, check_sample_weight
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, group_by, sums_by

FEWEST_SAMPLES = 3
EPS_QUANTILES = np.linspace(0.2, 1, 33)


@warns_if_degenerate(finer="Raise min_samples or tighten eps", fuller="Lower min_samples")
def density_cores(
    graph: Graph,
    eps: float | None = None,
    *,
    min_samples: int | None = None,
    min_cluster_size: int = 1,
    sample_weight: Any = None,
) -> Clustering:
    """Cut a graph as DBSCAN does, in time linear in the edges.

    A node's density is 1 plus the number of its edges that pass ``eps``. Linked cores form the
    clusters. Any other node joins the core to which it has the closest such edge, or is noise.

    Parameters
    ----------
    graph : Graph
        A radius graph gives DBSCAN, and an SNN graph gives SNN density. Directions are ignored.
    eps : float, optional
        The longest distance or the least similarity that counts. By default all distances count,
        and the similarity is the one that separates the clusters best.
    min_samples : int, optional
        The least density of a core. By default just over half the median density, and at least 3.
    min_cluster_size : int, default=1
        Smaller clusters are noise.
    sample_weight : array, optional
        What each node adds to a density, in place of 1. The defaults do not take it into account.

    Returns
    -------
    Clustering
        With the row attributes ``density`` and ``core``.

    Examples
    --------
    >>> graph = gcl.radius_graph([[0], [1], [2], [9], [20], [21], [22]], radius=1)
    >>> density_cores(graph, min_samples=3).labels
    array([ 0,  0,  0, -1,  1,  1,  1])
    """
    graph = as_graph(graph)
    simple = graph.to_undirected()
    sign = -1 if graph.kind == "distance" else 1
    if eps is not None:
        eps = check_number(eps, "eps", minimum=-np.inf)
    elif graph.kind == "distance":
        eps = graph.radius or float(simple.weights.max(initial=0))
    if min_samples is None:
        counted = np.ones(len(simple.indices), bool) if eps is None else _passes(simple, eps)
        min_samples = max(FEWEST_SAMPLES, int(np.median(count_edges(simple, counted)) / 2) + 2)
    min_samples = check_integer(min_samples, "min_samples")
    if eps is None:
        eps = best_threshold(simple, _joining_strengths(simple, simple.weights, min_samples))

    passes = _passes(simple, eps)
    density: Array = count_edges(simple, passes) + 1
    if sample_weight is not None:
        masses = check_sample_weight(sample_weight, graph.n_nodes)
        around = sums_by(simple.tails[passes], masses[simple.indices[passes]], graph.n_nodes)
        density = _most_among_copies(graph, masses + around)
    is_core = density >= min_samples
    labels = label_components(simple, passes & is_core[simple.tails] & is_core[simple.indices])
    labels = np.where(is_core, labels, NOISE)
    labels = attach(simple, labels, passes, sign * simple.weights)
    params = {"eps": eps, "min_samples": min_samples, "min_cluster_size": min_cluster_size}
    return Clustering(
        graph,
        labels,
        row_attributes=of_rows(graph, {"density": density, "core": is_core}),
        params={"method": "density_cores", **params},
        min_cluster_size=min_cluster_size,
    )


@warns_if_degenerate(finer="Keep fewer edges", fuller="Lower min_cluster_size")
def core_components(graph: Graph, *, min_cluster_size: int = 1) -> Clustering:
    """Make a cluster of each connected component that holds a core. The others are noise.

    Parameters
    ----------
    graph : Graph
        With the boolean node attribute ``core``, as in `attractor_graph` and DBSCAN's ``graph_``.
    min_cluster_size : int, default=1
        Smaller clusters are noise.

    Examples
    --------
    >>> core_components(gcl.attractor_graph([[0], [1], [9]], 1, min_density=1.2)).labels
    array([ 0,  0, -1])
    """
    graph = as_graph(graph)
    if "core" not in graph.node_attributes:
        raise ValueError("graph needs the node attribute 'core'. Use connected_components.")
    labels = label_components(graph)
    has_core = np.bincount(labels, graph.node_attributes["core"]) > 0
    return Clustering(
        graph,
        np.where(has_core[labels], labels, NOISE),
        row_attributes=of_rows(graph, graph.node_attributes),
        params={"method": "core_components", "min_cluster_size": min_cluster_size},
        min_cluster_size=min_cluster_size,
    )


def choose_eps(knn: Graph, min_samples: int, below: float = np.inf) -> float:
    """Return DBSCAN's radius: the knee of the core distances, unless another separates better.

    ``knn`` is a directed distance graph. In high dimension the knee tends to give one cluster.
    """
    simple = knn.to_undirected()
    reaches = np.sort(-_strength_at(knn, -knn.weights, max(1, min_samples - 1)))
    reaches = reaches[reaches < below]
    if len(reaches) == 0:
        return float(knn.weights.max(initial=0))
    knee = reaches[np.argmax(np.linspace(reaches[0], reaches[-1], len(reaches)) - reaches)]
    radii = np.append(np.quantile(reaches, EPS_QUANTILES, method="lower"), knee)
    strengths = _joining_strengths(simple, -simple.weights, min_samples)
    separation, scores, gains, counts = Separation(simple), {}, {}, {}
    for threshold, labels in components_by_threshold(simple, strengths, np.unique(-radii)):
        radius, sizes = -threshold, np.bincount(labels[simple.groups])
        scores[radius], gains[radius] = (
            separation.strict_modularity(labels),
            separation.gain(labels),
        )
        counts[radius] = np.count_nonzero(sizes >= min_samples)
    best, widest = max(scores, key=scores.__getitem__), max(scores)
    # Modularity favors many pieces, so a smaller radius must score twice as high.
    if scores[best] <= max(scores[knee] * (2 if best < knee else 1), LEAST_GAIN):
        best = float(knee)
    if max(gains.values()) > max(0, gains[widest]) + LEAST_GAIN or gains[best] > LEAST_GAIN:
        return best
    if not separation.is_flat and scores[best] > LEAST_GAIN:
        return best  # in many dimensions, one cloud never falls into several large pieces
    # No radius parts the rows more than chance would, so widen it until the chance pieces are gone.
    return min(r for r, count in counts.items() if r >= max(best, knee) and count <= counts[widest])


def count_edges(graph: Graph, counted: Bools) -> Ints:
    """Count the marked edges at each node. Equal rows all get the highest count among them."""
    return _most_among_copies(graph, np.bincount(graph.tails[counted], minlength=graph.n_nodes))


def attach(graph: Graph, labels: Ints, usable: Bools, strengths: Floats) -> Ints:
    """Give each unlabeled node the label at the end of its strongest usable edge that has one."""
    groups, tails, heads = graph.groups, graph.tails, graph.indices
    edges = np.flatnonzero(usable & (labels[tails] == NOISE) & (labels[heads] != NOISE))
    edges = edges[np.lexsort((groups[heads[edges]], -strengths[edges]))]
    joining, firsts = np.unique(groups[tails[edges]], return_index=True)
    of_groups = np.empty(graph.n_groups, dtype=np.int64)
    of_groups[groups] = labels
    of_groups[joining] = labels[heads[edges[firsts]]]
    return of_groups[groups]


def of_rows(graph: Graph, node_attributes: Mapping[str, Array]) -> Mapping[str, Array]:
    """Return node attributes as row attributes, if the nodes are the rows."""
    return node_attributes if graph.node_rows is None else {}


def _passes(graph: Graph, eps: float) -> Bools:
    return graph.weights <= eps if graph.kind == "distance" else graph.weights >= eps


def _most_among_copies(graph: Graph, values: Array) -> Array:
    if graph.n_groups == graph.n_nodes:
        return values
    most = np.full(graph.n_groups, values.min())
    np.maximum.at(most, graph.groups, values)
    return most[graph.groups]


def _strength_at(graph: Graph, strengths: Floats, place: int) -> Floats:
    """Return the strength of each node's edge at a place, from 1, or minus infinity for none."""
    order = np.argsort(-strengths)
    order = order[group_by(graph.tails[order], graph.n_nodes)[1]]
    has_place = graph.degrees >= place
    found = np.full(graph.n_nodes, -np.inf)
    found[has_place] = strengths[order[graph.indptr[:-1][has_place] + place - 1]]
    return _most_among_copies(graph, found)


def _joining_strengths(graph: Graph, strengths: Floats, min_samples: int) -> Floats:
    """Return the highest threshold at which each edge joins two cores, or a border to its core."""
    if min_samples == 1:
        return strengths
    tails, heads = graph.tails, graph.indices
    coreness = _strength_at(graph, strengths, min_samples - 1)
    to_core = np.minimum(strengths, coreness[heads])
    joining = np.minimum(to_core, coreness[tails])
    # A border node must not bridge two clusters, so only its one best edge counts.
    best = np.full(graph.n_groups, -np.inf)
    np.maximum.at(best, graph.groups[tails], to_core)
    edges = np.flatnonzero(to_core == best[graph.groups[tails]])
    edges = edges[np.argsort(graph.groups[heads[edges]])]
    edges = edges[np.unique(graph.groups[tails[edges]], return_index=True)[1]]
    joining[edges] = to_core[edges]
    return joining
