"""Estimators, partitioners and other functions behind one call, from input to clusters."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from sklearn.base import clone

import graphclust
from graphclust.analysis.inputs import as_clustering, as_rows, holds_items
from graphclust.builders.knn import knn_graph
from graphclust.builders.snn import snn_graph
from graphclust.methods.base import GraphEstimator
from graphclust.model import Clustering, Dendrogram, Graph, Source, check_graph
from graphclust.prepare.baskets import as_baskets

NEIGHBORS = 15
OF_A_CUT = "n_clusters", "height", "min_cluster_size"
OF_A_SEARCH = "metric", "weighting", "exact", "keep_ties"
PARTITIONERS = (
    "agglomerate",
    "connected_components",
    "cut_hypergraph",
    "density_cores",
    "leiden",
    "metis_partition",
    "topic_cores",
)


@dataclass(frozen=True, eq=False)
class Recipe:
    """A method with its options. Calling it never changes the user's estimator."""

    method: Any
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return getattr(self.method, "__name__", type(self.method).__name__)

    @property
    def is_estimator(self) -> bool:
        return hasattr(self.method, "fit")

    @property
    def is_own_estimator(self) -> bool:
        return isinstance(self.method, GraphEstimator)

    @cached_property
    def needs_graph(self) -> bool:
        return not self.is_estimator and next(iter(self._signature), "") in ("graph", "hypergraph")

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Every option that the method has, with its value here."""
        if self.is_estimator:
            return {**self.method.get_params(), **self.options}
        _, *options = self._signature.values()
        defaults = {o.name: None if o.default is o.empty else o.default for o in options}
        if self.name == "agglomerate":
            defaults |= {"n_clusters": None, "height": None, "min_cluster_size": 1}
        return {**defaults, **self.options}

    def accepts(self, option: str) -> bool:
        if option in self.settings or (option == "n_neighbors" and self.needs_graph):
            return True
        return not self.is_estimator and any(
            parameter.kind is parameter.VAR_KEYWORD for parameter in self._signature.values()
        )

    def with_options(self, **options: Any) -> "Recipe":
        for option in options:
            if not self.accepts(option):
                raise ValueError(
                    f"{self.name} has no option {option!r}. It has {', '.join(self.settings)}."
                )
        return replace(self, options={**self.options, **options})

    def for_prepared_data(self) -> "Recipe":
        """Drop the weighting, which the `Source` of an earlier fit has had."""
        is_weighted = self.is_own_estimator and self.settings.get("weighting") is not None
        return self.with_options(weighting=None) if is_weighted else self

    def input_for(self, X: Any) -> Any:
        """Build the graph that a partitioner needs, if ``X`` is not one already."""
        if not self.needs_graph:
            return X
        if type(X).__module__.startswith(("networkx", "igraph")):
            check_graph(X, "X")
        k = None if "n_neighbors" in self._signature else self.options.get("n_neighbors")
        if isinstance(X, Graph) and k is None:
            return X
        if self.name == "cut_hypergraph":
            return graphclust.itemset_hypergraph(X)
        X = X if isinstance(X, Graph) else as_rows(X)
        knn = knn_graph(X, max(1, min(NEIGHBORS, X.n_rows - 1)) if k is None else k)
        return snn_graph(knn) if self.name == "topic_cores" else knn

    def fit(self, X: Any) -> Any:
        """Return the fitted estimator, or whatever the function returns."""
        options = dict(self.options)
        if not self.is_estimator:
            if self.needs_graph and "n_neighbors" not in self._signature:
                options.pop("n_neighbors", None)
            if self.name == "agglomerate":
                options = {name: v for name, v in options.items() if name not in OF_A_CUT}
            return self.method(self.input_for(X), **options)
        estimator = clone(self.method).set_params(**options)
        if self.is_own_estimator:
            is_baskets = holds_items(X, self.settings.get("metric"))
            return estimator.fit(as_baskets(X) if is_baskets else X)
        is_raw = hasattr(estimator, "steps") or not isinstance(X, list)
        is_raw = is_raw and not isinstance(X, Source | Graph)
        return estimator.fit_predict(X if is_raw else as_rows(X).data)

    def __call__(self, X: Any) -> Clustering:
        found = self.fit(X)
        return self.cut(found) if isinstance(found, Dendrogram) else as_clustering(found, X)

    def cut(self, tree: Dendrogram) -> Clustering:
        """Cut a tree as the options say."""
        return tree.cut(**{name: self.settings[name] for name in OF_A_CUT if name in self.settings})

    @cached_property
    def _signature(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.method).parameters


def method_named(name: Any) -> Any:
    """Return the estimator class or the partitioner of that name, in any case, or None."""
    if not isinstance(name, str):
        return None
    for known in dir(graphclust):
        if known.lower() == name.lower():
            found = getattr(graphclust, known)
            if hasattr(found, "fit") or known in (*PARTITIONERS, "cluster"):
                return found
    return None


def is_method(value: Any) -> bool:
    """Tell whether `as_recipe` takes a value."""
    if isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], Mapping):
        value = value[0]
    # A DataFrame with a column called "fit" is no estimator.
    return callable(value) or hasattr(type(value), "fit") or method_named(value) is not None


def as_recipe(method: Any) -> Recipe:
    """Take an estimator or its class, a function, a name, or one of these paired with options."""
    if not is_method(method):
        raise TypeError(
            "A method must be an estimator, a function such as leiden, or the name of one, got "
            f"{method!r:.60}."
        )
    if isinstance(method, tuple):
        return as_recipe(method[0]).with_options(**method[1])
    if isinstance(method, partial) and not method.args:
        return as_recipe(method.func).with_options(**method.keywords)
    method = method_named(method) or method
    if method is graphclust.cluster:
        method = graphclust.GraphClustering
    return Recipe(method() if isinstance(method, type) else method)


def guesses(fitted: Any) -> Iterator[tuple[Recipe, Any]]:
    """Yield the methods and inputs that may have made a result or a fitted estimator's result."""
    result = getattr(fitted, "clustering_", fitted)
    graph, method = result.graph, method_named(result.params.get("method"))
    if fitted is not result:
        recipe = as_recipe(fitted).for_prepared_data()
        if graph.source is not None:
            yield recipe, graph.source
    elif method is None:
        return
    else:
        recipe = as_recipe(method)
    recorded = {**(graph.params if recipe.is_estimator else {}), **result.params}
    options = {n: v for n, v in recorded.items() if n in recipe.settings and n not in OF_A_SEARCH}
    if recipe.is_estimator and graph.source is not None:
        yield recipe.with_options(**options), graph.source
    yield recipe if fitted is not result else recipe.with_options(**options), graph
