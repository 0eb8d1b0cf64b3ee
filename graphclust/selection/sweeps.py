"""One method at several values of one parameter."""

import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from graphclust.analysis.agreement import scores_against
from graphclust.analysis.evaluation import classes_for, outline
from graphclust.analysis.inputs import as_rows
from graphclust.builders.knn import knn_graph
from graphclust.model import Clustering, DegenerateClusteringWarning, Dendrogram, Graph
from graphclust.runtime import check_integer, configure, progress_bar
from graphclust.selection.recipes import OF_A_SEARCH, Recipe, as_recipe, guesses, is_method
from graphclust.selection.stability import Trial, stabilities, stability_of

if TYPE_CHECKING:
    import pandas as pd

METHOD_OF = {  # for a parameter that is given without a method
    "eps": "DBSCAN",
    "height": "Agglomerative",
    "linkage": "Agglomerative",
    "min_samples": "DBSCAN",
    "min_shared": "JarvisPatrick",
    "resolution": "leiden",
}
USAGE = "Name one parameter and its values, as in sweep(leiden, graph, resolution=[0.5, 1, 2])."


def sweep(
    method: Any = None,
    X: Any = None,
    parameter: Any = None,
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
    method : estimator, function or name, optional
        As in `compare`. By default it is the method of a result given as ``X``, else `leiden` for
        ``resolution``, `DBSCAN` for ``eps``, `JarvisPatrick` for ``min_shared``, or `cluster`.
    X : data, Graph, Dendrogram or Clustering
        It may also come before ``method``.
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
    X = options.pop("graph", None) if X is None else X
    method, X, parameter, values = _sorted_out([method, X, parameter, values], options)
    if isinstance(X, Dendrogram) and X.params.get("method") != "agglomerate":
        tree, n_resamples = X, 0  # it can be cut again, but not built again
        method = method or (lambda _, **cut: tree.cut(**cut))
    recipe, X = _recipe_and_input(method, X, parameter)
    recipe = recipe.with_options(**options, **{parameter: values[0]})
    ignoring = warnings.catch_warnings(action="ignore", category=DegenerateClusteringWarning)
    with configure(n_jobs=n_jobs, progress=progress), ignoring:  # the table shows as much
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


def _sorted_out(given: list[Any], options: dict[str, Any]) -> tuple[Any, Any, str, list[Any]]:
    """Tell the method, input, parameter and values apart. The parameter leaves ``options``."""
    given = [value for value in given if value is not None]
    if len(given) > 1 and isinstance(given[-1], Mapping):
        options.update(given.pop())
    if len(given) > 2 and isinstance(given[-2], str) and not is_method(given[-2]):
        values, parameter = given.pop(), given.pop()
        options.pop(parameter, None)
    else:
        varied = [name for name, value in options.items() if _is_series(value)]
        if len(varied) != 1:
            raise ValueError(f"{USAGE} Got lists for {varied or 'none'}.")
        parameter, values = varied[0], options.pop(varied[0])
    if not _is_series(values) or not len(values):
        raise ValueError(f"{parameter} needs a list of at least one value, got {values!r}.")
    methods = [value for value in given if is_method(value)]
    inputs = [value for value in given if not is_method(value)] or [
        fitted for fitted in methods if hasattr(fitted, "clustering_")
    ]
    if len(inputs) != 1 or len(methods) > 1:
        raise ValueError(f"sweep needs the data or a graph, and at most one method. {USAGE}")
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    return next(iter(methods), None), inputs[0], parameter, values


def _is_series(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1


def _recipe_and_input(method: Any, X: Any, parameter: str) -> tuple[Recipe, Any]:
    if isinstance(X, Clustering | Dendrogram) or hasattr(type(X), "fit"):
        recipe, data = next(guesses(X), (None, None))
        if method in (None, X) and recipe is not None and recipe.accepts(parameter):
            return recipe, data
        X = getattr(X, "clustering_", X).graph
    if method is None:
        method = METHOD_OF.get(parameter, "cluster")
        if method == "DBSCAN" and isinstance(X, Graph) and X.kind == "similarity":
            method = "density_cores"
    return as_recipe(method), X


def _built_once(recipe: Recipe, X: Any, parameter: str, values: list[Any]) -> tuple[Recipe, Any]:
    """Do the work that all values share: prepare the data, and search for its neighbors."""
    if parameter == "n_neighbors":
        if None in values:
            return recipe, X
        recipe = recipe.with_options(n_neighbors=max(check_integer(k, parameter) for k in values))
    settings = recipe.settings
    if recipe.needs_graph and "n_neighbors" in recipe.options:
        return recipe, knn_graph(X if isinstance(X, Graph) else as_rows(X), settings["n_neighbors"])
    if recipe.needs_graph:
        return recipe, recipe.input_for(X)
    if not recipe.is_own_estimator or "weighting" not in settings or isinstance(X, Graph):
        return recipe, X
    recipe, X = (
        recipe.for_prepared_data(),
        as_rows(X, settings.get("metric"), settings["weighting"]),
    )
    if not {"n_neighbors", "exact"} <= settings.keys():
        return recipe, X
    if settings["n_neighbors"] is None:  # only the estimator knows its default
        recipe = recipe.with_options(n_neighbors=recipe(X).graph.params.get("n_neighbors", 1))
    knn = knn_graph(
        X,
        recipe.settings["n_neighbors"],
        exact=settings["exact"],
        duplicates="once" if recipe.name == "GraphClustering" else "each",
        keep_ties=settings.get("keep_ties", False),
    )
    return recipe.with_options(metric=None), knn


def _fitter(recipe: Recipe, X: Any, parameter: str) -> Callable[[Any], Clustering]:
    """Return a function from a value to its result, which cuts one hierarchy where it can."""
    if parameter == "n_clusters" and recipe.name == "GraphClustering":
        return recipe.with_options(n_clusters=1).fit(X).clustering_.recut
    if parameter in ("n_clusters", "height") and recipe.name in ("Agglomerative", "agglomerate"):
        found = recipe.with_options(n_clusters=1, height=None).fit(X)
        tree, bare = getattr(found, "dendrogram_", found), {"n_clusters": None, "height": None}
        return lambda value: recipe.with_options(**{**bare, parameter: value}).cut(tree)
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
