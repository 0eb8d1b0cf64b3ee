"""`describe`, and the report that it returns."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from graphclust.algorithms.cut_scores import node_weights
from graphclust.analysis.cuts import judge_for, neighbor_judge, weights_between
from graphclust.analysis.description.columns import WIDE, Columns
from graphclust.analysis.description.features import Feature
from graphclust.analysis.description.markers import RankTest, marker_table
from graphclust.analysis.description.rules import Rule
from graphclust.analysis.description.subject import Contrast, Subject, subject_of
from graphclust.analysis.description.tables import product_table, usual_values
from graphclust.analysis.inputs import (
    as_described,
    labels_of_clusters,
    result_and_source,
)
from graphclust.analysis.profiles import lowest_by_owner, typical_rows
from graphclust.model import Clustering, Graph, Source
from graphclust.model.hypergraph import Hypergraph
from graphclust.model.immutable import as_column
from graphclust.model.views import SHOWN_ROWS, brief, counted, html_card
from graphclust.runtime import check_integer, configure
from graphclust.runtime.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd

FEATURES_IN_A_NAME = 3
NEAREST_CLUSTERS = 3
OPENING = 70  # characters of a text that stand for it
MOST_TABULATED = 200  # columns; of more, the table has the clusters' features


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """One cluster in words.

    Attributes
    ----------
    label, size
    name : str
        The name that it was given, else its leading features or, without data, its typical rows.
    features : tuple of Feature
        What sets it apart, strongest first.
    rule : Rule or None
        A few conditions that pick out its rows, with their precision and recall.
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
    _contrast: Contrast
    _index: int

    @property
    def rule(self) -> Rule | None:
        return self._contrast.rule(self._index)

    def __repr__(self) -> str:
        given = self._contrast.result.names[self._index]
        name = f": {given}" if given else ""
        lines = [f"Cluster {self.label}{name} ({counted(self.size, 'row')})"]
        for title, values in self._lines().items():
            if values:
                indents = {"initial_indent": f"  {title:<9}", "subsequent_indent": " " * 11}
                lines.append(textwrap.fill(values, 100, **indents))  # type: ignore[arg-type]
        return "\n".join(lines)

    def _lines(self, *, has_rule: bool = True) -> dict[str, str]:
        return {
            "features": ", ".join(feature.text for feature in self.features),
            **({"rule": str(self.rule or "")} if has_rule else {}),
            "typical": "; ".join(map(str, self.examples)),
            "nearest": ", ".join(map(str, self.nearest)),
        }


