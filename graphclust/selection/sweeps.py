"""One method at several values of one parameter."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from graphclust.analysis.agreement import scores_against
from graphclust.analysis.evaluation import classes_for, outline
from graphclust.analysis.inputs import as_rows
from graphclust.builders.knn import knn_graph
from graphclust.methods.agglomerative import Agglomerative
from graphclust.methods.cluster.estimator import GraphClustering
from graphclust.model import Clustering, Dendrogram, Graph, NeighborSearch, as_graph, is_graph
from graphclust.model.degenerate import no_degenerate_warnings
from graphclust.runtime import check_integer, configure, progress_bar
from graphclust.selection.recipes import (
    LINKS,
    PER_ROW,
    NotRepeatableError,
    Recipe,
    as_recipe,
    cutting,
    is_method,
    recipe_behind,
)
from graphclust.selection.stability import Trial, stabilities, stability_of

if TYPE_CHECKING:
    import pandas as pd

OF_A_SEARCH = "metric", "weighting", "preprocess", "exact", "keep_ties"
USAGE = "Name one parameter and its values, as in sweep(leiden, graph, resolution=[0.5, 1, 2])."


def sweep(
    method: Any,
    X: Any = None,
    parameter: str | None = None,
    values: Any = None,
    *,
    truth: Any = None,
    n_resamples: int = 3,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> "pd.DataFrame":
    """Cluster at each value of one parameter, reusing one graph, and tabulate the results.

    Trust a run of values with the same number of clusters and high stability. The neighbors of
    data are found once, at the longest ``n_neighbors``, and a hierarchy is built once.

    Parameters
    ----------
    method : estimator, function, name, Clustering or Dendrogram
        As in `compare`. Without ``X``, a result, a tree or a fitted estimator is made again from
        the ``call`` that it records.
    X : data or Graph, optional
        A result or a tree stands for its graph.
    parameter, values : str and sequence, optional
        What to vary. It may instead be the one keyword in ``options`` that has a list.
    truth : one label per row, optional
        Adds ``ari`` and ``nmi``, as in `evaluate`.
    n_resamples : int, default=3
        Refits at each value, for `stability`; 0 leaves it out.
    n_jobs, progress
        See `set_config`.
    **options
        Options of the method. A partitioner also takes ``n_neighbors``, which trims the graph.

    Returns
    -------
    DataFrame
        One line per value: it, ``n_clusters``, ``coverage``, ``largest_share`` and ``stability``.
        Where the parameter is ``n_clusters``, its column is ``n_clusters_asked``.

    Examples
    --------
    >>> X = [[0], [1], [2], [10], [11], [12], [40], [41], [42]]
    >>> sweep(gcl.DBSCAN(min_samples=2), X, eps=[2, 9, 30]).n_clusters.tolist()
    [3, 2, 1]
    """
    import pandas as pd

    n_resamples = check_integer(n_resamples, "n_resamples", minimum=0)
    recipe, X = _recipe_and_input(method, X)
    parameter, values = _varied(parameter, values, options)
    if isinstance(X, Dendrogram):  # it can be cut again, but not built again
        n_resamples = 0
    recipe = recipe.with_options(**options, **{parameter: values[0]})
    with configure(n_jobs=n_jobs, progress=progress), no_degenerate_warnings():  # the table tells
        if parameter not in OF_A_SEARCH:
            recipe, X = _built_once(recipe, X, parameter, values)
        fit, trials = _fitter(recipe, X, parameter), []
        with progress_bar(f"Sweeping {parameter}", len(values)) as advance:
            for value in values:
                trials.append(Trial(fit(value), recipe.with_options(**{parameter: value}), X))
                advance()
        classes = classes_for(truth, trials[0].result.graph)
        table = pd.DataFrame([outline(trial.result) for trial in trials])
        if n_resamples:
            table["stability"] = _stabilities(trials, parameter, values, n_resamples)
    if classes is not None:
        scores = pd.DataFrame([scores_against(t.result.labels, classes.codes) for t in trials])
        table = table.join(scores[["ari", "nmi"]])
    column = table.attrs["parameter"] = f"{parameter}_asked" if parameter in table else parameter
    table.insert(0, column, pd.Series(values))
    return table


def _varied(parameter: Any, values: Any, options: dict[str, Any]) -> tuple[str, list[Any]]:
    """Return the parameter to vary, which leaves ``options``, and its values."""
    if parameter is None:
        varied = [name for name, value in options.items() if _is_series(value)]
        varied = [name for name in varied if name not in (*PER_ROW, *LINKS)]
        if len(varied) != 1:
            raise ValueError(f"{USAGE} Got lists for {varied or 'none'}.")
        parameter, values = varied[0], options[varied[0]]
    if not isinstance(parameter, str):
        raise TypeError(f"parameter must be a name, got {parameter!r:.60}. {USAGE}")
    options.pop(parameter, None)
    if not _is_series(values) or not len(values):
        raise ValueError(f"{parameter} needs a list of at least one value, got {values!r}.")
    return parameter, [v.item() if isinstance(v, np.generic) else v for v in values]


def _is_series(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1


def _recipe_and_input(method: Any, X: Any) -> tuple[Recipe, Any]:
    if X is not None and is_method(method):
        X = X.clustering_ if hasattr(type(X), "fit") else X
        X = X.graph if isinstance(X, Clustering | Dendrogram) else X
        return as_recipe(method), as_graph(X) if is_graph(X) else X
    made = method.clustering_ if is_method(method) and hasattr(method, "clustering_") else method
    if X is not None or not isinstance(made, Clustering | Dendrogram):
        raise TypeError(
            "sweep takes a method and then the data or a graph, as in sweep(leiden, graph, "
            "resolution=[0.5, 1, 2]); or one finished result in place of both."
        )
    if isinstance(made, Clustering):
        return recipe_behind(made)
    try:
        builder, X = recipe_behind(made)
    except NotRepeatableError:
        return cutting(None), made
    return cutting(builder), X


def _built_once(recipe: Recipe, X: Any, parameter: str, values: list[Any]) -> tuple[Recipe, Any]:
    """Do the work that all values share: prepare the data, and search for its neighbors."""
    if parameter == "n_neighbors":
        if None in values:
            return recipe, X
        recipe = recipe.with_options(n_neighbors=max(check_integer(k, parameter) for k in values))
    settings, first = recipe.settings, recipe.first
    if recipe.needs_graph and "n_neighbors" in first.options:
        return recipe, knn_graph(X if isinstance(X, Graph) else as_rows(X), settings["n_neighbors"])
    if recipe.needs_graph:
        return recipe, recipe.input_for(X)
    if not first.is_own_estimator or "weighting" not in settings or isinstance(X, Graph):
        return recipe, X
    is_automatic = isinstance(first.method, GraphClustering)  # it prepares data in its own way
    if is_automatic and parameter == "n_clusters":
        return recipe, X
    searches = {"n_neighbors", "exact"} <= settings.keys()
    if is_automatic or (searches and settings["n_neighbors"] is None):
        graph = first(X).graph  # only a fit tells the estimator's choices
        X, search = graph.source, graph.search
    else:
        X = as_rows(X, settings.get("metric"), settings["weighting"])
        search = NeighborSearch(settings["n_neighbors"]) if searches else None
    recipe = recipe.for_prepared_data()
    if search is None or not searches:
        return recipe, X
    options = {"exact": settings["exact"], "keep_ties": settings.get("keep_ties", False)}
    knn = knn_graph(X, search.n_neighbors, duplicates=search.duplicates, **options)
    return recipe.with_options(n_neighbors=search.n_neighbors, metric=None), knn


def _fitter(recipe: Recipe, X: Any, parameter: str) -> Callable[[Any], Clustering]:
    """Return a function from a value to its result, which repeats no step that it need not."""
    if parameter == "n_clusters" and isinstance(recipe.method, GraphClustering):
        return recipe.with_options(n_clusters=1).fit(X).recut
    is_of_a_cut = parameter in ("n_clusters", "height")
    if is_of_a_cut and isinstance(recipe.method, Agglomerative):
        options: dict[str, Any] = {**recipe.settings, "n_clusters": 1, "height": None}
        X = Agglomerative(**options).fit(X).dendrogram_
        recipe = cutting(None).with_options(min_cluster_size=options["min_cluster_size"])
    if is_of_a_cut and recipe.method is Dendrogram.cut:  # it takes only one of the two
        recipe = replace(recipe, options={**recipe.options, "n_clusters": None, "height": None})
    before = recipe.before
    if before is not None and not before.accepts(parameter):
        recipe, X = replace(recipe, before=None), before.fit(X)
    return lambda value: recipe.with_options(**{parameter: value})(X)


def _stabilities(
    trials: list[Trial], parameter: str, values: list[Any], n_resamples: int
) -> list[float]:
    if parameter in OF_A_SEARCH:  # each value prepares the data in its own way
        return [stability_of(trial, n_resamples).mean for trial in trials]

    def fits(recipe: Recipe, X: Any) -> list[Clustering | None]:
        fit = _fitter(recipe, X, parameter)
        return [_unless_refused(fit, value) for value in values]

    return [found.mean for found in stabilities(trials, fits, n_resamples)]


def _unless_refused(fit: Callable[[Any], Clustering], value: Any) -> Clustering | None:
    try:
        return fit(value)
    except ValueError:  # a value that suited all rows, such as n_clusters, may not suit fewer
        return None
