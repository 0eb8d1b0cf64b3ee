"""The graph of rows that climb to the same density maximum, and its hierarchy over σ."""

from typing import Any, Literal, NamedTuple

import numpy as np

from graphclust.algorithms.union_find import components_of_pairs
from graphclust.builders.density.dbscan_forest import core_forest, graph_of_forest
from graphclust.builders.density.kernel_density import SAMPLE_ROWS, Landscape
from graphclust.model import Dendrogram, Graph, Source
from graphclust.neighbors.cache import index_of
from graphclust.prepare import as_source
from graphclust.runtime import check_choice, check_number, configure
from graphclust.runtime.arrays import Floats, Ints

Shape = Literal["arbitrary", "centered"]

TYPICAL_NEIGHBORS = 20
PROBE_ROWS = 1024
SAME_ATTRACTOR, WALKING_STEP = 0.5, 2.0  # in σ
NOISE_SHARE = {"arbitrary": 0.5, "centered": 0.1}  # of the median density
GROWTH = 1.3  # of σ from one level to the next


class Attraction(NamedTuple):
    """A graph, the position of each ``attractor`` that its nodes name, and the options used."""

    graph: Graph
    attractors: Floats
    sigma: float
    min_density: float


def attractor_graph(
    X: Any,
    sigma: float | None = None,
    *,
    min_density: float | None = None,
    shape: Shape = "arbitrary",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Graph:
    """Link the rows that climb to the same maximum of their Gaussian kernel density.

    The density is not normalized, so a lone row has 1. Climbing follows DENCLUE 2.0 (Hinneburg and
    Gabriel 2007), and ends within σ/2 of each other are one attractor. With up to six columns,
    kernels end at 4σ and time is near linear in the rows; if they reach thousands of rows, these
    are pooled in cells of σ/4. With more columns, a sample of 4,096 rows stands for all.

    Parameters
    ----------
    X : array or DataFrame
        Dense rows, under the Euclidean distance.
    sigma : float, optional
        The width of the kernels. By default half the median distance to the 20th neighbor.
    min_density : float, optional
        The paper's ξ: rows whose attractor is lower are noise, and get no edges. By default half
        way from 1 to the median density, or a tenth of the way for centered clusters.
    shape : {"arbitrary", "centered"}, default="arbitrary"
        With "arbitrary", rows within 2σ whose density is at least ξ are connected too.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Graph
        An undirected distance graph whose components are the clusters. Its node attributes are
        ``density``, ``attractor``, ``attractor_density`` and ``core``, which is false for noise.

    Examples
    --------
    >>> attractor_graph([[0], [1], [9], [10]], sigma=1).to_scipy().toarray()[[0, 2]]
    array([[0., 1., 0., 0.],
           [0., 0., 0., 1.]])
    """
    with configure(n_jobs=n_jobs, progress=progress):
        return attract(as_euclidean_source(X), sigma, min_density, shape).graph


def as_euclidean_source(X: Any) -> Source:
    """Prepare dense rows for kernels that measure straight-line distance."""
    source = as_source(X, metric="euclidean")
    if source.is_sparse:
        raise ValueError(
            "A kernel density needs dense rows, not texts or a sparse matrix. Use "
            "reduce_dimension first, or SNNDensity."
        )
    return source


def typical_sigma(source: Source) -> float:
    """Return half the median distance to the 20th nearest distinct row, or kernel if sampled."""
    index = index_of(source)
    n_rows = index.rows.size
    if n_rows == 1:
        return 1.0
    k = min(TYPICAL_NEIGHBORS, round(n_rows**0.5), n_rows - 1)
    if index.exact_cost():
        k = min(round(k * max(1, n_rows / SAMPLE_ROWS)), 2048)
    probes = index.rows.take(slice(max(64, PROBE_ROWS * TYPICAL_NEIGHBORS // max(k, 20))))
    return float(np.median(index.nearest(probes, k + 1).distances[:, -1])) / 2


def attract(
    source: Source, sigma: float | None, min_density: float | None, shape: Shape
) -> Attraction:
    """Build the `attractor_graph` of prepared rows."""
    check_choice(shape, "shape", NOISE_SHARE)
    sigma = typical_sigma(source) if sigma is None else check_number(sigma, "sigma", exclusive=True)
    if min_density is not None:
        min_density = check_number(min_density, "min_density")
    land = Landscape(source, sigma)
    hub_density = land.survey(land.centers)[0]
    density = hub_density[land.homes]
    if land.pooling == "cells":
        density = land.survey(land.points_of(np.arange(len(density))))[0]
    if min_density is None:
        min_density = (
            1 + max(0.0, float(np.median(density[source.groups])) - 1) * NOISE_SHARE[shape]
        )
    least = min_density * (1 - 1e-6)  # a lone row has a density of 1 up to rounding

    of_hubs, peaks, heights = _attractors(land, land.centers)
    attractor = of_hubs[land.homes]
    is_core = heights[attractor] >= least
    by_density = np.argsort(-density, kind="stable")
    densest = by_density[np.unique(attractor[by_density], return_index=True)[1]]
    tails = np.flatnonzero(is_core & (densest[attractor] != np.arange(len(attractor))))
    pairs = np.column_stack([tails, densest[attractor[tails]]])
    if shape == "arbitrary":
        is_high = (hub_density >= least) & is_core[land.hubs]
        pairs = np.vstack([pairs, land.hubs[is_high][_walks(land.centers[is_high])]])
    keys = np.unique(pairs.min(axis=1) * len(density) + pairs.max(axis=1))
    tails, heads = np.divmod(keys, len(density))

    edges = tails, heads, source.distances(source.distinct[tails], source.distinct[heads])
    attributes = {"density": density, "attractor": attractor, "core": is_core}
    attributes["attractor_density"] = heights[attractor]
    params = {"sigma": sigma, "min_density": min_density, "shape": shape, "pooling": land.pooling}
    graph = graph_of_forest(source, edges, attributes, {"builder": "attractor_graph", **params})
    return Attraction(graph, land.origin + sigma * peaks, sigma, min_density)


def tree_over_sigma(graph: Graph, attractors: Floats, sigma: float) -> Dendrogram:
    """Widen the kernels step by step, and merge the attractors that then climb to the same place.

    Climbing from the last level's attractors, not from the rows, is what makes the levels nest.
    """
    source = graph.require_source()
    ids, n_made = np.arange(len(attractors)), len(attractors)
    merges, heights = [], []
    while len(ids) > 1:
        sigma *= GROWTH
        land = Landscape(source, sigma)
        reached, peaks, _ = _attractors(land, (attractors - land.origin) / sigma)
        attractors, united = land.origin + sigma * peaks, np.full(len(peaks), -1)
        for cluster, peak in zip(ids.tolist(), reached.tolist(), strict=True):
            if united[peak] >= 0:
                merges.append((united[peak], cluster))
                heights.append(sigma)
                cluster, n_made = n_made, n_made + 1
            united[peak] = cluster
        ids = united
    leaves = graph.node_attributes["attractor"]
    return Dendrogram(graph, merges, heights, leaves=leaves, params={"method": "DENCLUE"})


def _attractors(land: Landscape, starts: Floats) -> tuple[Ints, Floats, Floats]:
    """Return the attractor of each start, and the position and the density of each attractor."""
    ends, heights = land.climb(starts)
    together = core_forest(as_source(ends), SAME_ATTRACTOR, 1)
    labels = components_of_pairs(together.tails, together.indices, len(ends))
    by_height = np.argsort(-heights, kind="stable")
    highest = by_height[np.unique(labels[by_height], return_index=True)[1]]
    return labels, ends[highest], heights[highest]


def _walks(points: Floats) -> Ints:
    """Return pairs of points that connect all those between which one can walk in short steps."""
    if len(points) == 0:
        return np.empty((0, 2), dtype=np.int64)
    forest = core_forest(as_source(points), WALKING_STEP, 1)
    return np.column_stack([forest.tails, forest.indices])