class Description(Sequence[Profile]):
    """What `describe` returns: one `Profile` per cluster, and tables that are made on first use.

    Index it by a cluster's id or name.

    Attributes
    ----------
    names : list of str
        A short name for each cluster.
    table : DataFrame
        Clusters by columns, in the columns' own units: the median of numbers and dates, the mean
        of counts and of 0/1 columns, the commonest category with its share, and the share of rows
        that hold a term or an item. Of very many columns, it has the clusters' features.
    rules : DataFrame
        Each cluster's ``name``, ``size`` and ``rule``, with its ``precision`` and ``recall``.
    features : DataFrame
        One line per cluster and feature, with the fields of `Feature`.
    markers : DataFrame
        One line per cluster and column, best first: the ``score`` and ``p_value`` of Wilcoxon's
        rank-sum test against all other rows, ``p_adjusted`` by Benjamini and Hochberg, the
        ``log2_fold_change``, and the shares of rows in which it is not 0.
    products : DataFrame
        For baskets, one line per item: its ``cluster`` (-1 for none), that cluster's ``name``,
        its number of ``baskets``, and the shares of baskets that hold it there and elsewhere.
    graph : Graph
        One node per cluster, with its ``size``. An edge has the total weight between two clusters.
    result : Clustering
    """

    def __init__(
        self,
        result: Clustering,
        source: Source | None,
        subject: Subject,
        n_features: int,
        n_typical: int,
    ) -> None:
        self.result, self._source, self._labels = result, source, labels_of_clusters(result)
        self.contrast, self._ids = Contrast(result, subject, n_features), result.ids.tolist()
        self._parts = [features.of for features in self.contrast.found]
        self._typical = typical_of(result, source, n_typical)

    def __len__(self) -> int:
        return self.result.n_clusters

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[id_] for id_ in self._ids[index]]
        if isinstance(index, str):
            index = self._labels.index(index) if index in self._labels else self.result.id_of(index)
        index = self._ids[index] if index < 0 else index
        node = int(np.searchsorted(self.result.ids, index))
        if self._ids[node : node + 1] != [index]:
            raise IndexError(f"There is no cluster {index}. The ids are {brief(self._ids)}.")
        start, stop = self._links.indptr[node : node + 2]
        strongest = np.argsort(-self._links.weights[start:stop].astype(np.float32), kind="stable")
        nearest = self._links.indices[start + strongest[:NEAREST_CLUSTERS]]
        return Profile(
            self._labels[index],
            int(self.result.sizes[index]),
            self._name(index),
            self.contrast.features(index),
            self._typical[index],
            self._examples(index),
            [self._labels[self._ids[other]] for other in nearest],
            self.contrast,
            index,
        )

    def __iter__(self) -> Iterator[Profile]:
        return (self[id_] for id_ in self._ids)

    def __reversed__(self) -> Iterator[Profile]:
        return (self[id_] for id_ in reversed(self._ids))

    @cached_property
    def names(self) -> list[str]:
        return list(map(self._name, self._ids))

    @cached_property
    def graph(self) -> Graph:
        return self._links.replace(names=as_column(self.names))

    @cached_property
    def features(self) -> "pd.DataFrame":
        import pandas as pd

        lines = [
            (self._labels[id_], *feature)
            for id_ in self._ids
            for feature in self.contrast.features(id_)
        ]
        return pd.DataFrame(lines, columns=["cluster", *Feature._fields])

    @cached_property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        columns, features = self._columns("table"), self.contrast.found[-1]
        chosen: Ints = np.arange(columns.n_columns)
        if columns.n_columns > (MOST_TABULATED if columns.kind == "table" else WIDE):
            count = self.contrast.n_features
            places = [p for id_ in self._ids for p in features.places(id_)[:count]]
            chosen = pd.unique(features.columns[places])
        table = usual_values(columns, chosen, self.result.members).iloc[self._ids]
        titles = [self.result.names[id_] or self._labels[id_] for id_ in self._ids]
        return table.set_axis(pd.Index(titles, name="cluster"))

    @cached_property
    def rules(self) -> "pd.DataFrame":
        import pandas as pd

        self._columns("rules")
        lines = [(self.contrast.rule(i) or ("", np.nan, np.nan))[:3] for i in self._ids]
        index = pd.Index([self._labels[id_] for id_ in self._ids], name="cluster")
        sizes = self.result.sizes[self._ids]
        table = pd.DataFrame(lines, index, ["rule", "precision", "recall"])
        return pd.DataFrame({"name": self.names, "size": sizes}, index).join(table)

    @cached_property
    def markers(self) -> "pd.DataFrame":
        columns = self._columns("markers")
        if columns.levels or np.isnan(columns.by_column.data).any():
            raise ValueError(
                "markers needs numbers without gaps or categories. Read table or rules instead."
            )
        labels = [self._labels[id_] for id_ in self._ids]
        return marker_table(RankTest(columns, self.result.members), self.result.ids, labels)

    @cached_property
    def products(self) -> "pd.DataFrame":
        items = next((part for part in self._parts if part.kind == "items"), None)
        if items is None and not isinstance(self.result.graph, Hypergraph):
            raise ValueError("products needs baskets. Pass them as X, or read table instead.")
        table = product_table(self.result, items)
        last = self.result.n_ids + 1  # so that -1 comes last
        table = table.sort_values("cluster", key=lambda groups: groups % last, kind="stable")
        groups = table["cluster"].tolist()
        labels, names = [*self._labels, -1], dict(zip(self._ids, self.names, strict=True))
        table.insert(1, "name", [names.get(group, "") for group in groups])
        return table.assign(cluster=[labels[group] for group in groups])

    def summary(self) -> "pd.DataFrame":
        """Return one line per cluster: its size, name, features, typical rows and neighbors."""
        return _table(self[:], has_rule=False)

    def _columns(self, wanted: str) -> Columns:
        if not self._parts:
            raise ValueError(
                f"{wanted} needs columns, texts or baskets, and this result has none. Pass them "
                "to describe as X."
            )
        return self._parts[-1]

    @cached_property
    def _links(self) -> Graph:
        result, source = self.result.compact(), self._source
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
        words = self.contrast.words(index, needs_names=False)
        if not words and self.result.row_names is not None:
            words = self._examples(index)
        name = ", ".join(map(str, words[:FEATURES_IN_A_NAME])) or f"cluster {self._labels[index]}"
        return self.result.names[index] or name

    def _examples(self, index: int) -> list[Any]:
        rows, names, subject = self._typical[index], self.result.row_names, self.contrast.subject
        if names is None and self._source is not None:
            names = self._source.row_names
        if names is None and self.result.about is not None:
            names = self.result.about.row_names
        about = self.result.about
        texts = subject.texts if about is None or subject.texts is not None else about.texts
        if texts is not None and (names is None or not subject.is_clustered):
            return [_opening(text) for text in texts[rows].tolist()]
        return list((rows if names is None else names[rows]).tolist())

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
        table = _table(self[:SHOWN_ROWS], has_rule=True)
        table["name"] = [self.result.names[id_] or "" for id_ in self._ids[:SHOWN_ROWS]]
        with pd.option_context("display.max_colwidth", None):
            return html_card(self._title(), more, table.loc[:, (table != "").any()])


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

    It speaks of ``X`` if given, else of the result's ``about``, else of the columns that were
    clustered, as the user gave them. A table's columns are ranked by how many standard deviations
    the cluster's mean lies from that of the other rows, terms and items by the plain excess of
    their mean, and counts by a rank test. A subspace cluster is described by its own columns,
    tightest first.

    Parameters
    ----------
    result : Clustering, fitted estimator, or one label per row
    X : array, sparse matrix, DataFrame, AnnData, list of texts or baskets, optional
        The rows, if the result has no data, or to describe it in other columns than were
        clustered. With no data at all, the typical rows are those best linked to their cluster.
    n_features, n_typical : int
        The most features and typical rows for each cluster.
    column_names : sequence or mapping of name to column, optional
        For a matrix that has none, such as a vectorizer's vocabulary.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Description
        Print it, or read its ``table``, ``rules``, ``markers`` or ``products``.

    Examples
    --------
    >>> texts = ["tea with milk", "green tea", "black tea", "fast cars", "old cars"]
    >>> found = describe([0, 0, 0, 1, 1], texts, n_features=1)
    >>> found.names
    ['tea', 'cars']
    >>> print(found[0].rule)
    has tea (precision 100%, recall 100%)
    """
    n_features = check_integer(n_features, "n_features")
    n_typical = check_integer(n_typical, "n_typical")
    with configure(n_jobs=n_jobs, progress=progress):
        clustering, source = result_and_source(result, as_described(X))
        subject = subject_of(clustering, None if X is None else source).named(column_names)
        compared = source if clustering.graph.source is None else clustering.graph.source
        return Description(clustering, compared, subject, n_features, n_typical)


def typical_of(result: Clustering, source: Source | None, count: int) -> list[Ints]:
    """Return the most central rows of each id or, without data, those of most weight inside it."""
    if source is not None:
        return typical_rows(source, result.members, count)
    inside = node_weights(judge_for(result, None).edges, result.node_labels)[0]
    nodes, members = result.graph.members, result.members
    of_rows = np.bincount(nodes.rows, inside[nodes.owners], nodes.n_rows).astype(float)
    return lowest_by_owner(
        members.owners, members.rows, -of_rows[members.rows], len(members), count
    )


def _opening(text: str) -> str:
    words = " ".join(text[: 10 * OPENING].split())
    return words if len(words) <= OPENING else words[: OPENING - 1] + "…"


def _table(profiles: list[Profile], *, has_rule: bool) -> "pd.DataFrame":
    import pandas as pd

    lines = [(p.label, p.size, p.name, *p._lines(has_rule=has_rule).values()) for p in profiles]
    columns = ["cluster", "size", "name", "features", *["rule"] * has_rule, "typical", "nearest"]
    return pd.DataFrame(lines, columns=columns).set_index("cluster")
