"""`plot`, which chooses the picture that suits an object."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from graphclust.analysis.description.report import Description
from graphclust.analysis.diagnosis import Diagnosis
from graphclust.analysis.evaluation import Evaluation
from graphclust.analysis.inputs import as_clustering
from graphclust.model import Clustering, Dendrogram, Graph, as_graph, is_graph
from graphclust.model.hypergraph import Hypergraph
from graphclust.runtime import check_choice
from graphclust.viz import canvas, judging, listings, maps, matrices, planes, trees
from graphclust.viz.captions import own_terms
from graphclust.viz.layout import has_coordinates
from graphclust.viz.levels import dendrogram_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURE_SIZE = (8, 5.5)  # inches
BOX_BUILDERS = ("grid_graph", "wavelet_graph", "subspace_graph", "cut_tree")
PICTURES = {
    "graph": maps.draw_graph,
    "hypergraph": maps.draw_hypergraph,
    "cells": planes.draw_cells,
    "density": planes.draw_density,
    "subspaces": listings.draw_subspaces,
    "topics": listings.draw_topics,
    "matrix": matrices.draw_matrix,
}


def plot(obj: Any, ax: "Axes | None" = None, *, kind: str | None = None) -> "Axes":
    """Draw a graph, a result or a report.

    Clusters get colors for color-blind readers, and noise is gray. At most 10,000 rows are drawn,
    and the picture says what it leaves out.

    Parameters
    ----------
    obj
        A `Graph`, `Clustering`, `Dendrogram` or fitted estimator, or what `describe`, `diagnose`,
        `evaluate`, `sweep` or `compare` returned.
    ax : matplotlib Axes, optional
        Where to draw; by default in a new figure. A picture of several panels divides it.
    kind : str, optional
        Another picture of a result than its usual one: "graph", "hypergraph", "dendrogram",
        "cells", "density", "subspaces", "topics" or "matrix".

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> result = gcl.connected_components(knn_graph([[0, 0], [0, 1], [8, 8], [9, 8]], 1))
    >>> plot(result, Figure().subplots()).get_title("left")
    '2 clusters of 4 rows'
    """
    draw = _painter_of_report(obj)
    if draw is None:
        draw = _painter_of_result(obj, kind)
    elif kind is not None:
        raise ValueError(f"A {type(obj).__name__} has only one picture. Leave out kind.")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=FIGURE_SIZE, layout="constrained")[1]
    draw(ax)
    return ax


def _painter_of_report(obj: Any) -> Callable[["Axes"], None] | None:
    if isinstance(obj, Diagnosis):
        return partial(judging.draw_diagnosis, report=obj)
    if isinstance(obj, Evaluation):
        return partial(judging.draw_evaluation, report=obj)
    if isinstance(obj, Description):
        return partial(listings.draw_description, description=obj)
    if {"n_clusters", "coverage"} <= set(getattr(obj, "columns", ())):
        is_comparison = obj.index.name == "method"
        return partial(judging.draw_comparison if is_comparison else judging.draw_sweep, table=obj)
    return None


def _painter_of_result(obj: Any, kind: str | None) -> Callable[["Axes"], None]:
    if isinstance(obj, Dendrogram):
        check_choice(kind, "kind of a Dendrogram", (None, "dendrogram"))
        return partial(trees.draw_dendrogram, tree=obj, result=None)
    obj = as_graph(obj) if is_graph(obj) else obj
    if not (isinstance(obj, Graph | Clustering) or hasattr(obj, "get_params")):
        raise TypeError(
            "plot takes a graph, a clustering, a dendrogram, a fitted estimator, or the result of "
            f"describe, diagnose, evaluate, sweep or compare; got {type(obj).__name__}. "
            "For data, try plot(cluster(X))."
        )
    is_uncut = isinstance(obj, Graph)
    result = _as_one_cluster(obj) if is_uncut else as_clustering(obj)
    kinds = _kinds(result)
    if kind == "dendrogram" and (tree := dendrogram_of(obj)) is not None:
        return partial(trees.draw_dendrogram, tree=tree, result=result)
    if kind is not None and kind not in kinds:
        kinds += ["dendrogram"] * (dendrogram_of(obj) is not None)
        check_choice(kind, "For this result, kind", kinds)
    if kind is None and hasattr(obj, "scales_"):
        return partial(matrices.draw_scales, model=obj)

    def draw(ax: "Axes") -> None:
        PICTURES[kind or kinds[0]](ax, result)
        if is_uncut:
            canvas.set_title(ax, repr(obj))

    return draw


def _as_one_cluster(graph: Graph) -> Clustering:
    return Clustering(graph, np.zeros(graph.n_nodes, dtype=np.int64), verbatim=True)


def _kinds(result: Clustering) -> list[str]:
    """Return the pictures that a result allows, with its usual one first."""
    graph, source = result.graph, result.graph.source
    builder = graph.params.get("builder")
    has_data = source is not None
    has_features = bool(result.models) and all("features" in model for model in result.models)
    is_flat = source is not None and source.n_columns <= 2
    allowed = {
        "graph": True,
        "hypergraph": isinstance(graph, Hypergraph),
        "cells": has_data and builder in BOX_BUILDERS,
        "density": source is not None and has_coordinates(source),
        "subspaces": has_data and has_features,
        "topics": has_data or own_terms(result) is not None,
        "matrix": has_data,
    }
    usual = {
        "hypergraph": True,
        "topics": own_terms(result) is not None,
        "matrix": builder == "matrix_blocks",
        "cells": not has_features or is_flat,
        "subspaces": True,
        "density": "attractor" in graph.node_attributes,
        "graph": True,
    }
    first = next(kind for kind, suits in usual.items() if suits and allowed[kind])
    return [first, *(kind for kind, is_allowed in allowed.items() if is_allowed and kind != first)]
