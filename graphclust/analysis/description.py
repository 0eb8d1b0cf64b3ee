"""What the clusters are about."""

import textwrap
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphclust.algorithms.cut_scores import node_weights
from graphclust.analysis.cuts import (
    ScoringGraph,
    judge_for,
    neighbor_judge,
    weights_between,
)
from graphclust.analysis.features import Feature, find_features
from graphclust.analysis.inputs import labels_of_clusters, result_and_source
from graphclust.analysis.profiles import lowest_by_owner, typical_rows
from graphclust.model import Clustering, Graph, Source
from graphclust.model.immutable import as_column
from graphclust.model.views import SHOWN_ROWS, counted, html_card
from graphclust.runtime import check_integer, configure
from graphclust.runtime.arrays import Array, Ints

if TYPE_CHECKING:
    import pandas as pd

FEATURES_IN_A_NAME = 3
NEAREST_CLUSTERS = 3
OPENING = 70  # characters of a text that stand for it


class Profile(NamedTuple):
    """One cluster in words.

    Attributes
    ----------
    label, size
    name : str
        Its leading features or, without data, its typical rows.
    features : tuple of Feature
        What sets it apart, strongest first.
    typical : ndarray of int
        Its most central rows.
    examples : list
        Those rows by name, or as the openings of their texts.
    nearest : list
        The labels of the clusters that it is linked to most strongly.
    """

    label: Any
    size: int
    name: str
    features: tuple[Feature, ...]
    typical: Ints
    examples: list[Any]
    nearest: list[Any]

    def __repr__(self) -> str:
        lines = [f"Cluster {self.label} ({counted(self.size, 'row')})"]
        for title, values in self._lines().items():
            if values:
                indents = {"initial_indent": f"  {title:<9}", "subsequent_indent": " " * 11}
                lines.append(textwrap.fill(values, 100, **indents))  # type: ignore[arg-type]
        return "\n".join(lines)

    def _lines(self) -> dict[str, str]:
        return {
            "features": ", ".join(feature.text for feature in self.features),
            "typical": "; ".join(map(str, self.examples)),
            "nearest": ", ".join(map(str, self.nearest)),
        }


class Description(Sequence[Profile]):
    """What `describe` returns: one `Profile` per cluster.

    Attributes
    ----------
    names : list of str
        A short name for each cluster.
    features : DataFrame
        One line per cluster and feature, with the fields of `Feature`.
    graph : Graph
        One node per cluster, with its ``size``. An edge has the total weight between two clusters.
    result : Clustering
    """

    def __init__(
        self,
        result: Clustering,
        source: Source | None,
        column_names: Array | None,
        n_features: int,
        n_typical: int,
    ) -> None:
        self.result, self._source, self._labels = result, source, labels_of_clusters(result)
        self._has_column_names = column_names is not None
        if source is None:
            self._features: Sequence[tuple[Feature, ...]] = [()] * result.n_clusters
            self._typical = _best_connected(result, judge_for(result, None), n_typical)
        else:
            self._features = find_features(source, result, column_names, n_features)
            self._typical = typical_rows(source, result.members, n_typical)

    def __len__(self) -> int:
        return self.result.n_clusters

    def __getitem__(self, index: Any) -> Any:
        index = range(len(self))[index]
        if isinstance(index, range):
            return [self[position] for position in index]
        start, stop = self._links.indptr[index : index + 2]
        strongest = np.argsort(-self._links.weights[start:stop].astype(np.float32), kind="stable")
        nearest = self._links.indices[start + strongest[:NEAREST_CLUSTERS]]
        return Profile(
            self._labels[index],
            int(self.result.sizes[index]),
            self._name(index),
            self._features[index],
            self._typical[index],
            self._examples(index),
            [self._labels[other] for other in nearest],
        )

    @cached_property
    def names(self) -> list[str]:
        return [self._name(index) for index in range(len(self))]

    @cached_property
    def graph(self) -> Graph:
        return self._links.replace(names=as_column(self.names))

    @cached_property
    def features(self) -> "pd.DataFrame":
        import pandas as pd

        lines = [
            (label, *feature)
            for label, features in zip(self._labels, self._features, strict=True)
            for feature in features
        ]
        return pd.DataFrame(lines, columns=["cluster", *Feature._fields])

    def summary(self) -> "pd.DataFrame":
        """Return one line per cluster: its size, name, features, typical rows and neighbors."""
        return _table(self[:])

    @cached_property
    def _links(self) -> Graph:
        result, source = self.result, self._source
        judge = judge_for(result, source)
        between = weights_between(judge.edges, judge.labels_of(result), len(self))
        graph = result.graph  # in neighbor lists and their affinities, no edge means no contact
        may_be_cut = judge.rows is None and not graph.has_whole_lists and graph.spacing is None
        if between.nnz == 0 and len(self) > 1 and may_be_cut and source is not None:
            judge = neighbor_judge(source, len(self))  # the method has removed such edges
            between = weights_between(judge.edges, judge.labels_of(result), len(self))
        return Graph.from_edges(
            len(self),
            between.row,
            between.col,
            between.data,
            kind="similarity",
            node_attributes={"size": result.sizes},
            node_rows=result.members,
            given_row_names=result.row_names,
            params={"builder": "describe", "weights": judge.name},
            source=source,
        )

    def _name(self, index: int) -> str:
        model = self.result.models[index] if self.result.models else {}
        words = [feature.text for feature in self._features[index]]
        if not (words and self._has_column_names):  # the method may know better than numbers do
            words = list(model.get("terms", model.get("items", words)))
        if not words and self.result.row_names is not None:
            words = self._examples(index)
        return ", ".join(map(str, words[:FEATURES_IN_A_NAME])) or f"cluster {self._labels[index]}"

    def _examples(self, index: int) -> list[Any]:
        rows, names, source = self._typical[index], self.result.row_names, self._source
        if names is None and source is not None:
            names = source.row_names
        if names is not None:
            return list(names[rows].tolist())
        if source is not None and source.texts is not None:
            return [_opening(text) for text in source.texts[rows].tolist()]
        return list(rows.tolist())

    def _title(self) -> str:
        rows = counted(len(self.result.labels), "row")
        return f"{counted(len(self), 'cluster')} of {rows}, coverage {self.result.coverage:.1%}"

    def __repr__(self) -> str:
        lines = [self._title(), *map(repr, self[:SHOWN_ROWS])]
        if len(self) > SHOWN_ROWS:
            lines.append(f"… and {len(self) - SHOWN_ROWS:,} more: see summary()")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        import pandas as pd

        more = {"shown": f"{SHOWN_ROWS}; see summary() for all"} if len(self) > SHOWN_ROWS else {}
        with pd.option_context("display.max_colwidth", None):
            return html_card(self._title(), more, _table(self[:SHOWN_ROWS]).drop(columns="name"))


