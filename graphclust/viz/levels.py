"""The other cuts of a result's graph, from coarse to fine."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from graphclust.analysis.inputs import as_clustering
from graphclust.model import Clustering, Dendrogram, Graph
from graphclust.model.views import counted
from graphclust.partition.communities.leiden import leiden

COUNTS = 16  # steps between 2 clusters and the most
FIRST_COUNT = 8  # for a tree that nobody has cut
RESOLUTIONS = 2.0 ** np.arange(-3, 4)


class Rung(NamedTuple):
    caption: str
    cut: Callable[[], Clustering]


class Ladder(NamedTuple):
    """Cuts that are made when asked for. The one at ``start`` is the result as it was given."""

    rungs: list[Rung]
    start: int


def dendrogram_of(obj: Any) -> Dendrogram | None:
    """Return the tree that a result or an estimator carries, if any."""
    if isinstance(obj, Dendrogram):
        return obj
    return getattr(obj, "dendrogram_", None) or getattr(obj, "dendrogram", None)


def ladder_of(obj: Any) -> Ladder:
    """Cut along the hierarchy if there is one, else by Leiden unless the graph is a forest."""
    if isinstance(obj, Graph):
        return _by_resolution(leiden(obj))
    if isinstance(obj, Dendrogram):
        return _by_count(obj.cut(min(FIRST_COUNT, obj.n_leaves)), obj)
    result = as_clustering(obj)
    tree = dendrogram_of(result) or dendrogram_of(obj)
    return _by_resolution(result) if tree is None else _by_count(result, tree)


def _by_count(result: Clustering, tree: Dendrogram) -> Ladder:
    given, recut = result.n_clusters, getattr(result, "recut", tree.cut)
    most = min(max(4 * given, 30), tree.n_leaves, tree.graph.n_groups)
    steps = np.geomspace(min(2, most), most, COUNTS).round().astype(int).tolist()
    counts = sorted({*steps, *getattr(result, "levels", ()), given})
    rungs = [Rung(counted(count, "cluster"), partial(recut, count)) for count in counts]
    start = counts.index(given)
    rungs[start] = rungs[start]._replace(cut=lambda: result)
    return Ladder(rungs, start)


def _by_resolution(result: Clustering) -> Ladder:
    graph, given = result.graph, Rung("as given", lambda: result)
    if graph.is_implicit or graph.node_rows is not None or graph.n_edges < graph.n_nodes:
        return Ladder([given], 0)
    if graph.weights.min(initial=0) < 0:
        return Ladder([given], 0)
    call = result.call
    is_leiden = call is not None and call.method is leiden
    options = call.options if call is not None and is_leiden else {}
    rungs = [
        Rung(f"Leiden, resolution {value:.3g}", partial(leiden, graph, resolution=value))
        for value in RESOLUTIONS * options.get("resolution", 1)
    ]
    middle = len(rungs) // 2
    if is_leiden:
        given = rungs.pop(middle)._replace(cut=given.cut)
    return Ladder([*rungs[:middle], given, *rungs[middle:]], middle)
