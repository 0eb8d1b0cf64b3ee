"""The results, data and true classes that the judging functions accept."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphclust.measures import Metric, get_measure
from graphclust.model import NOISE, Clustering, Graph, Source, as_graph, is_graph
from graphclust.model.members import order_by_name
from graphclust.prepare import Weighting, as_source
from graphclust.prepare.automatic.preprocess import preprocess
from graphclust.prepare.baskets import as_baskets
from graphclust.prepare.numbers import MissingValueError
from graphclust.runtime.arrays import Array, Ints

GIVEN_LABEL = "given_label"  # in a cluster's model: its name among labels that came from elsewhere


class Classes(NamedTuple):
    """Labels of any type, as positions in ``names``. Noise is -1."""

    codes: Ints
    names: Array


def as_rows(X: Any, metric: Metric | None = None, weighting: Weighting | None = None) -> Source:
    """Prepare data as `as_source` does, and read lists of items as baskets."""
    is_baskets = weighting is None and holds_items(X, metric)
    return as_source(as_baskets(X) if is_baskets else X, metric=metric, weighting=weighting)


def holds_items(X: Any, metric: Metric | None) -> bool:
    """Tell whether ``X`` is a list of sets, or of lists of words that are not categories."""
    if metric is not None and get_measure(metric).takes_categories:
        return False
    if not isinstance(X, list) or not X or not isinstance(X[0], list | tuple | set | frozenset):
        return False
    if isinstance(X[0], set | frozenset):
        return True
    return all(isinstance(item, str) for row in X[:100] for item in row)


def last_step(result: Any) -> Any:
    """Look through a Pipeline that ends in one of our estimators."""
    is_pipeline = hasattr(type(result), "named_steps")
    return result[-1] if is_pipeline and hasattr(result[-1], "clustering_") else result


def as_clustering(result: Any, X: Any = None) -> Clustering:
    """Return the `Clustering` of a result, of a fitted estimator, or of labels for ``X``."""
    result = last_step(result)
    result = getattr(result, "clustering_", result)
    if isinstance(result, Clustering):
        return result
    if hasattr(result, "fit") and not hasattr(result, "labels_"):
        raise ValueError(f"This {type(result).__name__} has no labels_ yet. Call fit(X) first.")
    labels = getattr(result, "labels_", result)
    if np.ndim(labels) != 1:
        raise TypeError(
            "result must be a Clustering, a fitted estimator or one label per row, got "
            f"{type(result).__name__}. Get one from cluster(X), or cut a graph or a dendrogram."
        )
    if X is None:
        raise ValueError("Labels alone do not say what was clustered. Pass the data as X=.")
    graph = as_graph(X) if is_graph(X) else Graph(None, kind="distance", source=as_rows(X))
    codes, names = as_classes(labels, graph.members.n_rows, graph.row_index, "result")
    node_labels = codes if graph.node_rows is None else np.full(graph.n_nodes, NOISE)
    models = [{GIVEN_LABEL: name} for name in names.tolist()]
    return Clustering(graph, node_labels, labels=codes, models=models, verbatim=True)


def result_and_source(result: Any, X: Any) -> tuple[Clustering, Source | None]:
    """Apply `as_clustering` and `source_for`, preparing ``X`` once."""
    if X is not None:
        X = as_graph(X) if is_graph(X) else as_rows(X)
    clustering = as_clustering(result, X)
    return clustering, source_for(clustering, X)


def labels_of_clusters(result: Clustering) -> list[Any]:
    """Return the label of each id: the id itself, unless the labels came from elsewhere."""
    models: Sequence[Any] = result.models or [{}] * result.n_ids
    return [model.get(GIVEN_LABEL, label) for label, model in enumerate(models)]


def as_described(X: Any) -> Any:
    """Read rows that are to be described and not compared, so that any table will do."""
    if X is None or isinstance(X, Source) or is_graph(X):
        return X
    if hasattr(X, "var_names"):  # an AnnData keeps all its genes, unscaled, in raw
        X = X if X.raw is None else X.raw.to_adata()
    elif hasattr(X, "columns"):
        return preprocess(X)
    try:
        return as_rows(X)
    except MissingValueError:
        return preprocess(X)


def source_for(result: Clustering, X: Any = None) -> Source | None:
    """Return the data of a result: ``X`` if given, else that of its graph, if any."""
    graph = result.graph
    if X is None or X is graph or X is graph.source:
        return graph.source
    source = as_rows(X)
    if source.n_rows != len(result.labels):
        raise ValueError(f"X needs one row per label ({len(result.labels)}), got {source.n_rows}.")
    order = order_by_name(source.index, result.graph.row_index)
    return source if order is None else source.subset(order)


def as_classes(labels: Any, n_rows: int, row_names: Array | None, name: str) -> Classes:
    """Encode labels of any type. Missing ones and -1 are noise, unless the classes are -1 and 1.

    A Series or a result that has the rows' names in another order is matched to them by name.
    """
    import pandas as pd

    labels = getattr(labels, "clustering_", labels)
    index = labels.index if isinstance(labels, pd.Series | pd.DataFrame) else None
    if isinstance(labels, Clustering):
        labels, index = labels.labels, labels.graph.row_index
    if np.shape(labels) == (n_rows, 1):
        labels = labels.iloc[:, 0] if isinstance(labels, pd.DataFrame) else np.ravel(labels)
    if np.shape(labels) != (n_rows,):
        raise ValueError(
            f"{name} needs one label per row ({n_rows:,}), got shape {np.shape(labels)}."
            + (" Pass data as X." if np.ndim(labels) > 1 else "")
        )
    order = order_by_name(index, row_names)
    codes, found = pd.factorize(pd.Series(labels), sort=True)
    names = np.asarray(found)
    if NOISE in names.tolist() and names.tolist() != [-1, 1]:
        noise = names.tolist().index(NOISE)
        codes, names = (
            np.where(codes == noise, NOISE, codes - (codes > noise)),
            np.delete(names, noise),
        )
    return Classes(codes if order is None else codes[order], names)
