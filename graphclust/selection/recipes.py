"""Estimators, partitioners and other functions behind one call, from input to clusters."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from sklearn.base import clone

import graphclust
from graphclust.analysis.inputs import as_clustering, as_rows, holds_items
from graphclust.builders.hypergraph.itemset import itemset_hypergraph
from graphclust.builders.knn import knn_graph
from graphclust.builders.snn import snn_graph
from graphclust.methods.base import GraphEstimator
from graphclust.methods.cluster.guided import guidance_of
from graphclust.model import Call, Clustering, Dendrogram, Graph, Source
from graphclust.partition.density.topics import topic_cores
from graphclust.prepare.baskets import as_baskets
from graphclust.prepare.tables import take_rows
from graphclust.runtime.arrays import Ints
from graphclust.selection.lookup import method_named, returned_by

NEIGHBORS = 15
PER_ROW = "X", "batches", "known", "sample_weight"  # the options with one entry for each row
LINKS = "must_link", "cannot_link"


class NotRepeatableError(ValueError):
    """A result does not record how it was made."""


@dataclass(frozen=True, eq=False)
class Recipe:
    """A method with its options, applied to what the recipe ``before`` it gives, if there is one.

    Calling it never changes the user's estimator.
    """

    method: Any
    options: Mapping[str, Any] = field(default_factory=dict)
    before: "Recipe | None" = None

    @property
    def first(self) -> "Recipe":
        """The step that takes the input."""
        return self if self.before is None else self.before.first

    @property
    def name(self) -> str:
        method = self.first.method
        return getattr(method, "__name__", type(method).__name__)

    @property
    def is_estimator(self) -> bool:
        return hasattr(self.method, "fit")

    @property
    def is_own_estimator(self) -> bool:
        return isinstance(self.method, GraphEstimator)

    @cached_property
    def needs_graph(self) -> bool:
        if self.before is not None:
            return self.before.needs_graph
        return not self.is_estimator and next(iter(self._signature), "") in ("graph", "hypergraph")

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Every option that any step has, with its value here."""
        return {**(self.before.settings if self.before else {}), **self._own_settings}

    @cached_property
    def _own_settings(self) -> dict[str, Any]:
        if self.is_estimator:
            return {**self.method.get_params(), **self.options}
        _, *options = self._signature.values()
        defaults = {o.name: None if o.default is o.empty else o.default for o in options}
        return {**defaults, **self.options}

    def accepts(self, option: str) -> bool:
        return self._takes(option) or (self.before is not None and self.before.accepts(option))

    def _takes(self, option: str) -> bool:
        """Tell whether this very step has an option."""
        if option in self._own_settings:
            return True
        if self.is_own_estimator and option in (*PER_ROW[1:], *LINKS):
            return option in inspect.signature(self.method.fit).parameters
        if option == "n_neighbors" and self.needs_graph:  # it trims the graph
            return self.before is None
        return not self.is_estimator and any(
            parameter.kind is parameter.VAR_KEYWORD for parameter in self._signature.values()
        )

    def with_options(self, **options: Any) -> "Recipe":
        """Give each option to the last step that has it, and ``n_clusters`` to every such step."""
        for option in options:
            if not self.accepts(option):
                raise ValueError(
                    f"{self.name} has no option {option!r}. It has {', '.join(self.settings)}."
                )
        own = {name: value for name, value in options.items() if self._takes(name)}
        before = self.before
        if before is not None:
            rest = [n for n in options if n not in own or (n == "n_clusters" and before.accepts(n))]
            before = before.with_options(**{name: options[name] for name in rest})
        return replace(self, options={**self.options, **own}, before=before)

    def for_prepared_data(self) -> "Recipe":
        """Drop the weighting, which the `Source` of an earlier fit has had."""
        is_weighted = self.first.is_own_estimator and self.settings.get("weighting") is not None
        return self.with_options(weighting=None) if is_weighted else self

    def for_rows(self, rows: Ints, graph: Graph) -> "Recipe":
        """Keep what the options say of some rows. ``graph`` was made with all of them."""
        given = [name for name in (*PER_ROW, *LINKS) if self.options.get(name) is not None]
        held = guidance_of(graph, rows) if given else {}
        parts = {k: held[k] if k in held else take_rows(self.options[k], rows) for k in given}
        before = self.before and self.before.for_rows(rows, graph)
        return replace(self, options={**self.options, **parts}, before=before)

    def input_for(self, X: Any) -> Any:
        """Build the graph that a partitioner needs, if ``X`` is not one already."""
        if self.before is not None:
            return self.before.input_for(X)
        if not self.needs_graph:
            return X
        k = None if "n_neighbors" in self._signature else self.options.get("n_neighbors")
        if isinstance(X, Graph) and k is None:
            return X
        if "hypergraph" in self._signature:
            return itemset_hypergraph(X)
        X = X if isinstance(X, Graph) else as_rows(X)
        knn = knn_graph(X, max(1, min(NEIGHBORS, X.n_rows - 1)) if k is None else k)
        return snn_graph(knn) if self.method is topic_cores else knn

    def fit(self, X: Any) -> Any:
        """Return the result of the last step: a `Clustering`, a `Dendrogram` or labels."""
        options = dict(self.options)
        if self.before is not None:
            return self.method(self.before.fit(X), **options)
        if not self.is_estimator:
            if self.needs_graph and "n_neighbors" not in self._signature:
                options.pop("n_neighbors", None)
            return self.method(self.input_for(X), **options)
        of_fit = {name: options.pop(name) for name in (*PER_ROW[1:], *LINKS) if name in options}
        estimator = clone(self.method).set_params(**options)
        if self.is_own_estimator:
            is_baskets = holds_items(X, self.settings.get("metric"))
            return estimator.fit(as_baskets(X) if is_baskets else X, **of_fit).clustering_
        is_raw = hasattr(estimator, "steps") or not isinstance(X, list)
        is_raw = is_raw and not isinstance(X, Source | Graph)
        return estimator.fit_predict(X if is_raw else as_rows(X).data)

    def __call__(self, X: Any) -> Clustering:
        return as_clustering(self.fit(X), X)

    @cached_property
    def _signature(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.method).parameters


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
    recipe = Recipe(method() if isinstance(method, type) else method)
    return cutting(recipe) if returned_by(method) is Dendrogram else recipe


def cutting(tree_builder: Recipe | None) -> Recipe:
    """Return the recipe that cuts a tree, which gains ``n_clusters`` and ``height``."""
    return Recipe(Dendrogram.cut, before=tree_builder)


def recipe_behind(made: Clustering | Dendrogram) -> tuple[Recipe, Graph | Source]:
    """Return the steps that a result or a tree records, and the input of the first."""
    call: Call | None = made.call
    if call is None or (call.input is None and made.graph.source is None):
        raise NotRepeatableError(
            "This result cannot be made again, since it was edited, built by hand or read from a "
            "file. Call stability(method, X) with an estimator, or a function, that takes all of "
            "its steps."
        )
    if isinstance(call.input, Clustering | Dendrogram):
        before, X = recipe_behind(call.input)
        return Recipe(call.method, call.options, before), X
    method = graphclust.GraphClustering if call.method is graphclust.cluster else call.method
    recipe = Recipe(method() if isinstance(method, type) else method, call.options)
    return recipe.for_prepared_data(), call.input or made.graph.require_source()
