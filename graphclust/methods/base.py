"""What all estimators share."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from graphclust.model import Call, Clustering, Source, as_graph, is_graph
from graphclust.model.degenerate import (
    COARSER,
    Advice,
    no_degenerate_warnings,
    warn_if_degenerate,
)
from graphclust.prepare.encoder import input_columns
from graphclust.refine.prediction import predicted, prepared
from graphclust.runtime import configure


class GraphEstimator(ClusterMixin, BaseEstimator, ABC):
    """Base of the estimators: a subclass stores its options and implements `_cluster`.

    Attributes
    ----------
    labels_ : ndarray of int
        The cluster of each row; -1 is noise.
    graph_ : Graph
        The graph that was cut.
    clustering_ : Clustering
        The whole result. Its ``params`` hold the choices made from the data.
    """

    n_jobs: int | None
    progress: bool | None

    # What a warning tells the user to change for more clusters, less noise, and fewer clusters.
    _finer: ClassVar[str]
    _fuller: ClassVar[str | None] = None
    _coarser: ClassVar[str] = COARSER
    _takes_sparse: ClassVar[bool] = True

    @abstractmethod
    def _cluster(self, X: Any) -> Clustering:
        """Build the graph and cut it."""

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster the rows of ``X``. ``y`` is ignored."""
        return self._fit(X)

    def _fit(self, X: Any, **per_row: Any) -> Self:
        """Fit, handing `_cluster` any arguments with one entry per row, such as weights."""
        X = as_graph(X) if is_graph(X) else X
        with configure(n_jobs=self.n_jobs, progress=self.progress):
            with no_degenerate_warnings():
                result = self._cluster(X, **per_row)
            options = self.get_params(deep=False)
            advice = Advice(self._finer, self._fuller, self._coarser)
            warn_if_degenerate(result, options.get("n_clusters"), advice)
        options |= {name: values for name, values in per_row.items() if values is not None}
        return self._adopt(result.with_call(Call(type(self), options, X)))

    def _adopt(self, clustering: Clustering) -> Self:
        self.clustering_ = clustering
        self.graph_ = clustering.graph
        self.labels_ = clustering.labels.copy()
        self._record_columns(clustering.graph.source)
        return self

    def _record_columns(self, source: Source | None) -> None:
        for stale in ("n_features_in_", "feature_names_in_"):
            if hasattr(self, stale):
                delattr(self, stale)
        if source is None or (columns := input_columns(source)) is None:
            return
        self.n_features_in_, names = columns.n_columns, columns.names
        if names is not None and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._takes_sparse
        return tags


class PredictingEstimator(GraphEstimator):
    """Base of the estimators that place new rows, by the ``rule`` of their result."""

    def predict(self, X: Any) -> Any:
        """Return the cluster of each new row, or -1 for noise. See `Clustering.predict`."""
        check_is_fitted(self)
        with configure(n_jobs=self.n_jobs, progress=self.progress):
            return predicted(self.clustering_, X, self._prepare_new(X))

    def _prepare_new(self, X: Any) -> Any:
        try:
            return prepared(self.clustering_, X)
        except ValueError as error:  # scikit-learn's checks expect the estimator's name
            message = str(error).replace("graphclust is", f"{type(self).__name__} is")
            raise ValueError(message) from None
