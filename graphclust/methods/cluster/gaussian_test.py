"""A test of structure against chance. One stretched Gaussian has bottlenecks too."""

import numpy as np
from scipy import sparse

from graphclust.builders.affinity import affinity_graph
from graphclust.builders.knn import knn_graph
from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Source
from graphclust.partition.communities.counted_cut import level_labels
from graphclust.partition.communities.similarities import affinities
from graphclust.partition.communities.tree import merge_tree
from graphclust.prepare import as_source
from graphclust.runtime import one_blas_thread
from graphclust.runtime.arrays import Floats, Matrix

SAMPLE_ROWS = 800
LEAST_ROWS = 24
COUNTS = (2, 3, 4, 6, 8)
# Advantages are in the log of the weight cut. Gaussians stay below the first. Uniform samples stay
# below the others, in a plane and in more dimensions.
CONFIRMING = 0.4
CONVINCING_IN_A_PLANE = 1.25
CONVINCING = 0.7


def beats_one_gaussian(source: Source, seed: int) -> bool:
    """Tell whether a sample cuts more cleanly than a Gaussian with the same covariance.

    Data that no Gaussian can stand in for, such as sets or categories, passes.
    """
    if not isinstance(source.measure, EmbeddedMeasure) or len(source.distinct) < LEAST_ROWS:
        return True
    return _best_two(_advantages(source, source.measure, seed, n_clouds=1)) > CONFIRMING


def convincing_count(source: Source, dimension: float, seed: int) -> int:
    """Return a number of clusters that cuts far more cleanly than a Gaussian would, or else 1.

    This finds a few classes among few rows, where no single split has evidence enough.
    """
    is_too_noisy = dimension < 1.5 or len(source.distinct) < 2 * LEAST_ROWS
    if is_too_noisy or not isinstance(source.measure, EmbeddedMeasure):
        return 1
    advantages = _advantages(source, source.measure, seed, n_clouds=3)
    if _best_two(advantages) <= (CONVINCING if dimension > 2.7 else CONVINCING_IN_A_PLANE):
        return 1
    return COUNTS[np.flatnonzero(advantages >= 0.8 * advantages.max())[-1]]


def _best_two(advantages: Floats) -> float:
    return float(np.sort(advantages)[-2:].mean())


def _advantages(source: Source, measure: EmbeddedMeasure, seed: int, n_clouds: int) -> Floats:
    sample, rng = source.subset(source.distinct[:SAMPLE_ROWS]), np.random.default_rng(seed)
    spreads = _principal_spreads(measure.embed(sample.data))
    clouds = rng.normal(size=(n_clouds, sample.n_rows, len(spreads))) * spreads
    by_chance = np.mean([_leaks(as_source(cloud), seed) for cloud in clouds], axis=0)
    return by_chance - _leaks(sample, seed)


def _principal_spreads(points: Matrix) -> Floats:
    points = points.astype(np.float64)
    with one_blas_thread():
        if sparse.issparse(points) and points.shape[1] > points.shape[0]:
            products = (points @ points.T).toarray()
            products -= products.mean(axis=0)
            products -= products.mean(axis=1, keepdims=True)
        else:
            points = np.asarray(points - points.mean(axis=0))
            products = points @ points.T if points.shape[1] > len(points) else points.T @ points
        return np.sqrt(np.maximum(np.linalg.eigvalsh(products), 0))


def _leaks(source: Source, seed: int) -> Floats:
    """Return the log of the weight that cuts into few clusters sever, relative to chance."""
    graph = affinity_graph(knn_graph(source, min(10, source.n_rows // 4), exact=True))
    tree = merge_tree(graph, graph.groups, affinities(graph), 2 * max(COUNTS), seed)
    leaks = []
    for count in COUNTS:
        labels = level_labels(tree.dendrogram, count)
        severed = tree.links.weights[labels[tree.links.tails] != labels[tree.links.indices]].sum()
        leaks.append((severed + 1e-4) / (1 + 1e-4 - (np.bincount(labels, tree.volumes) ** 2).sum()))
    return np.log(leaks)