def describe(
    result: Any,
    X: Any = None,
    *,
    n_features: int = 6,
    n_typical: int = 3,
    column_names: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Description:
    """Say what sets each cluster apart, which rows are typical, and which clusters touch.

    Dense columns are ranked by how many standard deviations the cluster's mean lies from that of
    the other rows. Terms and items are ranked by the plain excess of their mean. A subspace
    cluster is described by its own columns, tightest first. It takes one pass over the data.

    Parameters
    ----------
    result : Clustering, fitted estimator, or one label per row
    X : array, sparse matrix, DataFrame, list of texts or baskets, optional
        The rows, if the result has no data, or to describe it in other columns than were
        clustered. With no data at all, the typical rows are those best linked to their cluster.
    n_features, n_typical : int
        The most features and typical rows for each cluster.
    column_names : sequence or mapping of name to column, optional
        For a matrix that has none, such as a vectorizer's vocabulary.
    n_jobs, progress
        See `set_config`.

    Examples
    --------
    >>> texts = ["tea with milk", "green tea", "black tea", "fast cars", "old cars"]
    >>> describe([0, 0, 0, 1, 1], texts, n_features=1).names
    ['tea', 'cars']
    """
    n_features = check_integer(n_features, "n_features")
    n_typical = check_integer(n_typical, "n_typical")
    with configure(n_jobs=n_jobs, progress=progress):
        clustering, source = result_and_source(result, X)
        names = None if source is None else _column_names(source, column_names)
        return Description(clustering, source, names, n_features, n_typical)


def _column_names(source: Source, given: Any) -> Array | None:
    if given is None:
        return source.column_names
    names = as_column(sorted(given, key=given.__getitem__) if isinstance(given, dict) else given)
    if len(names) != source.n_columns:
        raise ValueError(
            f"column_names needs one name per column ({source.n_columns:,}), got {len(names):,}."
        )
    return names


def _best_connected(result: Clustering, judge: ScoringGraph, count: int) -> list[Ints]:
    """Return the rows of each cluster whose nodes have most weight inside it."""
    inside = node_weights(judge.edges, result.node_labels)[0]
    nodes, members = result.graph.members, result.members
    of_rows = np.bincount(nodes.rows, inside[nodes.owners], nodes.n_rows).astype(float)
    return lowest_by_owner(
        members.owners, members.rows, -of_rows[members.rows], len(members), count
    )


def _opening(text: str) -> str:
    words = " ".join(text[: 10 * OPENING].split())
    return words if len(words) <= OPENING else words[: OPENING - 1] + "…"


def _table(profiles: list[Profile]) -> "pd.DataFrame":
    import pandas as pd

    lines = [(p.label, p.size, p.name, *p._lines().values()) for p in profiles]
    columns = ["cluster", "size", "name", "features", "typical", "nearest"]
    return pd.DataFrame(lines, columns=columns).set_index("cluster")
