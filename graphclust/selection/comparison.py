"""Several methods on the same data."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from graphclust.analysis.cuts import (
    ScoringGraph,
    given_judge,
    is_telling,
    judge_for,
    neighbor_judge,
)
from graphclust.analysis.evaluation import classes_for, score
from graphclust.analysis.inputs import as_clustering
from graphclust.model import Clustering, Graph, as_graph, is_graph
from graphclust.model.degenerate import no_degenerate_warnings
from graphclust.prepare.automatic.preprocess import preprocess
from graphclust.runtime import check_integer, configure, progress_bar
from graphclust.selection.recipes import NotRepeatableError, as_recipe, is_method, recipe_behind
from graphclust.selection.stability import Trial, stability_of, trial_behind

if TYPE_CHECKING:
    import pandas as pd

USUAL_METHODS = "GraphClustering", "Chameleon", "SNNDensity", "JarvisPatrick"
LEFT_OUT = "cohesion", "coupling"  # conductance and modularity say the same without a unit


def compare(
    X: Any = None,
    methods: Any = None,
    *,
    truth: Any = None,
    n_clusters: int | None = None,
    n_resamples: int = 3,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> "pd.DataFrame":
    """Run several methods on the same data, and score them alike in one table.

    All are scored in one graph: ``X`` if that is a graph of rows, else that of 10 nearest neighbors
    in a sample. Distances are those of the first method.

    Parameters
    ----------
    X : data or Graph
        It may be left out if all the methods are finished results.
    methods : list, or dict by name
        A method is an estimator (also of scikit-learn) or its class, a function such as `leiden`,
        the name of one, or a pair of one and a dict of options. Estimators are cloned. A
        partitioner that is given data cuts the graph of 15 nearest neighbors. A `Clustering` or,
        in a dict, an array of labels is scored as it is. By default, a few neighbor methods,
        which all get a DataFrame as `preprocess` prepares it.
    truth : one label per row, optional
        As in `evaluate`.
    n_clusters : int, optional
        Given to each method that has this option.
    n_resamples : int, default=3
        Refits of each method, for `stability`; 0 leaves it out.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    DataFrame
        One line per method, with the scores of `evaluate` and the ``seconds`` of its fit. A first
        call includes the time to load or compile its code.

    Examples
    --------
    >>> X = [[0], [1], [2], [10], [11], [12], [40], [41], [42]]
    >>> compare(X, [gcl.KMeans(3), gcl.DBSCAN(9, min_samples=2)]).n_clusters.to_dict()
    {'KMeans': 3, 'DBSCAN': 2}
    """
    import pandas as pd

    n_resamples = check_integer(n_resamples, "n_resamples", minimum=0)
    X = as_graph(X) if is_graph(X) else X
    named = _named(X, methods)
    if not named:
        usual = (*USUAL_METHODS, "KMeans") if n_clusters else USUAL_METHODS
        named = [(None, method) for method in usual]
        X = preprocess(X) if hasattr(X, "columns") else X
    results, extras, classes = [], [], None
    with configure(n_jobs=n_jobs, progress=progress), no_degenerate_warnings():  # the table tells
        names = _distinct([name or _name_of(method) for name, method in named], named)
        with progress_bar("Comparing", len(named)) as advance:
            for name, (_, method) in zip(names, named, strict=True):
                try:
                    result, extra = _run(method, X, n_clusters, n_resamples)
                except (TypeError, ValueError) as error:
                    error.add_note(f"This arose in the method {name!r}.")
                    raise
                results.append(result)
                extras.append(extra)
                classes = classes or classes_for(truth, result.graph)
                advance()
        source = next((r.graph.source for r in results if r.graph.source is not None), None)
        judge = _common_judge(results, X)
        lines = [
            {**score(result, source, judge, classes), **extra}
            for result, extra in zip(results, extras, strict=True)
        ]
    return pd.DataFrame(lines, pd.Index(names, name="method")).drop(columns=list(LEFT_OUT))


def _named(X: Any, methods: Any) -> list[tuple[Any, Any]]:
    """Return each method with its name, or None where it has been given none."""
    if isinstance(methods, Mapping):
        return list(methods.items())
    listed = methods if isinstance(methods, list | tuple) and not is_method(methods) else [methods]
    if methods is None and X is not None and not _starts_with_result(X):
        return []
    if not all(isinstance(method, Clustering) or is_method(method) for method in listed):
        raise ValueError(
            "compare takes the data and then a list of estimators, functions or their names, as in "
            'compare(X, [KMeans(3), "DBSCAN"]). Finished results need no data: '
            "compare(methods=[first, second])."
        )
    return [(None, method) for method in listed]


def _starts_with_result(X: Any) -> bool:
    """Tell whether results or estimators stand where the data should, to say so in the error."""
    items = X.values() if isinstance(X, Mapping) else X if isinstance(X, list | tuple) else [X]
    first = next(iter(items), None)
    return isinstance(first, Clustering) or hasattr(type(first), "fit")


def _name_of(method: Any) -> str:
    if not isinstance(method, Clustering):
        return as_recipe(method).name
    try:
        return recipe_behind(method)[0].name
    except NotRepeatableError:
        return "Clustering"


def _distinct(names: list[Any], named: list[tuple[Any, Any]]) -> list[Any]:
    """Tell methods of one name apart by their options, or failing that by number."""
    for place in [place for place, name in enumerate(names) if names.count(name) > 1]:
        if is_method(method := named[place][1]):
            recipe = as_recipe(method)
            given = {**recipe.first.options, **recipe.options}
            options = ", ".join(f"{name}={value!r}" for name, value in given.items())
            is_told = recipe.is_estimator and not options
            names[place] = repr(recipe.method) if is_told else f"{recipe.name}({options})"
    return [
        f"{name} #{names[: place + 1].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]


def _run(
    method: Any, X: Any, n_clusters: int | None, n_resamples: int
) -> tuple[Clustering, dict[str, float]]:
    """Return a method's result, with its stability and its time where these can be had."""
    trial, seconds, stability = None, np.nan, np.nan
    if is_method(method) and X is not None:
        recipe, start = as_recipe(method), time.perf_counter()
        if n_clusters is not None and "n_clusters" in recipe.settings:
            recipe = recipe.with_options(n_clusters=n_clusters)
        X = recipe.input_for(X)
        result = recipe(X)
        trial, seconds = Trial(result, recipe, X), time.perf_counter() - start
    elif is_method(method) and not hasattr(method, "labels_"):
        raise ValueError("A method that is not fitted needs the data: compare(X, methods).")
    else:
        result = as_clustering(method, X)
    if not n_resamples:
        return result, {"seconds": seconds}
    with suppress(ValueError):  # a result that cannot be repeated has its other scores
        stability = stability_of(trial or trial_behind(method, X), n_resamples).mean
    return result, {"stability": stability, "seconds": seconds}


def _common_judge(results: list[Clustering], X: Any) -> ScoringGraph:
    n_rows = len(results[0].labels)
    if any(len(result.labels) != n_rows for result in results):
        raise ValueError(
            f"The results must be of the same rows, got {[len(r.labels) for r in results]} rows."
        )
    graphs = [X] if isinstance(X, Graph) else [result.graph for result in results]
    first, is_shared = graphs[0], all(graph is graphs[0] for graph in graphs)
    source = next((graph.source for graph in graphs if graph.source is not None), None)
    if source is not None and not (is_shared and is_telling(first)):
        return neighbor_judge(source, max(result.n_clusters for result in results))
    return given_judge(first, n_rows) if first.node_rows is None else judge_for(results[0], None)
