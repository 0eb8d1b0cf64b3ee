"""`plot`, which chooses the picture that suits an object."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from graphclust.analysis.description.report import Description
from graphclust.analysis.description.subject import Contrast, subject_of
from graphclust.analysis.diagnosis import Diagnosis
from graphclust.analysis.evaluation import Evaluation
from graphclust.analysis.inputs import as_clustering
from graphclust.builders.grid.boxes import is_of_cells
from graphclust.model import Clustering, Dendrogram, Graph, as_graph, is_graph
from graphclust.model.hypergraph import Hypergraph
from graphclust.runtime import check_choice
from graphclust.viz.captions import own_terms
from graphclust.viz.figures import (
    canvas,
    columns,
    judging,
    listings,
    maps,
    matrices,
    nesting,
    planes,
    trees,
)
from graphclust.viz.figures.coloring import coloring_of
from graphclust.viz.layout import has_coordinates
from graphclust.viz.levels import dendrogram_of
from graphclust.viz.pictures import pictures_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURE_SIZE = (8, 5.5)  # inches
FEATURES = {"topics": 12, "columns": 5}  # of each cluster
PICTURES: dict[str, Callable[..., None]] = {
    "graph": maps.draw_graph,
    "hypergraph": maps.draw_hypergraph,
    "cells": planes.draw_cells,
    "density": planes.draw_density,
    "subspaces": listings.draw_subspaces,
    "topics": listings.draw_topics,
    "columns": columns.draw_columns,
    "images": columns.draw_images,
    "matrix": matrices.draw_matrix,
    "dendrogram": trees.draw_dendrogram,
    "levels": nesting.draw_levels,
}

Painter = Callable[["Axes"], None]


def plot(
    obj: Any, ax: "Axes | None" = None, *, kind: str | None = None, color: Any = None
) -> "Axes":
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
        Another picture of a result than its usual one: "graph", "columns", "topics", "images",
        "levels", "dendrogram", "matrix", "hypergraph", "cells", "density" or "subspaces".
    color : str, one value per row, or another result, optional
        Color the map of the rows by this instead of by cluster. A string names a column, gene,
        term or item of the data or of ``about``, a node attribute, or "outlier_scores".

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
    if isinstance(ax, str):
        raise TypeError(f"The second argument is where to draw. Write plot(..., kind={ax!r}).")
    draw = _painter_of_report(obj)
    if color is not None and (draw or isinstance(obj, Dendrogram) or kind not in (None, "graph")):
        raise ValueError('Only the map of the rows, kind="graph" of a result, takes a color.')
    if draw is None:
        draw = _painter_of_result(obj, kind, color)
    elif kind is not None:
        raise ValueError(f"A {type(obj).__name__} has only one picture. Leave out kind.")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=FIGURE_SIZE, layout="constrained")[1]
    draw(ax)
    return ax


def _painter_of_report(obj: Any) -> Painter | None:
    if isinstance(obj, Diagnosis):
        return partial(judging.draw_diagnosis, report=obj)
    if isinstance(obj, Evaluation):
        return partial(judging.draw_evaluation, report=obj)
    if {"n_clusters", "coverage"} <= set(getattr(obj, "columns", ())):
        is_comparison = obj.index.name == "method"
        return partial(judging.draw_comparison if is_comparison else judging.draw_sweep, table=obj)
    return None


def _painter_of_result(obj: Any, kind: str | None, color: Any) -> Painter:
    if isinstance(obj, Dendrogram):
        check_choice(kind, "kind of a Dendrogram", (None, "dendrogram"))
        return partial(trees.draw_dendrogram, tree=obj, result=None)
    obj = as_graph(obj) if is_graph(obj) else obj
    if not (isinstance(obj, Graph | Clustering | Description) or hasattr(obj, "get_params")):
        raise TypeError(
            "plot takes a graph, a clustering, a dendrogram, a fitted estimator, or the result of "
            f"describe, diagnose, evaluate, sweep or compare; got {type(obj).__name__}. "
            "For data, try plot(cluster(X))."
        )
    if isinstance(obj, Description):
        result, contrast = obj.result, obj.contrast
        kind = kind or ("graph" if color is not None else _kind_of_description(obj))
    else:
        result = _as_one_cluster(obj) if isinstance(obj, Graph) else as_clustering(obj)
        contrast = None
    if kind is None and color is None and hasattr(obj, "scales_"):
        return partial(matrices.draw_scales, model=obj)
    tree = dendrogram_of(obj) or dendrogram_of(result)
    kinds = _kinds(result, has_tree=tree is not None)
    kind = kind or (kinds[0] if color is None else "graph")
    if kind in ("topics", "columns"):
        contrast = contrast or Contrast(result, subject_of(result), FEATURES[kind])
        kinds += ["columns"] * bool(contrast.subject.parts)
    check_choice(kind, "For this result, kind", list(dict.fromkeys(kinds)))
    if kind == "columns" and contrast and not contrast.subject.parts:
        raise ValueError('These rows have no columns to draw. Try kind="images" or kind="graph".')
    coloring = None if color is None else coloring_of(result, color)
    arguments: dict[str, dict[str, Any]] = {
        "graph": {"result": result, "coloring": coloring},
        "topics": {"contrast": contrast},
        "columns": {"contrast": contrast},
        "dendrogram": {"result": result, "tree": tree},
        "levels": {"result": result, "tree": tree},
    }

    def draw(ax: "Axes") -> None:
        PICTURES[kind](ax, **arguments.get(kind, {"result": result}))
        if isinstance(obj, Graph):
            canvas.set_title(ax, repr(obj))

    return draw


def _kind_of_description(description: Description) -> str:
    parts = description.contrast.subject.parts
    if not any(part.has_words for part in parts) and _has_images(description.result):
        return "images"
    return "columns" if parts and parts[0].has_amounts and parts[0].is_readable else "topics"


def _has_images(result: Clustering) -> bool:
    return len(result.labels) > 0 and pictures_of(result, np.zeros(1, dtype=np.int64)) is not None


def _as_one_cluster(graph: Graph) -> Clustering:
    return Clustering(graph, np.zeros(graph.n_nodes, dtype=np.int64), verbatim=True)


def _kinds(result: Clustering, *, has_tree: bool) -> list[str]:
    """Return the pictures that a result allows, with its usual one first."""
    graph, source = result.graph, result.graph.source
    has_data = source is not None
    has_features = any("features" in model for model in result.models)
    is_flat = source is not None and source.n_columns <= 2
    allowed = {
        "graph": True,
        "hypergraph": isinstance(graph, Hypergraph),
        "cells": has_data and is_of_cells(graph),
        "density": source is not None and has_coordinates(source),
        "subspaces": has_data and has_features,
        "topics": True,
        "columns": has_data or result.about is not None,
        "images": _has_images(result),
        "matrix": has_data,
        "dendrogram": has_tree,
        "levels": has_tree,
    }
    usual = {
        "hypergraph": True,
        "topics": own_terms(result) is not None,
        "matrix": "column_start" in graph.node_attributes,
        "cells": not has_features or is_flat,
        "subspaces": True,
        "density": "attractor" in graph.node_attributes,
        "graph": True,
    }
    first = next(kind for kind, suits in usual.items() if suits and allowed[kind])
    return [first, *(kind for kind, is_allowed in allowed.items() if is_allowed and kind != first)]
